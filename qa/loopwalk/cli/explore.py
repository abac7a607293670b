"""loopwalk explore"""

import re
from pathlib import Path

import click

from loopwalk.cli.finish import Reports, finish, report_options
from loopwalk.cli.options import (
    budget_options,
    contain_option,
    engine_option,
    jobs_option,
    memory_budget,
    shard_option,
    warm_option,
)
from loopwalk.cli.progress import progress
from loopwalk.errors import Exit, InputError
from loopwalk.explore import Budget, explore
from loopwalk.explore.budget import USUAL_SECONDS, random_seed
from loopwalk.runner.bench import Bench
from loopwalk.runner.settings import chosen_target
from loopwalk.settings import project_root
from loopwalk.storage import OWN_FOLDER


@click.command()
@click.argument("target", required=False)
@budget_options()
@click.option("--seed", type=int, help="With --calls and one job, the same seed makes the same walks.")
@jobs_option
@shard_option
@click.option(
    "--out", type=click.Path(path_type=Path, file_okay=False), help="The folder for repros and the corpus."
)
@engine_option
@contain_option
@warm_option
@report_options
def command(
    target: str | None,
    seconds: float | None,
    calls: int | None,
    seed: int | None,
    jobs: int,
    shard: tuple[int, int] | None,
    out: Path | None,
    engine: Path | None,
    contain: bool,
    warm: bool,
    reports: Reports,
) -> Exit:
    """Generate walks that nobody wrote, and shrink what breaks.

    Shrinking comes out of --time and --calls. With neither, it takes ten minutes.
    """
    if seed is None:
        seed = 0 if shard else random_seed()  # shards must agree on the tasks that they divide
    if seconds is None and calls is None:
        seconds = USUAL_SECONDS
    budget = Budget(seconds, calls, seed, jobs, shard, memory_budget(), warm)
    with progress() as listen:
        bench = Bench.open(chosen_target(target), engine, listen, contain=contain)
        name = re.sub(r"[^\w-]", "-", bench.engine.target.name)
        folder = out or project_root() / OWN_FOLDER / "explore" / name
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}. Give another folder with --out.") from None
        bench.advise(listen, perturbs=True)
        if reports.baseline:
            listen.know_held(bench.engine)
        run = explore(bench, budget, folder, listen)
    return finish(run, bench, reports)
