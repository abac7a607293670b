"""What a mutation is: a pure function from one file to an edit, which says what it means."""

from collections.abc import Callable

import attrs

from loopwalk.formats.data import Format, format_of

CANARY = "canary"  # this family adds content, so it is judged by what survives and not by equal answers


@attrs.frozen
class Subject:
    """The file to mutate, and what the target says about files of its kind."""

    path: str
    content: bytes
    siblings: frozenset[str] = frozenset()  # the names that are taken in the same folder
    id_pattern: str | None = None  # matches a line that declares an entity; group 1 is its id
    words: tuple[str, ...] = ()  # words that mean something to the engine, such as "None" or "Pending"
    size: int | None = None  # in bytes, for a mutation that grows the file
    format: Format = attrs.Factory(lambda self: format_of(self.path), takes_self=True)


@attrs.frozen
class Link:
    target: str  # relative to the link's folder


@attrs.frozen
class Edit:
    files: dict[str, bytes | Link | None]  # by path; None deletes
    canaries: tuple[str, ...] = ()  # planted text, one or more lines each, that no write may touch
    # For a canary, the text that it is about. It may go when that goes, and must stay beside it if it was.
    anchors: dict[str, str] = attrs.field(factory=dict)


@attrs.frozen
class Mutation:
    """`apply` returns None for a file that it has nothing to do with."""

    id: str
    summary: str
    apply: Callable[[Subject], Edit | None]
    keeps: bool  # True: the same meaning in other bytes. False: damage.
    family: str = "custom"  # a target may promise a whole family at once
