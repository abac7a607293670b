"""The entries of a world, by folder. A changed copy shares every folder that did not change."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping

from loopwalk.state.entry import Entry
from loopwalk.state.names import PROJECT_ROOT, name_of, path_of

Difference = tuple[str, Entry | None, Entry | None]
Skip = Callable[[str], bool]  # given a folder's name, whether to leave out all that is in it

_REMEMBERS_FROM = 200  # entries; a smaller folder is searched again
_MOST_REMEMBERED = 256


def skip_none(_: str) -> bool:
    return False


class Tree(Mapping[str, Entry]):
    """All below one folder, by full name. No method recurses, since an engine may nest folders deeply."""

    __slots__ = ("_count", "_folders", "_found", "_newest", "own", "size")

    def __init__(self, own: dict[str, Entry], folders: dict[str, "Tree"]) -> None:
        self.own = own  # the entries directly in it
        self._folders = folders  # those that are not empty, by their paths in the workspace
        self._found: dict[Hashable, list[str]] | None = None
        count, size, newest = len(own), 0, 0
        for entry in own.values():
            size += entry.size
            if entry.mtime_ns > newest:
                newest = entry.mtime_ns
        for folder in folders.values():
            count, size = count + folder._count, size + folder.size
            if folder._newest > newest:
                newest = folder._newest
        self._count: int = count
        self.size: int = size
        self._newest: int = newest

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        pending = [self]
        while pending:
            folder = pending.pop()
            yield from folder.own
            pending += folder._folders.values()

    def __getitem__(self, name: str) -> Entry:
        return self.at(path_of(name).rpartition("/")[0]).own[name]

    def get(self, name: str, /) -> Entry | None:  # type: ignore[override]
        return self.at(path_of(name).rpartition("/")[0]).own.get(name)

    def at(self, path: str) -> "Tree":
        """What is in the folder at this path of the workspace."""
        folder, end = self, 0
        while (end := path.find("/", end + 1)) > 0:
            folder = folder.child(path[:end])
        return folder.child(path) if path else folder

    def child(self, path: str) -> "Tree":
        """As `at`, for a folder that is directly in this one."""
        return self._folders.get(path, EMPTY)

    def below(self, name: str) -> "Tree":
        return self.at(path_of(name))

    def updated(self, changes: Mapping[str, Entry | None]) -> "Tree":
        """None removes that one name."""
        by_folder: dict[str, dict[str, Entry | None]] = defaultdict(dict)
        for name, entry in changes.items():
            by_folder[path_of(name).rpartition("/")[0]][name] = entry
        return self.updated_in(by_folder)

    def updated_in(self, changes: Mapping[str, Mapping[str, Entry | None]]) -> "Tree":
        """As `updated`, with the changes by the path of their folder."""
        inner: dict[str, dict[str, Tree]] = {}
        for path in changes:
            while path not in inner:
                inner[path] = {}
                path = path.rpartition("/")[0]
        new = self
        for path in sorted(inner, key=len, reverse=True):
            old = self.at(path)
            own = {**old.own, **changes[path]} if path in changes else old.own
            folders = old._folders | inner[path]
            new = Tree(
                {name: entry for name, entry in own.items() if entry},
                {inside: folder for inside, folder in folders.items() if folder._count},
            )
            if path:
                inner[path.rpartition("/")[0]][path] = new
        return new

    def unshared(self, other: "Tree", skip: Skip = skip_none) -> Iterator[Difference]:
        """Each name at which the two do not hold the very same entry, in no order."""
        pending = [(self, other)]
        while pending:
            old, new = pending.pop()
            for name, entry in old.own.items():
                if entry is not (theirs := new.own.get(name)):
                    yield name, entry, theirs
            yield from ((name, None, entry) for name, entry in new.own.items() if name not in old.own)
            for path in old._folders.keys() | new._folders.keys():
                ours, others = old._folders.get(path, EMPTY), new._folders.get(path, EMPTY)
                if ours is not others and not skip(name_of(path)):
                    pending.append((ours, others))

    def where(self, key: Hashable, test: Callable[[str, Entry], bool], skip: Skip = skip_none) -> list[str]:
        """The names that pass, unsorted. Large folders keep their answer by `key`, the name of the test."""
        names: list[str] = []
        pending: list[tuple[Tree, int | None]] = [(self, None)]
        while pending:
            folder, first = pending.pop()
            known = folder._found or {}
            if first is not None:
                folder._found = (known if len(known) < _MOST_REMEMBERED else {}) | {key: names[first:]}
            elif key in known:
                names += known[key]
            else:
                if folder._count >= _REMEMBERS_FROM and folder is not self:
                    pending.append((folder, len(names)))
                names += [name for name, entry in folder.own.items() if test(name, entry)]
                pending += [(sub, None) for path, sub in folder._folders.items() if not skip(name_of(path))]
        return names

    def newest_first(self, skip: Skip = skip_none) -> Iterator[tuple[str, Entry]]:
        """Then by name. A folder is opened only when its turn comes."""
        heap: list[tuple[int, str, Tree | Entry]] = [(0, "", self)]
        while heap:
            _, name, item = heapq.heappop(heap)
            if isinstance(item, Entry):
                yield name, item
                continue
            for name, entry in item.own.items():
                heapq.heappush(heap, (-entry.mtime_ns, name, entry))
            for path, folder in item._folders.items():
                if not skip(name := name_of(path)):
                    start = "" if name == PROJECT_ROOT else f"{name}/"  # of all the names in it
                    heapq.heappush(heap, (-folder._newest, start, folder))


EMPTY = Tree({}, {})


def as_tree(entries: Mapping[str, Entry]) -> Tree:
    return entries if isinstance(entries, Tree) else EMPTY.updated(entries)
