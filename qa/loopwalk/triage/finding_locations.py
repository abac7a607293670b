"""Where a finding occurred. Its absence from a run means something only if that run went there too."""

from collections.abc import Iterator
from typing import Literal

import attrs

from loopwalk.documents.convert import described
from loopwalk.model.finding import Finding
from loopwalk.model.result import Kind
from loopwalk.model.run import Group, Run
from loopwalk.model.trace import StepRecord


@attrs.frozen
class Location:
    scenario: str = described("The scenario that showed it.", "")
    command: str = described("The command of the step.", "")
    family: str = described("The family of perturbation, if it occurred on a branch.", "")
    mode: Literal["run", "explore"] = described("The kind of run.", "run")


def command_of(record: StepRecord) -> str:
    return record.calls[0].command if record.calls else record.step.action


def location_of(run: Run, finding: Finding) -> Location:
    record = run.own_step(finding)
    if run.mode == "explore":
        return Location(command=command_of(record), mode="explore")
    family = record.branches[finding.branch[0]].family if finding.branch else ""
    return Location(finding.scenario, command_of(record), family)


def locations_of(run: Run, group: Group) -> tuple[Location, ...]:
    """The first for each scenario and family. A run that repeats the walk reaches the others too."""
    first: dict[tuple[str, str], Location] = {}
    for finding in group.findings:
        location = location_of(run, finding)
        first.setdefault((location.scenario, location.family), location)
    return tuple(first[key] for key in sorted(first))


class VisitedLocations:
    """Where a run looked. An exploration does not repeat earlier walks, so it counts as nowhere."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._walked = set(self._places()) if run.mode == "run" else set()

    def could_see(self, oracle: str, location: Location) -> bool:
        inconclusive = any(
            doubt.oracle == oracle and doubt.scenario == location.scenario for doubt in self._run.doubts
        )
        tally = self._run.oracles.get(oracle)
        return tally is not None and tally.checked > 0 and location in self._walked and not inconclusive

    def _places(self) -> Iterator[Location]:
        for trace in self._run.traces:
            # After a step that was not taken, the walk is not in the state that it was meant to be in.
            if trace.steps_left or not all(map(_taken, trace.steps)):
                continue
            for record in filter(_went_as_meant, trace.steps):
                yield Location(trace.name, command_of(record))
                # A location does not tell which branch of its family showed the finding.
                cut = {branch.family for branch in record.branches if not all(map(_taken, branch.steps))}
                cut.update(trace.perturbations_left)
                for family in {branch.family for branch in record.branches} - cut:
                    yield Location(trace.name, command_of(record), family)


def _taken(record: StepRecord) -> bool:
    return not record.fault and not record.skipped


def _went_as_meant(record: StepRecord) -> bool:
    """An engine that refuses everything shows no finding either."""
    worked = (call.answered or call.kind is Kind.SOFT_ERROR for call in record.calls)
    return record.step.outcome != "ok" or record.step.provokes is not None or all(worked)
