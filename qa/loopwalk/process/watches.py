"""Asking Linux which files of a workspace may have changed, so that a scan can pass over the rest.

Each file and folder has an inotify watch of its own, which fires once. A watch on the folder alone would
miss a write through a hard link elsewhere. A write to a shared mapping raises no event, so a file's watch
also fires when it is opened, and a file that is open for writing is not trusted at all.
"""

import ctypes
import errno
import fcntl
import os
import signal
import struct
import threading
import weakref
from pathlib import Path

from loopwalk.process.system import USES_LINUX

_MODIFY, _ATTRIB, _OPEN, _MOVED, _CREATE, _DELETE = 0x2, 0x4, 0x20, 0xC0, 0x100, 0x200
_DELETE_SELF, _MOVE_SELF, _OVERFLOW, _DONT_FOLLOW, _ONE_SHOT = 0x400, 0x800, 0x4000, 0x2000000, 0x80000000
_ANY = _MODIFY | _ATTRIB | _DELETE_SELF | _MOVE_SELF | _DONT_FOLLOW | _ONE_SHOT
FILE, FOLDER = _ANY | _OPEN, _ANY | _MOVED | _CREATE | _DELETE
_EVENT = struct.Struct("iIII")
_READ_BYTES = 2**16
_LIBC = ctypes.CDLL(None, use_errno=True)
# The kernel's limits are for all of a user's programs, and the engine may need its share.
_INSTANCES = threading.Semaphore(32)


def most_watches() -> int:
    return int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) // 2


class Watches:
    """Paths are from the workspace's root. Once it is closed, or if it cannot be opened, it trusts none."""

    def __init__(self, root: Path) -> None:
        self._root = f"{root}/"
        self._trusted: dict[str, tuple[int, int]] = {}  # a watch, and the inode that it is on
        self._paths: dict[int, tuple[str, ...]] = {}
        self._handle = -1
        self.overflowed = False
        if USES_LINUX and _INSTANCES.acquire(blocking=False):
            self._handle = _LIBC.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            self._release = weakref.finalize(self, _release, self._handle)
            self._release.atexit = False
            try:
                self._most = most_watches()
            except OSError:
                self.close()

    @property
    def active(self) -> bool:
        return self._handle >= 0

    def add(self, path: str, events: int) -> int:
        """Call it before looking at the path, and after opening it."""
        if self._handle < 0:
            return -1
        watch: int = _LIBC.inotify_add_watch(self._handle, os.fsencode(self._root + path), events)
        if (watch < 0 and ctypes.get_errno() != errno.EACCES) or len(self._paths) >= self._most:
            self.close()
        return watch

    def trust(self, path: str, watch: int, inode: int) -> None:
        """Until the watch fires. A folder is trusted with all that is in it."""
        if watch < 0:
            self.distrust(path)
        elif self._handle >= 0:
            self._trusted[path] = watch, inode
            if path not in (paths := self._paths.get(watch, ())):
                self._paths[watch] = (*paths, path)

    def trusts(self, path: str, inode: int) -> bool:
        return (known := self._trusted.get(path)) is not None and known[1] == inode

    def distrust(self, path: str) -> None:
        """And the folders that lead to it."""
        self._trusted.pop(path, None)
        while path and self._trusted:
            path = path.rpartition("/")[0]
            self._trusted.pop(path, None)

    def take_events(self) -> None:
        while self._handle >= 0:
            try:
                events = os.read(self._handle, _READ_BYTES)
            except BlockingIOError:
                return
            start = 0
            while start < len(events):
                watch, mask, _, length = _EVENT.unpack_from(events, start)
                start += _EVENT.size + length
                if mask & _OVERFLOW:
                    self.overflowed = True
                    self.close()
                for path in self._paths.pop(watch, ()):
                    # A path that has a newer watch was read after this one fired.
                    if self._trusted.get(path, (-1,))[0] == watch:
                        self.distrust(path)

    def close(self) -> None:
        if self._handle >= 0:
            self._release()
        self._handle, self._trusted, self._paths = -1, {}, {}


def is_open_for_writing(handle: int) -> bool | None:
    """By any process, or mapped so: the kernel then refuses a lease. None where that cannot be told."""
    if not USES_LINUX:
        return None
    try:
        fcntl.fcntl(handle, fcntl.F_SETSIG, signal.SIGURG)  # a notice that is ignored
        fcntl.fcntl(handle, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(handle, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError) or None
    return False


def _release(handle: int) -> None:
    if handle >= 0:
        os.close(handle)
    _INSTANCES.release()
