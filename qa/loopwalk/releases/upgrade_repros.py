"""Making a repro that needs only one release from what a handover showed, and having it judged."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count

import attrs

from loopwalk.execute.sharing import Stopped
from loopwalk.judge.captures import without_checks
from loopwalk.judge.judge import demote_unconfirmed
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Finding, Tally
from loopwalk.model.step import Step, Takeover
from loopwalk.model.trace import Trace
from loopwalk.perturb.reduce import minimise
from loopwalk.releases.handover import Handover, Trial
from loopwalk.releases.sides import Addition, Side, as_steps
from loopwalk.runner.confirm import times_shown
from loopwalk.walk.driver import WalkState
from loopwalk.walk.script import walk_branch

ORACLE = "upgrade"
_MOST_TRIES = 24  # to leave out files, for one repro


class Repros:
    def __init__(self, side: Side) -> None:
        self._side, self._traces, self._findings = side, list[Trace](), list[Finding]()

    def addition(self, checked: int) -> Addition:
        known = self._side.bench.judge.blank().tallies.get(ORACLE)
        fired = sum(finding.oracle == ORACLE for finding in self._findings)
        tallies = {ORACLE: Tally(known.severity, max(checked, fired), fired)} if known else {}
        return Addition(tuple(self._traces), tuple(self._findings), tallies)

    def add(self, trial: Trial, wanted: Takeover) -> bool:
        """False unless real processes show it, with both controls made anew."""
        if not (real := _confirmed(trial, wanted)):
            return False
        smallest = _Smallest(trial, real)
        with suppress(Stopped):
            smallest.shrink()
        smaller = smallest.trial is not trial and _confirmed(smallest.trial, smallest.wanted)
        return bool(smaller and self._add(smallest.trial, smaller)) or self._add(trial, real)

    def add_faults(self, handover: Handover) -> bool:
        """Kill the migration, and make its writes fail. False if it has nothing to do here."""
        walk = handover.mixed(handover.migration)
        if not (walk and (result := walk.last.record.result) and result.ok and result.state_changes):
            return False
        labels = self._side.executor.schedule.asked_on("migration")
        steps = [*as_steps(handover.theirs), without_checks(walk.last.record.step, labels)]
        trace, findings = self._judged(steps, "The migration, under kills and failed writes")
        self._keep(trace, [finding for finding in findings if finding.needs])
        return True

    def _add(self, trial: Trial, wanted: Takeover) -> bool:
        handover = trial.handover
        if not (walk := handover.mixed(trial.all_steps)):
            return False
        *earlier, last = (taken.record.step for taken in walk.taken)
        steps = [*as_steps(handover.theirs), *earlier, attrs.evolve(last, upgrade=wanted)]
        trace, findings = self._judged(steps, f"On the files of {handover.writer.label}")
        if own := [finding for finding in findings if finding.oracle == ORACLE]:
            self._keep(trace, own)
        return bool(own)

    def _judged(self, steps: Sequence[Step], description: str) -> tuple[Trace, list[Finding]]:
        executor = self._side.executor.real()
        records = walk_branch(executor, WalkState(executor.start), steps)
        trace = Trace(f"upgrade {len(self._traces) + 1}", tuple(records), description, generated="upgrade")
        findings = self._side.bench.judge.traces([trace]).findings
        return trace, [finding for finding in findings if finding.step == len(steps) - 1]

    def _keep(self, trace: Trace, findings: Sequence[Finding]) -> None:
        executor, judge = self._side.executor.real(), self._side.bench.judge
        self._traces.append(trace)
        for finding in findings:
            shown = (0, 0)
            with suppress(Stopped):
                shown = times_shown(executor, judge, finding, repro_of(finding, trace.steps))
            self._findings.append(demote_unconfirmed(finding, *shown))


def _confirmed(trial: Trial, wanted: Takeover) -> Takeover | None:
    """Without what a control does not show twice, such as the time."""
    handover = trial.handover
    writer, taker = (
        side._replace(executor=side.executor.real().uncached("upgrade"))
        for side in (handover.writer, handover.taker)
    )
    again = attrs.evolve(trial, handover=attrs.evolve(handover, writer=writer, taker=taker)).missed()
    if not again or not _is_same(again, wanted):
        return None
    return attrs.evolve(again, shows=dict(filter(wanted.shows.items().__contains__, again.shows.items())))


def _is_same(one: Takeover, other: Takeover) -> bool:
    if (one.check, bool(one.shows), bool(one.keeps)) != (other.check, bool(other.shows), bool(other.keeps)):
        return False
    return not one.shows or bool(one.shows.items() & other.shows.items())


class _Smallest:
    """Each cut is made in both controls too, so what is left still has what was stored."""

    def __init__(self, trial: Trial, wanted: Takeover) -> None:
        self.trial, self.wanted = trial, wanted

    def shrink(self) -> None:
        if steps := self.trial.steps[:-1]:
            last = self.trial.steps[-1]
            minimise(list(steps), lambda kept: self._adopts(attrs.evolve(self.trial, steps=(*kept, last))))
        handover = self.trial.handover
        layout = handover.taker.executor.layout
        if ignored := [path for path in handover.theirs.entries if not layout.watched(path)]:
            self._adopts(attrs.evolve(self.trial, handover=handover.without(ignored)))
        start, tries = self.trial, count()
        paths = [path for path in start.handover.theirs.files if layout.watched(path)]

        def works(kept: list[str]) -> bool:
            cut = start.handover.without([path for path in paths if path not in kept])
            return next(tries) < _MOST_TRIES and self._adopts(attrs.evolve(start, handover=cut))

        minimise(paths, works)

    def _adopts(self, trial: Trial) -> bool:
        if (missed := trial.missed()) and _is_same(missed, self.wanted):
            self.trial, self.wanted = trial, missed
        return self.trial is trial
