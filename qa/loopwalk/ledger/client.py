"""Reading and posting. Both see comments only through the one scan."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from loopwalk.errors import HarnessError, InputError, LoopwalkError
from loopwalk.ledger.adapters import connect
from loopwalk.ledger.address import Ledger, check_ledger
from loopwalk.ledger.audit import audit
from loopwalk.ledger.comment import Adapter, Comment
from loopwalk.ledger.draft import Draft, check_kind, stamped_draft
from loopwalk.ledger.errors import CollisionError, DamagedLedgerError, UnconfirmedPostError
from loopwalk.ledger.record import Record
from loopwalk.ledger.scan import Scan, scan
from loopwalk.stamp import Stamp
from loopwalk.text import Warn

_ATTEMPTS = 3
_SAFE_TO_REPEAT = "Post it again: a record that did arrive is not posted twice."


@attrs.frozen
class Posted:
    record: Record
    new: bool  # false when the latest record already said the same


def read(
    ledger: Ledger | str, *, kind: str | None = None, where: Mapping[str, str] | None = None, warn: Warn
) -> list[Record]:
    """The records, oldest first. `where` keeps those whose attributes have exactly these values."""
    ledger = _resolved(ledger, writing=False)
    if kind is not None:
        check_kind(kind)
    with connect(ledger, warn) as adapter:
        found = _scanned(adapter, kind, warn)
    _check_parsed(ledger, found, kind, "it cannot be read", warn)
    ordered = found.in_order(kind)
    kinds = dict.fromkeys(record.kind for record in ordered)
    if errors := [problem for name in kinds for problem in audit(found.in_order(name))]:
        raise DamagedLedgerError(str(ledger), errors, "it cannot be read")
    return [record for record in ordered if (where or {}).items() <= record.attributes.items()]


def post(
    ledger: Ledger | str,
    kind: str,
    skill: str,
    summary: str,
    body: Mapping[str, Any],
    suite: Path | Stamp | None,
    warn: Warn,
) -> Posted:
    """Stamp `body` and add it as the next record of its kind, unless the latest says the same."""
    return post_draft(ledger, stamped_draft(kind, skill, summary, body, suite), warn)


def post_draft(ledger: Ledger | str, draft: Draft, warn: Warn) -> Posted:
    ledger = _resolved(ledger, writing=True)
    warn = _once_each(warn)
    with connect(ledger, warn) as adapter, adapter.writing():
        posted = _add(ledger, adapter, draft, warn)
        if posted.new and not adapter.excludes_writers:
            _check_for_collision(ledger, adapter, draft, posted.record, warn)
    return posted


def _add(ledger: Ledger, adapter: Adapter, draft: Draft, warn: Warn) -> Posted:
    sent: set[str] = set()  # the digests of attempts that got no clear answer
    doubt = ""
    for attempt in range(_ATTEMPTS + 1):
        try:
            found = _scanned(adapter, draft.kind, warn)
        except LoopwalkError as error:
            if not sent:
                raise
            raise HarnessError(f"{doubt}\nThe outcome is unknown: {error}\n{_SAFE_TO_REPEAT}") from None
        if arrived := [record for record in found.records if record.attributes.get("digest") in sent]:
            return Posted(arrived[0], new=True)
        if attempt == _ATTEMPTS:
            break
        latest = _latest_to_follow(ledger, found, draft.kind, warn)
        last = next(reversed(found.in_order(draft.kind)), None)
        newest = last if last and not last.ordinal else latest
        if newest and draft.repeats(newest):
            return Posted(newest, new=False)
        record = _parsed(draft.compose(latest, ledger.issue_number, adapter.max_characters))
        try:
            comment = attrs.evolve(record.comment, id=adapter.add(record.comment.text))
        except UnconfirmedPostError as error:
            sent.add(record.link)
            doubt = str(error)
        else:
            return Posted(attrs.evolve(record, comment=comment), new=True)
    raise HarnessError(f"{doubt}\nThe record is not listed after {_ATTEMPTS} attempts. {_SAFE_TO_REPEAT}")


def _latest_to_follow(ledger: Ledger, found: Scan, kind: str, warn: Warn) -> Record | None:
    # A record that does not parse may hold the highest ordinal. Other damage leaves that known.
    _check_parsed(ledger, found, kind, "nothing was posted", warn)
    for problem in audit(found.in_order(kind)):
        warn(f"reads will refuse this ledger: {problem}")
    return found.latest(kind)


def _check_parsed(ledger: Ledger, found: Scan, kind: str | None, consequence: str, warn: Warn) -> None:
    """Kinds are numbered apart, so a record of another kind that does not parse is only a warning."""
    if any(kind in (None, damaged) for damaged, _ in found.damaged):
        raise DamagedLedgerError(str(ledger), found.unparsed, consequence)
    for error in found.unparsed:
        warn(f"a record of another kind is damaged: {error}")


def _parsed(text: str) -> Record:
    """Never send what a reader would stop at."""
    found = scan([Comment("to be posted", text)])
    if not found.records:
        raise InputError("nothing was posted, as it could not be read back:", *found.unparsed)
    return found.records[0]


def _check_for_collision(ledger: Ledger, adapter: Adapter, draft: Draft, ours: Record, warn: Warn) -> None:
    try:
        series = _scanned(adapter, ours.kind, warn).series(ours.kind)
    except LoopwalkError as error:
        warn(f"{ours.name} was posted, but the check for a collision failed: {error}")
        return
    rivals = [record for record in series if record.ordinal == ours.ordinal]
    if rivals and rivals[0].comment.id != ours.comment.id:
        # The rival may be our own first attempt, which arrived late.
        then = "" if draft.repeats(rivals[0]) else " and post again"
        raise CollisionError(
            f"{ledger}: collision: {rivals[0].name} took that ordinal first. "
            f"Reads will refuse the duplicate: delete comment {ours.comment.id}{then}."
        )
    for rival in rivals[1:]:
        warn(f"collision: {ours.name} stands, but {rival.name} duplicates it. Delete the later comment.")


def _scanned(adapter: Adapter, kind: str | None, warn: Warn) -> Scan:
    found = scan(adapter.comments(), [kind] if kind else [])
    for warning in found.near_misses:
        warn(warning)
    return found


def _resolved(ledger: Ledger | str, *, writing: bool) -> Ledger:
    return check_ledger(ledger, writing=writing) if isinstance(ledger, str) else ledger


def _once_each(warn: Warn) -> Warn:
    """A post may list several times, and each listing has the same near misses."""
    said: set[str] = set()

    def say(warning: str) -> None:
        if warning not in said:
            said.add(warning)
            warn(warning)

    return say
