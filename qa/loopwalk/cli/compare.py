"""loopwalk compare"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import attrs
import click

from loopwalk.cli.finish import Reports, present, report_options
from loopwalk.cli.options import contain_option, walk_options
from loopwalk.cli.progress import progress
from loopwalk.errors import Exit, InputError
from loopwalk.execute.budget import BudgetTracker
from loopwalk.model.run import Run
from loopwalk.runner.bench import Bench
from loopwalk.runner.events import Event, FindingMet, Listener, Notice
from loopwalk.runner.run import Options, run_scenarios, run_side_by_side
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
        least_contained = min(benches, key=lambda bench: bench.engine.spec.contain is not None)
        least_contained.advise(listen, perturbs=bool(options.perturb))  # once at most
        if reports.baseline:
            listen.know_held(benches[1].engine)
        old, new = (
            Release(bench, matching(scenarios, expression) if expression else scenarios)
            for bench, scenarios in zip(benches, scenarios_for(*benches, names), strict=True)
        )
        tracker = BudgetTracker(options.limits)
        runs = []
        for bench, run in zip(benches, _runs(old, new, options, tracker, listen), strict=True):
            if run.interrupted:
                raise KeyboardInterrupt  # half a comparison would call all that is missing a change
            runs.append(held(run, bench.engine.target) if reports.baseline else run)
        listen(Notice("checking what differs"))
        comparison = compare(runs[0], runs[1], (old, new), tracker)
    return present(save_comparison(comparison, project_root()), reports)


def _runs(
    old: Release, new: Release, options: Options, tracker: BudgetTracker, listen: Listener
) -> Iterator[Run]:
    def tell(build: str, event: Event) -> None:
        listen(attrs.evolve(event, build=build) if isinstance(event, FindingMet) else event)

    sides = [(*old, partial(tell, "old")), (*new, partial(tell, "new"))]
    if tracker.limited:
        listen(Notice(f"{old.bench.engine.label} and {new.bench.engine.label}, in turns"))
        yield from run_side_by_side(sides, options, tracker)
        return
    for bench, scenarios, own in sides:
        listen(Notice(bench.engine.label))
        yield run_scenarios(bench, scenarios, options, own)


def _check_same_target(old: Bench, new: Bench) -> None:
    if (old_name := old.engine.target.name) != (new_name := new.engine.target.name):
        raise InputError(
            f"{old_name} and {new_name} are different targets, whose findings never match. "
            "If they are two copies of one, give both the same `name` in target.toml."
        )
