"""Numbers that different answers agreed on in every state of the walk."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loopwalk.init import words
from loopwalk.init.draft import Draft
from loopwalk.init.ids import json_path, literal
from loopwalk.init.shapes import Shape
from loopwalk.init.survey import Survey
from loopwalk.init.take import Take
from loopwalk.model.filters import is_number
from loopwalk.model.selectors import refine, select

_NOT_COUNTS = re.compile(r"(?:^|_)(?:id|ids|next|last|max|seq|rev|revision|version|time|at)(?:$|_)|Id$")
_CONVINCING = 3  # different values
_MOST = 6


class _Source(NamedTuple):
    read: Shape
    select: str
    noun: str
    sturdy: bool = True  # no awkward value can upset it, as a line break upsets a count of lines


def declare_quantities(survey: Survey, shapes: Sequence[Shape], draft: Draft) -> None:
    by_history: dict[tuple[object, ...], list[_Source]] = defaultdict(list)
    reads = [shape for shape in shapes if shape.reads and not shape.slots]
    for read in reads:
        answers = [survey.answer(read.calls[0].argv, world) for world in survey.states]
        sources = dict.fromkeys(
            source for answer in answers if answer and answer.ok for source in _sources(read, answer)
        )
        for source in sources:
            history = tuple(_number(source, answer) for answer in answers)
            if len(set(history)) > 1:
                by_history[history].append(source)
    groups = [
        (history, group) for history, group in by_history.items() if len({one.read for one in group}) > 1
    ]
    for history, group in groups[:_MOST]:
        _declare(history, group, draft)


def _declare(history: tuple[object, ...], group: Sequence[_Source], draft: Draft) -> None:
    sturdy = [one for one in group if one.sturdy]
    several = len({one.read for one in sturdy}) > 1
    first_of_each = {one.read: one for one in reversed(sturdy if several else group)}
    chosen = list(first_of_each.values())[::-1]
    # Two counts in one answer that never parted may yet be different things.
    ambiguous = len(sturdy) > len(chosen) and not _same_noun(sturdy)
    name = next((one.noun for one in chosen if one.noun), "count")
    taken = (table[1] for table in draft.tables if table[:1] == ("quantities",))
    table = ("quantities", words.unused(name, taken))
    sources = [{"read": one.read.name, "select": one.select} for one in chosen]
    why = f"these were equal in all {len(history)} states ({', '.join(map(str, history[:12]))})."
    if several and not ambiguous and len(set(history)) >= _CONVINCING:
        draft.guess(table, "sources", sources, why)
    else:
        draft.suggest(table, "sources", sources, f"{why} Turn it on if they must be.")
    draft.seen(table, "normalize", "number")


def _same_noun(sources: Sequence[_Source]) -> bool:
    """A list beside its own count is one thing said twice."""
    counts = [one for one in sources if not one.select.endswith("length")]
    return len({one.read for one in counts}) == len(counts)


def _number(source: _Source, answer: Take | None) -> object:
    """Some tools refuse to read an empty store, and leave a count out when it is 0."""
    if answer is None or not answer.ok:
        return 0
    value = refine("number", select(source.select, answer.roots(source.read.output)))
    return value if is_number(value) else 0


def _sources(read: Shape, answer: Take) -> Iterator[_Source]:
    if read.in_json:
        yield from _in_data(read, answer.roots(read.output)["$"], ())
    elif read.output == "scalar":
        yield _Source(read, "$", read.verbs[-1].rpartition(".")[2] if read.verbs else "")
    else:
        for label, noun in re.findall(r"^ *(([A-Za-z][A-Za-z ]*?):? +)\d+ *$", answer.stdout, re.MULTILINE):
            yield _Source(read, rf"stdout | match '^ *{literal(label.rstrip())} +(\d+) *$'", noun.lower())
        for noun in re.findall(r"(?:^|, )\d+ ([a-z]+?)s?(?=[,.]|$)", answer.stdout, re.MULTILINE):
            yield _Source(read, rf"stdout | match '(?:^|, )(\d+) {noun}s?(?:[,.]|$)'", noun)
        if read.output in ("lines", "nul"):
            yield _Source(read, "$ | length", "", sturdy=read.output == "nul")


def _in_data(read: Shape, value: object, path: tuple[str, ...]) -> Iterator[_Source]:
    noun = path[-1] if path else ""
    if isinstance(value, list):
        yield _Source(read, f"{json_path(path)} | length", noun)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _in_data(read, inner, (*path, key))
    elif is_number(value) and not _NOT_COUNTS.search(noun):
        yield _Source(read, json_path(path), noun)
