"""One comparison from start to end: the scenarios, the upgrade, generated walks, and their findings."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import attrs

from loopwalk.execute.budget import BudgetTracker
from loopwalk.execute.sharing import CallCounter
from loopwalk.explore.budget import Budget
from loopwalk.explore.explorer import check_explorable
from loopwalk.model.labels import label_of
from loopwalk.model.release_comparison import Comparison
from loopwalk.model.run import Run, Totals
from loopwalk.releases.exploring import Explored, Exploring
from loopwalk.releases.handover_points import leaving_the_same_files
from loopwalk.releases.sides import Addition, Side
from loopwalk.releases.upgrade import Upgrades
from loopwalk.releases.upgrade_repros import ORACLE
from loopwalk.runner.bench import Stopwatch
from loopwalk.runner.events import Listener, Notice, of_build
from loopwalk.runner.run import Options, run_scenarios, run_side_by_side
from loopwalk.store.merge import summed, summed_tallies
from loopwalk.text import counted
from loopwalk.triage.baseline import held
from loopwalk.triage.changes import Behaviour
from loopwalk.triage.compare_runs import compare
from loopwalk.triage.cross_check import Release, calls_to_replay

# As shares of what is left of the budget, where other work would take all of it.
_UPGRADE_SHARE, _PERTURBING_SHARE, _CHECKING_SHARE = 0.5, 0.3, 0.4


@attrs.frozen
class Checks:
    upgrade: bool = True
    explore: Budget | None = None  # for its seed and its jobs; the limits are those of the options
    warm: bool = True
    baseline: bool = True


def check_release(
    old: Release, new: Release, options: Options, checks: Checks, listen: Listener
) -> Comparison:
    """Raises KeyboardInterrupt, since half a comparison would call all that is missing a change."""
    if checks.explore:
        check_explorable(new.bench)
        check_explorable(old.bench)
    tracker = BudgetTracker(options.limits)
    with ExitStack() as stack:
        work = _BothAtOnce(old, new, options, checks, tracker, listen, stack)
        is_shared = tracker.limited and bool(options.perturb)
        if is_shared:
            work.upgrade(set(), _UPGRADE_SHARE)
        share = _PERTURBING_SHARE if is_shared and checks.explore else 1
        runs = list(_runs(old, new, options, tracker.part(share) if share < 1 else tracker, listen))
        if not is_shared:
            work.upgrade(leaving_the_same_files(*runs), _UPGRADE_SHARE if checks.explore else 1)
        explored = work.explore(runs)
    runs = work.added_to(runs, explored)
    if checks.baseline:
        runs = [held(run, side.bench.engine.target) for run, side in zip(runs, (old, new), strict=True)]
    listen(Notice("checking what differs"))
    return work.completed(compare(runs[0], runs[1], (old, new), tracker), explored)


def _runs(
    old: Release, new: Release, options: Options, tracker: BudgetTracker, listen: Listener
) -> Iterator[Run]:
    def made() -> Iterator[Run]:
        sides = [(*old, of_build(listen, "old")), (*new, of_build(listen, "new"))]
        if tracker.limited:
            listen(Notice(f"{old.bench.engine.label} and {new.bench.engine.label}, in turns"))
            yield from run_side_by_side(sides, options, tracker)
            return
        for bench, scenarios, own in sides:
            listen(Notice(bench.engine.label))
            yield run_scenarios(bench, scenarios, options, own)

    for run in made():
        if run.interrupted:
            raise KeyboardInterrupt
        yield run


class _BothAtOnce:
    """The work that calls both releases in turn."""

    def __init__(
        self,
        old: Release,
        new: Release,
        options: Options,
        checks: Checks,
        tracker: BudgetTracker,
        listen: Listener,
        stack: ExitStack,
    ) -> None:
        self._releases, self._checks, self._tracker, self._listen = (old, new), checks, tracker, listen
        self._spent: list[Totals] = []
        sides = []
        for bench, _ in (old, new):
            executor = stack.enter_context(bench.calling(options.jobs, options.memory // 2, warm=checks.warm))
            tracker.cover(executor.counter)
            sides.append(Side(bench, executor, label_of(bench.engine.stamp)))
        self._old, self._new = sides
        is_on = checks.upgrade and ORACLE in new.bench.judge.blank().tallies
        self._upgrades = Upgrades(self._old, self._new, options.jobs, listen) if is_on else None

    def upgrade(self, alike: set[str], share: float) -> None:
        old, new = (release.scenarios for release in self._releases)
        pairs = [
            pair
            for pair in zip(old, new, strict=True)
            if pair[1].name not in alike and not any(scenario.not_run for scenario in pair)
        ]
        if self._upgrades and pairs:
            self._listen(Notice("giving each release the files of the other"))
            with self._counted(), self._tracker.portion(share):
                self._upgrades.of_scenarios(pairs)

    def explore(self, runs: Sequence[Run]) -> Explored:
        if not (budget := self._checks.explore):
            return Explored()
        to_check = calls_to_replay(runs[0], runs[1]) + sum(len(trace.steps) for trace in runs[0].traces)
        with self._counted(), self._tracker.sparing(to_check, _CHECKING_SHARE):
            exploring = Exploring(self._old, self._new, budget, self._tracker, self._listen)
            return exploring.run(Behaviour(*runs), self._upgrades)

    @contextmanager
    def _counted(self) -> Iterator[None]:
        stopwatch, before = Stopwatch(), self._tracker.calls
        yield
        self._spent.append(stopwatch.totals(CallCounter(self._tracker.calls - before)))

    def added_to(self, runs: Sequence[Run], explored: Explored) -> list[Run]:
        upgrades = self._upgrades.additions() if self._upgrades else (Addition(), Addition())
        old, new = (
            _with(run, [upgrade, *others])
            for run, upgrade, others in zip(runs, upgrades, explored.additions, strict=True)
        )
        if explored.runs:
            old, new = (
                attrs.evolve(run, exploration=own.exploration, doubts=(*run.doubts, *own.doubts))
                for run, own in zip((old, new), explored.runs, strict=True)
            )
        return [
            old,
            attrs.evolve(new, doubts=(*new.doubts, *(self._upgrades.doubts if self._upgrades else ()))),
        ]

    def completed(self, comparison: Comparison, explored: Explored) -> Comparison:
        changes = dict(comparison.changes)
        for command, change in explored.changes:
            changes[command] = (*changes.get(command, ()), change)
        left = self._upgrades.left if self._upgrades else 0
        unfinished = f"the upgrade untried at {counted(left, 'point')}" if left else ""
        return attrs.evolve(
            comparison,
            changes=dict(sorted(changes.items())),
            untried=(*comparison.untried, *filter(None, [unfinished]), *explored.untried),
            checking=summed([comparison.checking, *self._spent]),
            handovers=self._upgrades.checked if self._upgrades else None,
            walks=explored.walks,
            unfinished=unfinished,
            unconfirmed=explored.unconfirmed,
        )


def _with(run: Run, additions: Sequence[Addition]) -> Run:
    """A case that the scenarios show is not added again."""
    traces, findings = list(run.traces), list(run.findings)
    for addition in additions:
        traces += addition.traces
        known = [(finding.case, finding.fails) for finding in findings]
        findings += (
            finding
            for finding in addition.findings
            if not any(case.includes(finding.case) and fails >= finding.fails for case, fails in known)
        )
    tallies = summed_tallies([run.oracles, *(addition.tallies for addition in additions)])
    return attrs.evolve(run, traces=tuple(traces), findings=tuple(findings), oracles=tallies)
