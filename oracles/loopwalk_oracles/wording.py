"""Phrases that several oracles use in their findings."""

from collections.abc import Iterable

from loopwalk import FileChange, Reading, show


def read_as(reading: Reading) -> str:
    return f"a refusal, {reading.refusal}".removesuffix(", ") if reading.refused else show(reading.seen)


def changes_in(changes: Iterable[FileChange]) -> str:
    return ", ".join([f"{change.path} {change.how}" for change in changes][:5])


def diff_in(changes: Iterable[FileChange]) -> dict[str, str]:
    return {"diff": "\n".join(f"{change.path}\n{change.diff}" for change in list(changes)[:2])}


def files_of(kind: str, changes: Iterable[FileChange]) -> tuple[str, ...]:
    """For an Objection's `files`: the first that is of this kind."""
    return tuple(change.path for change in changes if change.file_kind == kind)[:1]
