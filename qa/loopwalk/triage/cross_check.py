"""Calling the two releases again, where their runs alone cannot tell whether they differ."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple

from loopwalk.execute.executor import Executor
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Case, Finding
from loopwalk.model.release_comparison import CrossCheck, Presence
from loopwalk.model.run import Run
from loopwalk.model.trace import Trace
from loopwalk.runner.bench import Bench
from loopwalk.scenario.plan import Scenario
from loopwalk.triage.changes import Behaviour
from loopwalk.triage.matching import Matching, is_scripted
from loopwalk.triage.replay import Answer, Replay, attempts, scenario_of
from loopwalk.walk.script import transitions

# If both had the defect, each sighting would be on either, so this many on one alone come once in 256 times.
_SIGHTINGS = 8
_MISSES = 10  # in a row, after which it is too rare to tell


class Side(NamedTuple):
    bench: Bench
    run: Run
    scenarios: list[Scenario]


def cross_check(old: Side, new: Side) -> CrossCheck:
    matching = Matching(old.run, new.run)
    with ExitStack() as stack:
        on_old, on_new = (_Asker(side, stack.enter_context(side.bench.calling())) for side in (old, new))
        gone = (group.example for group in matching.only_old())
        changed = {
            one.scenario for found in Behaviour(old.run, new.run).by_command().values() for one in found
        }
        return CrossCheck(
            of_old={one.case: on_old.presence(one, on_new) for one in gone},
            of_new=on_new.presences(matching.only_new(), on_old),
            control=tuple(on_old.walk(one) for one in old.scenarios if one.name in changed),
        )


class _Asker:
    def __init__(self, side: Side, executor: Executor) -> None:
        self._side, self._executor = side, executor

    def walk(self, scenario: Scenario) -> Trace:
        taken = transitions(self._executor, scenario.steps, scenario.file.vars)
        return Trace(scenario.name, tuple(transition.record for transition in taken))

    def presences(self, findings: list[Finding], other: "_Asker") -> dict[Case, Presence]:
        scripted = {finding.case for finding in findings if is_scripted(finding)}
        shortest = {one.case: one for one in sorted(findings, key=lambda one: -one.length)}
        return {case: self.presence(one, other) for case, one in shortest.items() if case not in scripted}

    def presence(self, finding: Finding, other: "_Asker") -> Presence:
        """Whether the other release has this finding of ours."""
        if finding.tries and not finding.shown:
            return Presence.UNSURE
        repro = repro_of(finding, self._side.run.history(finding))
        ours, theirs = (
            attempts(one._side.bench, one._executor, scenario_of(one._side.bench, repro))
            for one in (self, other)
        )
        if finding.depends_on_luck:
            return _by_luck(ours, theirs)
        answers = {Answer.STILL_FAILS: Presence.BOTH, Answer.FIXED: Presence.ALONE}
        return answers.get(next(theirs).answer, Presence.NOT_REACHED)


def _by_luck(ours: Iterator[Replay], theirs: Iterator[Replay]) -> Presence:
    """The two take turns, so that a busy machine favours neither."""
    shown = misses = 0
    checked = False
    for own in ours:
        other = next(theirs, None)
        if other and other.answer is Answer.STILL_FAILS:
            return Presence.BOTH
        checked |= other is not None and other.answer is Answer.FIXED
        shown, misses = (shown + 1, 0) if own.answer is Answer.STILL_FAILS else (shown, misses + 1)
        if shown == _SIGHTINGS:
            return Presence.ALONE if checked else Presence.NOT_REACHED
        if misses == _MISSES:
            break
    return Presence.UNSURE
