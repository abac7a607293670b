"""Running a finding again before it is reported."""

from collections.abc import Callable
from itertools import islice

from loopwalk.execute.executor import Executor
from loopwalk.judge.judge import Judge, demote_unconfirmed
from loopwalk.model.finding import Case, Finding
from loopwalk.model.run import Group
from loopwalk.model.step import ScenarioFile
from loopwalk.runner.reproduce import Wanted, attempts
from loopwalk.scenario.plan import planned_in
from loopwalk.walk.script import transitions

# The most tries, and in how many of them it must show.
_DETERMINISTIC, _NONDETERMINISTIC = (2, 1), (8, 2)
_MEMBERS_TRIED = 3


def confirmed(rerun: Callable[[Finding], tuple[int, int]], group: Group) -> list[Finding]:
    """Its findings, once each case was run again. One that is held must not decide for one that is new."""
    members: dict[Case, list[Finding]] = {}
    for finding in group.findings:
        if finding.fails:
            members.setdefault(finding.case, []).append(finding)
    counts: dict[Case, tuple[int, int]] = {}
    for case in sorted(members, key=lambda case: len(case.inputs)):
        if any(shown and plainer.includes(case) for plainer, (shown, _) in counts.items()):
            continue
        # If the shortest example does not show again, another may.
        for finding in members[case][:_MEMBERS_TRIED]:
            counts[case] = rerun(finding)
            if counts[case][0] or finding.intermittent:
                break
    return [
        demote_unconfirmed(finding, *counts.get(finding.case, (0, 0))) if finding.fails else finding
        for finding in group.findings
    ]


def times_shown(executor: Executor, judge: Judge, finding: Finding, repro: ScenarioFile) -> tuple[int, int]:
    """In how many of how many tries its repro shows it. Only the steps before the last may be shared.

    A try that the harness could not make is not counted.
    """
    taken = list(transitions(executor, planned_in(repro), {}))
    most, enough = _NONDETERMINISTIC if finding.intermittent else _DETERMINISTIC
    shown = tries = 0
    for attempt in islice(attempts(executor, judge, taken, Wanted.of(finding), "rerun", fresh=True), most):
        if not any(step.record.fault or step.record.skipped for step in attempt.transitions):
            tries += 1
            shown += attempt.finding is not None
        if shown == enough:
            break
    return shown, tries
