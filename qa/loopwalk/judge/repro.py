"""The self-contained scenario that shows a finding again."""

from collections.abc import Sequence

import attrs

from loopwalk.judge.judge import EXPECTATION
from loopwalk.model.finding import Finding
from loopwalk.model.step import ScenarioFile, Step
from loopwalk.model.trace import StepRecord


def repro_of(finding: Finding, history: Sequence[StepRecord]) -> ScenarioFile:
    """`history` ends with the finding's own step. Other checks and idle reads are left out."""
    last, first = len(history) - 1, len(history) - 1 - finding.since
    steps = [
        _as_it_went(record, finding.needs if index in (first, last) else ())
        for index, record in enumerate(history)
        if record.needed_later or index in (first, last)
    ]
    if finding.oracle == EXPECTATION:
        own = history[last].step
        steps[-1] = attrs.evolve(
            steps[-1],
            outcome=own.outcome,
            expect=own.expect,
            capture=own.capture,
            provokes=own.provokes,
            probes=own.probes if own.provokes else steps[-1].probes,
        )
    return ScenarioFile(
        description=finding.title,
        setup=False,
        literal=True,
        shows=finding.fingerprint,
        oracle=finding.oracle,
        steps=tuple(steps),
    )


def _as_it_went(record: StepRecord, probes: tuple[str, ...]) -> Step:
    step = quiet(record.step, probes)
    return attrs.evolve(step, refused=True) if record.result and not record.result.answered else step


def quiet(step: Step, probes: tuple[str, ...] = ()) -> Step:
    """The step's action alone, with nothing expected of it."""
    step = attrs.evolve(step, at=None, name=None, expect={}, capture={}, provokes=None, refused=False)
    if step.run is not None or step.parallel is not None:
        return attrs.evolve(step, outcome="any", probes=probes)
    return step
