"""Numbers that different answers agreed on in every state of the walk."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loopwalk.init.command_patterns import CommandPattern
from loopwalk.init.names import unused
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.selectors import escape_regex, json_path
from loopwalk.init.study import Study
from loopwalk.model.filters import is_number
from loopwalk.model.selectors import refine, select
from loopwalk.state.world import World

_NOT_COUNTS = re.compile(r"(?:^|_)(?:id|ids|next|last|max|seq|rev|revision|version|time|at)(?:$|_)|Id$")
_CONVINCING = 3  # different values
_MOST = 6


class _CountSource(NamedTuple):
    read: CommandPattern
    select: str
    noun: str
    sturdy: bool = True  # false for a count of lines, which a value with a line break would change


def declare_quantities(
    study: Study, commands: Sequence[CommandPattern], more: Sequence[World], repeated: Sequence[World]
) -> None:
    """`more` are states that the experiments made, on which a coincidence of the walk should break.

    `repeated` hold one value twice, which tells a list of entries from one of names.
    """
    by_history: dict[tuple[object, ...], list[_CountSource]] = defaultdict(list)
    reads = [command for command in commands if command.reads and not command.slots]
    for read in reads:
        answers = [study.run(world, read.calls[0].step) for world in study.states]
        sources = dict.fromkeys(
            source for answer in answers if answer and answer.ok for source in _sources(read, answer)
        )
        for source in sources:
            history = tuple(_number(source, answer) for answer in answers)
            if len(set(history)) > 1:
                by_history[history].append(source)
    groups = [
        (history, group)
        for history, group in by_history.items()
        if len({source.read for source in group}) > 1
    ]
    for history, group in groups[:_MOST]:
        are_lists = all(source.select.endswith("length") for source in group)
        worlds = [*more, *(repeated if are_lists else ())]
        agreeing = [
            source
            for source in group
            if all(_count(study, source, world) == _count(study, group[0], world) for world in worlds)
        ]
        if len({source.read for source in agreeing}) > 1:
            _declare(study, history, agreeing)


def _count(study: Study, source: _CountSource, world: World) -> object:
    return _number(source, study.run(world, source.read.calls[0].step))


def _declare(study: Study, history: tuple[object, ...], group: Sequence[_CountSource]) -> None:
    draft = study.draft
    sturdy = [source for source in group if source.sturdy]
    several = len({source.read for source in sturdy}) > 1
    first_by_read = {source.read: source for source in reversed(sturdy if several else group)}
    chosen = list(first_by_read.values())[::-1]
    # Two counts in one answer that were always equal may still count different things.
    ambiguous = len(sturdy) > len(chosen) and not _same_noun(sturdy)
    name = next((source.noun for source in chosen if source.noun), "count")
    taken = (table[1] for table in draft.tables if table[:1] == ("quantities",))
    table = ("quantities", unused(name, taken))
    sources = [{"read": source.read.name, "select": source.select} for source in chosen]
    why = f"were equal in all {len(history)} states ({', '.join(map(str, history[:12]))})."
    if several and not ambiguous and len(set(history)) >= _CONVINCING and not study.lab.stopped:
        draft.seen(table, "sources", sources, f"These {why}")
    else:
        draft.suggest(table, "sources", sources, f"these {why} Turn it on if they must be.")
    draft.seen(table, "normalize", "number")


def _same_noun(sources: Sequence[_CountSource]) -> bool:
    """No read has two counts, if the length of a list and a number beside it are taken as one."""
    counts = [source for source in sources if not source.select.endswith("length")]
    return len({source.read for source in counts}) == len(counts)


def _number(source: _CountSource, answer: RecordedCall | None) -> object:
    """Some tools refuse to read an empty store, and leave a count out when it is 0."""
    if answer is None or not answer.ok:
        return 0
    value = refine("number", select(source.select, answer.roots(source.read.output)))
    return value if is_number(value) else 0


def _sources(read: CommandPattern, answer: RecordedCall) -> Iterator[_CountSource]:
    if read.in_json:
        yield from _in_data(read, answer.roots(read.output)["$"], ())
    elif read.output == "scalar":
        yield _CountSource(read, "$", (read.leading_words or [""])[-1].rpartition(".")[2])
    else:
        for label, noun in re.findall(r"^ *(([A-Za-z][A-Za-z ]*?):? +)\d+ *$", answer.stdout, re.MULTILINE):
            yield _CountSource(
                read, rf"stdout | match '^ *{escape_regex(label.rstrip())} +(\d+) *$'", noun.lower()
            )
        for noun in re.findall(r"(?:^|, )\d+ ([a-z]+?)s?(?=[,.]|$)", answer.stdout, re.MULTILINE):
            yield _CountSource(read, rf"stdout | match '(?:^|, )(\d+) {noun}s?(?:[,.]|$)'", noun)
        if read.output in ("lines", "nul"):
            yield _CountSource(read, "$ | length", "", sturdy=read.output == "nul")


def _in_data(read: CommandPattern, value: object, path: tuple[str, ...]) -> Iterator[_CountSource]:
    noun = path[-1] if path else ""
    if isinstance(value, list):
        yield _CountSource(read, f"{json_path(path)} | length", noun)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _in_data(read, inner, (*path, key))
    elif is_number(value) and not _NOT_COUNTS.search(noun):
        yield _CountSource(read, json_path(path), noun)
