"""Taking one concrete step."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import attrs

from loopwalk.errors import HarnessError
from loopwalk.model.comparisons import tests_in
from loopwalk.model.filters import ABSENT
from loopwalk.model.result import RunResult
from loopwalk.model.selectors import fill, selector
from loopwalk.model.step import Step
from loopwalk.model.trace import Captured, Mutated, Observation, Reading, StepRecord
from loopwalk.mutations.base import CANARY
from loopwalk.mutations.formats import format_of
from loopwalk.walk.agent import edited, resolved, written_between
from loopwalk.walk.caller import Caller, Outcome
from loopwalk.walk.checkout import checked_out
from loopwalk.walk.layout import parse_fault
from loopwalk.walk.mutate import mutated
from loopwalk.walk.world import World


@attrs.frozen
class Position:
    """Where a walk stands."""

    world: World
    at: str | None = None
    clean: World | None = None  # the world before the latest mutations, until the two part ways
    mutated: tuple[Mutated, ...] = ()
    damaged: bool = False

    def moved(self, world: World) -> "Position":
        return Position(world, self.at, damaged=self.damaged)


@attrs.frozen
class Moment:
    """A step that was taken, with all that its probes need."""

    before: Position
    after: Position
    record: StepRecord  # with no probes yet
    outcomes: tuple[Outcome, ...] = ()

    def select(self, text: str) -> Any:
        """Raises ValueError for a selector that is not well formed."""
        chosen, content = selector(text), None
        if chosen.file is not None:
            with suppress(HarnessError):
                content = self.after.world.text(resolved(self.after.world, chosen.file))
            return chosen.refine(ABSENT if content is None else content)
        roots: Mapping[str, Any] = self.outcomes[0].roots if self.outcomes else {}
        if self.record.step.parallel is not None:
            roots = {
                root: [one.roots[root] for one in self.outcomes if one.roots[root] is not ABSENT]
                for root in roots
            }
        return chosen(roots)


def advance(caller: Caller, before: Position, step: Step, origin: str = "") -> Moment:
    """A fault of the harness or of the stub agent is recorded as such, and the walk stays where it was."""
    before = attrs.evolve(before, at=step.at) if step.at else before
    record = StepRecord(step, origin, before.at, damaged=before.damaged)
    try:
        moment = _take(caller, before, record)
        expectations = tuple(
            Observation(
                "expectation", text, (reading(text, moment.select(text)),), test=test, expected=operand
            )
            for text, wanted in step.expect.items()
            for test, operand in tests_in(wanted).items()
        )
    except (HarnessError, ValueError) as error:
        return Moment(before, before, attrs.evolve(record, fault=str(error)))
    return attrs.evolve(moment, record=attrs.evolve(moment.record, observations=expectations))


def reading(source: str, value: Any, **where: Any) -> Reading:
    return Reading(source, value is not ABSENT, None if value is ABSENT else value, **where)


def _take(caller: Caller, before: Position, record: StepRecord) -> Moment:
    step, world = record.step, before.world
    if step.run is not None:
        return _called(caller, before, record, [caller.call(world, step.run, step.env)])
    if step.parallel is not None:
        return _called(caller, before, record, caller.race(world, step.parallel, step.env))
    if step.exec is not None:
        outcome = caller.execute(world, step.exec, step.env)
        if step.outcome != "any" and outcome.result.ok != (step.outcome == "ok"):
            said = outcome.roots["text"].strip()[-300:]
            raise HarnessError(
                f"the agent's {step.exec[0]} ended with status {outcome.result.exit_code}: {said}"
            )
        return _called(caller, before, record, [outcome])
    if step.mutate is not None:
        return _mutated(caller, before, record)
    if step.checkout:
        return Moment(
            before, before.moved(checked_out(caller, world)), attrs.evolve(record, changed_state=True)
        )
    edit = repr(attrs.evolve(step, at=None, name=None, expect={}, capture={}))
    after = caller.once((world, edit), lambda: edited(world, step))
    written = tuple(written_between(world, after))
    awkward = ("unparsable-file",) if any(_is_unparsable(after, one.path) for one in written) else ()
    record = attrs.evolve(record, written=written, changed_state=True, awkward=awkward)
    return Moment(before, before.moved(after), record)


def _is_unparsable(world: World, name: str) -> bool:
    entry = world.entries.get(name)
    is_data = entry is not None and entry.kind == "file" and format_of(name) != "markdown"
    return bool(entry and is_data and parse_fault(name, entry.content))


def _minted(caller: Caller, result: RunResult) -> tuple[Captured, ...]:
    mints = caller.spec.command_of(result.command).mints
    return (
        (Captured("id", fill(mints, result.args), result.minted, "minted"),)
        if mints and result.minted
        else ()
    )


def _called(caller: Caller, before: Position, record: StepRecord, outcomes: list[Outcome]) -> Moment:
    last = outcomes[-1]
    after = before.moved(last.world) if last.result.state_changes else attrs.evolve(before, world=last.world)
    record = attrs.evolve(
        record,
        results=tuple(outcome.result for outcome in outcomes),
        changed_state=last.world.state is not before.world.state,
        mutated=before.mutated if record.step.run is not None else (),
        captured=_minted(caller, last.result) if record.step.run is not None else (),
    )
    return Moment(before, after, record, tuple(outcomes))


def _mutated(caller: Caller, before: Position, record: StepRecord) -> Moment:
    step, world = record.step, before.world
    mutation = caller.mutations[step.mutate or ""]
    key = (world, mutation.id, step.files, step.size)
    after, changed = caller.once(key, lambda: mutated(caller, world, mutation, step.files or "", step.size))
    if not changed:
        return Moment(before, before, record)
    position = before.moved(after)
    if mutation.family != CANARY:
        damaged = before.damaged or not mutation.keeps
        position = Position(after, before.at, before.clean or world, (*before.mutated, *changed), damaged)
    written = tuple(written_between(world, after))
    return Moment(
        before, position, attrs.evolve(record, written=written, mutated=changed, changed_state=True)
    )
