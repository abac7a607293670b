"""Walking a scenario's steps in order, carrying captured values forward."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from loopwalk.model.filters import ABSENT
from loopwalk.model.references import References, references_in
from loopwalk.model.step import Step
from loopwalk.model.trace import Captured, Observation, Reading, StepRecord
from loopwalk.scenario.checks import strings_in, templates_in
from loopwalk.scenario.plan import Planned, filled_texts
from loopwalk.scenario.templates import TemplateError, is_template
from loopwalk.walk.caller import Caller
from loopwalk.walk.driver import Moment, Position, advance
from loopwalk.walk.probes import examine


def moments(
    caller: Caller, steps: Iterable[Planned], names: Mapping[str, Any], start: Position | None = None
) -> Iterator[Moment]:
    """A failed step does not end the walk. Only steps that need a value which it did not give are skipped."""
    position = start or Position(caller.start)
    known = {"release": caller.engine.release, **names}
    captured: dict[str, Any] = {}
    for planned in steps:
        try:
            step = planned.concrete(known | captured)
        except TemplateError as error:
            why = f"{planned.origin}: {error}".removeprefix(": ")
            yield Moment(
                position, position, StepRecord(planned.step, planned.origin, position.at, skipped=why)
            )
            continue
        if step is None:
            continue
        moment = _taken(
            caller,
            position,
            StepRecord(step, planned.origin, uses=_uses(planned, step, captured), awkward=planned.awkward),
        )
        for name in step.capture:
            known.pop(name, None)
            captured.pop(name, None)
        captured |= {one.name: one.value for one in moment.record.captured if one.how == "captured"}
        position = moment.after
        yield moment


def retaken(caller: Caller, moment: Moment) -> Moment:
    """The same step from the same state, with its probes."""
    return examined(caller, _taken(caller, moment.before, moment.record))


def examined(caller: Caller, moment: Moment) -> Moment:
    return attrs.evolve(moment, record=examine(caller, moment))


def _uses(planned: Planned, step: Step, captured: Mapping[str, Any]) -> References:
    if not captured or planned.literal:
        return {}
    templates = [
        *(text for _, text in templates_in(planned.step)),
        *filter(is_template, strings_in(planned.scopes)),
    ]
    names = set(re.findall(r"\w+", " ".join(templates)))
    return references_in(filled_texts(step), {name: captured[name] for name in captured if name in names})


def _taken(caller: Caller, position: Position, wanted: StepRecord) -> Moment:
    moment = advance(caller, position, wanted.step, wanted.origin)
    record = attrs.evolve(moment.record, uses=wanted.uses, awkward=wanted.awkward or moment.record.awkward)
    for name, selector in wanted.step.capture.items():
        try:
            value = moment.select(selector)
        except ValueError as error:
            return attrs.evolve(moment, record=attrs.evolve(record, fault=str(error)))
        if value is ABSENT:
            missing = Observation(
                "expectation", selector, (Reading(selector, False),), test="absent", expected=False
            )
            record = attrs.evolve(record, observations=(*record.observations, missing))
        else:
            record = attrs.evolve(record, captured=(*record.captured, Captured(name, selector, value)))
    return attrs.evolve(moment, record=record)


def side_walk(caller: Caller, start: Position, steps: Iterable[Step]) -> list[StepRecord]:
    """Concrete steps with their probes, one after another."""
    records = []
    for step in steps:
        moment = advance(caller, start, step)
        records.append(examine(caller, moment))
        start = moment.after
    return records
