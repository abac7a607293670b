"""Starting contained programs from the supervisor.

Landlock limits their writes, and a network namespace their connections. Neither tells what it refused, so a
seccomp listener sees each attempt first. It also refuses what those two do not cover: a change of mode, owner
or time, and a connection to a socket file.
"""

import errno
import fcntl
import os
import socket
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar, cast

from loopwalk.errors import HarnessError
from loopwalk.process import landlock, seccomp
from loopwalk.process.access import DEVICES, blocked_by
from loopwalk.process.containment import Blocked, Containment
from loopwalk.process.linux import forgo_privileges, unshare
from loopwalk.process.syscalls import SYSCALLS

T = TypeVar("T")

_NEW_USER, _NEW_NETWORK = 0x10000000, 0x40000000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 0x1
_MOST_KEPT, _MOST_BLOCKED = 4, 1000
_sandboxes: dict[tuple[Containment, tuple[int, ...]], "Sandbox"] = {}


class Sandbox:
    """The limits are put on one thread, once. Each program that it starts inherits them at no cost."""

    def __init__(self, containment: Containment) -> None:
        self._containment = containment
        self._blocked: dict[Blocked, None] = {}
        # Plain queues: a thread pool and its futures cost a fast call a twentieth of its time.
        self._spawns: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._spawned: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()
        try:
            listener = self.start(lambda: restrict_thread(containment))
        except HarnessError:
            self.close()
            raise
        threading.Thread(target=seccomp.listen, args=(listener, self._decide), daemon=True).start()

    def start(self, spawn: Callable[[], T]) -> T:
        self._spawns.put(spawn)
        result, error = self._spawned.get()
        if error:
            raise error
        return cast(T, result)

    def _serve(self) -> None:
        while spawn := self._spawns.get():
            try:
                self._spawned.put((spawn(), None))
            except BaseException as error:
                self._spawned.put((None, error))

    def take_blocked(self) -> tuple[Blocked, ...]:
        """All since it was last asked."""
        blocked, self._blocked = self._blocked, {}
        return tuple(blocked)

    def close(self) -> None:
        self._spawns.put(None)

    def _decide(self, stop: seccomp.Stop) -> int:
        return refusal(stop, self._containment, self._blocked)


def restrict_thread(containment: Containment | None, *, everything: bool = False) -> int:
    """Gives the listener's descriptor. A thread can have only one, so it also serves other interception."""
    with _needing("Landlock"):
        forgo_privileges()
        if containment:
            landlock.restrict_writes((*containment.writable, *DEVICES))
    with _needing("a seccomp listener"):
        return seccomp.intercept(everything=everything)


def refusal(stop: seccomp.Stop, containment: Containment, seen: dict[Blocked, None]) -> int:
    """The error that the call gets, or 0. What it was kept from is added to `seen`."""
    only_we_can_refuse = SYSCALLS[stop.name].does in ("set", "connect")
    try:
        blocked = blocked_by(stop, containment)
    except OSError:  # its memory cannot be read
        return errno.EACCES if only_we_can_refuse and stop.name != "sendto" else 0
    if blocked is None:
        return 0
    if len(seen) < _MOST_BLOCKED:
        seen[blocked] = None
    return errno.ENETUNREACH if blocked.what == "connection" else errno.EACCES


def sandbox_for(containment: Containment) -> Sandbox:
    """Rules belong to a folder and not to its name, so one that was made anew needs new rules."""
    key = containment, tuple(map(_identity, containment.writable))
    _sandboxes[key] = sandbox = _sandboxes.pop(key, None) or Sandbox(containment)
    while len(_sandboxes) > _MOST_KEPT:
        _sandboxes.pop(next(iter(_sandboxes))).close()
    return sandbox


def _identity(path: str) -> int:
    """The rules keep the old folder's number from being used again."""
    with suppress(OSError):
        return os.stat(path).st_ino
    return 0


@cache
def leave_network() -> None:
    """Give this process a network of its own, with only a loopback. It must have no thread yet."""
    user, group = os.getuid(), os.getgid()
    with _needing("a network namespace"):
        try:
            unshare(_NEW_NETWORK)  # root keeps its access to other users' files this way
        except PermissionError:
            unshare(_NEW_USER | _NEW_NETWORK)
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
            Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        with socket.socket(type=socket.SOCK_DGRAM) as handle:
            fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


@contextmanager
def _needing(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HarnessError(f"{what} is not available ({error.strerror})") from None
