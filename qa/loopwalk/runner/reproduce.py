"""The one test of whether a finding still shows, for confirming, shrinking and replaying it."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.judge.identity import same_symptom
from loopwalk.judge.judge import Judge, Judgement
from loopwalk.model.finding import Finding, Severity
from loopwalk.model.step import ScenarioFile
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import Trace
from loopwalk.walk.driver import Transition
from loopwalk.walk.script import examined, retaken


@attrs.frozen
class Wanted:
    id: str | None  # None for any violation
    stored: ScenarioFile | None = None  # the repro of an earlier run, whose target may have been edited since
    is_violation: bool = False  # a smell with the same id, such as one that rests on a guess, will not do

    @classmethod
    def of(cls, finding: Finding) -> "Wanted":
        """Which call of a race gets the blame may vary, and its command is part of the fingerprint."""
        id = finding.group if finding.intermittent else finding.fingerprint
        return cls(id, is_violation=finding.severity is Severity.VIOLATION)

    def among(self, findings: Sequence[Finding], last: int, spec: TargetSpec) -> Finding | None:
        """A stored repro may have been edited too, so only there do the earlier steps count."""
        if self.is_violation:
            findings = [finding for finding in findings if finding.severity is Severity.VIOLATION]
        at_end = [finding for finding in findings if finding.step == last]
        for finding in findings if self.stored else at_end:
            if self.id in finding.ids if self.id else finding.fails:
                return finding
        file = self.stored or ScenarioFile()
        candidates = (
            found for found in at_end if found.oracle == file.oracle and found.group not in file.others
        )
        return next((found for found in candidates if same_symptom(file.symptom, found, spec)), None)


class Attempt(NamedTuple):
    transitions: list[Transition]  # with their probes
    judgement: Judgement
    finding: Finding | None  # the wanted one, if it showed


def attempts(
    executor: Executor,
    judge: Judge,
    taken: Sequence[Transition],
    wanted: Wanted,
    purpose: str,
    *,
    fresh: bool = False,
) -> Iterator[Attempt]:
    """Without end. Each takes the last step anew, but for the first, which does so only if `fresh`."""
    earlier = [examined(executor, transition) for transition in taken[:-1]]
    for number in count(fresh):
        last = (
            retaken(executor.uncached(f"{purpose} {number}"), taken[-1])
            if number
            else examined(executor, taken[-1])
        )
        judgement = judge.traces([Trace(purpose, tuple(step.record for step in (*earlier, last)))])
        yield Attempt(
            [*earlier, last], judgement, wanted.among(judgement.findings, len(earlier), executor.spec)
        )
