"""Walking a scenario's steps in order, carrying captured values forward."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.model.filters import ABSENT
from loopwalk.model.references import References, references_in
from loopwalk.model.step import Step
from loopwalk.model.trace import Captured, Observation, Reading, StepRecord
from loopwalk.scenario.checks import strings_in, templates_in
from loopwalk.scenario.plan import Planned, filled_texts
from loopwalk.scenario.templates import TemplateError, is_template
from loopwalk.walk.driver import Transition, WalkState, advance
from loopwalk.walk.probes import examine


def transitions(
    executor: Executor, steps: Iterable[Planned], names: Mapping[str, Any], start: WalkState | None = None
) -> Iterator[Transition]:
    """A failed step does not end the walk. Only steps that need a value which it did not give are skipped.

    A blocked step does end it, since the later ones would be judged as if it had done its work.
    """
    position = start or WalkState(executor.start)
    known = {"release": executor.engine.release, **names}
    captured: dict[str, Any] = {}
    for planned in steps:
        try:
            step = planned.concrete(known | captured)
        except TemplateError as error:
            why = f"{planned.origin}: {error}".removeprefix(": ")
            yield Transition(
                position, position, StepRecord(planned.step, planned.origin, position.at, skipped=why)
            )
            continue
        if step is None:
            continue
        transition = _taken(
            executor,
            position,
            StepRecord(step, planned.origin, uses=_uses(planned, step, captured), awkward=planned.inputs),
        )
        for name in step.capture:
            known.pop(name, None)
            captured.pop(name, None)
        captured |= {
            value.name: value.value for value in transition.record.captured if value.how == "captured"
        }
        position = transition.after
        yield transition
        if transition.blocked:
            return


def retaken(executor: Executor, transition: Transition) -> Transition:
    """The same step from the same state, with its probes."""
    return examined(executor, _taken(executor, transition.before, transition.record))


def examined(executor: Executor, transition: Transition) -> Transition:
    return attrs.evolve(transition, record=examine(executor, transition))


def _uses(planned: Planned, step: Step, captured: Mapping[str, Any]) -> References:
    if not captured or planned.literal:
        return {}
    templates = [
        *(text for _, text in templates_in(planned.step)),
        *filter(is_template, strings_in(planned.scopes)),
    ]
    names = set(re.findall(r"\w+", " ".join(templates)))
    return references_in(filled_texts(step), {name: captured[name] for name in captured if name in names})


def _taken(executor: Executor, position: WalkState, wanted: StepRecord) -> Transition:
    transition = advance(executor, position, wanted.step, wanted.origin)
    record = attrs.evolve(
        transition.record, uses=wanted.uses, awkward=wanted.awkward or transition.record.awkward
    )
    for name, selector in () if transition.blocked else wanted.step.capture.items():
        try:
            value = transition.select(selector)
        except ValueError as error:
            return attrs.evolve(transition, record=attrs.evolve(record, fault=str(error)))
        if value is ABSENT:
            missing = Observation(
                "expectation", selector, (Reading(selector, False),), test="absent", expected=False
            )
            record = attrs.evolve(record, observations=(*record.observations, missing))
        else:
            record = attrs.evolve(record, captured=(*record.captured, Captured(name, selector, value)))
    return attrs.evolve(transition, record=record)


def walk_branch(executor: Executor, start: WalkState, steps: Iterable[Step]) -> list[StepRecord]:
    """Concrete steps with their probes, one after another."""
    records = []
    for step in steps:
        transition = advance(executor, start, step)
        records.append(examine(executor, transition))
        if transition.blocked:
            break
        start = transition.after
    return records
