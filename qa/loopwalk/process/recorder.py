"""Keeping the files as they are at each point of a program, which is what a kill there would leave."""

import os
import stat
from contextlib import suppress

from loopwalk.process.points import Files, Found, Point

_MOST_BYTES = 128 * 2**20
_MOST_POINTS = 20_000


class Recorder:
    """It reads only the files that earlier points named."""

    def __init__(self, root: str) -> None:
        self._root, self._bytes = root, 0
        self._changes: list[Files] = []
        self._known: Files = {}
        # By thread, its latest point. Only its next stop shows that the system call is over.
        self._latest: dict[int, Point] = {}

    def at(self, thread: int, point: Point) -> None:
        busy = [other for other in self._latest if other != thread and os.path.exists(f"/proc/{other}")]
        self._read_changes()
        self._latest = {other: self._latest[other] for other in busy}
        if point.does not in ("open", "sync", "lock", "unlock"):
            self._latest[thread] = point

    def at_end(self) -> list[Files]:
        self._read_changes()
        return [] if self._is_full else self._changes

    @property
    def _is_full(self) -> bool:
        return self._bytes > _MOST_BYTES or len(self._changes) > _MOST_POINTS

    def _read_changes(self) -> None:
        changes: Files = {}
        for point in () if self._is_full else self._latest.values():
            for path in filter(None, (point.path, point.to)):
                self._read(path, changes, deep=point.does == "rename")
        self._changes.append(changes)

    def _read(self, path: str, changes: Files, *, deep: bool) -> None:
        found = _found_at(f"{self._root}/{path}")
        if deep or path not in self._known or self._known[path] != found:
            changes[path] = self._known[path] = found
            self._bytes += len(found.content) if found else 0
        if deep and found and found.kind == "folder":
            with suppress(OSError):
                for name in os.listdir(f"{self._root}/{path}"):
                    self._read(f"{path}/{name}", changes, deep=True)


def _found_at(path: str) -> Found | None:
    with suppress(OSError):
        facts = os.lstat(path)
        mode, time = stat.S_IMODE(facts.st_mode), facts.st_mtime_ns
        if stat.S_ISLNK(facts.st_mode):
            return Found("link", 0o777, time, os.readlink(os.fsencode(path)))
        if not stat.S_ISREG(facts.st_mode):
            return Found("folder" if stat.S_ISDIR(facts.st_mode) else "special", mode, time)
        with open(path, "rb", 0) as file:
            return Found("file", mode, time, file.read(min(facts.st_size, _MOST_BYTES + 1)))
    return None
