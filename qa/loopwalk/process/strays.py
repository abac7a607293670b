"""Finding and ending what a child left behind, and nothing else.

A process is ours if it is in the child's session, carries the child's mark in its environment,
or descends from a process that called `adopt_orphans` and has no other child at work.
"""

import os
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from loopwalk.process.system import USES_LINUX

if TYPE_CHECKING:
    from psutil import Process

MARK = "LOOPWALK_CHILD"
_SETTLE_SECONDS = 0.2
_KILL_SECONDS = 5
_adopting = False
_leaders: set[int] = set()
_lock = threading.Lock()  # so that no thread takes another's newborn child for an orphan


def marks(env: Mapping[str, str], mark: str) -> str:
    """Marks add up, so that a loopwalk inside a check of `validate` stays in reach of the outer one."""
    return f"{env[MARK]},{mark}" if MARK in env else mark


def adopt_orphans() -> None:
    """Become the parent of descendants that daemonise. Only for a process that starts nothing but Childs."""
    global _adopting
    if USES_LINUX:
        import ctypes

        set_child_subreaper = 36
        _adopting = ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0) == 0


def running_now() -> frozenset[int]:
    """Ask before a child starts, so that its sweep can pass over these. Linux tells them by their ids."""
    if USES_LINUX:
        return frozenset()
    import psutil

    return frozenset(psutil.pids())


@contextmanager
def starting() -> Iterator[set[int]]:
    """Start a child in this block, and add its id."""
    with _lock:
        yield _leaders


def reap() -> None:
    """Do init's job for adopted orphans: a child may be waiting for a daemon of its own to vanish."""
    if _adopting:
        with _lock, suppress(ChildProcessError):
            peek = os.WEXITED | os.WNOHANG | os.WNOWAIT
            while (dead := os.waitid(os.P_ALL, 0, peek)) and dead.si_pid not in _leaders:
                os.waitpid(dead.si_pid, 0)


def sweep(leader: int, mark: str, older: frozenset[int]) -> int:
    """Kill what the ended child `leader` left running, and say how many there were."""
    _leaders.discard(leader)
    found = _find(leader, mark, older)
    # A helper that is just exiting is not a leak.
    deadline = time.monotonic() + _SETTLE_SECONDS
    while found and time.monotonic() < deadline:
        time.sleep(0.02)
        found = _find(leader, mark, older)
    count = len(found)
    deadline = time.monotonic() + _KILL_SECONDS
    while found and time.monotonic() < deadline:
        for pid in found:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.005)
        found = _find(leader, mark, older)
    return count


def _find(leader: int, mark: str, older: frozenset[int]) -> list[int]:
    with _lock:
        if _adopting and not _leaders:
            return _descendants()
    import psutil

    found = []
    for pid in _started_after(leader, psutil.pids()) if USES_LINUX else psutil.pids():
        # On macOS, psutil can raise SystemError for a process that it may not read.
        with suppress(psutil.Error, OSError, SystemError):
            in_session = os.getsid(pid) == leader  # asked of all, since an older id may be in use again
            if pid in older and not in_session:
                continue
            process = psutil.Process(pid)
            if process.status() != psutil.STATUS_ZOMBIE and (
                in_session or mark in _environment(process).get(MARK, "")
            ):
                found.append(pid)
    return found


def _environment(process: "Process") -> Mapping[str, str]:
    """On Linux it reads as empty during an exec, so an empty one is read again until the process sleeps."""
    if not USES_LINUX:  # macOS hides that of its own programs for good, and calls every process running
        return process.environ()
    deadline = time.monotonic() + _SETTLE_SECONDS
    while not (found := process.environ()) and time.monotonic() < deadline:
        if process.status() not in ("running", "disk-sleep"):
            return process.environ()
        time.sleep(0.001)
    return found


def _descendants() -> list[int]:
    """waitpid says whether any are left, so a process that forks during the listing is not missed."""
    deadline = time.monotonic() + _KILL_SECONDS
    while _has_children() and time.monotonic() < deadline:
        import psutil

        if found := psutil.Process().children(recursive=True):
            return [process.pid for process in found]
    return []


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _started_after(leader: int, pids: list[int]) -> list[int]:
    """Linux hands out ids in a ring, so only those between the leader and the newest need a look."""
    try:
        with open("/proc/sys/kernel/ns_last_pid", "rb") as stream:
            newest = int(stream.read())
    except (OSError, ValueError):
        return pids
    if newest >= leader:
        return [pid for pid in pids if leader < pid <= newest]
    return [pid for pid in pids if pid > leader or pid <= newest]


def _forget() -> None:
    global _adopting, _lock
    _adopting, _lock = False, threading.Lock()
    _leaders.clear()


os.register_at_fork(after_in_child=_forget)
