"""Calling the two releases again, where their runs alone cannot tell whether they differ."""

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

import attrs

from loopwalk.execute.budget import BudgetTracker
from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import CallCounter, Stopped
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Case, Finding
from loopwalk.model.run import Run, Totals
from loopwalk.model.trace import StepRecord, Trace, Untried
from loopwalk.runner.bench import Bench, Stopwatch
from loopwalk.scenario.plan import Scenario
from loopwalk.triage.changes import Behaviour
from loopwalk.triage.matching import Matching
from loopwalk.triage.replay import Answer, Replay, attempts, scenario_of
from loopwalk.walk.script import transitions

# If both releases had the defect, 8 hits on one and none on the other would happen once in 256 times.
_HITS = 8
_CALLS_TO_CHECK = 10  # at the last step of a repro
_MISSES = 10  # in a row, after which it is too rare to tell


class Presence(Enum):
    """Whether a finding of one release is in the other too."""

    BOTH = auto()
    ALONE = auto()  # the other was checked, and passed
    NOT_REACHED = auto()  # the other does not get as far
    UNSURE = auto()  # it shows too seldom
    UNTRIED = auto()  # the budget ended first


@attrs.frozen
class CrossCheck:
    of_old: dict[Case, Presence] = attrs.field(factory=dict)
    of_new: dict[Case, Presence] = attrs.field(factory=dict)
    control: tuple[Trace, ...] = ()  # a second walk of the old release, where the new one differs from it
    no_control: tuple[str, ...] = ()  # the scenarios whose second walk the budget cut short
    totals: Totals = attrs.field(factory=Totals)


class Release(NamedTuple):
    """What it takes to call one of the two releases again."""

    bench: Bench
    scenarios: list[Scenario]


def cross_check(
    matching: Matching, behaviour: Behaviour, old: Release, new: Release, tracker: BudgetTracker
) -> CrossCheck:
    """What may fail the comparison comes first, in case the budget ends."""
    changed = {change.scenario for changes in behaviour.by_command().values() for change in changes}
    stopwatch, before = Stopwatch(), tracker.calls
    with old.bench.calling() as old_executor, new.bench.calling() as new_executor:
        tracker.cover(old_executor.counter)
        tracker.cover(new_executor.counter)
        on_old = _Replayer(old.bench, old_executor, matching.old)
        on_new = _Replayer(new.bench, new_executor, matching.new)
        of_new = {finding.case: on_new.presence(finding, on_old) for finding in _to_replay(matching)}
        of_old = {group.example.case: on_old.presence(group.example, on_new) for group in matching.only_old}
        control = [on_old.walk(scenario) for scenario in old.scenarios if scenario.name in changed]
    cut = tuple(trace.name for trace in control if trace.untried)
    return CrossCheck(
        of_old, of_new, tuple(control), cut, stopwatch.totals(CallCounter(tracker.calls - before))
    )


def calls_to_replay(old: Run, new: Run) -> int:
    """Roughly what it takes to try the findings of only one run on the other release."""
    lengths = [{finding.case: finding.length for finding in run.findings} for run in (old, new)]
    both = lengths[0] | lengths[1]
    return sum(both[case] + _CALLS_TO_CHECK for case in lengths[0].keys() ^ lengths[1].keys())


def _to_replay(matching: Matching) -> list[Finding]:
    """The shortest of each case that only the new run has, unless the old run was sure to show it."""
    findings = matching.only_new
    settled = {finding.case for finding in findings if matching.had_its_chance(finding)}
    shortest = {finding.case: finding for finding in sorted(findings, key=lambda finding: -finding.length)}
    left = (finding for case, finding in shortest.items() if case not in settled)
    return sorted(left, key=lambda finding: (not finding.fails, finding.intermittent))


class _Replayer:
    def __init__(self, bench: Bench, executor: Executor, run: Run) -> None:
        self._bench, self._executor, self._run = bench, executor, run

    def walk(self, scenario: Scenario) -> Trace:
        """As far as the run went."""
        length = next(len(trace.steps) for trace in self._run.traces if trace.name == scenario.name)
        records: list[StepRecord] = []
        with suppress(Stopped):
            for transition in islice(transitions(self._executor, scenario.steps, scenario.file.vars), length):
                records.append(transition.record)
            return Trace(scenario.name, tuple(records))
        return Trace(scenario.name, tuple(records), untried=Untried(length - len(records)))

    def presence(self, finding: Finding, other: "_Replayer") -> Presence:
        """Whether the other release has this finding of ours."""
        try:
            return self._presence(finding, other)
        except Stopped:
            return Presence.UNTRIED

    def _presence(self, finding: Finding, other: "_Replayer") -> Presence:
        if finding.tries and not finding.shown:
            return Presence.UNSURE
        repro = repro_of(finding, self._run.history(finding))
        ours, theirs = (
            attempts(side._bench, side._executor, scenario_of(side._bench, repro)) for side in (self, other)
        )
        if finding.intermittent:
            return _by_turns(ours, theirs)
        answers = {Answer.STILL_FAILS: Presence.BOTH, Answer.FIXED: Presence.ALONE}
        replay = next(theirs)
        if replay.answer is Answer.COULD_NOT_TELL and self._both_break_down(finding, replay):
            return Presence.BOTH
        return answers.get(replay.answer, Presence.NOT_REACHED)

    def _both_break_down(self, finding: Finding, theirs: Replay) -> bool:
        """On a generated call. Another message, or another line of code, then makes no new defect."""
        is_generated = any(trace.generated for trace in self._run.traces if trace.name == finding.scenario)
        steps = [self._run.history(finding)[-1], *(taken.record for taken in theirs.transitions[-1:])]
        broke = [any(call.broke_down for call in step.calls) for step in steps]
        return is_generated and broke == [True, True]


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
