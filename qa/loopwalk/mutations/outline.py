"""The layout of a Markdown file, and the places where a block can be added to it."""

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from loopwalk.formats.data import split_body
from loopwalk.mutations.base import Edit
from loopwalk.mutations.markdown_body import Block, body_of
from loopwalk.mutations.meaning import blocks, same_data
from loopwalk.mutations.text_file import Splice, TextFile

MAX_SECTIONS = 40

_ELEMENT = re.compile(r"<(/?)([A-Za-z][\w:-]*)(?:\s[^<>]*)?(?<!/)>")
_MARKER = re.compile(r"\s*<!--.{0,80}?(?<![a-z])(begin|start|end)(?![a-z]).{0,80}-->\s*$", re.IGNORECASE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")


class MarkdownSection(NamedTuple):
    """A heading and its own lines, without its subsections. Level 0 is the text above all headings."""

    level: int
    title: str
    line: int
    start: int  # the line of its first block
    end: int  # the line after its last block


class Addition(NamedTuple):
    line: int  # goes in above this line
    text: str
    canaries: tuple[str, ...] = ()


def cells(row: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", row.strip())
    return [cell.strip() for cell in _CELL_BORDER.split(inner)]


def table_row(values: Iterable[str]) -> str:
    return f"| {' | '.join(values)} |"


def spread(items: Sequence[MarkdownSection], most: int = MAX_SECTIONS) -> list[MarkdownSection]:
    """At most `most` of them, evenly from the first to the last."""
    if len(items) <= most:
        return list(items)
    return [items[index * (len(items) - 1) // (most - 1)] for index in range(most)]


class Outline:
    def __init__(self, file: TextFile) -> None:
        self.file = file
        self.lines = file.text.removesuffix("\n").split("\n")
        self.end = len(self.lines)
        self.body_start = split_body(file.text)[0]
        self.nodes = body_of(file.text).nodes
        starts = itertools.accumulate((len(line) + 1 for line in self.lines), initial=0)
        self.offsets = [min(start, len(file.text)) for start in starts]
        self.block_starts = [node.lines.start for node in self.nodes if node.top]
        code = {line for span in self.spans("fence", "code_block") for line in span}
        self._enclosed = self._enclosed_lines(code)
        self.literal = code | self._enclosed | {line for span in self.spans("html_block") for line in span}
        self.sections = self._sections()
        self.headings = [section for section in self.sections if section.level]

    def spans(self, *types: str) -> list[range]:
        """The lines of each block of these token types."""
        return [node.lines for node in self.nodes if node.type in types]

    def free_lines(self, *types: str) -> Iterator[tuple[int, str]]:
        """The lines of such blocks that are ordinary Markdown, each with its number."""
        numbers = {line for span in self.spans(*types) for line in span} - self.literal
        return ((number, self.lines[number]) for number in sorted(numbers))

    def tables(self) -> list[range]:
        spans = self.spans("table_open")
        return [span for span in spans if span.start in self.block_starts and span.start not in self.literal]

    def replace(self, line: int, text: str) -> Splice:
        return Splice(self.offsets[line], self.offsets[line] + len(self.lines[line]), text)

    def block_from(self, line: int) -> int:
        """Where the first block at or below `line` starts."""
        index = bisect.bisect_left(self.block_starts, line)
        return self.block_starts[index] if index < len(self.block_starts) else self.end

    def subheadings(self) -> list[MarkdownSection]:
        """The headings but for the title. A new section fits above each, at the same level."""
        headings = self.headings
        titled = bool(headings) and all(later.level > headings[0].level for later in headings[1:])
        skip = 1 if titled and headings[0].level == 1 else 0
        return [heading for heading in headings[skip:] if heading.line not in self._enclosed]

    def top_level(self) -> int:
        return min((heading.level for heading in self.subheadings()), default=2)

    def add(self, additions: Iterable[Addition]) -> Edit | None:
        """Add each where it parses as it would alone, and leaves all other blocks as they were."""
        placed = {self._splice(new): new for new in additions if new.line not in self._enclosed}
        old = list(zip(self.block_starts, blocks(self.file.text), strict=True))
        alone = {new: blocks(f"{new.text}\n\n") for new in placed.values()}

        def check(text: str, chosen: Sequence[Splice]) -> bool:
            added: list[tuple[int, Block]] = [
                (placed[splice].line, block) for splice in chosen for block in alone[placed[splice]]
            ]
            expected = [block for _, block in sorted(added + old, key=lambda pair: pair[0])]
            return blocks(text) == expected and same_data("markdown", self.file.text, text)

        return self.file.edit(placed, check)

    def _splice(self, new: Addition) -> Splice:
        offset = self.offsets[new.line]
        above = self.file.text[max(0, offset - 2) : offset]
        gap = "\n" * (2 - (len(above) - len(above.rstrip("\n")))) if offset else ""
        below = "\n" if new.line == self.end else "\n\n"
        return Splice(offset, offset, gap + new.text + below, new.canaries)

    def _sections(self) -> list[MarkdownSection]:
        heads = [
            (node.rank, node.title, node.lines.start, node.lines.stop)
            for node in self.nodes
            if node.rank and node.top
        ]
        if not heads or heads[0][2] != self.block_starts[0]:
            heads.insert(0, (0, "", self.body_start, self.body_start))
        ends = [head[2] for head in heads[1:]] + [self.end]
        # A rule at the foot of a section closes it, so additions go above the rule.
        rules = {self.block_from(span.stop): span.start for span in self.spans("hr")}
        ends = [rules[end] if rules.get(end) in self.block_starts else end for end in ends]
        return [
            MarkdownSection(level, title, line, self.block_from(below), end)
            for (level, title, line, below), end in zip(heads, ends, strict=True)
        ]

    def _enclosed_lines(self, code: set[int]) -> set[int]:
        """Lines inside <tag>...</tag> or between begin and end comments: a value, or a tool's own."""
        enclosed: set[int] = set()
        opened: dict[str, list[int]] = {}
        for number in range(self.body_start, self.end):
            if number in code or "<" not in self.lines[number]:
                continue
            marks = _ELEMENT.findall(self.lines[number])
            if marker := _MARKER.match(self.lines[number]):
                marks = [(marker[1].lower() == "end", "!")]
            for closes, name in marks:
                if not closes:
                    opened.setdefault(name, []).append(number)
                elif opened.get(name):
                    enclosed.update(range(opened[name].pop() + 1, number + 1))
        return enclosed
