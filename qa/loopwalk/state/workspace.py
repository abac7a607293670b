"""A folder on disk that can be made to hold any world, and read back as one."""

import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from loopwalk.errors import HarnessError
from loopwalk.model.result import WORKSPACE
from loopwalk.state.scan import Scanner
from loopwalk.state.tree import EMPTY, Tree
from loopwalk.state.world import ROOTS, Entry, World, is_change, name_of, path_of

MAX_FILE_BYTES = 128 * 2**20
MAX_WORLD_BYTES = 512 * 2**20
MAX_ENTRIES = 200_000
_LONG_PATH = 700


class Workspace:
    def __init__(self, root: Path, placeholders: Mapping[str, str], *, relocatable: bool = True) -> None:
        self.root = root
        self.holds = EMPTY
        self._placeholders = [(os.fsencode(real), name.encode()) for real, name in placeholders.items()]
        self._relocatable = relocatable
        self._scanner = Scanner(root, self._placeholders, _check_limits)

    def restore(self, world: World) -> None:
        """Write only what differs from what is there."""
        if self.holds and self._scanner.is_stirred():  # a process that outlives its call may have written
            with suppress(HarnessError):
                self._scan()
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

    def _restore(self, wanted: Tree) -> None:
        held = self.holds
        changes = {path_of(name): (old, new) for name, old, new in held.unshared(wanted) if old != new}
        paths = sorted(changes)
        parents = {path.rpartition("/")[0] for path in paths}
        locked = [path for path in _with_ancestors(parents) if _is_locked(held.get(name_of(path)))]
        for path in locked:
            os.chmod(f"{self.root}/{path}", 0o700)
        for path in reversed(paths):
            old, new = changes[path]
            self._scanner.forget(path)
            if old and not (new and old.kind == new.kind == "folder"):
                (os.rmdir if old.kind == "folder" else os.unlink)(f"{self.root}/{path}")
        for path in paths:
            if new := changes[path][1]:
                _check_parent(wanted, path)
                self._create(f"{self.root}/{path}", new)
        folders = (path for path, (_, new) in changes.items() if new and new.kind == "folder")
        for path in sorted({*folders, *parents, *locked} - {""}, reverse=True):
            if (entry := wanted.get(name_of(path))) and entry.kind == "folder":
                _set_facts(f"{self.root}/{path}", entry)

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
        held = self.holds
        holds_path = self._scan()
        entries = self.holds
        if entries is before.entries:
            return before
        # The engine may have removed or locked a root. The next call still needs somewhere to start.
        if broken := [name for name in ROOTS if not _usable(entries.own.get(name))]:
            entries = entries.updated({name: World.empty().entries[name] for name in broken})
        if not any(map(is_change, before.entries.unshared(entries))):
            return before
        after = before.with_entries(entries)
        if held is not before.entries:
            changed = (new for _, _, new in before.differences(after) if new)
            holds_path = any(WORKSPACE.encode() in new.content for new in changed)
        return World(entries, self.root, before.canaries) if holds_path or not self._relocatable else after

    def _scan(self) -> bool:
        """Bring `holds` up to date. True if what is new in it holds the workspace's path."""
        try:
            inode = self._usable_root().st_ino
            self.holds = self._scanner.scan(self.holds, inode)
            _check_limits("", 0, self.holds.size, len(self.holds))
        except (OSError, HarnessError) as error:
            self._reset()
            raise HarnessError(f"cannot record the workspace: {getattr(error, 'strerror', error)}") from None
        except BaseException:
            self._reset()
            raise
        return self._scanner.found_path

    def _usable_root(self) -> os.stat_result:
        with suppress(OSError):
            if stat.S_ISDIR((facts := os.lstat(self.root)).st_mode):
                if stat.S_IMODE(facts.st_mode) != 0o700:
                    self.root.chmod(0o700)
                return facts
        self._reset()
        self.root.mkdir(0o700, parents=True)
        return os.lstat(self.root)

    def close(self) -> None:
        """Stop watching. The files stay."""
        self._scanner.close()

    def _reset(self) -> None:
        self.close()
        remove_tree(self.root)
        self.holds, self._scanner = EMPTY, Scanner(self.root, self._placeholders, _check_limits)


def _with_ancestors(paths: Iterable[str]) -> list[str]:
    found = set()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return sorted(found)


def _is_locked(entry: Entry | None) -> bool:
    return entry is not None and entry.kind == "folder" and entry.mode & 0o700 != 0o700


def _usable(root: Entry | None) -> bool:
    return root is not None and root.kind == "folder" and root.mode & 0o500 == 0o500


def _check_parent(entries: Tree, path: str) -> None:
    """Whoever made the world, nothing is written through a link or above the workspace."""
    folder = os.path.dirname(path)
    parent = entries.get(name_of(folder))
    if ".." in path.split("/") or (folder and not (parent and parent.kind == "folder")):
        raise HarnessError(f"cannot write {name_of(path)}: it is not in a folder of the workspace")


def _set_facts(path: str, entry: Entry) -> None:
    if entry.kind != "link":
        os.chmod(path, entry.mode)
    os.utime(path, ns=(entry.mtime_ns, entry.mtime_ns), follow_symlinks=False)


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
