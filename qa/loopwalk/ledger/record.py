"""A parsed record, and the digest that seals it."""

import hashlib
import re
from typing import Any

import attrs

from loopwalk.ledger.comment import Comment

KIND = "[a-z0-9-]+"
NUMBERED_KINDS = ("qa-report", "phase-outcome")  # other tools may write any other kind with no id
BUILT_IN_KINDS = (*NUMBERED_KINDS, "decision-resolution")
# loopwalk writes these on the first line. They say where a record stands, not what it reports.
BOOKKEEPING = ("id", "posted", "prev", "digest")


@attrs.frozen
class Record:
    kind: str
    ordinal: int  # 0 if it has no id
    attributes: dict[str, str]
    body: dict[str, Any]
    comment: Comment

    @property
    def id(self) -> str:
        return self.attributes.get("id", "")

    @property
    def name(self) -> str:
        return f"{self.id or self.kind} (comment {self.comment.id})"

    @property
    def link(self) -> str:
        """What the next record of this kind holds as `prev`.

        The stated digest wins over the text's, so that undoing an edit mends the chain.
        """
        return self.attributes.get("digest") or digest_of(self.comment.text)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id or None,
            "ordinal": self.ordinal or None,
            "comment_id": self.comment.id,
            "body": self.body,
        }


def digest_of(text: str) -> str:
    """SHA-256 of a comment without its own digest, and without the whitespace that forges drop."""
    first, newline, rest = text.replace("\r", "").rstrip().partition("\n")
    unsealed = re.sub(r" digest=\S+", "", first, count=1) + newline + rest
    return hashlib.sha256(unsealed.encode("utf-8", "backslashreplace")).hexdigest()
