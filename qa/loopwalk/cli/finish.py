"""What every command does with a Run: hold known findings, save it, show it and write its reports."""

import functools
from collections.abc import Callable
from typing import Any

import attrs
import click

from loopwalk.errors import Exit
from loopwalk.model.run import Run
from loopwalk.runner.bench import Bench


@attrs.frozen
class Reports:
    baseline: bool = True


def report_options(command: Callable[..., Exit]) -> Callable[..., Exit]:
    """Gives the command one argument, `reports`."""

    @click.option("--no-baseline", is_flag=True, help="Hold no finding.")
    @functools.wraps(command)
    def wrapper(no_baseline: bool, **others: Any) -> Exit:
        return command(reports=Reports(not no_baseline), **others)

    return wrapper


def finish(run: Run, bench: Bench, reports: Reports) -> Exit:
    for group in run.groups:
        one = group.example
        click.echo(
            f"{one.severity} {one.oracle} {one.title} x{len(group.findings)} {one.scenario}:{one.step}"
        )
        click.echo(f"    {one.argv}\n    expected {one.expected}\n    seen {one.seen}")
    for doubt in run.doubts:
        click.echo(doubt)
    click.echo(f"{run.verdict} {run.totals}")
    return run.status
