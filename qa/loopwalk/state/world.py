"""A workspace as an immutable value, so that a probe can start from any moment and disturb none."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import attrs

from loopwalk.model.globs import matches, may_match_below
from loopwalk.state.entry import Entry
from loopwalk.state.names import PROJECT_ROOT, ROOTS, name_of, path_of
from loopwalk.state.tree import Difference, Skip, Tree, as_tree, skip_none

__all__ = ["PROJECT_ROOT", "ROOTS", "Canary", "Difference", "Entry", "World", "name_of", "path_of"]


class Canary(NamedTuple):
    text: str
    mutation: str
    promised: bool
    anchor: str = ""


@attrs.frozen(eq=False, slots=False)
class World:
    """Compared by identity: two walks that share a prefix hold the very same worlds."""

    entries: Tree = attrs.field(converter=as_tree)  # by name: from the project, `~/`, `$TMPDIR/` or `../`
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
        if isinstance(globs, str) and (entry := self.entries.get(globs)) and entry.kind != "folder":
            return [globs]
        return self.matching(globs, "file", "link", "special")

    def matching(self, globs: str | Iterable[str], *kinds: str) -> list[str]:
        """The entries of these kinds, in order."""
        each = (globs,) if isinstance(globs, str) else tuple(globs)
        return sorted(
            self.entries.where(
                (each, kinds),
                lambda name, entry: entry.kind in kinds and matches(each, name),
                lambda folder: not may_match_below(each, folder),
            )
        )

    @cached_property
    def files(self) -> list[str]:
        """All of them, so this is not for each call."""
        return sorted(self.entries.where("files", lambda _, entry: entry.kind != "folder"))

    def differences(self, other: "World", skip: Skip = skip_none) -> Iterator[Difference]:
        if self.entries is other.entries:
            return iter(())
        unshared = self.entries.unshared(other.entries, skip)
        return iter(sorted(filter(is_change, unshared), key=itemgetter(0)))


def is_change(difference: Difference) -> bool:
    _, old, new = difference
    return old is None or not old.untouched(new)
