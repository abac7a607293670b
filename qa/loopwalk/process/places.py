"""Finding the files that a stopped system call names."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from loopwalk.process.seccomp import Stop
from loopwalk.process.syscalls import PathArgument, Syscall

_FROM_WORKING_FOLDER, NO_FOLLOW = 2**32 - 100, 0x100  # AT_FDCWD and AT_SYMLINK_NOFOLLOW
_OWN = re.compile(r"/proc/(?:thread-)?self(?=/)|/dev(?=/fd/)")
_STREAMS = {"/dev/stdin": "/dev/fd/0", "/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"}


class Place(NamedTuple):
    path: str  # with no link in it
    exists: bool


def flags_of(stop: Stop, call: Syscall) -> int:
    if call.flags is not None:
        return stop.arguments[call.flags]
    if stop.name == "openat2":
        return int.from_bytes(stop.memory(stop.arguments[2], 8), "little")
    return os.O_CREAT | os.O_WRONLY if call.does == "open" else 0


def place_of(stop: Stop, argument: PathArgument, follows: bool) -> Place | None:
    address = 0 if argument.path is None else stop.arguments[argument.path]
    folder = _FROM_WORKING_FOLDER if argument.folder is None else stop.arguments[argument.folder] % 2**32
    start = f"/proc/{stop.pid}/" + ("cwd" if folder == _FROM_WORKING_FOLDER else f"fd/{folder}")
    path = stop.text(address) if address else ""
    return resolved(stop.pid, start, path, follows) if path else resolved(stop.pid, "", start, True)


def resolved(pid: int, start: str, path: str, follows: bool) -> Place | None:
    """As the kernel resolves it for that process. None if it leads to no folder."""
    path = _STREAMS.get(path, path)
    if own := _OWN.match(path):
        path = f"/proc/{pid}{path[own.end() :]}"
    path = os.path.join(start, path)
    with suppress(OSError):
        return Place(_real(path, 0 if follows else os.O_NOFOLLOW), True)
    folder, name = os.path.split(path.rstrip("/"))
    with suppress(OSError):
        path = os.path.join(_real(folder, os.O_DIRECTORY), name)
        # Opening a link to nothing makes the file that it names.
        path = os.path.realpath(path) if follows and os.path.islink(path) else path
        return Place(path, False) if os.path.isdir(os.path.dirname(path)) else None
    return None


def _real(path: str, flags: int) -> str:
    """Several times faster than os.path.realpath, which matters in every write of every call."""
    place = os.open(path, os.O_PATH | flags)
    try:
        return os.readlink(f"/proc/self/fd/{place}")
    finally:
        os.close(place)
