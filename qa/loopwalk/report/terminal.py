"""The summary at the terminal."""

import os
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import TextIO

import attrs

from loopwalk.model.run import Run
from loopwalk.report.blocks import Card, Row, Section, Summary
from loopwalk.report.summary import summarize
from loopwalk.text import one_line, printable

_NARROWEST, _WIDEST = 40, 110
_LINES_SHOWN = 8
_STYLES = {
    "new": "1;31",
    "failed": "1;31",
    "passed": "1;32",
    "fixed": "1;32",
    "inconclusive": "1;33",
    "doubt": "1;33",
    "smell": "1;33",
    "held": "1;34",
    "provoked": "1;35",
    "plain": "1",
    "label": "2",
    "command": "36",
}


def terminal_text(run: Run, *, width: int = 80, color: bool = False, full: bool = False) -> str:
    return Screen(width, color, full).text(summarize(run, full=full))


@attrs.frozen
class Screen:
    width: int = 80
    color: bool = False
    full: bool = False  # no text is cut short

    @classmethod
    def of(cls, stream: TextIO, *, full: bool = False) -> "Screen":
        """A pipe gets 80 columns and no colour, unless COLUMNS or FORCE_COLOR says otherwise."""
        capable = stream.isatty() and os.environ.get("TERM") != "dumb"
        color = not os.environ.get("NO_COLOR") and (capable or bool(os.environ.get("FORCE_COLOR")))
        columns = shutil.get_terminal_size().columns if capable or "COLUMNS" in os.environ else 80
        return cls(max(_NARROWEST, min(columns, _WIDEST)), color, full)

    def text(self, summary: Summary) -> str:
        head = [*self._styled("plain", summary.title), *self._styled("label", summary.stamps)]
        blocks = [
            self._card(block) if isinstance(block, Card) else self._section(block, summary.more)
            for block in summary.blocks
        ]
        word = summary.verdict.upper()
        first, *rest = self._wrapped(f"{word}: {summary.detail}", self.width)
        foot = [
            *self._styled("label", summary.effort),
            self._paint(summary.verdict, word) + first[len(word) :],
            *rest,
        ]
        return "\n\n".join("\n".join(lines) for lines in (head, *blocks, foot)) + "\n"

    def _card(self, card: Card) -> Iterator[str]:
        yield from self._styled(card.tone, card.label[0].upper() + card.label[1:])
        yield from self._styled("plain", card.title, "  ")
        yield from self._rows(card.rows, len("expected"))
        if card.command:  # never wrapped, so that it can be copied
            yield f"  {self._paint('label', 'repro   ')}  {self._paint('command', one_line(card.command))}"
        if card.shell:  # neither wrapped nor indented, or a here-document would not end
            yield from ("", *(self._paint("command", line) for line in printable(card.shell).split("\n")))

    def card(self, card: Card) -> str:
        return "\n".join(self._card(card)) + "\n"

    def _section(self, section: Section, more: str) -> Iterator[str]:
        yield from self._styled(section.tone, section.heading)
        if section.verbatim:
            yield from (f"  {one_line(label)}: {one_line(text, 4096)}" for label, text in section.rows)
            return
        label_width = max(len(one_line(label, 24)) for label, _ in section.rows)
        # A doubt may name a path or a setting, which is of no use in two pieces.
        yield from self._rows(section.rows, label_width, whole_words=section.tone == "doubt")
        if section.left_out:
            yield from self._styled("label", f"and {section.left_out:,} more; {more}", "  ")
        if section.advice:
            yield from self._styled("label", section.advice, "  ")

    def _rows(self, rows: Sequence[Row], label_width: int, *, whole_words: bool = False) -> Iterator[str]:
        margin = 2 + (label_width + 2 if label_width else 0)
        for label, text in rows:
            lines = self._wrapped(text, max(self.width - margin, 12), whole_words)
            if len(lines) > _LINES_SHOWN + 1 and not self.full:
                lines = [*lines[:_LINES_SHOWN], "…"]
            name = one_line(label, 24)
            yield f"  {self._paint('label', name)}{' ' * (margin - 2 - len(name))}{lines[0]}".rstrip()
            yield from (f"{' ' * margin}{line}".rstrip() for line in lines[1:])

    def _styled(self, style: str, text: str, indent: str = "") -> list[str]:
        lines = self._wrapped(one_line(text, 400), self.width - len(indent))
        return [indent + self._paint(style, line) for line in lines]

    def _paint(self, style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.color and text else text

    def _wrapped(self, text: str, width: int, whole_words: bool = False) -> list[str]:
        shown = printable(text if self.full else text[: 2 * _LINES_SHOWN * width]).expandtabs(4)
        return [
            piece for line in shown.rstrip("\n").split("\n") for piece in _fitted(line, width, whole_words)
        ]


def _fitted(line: str, width: int, whole_words: bool) -> list[str]:
    pieces = textwrap.wrap(line, width, break_long_words=not whole_words, break_on_hyphens=False) or [""]
    if line.isascii():
        return pieces
    from rich.cells import chop_cells  # some characters are two columns wide

    return [part for piece in pieces for part in chop_cells(piece, width) or [""]]


def show(text: str, stream: TextIO) -> None:
    """A reader that has gone, or an encoding that lacks a letter, must not change the exit status."""
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except BrokenPipeError:
        # Python flushes the stream again at exit, and would fail again.
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
