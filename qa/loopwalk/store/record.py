"""The JSON report: a whole Run, with a few derived keys for readers who have no loopwalk."""

import json
import math
from pathlib import Path
from typing import Any

import attrs

from loopwalk.documents.convert import ShapeError, spell, structure, unstructure
from loopwalk.documents.read import read_text
from loopwalk.errors import InputError
from loopwalk.judge.coverage import coverage_of
from loopwalk.model.run import Group, Run
from loopwalk.model.tables import Table, spec_class
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import StepRecord
from loopwalk.store.upgrade import upgraded, with_harms
from loopwalk.target.plugins import spec_class_with

FORMAT = 1
MAX_REPORT_BYTES = 2**30
_ERRORS_SHOWN = 5
_LONG_LISTS = {"steps", "scenarios"}
_LEADING_KEYS = ("mode", "provenance", "totals", "oracles")


def as_json(run: Run) -> str:
    return json_text(as_data(run))


def as_data(run: Run) -> dict[str, Any]:
    data = unstructure(run) | {"declarations": unstructure(run.declarations)}  # with the properties' tables
    scenarios = data.pop("traces")
    for trace, scenario in zip(run.traces, scenarios, strict=True):
        scenario["steps"] = [
            _step_summary(record) | step for record, step in zip(trace.steps, scenario["steps"], strict=True)
        ]
    return {
        "format": FORMAT,
        "verdict": run.verdict,
        **{key: data.pop(key) for key in _LEADING_KEYS},
        "points": run.points,
        "coverage": _coverage_summary(run),
        "groups": [group_summary(group) for group in run.groups],
        "reruns": {group: list(counts) for group, counts in run.reruns.items()},
        **data,
        "scenarios": scenarios,
    }


def _coverage_summary(run: Run) -> dict[str, Any]:
    coverage = coverage_of(run)
    return {
        "commands": {name: unstructure(use) for name, use in coverage.commands.items()},
        "mutations": {
            mutation: {command: cell.effect for command, cell in row.items()}
            for mutation, row in coverage.grid.items()
        },
    }


def _step_summary(record: StepRecord) -> dict[str, Any]:
    result = record.result
    return {"at": record.at, "argv": result and list(result.argv), "kind": result and result.kind.value}


def group_summary(group: Group) -> dict[str, Any]:
    example = group.example
    return {
        "group": group.id,
        "oracle": example.oracle,
        "severity": example.severity.value,
        "harm": example.harm,
        "title": example.title,
        "held": example.held,
        "count": len(group.findings),
        "fingerprint": example.fingerprint,
    }


def json_text(data: object) -> str:
    """Strict ASCII JSON with a line for each finding and step, which `grep` and `diff` can work on."""
    return _laid_out(data, "", 2) + "\n"


def _laid_out(data: object, indent: str, levels: int) -> str:
    inner = indent + " "
    if isinstance(data, dict) and data and (levels > 0 or _LONG_LISTS & data.keys()):
        lines = [
            f"{json.dumps(key)}: {_laid_out(value, inner, _below(key, levels))}"
            for key, value in data.items()
        ]
        return "{\n" + ",\n".join(inner + line for line in lines) + f"\n{indent}}}"
    if isinstance(data, list) and data and levels > 0:
        return "[\n" + ",\n".join(inner + _laid_out(item, inner, 0) for item in data) + f"\n{indent}]"
    return compact(data)


def _below(key: str, levels: int) -> int:
    return 1 if key in _LONG_LISTS else levels - 1


def compact(data: object, *, ascii_only: bool = True) -> str:
    try:
        return json.dumps(data, allow_nan=False, ensure_ascii=ascii_only)
    except ValueError:
        return json.dumps(_finite(data), ensure_ascii=ascii_only)


def indented(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False)


def _finite(data: object) -> object:
    """JSON has no NaN or infinity, so each is kept as its name."""
    if isinstance(data, dict):
        return {key: _finite(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_finite(item) for item in data]
    return json.dumps(data) if isinstance(data, float) and not math.isfinite(data) else data


def load_run(path: Path) -> Run:
    """Raises InputError if the file is not the JSON report of a run."""
    return run_from(read_report(path), path)


def read_report(path: Path) -> dict[str, Any]:
    advice = "Give a file that --json wrote, or one from .loopwalk/runs."
    try:
        data = json.loads(read_text(path, MAX_REPORT_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}. {advice}") from None
    if not isinstance(data, dict) or not {"format", "verdict", "mode"} <= data.keys():
        raise InputError(f"{path}: not the report of a run. {advice}")
    if data["format"] != FORMAT:
        raise InputError(f"{path}: format: this loopwalk reads format {FORMAT}. Upgrade loopwalk.")
    return data


def run_from(data: dict[str, Any], path: Path) -> Run:
    if data.get("mode") == "compare":
        raise InputError(
            f"{path}: this is a comparison, which can only be rendered. Give the report of one run."
        )
    fields = {"traces" if key == "scenarios" else key: value for key, value in data.items()}
    try:
        run = structure(with_harms(fields), Run, unknown_keys=True)
        run = upgraded(attrs.evolve(run, declarations=_declarations(data["declarations"])))
    except ShapeError as error:
        errors = [f"{spell(place)}: {why}".replace("traces", "scenarios", 1) for place, why in error.errors]
    else:
        if not (errors := _impossible(run, data["findings"])):
            return run
    raise InputError(
        *(f"{path}: {problem}" for problem in errors[:_ERRORS_SHOWN]),
        "The report was edited, or another version of loopwalk wrote it. Make the run again.",
    )


def _declarations(data: dict[str, Any]) -> TargetSpec:
    """A table of a plugin that is not installed is kept as plain data."""
    installed = spec_class_with()
    names = (name for name, table in data.items() if isinstance(table, dict) and name.isidentifier())
    others = (Table[Any](name, Any, "") for name in names if not hasattr(installed, name))
    return structure(data, spec_class((*installed.tables, *others)), unknown_keys=True)


def _impossible(run: Run, stored: list[dict[str, Any]]) -> list[str]:
    steps = {trace.name: trace.steps for trace in run.traces}
    errors = []
    if run.shard is not None and not (len(run.shard) == 2 and 1 <= run.shard[0] <= run.shard[1] < 10**6):
        errors.append("shard: expected [I, N], with I from 1 to N")
    for index, finding in enumerate(stored):  # in the order of the file
        try:
            record = steps[finding["scenario"]][finding["step"]]
            if finding.get("branch"):
                branch, inner = finding["branch"]
                record.branches[branch].steps[inner]
        except (LookupError, ValueError):
            errors.append(f"findings[{index}]: it names a step that the report does not contain")
    return errors
