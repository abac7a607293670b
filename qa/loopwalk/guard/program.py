"""How a shell that lacks our environment can start this loopwalk."""

import os
import shlex
import shutil
import sys
from pathlib import Path


def own_command() -> list[str]:
    script = Path(sys.executable).with_name("loopwalk")
    on_path = shutil.which("loopwalk")
    # A link such as pipx makes is on everyone's PATH. An activated environment is only on ours.
    if on_path and Path(on_path).parent != script.parent and _same_file(on_path, script):
        return ["loopwalk"]
    return [str(script)] if os.access(script, os.X_OK) else [sys.executable, "-P", "-m", "loopwalk"]


def hook_program(root: Path, root_in_shell: str) -> str:
    """An installation inside the checkout is named from its root, so that the settings can be shared."""
    program, *rest = own_command()
    path = Path(program).parent.resolve() / Path(program).name
    if os.path.isabs(program) and path.is_relative_to(root):
        return f"{root_in_shell}/{shlex.join([str(path.relative_to(root)), *rest])}"
    return shlex.join([program, *rest])


def _same_file(path: str, other: Path) -> bool:
    return other.exists() and other.samefile(path)
