"""Running a finding again before it is reported."""

from loopwalk.judge.judge import Judge
from loopwalk.model.finding import Finding
from loopwalk.model.step import ScenarioFile
from loopwalk.walk.caller import Caller
from loopwalk.walk.driver import Position
from loopwalk.walk.script import side_walk

_LUCKY_TRIES = 3
_TRIES = 2


def times_shown(caller: Caller, judge: Judge, finding: Finding, repro: ScenarioFile) -> tuple[int, int]:
    """In how many of how many tries its repro shows it. The steps before the last may be shared.

    A try that the harness could not make is not counted.
    """
    history, position = side_walk(caller, Position(caller.start), repro.steps[:-1])
    shown = tries = 0
    for attempt in range(_LUCKY_TRIES if finding.depends_on_luck else _TRIES):
        records = [*history, *side_walk(caller.afresh(f"rerun {attempt}"), position, repro.steps[-1:])[0]]
        if any(record.fault for record in records):
            continue
        tries += 1
        shown += any(again.group == finding.group for again in judge.latest(records))
        if shown and not finding.depends_on_luck:
            break
    return shown, tries
