"""A folder on disk that can be made to hold any world, and read back as one."""

import os
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from loopwalk.errors import HarnessError
from loopwalk.model.result import WORKSPACE
from loopwalk.state.world import ROOTS, Entry, World, name_of, path_of

MAX_FILE_BYTES = 128 * 2**20
MAX_WORLD_BYTES = 512 * 2**20
MAX_ENTRIES = 200_000
# A file may change again within one tick of the clock and keep its times, so a fresh one is read again.
_RACY_NS = 20_000_000
_SECOND_NS = 10**9
_LONG_PATH = 700

_Signature = tuple[int, int, int, int]


class Workspace:
    def __init__(self, root: Path, placeholders: Mapping[str, str], *, relocatable: bool = True) -> None:
        self.root = root
        self.holds: Mapping[str, Entry] = {}
        self._placeholders = [(os.fsencode(real), name.encode()) for real, name in placeholders.items()]
        self._relocatable = relocatable
        self._signatures: dict[str, _Signature] = {}

    def restore(self, world: World) -> None:
        """Write only what differs from what is there."""
        if world.entries is self.holds:
            return
        try:
            self._restore(world.entries)
        except OSError as error:
            self._reset()
            where = self.root.parent
            raise HarnessError(f"cannot write the workspace in {where}: {error.strerror}") from None
        except BaseException:
            self._reset()
            raise
        self.holds = world.entries

    def _restore(self, wanted: Mapping[str, Entry]) -> None:
        held = self.holds
        stale = [
            name for name, old in held.items() if old is not wanted.get(name) and old != wanted.get(name)
        ]
        names = sorted([*stale, *(wanted.keys() - held.keys())], key=path_of)
        folders = {name_of(parent) for name in names if (parent := os.path.dirname(path_of(name)))}
        locked = [name for name, entry in held.items() if entry.kind == "folder" and ~entry.mode & 0o700]
        for name in sorted(locked, key=path_of):
            os.chmod(self._path(name), 0o700)
        for name in reversed(names):
            old, new = held.get(name), wanted.get(name)
            self._signatures.pop(name, None)
            if old and not (new and old.kind == new.kind == "folder"):
                (os.rmdir if old.kind == "folder" else os.unlink)(self._path(name))
        for name in names:
            if new := wanted.get(name):
                _check_parent(wanted, name)
                self._create(self._path(name), new)
        for name in sorted({*names, *folders, *locked}, key=path_of, reverse=True):
            if (entry := wanted.get(name)) and entry.kind == "folder":
                _set_facts(self._path(name), entry)

    def _create(self, path: str, entry: Entry) -> None:
        if entry.kind == "folder":
            os.makedirs(path, 0o700, exist_ok=True)
            return
        content = entry.content
        for real, placeholder in self._placeholders:
            content = content.replace(placeholder, real)
        if entry.kind == "link":
            os.symlink(content, os.fsencode(path))
        elif entry.kind == "special":
            os.mkfifo(path)
        else:
            with open(path, "xb") as stream:
                stream.write(content)
        _set_facts(path, entry)

    def snapshot(self, before: World) -> World:
        """What is on disk now. Links are never followed. `before` itself, if nothing changed."""
        try:
            if self.root.is_symlink() or not self.root.is_dir():
                self._reset()
                self.root.mkdir(parents=True)
            self.root.chmod(0o700)
            self.holds = entries = dict(self._scan())
        except (OSError, HarnessError) as error:
            self._reset()
            raise HarnessError(f"cannot record the workspace: {getattr(error, 'strerror', error)}") from None
        if entries == before.entries:
            self.holds = before.entries
            return before
        # The engine may have removed or locked a root. The next call still needs somewhere to start.
        if broken := [name for name in ROOTS if not _usable(entries.get(name))]:
            entries = entries | {name: World.empty().entries[name] for name in broken}
        after = before.with_entries(entries)
        if not (changed := [new for _, _, new in before.differences(after)]):
            return before
        holds_path = any(new and WORKSPACE.encode() in new.content for new in changed)
        return World(entries, self.root, before.canaries) if holds_path or not self._relocatable else after

    def _scan(self) -> Iterator[tuple[str, Entry]]:
        pending, locked, size, count, now = [""], [], 0, 0, time.time_ns()
        try:
            while pending:
                folder = pending.pop()
                with os.scandir(f"{self.root}/{folder}") as listing:
                    children = list(listing)
                for child in children:
                    name, facts = name_of(folder + child.name), child.stat(follow_symlinks=False)
                    size, count = size + (facts.st_size if stat.S_ISREG(facts.st_mode) else 0), count + 1
                    _check_limits(name, facts.st_size, size, count)
                    if stat.S_ISDIR(facts.st_mode):
                        pending.append(f"{folder}{child.name}/")
                        if ~facts.st_mode & 0o500:
                            locked.append((child.path, stat.S_IMODE(facts.st_mode)))
                            os.chmod(child.path, 0o700)
                    yield name, self._entry(name, child.path, facts, now)
        finally:
            for path, mode in reversed(locked):
                os.chmod(path, mode)

    def _entry(self, name: str, path: str, facts: os.stat_result, now: int) -> Entry:
        known = self.holds.get(name)
        signature = (facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
        if known and self._signatures.get(name) == signature:
            return known
        mode = stat.S_IMODE(facts.st_mode)
        if stat.S_ISDIR(facts.st_mode):
            entry = Entry("folder", mode, facts.st_mtime_ns)
        elif stat.S_ISLNK(facts.st_mode):
            entry = Entry("link", 0o777, facts.st_mtime_ns, self._portable(os.readlink(os.fsencode(path))))
        elif stat.S_ISREG(facts.st_mode):
            entry = Entry("file", mode, facts.st_mtime_ns, self._portable(_read(path, mode)))
        else:
            entry = Entry("special", mode, facts.st_mtime_ns)
        whole_seconds = facts.st_ctime_ns % _SECOND_NS == 0  # all that some file systems keep
        if now - facts.st_ctime_ns > (2 * _SECOND_NS if whole_seconds else _RACY_NS):
            self._signatures[name] = signature
        return known if known and known == entry else entry

    def _portable(self, content: bytes) -> bytes:
        for real, placeholder in self._placeholders:
            content = content.replace(real, placeholder)
        return content

    def _path(self, name: str) -> str:
        return f"{self.root}/{path_of(name)}"

    def _reset(self) -> None:
        remove_tree(self.root)
        self.holds, self._signatures = {}, {}


def _usable(root: Entry | None) -> bool:
    return root is not None and root.kind == "folder" and root.mode & 0o500 == 0o500


def _check_parent(entries: Mapping[str, Entry], name: str) -> None:
    """Whoever made the world, nothing is written through a link or above the workspace."""
    folder = os.path.dirname(path_of(name))
    parent = entries.get(name_of(folder))
    if ".." in path_of(name).split("/") or (folder and not (parent and parent.kind == "folder")):
        raise HarnessError(f"cannot write {name}: it is not in a folder of the workspace")


def _set_facts(path: str, entry: Entry) -> None:
    if entry.kind != "link":
        os.chmod(path, entry.mode)
    os.utime(path, ns=(entry.mtime_ns, entry.mtime_ns), follow_symlinks=False)


def _read(path: str, mode: int) -> bytes:
    if mode & 0o400:
        with open(path, "rb") as stream:
            return stream.read()
    os.chmod(path, mode | 0o400)
    try:
        return _read(path, 0o400)
    finally:
        os.chmod(path, mode)


def _check_limits(name: str, file_size: int, size: int, count: int) -> None:
    if file_size > MAX_FILE_BYTES:
        raise HarnessError(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MiB for one file")
    if size > MAX_WORLD_BYTES or count > MAX_ENTRIES:
        raise HarnessError(f"it is over the limit of {MAX_WORLD_BYTES >> 20} MiB or {MAX_ENTRIES:,} files")


def remove_tree(root: Path) -> None:
    """Also when an engine has locked folders in it, or nested them deeper than a path can reach."""
    if os.path.islink(root) or not os.path.isdir(root):
        with suppress(OSError):
            root.unlink()
        return
    folders = [str(root)]
    for folder in folders:
        with suppress(OSError):
            os.chmod(folder, 0o700)
            with os.scandir(folder) as listing:
                children = list(listing)
            for child in children:
                with suppress(OSError):
                    if child.is_dir(follow_symlinks=False):
                        folders.append(_within_reach(child.path, root))
                    else:
                        os.unlink(child.path)
    for folder in reversed(folders):
        with suppress(OSError):
            os.rmdir(folder)


def _within_reach(folder: str, root: Path) -> str:
    if len(os.fsencode(folder)) < _LONG_PATH:
        return folder
    nearer = f"{root}/{os.urandom(8).hex()}"
    os.chmod(folder, 0o700)
    os.rename(folder, nearer)
    return nearer
