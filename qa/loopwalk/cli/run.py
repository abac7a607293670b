"""loopwalk run"""

from pathlib import Path

import attrs
import click

from loopwalk.cli.finish import Reports, finish, report_options
from loopwalk.cli.options import contain_option, engine_option, shard_option, walk_options
from loopwalk.cli.progress import progress
from loopwalk.errors import Exit
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options, run_scenarios
from loopwalk.runner.selection import matching
from loopwalk.runner.settings import chosen_target, default_target, names_target


@click.command()
@click.argument("words", nargs=-1, metavar="[TARGET] [SCENARIO]...")
@walk_options
@click.option("--keep", is_flag=True, help="Leave each scenario's last workspace on disk.")
@shard_option
@engine_option
@contain_option
@report_options
def command(
    words: tuple[str, ...],
    expression: str | None,
    options: Options,
    keep: bool,
    shard: tuple[int, int] | None,
    engine: Path | None,
    contain: bool,
    reports: Reports,
) -> Exit:
    """Walk scenarios through the real engine and judge them.

    TARGET is a bundled name or a folder that holds target.toml, with an optional @release.
    SCENARIO is a name or a file. With none, all of the target's are walked.
    """
    given, names = None, words
    if words and (names_target(words[0]) or not default_target()):
        given, names = words[0], words[1:]
    options = attrs.evolve(options, keep=keep, shard=shard)
    with progress() as listen:
        bench = Bench.open(chosen_target(given), engine, listen, contain=contain)
        scenarios = bench.scenarios(names)
        if expression:
            scenarios = matching(scenarios, expression)
        bench.advise(listen, perturbs=bool(options.perturb))
        if reports.baseline:
            listen.know_held(bench.engine)
        run = run_scenarios(bench, scenarios, options, listen)
    return finish(run, bench, reports)
