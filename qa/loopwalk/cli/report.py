"""loopwalk report"""

from pathlib import Path

import click

from loopwalk.cli.finish import Reports, finish_again, present, report_options, target_option
from loopwalk.errors import Exit, InputError
from loopwalk.settings import project_root
from loopwalk.storage import OWN_FOLDER
from loopwalk.store.comparison import comparison_from
from loopwalk.store.record import indented, read_report, run_from
from loopwalk.store.revisit import rejudged, target_of
from loopwalk.store.saved import saved_runs
from loopwalk.triage.baseline import unheld


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--all", "full", is_flag=True, help="Show every group in full, held ones and smells too.")
@click.option("--rejudge", is_flag=True, help="Judge it with today's oracles, masks and baseline.")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of a report, and do nothing else.")
@target_option
@report_options
def command(
    file: Path | None, full: bool, rejudge: bool, schema: bool, target: str | None, reports: Reports
) -> Exit:
    """Render a saved run, or judge it again. No engine is called.

    FILE is a JSON report; by default, the latest run that was saved here. The exit status is its verdict's.
    """
    if schema:
        from loopwalk.report.schema import report_schema

        click.echo(indented(report_schema()))
        return Exit.PASSED
    if target and not rejudge:
        raise click.UsageError("--target is for --rejudge.")
    path = file or _latest()
    data = read_report(path)
    if rejudge:
        run = run_from(data, path)
        found = target_of(run, target)
        status = finish_again(rejudged(run, found), found, reports, full=full)
    elif data["mode"] == "compare" and reports.baseline:
        status = present(comparison_from(data, path), reports, full=full)
    else:
        run = run_from(data, path)
        status = present(run if reports.baseline else unheld(run), reports, full=full)
    # It was the run that was interrupted, and not this command.
    return Exit.INCONCLUSIVE if status is Exit.INTERRUPTED else status


def _latest() -> Path:
    root = project_root()
    if not (paths := saved_runs(root)):
        raise InputError(
            f"no run is saved in {root / OWN_FOLDER}. Make one with `loopwalk run`, or give a FILE."
        )
    return paths[0]
