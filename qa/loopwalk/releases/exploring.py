"""`compare --explore`: each release is explored, and every walk of either is given to both."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

import attrs

from loopwalk.execute.budget import BudgetTracker
from loopwalk.execute.sharing import CallCounter, Stopped
from loopwalk.explore.budget import Budget
from loopwalk.explore.explorer import Explorer
from loopwalk.model.release_comparison import BehaviourChange
from loopwalk.model.run import Run
from loopwalk.model.trace import StepRecord, Trace
from loopwalk.releases.differential import Difference, Differential, Pair, oddness
from loopwalk.releases.handover import Handover
from loopwalk.releases.handover_points import Point, differing_kinds
from loopwalk.releases.plain_walks import plain_walks
from loopwalk.releases.removed import removed
from loopwalk.releases.sides import Addition, Side, side_by_side
from loopwalk.releases.upgrade import Upgrades
from loopwalk.releases.walk_shrinking import to_fewer_steps, to_files
from loopwalk.runner.events import Busy, Listener, Notice, of_build
from loopwalk.target.blocks import NotJudged
from loopwalk.text import counted
from loopwalk.triage.causes import loose_cause
from loopwalk.triage.changes import Behaviour, change_of
from loopwalk.triage.cross_check import calls_to_replay

# Each as a share of what is left when its turn comes.
_REMOVED, _PLAIN, _FIRST_CONFIRMING, _NEW, _OLD = 0.05, 0.18, 0.04, 0.38, 0.62
_REPLAYING, _BOTH, _CONFIRMING, _UPGRADING = 0.35, 0.4, 0.6, 0.2
_TURNS = 2


@attrs.define
class Explored:
    runs: list[Run] = attrs.field(factory=list)  # of the old release and the new
    additions: tuple[list[Addition], list[Addition]] = attrs.field(factory=lambda: ([], []))
    changes: list[tuple[str, BehaviourChange]] = attrs.field(factory=list)  # each with its command
    walks: int = 0
    untried: list[str] = attrs.field(factory=list)
    unconfirmed: int = 0


class Exploring:
    def __init__(
        self, old: Side, new: Side, budget: Budget, tracker: BudgetTracker, listen: Listener
    ) -> None:
        self._old, self._new, self._budget, self._tracker, self._listen = old, new, budget, tracker, listen
        self._found, self._tried = Explored(), dict[Difference, bool]()

    def run(self, behaviour: Behaviour, upgrades: Upgrades | None) -> Explored:
        differential = Differential(self._old, self._new, behaviour, self._removed_commands())
        self._listen(Notice("giving generated walks to both releases"))
        with suppress(Stopped, NotJudged), self._tracker.portion(_PLAIN):
            differential.take(plain_walks(self._new, self._budget.seed))
        self._confirm(differential, _FIRST_CONFIRMING)  # it also teaches what varies by itself
        walks = list[Sequence[StepRecord]]()
        new, old = self._explored("new", _NEW, walks), self._explored("old", _OLD, walks)
        self._found.runs = [old, new]
        with self._tracker.sparing(calls_to_replay(old, new), _REPLAYING):
            self._take_explored(differential, sorted(walks, key=oddness))
            if upgrades:
                with self._tracker.portion(_UPGRADING):
                    upgrades.of_points(list(self._points(differential.pairs)))
            self._shrink_and_add(differential)
        return self._found

    def _shrink_and_add(self, differential: Differential) -> None:
        confirmed = [difference for difference in differential.differences if self._tried.get(difference)]
        self._listen(Busy("shrinking differences", self._tracker.calls))
        for cut in (to_files, to_fewer_steps):
            side_by_side(self._new, self._budget.jobs, partial(differential.shrink, cut=cut), confirmed)
        for number, difference in enumerate(confirmed, 1):
            self._add(f"walk {number}", difference)

    def _removed_commands(self) -> set[str]:
        try:
            with self._tracker.portion(_REMOVED):
                for change in removed(self._old, self._new):
                    self._found.changes.append(change)
        except Stopped:
            self._found.untried.append("whether every command and option is still there")
        return {name for name, change in self._found.changes if not change.where}

    def _take_explored(self, differential: Differential, walks: Sequence[Sequence[StepRecord]]) -> None:
        found, (old, new) = self._found, self._found.runs
        one_sided = chain(_walks_of(new, old), _walks_of(old, new))
        if any(side.executor.warm and side.executor.warm.off for side in (self._old, self._new)):
            differential.start_over()
        for _ in range(_TURNS):  # what confirming did not need goes to more walks
            is_cut = True
            with suppress(Stopped), self._tracker.portion(_BOTH):
                differential.take_first(one_sided)
                differential.take(walks)
                is_cut = False
            self._confirm(differential, _CONFIRMING)
            if found.unconfirmed or not is_cut:
                break
        found.walks = len(differential.pairs)
        found.untried += ["some generated walks, which only one release took"] * is_cut
        if left := found.unconfirmed:
            found.untried.append(f"whether {counted(left, 'more difference')} would show every time")

    def _confirm(self, differential: Differential, share: float) -> None:
        suspected = [difference for difference in differential.differences if difference not in self._tried]
        with self._tracker.portion(share):
            self._tried |= side_by_side(self._new, self._budget.jobs, differential.confirm, suspected)
        self._found.unconfirmed = len(differential.differences) - len(self._tried)

    def _explored(self, build: str, share: float, walks: list[Sequence[StepRecord]]) -> Run:
        side, limits = self._old if build == "old" else self._new, self._tracker.left(share)
        budget = attrs.evolve(self._budget, seconds=limits.seconds, calls=limits.calls)

        self._listen(Notice(f"exploring {side.label}"))
        executor = attrs.evolve(side.executor, counter=CallCounter(parent=side.executor.counter))
        other = (self._new if build == "old" else self._old).executor
        other = attrs.evolve(other, counter=executor.counter)
        run = Explorer(side.bench, executor, budget, None, of_build(self._listen, build), other).run(walks)
        if run.interrupted:
            raise KeyboardInterrupt
        traces = tuple(attrs.evolve(trace, generated="explore") for trace in run.traces)
        self._found.additions[build == "new"].append(Addition(traces, run.findings, run.oracles))
        return run

    def _points(self, pairs: Sequence[Pair]) -> Iterator[Point]:
        """After each generated write that works on both."""
        for pair in pairs:
            theirs, own = pair.old.last, pair.new.last
            if not all(result.ok and result.effects for result in pair.results or ()) or own.after.damaged:
                continue
            if differing_kinds(self._new.executor, theirs.after.world, own.after.world):
                old, new = pair.old.swaps, pair.new.swaps
                swaps = {new.get(id, id): old.get(id, id) for id in {*old, *new}}
                history = [taken.record for taken in pair.new.taken]
                handover = partial(Handover, self._old, self._new, swaps=swaps)
                earlier = handover(theirs.before.world, own.before.world, history=history[:-1])
                yield Point(
                    handover(theirs.after.world, own.after.world, history=history, earlier=earlier), ()
                )

    def _add(self, name: str, difference: Difference) -> None:
        """Where only one release breaks down, that is a finding as well as a change."""
        pair, found = difference.pair, self._found
        assert pair.results
        is_in_both = all(result.broke_down for result in pair.results)
        for side, walk, additions in zip(
            (self._old, self._new), (pair.old, pair.new), found.additions, strict=True
        ):
            trace = Trace(name, tuple(taken.record for taken in walk.taken), generated="explore")
            own = []
            if any(call.broke_down for call in walk.last.record.calls) and not is_in_both:
                judged = side.bench.judge.traces([trace]).findings
                own = [one for one in judged if one.step == len(trace.steps) - 1 and one.fails]
            additions.append(Addition((trace,), tuple(own)))
        result, (command, *others) = pair.results[1], difference.commands
        for marks, contrast in difference.causes.items():
            change = change_of(contrast, result, loose_cause(marks), name, len(pair.records) - 1)
            found.changes.append((command, attrs.evolve(change, also=tuple(others))))


def _walks_of(run: Run, other: Run) -> Iterator[Sequence[StepRecord]]:
    """Those of the violations that the other exploration did not find."""
    known = {finding.case for finding in other.findings}
    return (run.history(finding) for finding in run.failed if finding.case not in known)
