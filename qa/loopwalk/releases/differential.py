"""Giving generated walks to both releases, and telling their differences apart by cause."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

import attrs

from loopwalk.errors import HarnessError
from loopwalk.execute.sharing import Stopped
from loopwalk.model.inputs import lasting_inputs, own_inputs
from loopwalk.model.result import RunResult
from loopwalk.model.step import Step
from loopwalk.model.trace import StepRecord
from loopwalk.releases.follower import Follower
from loopwalk.releases.sides import Side
from loopwalk.releases.walk_shrinking import Cut, weight
from loopwalk.triage.behaviour import Contrast
from loopwalk.triage.causes import Marks, marks_of
from loopwalk.triage.changes import Behaviour

Walk = tuple[StepRecord, ...]

_CAUSES_AT_A_PLACE = 3  # of one command
_COMMANDS_TO_GENERALISE = 3
_ROUNDS = 3  # a coin would fall alike for each release, and unlike between them, once in 32 times


@attrs.frozen(eq=False)
class Pair:
    """One walk, as both releases took it."""

    old: Follower
    new: Follower
    records: Walk = ()  # as it was generated
    has_differed: bool = False  # at an earlier step

    @property
    def results(self) -> tuple[RunResult, RunResult] | None:
        old, new = (side.last.record.result if side.taken else None for side in (self.old, self.new))
        return (old, new) if old and new else None


@attrs.define(eq=False)
class Difference:
    pair: Pair
    causes: dict[Marks, Contrast]
    commands: Counter[str] = attrs.field(factory=Counter)
    rank: int = 0  # among those of its command
    first: Pair | None = None  # the walk as it was before shrinking


class Differential:
    def __init__(self, old: Side, new: Side, behaviour: Behaviour, removed: Collection[str]) -> None:
        """There is no more to say of the `removed` commands."""
        self._behaviour, self._removed = behaviour, removed
        self._known: dict[int, tuple[Pair, Pair | None, StepRecord]] = {}  # by identity, as a key is costly
        self._start = Pair(Follower.at_start(old.executor), Follower.at_start(new.executor))
        self._pairs: dict[tuple[Pair, str], Pair | None] = {}
        self._by_mark: dict[tuple[tuple[str, ...], bool], Difference] = {}
        self._places = Counter[tuple[str, ...]]()
        self._varying: dict[str, set[str]] = {}  # by file or by place in an answer: the commands
        self._differs = WeakKeyDictionary[Pair, bool]()  # in its files or its ending, at its last step
        self.pairs: list[Pair] = []  # one for each call that both have made

    @property
    def differences(self) -> list[Difference]:
        """The first of each command comes before the second of any."""
        return sorted(dict.fromkeys(self._by_mark.values()), key=lambda difference: difference.rank)

    def take(self, walks: Iterable[Sequence[StepRecord]]) -> None:
        """Raises Stopped."""
        for walk in walks:
            pair: Pair | None = self._start
            for record in walk:
                if pair is None:
                    break
                if self._known.get(id(record), (None,))[0] is not pair:
                    self._known[id(record)] = pair, self._after(pair, record), record
                pair = self._known[id(record)][1]

    def take_first(self, walks: Iterable[Sequence[StepRecord]]) -> None:
        """A difference at the end of one of these is confirmed before any other, however many there are."""
        for walk in walks:
            pair = self._walked(walk, self._start)
            if pair and pair.results and pair.records[-1].calls[0].command not in self._removed:
                self._note(pair, is_first=True)

    def start_over(self) -> None:
        """Once a warm engine is off, later walks share no call with those that it made."""
        self._pairs.clear()
        self._known.clear()

    def _after(self, pair: Pair, record: StepRecord) -> Pair | None:
        """A read is compared, and the walk goes on from before it."""
        if (taken := self._taken(pair, record)) is None:
            return None
        for probe in record.probes:
            if probe.start == "after" and probe.result.effect == "read" and not probe.result.fault:
                self._taken(
                    taken, StepRecord(Step().calling(probe.result.invocation), results=(probe.result,))
                )
        return taken if record.needed_later or record.captured else pair

    def _taken(self, pair: Pair, record: StepRecord) -> Pair | None:
        step = record.step
        key = pair, repr(step.invocations if step.run is not None else step)
        if key not in self._pairs:
            self._pairs[key] = taken = self._then(pair, record)
            if taken and taken.results and taken.results[0].command not in self._removed:
                self.pairs.append(taken)
                self._note(taken)
        return self._pairs[key]

    def _then(self, pair: Pair, record: StepRecord) -> Pair | None:
        if not (old := pair.old.then(record)) or not (new := pair.new.then(record)):
            return None
        if pair not in self._differs:
            contrasts = self._contrasts(pair.results)
            self._differs[pair] = any(found.aspect == "file" or not found.where for found in contrasts)
        return Pair(old, new, (*pair.records, record), pair.has_differed or self._differs[pair])

    def _contrasts(self, results: tuple[RunResult, RunResult] | None) -> list[Contrast]:
        return self._behaviour.between(*results) if results else []

    def _causes(
        self, pair: Pair, results: tuple[RunResult, RunResult] | None = None
    ) -> dict[Marks, Contrast]:
        if not (results := results or pair.results) or not (contrasts := self._contrasts(results)):
            return {}
        given = [word for record in pair.records for call in record.calls for word in call.args.values()]
        given += (record.step.text or "" for record in pair.records)
        return {marks_of(found, results[1].command, given): found for found in contrasts}

    def _showing(
        self, wanted: Iterable[Marks], pair: Pair, results: tuple[RunResult, RunResult] | None = None
    ) -> dict[Marks, Contrast]:
        causes = self._causes(pair, results)
        return {marks: found for marks in wanted for own, found in causes.items() if marks <= own}

    def _note(self, pair: Pair, *, is_first: bool = False) -> None:
        """What comes after an earlier difference may prove to follow from it, so it hides no other."""
        command, fresh, known = pair.records[-1].calls[0].command, {}, set[Difference]()
        for marks, found in self._causes(pair).items():
            if self._varies(command, found) or (found.where and found in self._behaviour.contrasts):
                continue
            news = marks - self._behaviour.marks
            owners = {
                mark: self._by_mark.get((mark, False)) or self._by_mark.get((mark, pair.has_differed))
                for mark in news
            }
            known.update(filter(None, owners.values()))
            if news := frozenset(mark for mark, owner in owners.items() if not owner):
                self._places[place := (command, found.aspect, found.where, str(pair.has_differed))] += 1
                if is_first or self._places[place] <= _CAUSES_AT_A_PLACE:
                    fresh[news] = found
        for difference in () if fresh else known:
            difference.commands[command] += 1
        if fresh:
            self._places[(command,)] += 1
            difference = Difference(
                pair, fresh, Counter([command]), 0 if is_first else self._places[(command,)]
            )
            self._by_mark |= {(mark, pair.has_differed): difference for marks in fresh for mark in marks}

    def confirm(self, difference: Difference) -> bool:
        """It is left with the causes that real processes show every time. Raises Stopped."""
        pair, causes, turns = difference.pair, difference.causes, range(_ROUNDS)
        try:
            steady = self._steady(pair, causes, (self._on_the_same_files(pair, turn) for turn in turns))
            # Otherwise it comes from an earlier difference in the files, which is reported if it was seen.
            if not steady and not pair.has_differed:
                steady = self._steady(pair, causes, (self._anew(pair, turn).results for turn in turns))
        except HarnessError:
            return False
        difference.causes = steady
        return bool(steady)

    def _varies(self, command: str, found: Contrast) -> bool:
        """A file that varies after several commands is taken to vary after all."""
        commands = self._varying.get(found.path or found.where, set())
        return command in commands or (bool(found.path) and len(commands) >= _COMMANDS_TO_GENERALISE)

    def _on_the_same_files(self, pair: Pair, turn: int) -> tuple[RunResult, RunResult]:
        """Those of the old release, whose ids and times are then alike for both."""
        taken = pair.old.last
        old, new = (
            side.executor.real()
            .uncached(f"differs {turn}")
            .call(taken.before.world, *taken.record.step.invocations)
            for side in (pair.old, pair.new)
        )
        return old.result, new.result

    def _anew(self, pair: Pair, turn: int) -> Pair:
        old, new = (side.executor.real().uncached(f"walk {turn}") for side in (pair.old, pair.new))
        return self._walked(pair.records, Pair(Follower.at_start(old), Follower.at_start(new))) or self._start

    def _walked(self, records: Sequence[StepRecord], start: Pair) -> Pair | None:
        pair: Pair | None = start
        for record in records:
            pair = pair and self._then(pair, record)
        return pair

    def _steady(
        self, pair: Pair, causes: dict[Marks, Contrast], rounds: Iterator[tuple[RunResult, RunResult] | None]
    ) -> dict[Marks, Contrast]:
        """No further round is made once no cause is left."""
        command, first = pair.records[-1].calls[0].command, tuple[RunResult, ...]()
        while causes := {marks: found for marks, found in causes.items() if not self._varies(command, found)}:
            if (results := next(rounds, ())) == ():
                break
            if not results:
                return {}
            for earlier, later in zip(first, results, strict=False):
                for found in self._behaviour.within(earlier, later):
                    self._varying.setdefault(found.path or found.where, set()).add(command)
            shown = causes if first else self._showing(causes, pair, results)
            causes, first = {marks: causes[marks] for marks in shown}, first or results
        return causes

    def shrink(self, difference: Difference, cut: Cut) -> None:
        """Its walk is replaced only by one that reads better, and that real processes have taken."""
        best, wanted = difference.pair, difference.causes.keys()
        start = difference.first or difference.pair
        difference.first = start

        def works(records: Sequence[StepRecord]) -> bool:
            nonlocal best
            pair = self._walked(records, self._start)
            if not (pair and self._showing(wanted, pair).keys() == wanted):
                return False
            best = min(pair, best, key=lambda walk: weight(walk.records))
            return True

        with suppress(Stopped):
            cut(start.records, start.old, works)
        if best is not difference.pair:
            old, new = (Follower.at_start(side.executor.real()) for side in (best.old, best.new))
            real = self._walked(best.records, Pair(old, new))
            if real and (causes := self._showing(wanted, real)).keys() == wanted:
                difference.pair, difference.causes = real, causes


def oddness(walk: Sequence[StepRecord]) -> tuple[int, int]:
    """With the plainest walks taken first, an odd value is blamed only for what it adds."""
    inputs = {*own_inputs(walk[-1]), *(name for record in walk for name in lasting_inputs(record))}
    return len(inputs), len(walk)
