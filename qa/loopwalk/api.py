"""The public API. Import these names from `loopwalk` itself."""

from loopwalk.errors import HarnessError, InputError
from loopwalk.judge.oracle import PASS, Objection, Oracle, Scene, Unknown, Verdict, Verdicts, oracle
from loopwalk.model.comparisons import describe, differences, expects, leaves, passes, same, show
from loopwalk.model.filters import ABSENT
from loopwalk.model.finding import Finding, Severity
from loopwalk.model.result import FileChange, Kind, RunResult
from loopwalk.model.selectors import select
from loopwalk.model.trace import Observation, Reading, StepRecord
from loopwalk.mutations import Edit, Link, Mutation, Subject
from loopwalk.runner.by_hand import Walk

__all__ = [
    "ABSENT",
    "PASS",
    "Edit",
    "FileChange",
    "Finding",
    "HarnessError",
    "InputError",
    "Kind",
    "Link",
    "Mutation",
    "Objection",
    "Observation",
    "Oracle",
    "Reading",
    "RunResult",
    "Scene",
    "Severity",
    "StepRecord",
    "Subject",
    "Unknown",
    "Verdict",
    "Verdicts",
    "Walk",
    "describe",
    "differences",
    "expects",
    "leaves",
    "oracle",
    "passes",
    "same",
    "select",
    "show",
]
