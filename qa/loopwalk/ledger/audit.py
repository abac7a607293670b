"""Whether one kind's records make a whole account: none missing, none doubled, none edited."""

from collections.abc import Iterator, Sequence

from loopwalk.ledger.record import Record, digest_of


def audit(records: Sequence[Record]) -> Iterator[str]:
    """Every error in records of one kind, of which the numbered ones come sorted by ordinal."""
    before: Record | None = None
    for record in records:
        yield from _edits(record)
        if not record.ordinal:
            continue
        expected = before.ordinal + 1 if before else 1
        if before and record.ordinal < expected:
            yield (
                f"duplicate: {record.name} has the same ordinal as {before.name}. "
                f"Delete comment {record.comment.id}, and post it again if it says something new."
            )
            continue
        if record.ordinal > expected:
            yield _gap(record, expected)
        elif "digest" in record.attributes and record.attributes.get("prev") != (before and before.link):
            yield _broken_link(record, before)
        before = record


def _edits(record: Record) -> Iterator[str]:
    if "digest" in record.attributes:
        if record.attributes["digest"] != digest_of(record.comment.text):
            yield (
                f"edited: {record.name} no longer matches its digest. Records are immutable: "
                "restore its text from the comment's history, and post corrections as new records."
            )
    elif "prev" in record.attributes:
        yield f"edited: {record.name} is chained, but its digest was removed. Restore its first line."
    elif record.comment.touched:
        yield (
            f"edited: {record.name} has no digest and was updated after it was posted. "
            "If its text is right, add the same text as a new comment and delete this one."
        )


def _gap(record: Record, expected: int) -> str:
    stem, last = record.id.rpartition("-")[0], record.ordinal - 1
    missing = f"{stem}-{expected} is" if expected == last else f"{stem}-{expected} to {stem}-{last} are"
    return (
        f"gap: {missing} missing before {record.name}. "
        "Add the exact text of what was deleted as a new comment, or start a new ledger."
    )


def _broken_link(record: Record, before: Record | None) -> str:
    if before is None:
        return f"edited: {record.name} is first, yet it is chained to an earlier record. Delete it."
    return (
        f"edited: {before.name} is not the record that {record.name} was chained to. "
        f"It was edited or replaced: restore the original {before.id}."
    )
