"""loopwalk show"""

import sys
from pathlib import Path

import click

from loopwalk.cli.options import runs_option
from loopwalk.errors import Exit, InputError
from loopwalk.report.blocks import card
from loopwalk.report.terminal import Screen, show
from loopwalk.settings import project_root
from loopwalk.triage.lookup import Runs, as_id


@click.command()
@click.argument("word", metavar="ID")
@runs_option
def command(word: str, reports: tuple[Path, ...]) -> Exit:
    """Print one finding in full, with shell lines that show it.

    ID is a finding's id, from any saved run. No engine is called.
    """
    runs, name = Runs(reports), as_id(word)
    if not (occurrence := runs.find(name) or runs.find(name, former=True)):
        raise InputError(
            f"{name}: no saved run in {project_root()} has this finding. Run it again from here, or give "
            f"a JSON report with --run. A held finding needs no run for `loopwalk replay {name}`. "
            "For a change of behaviour that `compare` listed, use `loopwalk changes`."
        )
    show(Screen.of(sys.stdout, full=True).card(card(occurrence.run, occurrence.group)), sys.stdout)
    return Exit.PASSED
