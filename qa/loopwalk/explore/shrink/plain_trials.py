"""Cheap tries for a kill, a failed write or a race, each of whose own tries takes many real calls."""

from collections.abc import Sequence
from functools import cached_property

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.explore.shrink.guard import MayChange
from loopwalk.explore.shrink.trials import Captures, Trials
from loopwalk.judge.captures import without_checks
from loopwalk.model.step import Step
from loopwalk.model.trace import StepRecord

_Ending = list[tuple[bool, set[str]]]  # of each call: whether it answered, and the files that it changed


class PlainTrials(Trials):
    """The last step's calls run in turn, with no fault, and must still change the same files.

    That does not show the finding, so what is left must pass a real try before it counts.
    """

    @cached_property
    def _wanted(self) -> _Ending:
        return self._walked(self.executor, self.steps)[1]

    def _shows(
        self,
        executor: Executor,
        steps: Sequence[Step],
        may_change: MayChange,
        given: Captures,
        tries: int = 0,
    ) -> bool:
        wanted, (earlier, ending) = self._wanted, self._walked(executor, steps)
        if not ending or ending != wanted:
            return False
        self.best = attrs.evolve(self.best, history=(*earlier, self.best.history[-1]))
        return True

    def _walked(self, executor: Executor, steps: Sequence[Step]) -> tuple[list[StepRecord], _Ending]:
        *earlier, last = steps
        calls = [without_checks(last.calling(call)) for call in last.invocations]
        records = [taken.record for taken in self.taken([*earlier, *calls], executor)]
        ending = [
            (call.answered, {change.path for change in call.effects})
            for record in records[len(earlier) :]
            for call in record.calls
        ]
        return records[: len(earlier)], ending
