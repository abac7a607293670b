"""`loopwalk validate`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import click

from loopwalk.cli.ledger import ledger_option, post_outcome
from loopwalk.documents.convert import unstructure
from loopwalk.errors import Exit
from loopwalk.storage import write_atomic
from loopwalk.validate.config import read_config
from loopwalk.validate.repo import find_repo
from loopwalk.validate.results import Report
from loopwalk.validate.run import Validation
from loopwalk.validate.summary import summary, verdict

if TYPE_CHECKING:
    from loopwalk.ledger import Ledger


@click.command("validate")
@click.option("--force", is_flag=True, help="Run the checks even if this tree has passed before.")
@click.option("--all", "every_check", is_flag=True, help="Run every check, whatever changed.")
@click.option("--base", metavar="REF", help="Measure the change from where HEAD left REF.")
@click.option("--jobs", "-j", type=click.IntRange(min=1), metavar="N", help="Run at most N checks at once.")
@click.option(
    "--json",
    "json_file",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Write the report here; - is stdout.",
)
@ledger_option
def command(
    force: bool,
    every_check: bool,
    base: str | None,
    jobs: int | None,
    json_file: Path | None,
    ledger: "Ledger | None",
) -> Exit:
    """Run the checks that a change needs, and certify the contents that passed.

    The change is all work since the branch left the main line, committed or not. Checks are
    [[validate.checks]] in loopwalk.toml, each with `name`, `run` and `paths`.
    """
    repo = find_repo(Path.cwd())
    config = read_config(repo.root)
    to_stdout = json_file == Path("-")
    say = partial(click.echo, err=to_stdout)
    validation = Validation(
        repo, attrs.evolve(config, jobs=jobs or config.jobs), say, force, every_check, base
    )
    report = validation.run()
    for line in summary(report):
        say(line)
    text = json.dumps(unstructure(report), indent=2)
    outputs = [ledger.folder] if ledger and ledger.folder else []
    if to_stdout:
        click.echo(text)
    elif json_file:
        write_atomic(json_file, text + "\n")
        outputs.append(json_file)
    posted = post_outcome(ledger, "phase-outcome", "validate", verdict(report), _outcome(report), repo.root)
    validation.allow_outputs(outputs)
    say(verdict(report))
    return report.status.once_delivered(posted)


def _outcome(report: Report) -> dict[str, object]:
    """No times, log lines or local paths: a ledger may be public, and a repeat should say the same."""
    return {
        "status": report.verdict,
        "warnings": report.warnings,
        "certified": report.certified,
        "base": report.base,
        "results": [
            {
                "kind": result.kind,
                "name": result.name,
                "status": result.status.value,
                "sorted_as": result.sorted_as,
            }
            for result in report.results
        ],
    }
