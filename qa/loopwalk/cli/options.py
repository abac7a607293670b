"""Options that several commands share."""

import functools
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from loopwalk.errors import Exit
from loopwalk.execute.budget import Limits
from loopwalk.model.schedule import EVERY_FAMILY
from loopwalk.runner.bench import all_cores
from loopwalk.runner.run import Options
from loopwalk.runner.settings import run_settings


def _shard(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("write it as I/N, with I from 1 to N, such as 2/4")
    return int(found[1]), int(found[2])


engine_option = click.option(
    "--engine", type=click.Path(path_type=Path), help="A local build, in place of the target's release."
)
contain_option = click.option(
    "--no-contain",
    "contain",
    flag_value=False,
    default=True,
    help="Run the engine with your own rights, whatever the target says.",
)
warm_option = click.option(
    "--no-warm",
    "warm",
    flag_value=False,
    default=True,
    help="Start a new process for every call, where a Node or Python tool could be kept loaded.",
)
jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 256),
    default=all_cores,
    help="Calls at once. By default, one a core.",
)
shard_option = click.option("--shard", metavar="I/N", callback=_shard, help="Do one part of N; see `merge`.")
runs_option = click.option(
    "--run",
    "reports",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A JSON report to look in, in place of the saved runs.",
)


def memory_budget() -> int:
    """In bytes."""
    return run_settings(Path.cwd()).memory_mib * 2**20


def _duration(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    """In seconds."""
    if text is None:
        return None
    found = re.fullmatch(r"(?:([0-9.]+)h)? ?(?:([0-9.]+)m(?:in)?)? ?(?:([0-9.]+)s?)?", text.strip().lower())
    with suppress(ValueError):
        parts = zip(found.groups() if found else (), (3600, 60, 1), strict=False)
        if 0 < (seconds := sum(float(number or 0) * unit for number, unit in parts)) < 1e7:
            return seconds
    raise click.BadParameter("write it like 90s, 10m or 1h30m")


def _calls(_: click.Context, __: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    with suppress(ValueError):
        if 0 < (calls := int(text)) < 1e15:
            return calls
    raise click.BadParameter("write a whole number from 1 up, such as 500")


def budget_options(usual_time: str | None = None) -> Callable[[Callable[..., Exit]], Callable[..., Exit]]:
    """Gives the command `seconds` and `calls`."""
    seconds = click.option(
        "--time",
        "seconds",
        metavar=usual_time or "10m",
        default=usual_time,
        callback=_duration,
        help="Stop after this long.",
    )
    calls = click.option("--calls", metavar="N", callback=_calls, help="Make at most this many engine calls.")
    return lambda command: seconds(calls(command))


def walk_options(command: Callable[..., Exit]) -> Callable[..., Exit]:
    """Gives the command `options`, and `expression` for -k."""

    @click.option("-k", "expression", metavar="EXPR", help="Only scenarios whose names match, as in pytest.")
    @click.option(
        "--perturb", is_flag=True, help="Also vary each step: its arguments, its files, its timing and more."
    )
    @click.option(
        "--only",
        metavar="FAMILY",
        multiple=True,
        help="Perturb with this family alone. `loopwalk list TARGET` names them.",
    )
    @jobs_option
    @click.option("--no-cache", is_flag=True, help="Reuse no result from an earlier run.")
    @budget_options()
    @functools.wraps(command)
    def wrapper(perturb: bool, only: tuple[str, ...], jobs: int, no_cache: bool, **others: Any) -> Exit:
        limits = Limits(others.pop("seconds"), others.pop("calls"))
        families = only or ((EVERY_FAMILY,) if perturb else ())
        return command(
            options=Options(families, jobs, memory_budget(), cache=not no_cache, limits=limits), **others
        )

    return wrapper
