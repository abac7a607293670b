"""Whether to use what only Linux has. Each such mechanism is in this package, and asks here first."""

import os
import sys

SWITCH = "LOOPWALK_PORTABLE"
_SWITCHED_OFF = os.environ.get(SWITCH, "") not in ("", "0")  # supervisors inherit the variable
USES_LINUX = sys.platform == "linux" and not _SWITCHED_OFF


def why_not_linux(subject: str) -> str:
    """Empty if Linux's mechanisms may be used."""
    if sys.platform != "linux":
        return f"{subject} needs Linux"
    return f"{SWITCH} is set" if _SWITCHED_OFF else ""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if USES_LINUX else os.cpu_count() or 1
