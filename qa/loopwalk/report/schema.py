"""The JSON Schema of the report, made from the records that it holds."""

from typing import Any, Literal

import attrs

from loopwalk.documents.schema import Schema, schema_of
from loopwalk.judge.coverage import Effect
from loopwalk.model.finding import Severity
from loopwalk.model.release_comparison import BehaviourChange, NotRun
from loopwalk.model.result import Kind
from loopwalk.model.run import CommandUse, Run, Totals


@attrs.frozen
class GroupSummary:
    """Findings with one likely cause. `fingerprint` is that of the shortest."""

    group: str
    oracle: str
    severity: Severity
    title: str
    held: bool
    count: int
    fingerprint: str


@attrs.frozen
class ComparisonPart:
    """Only from `compare`. The rest of the report is then the new run's, but for `verdict` and `totals`."""

    new: tuple[GroupSummary, ...]
    fixed: tuple[GroupSummary, ...]
    unchanged: tuple[GroupSummary, ...]
    unchecked: tuple[GroupSummary, ...]
    changes: dict[str, tuple[BehaviourChange, ...]]
    not_run: tuple[NotRun, ...]
    compared: int
    new_totals: Totals
    old: Any
    untried: tuple[str, ...] = ()
    undecided: int = 0
    checking: Totals | None = None
    going_back: tuple[GroupSummary, ...] = ()
    handovers: int | None = None
    walks: int = 0
    unfinished: str = ""
    unconfirmed: int = 0
    fail_on_change: bool = False


@attrs.frozen
class CoverageSummary:
    """What the run tried. `mutations` has the worst effect of each on each command that met it."""

    commands: dict[str, CommandUse]
    mutations: dict[str, dict[str, Effect]]


@attrs.frozen
class _Derived:
    format: Literal[1]
    verdict: Literal["passed", "failed", "inconclusive"]
    mode: Literal["run", "explore", "compare"]
    points: dict[str, int]
    groups: tuple[GroupSummary, ...]
    reruns: dict[str, tuple[int, ...]] = attrs.field(factory=dict)
    comparison: ComparisonPart | None = None
    coverage: CoverageSummary | None = None


def report_schema() -> Schema:
    run, derived = schema_of(Run, title="loopwalk report"), schema_of(_Derived)
    definitions = run["definitions"] | derived["definitions"]
    properties = run["properties"] | derived["properties"]
    properties["scenarios"] = properties.pop("traces")
    properties["declarations"] = {"type": "object", "description": "The target, as in target.schema.json."}
    definitions["Step"] = {"type": "object", "description": "A step, as in scenario.schema.json."}
    definitions["ComparisonPart"]["properties"]["old"] = {"$ref": "#"}
    definitions["Finding"]["required"] += ["held", "repro"]
    definitions["Totals"]["required"] = ["calls"]
    definitions["Tally"]["required"] += ["checked", "fired"]
    _add_step_summary(definitions)
    required = ["scenarios" if key == "traces" else key for key in (*derived["required"], *run["required"])]
    schema: Schema = run | {
        "properties": properties,
        "required": list(dict.fromkeys(required)),
        "definitions": {},
    }
    schema["definitions"] = dict(sorted(_used(schema, definitions, {}).items()))
    # Keys may be added within a format, so a reader must not refuse what it does not know.
    for record in (schema, *schema["definitions"].values()):
        record.pop("additionalProperties", None)
    return schema


def _add_step_summary(definitions: dict[str, Schema]) -> None:
    summary = {
        "required": ["at", "argv", "kind"],
        "properties": {
            "argv": {
                "type": ["array", "null"],
                "items": {"type": "string"},
                "description": "Of a `run` step.",
            },
            "kind": {"enum": [*(kind.value for kind in Kind), None]},
        },
    }
    steps = definitions["Trace"]["properties"]["steps"]
    steps["items"] = {"allOf": [steps["items"], summary]}


def _used(part: object, definitions: dict[str, Schema], found: dict[str, Schema]) -> dict[str, Schema]:
    """The definitions that `part` refers to, at any remove."""
    if isinstance(part, dict):
        name = part.get("$ref", "").rpartition("/")[2]
        if name in definitions and name not in found:
            found[name] = definitions[name]
            _used(found[name], definitions, found)
        _used(list(part.values()), definitions, found)
    elif isinstance(part, list):
        for inner in part:
            _used(inner, definitions, found)
    return found
