"""Other ways to write the same front matter, JSON, YAML or TOML."""

import itertools
import re
from collections.abc import Iterator

from loopwalk.mutations import json_text
from loopwalk.mutations.base import Edit
from loopwalk.mutations.key_values import KeyValue, KeyValues
from loopwalk.mutations.text_file import COMMENTED, STRUCTURED, Splice, TextFile, keeping

# Strings in this parser, but not in those that follow YAML 1.1.
_TYPED_WORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})


@keeping("key-order", "style", STRUCTURED, "Reverses the order of keys")
def key_order(file: TextFile) -> Edit | None:
    pairs = KeyValues(file)
    if pairs.readable and pairs.syntax == "json":
        return file.restyle([Splice(0, len(file.text), json_text.with_keys_reversed(file.text))])
    movable = [pair for pair in pairs.all if pairs.syntax == "toml" or pair.group == 0]
    groups = itertools.groupby(movable, key=lambda pair: pair.group)
    return file.restyle(_reversed(pairs, list(group)) for _, group in groups)


def _reversed(pairs: KeyValues, group: list[KeyValue]) -> Splice:
    """Each key takes the comments above it along. Those above the first may head the file, and stay."""
    text = pairs.text
    end = pairs.end if pairs.syntax == "yaml" else pairs.line_end(group[-1].value_end) + 1
    starts = [group[0].start, *(_comments_start(text, pair.start) for pair in group[1:])]
    chunks = [text[start:stop] for start, stop in itertools.pairwise([*starts, end])]
    moved = "".join(chunk if chunk.endswith("\n") else chunk + "\n" for chunk in reversed(chunks))
    return Splice(starts[0], end, moved if chunks[-1].endswith("\n") else moved[:-1])


def _comments_start(text: str, line: int) -> int:
    while line and text.startswith("#", above := text.rfind("\n", 0, line - 1) + 1):
        line = above
    return line


@keeping("quoting", "style", STRUCTURED, "Quotes or escapes strings in another way")
def quoting(file: TextFile) -> Edit | None:
    pairs = KeyValues(file)
    if pairs.readable and pairs.syntax == "json":
        return file.restyle(json_text.escapes(file.text))
    return file.restyle(Splice(start, end, _requoted(file.text[start:end])) for start, end in _scalars(pairs))


def _scalars(pairs: KeyValues) -> Iterator[tuple[int, int]]:
    for pair in pairs.all:
        if pair.node is None:
            if pairs.value(pair).startswith(("'", '"')):
                yield pair.value_start, pair.value_end
            continue
        for node in pair.node.value if pair.node.id == "sequence" else [pair.node]:
            start, end = pairs.span(node)
            # An alias reports the place of its anchor, which is before this value.
            if node.id == "scalar" and node.tag.endswith(":str") and pair.value_start <= start < end:
                yield start, end


def _requoted(written: str) -> str:
    quoted = written[0] in "'\""
    inner = written[1:-1] if quoted else written
    if any(character in inner for character in "\"'\\\n"):
        return written
    if quoted:
        return f"'{inner}'" if written[0] == '"' else f'"{inner}"'
    return f'"{inner}"' if inner[0].isalpha() and inner.lower() not in _TYPED_WORDS else written


@keeping("list-style", "style", ("markdown", "yaml"), "Swaps YAML's flow and block lists")
def list_style(file: TextFile) -> Edit | None:
    pairs = KeyValues(file)
    splices = []
    for pair in pairs.all:
        node = pair.node
        if node is None or node.id != "sequence" or any(item.id != "scalar" for item in node.value):
            continue
        spans = [pairs.span(item) for item in node.value]
        items = [file.text[start:end] for start, end in spans]
        if not items or not all(re.fullmatch(r"[^\n&|>].*", item) for item in items):
            continue
        indent = pairs.indent(pair)
        start = pair.start + len(indent) + len(pair.key)
        end = pair.value_end if node.flow_style else spans[-1][1]
        if "#" in file.text[start:end]:  # a comment between the items would be lost
            continue
        if node.flow_style:
            splices.append(Splice(start, end, ":" + "".join(f"\n{indent}  - {item}" for item in items)))
        elif not any(re.match(r"[^\"'].*[:?]", item) for item in items):  # YAML 1.1 refuses these in flow
            splices.append(Splice(start, end, f": [{', '.join(items)}]"))
    return file.restyle(splices)


@keeping("trailing-comment", "style", COMMENTED, "Adds a comment after values")
def trailing_comment(file: TextFile) -> Edit | None:
    pairs = KeyValues(file)
    ends = (pair.value_end for pair in pairs.one_liners())
    return file.restyle(Splice(end, end, " # checked") for end in ends if end == pairs.line_end(end))
