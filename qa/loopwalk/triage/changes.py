"""The changes of behaviour between two runs of the same scenarios, by command."""

from collections.abc import Hashable, Iterator, Sequence

import attrs

from loopwalk.model.release_comparison import BehaviourChange
from loopwalk.model.result import RunResult
from loopwalk.model.run import Run
from loopwalk.model.trace import Branch, StepRecord, Trace
from loopwalk.triage.behaviour import Contrast, Contraster
from loopwalk.triage.build_paths import BuildPaths
from loopwalk.triage.causes import exact_cause, marks_of
from loopwalk.triage.matching import by_origin


class Behaviour:
    def __init__(self, old: Run, new: Run) -> None:
        self._contrast = Contraster(old.declarations, new.declarations)
        self._old, self._new = BuildPaths(old), BuildPaths(new)
        self._varying = {*self._varying_in(old), *self._varying_in(new)}
        self._old_steps = {trace.name: trace.steps for trace in old.traces}
        self._changes: dict[str, dict[Hashable, BehaviourChange]] = {}
        self.compared = 0
        self.marks: set[tuple[str, ...]] = set()  # a generated walk that shows only these shows nothing new
        self.contrasts: set[Contrast] = set()  # nor does the very same difference in another command
        earlier = {trace.name: trace for trace in old.traces}
        for trace in new.traces:
            if trace.name in earlier and not trace.generated:
                self._walk(earlier[trace.name], trace)

    def between(self, old: RunResult, new: RunResult) -> list[Contrast]:
        return self._contrast(self._old.without(old), self._new.without(new))

    def within(self, first: RunResult, second: RunResult) -> list[Contrast]:
        """For two calls of one release."""
        return self._contrast(first, second)

    def by_command(self, control: Sequence[Trace] = ()) -> dict[str, tuple[BehaviourChange, ...]]:
        """`control` is a second walk of the old release. What differs from its first walk is left out."""
        varying = {*self._varying, *self._varying_between(control)}
        found = {}
        for command, changes in sorted(self._changes.items()):
            if steady := [change for change in changes.values() if (command, change.where) not in varying]:
                steady.sort(key=lambda change: (bool(change.where), change.downstream))
                found[command] = tuple(steady)
        return found

    def _varying_in(self, run: Run) -> Iterator[tuple[str, str]]:
        """What differs between two equal calls of one release says nothing about two releases."""
        for record in (record for trace in run.traces for record in trace.steps):
            if record.result and (again := record.rerun):
                for found in self._contrast(record.result, again.result):
                    yield record.result.command, found.where

    def _varying_between(self, control: Sequence[Trace]) -> Iterator[tuple[str, str]]:
        """A stored random id or time is the same in a repeated read, so only a second walk reveals it."""
        for trace in control:
            for first, second in zip(self._old_steps[trace.name], trace.steps, strict=False):
                if first.result and second.result and first.origin == second.origin:
                    for found in self._contrast(first.result, second.result):
                        yield first.result.command, found.where

    def _walk(self, old: Trace, new: Trace) -> None:
        earlier = by_origin(old.steps)
        diverged, given = False, list[str]()
        for origin, index in by_origin(new.steps).items():
            record, before = new.steps[index], old.steps[earlier[origin]] if origin in earlier else None
            if before is None or any(taken.fault or taken.skipped for taken in (before, record)):
                diverged |= record.changed_state or bool(before and before.changed_state)
                continue
            self.compared += 1
            given += (word for call in record.calls for word in call.args.values())
            if record.step.parallel is not None and not _same_race(before, record):
                return  # all that follows depends on who won
            for old_call, new_call in [(before.result, record.result), *_branch_calls(before, record)]:
                if old_call and new_call:
                    for found in self.between(old_call, new_call):
                        self._note(found, new_call, new.name, index, diverged)
                        self.contrasts.add(found)
                        self.marks |= marks_of(found, new_call.command, given)
            if before.result and record.result:
                diverged |= any(self._contrast.files(before.result, record.result))

    def _note(self, found: Contrast, call: RunResult, scenario: str, step: int, downstream: bool) -> None:
        # Changes at one path count as one. Changes of exit code or result kind are told apart by value.
        key = found[:2] if found.where else (found.aspect, *(text.partition(":")[0] for text in found[2:4]))
        changes = self._changes.setdefault(call.command, {})
        cause = exact_cause(found, call.command)
        change = attrs.evolve(change_of(found, call, cause, scenario, step), downstream=downstream)
        if known := changes.get(key):
            clearer = change if known.downstream and not downstream else known
            causes = tuple(dict.fromkeys((*clearer.causes, *known.causes, cause)))
            change = attrs.evolve(clearer, count=known.count + 1, causes=causes)
        changes[key] = change


def change_of(found: Contrast, call: RunResult, cause: str, scenario: str, step: int) -> BehaviourChange:
    change = BehaviourChange(*found[:4], scenario, step, call.argv, diff=found.diff, causes=(cause,))
    return attrs.evolve(change, env=call.env, stdin=call.stdin, cwd=call.cwd)


def _same_race(old: StepRecord, new: StepRecord) -> bool:
    def left(record: StepRecord) -> set[tuple[str, object]]:
        effects = (effect for call in record.calls for effect in call.effects)
        return {(effect.path, effect.after and effect.after.digest) for effect in effects}

    return left(old) == left(new)


def _branch_calls(old: StepRecord, new: StepRecord) -> Iterator[tuple[RunResult | None, RunResult | None]]:
    """Branches are generated for each release, so only those with the same steps are compared."""

    def shape(branch: Branch) -> str:
        return repr(
            [
                (
                    record.step.invocations,
                    record.step.mutate,
                    record.step.files,
                    [mutation.path for mutation in record.mutated],
                )
                for record in branch.steps
            ]
        )

    earlier = {shape(branch): branch for branch in old.branches}
    for branch in new.branches:
        repeats_the_step = [record.step.invocations for record in branch.steps] == [new.step.invocations]
        if (old_branch := earlier.get(shape(branch))) and not repeats_the_step:
            yield from (
                (before.result, after.result)
                for before, after in zip(old_branch.steps, branch.steps, strict=True)
            )
