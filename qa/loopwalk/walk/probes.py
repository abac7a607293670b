"""The further calls that give oracles their evidence about a step. All run on snapshots."""

from collections.abc import Callable, Iterator

import attrs

from loopwalk.errors import HarnessError
from loopwalk.model.filters import as_text
from loopwalk.model.result import Kind
from loopwalk.model.selectors import refine
from loopwalk.model.trace import Probe, StepRecord
from loopwalk.walk.caller import Caller
from loopwalk.walk.checkout import checked_out
from loopwalk.walk.driver import Moment
from loopwalk.walk.kills import interrupt
from loopwalk.walk.likeness import Unlike, unlike, unlike_twins
from loopwalk.walk.races import observe_race
from loopwalk.walk.relations import Relations


def examine(caller: Caller, moment: Moment, *, first: bool = False) -> StepRecord:
    """`first` says that the walk has not met this command before."""
    try:
        return _examine(caller, moment, first)
    except HarnessError as error:
        return attrs.evolve(moment.record, fault=f"a probe failed: {error}")


def _examine(caller: Caller, moment: Moment, first: bool) -> StepRecord:
    record, step = moment.record, moment.record.step
    if step.parallel is not None and moment.outcomes and step.wants("serial", usually=not record.damaged):
        return attrs.evolve(record, observations=(*record.observations, *observe_race(caller, moment)))
    if record.result is None or record.result.kind is Kind.TIMEOUT:
        return record
    probes = [*_repeats(caller, moment, first), *_twins(caller, moment)]
    observations = record.observations
    # Beside a clean twin, a relation that breaks is that mutation's doing, and is reported as such.
    if not record.damaged and not record.mutated:
        relations = Relations(caller, step, moment.before.world, moment.outcomes[0])
        observations = (*observations, *relations.observe())
        probes += relations.probes
    interruption = None
    if record.result.ok and step.wants("kill", usually=False):
        interruption, retries = interrupt(caller, moment)
        probes += retries
    return attrs.evolve(record, probes=tuple(probes), observations=observations, interruption=interruption)


def _repeats(caller: Caller, moment: Moment, first: bool) -> Iterator[Probe]:
    step, (result, _, after) = moment.record.step, moment.outcomes[0]
    if step.wants("again", usually=first):
        again = caller.afresh("again").call(moment.before.world, result.argv, step.env)
        yield Probe("again", again.result, "before", *unlike(caller.layout, after, again.world))
    declared = result.declared and caller.spec.command_of(result.command).repeatable != "no"
    repeatable = declared and result.ok and result.effect == "write" and not moment.record.damaged
    disturbing = result.effect == "read" and moment.record.changed_state
    if (repeatable or disturbing) and step.wants("repeat", usually=True):
        yield Probe("repeat", caller.call(after, result.argv, step.env).result, "after")


def _twins(caller: Caller, moment: Moment) -> Iterator[Probe]:
    step, before, (result, _, after) = moment.record.step, moment.before, moment.outcomes[0]
    if (before.clean or step.same_as) and step.wants("clean", usually=True):
        start = before.clean or before.world
        clean, differing = caller.call(start, step.same_as or result.argv, step.env), Unlike()
        if not before.damaged and (result.state_changes or clean.result.state_changes):
            starts, ends = (start, before.world), (clean.world, after)
            differing = unlike_twins(caller.layout, starts, ends, _canonical(caller, moment))
        yield Probe("clean", clean.result, "other", *differing)
    if result.ok and step.wants("clone", usually=False):
        yield Probe(
            "clone", caller.call(checked_out(caller, before.world), result.argv, step.env).result, "other"
        )


def _canonical(caller: Caller, moment: Moment) -> Callable[[str], str]:
    """An engine may echo an id as it was spelt."""
    result = moment.outcomes[0].result
    filters = caller.spec.canonical_filters(result.command, result.args) if moment.record.step.same_as else ""
    return lambda word: as_text(refine(filters, word))
