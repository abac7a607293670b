"""loopwalk compare"""

from pathlib import Path

import attrs
import click

from loopwalk.cli.finish import Reports, present, report_options
from loopwalk.cli.options import contain_option, walk_options, warm_option
from loopwalk.cli.progress import progress
from loopwalk.errors import Exit, InputError
from loopwalk.execute.budget import Limits
from loopwalk.explore.budget import USUAL_SECONDS, Budget, random_seed
from loopwalk.releases.accepted import load_accepted, with_accepted
from loopwalk.releases.check import Checks, check_release
from loopwalk.releases.latest import save_latest
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options
from loopwalk.runner.selection import matching
from loopwalk.settings import project_root
from loopwalk.store.comparison import save_comparison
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
@click.option(
    "--no-upgrade",
    "upgrade",
    flag_value=False,
    default=True,
    help="Do not give either release the files that the other wrote.",
)
@click.option("--explore", is_flag=True, help="Also generate walks, and give each to both releases.")
@click.option("--seed", type=int, help="For --explore. With --calls and one job, it makes the same walks.")
@click.option("--fail-on-change", is_flag=True, help="Fail on a change of behaviour that is not accepted.")
@contain_option
@warm_option
@report_options
def command(
    old_target: str,
    new_target: str,
    names: tuple[str, ...],
    expression: str | None,
    options: Options,
    engine: Path | None,
    old_engine: Path | None,
    upgrade: bool,
    explore: bool,
    seed: int | None,
    fail_on_change: bool,
    contain: bool,
    warm: bool,
    reports: Reports,
) -> Exit:
    """Show what changed between two releases, as in `compare ./qa@1.2 ./qa@1.3`.

    Findings that are new, fixed and unchanged come first, then changes of behaviour by command.
    A new violation fails, such as old data that the new release loses. `./qa@git:REF` builds a commit.
    With no --time or --calls, --explore takes ten minutes.
    """
    if seed is not None and not explore:
        raise InputError("--seed is for generated walks. Add --explore.")
    budget = Budget(seed=random_seed() if seed is None else seed, jobs=options.jobs) if explore else None
    if explore and options.limits == Limits():
        options = attrs.evolve(options, limits=Limits(USUAL_SECONDS))
    with progress() as listen:
        benches = (
            Bench.open(old_target, old_engine, listen, contain=contain),
            Bench.open(new_target, engine, listen, contain=contain),
        )
        _check_same_target(*benches)
        least_contained = min(benches, key=lambda bench: bench.engine.spec.contain is not None)
        least_contained.advise(listen, perturbs=explore or bool(options.perturb))  # once at most
        if reports.baseline:
            listen.know_held(benches[1].engine)
        old, new = (
            Release(bench, matching(scenarios, expression) if expression else scenarios)
            for bench, scenarios in zip(benches, scenarios_for(*benches, names), strict=True)
        )
        accepted = load_accepted(new.bench.engine.target) if reports.baseline else ()
        comparison = check_release(old, new, options, Checks(upgrade, budget, warm, reports.baseline), listen)
    comparison = attrs.evolve(with_accepted(comparison, accepted), fail_on_change=fail_on_change)
    return present(save_latest(save_comparison(comparison, project_root()), project_root()), reports)


def _check_same_target(old: Bench, new: Bench) -> None:
    if (old_name := old.engine.target.name) != (new_name := new.engine.target.name):
        raise InputError(
            f"{old_name} and {new_name} are different targets, whose findings never match. "
            "If they are two copies of one, give both the same `name` in target.toml."
        )
