"""loopwalk compare"""

from pathlib import Path

import click

from loopwalk.cli.finish import Reports, finish_comparison, report_options
from loopwalk.cli.options import walk_options
from loopwalk.cli.progress import progress
from loopwalk.errors import Exit, InputError
from loopwalk.runner.bench import Bench
from loopwalk.runner.events import Notice
from loopwalk.runner.run import Options, run_scenarios
from loopwalk.runner.selection import matching
from loopwalk.triage.baseline import held
from loopwalk.triage.compare_runs import compare
from loopwalk.triage.cross_check import Side, cross_check
from loopwalk.triage.sides import scenarios_for

_BUILD = click.Path(path_type=Path)


@click.command()
@click.argument("old_target")
@click.argument("new_target")
@click.argument("names", nargs=-1, metavar="[SCENARIO]...")
@walk_options
@click.option("--engine", type=_BUILD, help="A local build, in place of the new release.")
@click.option("--old-engine", type=_BUILD, help="A local build, in place of the old release.")
@report_options
def command(
    old_target: str,
    new_target: str,
    names: tuple[str, ...],
    expression: str | None,
    options: Options,
    engine: Path | None,
    old_engine: Path | None,
    reports: Reports,
) -> Exit:
    """Show what changed between two releases, as in `compare ./qa@1.2 ./qa@1.3`.

    Findings that are new, fixed and unchanged come first, then changes of behaviour by command.
    Only a new violation fails.
    """
    with progress() as listen:
        benches = Bench.open(old_target, old_engine, listen), Bench.open(new_target, engine, listen)
        _check_kinship(*benches)
        sides = []
        for bench, scenarios in zip(benches, scenarios_for(*benches, names), strict=True):
            listen(Notice(bench.engine.label))
            chosen = matching(scenarios, expression) if expression else scenarios
            run = run_scenarios(bench, chosen, options, listen)
            if run.interrupted:
                raise KeyboardInterrupt  # half a comparison would call all that is missing a change
            sides.append(Side(bench, held(run, bench.engine.target) if reports.baseline else run, chosen))
        old, new = sides
        listen(Notice("checking what differs"))
        comparison = compare(old.run, new.run, cross_check(old, new))
    return finish_comparison(comparison, reports)


def _check_kinship(old: Bench, new: Bench) -> None:
    if (one := old.engine.target.name) != (other := new.engine.target.name):
        raise InputError(
            f"{one} and {other} are different targets, whose findings never match. "
            "If they are two copies of one, give both the same `name` in target.toml."
        )
