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
        quiet(record.step, finding.needs if index == first else ())
        for index, record in enumerate(history[:last])
        if record.needed_later or index == first
    ]
    own = history[last].step
    final = quiet(own, finding.needs)
    if finding.oracle == EXPECTATION:
        final = attrs.evolve(
            final, outcome=own.outcome, expect=own.expect, capture=own.capture, provokes=own.provokes
        )
        final = attrs.evolve(final, probes=own.probes) if own.provokes else final
    return ScenarioFile(
        description=finding.title, setup=False, literal=True, shows=finding.fingerprint, steps=(*steps, final)
    )


def quiet(step: Step, probes: tuple[str, ...] = ()) -> Step:
    """The step's action alone, with nothing expected of it."""
    step = attrs.evolve(step, at=None, name=None, expect={}, capture={}, provokes=None)
    if step.run is not None or step.parallel is not None:
        return attrs.evolve(step, outcome="any", probes=probes)
    return step
