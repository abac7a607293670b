"""A record that has no ordinal yet, and the comment that it becomes."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import attrs

from loopwalk.documents.convert import unstructure
from loopwalk.errors import InputError
from loopwalk.ledger.body import inert_json, parse_body, same_json, without_stamp_and_times
from loopwalk.ledger.describe import headline, suite_label
from loopwalk.ledger.record import BOOKKEEPING, KIND, Record, digest_of
from loopwalk.stamp import Stamp, harness_stamp, stamp
from loopwalk.text import fenced, one_line, printable

MAX_SUMMARY = 2000
MAX_NAME = 100


@attrs.frozen
class Draft:
    kind: str
    attributes: dict[str, str]  # `skill`, and any of the caller's own
    summary: str
    body: dict[str, Any]  # with its stamp

    def __attrs_post_init__(self) -> None:
        check_kind(self.kind)
        for key, value in self.attributes.items():
            _check_attribute(key, value)

    def repeats(self, record: Record) -> bool:
        theirs = {key: value for key, value in record.attributes.items() if key not in BOOKKEEPING}
        return theirs == self.attributes and same_json(
            without_stamp_and_times(record.body), without_stamp_and_times(self.body)
        )

    def compose(self, after: Record | None, issue: int | None, max_characters: int) -> str:
        """The sealed comment that follows `after`."""
        record_id = _next_id(self.kind, after, issue)
        pairs = {"id": record_id, **self.attributes, "posted": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}
        if after:
            pairs["prev"] = after.link
        opening = f"<!-- {self.kind}:v1 " + " ".join(f"{key}={value}" for key, value in pairs.items())
        title = f"{record_id}: {self.kind}, suite {suite_label(self.body.get('suite'))}"
        prose = _inert_text(f"{title}\n{self.summary}")
        for indent in (2, None):  # one long line is better than no record
            rest = f" -->\n{prose}\n\n{fenced(inert_json(self.body, indent), 'json')}\n"
            text = f"{opening} digest={digest_of(opening + rest)}{rest}"
            if len(text) <= max_characters:
                return text
        raise InputError(
            f"the record would be {len(text):,} characters, and this ledger's limit is {max_characters:,}. "
            "Nothing was posted. Keep the detail in a report file and name that in the body."
        )


def stamped_draft(
    kind: str,
    skill: str,
    summary: str,
    body: Mapping[str, Any],
    suite: Path | Stamp | None,
    attributes: Mapping[str, str] | None = None,
) -> Draft:
    """`suite` is the suite's folder, the stamp already taken of it, or None for loopwalk itself."""
    found = harness_stamp() if suite is None else suite if isinstance(suite, Stamp) else stamp(suite)
    try:
        # Through JSON and back, so that what is compared and shown is what a reader will get.
        plain = parse_body(json.dumps({**body, "suite": unstructure(found)}))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"the record's body cannot be written as JSON: {error}") from None
    return Draft(kind, {"skill": skill, **(attributes or {})}, summary.strip() or headline(plain), plain)


def check_kind(kind: str) -> None:
    if not re.fullmatch(KIND, kind) or len(kind) > MAX_NAME:
        raise InputError(
            f"kind {one_line(kind, 40)!r}: use up to {MAX_NAME} lower-case letters, digits and hyphens, "
            "as in phase-outcome."
        )


def _check_attribute(key: str, value: str) -> None:
    if key in BOOKKEEPING:
        raise InputError(f"attribute {key!r}: loopwalk sets this one. Choose another name.")
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", key) or len(key) > MAX_NAME:
        raise InputError(
            f"attribute {one_line(key, 40)!r}: name it with lower-case letters, digits, - and _."
        )
    if not re.fullmatch(r"[\w.:/@+-]+", value) or len(value) > MAX_NAME:
        raise InputError(
            f"{key} {one_line(value, 40)!r}: use 1 to {MAX_NAME} letters, digits and . : / @ + - _, "
            "with no spaces."
        )


def _next_id(kind: str, after: Record | None, issue: int | None) -> str:
    initials = "".join(word[:1] for word in kind.split("-")).upper() or "R"
    # A folder has no issue number, unless its records were copied from an issue.
    number = issue or (after.id.split("-")[1] if after else 0)
    return f"{initials}-{number}-{after.ordinal + 1 if after else 1}"


def _inert_text(text: str) -> str:
    """In a fence a forge renders no markup, mentions nobody and runs no quick action."""
    text = text if len(text) <= MAX_SUMMARY else text[: MAX_SUMMARY - 1] + "…"
    lines = [line.rstrip() for line in printable(text.replace("\r\n", "\n")).split("\n")]
    # A reader with a cruder idea of fences still finds no command or fence at the start of a line.
    return fenced("\n".join(f" {line}" if line.startswith(("/", "`")) else line for line in lines), "text")
