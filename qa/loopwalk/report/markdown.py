"""The summary as Markdown, for a pull request or a CI job's page."""

import re
from collections.abc import Iterator

from loopwalk.report.blocks import Card, Section, Summary
from loopwalk.text import fenced, one_line, printable

_LONGEST_INLINE, _LONGEST_BLOCK = 300, 4000
_LINES_SHOWN = 8
# These can start markup, a link or a table cell anywhere in a line.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$!#@]|:(?=\S)|(?<=www)\.")
_CODE_SPAN = re.compile("(?<!`)`([^`]+)`(?!`)")
_LIST_MARK = re.compile(r"^(?=[-+=])|^[0-9]+(?=[.)]( |$))")
_VERBATIM = ("call", "expected", "seen")


def as_markdown(summary: Summary) -> str:
    blocks = [
        f"## {inline_text(summary.title)}: {summary.verdict}",
        f"**{inline_text(summary.detail[0].upper() + summary.detail[1:])}.** {inline_text(summary.effort)}.",
        *(
            "\n".join(_card(block) if isinstance(block, Card) else _section(block))
            for block in summary.blocks
        ),
        inline_text(f"loopwalk: {summary.stamps}"),
    ]
    return "\n\n".join(blocks) + "\n"


def _card(card: Card) -> Iterator[str]:
    yield f"### {inline_text(card.title)}\n\n{inline_text(card.label[0].upper() + card.label[1:])}\n"
    for label, text in card.rows:
        if "\n" in text or len(text) > _LONGEST_INLINE:
            yield f"- **{label}**"
            yield from (f"  {line}" for line in code_block(text).split("\n"))
        else:
            yield f"- **{label}** {_code(text) if label in _VERBATIM else inline_text(text)}"
    if card.public_shell:
        yield "\n" + fenced(printable(card.public_shell), "sh")
    if card.command:
        yield "\n" + fenced(one_line(card.command), "sh")


def _section(section: Section) -> Iterator[str]:
    yield f"### {inline_text(section.heading)}\n"
    for label, text in section.rows:
        lines = "\\\n  ".join(inline_text(line) for line in text.split("\n")[:_LINES_SHOWN] if line.strip())
        yield f"- {_code(label) + ' ' if label else ''}{lines}"
    if section.left_out:
        yield f"- and {section.left_out:,} more"
    if section.advice:
        yield f"\n{inline_text(section.advice)}"


def code_block(text: str, language: str = "text") -> str:
    cut = "…" if len(text) > _LONGEST_BLOCK else ""
    return fenced(printable(text[:_LONGEST_BLOCK]) + cut, language)


def _code(text: str) -> str:
    line = one_line(text, 2 * _LONGEST_INLINE)
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    padding = " " if line.strip("` ") != line else ""
    return f"{ticks}{padding}{line}{padding}{ticks}" if line else "(nothing)"


def inline_text(text: str) -> str:
    """A plain code span stays one, since titles name commands that way. All else is escaped."""
    parts = _CODE_SPAN.split(one_line(text, 2 * _LONGEST_INLINE).strip())
    line = "".join(
        _code(part) if index % 2 else _MARKUP.sub(r"\\\g<0>", part) for index, part in enumerate(parts)
    )
    return _LIST_MARK.sub(r"\g<0>\\", line)
