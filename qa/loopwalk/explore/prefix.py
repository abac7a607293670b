"""A walk so far, from which any number of walks can go on."""

from collections.abc import Iterable, Iterator

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.judge.captures import without_checks
from loopwalk.model.step import Step
from loopwalk.model.trace import StepRecord
from loopwalk.walk.driver import Transition, WalkState, advance
from loopwalk.walk.listings import listings_for
from loopwalk.walk.probes import examine


@attrs.frozen(eq=False)
class Prefix:
    position: WalkState
    history: tuple[StepRecord, ...] = ()
    last: Transition | None = None

    def then(self, executor: Executor, step: Step) -> "Prefix":
        """A generated step."""
        listed = listings_for(executor, self.position.world, step, self.history)
        transition = advance(executor, self.position, step)
        if listed:
            record = attrs.evolve(transition.record, captured=(*listed, *transition.record.captured))
            transition = attrs.evolve(transition, record=record)
        return self.after(executor, transition)

    def after(self, executor: Executor, transition: Transition) -> "Prefix":
        return Prefix(transition.after, (*self.history, examine(executor, transition)), transition)

    def following(self, transitions: Iterable[Transition]) -> Iterator["Prefix"]:
        """After each step of a script, until one cannot be taken. Its expectations are left to `run`."""
        prefix = self
        for transition in transitions:
            if transition.record.fault or transition.record.skipped:
                return
            step = attrs.evolve(
                without_checks(transition.record.step), provokes=transition.record.step.provokes
            )
            record = attrs.evolve(transition.record, step=step, observations=())
            kept = prefix.history
            if kept and not kept[-1].needed_later and not kept[-1].captured:
                kept = kept[:-1]
            prefix = Prefix(transition.after, (*kept, record), attrs.evolve(transition, record=record))
            yield prefix

    @property
    def unmutated(self) -> bool:
        """No mutation is pending and none did damage, so every relation can be checked from here."""
        return not self.position.damaged and self.position.clean is None

    @property
    def before_last(self) -> "Prefix":
        return Prefix(self.last.before, self.history[:-1]) if self.last else self
