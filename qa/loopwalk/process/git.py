"""Running git without hooks, and without the variables that aim it at the caller's repository."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loopwalk.errors import HarnessError
from loopwalk.process.helper import Output, run_helper

# Git sets these for its hooks. Inherited, they would aim a check's own git at this repository.
_LOCAL_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
GIT = (
    "git",
    "-c",
    "core.fsmonitor=false",
    "-c",
    f"core.hooksPath={os.devnull}",
    "-c",
    "core.splitIndex=false",
)
_GIT_SECONDS = 600


def plain_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCAL_VARIABLES}


def try_git(
    folder: Path,
    *args: str,
    env: Mapping[str, str] | None = None,
    inherit: bool = True,
    stdin: bytes = b"",
    timeout: float = _GIT_SECONDS,
) -> Output:
    """`env` is added to the user's variables, or replaces them if `inherit` is false."""
    environment = {**(plain_environment() if inherit else {}), "GIT_OPTIONAL_LOCKS": "0", **(env or {})}
    return run_helper([*GIT, *args], cwd=folder, env=environment, stdin=stdin, timeout=timeout)


def git(folder: Path, *args: str, **options: Any) -> bytes:
    """What git printed. Takes the options of `try_git`, and raises HarnessError if git fails."""
    output = try_git(folder, *args, **options)
    if output.code:
        raise HarnessError(f"git failed in {folder}: {output.complaint}")
    return output.stdout
