"""Running a finding again before it is reported."""

from collections.abc import Callable

from loopwalk.execute.executor import Executor
from loopwalk.judge.judge import Judge, demote_unconfirmed
from loopwalk.model.finding import Case, Finding
from loopwalk.model.run import Group
from loopwalk.model.step import ScenarioFile
from loopwalk.scenario.plan import planned_in
from loopwalk.walk.script import examined, retaken, transitions

_LUCKY_TRIES, _LUCKY_SIGHTINGS = 8, 2
_TRIES = 2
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
            if counts[case][0] or finding.depends_on_luck:
                break
    return [
        demote_unconfirmed(one, *counts.get(one.case, (0, 0))) if one.fails else one for one in group.findings
    ]


def times_shown(executor: Executor, judge: Judge, finding: Finding, repro: ScenarioFile) -> tuple[int, int]:
    """In how many of how many tries its repro shows it. Only the steps before the last may be shared.

    A try that the harness could not make is not counted.
    """
    *earlier, last = transitions(executor, planned_in(repro), {})
    history = [examined(executor, transition).record for transition in earlier]
    shown = tries = 0
    if any(record.fault or record.skipped for record in (*history, last.record)):
        return shown, tries
    for attempt in range(_LUCKY_TRIES if finding.depends_on_luck else _TRIES):
        record = retaken(executor.uncached(f"rerun {attempt}"), last).record
        if record.fault:
            continue
        tries += 1
        shown += any(again.group == finding.group for again in judge.latest([*history, record]))
        if shown == (_LUCKY_SIGHTINGS if finding.depends_on_luck else 1):
            break
    return shown, tries
