"""Conditions on a step's calls and files that are true while a defect shows.

An objection may carry some, so that an exported shell script can test for the defect itself. Join them with
`&`, `|` and `~`. A call is a RunResult of the step or of one of its probes.
"""

import json
import re
from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

import attrs

from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import as_text
from loopwalk.model.result import FileChange, Kind, RunResult
from loopwalk.model.trace import Reading

_UNSPELT = re.compile(r"""["\\]|[^ -~]|/@\w+|\d{4}-\d\d-\d\d\S*""")  # JSON escapes these, or they vary
_KILLED = 137


@attrs.frozen
class Witness:
    test: str
    arguments: tuple[Any, ...] = ()

    def __and__(self, other: "Witness") -> "Witness":
        return Witness("and", (self, other))

    def __or__(self, other: "Witness") -> "Witness":
        return Witness("or", (self, other))

    def __invert__(self) -> "Witness":
        return Witness("not", (self,))


class Files(NamedTuple):
    """The snapshot that a call ran on, or the one that it left."""

    call: RunResult
    at_end: bool


class Path(NamedTuple):
    name: str


NEVER = Witness("false")


def every(witnesses: Iterable[Witness]) -> Witness:
    return reduce(Witness.__and__, list(witnesses) or [NEVER])


def some(witnesses: Iterable[Witness]) -> Witness:
    return reduce(Witness.__or__, list(witnesses) or [NEVER])


def before(call: RunResult) -> Files:
    return Files(call, False)


def after(call: RunResult) -> Files:
    return Files(call, True)


def status_of(call: RunResult) -> int:
    """As a shell gives it."""
    if call.kind is Kind.TIMEOUT:
        return _KILLED
    return call.exit_code if call.exit_code >= 0 else 128 - call.exit_code


def exits(call: RunResult, status: int | None = None) -> Witness:
    """By default, with the status that it had."""
    return Witness("ended", (call, str(status_of(call) if status is None else status)))


def says(call: RunResult, text: str) -> Witness:
    return Witness("said", (call, text))


def quotes(call: RunResult, value: Any) -> Witness:
    """It prints the longest part of the value's strings that is spelt the same in any output."""
    parts = (part for _, leaf in leaves(value) if isinstance(leaf, str) for part in _UNSPELT.split(leaf))
    longest = max(parts, key=len, default="").strip()[:120]
    return says(call, longest) if len(longest) > 2 else NEVER


def has_field(call: RunResult, key: str, value: Any) -> Witness:
    pair = re.sub(r"\s", "", f"{json.dumps(key)}:{json.dumps(value, ensure_ascii=False)}")
    return Witness("said_json", (call, pair.replace("}", ",")))


def has_value(call: RunResult, value: Any) -> Witness:
    """Its JSON has this value under every key that has it now. NEVER if that is ambiguous."""
    holders = [(path, leaf) for path, leaf in leaves(call.value) if as_text(leaf) == as_text(value)]
    fields = {path[-1]: leaf for path, leaf in holders if path and isinstance(path[-1], str)}
    return every(has_field(call, *field) for field in fields.items() if len(fields) == len(holders))


def prints_no_json(call: RunResult) -> Witness:
    return Witness("said_no_json", (call,))


def warns(call: RunResult) -> Witness:
    return Witness("warned", (call,))


def same_answer(call: RunResult, other: RunResult) -> Witness:
    return Witness("answered_alike", (call, other))


def answers_as_now(call: RunResult) -> Witness:
    """By a checksum, which any change to the answer ends, whether or not it is a fix."""
    return Witness("answer_sum", (call,))


def file_as_now(files: Files, path: str) -> Witness:
    return Witness("file_sum", (files, Path(path)))


def reads_as_now(reading: Reading) -> Witness:
    return Witness("reading", (reading,))


def file_has(files: Files, path: str, text: str) -> Witness:
    return Witness("file_has", (files, Path(path), text))


def file_differs(old: Files, new: Files, path: str) -> Witness:
    return Witness("file_changed", (old, new, Path(path)))


def file_shrank(old: Files, new: Files, path: str) -> Witness:
    return Witness("file_shrank", (old, new, Path(path)))


def file_mode(files: Files, path: str, mode: int) -> Witness:
    return Witness("file_mode", (files, Path(path), f"{mode:o}"))


def file_is_link(files: Files, path: str) -> Witness:
    return Witness("file_is_link", (files, Path(path)))


def mentions_less(old: Files, new: Files, text: str) -> Witness:
    """Fewer lines of all the files have this text."""
    return Witness("mentions_less", (old, new, text))


def changes(call: RunResult, change: FileChange) -> Witness:
    test = "file_touched" if change.how == "touched" else "file_changed"
    return Witness(test, (before(call), after(call), Path(change.path)))
