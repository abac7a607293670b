"""What a text means to a real parser, in a form that can be compared."""

import json
from collections.abc import Iterable

from loopwalk.formats.data import Format, data_of, front_matter_span
from loopwalk.mutations.markdown_body import Block, body_of


def meaning(kind: Format, text: str) -> object:
    """Equal for two texts that say the same."""
    if kind == "markdown":
        return data_meaning(kind, text), blocks(text), body_of(text).links
    return data_meaning(kind, text)


def data_meaning(kind: Format, text: str, ignoring: Iterable[str] = ()) -> object:
    """The data, less some top-level keys. What does not parse means only its own bytes."""
    try:
        data = data_of(kind, text)
    except ValueError:
        span = front_matter_span(text) if kind == "markdown" else None
        return "unreadable", text[: span[1]] if span else text
    if isinstance(data, dict):
        for key in ignoring:
            data.pop(key, None)
    return json.dumps(data, sort_keys=True)  # as text, because Python holds 1, 1.0 and True equal


def blocks(text: str) -> list[Block]:
    """The top-level blocks of a Markdown body."""
    return list(body_of(text).blocks)
