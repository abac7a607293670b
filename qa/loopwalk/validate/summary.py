"""The words that validate prints. Whatever came from a file name or a log is made harmless here."""

import os
from collections.abc import Iterator

from loopwalk.text import counted, one_line
from loopwalk.validate.change import Change
from loopwalk.validate.results import Report, Result, Status, count
from loopwalk.validate.scope import FileClass

_WORDS = {Status.PASS: "ok", Status.WARN: "warn", Status.FAIL: "failed", Status.SKIP: "skip"}
_WIDEST_NAME = 32


def heading(change: Change) -> str:
    base = change.base
    since = one_line(base.label) + (f" ({base.commit[:8]})" if base.commit else "")
    if base.doubt:
        return "The base is in doubt, so every check runs."
    if not change.files:
        return f"Nothing changed since {since}."
    docs_only = "" if change.of_kind(FileClass.CODE, FileClass.CI) else ", docs only"
    return f"{counted(len(change.files), 'file')} changed since {since}{docs_only}."


def progress(result: Result) -> str:
    took = "" if result.seconds is None else f" ({result.seconds:.1f} s)"
    return f"  {_WORDS[result.status]:6}  {one_line(result.name)}{took}"


def summary(report: Report) -> Iterator[str]:
    if report.reused:
        yield "The tree is unchanged since it passed, so the checks were skipped. --force runs them."
    if report.results:
        yield "\nSummary"
    width = min(max((len(one_line(result.name)) for result in report.results), default=0), _WIDEST_NAME)
    for result in report.results:
        detail = one_line(result.detail, 1000)
        yield f"  {_WORDS[result.status]:6}  {one_line(result.name):{width}}  {detail}".rstrip()
        yield from (f"          | {one_line(line, 400)}" for line in result.lines)
        if result.log and result.status != Status.PASS:
            yield f"          log: {one_line(_near(result.log), 1000)}"
    yield ""


def verdict(report: Report) -> str:
    warnings = counted(report.warnings, "warning")
    if report.verdict == "fail":
        return f"FAIL: {counted(count(report.results, Status.FAIL), 'failure')}, {warnings}"
    return f"PASS: {warnings}, {'certified' if report.certified else 'no certificate'}"


def _near(path: str) -> str:
    return min(path, os.path.relpath(path), key=len)
