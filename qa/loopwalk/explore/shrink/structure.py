"""A file as nested pieces that can be deleted without breaking what is around them."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from loopwalk.formats.data import Format

_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_TAG = re.compile(r"\s*<([A-Za-z][\w:-]*)(?:\s[^<>]*)?>\s*\Z")
_BRACKETS = {"[": "]", "{": "}", "(": ")"}
_SECTION = re.compile(r"\[.+\]\s*\Z")
_TABLE_RULE = re.compile(r"\s*\|[\s:|-]+\Z")
_LONGEST_BLOCK = 2000  # lines that are searched for a closing one
_LONG_LINE = 120


class Piece(NamedTuple):
    lines: tuple[int, ...]  # its own line, and the one that closes or underlines it
    parent: int | None  # an index into the pieces


class Structure:
    def __init__(self, text: str, format: Format) -> None:
        self._format, self._text = format, text
        self._is_compact = False  # JSON on one line, which is taken apart and joined again
        if format == "json" and "\n" not in text.strip() and len(text) > _LONG_LINE:
            with suppress(ValueError, RecursionError):
                text, self._is_compact = json.dumps(json.loads(text), indent=1, ensure_ascii=False), True
        self.lines = [line for line in re.split(r"(?<=\n)", text) if line]
        self.pieces = list(self._pieces())

    def text(self, kept: Iterable[Piece]) -> str:
        lines = [self.lines[number] for number in sorted(number for piece in kept for number in piece.lines)]
        if len(lines) == len(self.lines):
            return self._text
        if self._format != "json":
            return "".join(lines)
        text = "".join(_without_last_commas(lines))
        return re.sub(r"\n *", "", text) if self._is_compact else text

    def _pieces(self) -> Iterator[Piece]:
        around: list[tuple[int, int]] = []  # the open pieces, each with the line at which it ends
        taken: set[int] = set()
        count = 0
        for number in range(len(self.lines)):
            if number in taken:
                continue
            while around and around[-1][1] <= number:
                around.pop()
            limit = min(around[-1][1] if around else len(self.lines), number + _LONGEST_BLOCK)
            partner, end = self._extent(number, limit)
            taken.update(partner)
            yield Piece((number, *partner), around[-1][0] if around else None)
            around.append((count, end))
            count += 1

    def _extent(self, number: int, limit: int) -> tuple[tuple[int, ...], int]:
        """The line that belongs with this one, if any, and the first line that is not inside it."""
        line, below = self.lines[number], range(number + 1, limit)

        def first(pattern: str) -> int | None:
            return next((at for at in below if re.match(pattern, self.lines[at])), None)

        if not line.strip():
            return (), number + 1
        if (closer := self._closer(number)) and (at := first(closer)) is not None:
            return (at,), at
        if line.lstrip().startswith("|") and below and _TABLE_RULE.match(self.lines[number + 1]):
            return (number + 1,), first(r"(?!\s*\|)") or limit
        if self._format in ("toml", "text") and _SECTION.match(line):
            return (), first(_SECTION.pattern) or limit
        return (), first(rf"[ \t]{{0,{_indent(line)}}}\S") or limit

    def _closer(self, number: int) -> str:
        """A pattern for the line that closes this one."""
        line = self.lines[number]
        if number == 0 and line.lstrip("\ufeff").strip() == "---" and self._format == "markdown":
            return r"(?:---|\.\.\.)\s*\Z"
        if fence := _FENCE.match(line):
            return rf"\s*{fence[1]}+\s*\Z"
        if tag := _TAG.match(line):
            return rf"\s*</{tag[1]}>"
        if line.lstrip().startswith("<!--") and "-->" not in line:
            return ".*-->"
        if bracket := _BRACKETS.get(line.rstrip()[-1]):
            return rf"[ \t]{{0,{_indent(line)}}}{re.escape(bracket)}"
        return ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _without_last_commas(lines: Sequence[str]) -> Iterator[str]:
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        yield re.sub(r",(\s*)\Z", r"\1", line) if following.lstrip().startswith(("]", "}")) else line
