"""What is asked of an intercepted program, and what was seen of it. Paths start from the workspace."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Operation = Literal[
    "open", "create", "truncate", "write", "sync", "rename", "link", "mkdir", "remove", "set",
    "lock", "unlock",
]  # fmt: skip


class Injection(NamedTuple):
    point: str = ""  # a name; with none, nothing is done
    does: Literal["kill", "pause", "fail", "shorten"] = "kill"
    error: int = 0  # what a failed call gives
    onward: Sequence[str] = ()  # the operations that fail too, at all later points


class Interception(NamedTuple):
    root: str  # a real path. Only calls on what is below it are points
    injections: Sequence[Injection]  # one for each program
    keeps_files: bool = False


class Point(NamedTuple):
    """A system call that may change a file, or that syncs or locks one."""

    name: str  # the same in each run, even if new files get random names
    does: Operation
    path: str
    to: str = ""  # of a rename
    exclusive: bool = False  # it makes the file, and fails if that is there


class Found(NamedTuple):
    kind: Literal["file", "folder", "link", "special"]
    mode: int
    mtime_ns: int
    content: bytes = b""


Files = dict[str, Found | None]  # a folder comes before what is in it


class Observed(NamedTuple):
    points: Sequence[Point]
    struck: bool  # the injection's point was reached
    waited: bool  # for another program
    # What had changed at each point, and then at the end. It is empty if there was too much.
    changes: Sequence[Files] = ()
    mapped: Sequence[str] = ()  # files that it could write to with no system call
