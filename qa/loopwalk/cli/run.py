"""loopwalk run"""

from pathlib import Path

import click

from loopwalk.cli.finish import Reports, finish, report_options
from loopwalk.cli.options import engine_option, jobs_option, shard_option
from loopwalk.cli.progress import progress
from loopwalk.errors import Exit
from loopwalk.perturb.families import FAMILIES
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options, run_scenarios
from loopwalk.runner.selection import matching
from loopwalk.runner.settings import chosen_target, default_target, names_target, run_settings


@click.command()
@click.argument("words", nargs=-1, metavar="[TARGET] [SCENARIO]...")
@click.option("-k", "expression", metavar="EXPR", help="Only scenarios whose names match, as in pytest.")
@click.option("--perturb", is_flag=True, help="Add twins, canaries, awkward values, races, kills and clones.")
@click.option(
    "--only", type=click.Choice(list(FAMILIES)), multiple=True, help="Perturb with this family alone."
)
@jobs_option
@click.option("--keep", is_flag=True, help="Leave each scenario's last workspace on disk.")
@click.option("--no-cache", is_flag=True, help="Reuse no result from an earlier run.")
@shard_option
@engine_option
@report_options
def command(
    words: tuple[str, ...],
    expression: str | None,
    perturb: bool,
    only: tuple[str, ...],
    jobs: int,
    keep: bool,
    no_cache: bool,
    shard: tuple[int, int] | None,
    engine: Path | None,
    reports: Reports,
) -> Exit:
    """Walk scenarios through the real engine and judge them.

    TARGET is a bundled name or a folder that holds target.toml, with an optional @release.
    SCENARIO is a name or a file. With none, all of the target's are walked.
    """
    settings = run_settings(Path.cwd())
    given, names = (
        (words[0], words[1:]) if words and (names_target(words[0]) or not default_target()) else (None, words)
    )
    families = tuple(name for name in FAMILIES if name in only or (perturb and not only))
    options = Options(families, jobs, settings.memory_mib * 2**20, keep, not no_cache, shard=shard)
    with progress() as listen:
        bench = Bench.open(chosen_target(given), engine, listen)
        scenarios = bench.scenarios(names)
        run = run_scenarios(
            bench, matching(scenarios, expression) if expression else scenarios, options, listen
        )
    return finish(run, bench, reports)
