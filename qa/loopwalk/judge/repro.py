"""The self-contained scenario that shows a finding again."""

from collections.abc import Mapping, Sequence

import attrs

from loopwalk.judge.captures import with_captures, without_checks
from loopwalk.model.finding import Finding
from loopwalk.model.step import ScenarioFile, Step
from loopwalk.model.trace import StepRecord


def repro_of(finding: Finding, history: Sequence[StepRecord]) -> ScenarioFile:
    """`history` ends with the finding's own step. Other checks and idle reads are left out."""
    return attrs.evolve(
        scenario_from(history, repro_steps(finding, history)),
        description=finding.title,
        shows=finding.fingerprint,
        oracle=finding.oracle,
        symptom=finding.symptom,
        inputs=finding.inputs,
        others=finding.others,
        recurs="always" if finding.shown == finding.tries else "sometimes" if finding.shown else "never",
    )


def scenario_from(history: Sequence[StepRecord], steps: Mapping[int, Step]) -> ScenarioFile:
    """`steps` are concrete, and by index into `history`. With no value to carry they stay as they are."""
    carried = with_captures(history, steps)
    if [step.capture.keys() for step in carried] == [step.capture.keys() for step in steps.values()]:
        return ScenarioFile(setup=False, literal=True, steps=tuple(steps.values()))
    return ScenarioFile(setup=False, steps=tuple(carried))


def repro_steps(finding: Finding, history: Sequence[StepRecord]) -> dict[int, Step]:
    last, first = len(history) - 1, len(history) - 1 - finding.since
    steps = {
        index: _as_it_went(record, finding.needs if index in (first, last) else ())
        for index, record in enumerate(history)
        if record.needed_later or index in (first, last)
    }
    own = history[last].step
    steps[last] = attrs.evolve(steps[last], upgrade=own.upgrade)
    if controls := [probe.label for probe in history[last].controls]:
        steps[last] = attrs.evolve(steps[last], probes=tuple(dict.fromkeys((*finding.needs, *controls))))
    if finding.scripted:
        steps[last] = attrs.evolve(
            steps[last],
            outcome=own.outcome,
            expect=own.expect,
            capture=own.capture,
            provokes=own.provokes,
            probes=own.probes if own.provokes else steps[last].probes,
        )
    elif own.outcome == "error" or (
        any(call.broke_down for call in history[last].calls) and not own.provokes
    ):
        # What would mend it depends on what the scenario asked for.
        steps[last] = attrs.evolve(steps[last], outcome=own.outcome)
        if history[last].origin:  # after shrinking, its expectations need no longer hold
            steps[last] = attrs.evolve(steps[last], expect=own.expect)
    return steps


def _as_it_went(record: StepRecord, probes: tuple[str, ...]) -> Step:
    step, result = without_checks(record.step, probes), record.result
    if result is None:
        return step
    idle = result.answered and result.effect == "write" and not result.effects
    return attrs.evolve(step, refused=not result.answered, idle=idle)
