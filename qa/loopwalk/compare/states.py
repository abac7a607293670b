"""Whether two runs of one write came to the same end."""

import posixpath
from collections import Counter
from collections.abc import Callable
from itertools import zip_longest
from typing import NamedTuple

from loopwalk.compare.changes import diff_of
from loopwalk.compare.layout import Layout, lines_of, words_in
from loopwalk.formats.data import FRONT_MATTER
from loopwalk.model.masks import MASKED
from loopwalk.state.world import Difference, Entry, World

_SHOWN_LINES = 6


class StateDiff(NamedTuple):
    kinds: tuple[str, ...] = ()  # of the files that differ
    diff: str = ""  # of the first
    unknown: str = ""  # why some file could not be compared


def diff_states(layout: Layout, one: World, other: World) -> StateDiff:
    return _summary(
        layout, [pair for pair in _paired(layout, one, other) if not layout.same_substance(*pair)]
    )


def diff_twins(
    layout: Layout, starts: tuple[World, World], ends: tuple[World, World], canonical: Callable[[str], str]
) -> StateDiff:
    """For one write on a clean world and on its mutated twin, each pair given in that order.

    The two may differ by the words that the mutation added or removed, and by no others.
    """

    def words(name: str, entry: Entry | None) -> Counter[str]:
        return Counter(map(canonical, layout.words(name, entry, layout.twin_masker).elements()))

    edits = list(starts[0].differences(starts[1]))
    mutated = {name: (words(name, old), words(name, new)) for name, old, new in edits}
    added = {name: twin - clean for name, (clean, twin) in mutated.items()}
    removed = sum((clean - twin for clean, twin in mutated.values()), Counter[str]())
    # A write may copy a mutated file to where other rules hold, so these words are counted under none.
    anywhere = sum(
        (_all_words(name, new) - _all_words(name, old) for name, old, new in edits), Counter[str]()
    )
    anywhere = Counter(map(canonical, anywhere.elements())) | sum(added.values(), Counter[str]())
    strays = {posixpath.basename(name) for name in mutated if name not in starts[0].entries}

    def differs(name: str, clean: Entry | None, twin: Entry | None) -> bool:
        unwritten = starts[0].entries.get(name) == clean and starts[1].entries.get(name) == twin
        if unwritten or posixpath.basename(name) in strays or layout.same_substance(name, clean, twin):
            return False
        if clean is None or twin is None:
            return True
        said, twin_said = words(name, clean), words(name, twin)
        extra, missing = twin_said - said - added.get(name, anywhere), said - twin_said - removed
        return bool(extra or missing or _keys(layout, name, clean) - _keys(layout, name, twin))

    differing = [pair for pair in _paired(layout, *ends) if differs(*pair)]
    contrast = (_contrast(name, starts, (clean, twin)) for name, clean, twin in differing)
    return StateDiff(_summary(layout, differing).kinds, next(contrast, ""))


def net_changes(layout: Layout, start: World, end: World) -> Counter[str]:
    """What the files gained and lost, each in words for people, and free of the order of the writes."""
    before, after = Counter[str](), Counter[str]()
    for name, old, new in start.differences(end):
        if layout.watched(name) and not layout.declared(name).volatile:
            before += layout.words(name, old)
            after += layout.words(name, new)
    del before[MASKED.strip("<>")], after[MASKED.strip("<>")]
    gained = Counter({f"the new text {word!r}": count for word, count in (after - before).items()})
    return gained + Counter({f"the removal of {word!r}": count for word, count in (before - after).items()})


def _all_words(name: str, entry: Entry | None) -> Counter[str]:
    return words_in(lines_of(name, (entry.text or "") if entry else ""))


def _contrast(name: str, starts: tuple[World, World], ends: tuple[Entry | None, Entry | None]) -> str:
    """The edits that each write made and the other did not. A plain diff would mostly show the mutation."""
    clean, twin = (
        Counter(
            line.rstrip()
            for line in diff_of(start.entries.get(name), end).split("\n")
            if line[:1] in ("+", "-")
        )
        for start, end in zip(starts, ends, strict=True)
    )
    parts = [name]
    for title, lines in (("only on the clean files:", clean - twin), ("only on the twin:", twin - clean)):
        shown = [line for line in lines if line[1:]][:_SHOWN_LINES]
        parts += [title, *shown] if shown else []
    return "\n".join(parts)


def _keys(layout: Layout, name: str, entry: Entry) -> set[str]:
    """Of the front matter. The same words could stand in the body, where they are no longer data."""
    lines = (line.text.strip() for line in layout.substance(name, entry) if line.headings == FRONT_MATTER)
    return {line.partition(":")[0] for line in lines if not line.startswith("#")}


def _paired(layout: Layout, one: World, other: World) -> list[Difference]:
    """Names are compared under the masks, since they may hold a date or a random id."""
    pairs: list[Difference] = []
    alone: dict[str, tuple[list[Difference], list[Difference]]] = {}
    for difference in (each for each in one.differences(other) if layout.watched(each[0])):
        name, left, right = difference
        if not (left and right):
            alone.setdefault(layout.masker.text(name), ([], []))[left is None].append(difference)
        elif not layout.declared(name).volatile:
            pairs.append(difference)
    for lefts, rights in alone.values():
        # Among names that mask alike, files with the same substance belong together.
        for side in (lefts, rights):
            side.sort(key=lambda each: layout.substance(each[0], each[1] or each[2]))
        for (name, left, _), (other_name, _, right) in zip_longest(lefts, rights, fillvalue=("", None, None)):
            if not (left and right and layout.declared(name).volatile):
                pairs.append((name or other_name, left, right))
    return sorted(pairs, key=lambda each: each[0])


def _summary(layout: Layout, pairs: list[Difference]) -> StateDiff:
    kinds = tuple(sorted({layout.kind_of(name) for name, _, _ in pairs}))
    return StateDiff(kinds, "\n".join(f"{name}\n{diff_of(one, other)}" for name, one, other in pairs[:1]))
