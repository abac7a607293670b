"""Whether two runs of one write came to the same end."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import attrs

from loopwalk.compare.changes import diff_of
from loopwalk.compare.content import Content, Line, normalized
from loopwalk.compare.databases import file_differences, is_opaque, whole_file
from loopwalk.compare.layout import SAME, FileDiff, Layout
from loopwalk.compare.records import ValueEdit, value_edits
from loopwalk.compare.twin_files import TwinFiles
from loopwalk.compare.words import words_of
from loopwalk.model.masks import MASKED
from loopwalk.state.world import Difference, Entry, World

_SHOWN_LINES = 6


class StateDiff(NamedTuple):
    kinds: tuple[str, ...] = ()  # of the files that differ
    diff: str = ""  # of the first
    unknown: str = ""  # why some file could not be compared


class FileVersions(NamedTuple):
    path: str
    kind: str
    old: Content | None  # None if the file is not there
    new: Content | None


def versions(layout: Layout, old: World, new: World) -> Iterator[FileVersions]:
    for name, *files in file_differences(old, new, layout.ignores_all_in):
        kind = layout.declared(name)
        is_file = any(file and file.kind == "file" for file in files)
        if is_file and layout.watched(name) and not (kind.derived or kind.volatile):
            # Compressed data may hold no NUL, and then passes for text.
            before, after = (
                None if file is None else Content() if is_opaque(file) else layout.content(name, file)
                for file in files
            )
            yield FileVersions(name, layout.kind_of(name), before, after)


def diff_states(layout: Layout, old: World, new: World) -> StateDiff:
    return _summary(
        layout, _paired(layout, old, new), layout.compare, lambda name, *files: f"{name}\n{diff_of(*files)}"
    )


def diff_twins(
    layout: Layout, starts: tuple[World, World], ends: tuple[World, World], canonical: Callable[[str], str]
) -> StateDiff:
    """For one write on a clean world and on its mutated twin, each pair given in that order.

    The two may differ by what the mutation added, removed or moved, and by nothing else.
    """
    twins = TwinFiles(layout, starts, canonical)
    strays = {name for name, old, _ in starts[0].differences(starts[1]) if old is None}
    stray_names = set(map(posixpath.basename, strays))

    def compare(name: str, clean: Entry | None, twin: Entry | None) -> FileDiff:
        unwritten = (clean, twin) == tuple(whole_file(start, name) for start in starts)
        moved_stray = clean is None and posixpath.basename(name) in stray_names
        return SAME if unwritten or name in strays or moved_stray else twins.compare(name, clean, twin)

    return _summary(layout, _paired(layout, *ends), compare, partial(_contrast, starts))


def net_changes(layout: Layout, start: World, end: World) -> Counter[str]:
    """What the files gained and lost, each in words for people, and free of the order of the writes."""
    gained, lost = Counter[str](), Counter[str]()
    for name, old, new in file_differences(start, end, layout.ignores_all_in):
        if not layout.watched(name) or layout.declared(name).volatile:
            continue
        before, after = layout.content(name, old), layout.content(name, new)
        lost.update(_marks(before.text))
        gained.update(_marks(after.text))
        for edit in value_edits(before.data, after.data):
            where = _where(name, edit)
            lost.update(_marks([edit.old], where))
            gained.update(_marks([edit.new], where))
    new_text = Counter({f"the new text {mark}": count for mark, count in (gained - lost).items()})
    return new_text + Counter({f"the removal of {mark}": count for mark, count in (lost - gained).items()})


def _where(name: str, edit: ValueEdit) -> str:
    """Only what was there at the start has a place that no order of the writes can change."""
    return "" if edit.record else f" at {name}:{'.'.join(map(str, edit.place))}"


def _marks(lines: Iterable[Line | None], where: str = "") -> Iterator[str]:
    """Words and not lines, because a line may have a number that depends on the order of the writes."""
    for line in filter(None, lines):
        kind = "" if line.type in ("", "string") else f" ({line.type})"
        yield from (f"{word!r}{kind}{where}" for word in words_of(line.text) if word != MASKED)


def _contrast(starts: tuple[World, World], name: str, *ends: Entry | None) -> str:
    """The edits that each write made and the other did not. A plain diff would mostly show the mutation."""
    clean, twin = (
        Counter(
            line.rstrip()
            for line in diff_of(whole_file(start, name), end).split("\n")
            if line[:1] in ("+", "-")
        )
        for start, end in zip(starts, ends, strict=True)
    )
    parts = [name]
    for title, lines in (
        ("only without the mutation:", clean - twin),
        ("only with the mutation:", twin - clean),
    ):
        shown = [line for line in lines if line[1:]][:_SHOWN_LINES]
        parts += [title, *shown] if shown else []
    return "\n".join(parts if parts[1:] else [name, diff_of(*map(_with_unix_line_ends, ends))])


def _with_unix_line_ends(entry: Entry | None) -> Entry | None:
    return (
        attrs.evolve(entry, content=entry.content.replace(b"\r\n", b"\n")) if entry and entry.text else entry
    )


def _paired(layout: Layout, old: World, new: World) -> list[Difference]:
    """Names are compared under the masks, since they may hold a date or a random id."""
    pairs: list[Difference] = []
    alone: dict[str, tuple[list[Difference], list[Difference]]] = {}
    for name, left, right in file_differences(old, new, layout.ignores_all_in):
        if not layout.watched(name):
            continue
        if not (left and right):
            alone.setdefault(layout.masker.text(name), ([], []))[left is None].append((name, left, right))
        elif not layout.declared(name).volatile:
            pairs.append((name, left, right))
    for lefts, rights in alone.values():
        # Among names that mask alike, files with the same content belong together.
        for side in (lefts, rights):
            side.sort(key=lambda file: _sort_key(layout, file[0], file[1] or file[2]))
        for (name, left, _), (right_name, _, right) in zip_longest(lefts, rights, fillvalue=("", None, None)):
            if not (left and right and layout.declared(name).volatile):
                pairs.append((name or right_name, left, right))
    return sorted(pairs, key=lambda pair: pair[0])


def _sort_key(layout: Layout, name: str, entry: Entry | None) -> tuple[str, bytes]:
    content = layout.content(name, entry)
    return repr((normalized(content.data, layout.masker.text), content.text)), entry.content if entry else b""


def _summary(
    layout: Layout, pairs: list[Difference], compare: Callable[..., FileDiff], show: Callable[..., str]
) -> StateDiff:
    diffs = [compare(*pair) for pair in pairs]
    differing = [pair for pair, diff in zip(pairs, diffs, strict=True) if diff.differs]
    return StateDiff(
        tuple(sorted({layout.kind_of(name) for name, _, _ in differing})),
        show(*differing[0]) if differing else "",
        next((diff.unknown for diff in diffs if diff.unknown), ""),
    )
