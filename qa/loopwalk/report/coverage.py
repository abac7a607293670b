"""What a run tried: which commands, and which mutations against them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, TypeVar, get_args

import attrs

from loopwalk.compare.answers import diff_answers, twin_policy
from loopwalk.model.finding import Doubt, Finding, Severity
from loopwalk.model.masks import Masker
from loopwalk.model.result import RunResult
from loopwalk.model.run import Run
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import StepRecord
from loopwalk.mutations.base import CANARY

T = TypeVar("T", Finding, Doubt)
Spot = tuple[str, int, tuple[int, ...]]  # a scenario, a step, and a place on one of its branches
Effect = Literal["tried", "same", "changed", "smell", "violation"]
_WORST_LAST = get_args(Effect)


def spot_of(finding: Finding) -> Spot:
    return finding.scenario, finding.step, finding.branch


def findings_by_spot(run: Run) -> dict[Spot, list[Finding]]:
    found: dict[Spot, list[Finding]] = {}
    for finding in run.findings:
        found.setdefault(spot_of(finding), []).append(finding)
    return found


def by_step(items: Iterable[T]) -> defaultdict[tuple[str, int], list[T]]:
    """By scenario and step. A branch counts as the step that it starts from."""
    found: defaultdict[tuple[str, int], list[T]] = defaultdict(list)
    for item in items:
        found[item.scenario, item.step].append(item)
    return found


def every_step(run: Run) -> Iterator[tuple[Spot, StepRecord]]:
    """Those of branches too."""
    for trace in run.traces:
        for index, record in enumerate(trace.steps):
            yield (trace.name, index, ()), record
            for number, branch in enumerate(record.branches):
                for inner, step in enumerate(branch.steps):
                    yield (trace.name, index, (number, inner)), step


@attrs.define
class CommandUse:
    declared: bool
    calls: int = 0
    answered: int = 0


def command_use(run: Run) -> dict[str, CommandUse]:
    """Each declared command, and each other one that was called. Probes count."""
    uses = {name: CommandUse(declared=True) for name in run.declarations.commands}
    for _, record in every_step(run):
        for result in (*record.calls, *(probe.result for probe in record.probes)):
            use = uses.setdefault(result.command, CommandUse(declared=False))
            use.calls += 1
            use.answered += result.answered
    return dict(sorted(uses.items()))


@attrs.frozen
class Cell:
    """The worst that one mutation did to one command, and where."""

    effect: Effect
    spot: Spot


def mutation_grid(run: Run) -> dict[str, dict[str, Cell]]:
    """By mutation, then by command. Only a mutation that changed a file is in it."""
    grid: dict[str, dict[str, Cell]] = {}
    for mutation, command, cell in _trials(run):
        row = grid.setdefault(mutation, {})
        if command not in row or _WORST_LAST.index(cell.effect) > _WORST_LAST.index(row[command].effect):
            row[command] = cell
    return dict(sorted(grid.items()))


def _trials(run: Run) -> Iterator[tuple[str, str, Cell]]:
    findings, masker = findings_by_spot(run), Masker.of(run.declarations, twins=True)
    # What a command is blamed for with no mutation at all is not a mutation's doing.
    usual = {
        finding.fingerprint
        for spot, step in every_step(run)
        if not step.mutated
        for finding in findings.get(spot, ())
    }
    canaries: set[str] = set()  # a call lists the mutations before it, but not these
    for spot, record in every_step(run):
        _, _, branch = spot
        if not branch or branch[1] == 0:
            canaries = set()
        if record.result is None:
            canaries |= {mutation.id for mutation in record.mutated if mutation.family == CANARY}
            continue
        here = findings.get(spot, [])
        for canary in canaries:
            yield canary, record.result.command, Cell(_survival(canary, record.result, here), spot)
        if record.mutated:
            cell = Cell(
                _effect(
                    record,
                    [finding for finding in here if finding.fingerprint not in usual],
                    run.declarations,
                    masker,
                ),
                spot,
            )
            yield from ((mutation.id, record.result.command, cell) for mutation in record.mutated)


def _survival(canary: str, result: RunResult, findings: list[Finding]) -> Effect:
    losses = [loss for change in result.changes for loss in change.losses if loss.canary == canary]
    if not losses:
        return "same"
    worst = _worst(findings)
    return "smell" if worst == "violation" and not any(loss.promised for loss in losses) else worst


def _effect(record: StepRecord, findings: list[Finding], spec: TargetSpec, masker: Masker) -> Effect:
    if findings:
        return _worst(findings)
    if (clean := record.control) is None:
        return "tried"
    plain, twin = clean.result, record.results[0]
    answer_differs = diff_answers(plain, twin, masker, twin_policy(spec, record))
    if answer_differs or clean.unlike or len(plain.warnings) != len(twin.warnings):
        return "changed"
    return "tried" if clean.unknown else "same"


def _worst(findings: list[Finding]) -> Effect:
    if any(finding.severity is Severity.VIOLATION for finding in findings):
        return "violation"
    return "smell" if findings else "changed"


def idle_mutations(run: Run) -> tuple[list[str], list[str]]:
    """Of those that scenarios ask for: the ones that changed no file, and the ones that changed no answer."""
    no_file: list[str] = []
    asked: set[str] = set()
    for trace in run.traces:
        for record in trace.steps:
            if record.step.mutate and record.mutated:
                asked |= {mutation.id for mutation in record.mutated if mutation.family != CANARY}
            elif record.step.mutate and not (record.skipped or record.fault):
                no_file.append(f"{record.step.mutate} in {trace.name}")
    grid = mutation_grid(run) if asked else {}
    no_answer = [
        name
        for name in sorted(asked & grid.keys())
        if {cell.effect for cell in grid[name].values()} - {"tried"} == {"same"}
    ]
    return list(dict.fromkeys(no_file)), no_answer
