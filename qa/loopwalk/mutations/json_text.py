"""Edits of valid JSON that leave every number and string spelled as it was."""

import json
import re
from collections.abc import Iterator
from typing import Any

from loopwalk.mutations.text_file import Splice

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[][{}:,]|[^][{}:,"\s]+')


def indent_of(text: str) -> str:
    """One step of indentation; empty for JSON that has none."""
    found = re.search(r"\n([ \t]+)\S", text)
    return found[1] if found else ""


def reindented(text: str, step: str) -> str:
    parts, depth, previous = [], 0, ""
    for token in _TOKEN.findall(text):
        opened, closes = previous in ("{", "["), token in ("}", "]")
        depth += opened - closes
        if opened != closes or previous == ",":
            parts.append("\n" + step * depth)
        parts.append(": " if token == ":" else token)
        previous = token
    return "".join(parts) + text[len(text.rstrip()) :]


def with_keys_reversed(text: str) -> str:
    tokens = _TOKEN.finditer(text)
    first = next(tokens)
    body, end = _reversed_value(text, first, tokens)
    return text[: first.start()] + body + text[end:]


def _reversed_value(text: str, first: re.Match[str], tokens: Iterator[re.Match[str]]) -> tuple[str, int]:
    """The value that begins with `first`, and where it ends. Commas and spacing stay in place."""
    if first[0] not in ("{", "["):
        return first[0], first.end()
    gaps, members, position = [], [], first.start()
    while (token := next(tokens))[0] not in ("}", "]"):
        if token[0] == ",":
            continue
        gaps.append(text[position : token.start()])
        value = token
        if first[0] == "{":
            _colon, value = next(tokens), next(tokens)
        body, position = _reversed_value(text, value, tokens)
        members.append(text[token.start() : value.start()] + body)
    if first[0] == "{":
        members.reverse()
    inner = "".join(gap + member for gap, member in zip(gaps, members, strict=True))
    return inner + text[position : token.end()], token.end()


def escapes(text: str) -> Iterator[Splice]:
    """Spell strings as cautious encoders do: slashes, HTML characters and non-ASCII escaped."""
    for found in re.finditer(r"\\.|([/<>&]|[^\x00-\x7f])", text):
        if found[1] == "/":
            yield Splice(*found.span(), "\\/")
        elif found[1]:
            escape = f"\\u{ord(found[1]):04x}" if found[1].isascii() else json.dumps(found[1])[1:-1]
            yield Splice(*found.span(), escape)


def with_members(text: str, first: dict[str, Any], last: dict[str, Any]) -> str:
    """Add members at both ends of the top-level object, laid out as its own are."""
    opening, closing = text.index("{") + 1, text.rindex("}")
    inner, step = text[opening:closing], indent_of(text)
    before, after = (json.dumps(new, indent=step or None)[1:-1].strip() for new in (first, last))
    separator = f",\n{step}" if step else ", "
    lead = inner[: len(inner) - len(inner.lstrip())]
    trail = inner[len(inner.rstrip()) :] if inner.strip() else ""
    members = separator.join(filter(None, (before, inner.strip(), after)))
    return text[:opening] + lead + members + trail + text[closing:]
