"""The smallest repro so far, and the one test that each smaller one must pass."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, takewhile
from typing import Any

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import TooSlow
from loopwalk.explore.findings import Counterexample
from loopwalk.explore.shrink.guard import MayChange, calls_end_alike, is_same_defect
from loopwalk.judge.captures import with_captures
from loopwalk.judge.judge import Judge
from loopwalk.judge.repro import repro_steps
from loopwalk.model.step import Step
from loopwalk.runner.reproduce import Wanted, attempts
from loopwalk.scenario.plan import Planned
from loopwalk.state.world import World
from loopwalk.walk.driver import Transition
from loopwalk.walk.script import transitions

Captures = Mapping[str, Any]

_NONE: Captures = {}
_NONDETERMINISTIC_TRIES = 2
_LEAST_SECONDS, _SLOWER = 4, 10  # a call of a try gets that long, or that many times the repro's slowest


class Trials:
    def __init__(self, executor: Executor, judge: Judge, example: Counterexample) -> None:
        self.executor, self._judge, self.best = executor, judge, example
        self.reference = example  # what a smaller repro is compared with, so that small drifts do not add up

    @property
    def steps(self) -> list[Step]:
        """Their strings are templates."""
        return with_captures(self.best.history, repro_steps(self.best.finding, self.best.history))

    def shows(
        self, steps: Sequence[Step], may_change: MayChange = MayChange.DETAIL, *, given: Captures = _NONE
    ) -> bool:
        """If so, they become the best. `given` values take the place of the captures with their names."""
        # A smaller file may make the engine hang, and one whole timeout costs as much as a thousand tries.
        slowest = max((call.seconds for call in self.best.results), default=0)
        executor = self.executor.with_timeout(max(_LEAST_SECONDS, _SLOWER * slowest))
        try:
            return self._shows(executor, steps, may_change, given)
        except TooSlow:
            return False

    def replays(self, tries: int) -> bool:
        """Whether the best shows as it stands, with the target's whole timeout."""
        return self._shows(self.executor, self.steps, MayChange.ANYTHING, _NONE, tries)

    def _shows(
        self,
        executor: Executor,
        steps: Sequence[Step],
        may_change: MayChange,
        given: Captures,
        tries: int = 0,
    ) -> bool:
        wanted, is_guarded = self.best.finding, may_change is not MayChange.ANYTHING
        taken = self.taken(steps, executor, given)
        if len(taken) < len(steps):
            return False
        records = [step.record for step in taken]
        if is_guarded and not wanted.intermittent and not calls_end_alike(self.reference.history, records):
            return False
        # The steps that are left may no longer show which input was an edge case.
        taken[-1] = attrs.evolve(taken[-1], record=attrs.evolve(taken[-1].record, awkward=wanted.inputs))
        tried = attempts(executor, self._judge, taken, Wanted.of(wanted), "shrink")
        tries = tries or (_NONDETERMINISTIC_TRIES if wanted.intermittent else 1)
        for steps_taken, _, found in islice(tried, tries):
            if not found or found.group != wanted.group:
                continue
            kept = ("scenario", "inputs", "conclusive", "shown", "tries")
            found = attrs.evolve(found, **{key: getattr(wanted, key) for key in kept})
            example = attrs.evolve(
                self.best, finding=found, history=tuple(step.record for step in steps_taken)
            )
            if not is_guarded or is_same_defect(self.reference, example, may_change):
                self.best = example
                self.reference = self.reference if may_change is MayChange.DETAIL else example
                return True
        return False

    def walk(
        self, steps: Sequence[Step], executor: Executor | None = None, given: Captures = _NONE
    ) -> Iterator[Transition]:
        def planned(step: Step) -> Planned:
            capture = {name: selector for name, selector in step.capture.items() if name not in given}
            return Planned(attrs.evolve(step, capture=capture))

        return transitions(executor or self.executor, map(planned, steps), given)

    def taken(self, steps: Sequence[Step], executor: Executor, given: Captures = _NONE) -> list[Transition]:
        """Up to the first that cannot be taken."""
        return list(takewhile(_was_taken, self.walk(steps, executor, given)))

    def world_after(self, steps: Sequence[Step]) -> World:
        return next((taken.after.world for taken in reversed(list(self.walk(steps)))), self.executor.start)

    def setup_in(self, steps: Sequence[Step]) -> int:
        """How many of them are the set-up. Without it the project is not one that the target describes."""
        setup = [attrs.evolve(step, probes=None, outcome="ok") for step in self.executor.spec.setup]
        return sum(attrs.evolve(step, probes=None, outcome="ok") in setup for step in steps[: len(setup)])


def _was_taken(transition: Transition) -> bool:
    return not transition.record.fault and not transition.record.skipped
