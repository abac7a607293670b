"""Setting two runs of the same scenarios side by side."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal

import attrs

from loopwalk.model.result import RunResult
from loopwalk.model.run import Group, Run
from loopwalk.model.trace import Branch, StepRecord, Trace
from loopwalk.triage.behaviour import Contrast, Contraster
from loopwalk.triage.comparison import Change, Comparison, NotRun
from loopwalk.triage.sightings import Coverage, sightings_of


def compare(old: Run, new: Run) -> Comparison:
    """A group that a run's `reruns` showed counts as one that it has, though its walks did not meet it."""
    before, after = _groups(old), _groups(new)
    missed = [group for key, group in before.items() if key not in after]
    still_shown = [group for group in missed if _shown_again(new, group.id)]
    gone = [group for group in missed if group not in still_shown]
    coverage = Coverage(new)

    def looked_for(group: Group) -> bool:
        oracle = group.example.oracle
        return group.id in new.reruns or any(
            coverage.could_see(oracle, one) for one in sightings_of(old, group)
        )

    known = {key for key in after if key in before or _shown_again(old, key)}
    behaviour = _Behaviour(old, new)
    return Comparison(
        old,
        new,
        new_groups=tuple(group for key, group in after.items() if key not in known),
        fixed_groups=tuple(filter(looked_for, gone)),
        unchanged_groups=(*(group for key, group in after.items() if key in known), *still_shown),
        unchecked_groups=tuple(group for group in gone if not looked_for(group)),
        changes=behaviour.by_command(),
        not_run=(*_not_run(old, "old"), *_not_run(new, "new")),
        compared=behaviour.compared,
    )


def _groups(run: Run) -> dict[str, Group]:
    return {group.id: group for group in run.groups if not all(one.provoked for one in group.findings)}


def _shown_again(run: Run, group: str) -> bool:
    return run.reruns.get(group, (0,))[0] > 0


def _not_run(run: Run, side: Literal["old", "new"]) -> Iterator[NotRun]:
    for trace in run.traces:
        stops = (record.fault or record.skipped for record in trace.steps)
        if trace.not_run:
            yield NotRun(trace.name, side, trace.not_run)
        elif stop := next(filter(None, stops), ""):
            yield NotRun(trace.name, side, f"not every step could be taken: {stop}")


class _Behaviour:
    def __init__(self, old: Run, new: Run) -> None:
        self._contrast = Contraster(old.declarations, new.declarations)
        self._varying = {*self._varying_in(old), *self._varying_in(new)}
        self._changes: dict[str, dict[Hashable, Change]] = {}
        self.compared = 0
        earlier = {trace.name: trace for trace in old.traces}
        for trace in new.traces:
            if trace.name in earlier:
                self._walk(earlier[trace.name], trace)

    def by_command(self) -> dict[str, tuple[Change, ...]]:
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

    def _walk(self, old: Trace, new: Trace) -> None:
        earlier, later = _by_origin(old.steps), _by_origin(new.steps)
        parted = False
        for index, (origin, record) in enumerate(later.items()):
            other = earlier.get(origin)
            if other is None or any(one.fault or one.skipped for one in (other, record)):
                parted |= record.changed_state or bool(other and other.changed_state)
                continue
            self.compared += 1
            if record.step.parallel is not None and not _same_race(other, record):
                return  # all that follows depends on who won
            for one, another in [(other.result, record.result), *_side_calls(other, record)]:
                if one and another:
                    for found in self._contrast(one, another):
                        self._note(found, another, new.name, index, parted)
            if other.result and record.result:
                parted |= any(self._contrast.files(other.result, record.result))

    def _note(self, found: Contrast, call: RunResult, scenario: str, step: int, downstream: bool) -> None:
        if (call.command, found.where) in self._varying:
            return
        # Two changes of ending in one command are two changes; two values at one path are one.
        key = found[:2] if found.where else (found.aspect, *(one.partition(":")[0] for one in found[2:]))
        changes = self._changes.setdefault(call.command, {})
        change = Change(*found, scenario, step, call.argv, downstream=downstream)
        if known := changes.get(key):
            clearer = change if known.downstream and not downstream else known
            change = attrs.evolve(clearer, count=known.count + 1)
        changes[key] = change


def _by_origin(steps: Sequence[StepRecord]) -> dict[tuple[str, int], StepRecord]:
    """A step that is shared or repeated has one origin many times."""
    met = Counter[str]()
    found = {}
    for record in steps:
        met[record.origin] += 1
        found[record.origin, met[record.origin]] = record
    return found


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
