"""Finding and ending what a child left behind, and nothing else.

A process is ours if it is in the child's session, carries the child's mark in its environment,
or was orphaned below a process that called `adopt_orphans`.
"""

import os
import signal
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

MARK = "LOOPWALK_CHILD"
_SETTLE_SECONDS = 0.2
_adopter: int | None = None


def marks(env: Mapping[str, str], mark: str) -> str:
    """Marks add up, so that a loopwalk inside a check of `validate` stays in reach of the outer one."""
    return f"{env[MARK]},{mark}" if MARK in env else mark


def adopt_orphans() -> None:
    """Become the parent of descendants that daemonise. Only for a process that starts nothing but Childs."""
    global _adopter
    if sys.platform == "linux":
        import ctypes

        set_child_subreaper = 36
        if ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0) == 0:
            _adopter = os.getpid()


def sweep(leader: int, mark: str, spare: set[int]) -> int:
    found = _find(leader, mark, spare)
    # A helper that is just exiting is not a leak.
    deadline = time.monotonic() + _SETTLE_SECONDS
    while found and time.monotonic() < deadline:
        time.sleep(0.01)
        found = _find(leader, mark, spare)
    count = len(found)
    deadline = time.monotonic() + 5
    while found and time.monotonic() < deadline:
        for pid in found:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.005)
        found = _find(leader, mark, spare)
    return count


def _find(leader: int, mark: str, spare: set[int]) -> list[int]:
    adopting = _adopter == os.getpid() and not spare
    if adopting and not _has_children():
        return []
    import psutil

    found = []
    for pid in _started_after(leader, psutil.pids()):
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.status() != psutil.STATUS_ZOMBIE and (
                os.getsid(pid) == leader
                or (adopting and process.ppid() == _adopter)
                or mark in process.environ().get(MARK, "")
            ):
                found.append(pid)
    return found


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
