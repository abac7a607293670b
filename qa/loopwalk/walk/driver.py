"""Taking one concrete step."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import attrs

from loopwalk.compare.facts import facts_in, place_of, stored_words
from loopwalk.compare.layout import parse_error
from loopwalk.documents.slots import fill
from loopwalk.errors import HarnessError
from loopwalk.execute.checkout import checked_out
from loopwalk.execute.executor import Executor, Outcome
from loopwalk.model.comparisons import tests_in
from loopwalk.model.filters import ABSENT
from loopwalk.model.result import RunResult
from loopwalk.model.selectors import selector
from loopwalk.model.step import Step
from loopwalk.model.trace import Captured, Mutated, Observation, Reading, StepRecord
from loopwalk.mutations.base import CANARY
from loopwalk.state.edits import edited, resolved, written_between
from loopwalk.state.world import World
from loopwalk.target.blocks import BlockedError, FailedAfterBlock, NotJudged
from loopwalk.walk.mutate import mutated


@attrs.frozen
class OddWalk:
    """The calls that changed files since a step was given odd values, that step's first."""

    start: World
    plain: Mapping[str, str]  # by slot of that step
    calls: tuple[RunResult, ...] = ()


@attrs.frozen
class WalkState:
    """Where a walk stands."""

    world: World
    at: str | None = None
    clean: World | None = None  # the world before the latest mutations, until the two part ways
    mutated: tuple[Mutated, ...] = ()
    damaged: bool = False
    odd: OddWalk | None = None  # until files are changed by anything but a call

    def moved(self, world: World) -> "WalkState":
        return WalkState(world, self.at, damaged=self.damaged)


@attrs.frozen
class Transition:
    """A step that was taken, with all that its probes need."""

    before: WalkState
    after: WalkState
    record: StepRecord  # with no probes yet
    outcomes: tuple[Outcome, ...] = ()
    blocked: BlockedError | None = None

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
                root: [outcome.roots[root] for outcome in self.outcomes if outcome.roots[root] is not ABSENT]
                for root in roots
            }
        return chosen(roots)


def advance(executor: Executor, before: WalkState, step: Step, origin: str = "") -> Transition:
    """A fault of the harness or of the stub agent is recorded as such, and the walk stays where it was."""
    before = attrs.evolve(before, at=step.at) if step.at else before
    record = StepRecord(step, origin, before.at, damaged=before.damaged)
    try:
        transition = _take(executor, before, record)
        expectations = tuple(
            Observation(
                "expectation", text, (reading(text, transition.select(text)),), test=test, expected=operand
            )
            for text, wanted in step.expect.items()
            for test, operand in tests_in(wanted).items()
        ) + _takeover(executor, transition)
    except NotJudged as error:
        blocked = error if isinstance(error, BlockedError) else None
        return Transition(before, before, blocked_record(record, error), blocked=blocked)
    except (HarnessError, ValueError) as error:
        return Transition(before, before, attrs.evolve(record, fault=str(error)))
    if not expectations:
        return transition
    return attrs.evolve(transition, record=attrs.evolve(transition.record, observations=expectations))


def _takeover(executor: Executor, transition: Transition) -> tuple[Observation, ...]:
    """The facts that its answer has too seldom or too often, the words that are gone, and what it shows."""
    wanted, result = transition.record.step.upgrade, transition.record.result
    if not (wanted and result):
        return ()
    facts = facts_in(result, executor.layout.masker)
    wrong = {fact: facts[fact] for fact, count in wanted.shows.items() if facts[fact] != count}
    stored = stored_words(executor.layout, transition.after.world) if wanted.keeps else set()
    places = set(map(place_of, wrong))
    readings = (
        reading("wrong", wrong),
        reading("gone", [word for word in wanted.keeps if word not in stored]),
        reading("instead", [fact for fact in facts if place_of(fact) in places and fact not in wanted.shows]),
    )
    return (Observation("upgrade", wanted.check, readings),)


def blocked_record(record: StepRecord, error: NotJudged) -> StepRecord:
    return attrs.evolve(record, fault=str(error), blocking=error.blocking)


def reading(source: str, value: Any, **where: Any) -> Reading:
    return Reading(source, value is not ABSENT, None if value is ABSENT else value, **where)


