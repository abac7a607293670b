"""Reading a workspace from disk. Only what may have changed since the last time is looked at."""

import os
import stat
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from loopwalk.model.result import WORKSPACE
from loopwalk.process.watches import FILE, FOLDER, Watches, is_open_for_writing
from loopwalk.state.entry import ContentFile, Entry
from loopwalk.state.names import name_of, path_of
from loopwalk.state.tree import Tree

IN_MEMORY_BYTES = 16 * 2**20  # what a world gains beyond this is kept in a temporary file
_CONTENT_FILE_BYTES = 256 * 2**20
# A file may change again within one tick of the clock and keep its times, so a fresh one is read again.
_RACY_NS = 20_000_000
_SECOND_NS = 10**9
_READING = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
_WORKSPACE = WORKSPACE.encode()

_Signature = tuple[int, int, int, int]
Check = Callable[[str, int, int, int], None]  # given a name, its size, and the size and count so far


class _Linked(NamedTuple):
    """A file with several names, which this scan has read."""

    device: int
    entry: Entry
    watch: int


class Scanner:
    """With no watches it lists every folder, and reads the files whose size, times or inode have changed."""

    def __init__(self, root: Path, placeholders: Sequence[tuple[bytes, bytes]], check: Check) -> None:
        self._root, self._placeholders, self._check = root, placeholders, check
        self._prefix = f"{root}/"
        self._watches = Watches(root)
        self._signatures: dict[str, _Signature] = {}
        self._contents: ContentFile | None = None
        self._linked: dict[int, _Linked] = {}  # by inode
        self._held_size = self._size = self._count = self._now = self._inode = 0
        self.found_path = False  # whether what the last scan found to be new holds the workspace's path

    def is_stirred(self) -> bool:
        """Whether the watches have seen anything since the last scan."""
        self._watches.take_events()
        return self._watches.overflowed or (
            self._watches.active and not self._watches.trusts("", self._inode)
        )

    def forget(self, path: str) -> None:
        self._signatures.pop(path, None)
        self._watches.distrust(path)

    def close(self) -> None:
        self._watches.close()

    def scan(self, held: Tree, inode: int) -> Tree:
        """`held` is what was last read or written, and `inode` the root's. Links are never followed."""
        self._watches.take_events()
        self._inode, self.found_path = inode, False
        if self._watches.overflowed:
            self._watches = Watches(self._root)
        if self._watches.trusts("", inode):
            return held
        self._held_size, self._size, self._count, self._now = held.size, 0, 0, time.time_ns()
        self._linked = {}
        changes: dict[str, dict[str, Entry | None]] = defaultdict(dict)
        locked: list[tuple[str, int]] = []
        self._watches.trust("", self._watches.add("", FOLDER), inode)
        pending = [("", held)]
        try:
            while pending:
                folder, known = pending.pop()
                found = self._changes_in(folder, known, pending, locked)
                if found:
                    changes[folder].update(found)
                for name, new in found.items():
                    if name in known.own and not (new and new.kind == "folder"):
                        self._drop(known.child(path_of(name)), changes)
        finally:
            for path, mode in reversed(locked):
                os.chmod(path, mode)
        self._flush()
        return held.updated_in(changes)

    def _drop(self, gone: Tree, changes: dict[str, dict[str, Entry | None]]) -> None:
        for name in gone:
            self.forget(path := path_of(name))
            changes[path.rpartition("/")[0]][name] = None

    def _changes_in(
        self, folder: str, known: Tree, pending: list[tuple[str, Tree]], locked: list[tuple[str, int]]
    ) -> dict[str, Entry | None]:
        """Among what is directly in a folder. Its folders that need a look are added to `pending`."""
        with os.scandir(self._prefix + folder) as listing:
            children = list(listing)
        found: dict[str, Entry | None] = {}
        gone, start = dict(known.own), f"{folder}/" if folder else ""
        named = f"{name_of(folder)}/" if "/" in folder else None
        for child in children:
            path = start + child.name
            name = named + child.name if named else name_of(path)
            old = gone.pop(name, None)
            if old and self._watches.trusts(path, child.inode()):
                continue
            self._count += 1
            if child.is_file(follow_symlinks=False):
                new = self._file(child, path, name, old)
            else:
                new = self._other(child, path, old, locked)
                self._check(name, 0, self._size, self._count)
                if new.kind == "folder":
                    pending.append((path, known.child(path)))
            if new is not old:
                found[name] = new
        for name in gone:
            self.forget(path_of(name))
            found[name] = None
        return found

    def _other(
        self, child: os.DirEntry[str], path: str, old: Entry | None, locked: list[tuple[str, int]]
    ) -> Entry:
        is_folder = child.is_dir(follow_symlinks=False)
        if not (is_folder or child.is_symlink()):  # a write to a FIFO moves its time with no event
            self._watches.distrust(path)
            facts = os.lstat(child.path)
            return _unless_same(old, Entry("special", stat.S_IMODE(facts.st_mode), facts.st_mtime_ns))
        if is_folder and ~(facts := os.lstat(child.path)).st_mode & 0o500:
            locked.append((child.path, stat.S_IMODE(facts.st_mode)))
            os.chmod(child.path, 0o700)
            self._watches.distrust(path)
        else:
            self._watches.trust(path, self._watches.add(path, FOLDER if is_folder else FILE), child.inode())
            facts = os.lstat(child.path)
        if is_folder:
            return _unless_same(old, Entry("folder", stat.S_IMODE(facts.st_mode), facts.st_mtime_ns))
        return self._entry(old, "link", 0o777, facts.st_mtime_ns, os.readlink(os.fsencode(child.path)))

    def _file(self, child: os.DirEntry[str], path: str, name: str, old: Entry | None) -> Entry:
        if old and path in self._signatures and self._signatures[path] == _signature(os.lstat(child.path)):
            return old
        self._signatures.pop(path, None)
        inode = child.inode()
        # To open it by a second name would fire the watch of the first.
        if inode in self._linked and (twin := self._linked[inode]).device == os.lstat(child.path).st_dev:
            self._watches.trust(path, twin.watch, inode)
            self._flush()
            if (entry := _unless_same(old, twin.entry)) is not old:
                self.found_path |= _WORKSPACE in entry.content
            return entry
        handle = _open(child.path)
        try:
            watch = self._watches.add(path, FILE)
            written = is_open_for_writing(handle)
            facts = os.fstat(handle)
            self._size += facts.st_size
            self._check(name, facts.st_size, self._size, self._count)
            content = _read(handle, facts.st_size)
        finally:
            os.close(handle)
        entry = self._entry(old, "file", stat.S_IMODE(facts.st_mode), facts.st_mtime_ns, content)
        if written is None:
            self._watches.close()
        if written:
            self._watches.distrust(path)
        elif self._watches.active:
            self._watches.trust(path, watch, inode)
            if facts.st_nlink > 1:
                self._linked[inode] = _Linked(facts.st_dev, entry, watch)
        else:
            whole_seconds = facts.st_ctime_ns % _SECOND_NS == 0  # all that some file systems keep
            if self._now - facts.st_ctime_ns > (2 * _SECOND_NS if whole_seconds else _RACY_NS):
                self._signatures[path] = _signature(facts)
        return entry

    def _flush(self) -> None:
        if self._contents:
            self._contents.flush()

    def _entry(
        self, old: Entry | None, kind: Literal["file", "link"], mode: int, mtime_ns: int, content: bytes
    ) -> Entry:
        holds_path = False
        for real, placeholder in self._placeholders:
            if real in content:
                content, holds_path = (
                    content.replace(real, placeholder),
                    holds_path or placeholder == _WORKSPACE,
                )
        if old and old == Entry(kind, mode, mtime_ns, content):
            return old
        self.found_path |= holds_path
        self._held_size += len(content)
        if self._held_size <= IN_MEMORY_BYTES:
            return Entry(kind, mode, mtime_ns, content)
        if self._contents is None or self._contents.size > _CONTENT_FILE_BYTES:
            self._flush()
            self._contents = ContentFile(self._root.parent)
        return Entry(kind, mode, mtime_ns, self._contents.add(content))


def _unless_same(old: Entry | None, new: Entry) -> Entry:
    return old if old and old == new else new


def _signature(facts: os.stat_result) -> _Signature:
    return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


def _open(path: str) -> int:
    try:
        return os.open(path, _READING)
    except PermissionError:
        mode = stat.S_IMODE(os.lstat(path).st_mode)
    os.chmod(path, mode | 0o400)
    try:
        return os.open(path, _READING)
    finally:
        os.chmod(path, mode)


def _read(handle: int, size: int) -> bytes:
    content = os.read(handle, size)
    while len(content) < size and (more := os.read(handle, size - len(content))):
        content += more
    return content
