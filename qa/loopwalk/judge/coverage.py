"""What a run tried: the one source of the counts in the terminal, the page and the JSON report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import attrs

from loopwalk.compare.answers import diff_answers, twin_policy
from loopwalk.model.comparisons import show
from loopwalk.model.finding import Finding, Severity
from loopwalk.model.invocation import AtPoint
from loopwalk.model.masks import Masker
from loopwalk.model.run import CommandUse, MutationTrial, Run
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import StepRecord
from loopwalk.mutations.base import CANARY

Spot = tuple[str, int, tuple[int, ...]]  # a scenario, a step, and a place on one of its branches
Effect = Literal["tried", "same", "changed", "smell", "violation"]
Trials = dict[str, dict[str, MutationTrial]]  # by mutation, then by command

_WORST_LAST = ("tried", "same", "changed")


def spot_of(finding: Finding) -> Spot:
    return finding.scenario, finding.step, finding.branch


def findings_by_spot(run: Run) -> dict[Spot, list[Finding]]:
    found: dict[Spot, list[Finding]] = {}
    for finding in run.findings:
        found.setdefault(spot_of(finding), []).append(finding)
    return found


class Counts:
    """It is given the steps of a run one by one."""

    def __init__(self, spec: TargetSpec) -> None:
        self.commands = {name: CommandUse() for name in spec.commands}
        self.mutations: Trials = {}
        self._spec, self._masker = spec, Masker.of(spec, twins=True)
        self.plain_smells: set[str] = set()  # those that need no mutation are no mutation's doing

    def add(self, steps: Sequence[StepRecord], start: int, findings: Sequence[Finding]) -> None:
        """The steps from `start` on, with the findings that have their indices."""
        for index in range(start, len(steps)):
            self.add_step(steps, index, [finding for finding in findings if finding.step == index])

    def add_step(
        self, steps: Sequence[StepRecord], index: int, findings: Sequence[Finding]
    ) -> list[tuple[str, MutationTrial]]:
        """Gives the mutations that its call met."""
        record = steps[index]
        self._count_calls(record)
        if not record.mutated:
            self.plain_smells.update(
                found.fingerprint for found in findings if found.severity is Severity.SMELL
            )
        if record.result is None:
            return []
        trials = list(self._trials(record, _canaries_before(steps, index), findings))
        for mutation, trial in trials:
            row, command = self.mutations.setdefault(mutation, {}), record.result.command
            row[command] = _worse(row.get(command, trial), trial)
        return trials

    def _count_calls(self, record: StepRecord) -> None:
        for result in (*record.calls, *(probe.result for probe in record.probes)):
            use = self.commands.setdefault(result.command, CommandUse(declared=False))
            if not result.is_sabotaged:
                use.calls += 1
                use.answered += result.answered
            elif isinstance(result.fault, AtPoint) and result.fault.action != "kill":
                use.failed_writes += 1
            else:
                use.kills += 1
        kinds = {probe.label.partition("/")[0] for probe in record.probes}
        for name in {call.command for call in record.calls}:
            use = self.commands[name]
            use.races += record.step.parallel is not None
            use.experiments = tuple(sorted({*use.experiments, *kinds}))

    def _trials(
        self, record: StepRecord, canaries: set[str], findings: Sequence[Finding]
    ) -> Iterator[tuple[str, MutationTrial]]:
        losses = [loss for change in record.results[0].changes for loss in change.losses]
        for canary in sorted(canaries):
            lost = [loss for loss in losses if loss.canary == canary]
            # Canaries are planted together, so the findings of the step are not all about this one.
            own = [found for found in findings if any(show(loss.text) in found.expected for loss in lost)]
            yield (
                canary,
                _trial("changed", own or findings) if lost else MutationTrial("same"),
            )
        if record.mutated:
            effect = self._effect(record)
            own = (
                []
                if effect == "same"
                else [found for found in findings if found.fingerprint not in self.plain_smells]
            )
            yield from ((made.id, _trial(effect, own)) for made in record.mutated)

    def _effect(self, record: StepRecord) -> Literal["tried", "same", "changed"]:
        if (clean := record.control) is None:
            return "tried"
        plain, twin = clean.result, record.results[0]
        answer_differs = diff_answers(plain, twin, self._masker, twin_policy(self._spec, record))
        if answer_differs or clean.unlike or len(plain.warnings) != len(twin.warnings):
            return "changed"
        return "tried" if clean.unknown else "same"


def _canaries_before(steps: Sequence[StepRecord], index: int) -> set[str]:
    """A call lists the other mutations before it, but not these."""
    found: set[str] = set()
    while index and steps[index - 1].step.mutate is not None:
        index -= 1
        found.update(made.id for made in steps[index].mutated if made.family == CANARY)
    return found


def _trial(effect: Literal["tried", "same", "changed"], findings: Sequence[Finding]) -> MutationTrial:
    grave = (finding for finding in findings if finding.severity is Severity.VIOLATION)
    return MutationTrial(
        effect, *(tuple(sorted({found.group for found in some})) for some in (findings, grave))
    )


def _worse(one: MutationTrial, other: MutationTrial) -> MutationTrial:
    effect = max(one.effect, other.effect, key=_WORST_LAST.index)
    groups, violations = {*one.groups, *other.groups}, {*one.violations, *other.violations}
    return MutationTrial(effect, tuple(sorted(groups)), tuple(sorted(violations)))


def worst_trials(parts: Sequence[Trials]) -> Trials:
    joined: Trials = {}
    for mutation, trials in (item for part in parts for item in part.items()):
        row = joined.setdefault(mutation, {})
        row |= {command: _worse(row.get(command, trial), trial) for command, trial in trials.items()}
    return joined


def summed_uses(parts: Sequence[Mapping[str, CommandUse]]) -> dict[str, CommandUse]:
    sums: dict[str, CommandUse] = {}
    for name, use in (item for part in parts for item in part.items()):
        total = sums.setdefault(name, CommandUse(use.declared))
        for key in ("calls", "answered", "kills", "failed_writes", "races"):
            setattr(total, key, getattr(total, key) + getattr(use, key))
        total.experiments = tuple(sorted({*total.experiments, *use.experiments}))
    return sums


class Cell(NamedTuple):
    """The worst that one mutation did to one command."""

    effect: Effect
    spot: Spot | None  # where, if the report has that walk
    group: str = ""


@attrs.frozen
class Coverage:
    commands: dict[str, CommandUse]  # each declared one, and each other that was called
    grid: dict[str, dict[str, Cell]]  # by mutation, then by command; only mutations that changed a file
    is_partial: bool  # an older exploration, which kept no count of the walks that found nothing


def coverage_of(run: Run) -> Coverage:
    counts, findings, explored = Counts(run.declarations), findings_by_spot(run), run.exploration
    is_counted = bool(explored and explored.commands)
    steps = list(_every_step(run, scripted_only=is_counted))
    counts.plain_smells.update(
        finding.fingerprint
        for spot, walk, index in steps
        for finding in findings.get(spot, ())
        if finding.severity is Severity.SMELL and not walk[index].mutated
    )
    spots: dict[tuple[str, str, str], Spot] = {}  # by mutation, command, and group or effect
    for spot, walk, index in steps:
        for mutation, trial in counts.add_step(walk, index, findings.get(spot, ())):
            for key in trial.groups or [trial.effect]:
                spots.setdefault((mutation, walk[index].results[0].command, key), spot)
    commands = summed_uses([counts.commands, explored.commands if explored else {}])
    trials = worst_trials([counts.mutations, explored.mutations if explored else {}])
    # Only what the run reports counts, since a finding of a search may not have shown again.
    groups = {group.id: group.findings for group in run.groups}

    def cell(mutation: str, command: str, trial: MutationTrial) -> Cell:
        def is_grave(group: str) -> bool:
            return group in trial.violations and any(
                found.severity is Severity.VIOLATION for found in groups[group]
            )

        if group := max((group for group in trial.groups if group in groups), key=is_grave, default=""):
            return Cell(
                "violation" if is_grave(group) else "smell", spots.get((mutation, command, group)), group
            )
        return Cell(trial.effect, spots.get((mutation, command, trial.effect)))

    grid = {
        mutation: {command: cell(mutation, command, trial) for command, trial in sorted(row.items())}
        for mutation, row in sorted(trials.items())
    }
    return Coverage(dict(sorted(commands.items())), grid, run.mode == "explore" and not is_counted)


def _every_step(run: Run, *, scripted_only: bool) -> Iterator[tuple[Spot, Sequence[StepRecord], int]]:
    """Those of branches too, each with its walk and its index there."""
    for trace in run.traces:
        if scripted_only and (run.mode == "explore" or trace.generated == "explore"):
            continue
        for index, record in enumerate(trace.steps):
            yield (trace.name, index, ()), trace.steps, index
            for number, branch in enumerate(record.branches):
                for inner in range(len(branch.steps)):
                    yield (trace.name, index, (number, inner)), branch.steps, inner
