"""Telling what a stopped system call is about to do in the workspace."""

import fcntl
import os
import posixpath
import re
import struct
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from loopwalk.process.linux import syscall
from loopwalk.process.places import flags_of, place_of
from loopwalk.process.points import Operation, Point
from loopwalk.process.seccomp import Stop
from loopwalk.process.syscalls import SYSCALLS, WAITS_FOR_LOCK, WRITING, PathArgument

_LOCK = struct.Struct("hhqqi4x")  # `struct flock`
_GET_DESCRIPTOR = 438
_GONE = " (deleted)"
_MADE_BY: dict[str, Operation] = {"mkd": "mkdir", "mkn": "create", "sym": "link", "lin": "link"}


class Attempt(NamedTuple):
    does: Operation
    path: str
    exists: bool = True
    to: str = ""
    to_exists: bool = True
    exclusive: bool = False


def attempt_of(stop: Stop, root: str) -> Attempt | None:
    """None if it is outside the root, or will fail for want of a file. Raises OSError."""
    call = SYSCALLS[stop.name]
    if not call.paths:
        return None
    if call.paths[0].path is None:
        path = opened_file(stop, root)
        if call.does == "lock":
            return Attempt("unlock" if _unlocks(stop) else "lock", path.removesuffix(_GONE)) if path else None
        does: Operation = "write" if call.does == "write" else "sync" if call.does == "sync" else "set"
        does = "truncate" if stop.name == "ftruncate" else does
        return Attempt(does, path) if path and not path.endswith(_GONE) else None
    flags = flags_of(stop, call)
    exclusive = call.does == "make" or bool(call.does == "open" and flags & os.O_CREAT and flags & os.O_EXCL)
    first, *others = (_inside(stop, path, root, path.follows and not exclusive) for path in call.paths)
    if others:
        (path, exists), (to, to_exists) = first, others[0]
        return Attempt("rename", path or to, exists, to, to_exists) if (path or to) and exists else None
    path, exists = first
    if not path or (call.does == "open" and not flags & WRITING):
        return None
    if call.does == "make":
        return Attempt(_MADE_BY[stop.name[:3]], path, exists, exclusive=True)
    if call.does == "open" and flags & os.O_CREAT and (exclusive or not exists):
        return Attempt("create", path, exists, exclusive=exclusive)
    if call.does == "open":
        does = "truncate" if flags & os.O_TRUNC else "open"
    else:
        does = "remove" if call.does == "change" else "truncate" if stop.name == "truncate" else "set"
    return Attempt(does, path) if exists else None


def opened_file(stop: Stop, root: str) -> str:
    """The one that the call's descriptor is for. Empty if that is outside the root."""
    return _below(root, os.readlink(_descriptor(stop)))


def _descriptor(stop: Stop) -> str:
    return f"/proc/{stop.pid}/fd/{stop.arguments[SYSCALLS[stop.name].paths[0].folder or 0] % 2**32}"


def _inside(stop: Stop, argument: PathArgument, root: str, follows: bool) -> tuple[str, bool]:
    place = place_of(stop, argument, follows)
    return (_below(root, place.path), place.exists) if place else ("", False)


def _below(root: str, path: str) -> str:
    return path[len(root) + 1 :] if path.startswith(f"{root}/") else ""


class Namer:
    """A file that the program makes is known by its folder and its turn, since its name may be random."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._counts = Counter[str]()

    def point(self, attempt: Attempt) -> Point:
        name = f"{attempt.does} {self._name(attempt.path, attempt.exists)}"
        if attempt.to:
            self._name(attempt.to, attempt.to_exists)
        self._counts[name] += 1
        name = f"{name} #{self._counts[name]}"
        return Point(name, attempt.does, attempt.path, attempt.to, attempt.exclusive)

    def _name(self, path: str, exists: bool) -> str:
        if path not in self._names:
            parent, name = posixpath.split(path)
            folder = self._name(parent, True) if parent else ""
            self._counts[folder] += not exists
            name = os.fsencode(name).decode(errors="replace") if exists else f"<new {self._counts[folder]}>"
            self._names[path] = posixpath.join(folder, name)
        return self._names[path]


def _unlocks(stop: Stop) -> bool:
    if stop.name == "flock":
        return bool(stop.arguments[1] & fcntl.LOCK_UN)
    return bool(_LOCK.unpack(stop.memory(stop.arguments[2], _LOCK.size))[0] == fcntl.F_UNLCK)


def waits_for_lock(stop: Stop) -> bool:
    """It would block, and not fail at once."""
    if stop.name == "flock":
        return not stop.arguments[1] & fcntl.LOCK_NB
    return stop.name == "fcntl" and stop.arguments[1] % 2**32 in WAITS_FOR_LOCK


def meets_a_lock(stop: Stop) -> bool:
    """Whether the lock that it asks for is taken. The caller is stopped, so asking disturbs nothing."""
    with suppress(OSError), ExitStack() as stack:
        stack.callback(os.close, file := os.open(_descriptor(stop), os.O_RDONLY | os.O_NONBLOCK))
        if stop.name == "fcntl":
            wanted = stop.memory(stop.arguments[2], _LOCK.size)
            kind, *_, owner = _LOCK.unpack(fcntl.fcntl(file, fcntl.F_GETLK, wanted))
            return bool(kind != fcntl.F_UNLCK and owner != process_of(stop))
        try:
            fcntl.flock(file, stop.arguments[1] % 2**32 | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def process_of(stop: Stop) -> int:
    """Raises OSError."""
    return int(re.findall(rb"\nTgid:\s*(\d+)", Path(f"/proc/{stop.pid}/status").read_bytes())[0])


def write_half(stop: Stop) -> int:
    """Do the first half of a write in its place, and give the count. It is 0 if that cannot be done."""
    descriptor, start, size, offset, *_ = stop.arguments
    with suppress(OSError), ExitStack() as stack:
        if stop.name in ("writev", "pwritev"):
            start, size = struct.unpack("QQ", stop.memory(start, 16))
        elif stop.name not in ("write", "pwrite64"):
            return 0
        half = stop.memory(start, size // 2)
        stack.callback(os.close, process := os.pidfd_open(process_of(stop)))
        stack.callback(os.close, file := syscall(_GET_DESCRIPTOR, process, descriptor % 2**32, 0))
        return os.pwrite(file, half, offset) if stop.name.startswith("p") else os.write(file, half)
    return 0
