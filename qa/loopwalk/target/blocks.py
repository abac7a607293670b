"""What it means that containment blocked something, and what the user can do about it."""

import json
import os
from collections.abc import Iterable

from loopwalk.errors import HarnessError
from loopwalk.model.globs import matches
from loopwalk.process.containment import Blocked

NETWORK = "network"
# Runtimes and the C library try these by themselves, and do without them.
_HARMLESS = (
    "/**/__pycache__",
    "/tmp/hsperfdata_*",
    "/run/nscd",
    "/var/run/nscd",
    "/run/systemd",
    "/dev/log",
    "/proc/*/coredump_filter",
)


class BlockedError(HarnessError):
    """The call did not get to do its work, so it shows nothing about the engine."""

    def __init__(self, command: str, blocked: Blocked) -> None:
        super().__init__(f"`{command}` was not judged. {advice(blocked)}")
        self.blocked = blocked


def noticeable(blocked: Iterable[Blocked]) -> list[Blocked]:
    return [attempt for attempt in blocked if not is_listed(attempt, _HARMLESS)]


def is_listed(blocked: Blocked, globs: Iterable[str]) -> bool:
    if blocked.what == "connection":
        return NETWORK in globs
    return matches([glob for glob in globs if glob != NETWORK], blocked.where.lstrip("/"))


def attempt(blocked: Blocked) -> str:
    verb = "write to" if blocked.what == "write" else "connection to"
    return f"a {verb} {blocked.where}, outside the workspace"


def advice(blocked: Blocked) -> str:
    if blocked.what == "connection":
        fix = (
            f'allow it with `network = true`. If the engine does without it, set `may_block = ["{NETWORK}"]`'
        )
    else:
        fix = (
            "redirect it to {home} or {project} with `env` or `command`, or allow it with "
            f"`writable = [{json.dumps(allowing(blocked))}]`. "
            "If the engine does without it, list it in `may_block`"
        )
    return f"Containment blocked {attempt(blocked)}. In target.toml, {fix}."


def allowing(blocked: Blocked) -> str:
    """To make, replace or remove a file, a program must write to its folder."""
    return blocked.where if blocked.what == "socket" else os.path.dirname(blocked.where)
