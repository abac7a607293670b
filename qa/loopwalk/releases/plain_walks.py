"""Random walks with no probes. Between two releases, each is the other's oracle."""

from collections.abc import Iterator, Sequence
from random import Random

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.explore.generate import Generator
from loopwalk.explore.prefix import Prefix
from loopwalk.model.result import RunResult
from loopwalk.model.trace import StepRecord
from loopwalk.perturb.edge_values import mixtures, whole_values
from loopwalk.releases.sides import Side
from loopwalk.target.grammar import with_value
from loopwalk.walk.driver import WalkState
from loopwalk.walk.script import transitions

_MOST_WRITES = 3  # in a row
_CLASSES_AT_ONCE = 4
_IDLE_WALKS = 200  # with no new call, after which there is nothing left to try


def plain_walks(side: Side, seed: int) -> Iterator[Sequence[StepRecord]]:
    """Each starts at a point of a scenario. The commands take turns, and a read follows each write."""
    executor, random = side.executor, Random(f"{seed} plain")
    generator, start = Generator(executor), Prefix(WalkState(executor.start))
    scripts = [(scenario.steps, scenario.file.vars) for scenario in side.bench.scenarios()]
    starts = {
        prefix.position.world.state: prefix
        for steps, names in scripts
        for prefix in start.following(transitions(executor, steps, names))
        if prefix.unmutated and prefix.history[-1].calls
    }
    writes, reads = _in_turn(generator.writes, random), _in_turn(generator.reads, random)
    odd_values, idle = _OddValues(executor, random), 0
    while idle < _IDLE_WALKS:
        prefix, calls = random.choice([*starts.values()] or [start]), executor.counter.calls
        for _ in range(random.randint(1, _MOST_WRITES)):
            for name in filter(None, (next(writes, ""), next(reads, ""))):
                if step := generator.call(prefix, name, random):
                    taken = prefix.then(executor, step)
                    yield taken.history
                    if odd := odd_values.after(prefix, taken):
                        yield odd.history
                    prefix = taken if taken.history[-1].changed_state else prefix
        idle = idle + 1 if executor.counter.calls == calls else 0


def _in_turn(names: Sequence[str], random: Random) -> Iterator[str]:
    while names:
        yield from random.sample(names, len(names))


class _OddValues:
    """Each call that works is made again with an edge case that its command has not had."""

    def __init__(self, executor: Executor, random: Random) -> None:
        self._executor, self._random = executor, random
        self._left: dict[str, list[tuple[str, str, list[str]]]] = {}  # a slot, a value and its classes

    def after(self, start: Prefix, plain: Prefix) -> Prefix | None:
        record = plain.history[-1]
        if not ((result := record.result) and result.ok and result.declared):
            return None
        if result.command not in self._left:
            cases = [case for slot in result.args for case in self._cases(result, slot)]
            self._random.shuffle(cases)
            self._left[result.command] = sorted(cases, key=lambda case: len(case[2]))
        if not (left := self._left[result.command]) or (case := left.pop())[0] not in result.args:
            return None
        slot, value, classes = case
        match = self._executor.grammar.match(result.invocation)
        taken = start.then(
            self._executor, record.step.calling(with_value(result.invocation, match, slot, value))
        )
        last = attrs.evolve(taken.history[-1], awkward=tuple(classes))
        return attrs.evolve(taken, history=(*taken.history[:-1], last))

    def _cases(self, result: RunResult, slot: str) -> Iterator[tuple[str, str, list[str]]]:
        """Several classes share a value, but not all, since one that is refused would hide the others."""
        spec, own = self._executor.spec, result.args[slot]
        kind = spec.type_of(result.command, slot)
        for mixture in mixtures(kind, spec.state.words, own):
            names = list(mixture.parts)
            for at in range(0, len(names), _CLASSES_AT_ONCE):
                yield (
                    slot,
                    mixture.value(names[at : at + _CLASSES_AT_ONCE]),
                    names[at : at + _CLASSES_AT_ONCE],
                )
        yield from (
            (slot, value, [name]) for name, value in whole_values(kind, own).items() if value is not None
        )
