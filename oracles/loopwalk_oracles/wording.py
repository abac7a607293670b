"""Phrases that several oracles use in their findings."""

from collections.abc import Iterable

from loopwalk import FileChange, Observation, passes, show


def read_as(claim: Observation) -> str:
    [reading] = claim.readings
    if reading.refused:
        return f"a refusal, {reading.refusal}".removesuffix(", ")
    if claim.test == "includes" and isinstance(reading.seen, list):
        missing = [item for item in claim.expected if not passes("contains", reading.seen, item)]
        return f"a list without {show(missing)}"
    return show(reading.seen)


def changes_in(changes: Iterable[FileChange]) -> str:
    return ", ".join([f"{change.path} {change.how}" for change in changes][:5])


def diff_in(changes: Iterable[FileChange]) -> dict[str, str]:
    return {"diff": "\n".join(f"{change.path}\n{change.diff}" for change in list(changes)[:2])}


def files_of(kind: str, changes: Iterable[FileChange]) -> tuple[str, ...]:
    """For an Objection's `files`: the first that is of this kind."""
    return tuple(change.path for change in changes if change.file_kind == kind)[:1]
