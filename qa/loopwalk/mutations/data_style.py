"""Other ways to write the same front matter, JSON, YAML or TOML."""

import itertools
import re
from collections.abc import Iterator

from loopwalk.mutations import json_text
from loopwalk.mutations.base import Edit
from loopwalk.mutations.draft import COMMENTED, STRUCTURED, Draft, Splice, keeping
from loopwalk.mutations.entries import Entries, Entry

# Strings in this parser, but not in those that follow YAML 1.1.
_TYPED_WORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})


@keeping("key-order", "style", STRUCTURED, "Reverses the order of keys")
def key_order(draft: Draft) -> Edit | None:
    entries = Entries(draft)
    if entries.readable and entries.syntax == "json":
        return draft.restyle([Splice(0, len(draft.text), json_text.with_keys_reversed(draft.text))])
    movable = [entry for entry in entries.all if entries.syntax == "toml" or entry.group == 0]
    groups = itertools.groupby(movable, key=lambda entry: entry.group)
    return draft.restyle(_reversed(entries, list(group)) for _, group in groups)


def _reversed(entries: Entries, group: list[Entry]) -> Splice:
    """Each key takes the comments above it along. Those above the first may head the file, and stay."""
    text = entries.text
    end = entries.end if entries.syntax == "yaml" else entries.line_end(group[-1].value_end) + 1
    starts = [group[0].start, *(_comments_start(text, entry.start) for entry in group[1:])]
    chunks = [text[start:stop] for start, stop in itertools.pairwise([*starts, end])]
    moved = "".join(chunk if chunk.endswith("\n") else chunk + "\n" for chunk in reversed(chunks))
    return Splice(starts[0], end, moved if chunks[-1].endswith("\n") else moved[:-1])


def _comments_start(text: str, line: int) -> int:
    while line and text.startswith("#", above := text.rfind("\n", 0, line - 1) + 1):
        line = above
    return line


@keeping("quoting", "style", STRUCTURED, "Quotes or escapes strings in another way")
def quoting(draft: Draft) -> Edit | None:
    entries = Entries(draft)
    if entries.readable and entries.syntax == "json":
        return draft.restyle(json_text.escapes(draft.text))
    return draft.restyle(
        Splice(start, end, _requoted(draft.text[start:end])) for start, end in _scalars(entries)
    )


def _scalars(entries: Entries) -> Iterator[tuple[int, int]]:
    for entry in entries.all:
        if entry.node is None:
            if entries.value(entry).startswith(("'", '"')):
                yield entry.value_start, entry.value_end
            continue
        for node in entry.node.value if entry.node.id == "sequence" else [entry.node]:
            start, end = entries.span(node)
            # An alias reports the place of its anchor, which is before this value.
            if node.id == "scalar" and node.tag.endswith(":str") and entry.value_start <= start < end:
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
def list_style(draft: Draft) -> Edit | None:
    entries = Entries(draft)
    splices = []
    for entry in entries.all:
        node = entry.node
        if node is None or node.id != "sequence" or any(item.id != "scalar" for item in node.value):
            continue
        spans = [entries.span(item) for item in node.value]
        items = [draft.text[start:end] for start, end in spans]
        if not items or not all(re.fullmatch(r"[^\n&|>].*", item) for item in items):
            continue
        indent = entries.indent(entry)
        start = entry.start + len(indent) + len(entry.key)
        end = entry.value_end if node.flow_style else spans[-1][1]
        if "#" in draft.text[start:end]:  # a comment between the items would be lost
            continue
        if node.flow_style:
            splices.append(Splice(start, end, ":" + "".join(f"\n{indent}  - {item}" for item in items)))
        elif not any(re.match(r"[^\"'].*[:?]", item) for item in items):  # YAML 1.1 refuses these in flow
            splices.append(Splice(start, end, f": [{', '.join(items)}]"))
    return draft.restyle(splices)


@keeping("trailing-comment", "style", COMMENTED, "Adds a comment after values")
def trailing_comment(draft: Draft) -> Edit | None:
    entries = Entries(draft)
    ends = (entry.value_end for entry in entries.one_liners())
    return draft.restyle(Splice(end, end, " # checked") for end in ends if end == entries.line_end(end))
