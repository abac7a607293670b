"""Searching the walks of two releases for what one loses of the other's files."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import attrs

from loopwalk.compare.states import StateDiff, diff_states
from loopwalk.execute.sharing import Stopped
from loopwalk.model.finding import Doubt
from loopwalk.model.step import Takeover
from loopwalk.model.trace import StepRecord
from loopwalk.releases.handover import Handover, Trial
from loopwalk.releases.handover_points import Point, differing_kinds, points_in, reads_at
from loopwalk.releases.sides import Addition, Side, side_by_side
from loopwalk.releases.upgrade_repros import Repros
from loopwalk.runner.events import Busy, Listener
from loopwalk.scenario.plan import Scenario
from loopwalk.walk.driver import Transition
from loopwalk.walk.script import transitions

_ALIKE_POINTS = 2  # after one command, with the same kinds of file unlike
_STEPS_AHEAD, _STEPS_OF_A_SHORT_WALK = 4, 12
_WRITES_AT_THE_END, _READS_AFTER = 6, 2
_PINNED = "its files hold the path of their workspace, so no other release can be given them"


class Miss(NamedTuple):
    trial: Trial
    wanted: Takeover

    @property
    def is_loss(self) -> bool:
        return self.wanted.check != "alike"


class Upgrades:
    def __init__(self, old: Side, new: Side, jobs: int, listen: Listener) -> None:
        self._old, self._new, self._jobs, self._listen = old, new, jobs, listen
        self._repros = {False: Repros(new), True: Repros(old)}  # by whether it goes back
        self._met = Counter[Hashable]()
        self._reported: set[Hashable] = set()
        self._is_migration_tried = False
        self._writes: dict[str, StepRecord] = {}  # by command
        self.checked = self.left = 0  # points, of those that go forward
        self.doubts: list[Doubt] = []

    def additions(self) -> tuple[Addition, Addition]:
        """For the old run and the new."""
        return self._repros[True].addition(0), self._repros[False].addition(self.checked)

    def of_scenarios(self, pairs: Sequence[tuple[Scenario, Scenario]]) -> None:
        def walked(pair: tuple[Scenario, Scenario]) -> list[list[Transition]]:
            sides = zip((self._old, self._new), pair, strict=True)
            return [list(transitions(side.executor, own.steps, own.file.vars)) for side, own in sides]

        walks = [both for _, both in side_by_side(self._new, self._jobs, walked, pairs)]
        self.left += len(pairs) - len(walks)
        for record in (taken.record for _, own in walks for taken in own):
            if record.result and record.result.ok and record.result.effects:
                self._writes.setdefault(record.result.command, record)
        forward = (points_in(self._old, self._new, old, new, is_back=False) for old, new in walks)
        self.left += self.of_points([point for points in forward for point in points])
        back = (points_in(self._new, self._old, new, old, is_back=True) for old, new in walks)
        self.of_points([point for points in back for point in points])

    def of_points(self, points: Sequence[Point]) -> int:
        """Gives the number of those that the budget left."""
        if any(point.handover.theirs.pinned for point in points) and not self.doubts:
            self.doubts.append(Doubt("", 0, _PINNED, "upgrade"))
        due = [point for point in points if not point.handover.theirs.pinned and self._is_due(point)]
        done, reported = side_by_side(self._new, self._jobs, lambda point: list(self._misses(point)), due), 0
        with suppress(Stopped):
            for point, misses in done:
                self._report(point, misses)
                reported += 1
                self.checked += not point.handover.is_back
        return len(due) - reported

    def _is_due(self, point: Point) -> bool:
        """Files that differ only in what is masked, such as times, are left to the end of their walk."""
        handover = point.handover
        if diff_states(handover.taker.executor.layout, handover.theirs, handover.own) == StateDiff():
            return point.is_last
        kinds = differing_kinds(handover.taker.executor, handover.theirs, handover.own)
        key = handover.is_back, handover.command, kinds, handover.history[-1].awkward
        self._met.update([key, handover.theirs])
        is_usual = self._met[key] <= (1 if handover.is_back else _ALIKE_POINTS)
        return point.is_last or (is_usual and self._met[handover.theirs] == 1)

    def _misses(self, point: Point) -> Iterator[Miss]:
        """It ends at the first loss, since all that follows would lack the same."""
        handover = point.handover
        what = "going back" if handover.is_back else "upgrading"
        where = f" after {handover.command}" if handover.command else ""
        self._listen(Busy(what + where, handover.taker.executor.counter.calls))
        for trials in self._stages(point):
            misses = [Miss(trial, wanted) for trial in trials if (wanted := trial.missed())]
            yield from misses
            if any(miss.is_loss for miss in misses):
                return

    def _stages(self, point: Point) -> Iterator[list[Trial]]:
        handover, reads = point.handover, reads_at(point)
        yield [Trial(handover, ())] if handover.migration else []
        yield [Trial(handover, (read,)) for read in reads]
        if handover.migration:
            yield [Trial(handover, (), 2)]
            yield [Trial(handover, (read,), 2) for read in reads]
        has_written = False
        for steps in self._going_on(point):
            yield [Trial(handover, steps)] if steps[-1].result else []
            if not has_written and (has_written := any(call.effects for call in steps[-1].calls)):
                yield [Trial(handover, (*steps, read)) for read in reads_at(point, steps[-1])]
        is_end = point.is_last and not handover.is_back
        for write in islice(self._first_writes(handover), _WRITES_AT_THE_END if is_end else 0):
            yield [
                Trial(handover, (write,)),
                *(Trial(handover, (write, read)) for read in reads[:_READS_AFTER]),
            ]

    def _going_on(self, point: Point) -> Iterator[tuple[StepRecord, ...]]:
        """Ever more of the rest of the walk. The first point of a walk gets all of it."""
        handover, rest = point.handover, point.rest
        earlier = handover.earlier
        is_first = earlier and not differing_kinds(handover.taker.executor, earlier.theirs, earlier.own)
        is_whole = not handover.is_back and (is_first or len(rest) <= _STEPS_OF_A_SHORT_WALK)
        kept: tuple[StepRecord, ...] = ()
        calls = 0
        for record in rest:
            has_written = any(call.effects for step in kept for call in step.calls)
            if not is_whole and calls >= _STEPS_AHEAD and has_written:
                return
            if record.calls and (is_whole or record.needed_later or calls < _STEPS_AHEAD):
                calls += 1
                yield (*kept, record)
            if record.needed_later or record.captured:
                kept = (*kept, record)

    def _first_writes(self, handover: Handover) -> Iterator[StepRecord]:
        """For the end of a walk: a call of each command that some walk writes with, if it works here."""
        for record in self._writes.values():
            made = handover.on_its_own([record])
            if made and (result := made.last.record.result) and result.ok and result.effects:
                yield record

    def _report(self, point: Point, misses: Sequence[Miss]) -> None:
        handover, repros = point.handover, self._repros[point.handover.is_back]
        has_loss = any(miss.is_loss for miss in misses)
        losses = sorted((miss for miss in misses if miss.is_loss), key=self._rank)
        for miss in losses if has_loss else misses[:1]:
            if (key := self._key(miss)) in self._reported:
                break
            if not self._is_older(miss) and repros.add(miss.trial, miss.wanted):
                self._reported |= {key, (handover.is_back, miss.is_loss)}
                break
        if handover.migration and point.is_last and not (has_loss or self._is_migration_tried):
            self._is_migration_tried = repros.add_faults(handover)

    def _key(self, miss: Miss) -> Hashable:
        wanted = miss.wanted
        subject = wanted.stored_by if wanted.check == "read" and wanted.shows else ""
        return (
            wanted.back,
            wanted.check,
            subject or (wanted.check == "alike" and miss.trial.steps[-1].step.run),
        )

    def _rank(self, miss: Miss) -> tuple[bool, int]:
        """What is missing says more than a refusal, which may only follow from it."""
        return not (miss.wanted.shows or miss.wanted.keeps), len(miss.trial.steps)

    def _is_older(self, miss: Miss) -> bool:
        """The same read went wrong before the last write, and one loss has been reported."""
        trial, earlier = miss.trial, miss.trial.handover.earlier
        if not earlier or (miss.wanted.back, miss.is_loss) not in self._reported or trial.steps[1:]:
            return False
        before = attrs.evolve(trial, handover=earlier).missed()
        return bool(before and (before.check == "alike") != miss.is_loss)
