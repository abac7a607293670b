"""Reading a file by its format: its data, and which headings enclose each line."""

import functools
import json
import posixpath
import re
from typing import Any, Literal

from loopwalk.formats.parsers import as_json, markdown_parser

Format = Literal["markdown", "json", "yaml", "toml", "text"]

BOM = "\ufeff"
FRONT_MATTER = ("front matter",)

_BY_SUFFIX: dict[str, Format] = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".json": "json",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".toml": "toml",
}
_OPENING_FENCE = re.compile(r"---[ \t]*\n")
_CLOSING_FENCE = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_FIRST_KEY = re.compile(r"(?:#.*\n)*[\w\"'-]+:")


def format_of(path: str, declared: Format | None = None) -> Format:
    return declared or _BY_SUFFIX.get(posixpath.splitext(path)[1].lower(), "text")


def read_data(path: str, content: bytes, declared: Format | None = None) -> Any:
    """The plain data of a JSON, YAML or TOML file, or of a Markdown file's front matter.

    Raises ValueError when it does not parse, or when files of that format hold no data.
    """
    return data_of(format_of(path, declared), content.decode("utf-8-sig").replace("\r\n", "\n"))


def data_of(kind: Format, text: str) -> Any:
    """As `read_data`, for text with LF line ends and no BOM."""
    if kind == "text":
        raise ValueError("only Markdown, JSON, YAML and TOML files hold data")
    if kind != "markdown":
        return json.loads(as_json(kind, text))
    if span := front_matter_span(text):
        data = json.loads(as_json("yaml", text[span[0] : span[1]]))
        return {} if data is None else data
    opening = _OPENING_FENCE.match(text)
    if opening and _FIRST_KEY.match(text, opening.end()):  # without a key, it is a horizontal rule
        raise ValueError("the front matter is never closed")
    return {}


def front_matter_span(text: str) -> tuple[int, int] | None:
    """The offsets of what lies between the two fences."""
    opening = _OPENING_FENCE.match(text)
    closing = opening and _CLOSING_FENCE.search(text, opening.end())
    return (opening.end(), closing.start()) if opening and closing else None


def split_body(text: str) -> tuple[int, str]:
    """How many lines the front matter takes, and the text with those lines left blank."""
    span = front_matter_span(text)
    if span is None:
        return 0, text
    count = text.count("\n", 0, span[1]) + 1
    return count, "\n" * count + text[span[1] :].partition("\n")[2]


def sections(path: str, text: str, declared: Format | None = None) -> list[tuple[str, ...]]:
    """For each line of `text`, split at LF, the titles of the headings around it, outermost first."""
    if format_of(path, declared) != "markdown":
        return [()] * (text.count("\n") + 1)
    return list(_sections(text))


@functools.lru_cache(maxsize=128)
def _sections(text: str) -> tuple[tuple[str, ...], ...]:
    # The parser would count a lone CR as a line end, and the caller does not.
    front, body = split_body(text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", " "))
    tokens = markdown_parser(inline=False).parse(body)
    found: list[tuple[str, ...]] = [FRONT_MATTER] * front
    around: dict[str, str] = {}  # titles by tag, "h1" to "h6"
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            found += [tuple(around.values())] * (token.map[0] - len(found))
            around = {tag: title for tag, title in around.items() if tag < token.tag}
            around[token.tag] = " ".join(tokens[index + 1].content.split())
    found += [tuple(around.values())] * (text.count("\n") + 1 - len(found))
    return tuple(found)
