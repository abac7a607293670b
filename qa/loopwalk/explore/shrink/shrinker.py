"""The passes that make a repro smaller, in the order in which they gain the most for a call."""

from collections.abc import Callable
from functools import partial

from loopwalk.execute.executor import Executor
from loopwalk.explore.findings import Counterexample
from loopwalk.explore.shrink.guard import MayChange
from loopwalk.explore.shrink.lines import drop_lines
from loopwalk.explore.shrink.priors import Chances, Experience
from loopwalk.explore.shrink.steps import calls_engine, drop_captures, drop_steps, flatten
from loopwalk.explore.shrink.trials import Trials
from loopwalk.explore.shrink.values import characters, cut_values, words
from loopwalk.judge.judge import Judge

Pass = Callable[[], None]

# How many lines a try must be expected to delete.
_QUICK_STEPS, _FIRST_STEPS, _FIRST_LINES = 60, 6, 2


class Shrinker:
    """`best` always shows the finding, so it can be taken at any time, as when the budget runs out."""

    def __init__(
        self,
        executor: Executor,
        judge: Judge,
        example: Counterexample,
        experience: Experience | None = None,
        other: Executor | None = None,
    ) -> None:
        """`other` is a release that must still be able to walk the repro."""
        self._trials, self._other = Trials(executor, judge, example), other
        self._chances = Chances(experience or Experience(), example.finding.command)
        # Only the other release can tell which of its files matter.
        self._is_fixed = bool(example.history[-1].step.upgrade)

    @property
    def best(self) -> Counterexample:
        return self._trials.best

    @best.setter
    def best(self, example: Counterexample) -> None:
        self._trials.best = self._trials.reference = example

    def first_passes(self) -> list[Pass]:
        """They delete most of a repro, in few calls."""
        trials, chances = self._trials, self._chances
        passes: list[Pass] = [
            partial(flatten, trials),
            partial(drop_captures, trials),
            partial(drop_steps, trials, chances, _FIRST_STEPS),
            partial(drop_lines, trials, chances, self._other, _FIRST_LINES),
        ]
        return [] if self._is_fixed else passes

    def last_passes(self) -> list[Pass]:
        """They try each step, line, word and odd character that is left."""
        trials, chances = self._trials, self._chances
        passes: list[Pass] = [
            partial(drop_lines, trials, chances, self._other),
            partial(drop_steps, trials, chances),
            partial(cut_values, trials, words),
            partial(cut_values, trials, characters),
        ]
        return [] if self._is_fixed else passes

    def cut_quickly(self) -> None:
        """Only the tries that are likely to delete a great deal."""
        if self._is_fixed:
            return
        before = self.best
        flatten(self._trials)
        if self.best is not before:
            drop_steps(self._trials, self._chances, 1, only=calls_engine)
        drop_steps(self._trials, self._chances, _QUICK_STEPS)

    def replays(self, tries: int) -> bool:
        """Whether it shows as it stands. If so, `best` has the record of that walk."""
        return self._trials.shows(self._trials.steps, MayChange.ANYTHING, tries=tries)
