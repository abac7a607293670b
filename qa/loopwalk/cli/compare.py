"""loopwalk compare"""

from pathlib import Path

import click

from loopwalk.cli.finish import Reports, present, report_options
from loopwalk.cli.options import contain_option, walk_options
from loopwalk.cli.progress import progress
from loopwalk.errors import Exit, InputError
from loopwalk.runner.bench import Bench
from loopwalk.runner.events import Notice
from loopwalk.runner.run import Options, run_scenarios
from loopwalk.runner.selection import matching
from loopwalk.settings import project_root
from loopwalk.store.comparison import save_comparison
from loopwalk.triage.baseline import held
from loopwalk.triage.compare_runs import compare
from loopwalk.triage.cross_check import Release
from loopwalk.triage.release_scenarios import scenarios_for

_BUILD = click.Path(path_type=Path)


@click.command()
@click.argument("old_target")
@click.argument("new_target")
@click.argument("names", nargs=-1, metavar="[SCENARIO]...")
@walk_options
@click.option("--engine", type=_BUILD, help="A local build, in place of the new release.")
@click.option("--old-engine", type=_BUILD, help="A local build, in place of the old release.")
@contain_option
@report_options
def command(
    old_target: str,
    new_target: str,
    names: tuple[str, ...],
    expression: str | None,
    options: Options,
    engine: Path | None,
    old_engine: Path | None,
    contain: bool,
    reports: Reports,
) -> Exit:
    """Show what changed between two releases, as in `compare ./qa@1.2 ./qa@1.3`.

    Findings that are new, fixed and unchanged come first, then changes of behaviour by command.
    Only a new violation fails.
    """
    with progress() as listen:
        benches = (
            Bench.open(old_target, old_engine, listen, contain=contain),
            Bench.open(new_target, engine, listen, contain=contain),
        )
        _check_same_target(*benches)
        min(benches, key=lambda bench: bench.engine.spec.contain is not None).advise(listen)  # once at most
        if reports.baseline:
            listen.know_held(benches[1].engine)
        runs, releases = [], []
        for bench, scenarios in zip(benches, scenarios_for(*benches, names), strict=True):
            listen(Notice(bench.engine.label))
            chosen = matching(scenarios, expression) if expression else scenarios
            run = run_scenarios(bench, chosen, options, listen)
            if run.interrupted:
                raise KeyboardInterrupt  # half a comparison would call all that is missing a change
            runs.append(held(run, bench.engine.target) if reports.baseline else run)
            releases.append(Release(bench, chosen))
        listen(Notice("checking what differs"))
        comparison = compare(runs[0], runs[1], (releases[0], releases[1]))
    return present(save_comparison(comparison, project_root()), reports)


def _check_same_target(old: Bench, new: Bench) -> None:
    if (old_name := old.engine.target.name) != (new_name := new.engine.target.name):
        raise InputError(
            f"{old_name} and {new_name} are different targets, whose findings never match. "
            "If they are two copies of one, give both the same `name` in target.toml."
        )
