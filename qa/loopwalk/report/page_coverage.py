"""What a run tried and what it never tried, as the page's script reads it."""

from collections.abc import Iterator

from loopwalk.judge.coverage import Coverage, coverage_of
from loopwalk.model.run import Run
from loopwalk.model.target import TargetSpec
from loopwalk.properties.registry import Plugins, load_plugins
from loopwalk.report.coverage import coverage_rows, oracles_off
from loopwalk.report.page_walks import Data, Walks
from loopwalk.report.strength import standing
from loopwalk.text import counted

_REMARKS = {
    "under a kill": ". A write needs none if it saves in one step, or in a search if it saves as another did."
}


def coverage_data(run: Run, walks: Walks, handovers: int | None = None) -> Data:
    """`handovers` are the points at which a comparison tried an upgrade."""
    coverage, built_in = coverage_of(run), load_plugins(None, TargetSpec())
    upgrades = [("upgrades", f"tried at {counted(handovers, 'point')}")] if handovers else []
    return {
        "coverage": [*coverage_rows(run, 12), *upgrades],
        "callsNote": _calls_note(run, coverage),
        "grid": [
            [
                mutation,
                command,
                cell.effect,
                walks.link(cell.spot) if cell.spot else cell.group and f"#findings/{cell.group}",
            ]
            for mutation, row in coverage.grid.items()
            for command, cell in row.items()
        ],
        "commands": [
            [
                name,
                use.declared,
                use.calls,
                use.answered,
                use.kills,
                use.failed_writes,
                use.races,
                use.experiments,
            ]
            for name, use in coverage.commands.items()
        ],
        "oracles": sorted(_oracles(run, built_in)),
        "neverTried": [] if coverage.is_partial else list(_never_tried(run, coverage, built_in, handovers)),
        "idleMutations": _idle_mutations(run, coverage, built_in),
    }


def _calls_note(run: Run, coverage: Coverage) -> str:
    if coverage.is_partial:
        return "This report is from an earlier loopwalk, which counted only the walks that found something."
    used = sum(use.calls for use in coverage.commands.values())
    return (
        f"The walks used {counted(used, 'call')}, probes included. The count at the top is of calls that "
        "were really made: equal calls on equal files are made once, and reruns and shrinking make more."
    )


def _oracles(run: Run, built_in: Plugins) -> Iterator[list[object]]:
    """Each with what it checks, and why it made no check if the target tells."""
    off = oracles_off(run)
    for name in run.oracles.keys() | off.keys():
        tally, oracle = run.oracles.get(name), built_in.oracles.get(name)
        why = off.get(name, "")
        if tally and oracle and not tally.checked and (needs := standing(oracle, run.declarations).why):
            why = f"It needs {needs}."
        counts = [tally.checked, tally.fired, tally.unknown] if tally else [0, 0, 0]
        yield [name, tally.severity.value if tally else "off", *counts, oracle.summary if oracle else "", why]


def _idle_mutations(run: Run, coverage: Coverage, built_in: Plugins) -> list[str]:
    return sorted({*built_in.mutations, *run.declarations.mutations} - coverage.grid.keys())


def _never_tried(
    run: Run, coverage: Coverage, built_in: Plugins, handovers: int | None
) -> Iterator[tuple[str, str]]:
    uses, spec = coverage.commands, run.declarations
    writes = {name: uses[name] for name, command in spec.commands.items() if command.effect == "write"}
    mutated = {command for row in coverage.grid.values() for command in row}
    lists = {
        "commands": [name for name, use in uses.items() if not use.calls],
        "on a mutated file": [name for name in spec.commands if name not in mutated],
        "under a kill": [name for name, use in writes.items() if not use.kills],
        "with a failed write": [name for name, use in writes.items() if not use.failed_writes],
        "in a race": [name for name, use in writes.items() if not use.races],
        "oracles": sorted(
            [*(name for name, tally in run.oracles.items() if not tally.checked), *oracles_off(run)]
        ),
        "mutations": _idle_mutations(run, coverage, built_in),
    }
    yield from (
        (label, ", ".join(names) + _REMARKS.get(label, "")) for label, names in lists.items() if names
    )
    if run.exploration and run.exploration.unreached:
        yield "by the search", ", ".join(run.exploration.unreached)
    if not handovers:
        yield "upgrades", "no other release was given these files; `loopwalk compare` does that"
