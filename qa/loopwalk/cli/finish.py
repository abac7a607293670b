"""What every command does with a Run: hold known findings, save it, show it and write its reports."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import click

from loopwalk.cli.ledger import ledger_option, post_outcome
from loopwalk.documents.convert import ShapeError, structure
from loopwalk.errors import Exit
from loopwalk.model.release_comparison import Comparison, Outcome
from loopwalk.model.run import Run
from loopwalk.report.blocks import Summary
from loopwalk.report.deliver import STDOUT, Outputs, add_to_step_summary, renderers
from loopwalk.report.posted import ledger_body
from loopwalk.report.summary import summarize
from loopwalk.report.terminal import Screen, show
from loopwalk.settings import project_root
from loopwalk.stamp import Stamp
from loopwalk.store.saved import save_run
from loopwalk.text import printable, warn_on_stderr
from loopwalk.triage.baseline import held, unheld

if TYPE_CHECKING:
    from loopwalk.ledger import Ledger
    from loopwalk.runner.bench import Bench
    from loopwalk.target.load import Target

_FORMATS = {
    "json": "Write the whole run as JSON. For any report, - is standard output.",
    "html": "Write a page that works offline.",
    "junit": "Write JUnit XML, with a case for each step.",
    "markdown": "Write the summary as Markdown.",
}

target_option = click.option(
    "--target", metavar="TARGET", help="Where the run's target is now, if it has moved."
)


@attrs.frozen
class Reports:
    baseline: bool = True
    outputs: Outputs = attrs.field(factory=Outputs)
    ledger: "Ledger | None" = None


def report_options(command: Callable[..., Exit]) -> Callable[..., Exit]:
    """Gives the command one argument, `reports`. A path that cannot be written is refused at once."""

    @click.option("--no-baseline", is_flag=True, help="Ignore held/, so that known findings fail too.")
    @ledger_option
    @functools.wraps(command)
    def wrapper(no_baseline: bool, ledger: "Ledger | None", **others: Any) -> Exit:
        outputs = Outputs(**{name: others.pop(name) for name in _FORMATS})
        return command(reports=Reports(not no_baseline, outputs, ledger), **others)

    for name, doc in reversed(_FORMATS.items()):
        click.option(f"--{name}", metavar="FILE", type=click.Path(path_type=Path), help=doc)(wrapper)
    return wrapper


def finish(run: Run, bench: "Bench", reports: Reports) -> Exit:
    run = held(run, bench.engine.target) if reports.baseline else run
    return present(save_run(run, project_root()), reports)


def finish_again(run: Run, target: "Target | None", reports: Reports, *, full: bool = False) -> Exit:
    """For a run that was read from files, whose target may be on another machine."""
    if not reports.baseline:
        run = unheld(run)
    elif target:
        run = held(run, target)
    else:
        location = run.provenance.engine.location
        warn_on_stderr(f"there is no target in {location}, so its baseline was not read. Give --target.")
    return present(save_run(run, project_root()), reports, full=full)


def present(outcome: Outcome, reports: Reports, *, full: bool = False) -> Exit:
    """Show a run or a comparison as it is, write its reports and post it."""
    summary, formats = summarize(outcome, full=full), renderers(outcome, full=full)
    stream = sys.stderr if reports.outputs.takes_stdout else sys.stdout
    show(Screen.of(stream, full=full).text(summary), stream)
    add_to_step_summary(formats["markdown"])
    written = reports.outputs.write(formats)
    if written and (page := reports.outputs.html) and page not in STDOUT:
        show(f"The page is at {printable(str(page))}\n", stream)
    posted = _post(summary, outcome, reports)
    return outcome.status.once_delivered(written and posted)


def _post(summary: Summary, outcome: Outcome, reports: Reports) -> bool:
    run = outcome.new if isinstance(outcome, Comparison) else outcome
    if reports.ledger is None or run.interrupted:
        return True
    try:
        suite = structure(run.provenance.suite, Stamp, unknown_keys=True)
    except ShapeError:
        suite = Stamp("unknown")
    headline = f"{summary.title} {summary.verdict}: {summary.detail}"
    return post_outcome(reports.ledger, "qa-report", "qa", headline, ledger_body(outcome), suite)
