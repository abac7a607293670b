"""A comment, and the little that a place must do to hold a ledger."""

from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from typing import Protocol

import attrs

# A file that someone added to a folder ledger may have any name.
CommentId = int | str


@attrs.frozen
class Comment:
    id: CommentId
    text: str
    created: datetime | None = None
    updated: datetime | None = None

    @property
    def touched(self) -> bool:
        """The forge reports a later change. That proves neither an edit nor its absence."""
        if self.created is None or self.updated is None:
            return False
        # GitLab counts milliseconds, and nothing promises that it sets both times at one instant.
        return self.updated - self.created >= timedelta(seconds=1)


class Adapter(Protocol):
    max_characters: int
    excludes_writers: bool  # whether `writing` keeps all other writers out

    def comments(self) -> list[Comment]:
        """Every comment, oldest first. Raises rather than return fewer."""

    def add(self, text: str) -> CommentId:
        """Raises UnconfirmedPostError when it is worth listing again and retrying."""

    def writing(self) -> AbstractContextManager[object]:
        """Held from the listing that picks an ordinal until the comment is added."""
