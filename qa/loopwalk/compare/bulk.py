"""One record for a folder in which very many files came or went, as when packages are installed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from loopwalk.compare.layout import Layout
from loopwalk.model.result import FileChange
from loopwalk.state.world import Difference, World

MOST_RECORDED = 1000  # files and folders, in one folder


def summarized(
    layout: Layout, before: World, after: World, differences: Iterable[Difference], *, removals: bool
) -> tuple[list[Difference], list[FileChange]]:
    """The differences that need a record of their own, and the records that stand for the others.

    Only watched files of no declared kind are summed up: added ones and, with `removals`, removed ones.
    """
    single = list(differences)
    if len(single) <= MOST_RECORDED:
        return single, []
    plain = [
        (name, old, new)
        for name, old, new in single
        if (not old or (removals and not new)) and layout.watched(name) and not layout.declared_name(name)
    ]
    records, covered = [], set()
    for folder, inside in _crowded(plain):
        covered |= {folder, *(name for name, _, _ in inside)}
        records.append(_record(layout, folder, before, after, inside))
    return [difference for difference in single if difference[0] not in covered], records


def _crowded(differences: list[Difference]) -> Iterator[tuple[str, list[Difference]]]:
    """The deepest such folders, so that a few files beside one keep their own records."""
    pending = [("", differences)]
    while pending:
        start, inside = pending.pop()
        by_child: dict[str, list[Difference]] = defaultdict(list)
        for difference in inside:
            name = difference[0]
            by_child[name[: name.find("/", len(start)) + 1]].append(difference)
        rest = by_child.pop("", [])
        for child, group in by_child.items():
            if len(group) > MOST_RECORDED:
                pending.append((child, group))
            else:
                rest += group
        if start and len(rest) > MOST_RECORDED:
            yield start.removesuffix("/"), rest


def _record(layout: Layout, folder: str, before: World, after: World, inside: list[Difference]) -> FileChange:
    old, new = before.entries.get(folder), after.entries.get(folder)
    how: Literal["added", "removed", "changed"] = "changed" if old and new else "added" if new else "removed"
    lost, gained = [gone for _, gone, _ in inside if gone], [come for _, _, come in inside if come]
    edits = tuple(
        f"{sign}{len(entries):,} files and folders, of {sum(entry.size for entry in entries):,} bytes"
        for sign, entries in (("-", lost), ("+", gained))
        if entries
    )
    return FileChange(
        folder,
        how,
        layout.kind_of(f"{folder}/"),
        old.facts if old else None,
        new.facts if new else None,
        diff="\n".join(edits),
        edits=edits,
        unread=f"{folder}: over {MOST_RECORDED:,} files came or went in it, and they are not read",
    )
