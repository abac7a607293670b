"""Walking a scenario's steps in order, carrying captured values forward."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from loopwalk.model.filters import ABSENT
from loopwalk.model.step import Step
from loopwalk.model.trace import Observation, Reading, StepRecord
from loopwalk.scenario.plan import Planned
from loopwalk.scenario.templates import TemplateError
from loopwalk.walk.caller import Caller
from loopwalk.walk.driver import Moment, Position, advance
from loopwalk.walk.probes import examine


def moments(
    caller: Caller, steps: Iterable[Planned], names: Mapping[str, Any], start: Position | None = None
) -> Iterator[Moment]:
    """A failed step does not end the walk. Only steps that need a value which it did not give are skipped."""
    position = start or Position(caller.start)
    known = {"release": caller.engine.release, **names}
    for planned in steps:
        try:
            step = planned.concrete(known)
        except TemplateError as error:
            skipped = StepRecord(
                planned.step, planned.origin, position.at, skipped=f"{planned.origin}: {error}"
            )
            yield Moment(position, position, skipped)
            continue
        if step is not None:
            moment = _captured(advance(caller, position, step, planned.origin), known)
            position = moment.after
            yield moment


def _captured(moment: Moment, known: dict[str, Any]) -> Moment:
    record = moment.record
    for name, selector in record.step.capture.items():
        known.pop(name, None)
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
            known[name] = value
    return attrs.evolve(moment, record=record)


def side_walk(caller: Caller, start: Position, steps: Iterable[Step]) -> tuple[list[StepRecord], Position]:
    """Concrete steps with their probes, one after another."""
    records = []
    for step in steps:
        moment = advance(caller, start, step)
        records.append(examine(caller, moment))
        start = moment.after
    return records, start
