"""Calling the two releases again, where their runs alone cannot tell whether they differ."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Case, Finding
from loopwalk.model.run import Run
from loopwalk.model.trace import Trace
from loopwalk.runner.bench import Bench
from loopwalk.scenario.plan import Scenario
from loopwalk.triage.changes import Behaviour
from loopwalk.triage.matching import Matching, is_scripted
from loopwalk.triage.replay import Answer, Replay, attempts, scenario_of
from loopwalk.walk.script import transitions

# If both releases had the defect, 8 hits on one and none on the other would happen once in 256 times.
_HITS = 8
_MISSES = 10  # in a row, after which it is too rare to tell


class Presence(Enum):
    """Whether a finding of one release is in the other too."""

    BOTH = auto()
    ALONE = auto()  # the other was checked, and passed
    NOT_REACHED = auto()  # the other does not get as far
    UNSURE = auto()  # it shows too seldom


@attrs.frozen
class CrossCheck:
    of_old: dict[Case, Presence] = attrs.field(factory=dict)
    of_new: dict[Case, Presence] = attrs.field(factory=dict)
    control: tuple[Trace, ...] = ()  # a second walk of the old release, where the new one differs from it


class Release(NamedTuple):
    """What it takes to call one of the two releases again."""

    bench: Bench
    scenarios: list[Scenario]


def cross_check(matching: Matching, behaviour: Behaviour, old: Release, new: Release) -> CrossCheck:
    changed = {change.scenario for changes in behaviour.by_command().values() for change in changes}
    with old.bench.calling() as old_executor, new.bench.calling() as new_executor:
        on_old = _Replayer(old.bench, old_executor, matching.old)
        on_new = _Replayer(new.bench, new_executor, matching.new)
        gone = (group.example for group in matching.only_old)
        return CrossCheck(
            of_old={finding.case: on_old.presence(finding, on_new) for finding in gone},
            of_new=on_new.presences(matching.only_new, on_old),
            control=tuple(on_old.walk(scenario) for scenario in old.scenarios if scenario.name in changed),
        )


class _Replayer:
    def __init__(self, bench: Bench, executor: Executor, run: Run) -> None:
        self._bench, self._executor, self._run = bench, executor, run

    def walk(self, scenario: Scenario) -> Trace:
        taken = transitions(self._executor, scenario.steps, scenario.file.vars)
        return Trace(scenario.name, tuple(transition.record for transition in taken))

    def presences(self, findings: list[Finding], other: "_Replayer") -> dict[Case, Presence]:
        scripted = {finding.case for finding in findings if is_scripted(finding)}
        shortest = {
            finding.case: finding for finding in sorted(findings, key=lambda finding: -finding.length)
        }
        return {
            case: self.presence(finding, other) for case, finding in shortest.items() if case not in scripted
        }

    def presence(self, finding: Finding, other: "_Replayer") -> Presence:
        """Whether the other release has this finding of ours."""
        if finding.tries and not finding.shown:
            return Presence.UNSURE
        repro = repro_of(finding, self._run.history(finding))
        ours, theirs = (
            attempts(side._bench, side._executor, scenario_of(side._bench, repro)) for side in (self, other)
        )
        if finding.intermittent:
            return _by_turns(ours, theirs)
        answers = {Answer.STILL_FAILS: Presence.BOTH, Answer.FIXED: Presence.ALONE}
        return answers.get(next(theirs).answer, Presence.NOT_REACHED)


def _by_turns(ours: Iterator[Replay], theirs: Iterator[Replay]) -> Presence:
    """For a nondeterministic finding. The releases take turns, so that a busy machine favours neither."""
    shown = misses = 0
    checked = False
    for own in ours:
        other = next(theirs, None)
        if other and other.answer is Answer.STILL_FAILS:
            return Presence.BOTH
        if other and other.has_fault:
            return Presence.NOT_REACHED
        checked |= other is not None and other.answer is Answer.FIXED
        shown, misses = (shown + 1, 0) if own.answer is Answer.STILL_FAILS else (shown, misses + 1)
        if shown == _HITS:
            return Presence.ALONE if checked else Presence.NOT_REACHED
        if misses == _MISSES:
            break
    return Presence.UNSURE
