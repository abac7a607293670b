"""A Markdown body as the parser sees it.

Each edit is checked by parsing the result. So the body is parsed in pieces that cannot affect each
other, and an edit pays only for the pieces that it touched.
"""

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from loopwalk.formats.data import split_body
from loopwalk.formats.parsers import markdown_parser

if TYPE_CHECKING:
    from markdown_it.token import Token

Block = tuple[object, ...]

# After a blank line, an unindented line that is no list item ends all but a fence or raw HTML.
_BOUNDARY = re.compile(r"(?<=\n\n)(?=[^\s\d*+-]|\*\*\w)")
_LONGEST_CACHED = 20_000


class Node(NamedTuple):
    """A block at any depth."""

    type: str  # the parser's name for its opening token
    lines: range
    top: bool  # not inside another block
    rank: int = 0  # of a heading
    title: str = ""


class Body(NamedTuple):
    nodes: tuple[Node, ...]
    blocks: tuple[Block, ...]  # the top-level ones, without the choice of markers and spacing
    links: tuple[tuple[str, str, str], ...]  # link definitions, which the parser keeps apart


@functools.lru_cache(maxsize=16)
def body_of(text: str) -> Body:
    source = split_body(text)[1]
    nodes: list[Node] = []
    blocks: list[Block] = []
    for line, piece in _pieces(source):
        if piece.links:  # a definition reaches into every other piece
            return _parse(source)
        nodes += [
            Node(kind, range(lines.start + line, lines.stop + line), top, rank, title)
            for kind, lines, top, rank, title in piece.nodes
        ]
        blocks += piece.blocks
    return Body(tuple(nodes), tuple(blocks), ())


def _pieces(source: str) -> Iterator[tuple[int, Body]]:
    """Each piece, with the number of its first line."""
    parts = _BOUNDARY.split(source)
    line, index, taken = 0, 0, 1
    while index < len(parts):
        text = "".join(parts[index : index + taken])
        piece = _cached(text) if len(text) <= _LONGEST_CACHED else _parse(text)
        length = text.count("\n")
        last = piece.nodes[-1] if piece.nodes else None
        runs_on = last and last.type in ("fence", "html_block") and last.lines.stop >= length
        if runs_on and index + taken < len(parts):
            taken *= 2
            continue
        yield line, piece
        line, index, taken = line + length, index + taken, 1


def _parse(source: str) -> Body:
    found: dict[str, Any] = {}
    tokens = markdown_parser(inline=False).parse(source, found)
    links = tuple((name, link["href"], link["title"]) for name, link in found.get("references", {}).items())
    nodes: list[Node] = []
    blocks: list[list[object]] = []
    for index, token in enumerate(tokens):
        if token.level == 0 and token.nesting >= 0:
            blocks.append([])
        if token.type == "inline":
            blocks[-1].append(_inline(token.content, links))
            continue
        blocks[-1].append(_essence(token))
        if token.map and token.type != "tr_open":
            node = Node(token.type, range(*token.map), token.level == 0)
            if token.type == "heading_open":
                node = node._replace(rank=int(token.tag[1]), title=tokens[index + 1].content)
            nodes.append(node)
    return Body(tuple(nodes), tuple(map(tuple, blocks)), links)


_cached = functools.lru_cache(maxsize=2048)(_parse)


def _essence(token: "Token") -> object:
    # A comment on the last line holds the file's final newline, if there is one.
    content = token.content.rstrip("\n") if token.type == "html_block" else token.content
    return token.type, token.tag, token.hidden, token.info, content, tuple(token.attrs.items())


@functools.lru_cache(maxsize=2048)
def _inline(content: str, links: tuple[tuple[str, str, str], ...]) -> object:
    known = {"references": {name: {"href": href, "title": title} for name, href, title in links}}
    parts: list[Any] = [""]
    for child in markdown_parser(inline=True).parseInline(content, known)[0].children or ():
        if child.type in ("text", "softbreak"):
            parts[-1] += child.content if child.type == "text" else " "
        else:
            parts += [_essence(child), ""]
    parts[0] = re.sub(r"^\[X\](?= )", "[x]", parts[0])
    return tuple(parts)
