"""One release takes over the files of another: what it must then do, going by two controls.

The first control is the same release on files that it wrote itself, so a changed shape of answer is no loss.
The second is the other release on its own files, so what that never stored is no loss either.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import attrs

from loopwalk.compare.facts import facts_in, place_of, stored_words, value_of, words_in
from loopwalk.model.result import RunResult
from loopwalk.model.step import Step, Takeover
from loopwalk.model.trace import StepRecord
from loopwalk.releases.follower import Follower, Swaps
from loopwalk.releases.sides import Side, without
from loopwalk.state.world import World
from loopwalk.walk.driver import WalkState

_NOTHING = ("false", "null", "0", '""')
_MOST_FACTS = 5


@attrs.frozen(eq=False, slots=False)
class Handover:
    writer: Side
    taker: Side
    theirs: World
    own: World  # what the taker has written by the same steps
    swaps: Swaps  # from the ids in `own` to those in `theirs`
    history: Sequence[StepRecord]  # the taker's own walk up to here
    is_back: bool = False
    earlier: "Handover | None" = None  # before the last step

    @property
    def command(self) -> str:
        """That of the last write."""
        writes = (call for record in reversed(self.history) for call in record.calls if call.state_changes)
        return next((call.command for call in writes), "")

    @cached_property
    def migration(self) -> tuple[StepRecord, ...]:
        words = () if self.is_back else self.taker.executor.spec.upgrade.migrate
        return (StepRecord(Step(run=words)),) if words else ()

    @cached_property
    def given(self) -> set[str]:
        """The words that the user gave, in the values of calls and in files."""
        values = (value for record in self.history for call in record.calls for value in call.args.values())
        undeclared = (call.argv[1:] for record in self.history for call in record.calls if not call.declared)
        files = (record.step.text or record.step.new or "" for record in self.history)
        return set(words_in([*values, *(word for words in undeclared for word in words), *files]))

    def without(self, paths: Sequence[str]) -> "Handover":
        earlier = self.earlier and self.earlier.without(paths)
        return attrs.evolve(
            self, theirs=without(self.theirs, paths), own=without(self.own, paths), earlier=earlier
        )

    def mixed(self, steps: Iterable[StepRecord]) -> Follower | None:
        """The taker on the writer's files."""
        return Follower(self.taker.executor, WalkState(self.theirs), self.swaps).through(steps)

    def on_its_own(self, steps: Iterable[StepRecord]) -> Follower | None:
        return Follower(self.taker.executor, WalkState(self.own)).through(steps)

    def by_the_writer(self, steps: Iterable[StepRecord]) -> Follower | None:
        return Follower(self.writer.executor, WalkState(self.theirs), self.swaps).through(steps)

    def facts(self, walk: Follower | None) -> Counter[str]:
        result = walk and walk.last.record.result
        return facts_in(result, self.taker.executor.layout.masker) if result else Counter()


