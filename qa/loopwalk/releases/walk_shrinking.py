"""Cutting down a walk on which two releases differ: its steps, and then the words of its values."""

from collections.abc import Callable, Sequence
from itertools import count

import attrs

from loopwalk.model.trace import StepRecord
from loopwalk.perturb.reduce import minimise
from loopwalk.releases.follower import Follower
from loopwalk.releases.sides import as_steps
from loopwalk.target.grammar import Grammar, with_value

Works = Callable[[Sequence[StepRecord]], bool]  # it keeps the best walk
Cut = Callable[[Sequence[StepRecord], Follower, Works], None]  # with the walk as the old release took it

_FEW_CALLS, _MOST_CALLS_CUT = 4, 16
_FILE_WEIGHT = 4  # of a character in a file, against one in a call
_MOST_TRIES = 16  # for the steps, and again for the values
_FEW_WORDS = 4
_LIKELY = ((0, 0), (1, 0), (1, 1), (2, 1))  # so many steps from the start, and from the end


def weight(records: Sequence[StepRecord]) -> tuple[bool, int]:
    """A few calls read better than the files that they leave, and those better than many calls."""
    calls = [call for record in records for call in record.step.invocations]
    written = (record.step.text or record.step.base64 or "" for record in records)
    return len(calls) > _FEW_CALLS, sum(map(len, written)) * _FILE_WEIGHT + sum(
        len(call.shell()) for call in calls
    )


def to_files(records: Sequence[StepRecord], taken: Follower, works: Works) -> None:
    """In place of many calls, the files that they left. It takes one try."""
    if weight(records)[0]:
        works(_flattened(taken))


def _flattened(taken: Follower) -> list[StepRecord]:
    files = map(StepRecord, as_steps(taken.last.before.world))
    return [*files, attrs.evolve(taken.last.record, captured=())]


def to_fewer_steps(records: Sequence[StepRecord], taken: Follower, works: Works) -> None:
    is_long = sum(bool(record.calls) for record in records) > _MOST_CALLS_CUT
    *earlier, last = _flattened(taken) if is_long and works(_flattened(taken)) else records
    tried = _at_most(works)
    cuts = (
        [*earlier[:start], *earlier[len(earlier) - end :]]
        for start, end in _LIKELY
        if start + end < len(earlier)
    )
    earlier = next((cut for cut in cuts if tried([*cut, last])), earlier)
    walk, tried = [*minimise(earlier, lambda kept: tried([*kept, last])), last], _at_most(works)
    for index, record in reversed(list(enumerate(walk))):
        for slot in record.result.args if record.result else ():
            _cut_value(walk, index, slot, taken.executor.grammar, tried)


def _at_most(works: Works) -> Works:
    tries = count()
    return lambda records: next(tries) < _MOST_TRIES and works(records)


def _cut_value(walk: list[StepRecord], index: int, slot: str, grammar: Grammar, works: Works) -> None:
    record = walk[index]
    match = grammar.match(call := record.step.invocations[0])
    first, *words = match.args.get(slot, "").split(" ")

    def adopts(kept: list[str]) -> bool:
        step = record.step.calling(with_value(call, match, slot, " ".join([first, *kept])))
        if shows := works([*walk[:index], shorter := attrs.evolve(record, step=step), *walk[index + 1 :]]):
            walk[index] = shorter
        return shows

    if len(words) >= _FEW_WORDS:
        minimise(words, adopts)
