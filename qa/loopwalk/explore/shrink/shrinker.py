"""The passes that make a repro smaller, in the order in which they gain the most for a call."""

from collections.abc import Callable
from functools import partial

from loopwalk.execute.executor import Executor
from loopwalk.explore.findings import Counterexample
from loopwalk.explore.shrink.lines import drop_lines
from loopwalk.explore.shrink.plain_trials import PlainTrials
from loopwalk.explore.shrink.priors import Chances, Experience
from loopwalk.explore.shrink.steps import calls_engine, drop_captures, drop_steps, flatten
from loopwalk.explore.shrink.trials import Trials
from loopwalk.explore.shrink.values import characters, cut_values, words
from loopwalk.judge.judge import Judge

Pass = Callable[[], None]

# How many lines a try must be expected to delete.
_QUICK_STEPS, _FIRST_STEPS, _FIRST_LINES = 60, 6, 2
_SHORT, _SHORT_AND_COSTLY = 20, 60  # lines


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
        self._judge, self._experience = judge, (experience := experience or Experience())
        self._steps, self._lines = Chances(experience.steps, example), Chances(experience.lines, example)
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
        trials = self._trials
        passes: list[Pass] = [
            partial(flatten, trials),
            partial(drop_captures, trials),
            partial(self._if_long, partial(drop_steps, trials, self._steps, _FIRST_STEPS)),
            partial(self._if_long, partial(drop_lines, trials, self._lines, self._other, _FIRST_LINES)),
        ]
        if self.best.is_costly:
            passes.insert(2, partial(self._if_long, self._cut_with_plain_calls))
        return [] if self._is_fixed else passes

    def last_passes(self) -> list[Pass]:
        """They try each step, line, word and odd character that is left."""
        trials = self._trials
        passes: list[Pass] = [
            partial(drop_lines, trials, self._lines, self._other),
            partial(drop_steps, trials, self._steps),
            partial(cut_values, trials, words),
            partial(cut_values, trials, characters),
        ]
        return [] if self._is_fixed else passes

    def _if_long(self, run_pass: Pass) -> None:
        """Other repros gain more from the calls, so a short one waits for the last passes."""
        if self.best.lines > (_SHORT_AND_COSTLY if self.best.is_costly else _SHORT):
            run_pass()

    def _cut_with_plain_calls(self) -> None:
        before, experience = self.best, self._experience
        plain = PlainTrials(self._trials.executor, self._judge, before)
        drop_steps(plain, Chances(experience.steps, before), _FIRST_STEPS)
        drop_lines(plain, Chances(experience.lines, before), self._other, _FIRST_LINES)
        if plain.best is not before:
            self._trials.shows(plain.steps)

    def cut_quickly(self) -> None:
        """Only the tries that are likely to delete a great deal."""
        if self._is_fixed:
            return
        before = self.best
        flatten(self._trials)
        if self.best is not before:
            drop_steps(self._trials, self._steps, 1, only=calls_engine)
        drop_steps(self._trials, self._steps, _QUICK_STEPS)

    def replays(self, tries: int) -> bool:
        """Whether it shows as it stands. If so, `best` has the record of that walk."""
        return self._trials.replays(tries)
