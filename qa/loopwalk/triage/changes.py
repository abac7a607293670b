"""The changes of behaviour between two runs of the same scenarios, by command."""

from collections.abc import Hashable, Iterator, Sequence

import attrs

from loopwalk.model.release_comparison import BehaviourChange
from loopwalk.model.result import RunResult
from loopwalk.model.run import Run
from loopwalk.model.trace import Branch, StepRecord, Trace
from loopwalk.triage.behaviour import Contrast, Contraster
from loopwalk.triage.build_paths import BuildPaths
from loopwalk.triage.matching import by_origin


class Behaviour:
    def __init__(self, old: Run, new: Run, control: Sequence[Trace] = ()) -> None:
        """`control` is a second walk of the old release."""
        self._contrast = Contraster(old.declarations, new.declarations)
        self._old, self._new = BuildPaths(old), BuildPaths(new)
        self._varying = {*self._varying_in(old), *self._varying_in(new), *self._varying_between(old, control)}
        self._changes: dict[str, dict[Hashable, BehaviourChange]] = {}
        self.compared = 0
        earlier = {trace.name: trace for trace in old.traces}
        for trace in new.traces:
            if trace.name in earlier:
                self._walk(earlier[trace.name], trace)

    def by_command(self) -> dict[str, tuple[BehaviourChange, ...]]:
        return {
            command: tuple(sorted(changes.values(), key=lambda one: (bool(one.where), one.downstream)))
            for command, changes in sorted(self._changes.items())
        }

    def _varying_in(self, run: Run) -> Iterator[tuple[str, str]]:
        """What differs between two equal calls of one release says nothing about two releases."""
        for record in (record for trace in run.traces for record in trace.steps):
            if record.result and (again := record.probe("again")):
                for found in self._contrast(record.result, again.result):
                    yield record.result.command, found.where

    def _varying_between(self, old: Run, control: Sequence[Trace]) -> Iterator[tuple[str, str]]:
        """A random id or a time shows in later answers too, which a second call on the same files repeats."""
        steps = {trace.name: trace.steps for trace in old.traces}
        for trace in control:
            for first, second in zip(steps[trace.name], trace.steps, strict=False):
                if first.result and second.result and first.origin == second.origin:
                    for found in self._contrast(first.result, second.result):
                        yield first.result.command, found.where

    def _walk(self, old: Trace, new: Trace) -> None:
        earlier = by_origin(old.steps)
        parted = False
        for origin, index in by_origin(new.steps).items():
            record, other = new.steps[index], old.steps[earlier[origin]] if origin in earlier else None
            if other is None or any(one.fault or one.skipped for one in (other, record)):
                parted |= record.changed_state or bool(other and other.changed_state)
                continue
            self.compared += 1
            if record.step.parallel is not None and not _same_race(other, record):
                return  # all that follows depends on who won
            for one, another in [(other.result, record.result), *_side_calls(other, record)]:
                if one and another:
                    for found in self._contrast(self._old.without(one), self._new.without(another)):
                        self._note(found, another, new.name, index, parted)
            if other.result and record.result:
                parted |= any(self._contrast.files(other.result, record.result))

    def _note(self, found: Contrast, call: RunResult, scenario: str, step: int, downstream: bool) -> None:
        if (call.command, found.where) in self._varying:
            return
        # Two changes of ending in one command are two changes; two values at one path are one.
        key = found[:2] if found.where else (found.aspect, *(one.partition(":")[0] for one in found[2:]))
        changes = self._changes.setdefault(call.command, {})
        change = BehaviourChange(*found, scenario, step, call.argv, downstream=downstream)
        if known := changes.get(key):
            clearer = change if known.downstream and not downstream else known
            change = attrs.evolve(clearer, count=known.count + 1)
        changes[key] = change


def _same_race(old: StepRecord, new: StepRecord) -> bool:
    def left(record: StepRecord) -> set[tuple[str, object]]:
        return {(one.path, one.after and one.after.digest) for call in record.calls for one in call.effects}

    return left(old) == left(new)


def _side_calls(old: StepRecord, new: StepRecord) -> Iterator[tuple[RunResult | None, RunResult | None]]:
    """Side walks are made to fit each release, so only those that came out the same are compared."""

    def shape(branch: Branch) -> str:
        return repr(
            [
                (record.step.run, record.step.mutate, record.step.files, record.mutated)
                for record in branch.steps
            ]
        )

    earlier = {shape(branch): branch for branch in old.branches}
    for branch in new.branches:
        repeats_the_step = [record.step.run for record in branch.steps] == [new.step.run]
        if (other := earlier.get(shape(branch))) and not repeats_the_step:
            yield from (
                (one.result, another.result) for one, another in zip(other.steps, branch.steps, strict=True)
            )
