"""What reports say of the work that a budget left undone."""

from collections.abc import Iterator
from typing import Any

from loopwalk.model.run import Run
from loopwalk.model.trace import Trace
from loopwalk.report.blocks import Row, Section
from loopwalk.text import counted, some

_NAMES_SHOWN = 6


def untried_section(run: Run, full: bool, heading: str = "Left untried") -> Section:
    """It has a row for each family at most, so none is left out."""
    advice = "" if run.interrupted else "The budget ended first. Raise --calls or --time to try more."
    return Section("doubt", heading, list(_rows(run, None if full else _NAMES_SHOWN)), advice=advice)


def _rows(run: Run, limit: int | None) -> Iterator[Row]:
    if cut := [trace for trace in run.traces if trace.steps_left]:
        parts = [
            f"{'the last' if trace.steps else 'all'} {trace.steps_left:,} of {trace.name}" for trace in cut
        ]
        yield "steps", some(parts, limit)
        if any(trace.perturbed for trace in cut):
            yield "every family", f"in {some([trace.name for trace in cut], limit)}"
    for family in dict.fromkeys(family for trace in run.traces for family in trace.perturbations_left):
        left = [_commands(trace, family, limit) for trace in run.traces if family in trace.perturbations_left]
        more = len(left) - (limit or len(left))
        yield (
            family,
            "; ".join([*left[:limit], *([f"more in {counted(more, 'scenario')}"] if more > 0 else [])]),
        )
    if run.unconfirmed:
        ids = sorted({finding.group for finding in run.findings if finding.fingerprint in run.unconfirmed})
        yield "reruns", f"of {some(ids, limit)}"


def _commands(trace: Trace, family: str, limit: int | None) -> str:
    begun = {
        record.calls[0].command
        for record in trace.steps
        if record.calls and any(branch.family == family for branch in record.branches)
    }
    names = [f"`{name}`" + " (begun)" * (name in begun) for name in trace.perturbations_left[family]]
    return f"{some(names, limit)} in {trace.name}"


def untried_data(run: Run) -> dict[str, Any]:
    """For a ledger, where a record must stay small: counts, and the summary's own lines."""
    families: dict[str, int] = {}
    for trace in run.traces:
        for family, commands in trace.perturbations_left.items():
            families[family] = families.get(family, 0) + len(commands)
    data = {
        "steps": run.steps_left,
        "perturbations": families,
        "reruns": len(run.unconfirmed),
        "details": [f"{label}: {text}" for label, text in _rows(run, _NAMES_SHOWN)],
    }
    return data if data["details"] else {}
