"""The findings of a run, from when they are met until they were run again."""

import threading
from collections.abc import Sequence
from functools import partial

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import Stopped
from loopwalk.judge.judge import Judge
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Case, Finding
from loopwalk.model.run import Run
from loopwalk.model.trace import StepRecord
from loopwalk.runner.agenda import Agenda, Stage, Task
from loopwalk.runner.cache import ResultCache
from loopwalk.runner.confirm import times_shown
from loopwalk.runner.events import Busy, Listener


@attrs.define
class Reruns:
    """Under a budget a new case is run again at once, before the calls are gone. Otherwise at the end."""

    _executor: Executor
    _judge: Judge
    _cache: ResultCache | None
    _agenda: Agenda
    _listen: Listener
    cases: dict[Case, int] = attrs.field(factory=dict)  # met under a budget, with the steps that led to each
    cut: set[Case] = attrs.field(factory=set)  # the budget ended before their last rerun did
    _early: dict[Case, tuple[int, int]] = attrs.field(factory=dict)
    _lock: threading.Lock = attrs.field(factory=threading.Lock)

    def met(self, finding: Finding, history: Sequence[StepRecord], reused: bool) -> None:
        """`history` ends with the finding's step, or goes on past it."""
        if finding.provoked or not self._agenda.tracker.limited:
            return
        with self._lock:
            if any(case.includes(finding.case) for case in self.cases):
                return
            self.cases = self.cases | {finding.case: finding.step + 1}  # other threads read the old one
        if finding.fails:
            rerun = partial(self._at_once, finding, history[: finding.step + 1], reused)
            self._agenda.add(Task(rerun, Stage.RERUN))

    def at_end(self, run: Run, finding: Finding) -> tuple[int, int]:
        """In how many of how many tries it showed again. With no try, it stays as it was seen."""
        shown, tries = self._early.get(finding.case, (0, 0))
        if shown or (tries and finding.intermittent):
            return shown, tries
        reused = any(trace.reused for trace in run.traces if trace.name == finding.scenario)
        try:
            return self._rerun(finding, run.history(finding), reused)
        except Stopped:
            self.cut.add(finding.case)
            return 0, 0

    def _at_once(self, finding: Finding, history: Sequence[StepRecord], reused: bool) -> None:
        self._early[finding.case] = self._rerun(finding, history, reused)

    def _rerun(self, finding: Finding, history: Sequence[StepRecord], reused: bool) -> tuple[int, int]:
        """A scenario from the cache brings along the rerun that was made with it."""
        repro = repro_of(finding, history)
        self._listen(Busy("running findings again", self._agenda.tracker.calls))
        if reused and self._cache and (known := self._cache.get(repro)):
            return known[0], known[1]
        shown, tries = times_shown(self._executor, self._judge, finding, repro)
        if shown and self._cache and not finding.intermittent:
            self._cache.put([shown, tries], repro)
        return shown, tries
