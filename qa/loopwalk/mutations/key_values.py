"""Where the keys and values are in YAML, TOML and front matter."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from loopwalk.formats.data import data_of, front_matter_span
from loopwalk.formats.parsers import yaml_tree
from loopwalk.mutations.text_file import Splice, TextFile

_TOML_TOKEN = (
    r'(?s)"""(?:\\.|[^\\])*?"{3,5}|' r"'''.*?'{3,5}|" r'"(?:\\.|[^"\\])*"|' r"'[^']*'|#[^\n]*|[][{}=\n]"
)


class KeyValue(NamedTuple):
    """A key that starts a line, and its value. Offsets count from the start of the file."""

    start: int  # of the line
    key: str  # as written
    value_start: int
    value_end: int
    group: int  # shared by the keys of one mapping; 0 at the top level
    node: Any = None  # the value as YAML parsed it


class KeyValues:
    """The part of a file that holds data. It has no keys when it is missing or does not parse."""

    def __init__(self, file: TextFile) -> None:
        self.text = file.text
        self.syntax = "yaml" if file.format == "markdown" else file.format
        span = front_matter_span(self.text) if file.format == "markdown" else (0, len(self.text))
        self.start, self.end = span or (0, 0)
        self.all: list[KeyValue] = []
        self.multiline: list[range] = []  # the offsets of strings that span lines
        try:
            self.data = data_of(file.format, self.text) if span else None
        except ValueError:
            self.data = None
        self.readable = isinstance(self.data, dict | list)
        if self.readable and self.syntax == "yaml":
            self._read_yaml(yaml_tree(self.text[self.start : self.end]), 0, set())
        elif self.readable and self.syntax == "toml":
            self.all = list(self._read_toml())

    def value(self, pair: KeyValue) -> str:
        return self.text[pair.value_start : pair.value_end]

    def one_liners(self) -> list[KeyValue]:
        return [
            entry
            for entry in self.all
            if self.value(entry) and "\n" not in self.text[entry.start : entry.value_end]
        ]

    def span(self, node: Any) -> tuple[int, int]:
        """The offsets of a YAML node."""
        return self.start + node.start_mark.index, self.start + node.end_mark.index

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end

    def indent(self, pair: KeyValue) -> str:
        return self.text[pair.start : self.text.index(pair.key, pair.start)]

    def add_lines(self, offset: int, lines: str, *canaries: str) -> Splice:
        """Add whole lines at the start of a line, or at the end of the file."""
        offset = min(offset, self.end)
        gap = "\n" if offset and self.text[offset - 1] != "\n" else ""
        return Splice(offset, offset, f"{gap}{lines}\n", canaries)

    def _read_yaml(self, node: Any, group: int, seen: set[int]) -> None:
        if node is None or id(node) in seen:  # an alias is the same node once more
            return
        seen.add(id(node))
        start, end = self.span(node)
        if node.id == "scalar":
            if "\n" in self.text[start:end]:
                self.multiline.append(range(start, end))
            return
        for child in node.value:
            key, value = child if node.id == "mapping" else (None, child)
            if key is not None and key.id == "scalar" and not node.flow_style:
                self._note_pair(key, value, group)
            self._read_yaml(value, len(seen), seen)

    def _note_pair(self, key: Any, value: Any, group: int) -> None:
        key_start, key_end = self.span(key)
        line = self.text.rfind("\n", 0, key_start) + 1
        if self.text[line:key_start].strip() or key_start == key_end:
            return
        start, end = self.span(value)
        if start < key_end or start == end:  # an alias, or no value at all
            start, end, value = key_end, key_end, None
        self.all.append(KeyValue(line, self.text[key_start:key_end], start, end, group, value))

    def _read_toml(self) -> Iterator[KeyValue]:
        line = depth = group = 0
        equals = comment = None
        for token in re.finditer(_TOML_TOKEN, self.text + "\n"):
            if token[0] in ("[", "{", "]", "}"):
                depth += 1 if token[0] in "[{" else -1
                group += equals is None  # a table's header
            elif token[0] == "=" and equals is None:
                equals = token.start()
            elif token[0][0] == "#" and not depth:
                comment = token.start()
            elif token[0] == "\n" and not depth:
                if equals is not None:
                    value = self.text[equals + 1 : comment or token.start()]
                    start = equals + 1 + len(value) - len(value.lstrip())
                    key = self.text[line:equals].strip()
                    yield KeyValue(line, key, start, start + len(value.strip()), group)
                line, equals, comment = token.end(), None, None
            elif token[0] != "\n" and "\n" in token[0]:
                self.multiline.append(range(*token.span()))
