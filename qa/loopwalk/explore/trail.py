"""A walk so far, from which any number of walks can go on."""

from collections.abc import Iterable, Iterator

import attrs

from loopwalk.judge.captures import quiet
from loopwalk.model.step import Step
from loopwalk.model.trace import StepRecord
from loopwalk.walk.caller import Caller
from loopwalk.walk.driver import Moment, Position, advance
from loopwalk.walk.listings import listings_for
from loopwalk.walk.probes import examine


@attrs.frozen
class Trail:
    position: Position
    history: tuple[StepRecord, ...] = ()
    last: Moment | None = None

    def then(self, caller: Caller, step: Step) -> "Trail":
        """A generated step."""
        listed = listings_for(caller, self.position.world, step, self.history)
        moment = advance(caller, self.position, step)
        record = attrs.evolve(moment.record, captured=(*listed, *moment.record.captured))
        return self.after(caller, attrs.evolve(moment, record=record))

    def after(self, caller: Caller, moment: Moment) -> "Trail":
        return Trail(moment.after, (*self.history, examine(caller, moment)), moment)

    def following(self, moments: Iterable[Moment]) -> Iterator["Trail"]:
        """After each step of a script, until one cannot be taken. Its expectations are left to `run`."""
        trail = self
        for moment in moments:
            if moment.record.fault or moment.record.skipped:
                return
            step = attrs.evolve(quiet(moment.record.step), provokes=moment.record.step.provokes)
            record = attrs.evolve(moment.record, step=step, observations=())
            kept = trail.history
            if kept and not kept[-1].needed_later and not kept[-1].captured:
                kept = kept[:-1]
            trail = Trail(moment.after, (*kept, record), attrs.evolve(moment, record=record))
            yield trail

    @property
    def sound(self) -> bool:
        """No mutation is pending and none did damage, so every relation can be checked from here."""
        return not self.position.damaged and self.position.clean is None

    @property
    def before_last(self) -> "Trail":
        return Trail(self.last.before, self.history[:-1]) if self.last else self
