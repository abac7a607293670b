"""The public API. Import these names from `loopwalk` itself."""

from loopwalk.errors import HarnessError, InputError
from loopwalk.judge.oracle import PASS, Objection, Oracle, Scene, Unknown, Verdict, Verdicts, oracle
from loopwalk.model.comparisons import (
    describe,
    differences,
    expects,
    general_path,
    leaves,
    passes,
    same,
    show,
)
from loopwalk.model.filters import ABSENT, as_text, is_number
from loopwalk.model.finding import Finding, Severity
from loopwalk.model.globs import matches
from loopwalk.model.invocation import Invocation
from loopwalk.model.result import ENGINE, WORKSPACE, FileChange, Kind, RunResult
from loopwalk.model.selectors import select
from loopwalk.model.trace import Observation, Reading, StepRecord
from loopwalk.mutations import Edit, Link, Mutation, Subject
from loopwalk.runner.walk_api import Walk

__all__ = [
    "ABSENT",
    "ENGINE",
    "PASS",
    "WORKSPACE",
    "Edit",
    "FileChange",
    "Finding",
    "HarnessError",
    "InputError",
    "Invocation",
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
    "as_text",
    "describe",
    "differences",
    "expects",
    "general_path",
    "is_number",
    "leaves",
    "matches",
    "oracle",
    "passes",
    "same",
    "select",
    "show",
]