def _take(executor: Executor, before: WalkState, record: StepRecord) -> Transition:
    step, world = record.step, before.world
    if step.run is not None:
        return _called(executor, before, record, [executor.call(world, *step.invocations)])
    if step.parallel is not None:
        return _called(executor, before, record, executor.race(world, step.invocations))
    if step.exec is not None:
        outcome = executor.execute(world, *step.invocations)
        _check_coped(step, [outcome])
        if step.outcome != "any" and outcome.result.ok != (step.outcome == "ok"):
            said = outcome.roots["text"].strip()[-300:]
            raise HarnessError(
                f"the agent's {step.exec[0]} ended with status {outcome.result.exit_code}: {said}"
            )
        return _called(executor, before, record, [outcome])
    if step.mutate is not None:
        return _mutated(executor, before, record)
    if step.checkout:
        return Transition(
            before, before.moved(checked_out(executor, world)), attrs.evolve(record, changed_state=True)
        )
    edit = repr(attrs.evolve(step, at=None, name=None, expect={}, capture={}))
    after = executor.memoized((world, edit), lambda: edited(world, step))
    written = tuple(written_between(world, after))
    awkward = (
        ("unparsable-file",) if any(_is_unparsable(executor, after, edit.path) for edit in written) else ()
    )
    record = attrs.evolve(record, written=written, changed_state=True, awkward=awkward)
    return Transition(before, before.moved(after), record)


def _is_unparsable(executor: Executor, world: World, name: str) -> bool:
    entry, format = world.entries.get(name), executor.layout.format_of(name)
    is_data = entry is not None and entry.kind == "file" and format != "markdown"
    return bool(entry and is_data and parse_error(name, entry.content, format))


def _minted(executor: Executor, result: RunResult) -> tuple[Captured, ...]:
    mints = executor.spec.command_of(result.command).mints
    return (
        (Captured("id", fill(mints, result.args), result.minted, "minted"),)
        if mints and result.minted
        else ()
    )


def _check_coped(step: Step, outcomes: list[Outcome]) -> None:
    """A step that must work is not failed for a refusal that a block may have caused."""
    for result, *_ in outcomes:
        if result.blocked and result.refused and step.outcome == "ok":
            raise FailedAfterBlock(result.command, result.blocked[0])


def odd_walk(before: WalkState, step: Step) -> OddWalk | None:
    """The one that this step starts, or goes on with."""
    if step.run is None:
        return None
    return OddWalk(before.world, step.plain) if step.plain else before.odd


def _called(executor: Executor, before: WalkState, record: StepRecord, outcomes: list[Outcome]) -> Transition:
    _check_coped(record.step, outcomes)
    for result, roots, *_ in outcomes:
        if result.refused and record.step.outcome == "ok":
            executor.engine.check_scripts(result.command, roots["text"])
    last = outcomes[-1]
    after = before.moved(last.world) if last.result.state_changes else attrs.evolve(before, world=last.world)
    if (odd := odd_walk(before, record.step)) and (record.step.plain or last.result.state_changes):
        after = attrs.evolve(after, odd=attrs.evolve(odd, calls=(*odd.calls, last.result)))
    record = attrs.evolve(
        record,
        results=tuple(outcome.result for outcome in outcomes),
        changed_state=last.world.state is not before.world.state,
        mutated=before.mutated if record.step.run is not None else (),
        captured=_minted(executor, last.result) if record.step.run is not None else (),
    )
    return Transition(before, after, record, tuple(outcomes))


def _mutated(executor: Executor, before: WalkState, record: StepRecord) -> Transition:
    step, world = record.step, before.world
    mutation = executor.mutations[step.mutate or ""]
    key = (world, mutation.id, step.files, step.size)
    after, changed = executor.memoized(
        key, lambda: mutated(executor, world, mutation, step.files or "", step.size)
    )
    if not changed:
        return Transition(before, before, record)
    position = before.moved(after)
    if mutation.family != CANARY:
        damaged = before.damaged or not mutation.keeps
        position = WalkState(after, before.at, before.clean or world, (*before.mutated, *changed), damaged)
    written = tuple(written_between(world, after))
    return Transition(
        before, position, attrs.evolve(record, written=written, mutated=changed, changed_state=True)
    )