@attrs.frozen
class Trial:
    """The steps come after `migrations` runs of the migration. The last is the one that is checked."""

    handover: Handover
    steps: tuple[StepRecord, ...]
    migrations: int = 1

    @property
    def all_steps(self) -> tuple[StepRecord, ...]:
        return (*self.handover.migration * self.migrations, *self.steps)

    def missed(self) -> Takeover | None:
        """What the last call must do and does not."""
        walk = self.handover.mixed(self.all_steps)
        if not (walk and (result := walk.last.record.result)):
            return None
        if not self.steps:
            wanted = self._of_the_migration(result)
        elif self.migrations > 1:
            wanted = self._of_a_repeat(walk)
        else:
            wanted = self._of_a_step(walk, result)
        handover = self.handover
        return wanted and attrs.evolve(wanted, from_=handover.writer.label, back=handover.is_back)

    def _of_the_migration(self, result: RunResult) -> Takeover | None:
        """It may refuse where there is nothing to do. The reads then tell whether that was so."""
        is_wrong = result.broke_down or (not result.ok and result.effects)
        return Takeover(check="repeat" if self.migrations > 1 else "read") if is_wrong else None

    def _of_a_repeat(self, twice: Follower) -> Takeover | None:
        handover = self.handover
        once = handover.mixed(attrs.evolve(self, migrations=1).all_steps)
        then, now = handover.facts(once), handover.facts(twice)
        if not _works(once) or (then == now and _works(twice)):
            return None
        again = attrs.evolve(handover, taker=_anew(handover.taker)).mixed([*handover.migration, *self.steps])
        steady = handover.facts(again)
        shows = {fact: then[fact] for fact in then | now if then[fact] == steady[fact] != now[fact]}
        varying = {place_of(fact) for fact in then - steady}
        shows = {fact: count for fact, count in shows.items() if count or place_of(fact) not in varying}
        return Takeover(check="repeat", shows=_few(shows)) if shows or not _works(twice) else None

    def _of_a_step(self, mixed: Follower, result: RunResult) -> Takeover | None:
        handover, steps = self.handover, self.steps
        if not (own := handover.on_its_own(steps)) or not _works(own):
            return None
        is_read = result.effect in ("read", "tidy")
        lacking = handover.facts(own) - handover.facts(mixed) if is_read else Counter()
        gone = set() if is_read else self._gone(mixed, own)
        if result.ok and not (lacking or gone):
            return None
        if not (theirs := handover.by_the_writer(steps)) or not _works(theirs):
            return None
        writes = [call for step in steps for call in step.calls if call.effect not in ("read", "tidy")]
        command = writes[-1].command if writes else handover.command
        if not result.ok:
            return Takeover(stored_by=command)
        if not is_read:
            gone &= stored_words(handover.writer.executor.layout, theirs.position.world)
            keeps = tuple(sorted(gone)[:_MOST_FACTS])
            return Takeover(check="write", stored_by=command, keeps=keeps) if keeps else None
        expected, by_writer, seen = map(handover.facts, (own, theirs, mixed))
        shared = [fact for fact in lacking if expected[fact] == by_writer[fact]]
        lost = [*self._lost_words(expected, by_writer, seen), *self._reverted(shared, expected, seen)]
        if lost := lost or self._unseen_write(expected, by_writer, seen):
            shows = _few({fact: expected[fact] for fact in lost if fact in lacking})
            return Takeover(check="write" if writes else "read", stored_by=command, shows=shows)
        shows = _few({fact: expected[fact] for fact in shared})
        return Takeover(check="alike", stored_by=command, shows=shows) if shows else None

    def _gone(self, mixed: Follower, own: Follower) -> set[str]:
        """The user's words that a write has taken out of the files, although it leaves them in its own."""
        layout, write = self.handover.taker.executor.layout, mixed.last
        if not write.record.changed_state:
            return set()
        before, after = (stored_words(layout, state.world) for state in (write.before, write.after))
        gone = (before - after) & self.handover.given
        return gone and gone & stored_words(layout, own.position.world)

    def _lost_words(self, expected: Counter[str], by_writer: Counter[str], seen: Counter[str]) -> list[str]:
        """The facts with a word of the user's that both controls show, wherever they put it."""
        own, theirs, now = (set(words_in(map(value_of, facts))) for facts in (expected, by_writer, seen))
        lost = (own & theirs & self.handover.given) - now
        return [fact for fact in expected if not lost.isdisjoint(words_in([value_of(fact)]))]

    def _reverted(self, shared: Sequence[str], expected: Counter[str], seen: Counter[str]) -> list[str]:
        """Those in whose place there is nothing, or what was there before the last write."""
        others = [fact for fact in seen - expected if value_of(fact) not in _NOTHING]
        if others and shared and (earlier := self._before_the_write()):
            others = [fact for fact in others if fact not in earlier]
        places = set(map(place_of, others))
        return [fact for fact in shared if place_of(fact) not in places]

    def _before_the_write(self) -> Counter[str]:
        handover, read = self.handover, self.steps[-1]
        if self.steps[1:]:
            return handover.facts(handover.on_its_own([read]))
        return handover.facts(handover.earlier.on_its_own([read]) if handover.earlier else None)

    def _unseen_write(self, expected: Counter[str], by_writer: Counter[str], seen: Counter[str]) -> list[str]:
        """For answers with no fact in common: both controls show the last write, and the trial does not."""
        if self.steps[1:] or not (earlier := self.handover.earlier):
            return []
        if earlier.facts(earlier.mixed(self.all_steps)) != seen:
            return []
        if earlier.facts(earlier.by_the_writer(self.steps)) == by_writer:
            return []
        gained = (expected - self._before_the_write()) - seen
        return [fact for fact in gained if not _may_vary(value_of(fact))]


def _works(walk: Follower | None) -> bool:
    return bool(walk and (result := walk.last.record.result) and result.ok)


def _anew(side: Side) -> Side:
    return side._replace(executor=side.executor.by_chance().uncached("again"))


def _few(shows: dict[str, int]) -> dict[str, int]:
    return dict(sorted(shows.items(), key=lambda pair: (not pair[1], _may_vary(pair[0])))[:_MOST_FACTS])


def _may_vary(text: str) -> bool:
    """As an id or a time does."""
    return sum(map(str.isdigit, text)) > 2
