"""loopwalk merge"""

from pathlib import Path

import click

from loopwalk.cli.finish import Reports, finish_again, report_options, target_option
from loopwalk.errors import Exit
from loopwalk.store.merge import merged
from loopwalk.store.record import load_run
from loopwalk.store.revisit import target_of


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
@target_option
@report_options
def command(files: tuple[Path, ...], target: str | None, reports: Reports) -> Exit:
    """Join the JSON reports of `run --shard` or `explore --shard` into one run.

    Every shard must be given, once, and all must have tested the same engine. No engine is called.
    """
    run = merged([load_run(file) for file in files], [str(file) for file in files])
    return finish_again(run, target_of(run, target), reports)
