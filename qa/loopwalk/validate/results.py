"""What one check, proof or rule came to, and the report of a whole run."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Literal

import attrs

from loopwalk.errors import Exit
from loopwalk.text import counted, one_line


class Status(StrEnum):
    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"
    SKIP = "skip"


@attrs.frozen
class Result:
    kind: Literal["check", "proof", "rule", "tree"]
    name: str
    status: Status
    detail: str = ""
    lines: tuple[str, ...] = ()
    seconds: float | None = None
    log: str | None = None
    tolerate: tuple[str, ...] = ()  # what the settings would excuse
    sorted_as: Literal["flaky", "already-failing", "brought"] | None = None


@attrs.frozen
class Report:
    verdict: Literal["pass", "fail"]
    warnings: int
    certified: bool
    reused: bool  # the tree was certified already, so nothing ran
    fingerprint: str | None
    base: str | None
    base_label: str
    changed: tuple[str, ...]
    results: tuple[Result, ...]
    format: int = 1

    @property
    def status(self) -> Exit:
        return Exit.PASSED if self.verdict == "pass" else Exit.FAILED


def count(results: Iterable[Result], status: Status) -> int:
    return sum(result.status == status for result in results)


def listed(items: list[str], most: int = 20) -> tuple[str, ...]:
    """One safe line for each item, cut short if there are many."""
    rest = [f"and {counted(len(items) - most, 'other')}"] if len(items) > most else []
    return (*(one_line(item, 300) for item in items[:most]), *rest)
