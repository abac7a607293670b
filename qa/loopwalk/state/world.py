"""A workspace as an immutable value, so that a probe can start from any moment and disturb none."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import attrs

from loopwalk.model.globs import BESIDE, HOME, SCRATCH, matches
from loopwalk.model.result import FileFacts
from loopwalk.target.engine import FOLDERS

PROJECT_ROOT = "."
ROOTS = {PROJECT_ROOT: FOLDERS["project"], HOME: FOLDERS["home"], SCRATCH: FOLDERS["scratch"]}
_NAMES = {folder: name for name, folder in ROOTS.items()}


@attrs.frozen
class Entry:
    kind: Literal["file", "folder", "link", "special"]
    mode: int
    mtime_ns: int
    content: bytes = b""  # or a link's target; real folders in it are replaced by their stand-ins

    @property
    def facts(self) -> FileFacts:
        digest = hashlib.sha256(self.content).hexdigest()[:16]
        return FileFacts(self.kind, len(self.content), self.mode, self.mtime_ns, digest)

    @property
    def text(self) -> str | None:
        """None for anything but a text file."""
        if self.kind != "file" or b"\0" in self.content:
            return None
        return self.content.decode("utf-8", "replace")

    def same_content(self, other: "Entry | None") -> bool:
        return other is not None and (self.kind, self.mode, self.content) == (
            other.kind,
            other.mode,
            other.content,
        )

    def untouched(self, other: "Entry | None") -> bool:
        """A folder's time moves whenever a lock comes and goes in it, so it is not compared."""
        return self is other or (self.same_content(other) if self.kind == "folder" else self == other)


Difference = tuple[str, Entry | None, Entry | None]


class Canary(NamedTuple):
    text: str
    mutation: str
    promised: bool


@attrs.frozen(eq=False, slots=False)
class World:
    """Compared by identity: two walks that share a prefix hold the very same worlds."""

    entries: Mapping[str, Entry]  # by name: from the project, `~/`, `$TMPDIR/` or `../`
    pinned: Path | None = None  # the one workspace where it can be restored
    canaries: tuple[Canary, ...] = ()
    state: object = attrs.field(factory=object)  # shared by worlds with the same files

    @classmethod
    def empty(cls) -> "World":
        return cls({name: Entry("folder", 0o755, 10**18) for name in ROOTS})

    def with_entries(self, entries: Mapping[str, Entry]) -> "World":
        return World(entries, self.pinned, self.canaries)

    def text(self, name: str) -> str | None:
        entry = self.entries.get(name)
        return entry.text if entry else None

    def find(self, globs: str | Iterable[str]) -> list[str]:
        """Files and links, in order. A name is first taken as it is, since it may hold `[` or `*`."""
        if isinstance(globs, str) and globs in self.entries and self.entries[globs].kind != "folder":
            return [globs]
        return [name for name in self.files if matches(globs, name)]

    @cached_property
    def files(self) -> list[str]:
        return sorted(name for name, entry in self.entries.items() if entry.kind != "folder")

    def differences(self, other: "World") -> Iterator[Difference]:
        if self.entries is other.entries:
            return
        changed = [
            name for name, entry in self.entries.items() if not entry.untouched(other.entries.get(name))
        ]
        for name in sorted([*changed, *(other.entries.keys() - self.entries.keys())]):
            yield name, self.entries.get(name), other.entries.get(name)


def name_of(path: str) -> str:
    """The name that records give to a path from the workspace's own folder."""
    top, _, rest = path.partition("/")
    root = _NAMES.get(top)
    if root is None:
        return f"{BESIDE}/{path}"
    if not rest:
        return root
    clashes = rest.partition("/")[0] in (HOME, SCRATCH)  # an engine that fails to expand `~` makes one
    return rest if root == PROJECT_ROOT and not clashes else f"{root}/{rest}"


def path_of(name: str) -> str:
    top, _, rest = name.partition("/")
    if top == BESIDE:
        return rest
    return f"{ROOTS[top]}/{rest}".rstrip("/") if top in ROOTS else f"{ROOTS[PROJECT_ROOT]}/{name}"
