"""Timing a kill or a race to a window that may last microseconds. Only Linux has the means."""

import fcntl
import os
import re
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from loopwalk.process.system import USES_LINUX

# From <sys/inotify.h>: written, deleted or moved; and in a folder, a name made, deleted or moved.
_FILE_EVENTS = 0x002 | 0x400 | 0x800
_FOLDER_EVENTS = 0x100 | 0x200 | 0x040 | 0x080
_POLL_SECONDS = 0.001
_SHORTEST_HOLD, _LONGEST_HOLD = 0.05, 1.0


@contextmanager
def killing_on_change(paths: Sequence[str]) -> Iterator[Callable[[], object] | None]:
    """Gives a function for a child to call before its program starts, which may write at once.

    The child's process group is then killed in the system call that changes a path.
    """
    if not USES_LINUX:
        yield None
        return
    import ctypes

    library = ctypes.CDLL(None)
    if (events := library.inotify_init1(os.O_CLOEXEC)) < 0:  # the user's limit is reached
        yield None
        return
    try:
        for path in paths:
            library.inotify_add_watch(
                events, os.fsencode(path), _FOLDER_EVENTS if os.path.isdir(path) else _FILE_EVENTS
            )
        fcntl.fcntl(events, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(events, fcntl.F_SETFL, os.O_ASYNC)
        yield lambda: fcntl.fcntl(events, fcntl.F_SETOWN, -os.getpgrp())
    finally:
        os.close(events)


class WriteBarrier:
    """Whoever opens one of the files for writing waits, so that the others can read it first."""

    def __init__(self, paths: Sequence[str], stack: ExitStack) -> None:
        self._leases: list[int] = []
        self._started = time.monotonic()
        stack.callback(self._lift)
        for path in paths if USES_LINUX else ():
            with suppress(OSError):  # not every file system has leases
                self._leases.append(file := os.open(path, os.O_RDONLY | os.O_NOFOLLOW))
                try:
                    fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # a notice that is ignored
                    fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                except OSError:
                    os.close(self._leases.pop())

    def hold(self, goes_on: Callable[[], bool]) -> bool:
        """Once a writer arrives, keep it waiting for as long as it took to arrive.

        False if a writer opened without blocking: the barrier then caused the error that it got.
        """
        end = None
        while self._leases and goes_on() and (end is None or time.monotonic() < end):
            if end is None and self._wanted():
                now = time.monotonic()
                end = now + min(max(now - self._started, _SHORTEST_HOLD), _LONGEST_HOLD)
            time.sleep(_POLL_SECONDS)
        all_wait = not (wanted := self._wanted()) or wanted <= _leases_waited_for()
        self._lift()
        return all_wait

    def _wanted(self) -> int:
        return sum(fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_RDLCK for file in self._leases)

    def _lift(self) -> None:
        while self._leases:
            os.close(self._leases.pop())


def _leases_waited_for() -> int:
    """How many of this process's leases block a writer. /proc/locks marks each waiter with an arrow."""
    with suppress(OSError):
        ours = rf"^(\d+): LEASE +BREAKING +\w+ +{os.getpid()} .*\n\1: +->"
        return len(re.findall(ours, Path("/proc/locks").read_text(), re.MULTILINE))
    return 0
