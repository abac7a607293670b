"""Whether an edit left what a text means to a real parser as it was."""

from collections.abc import Container
from typing import Any

from loopwalk.formats.data import Format, data_of, front_matter_span
from loopwalk.formats.settings import settings_in
from loopwalk.model.comparisons import differences
from loopwalk.mutations.markdown_body import Block, body_of


def same_meaning(kind: Format, old: str, new: str) -> bool:
    if kind == "markdown" and (blocks(old), body_of(old).links) != (blocks(new), body_of(new).links):
        return False
    return same_data(kind, old, new)


def same_data(kind: Format, old: str, new: str, new_keys: Container[str] = ()) -> bool:
    """Apart from some keys at the top level."""
    found = differences(_data(kind, old), _data(kind, new))
    return all(path and path[0] in new_keys for path, _, _ in found)


def _data(kind: Format, text: str) -> Any:
    """What does not parse means only its own bytes."""
    if kind == "text":
        return settings_in(text) or text.rstrip("\n").encode()
    try:
        return data_of(kind, text)
    except ValueError:
        span = front_matter_span(text) if kind == "markdown" else None
        return (text[: span[1]] if span else text).encode()


def blocks(text: str) -> list[Block]:
    """The top-level blocks of a Markdown body."""
    return list(body_of(text).blocks)
