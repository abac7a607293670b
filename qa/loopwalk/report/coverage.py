"""What reports say of a run's coverage."""

from collections.abc import Iterator

from loopwalk.judge.coverage import Coverage, coverage_of
from loopwalk.model.run import Exploration, Run
from loopwalk.mutations.base import CANARY
from loopwalk.report.blocks import Row
from loopwalk.text import counted, some

_COMMANDS_OF_A_STEP = 3


def loop_rows(run: Run) -> list[Row]:
    """Each step of the tool's loop, with the commands that the scenarios called there."""
    steps = {point: step.step for step in run.loop for point in step.points}
    calls: dict[str, list[str]] = {step.step: [] for step in run.loop}
    for record in (record for trace in run.traces for record in trace.steps if record.at in steps):
        calls[steps[record.at or ""]] += (f"`{call.command}`" for call in record.calls)
    rows = [
        (
            step,
            f"{counted(len(names), 'call')}: {some(list(dict.fromkeys(names)), _COMMANDS_OF_A_STEP)}"
            if names
            else "no call",
        )
        for step, names in calls.items()
    ]
    return rows if run.mode == "run" and any(calls.values()) else []


def coverage_rows(run: Run, limit: int | None) -> Iterator[Row]:
    coverage = coverage_of(run)
    if run.exploration:
        yield from _exploration_rows(run.exploration, limit)
    if run.mode == "run" and (points := run.points):
        missed = [point for point, calls in points.items() if not calls]
        rest = f"; no call at {some(missed, limit)}" if 0 < len(missed) < len(points) else ""
        yield "points", f"{len(points) - len(missed)} of {len(points)} covered{rest}"
    yield from _command_rows(run, coverage, limit)
    if run.oracles:
        idle = sorted(name for name, tally in run.oracles.items() if not tally.checked)
        rest = f"; none by {some(idle, limit)}" if 0 < len(idle) < len(run.oracles) else ""
        yield "oracles", f"{len(run.oracles) - len(idle)} of {len(run.oracles)} made checks{rest}"
    if off := oracles_off(run):
        yield "oracles", f"turned off by the target: {some(list(off), limit)}"
    yield from _mutation_rows(run, coverage, limit)
    if faults := faults_tried(coverage):
        yield "faults", faults
    if run.holds_not_met:
        holds = counted(run.holds_not_met, "held finding")
        yield "holds", f"this run did not check {holds}; `loopwalk replay ID` tells whether one is fixed"
    reused = []
    if run.totals.reused:
        reused.append(f"{counted(run.totals.reused, 'scenario')} from the cache")
    if run.totals.shared:
        reused.append(f"{counted(run.totals.shared, 'call')} shared within this run")
    if reused:
        yield "reused", ", ".join(reused)


def oracles_off(run: Run) -> dict[str, str]:
    """Each with the reason that the target gives."""
    regrades = run.declarations.oracles.items()
    return {
        name: regrade.reason for name, regrade in regrades if regrade.severity == "off" and not regrade.cause
    }


def faults_tried(coverage: Coverage) -> str:
    uses = coverage.commands.values()
    counts = (
        (sum(use.kills for use in uses), "kill"),
        (sum(use.failed_writes for use in uses), "failed write"),
        (sum(use.races for use in uses), "race"),
    )
    return ", ".join(counted(count, noun) for count, noun in counts if count)


def _command_rows(run: Run, coverage: Coverage, limit: int | None) -> Iterator[Row]:
    uses = coverage.commands
    if uses and not coverage.is_partial:
        uncalled = [name for name, use in uses.items() if not use.calls]
        rest = f"; never called: {some(uncalled, limit)}" if 0 < len(uncalled) < len(uses) else ""
        yield "commands", f"{sum(bool(use.answered) for use in uses.values())} of {len(uses)} answered{rest}"
    if run.exploration and (never := run.exploration.never_succeeded):
        yield "commands", f"never succeeded: {some(never, limit and 2 * limit)}"


def _mutation_rows(run: Run, coverage: Coverage, limit: int | None) -> Iterator[Row]:
    if grid := coverage.grid:
        commands = {command for row in grid.values() for command in row}
        harmful = [
            name for name, row in grid.items() if any(cell.effect == "violation" for cell in row.values())
        ]
        rest = f"; a violation under {some(harmful, limit)}" if harmful else ""
        yield "mutations", f"{len(grid):,} tried on {counted(len(commands), 'command')}{rest}"
    no_file, no_answer = idle_mutations(run, coverage)
    if no_file:
        yield "mutations", f"changed no file, so tested nothing: {some(no_file, limit)}"
    if no_answer:
        yield "mutations", f"changed no answer: {some(no_answer, limit)}"


def idle_mutations(run: Run, coverage: Coverage) -> tuple[list[str], list[str]]:
    """Of those that scenarios ask for: the ones that changed no file, and the ones that changed no answer."""
    no_file: list[str] = []
    asked: set[str] = set()
    for trace in run.traces:
        for record in trace.steps:
            if record.step.mutate and record.mutated:
                asked |= {mutation.id for mutation in record.mutated if mutation.family != CANARY}
            elif record.step.mutate and not (record.skipped or record.fault):
                no_file.append(f"{record.step.mutate} in {trace.name}")
    no_answer = [
        name
        for name in sorted(asked & coverage.grid.keys())
        if {cell.effect for cell in coverage.grid[name].values()} - {"tried"} == {"same"}
    ]
    return list(dict.fromkeys(no_file)), no_answer


def _exploration_rows(exploration: Exploration, limit: int | None) -> Iterator[Row]:
    kept, covered = (
        counted(exploration.corpus, "walk"),
        f"{exploration.covered:,} of {exploration.coverable:,}",
    )
    yield "explored", f"from seed {exploration.seed}; {kept} kept for next time"
    yield "covered", f"{covered} commands, value classes and mutations"
    if exploration.not_warm:
        yield "warm engine", f"off: {exploration.not_warm}"
    if exploration.unreached:
        count = f"{len(exploration.unreached):,} of the checks on a command, options and values"
        yield "not reached", f"{count}: {some(exploration.unreached, limit)}"
