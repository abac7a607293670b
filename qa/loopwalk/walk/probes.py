"""The further calls that give oracles their evidence about a step. All run on snapshots."""

from collections.abc import Callable, Iterator

import attrs

from loopwalk.compare.states import StateDiff, diff_states, diff_twins
from loopwalk.errors import HarnessError
from loopwalk.execute.checkout import checked_out
from loopwalk.execute.executor import Executor
from loopwalk.model.filters import as_text
from loopwalk.model.result import Kind
from loopwalk.model.selectors import refine
from loopwalk.model.trace import Probe, StepRecord
from loopwalk.walk.driver import Transition
from loopwalk.walk.kills import interrupt
from loopwalk.walk.races import observe_race
from loopwalk.walk.relations import Relations


def examine(executor: Executor, transition: Transition, *, first: bool = False) -> StepRecord:
    """`first` says that the walk has not met this command before."""
    try:
        return _examine(executor, transition, first)
    except HarnessError as error:
        return attrs.evolve(transition.record, fault=f"a probe failed: {error}")


def _examine(executor: Executor, transition: Transition, first: bool) -> StepRecord:
    record, step = transition.record, transition.record.step
    if step.parallel is not None and transition.outcomes and step.wants("serial", usually=not record.damaged):
        return attrs.evolve(record, observations=(*record.observations, *observe_race(executor, transition)))
    if record.result is None or record.result.kind is Kind.TIMEOUT:
        return record
    probes = [*_repeats(executor, transition, first), *_twins(executor, transition)]
    observations = record.observations
    # Beside a clean twin, a relation that breaks is that mutation's doing, and is reported as such.
    if not record.damaged and not record.mutated:
        relations = Relations(executor, step, transition.before.world, transition.outcomes[0])
        observations = (*observations, *relations.observe())
        probes += relations.probes
    interruption = None
    if record.result.ok and step.wants("kill", usually=False):
        interruption, retries = interrupt(executor, transition)
        probes += retries
    return attrs.evolve(record, probes=tuple(probes), observations=observations, interruption=interruption)


def _repeats(executor: Executor, transition: Transition, first: bool) -> Iterator[Probe]:
    step, (result, _, after) = transition.record.step, transition.outcomes[0]
    if step.wants("again", usually=first):
        again = executor.uncached("again").call(transition.before.world, result.invocation)
        yield Probe("again", again.result, "before", *diff_states(executor.layout, after, again.world))
    declared = result.declared and executor.spec.command_of(result.command).repeatable != "no"
    repeatable = declared and result.ok and result.effect == "write" and not transition.record.damaged
    disturbing = result.effect == "read" and transition.record.changed_state
    if (repeatable or disturbing) and step.wants("repeat", usually=True):
        yield Probe("repeat", executor.call(after, result.invocation).result, "after")


def _twins(executor: Executor, transition: Transition) -> Iterator[Probe]:
    step, before, (result, _, after) = transition.record.step, transition.before, transition.outcomes[0]
    if (before.clean or step.same_as) and step.wants("clean", usually=True):
        start = before.clean or before.world
        clean, differing = (
            executor.call(start, result.invocation.with_argv(step.same_as or result.argv)),
            StateDiff(),
        )
        if not before.damaged and (result.state_changes or clean.result.state_changes):
            starts, ends = (start, before.world), (clean.world, after)
            differing = diff_twins(executor.layout, starts, ends, _canonical(executor, transition))
        yield Probe("clean", clean.result, "other", *differing)
    if result.ok and step.wants("clone", usually=False):
        yield Probe(
            "clone", executor.call(checked_out(executor, before.world), result.invocation).result, "other"
        )


def _canonical(executor: Executor, transition: Transition) -> Callable[[str], str]:
    """An engine may echo an id as it was spelt."""
    result = transition.outcomes[0].result
    filters = (
        executor.spec.canonical_filters(result.command, result.args) if transition.record.step.same_as else ""
    )
    return lambda word: as_text(refine(filters, word))
