"""What editors and formatters do to the space in a file."""

import re

from loopwalk.mutations import json_text
from loopwalk.mutations.base import Edit
from loopwalk.mutations.key_values import KeyValues
from loopwalk.mutations.outline import Outline, cells, table_row
from loopwalk.mutations.text_file import MARKDOWN, STRUCTURED, Splice, TextFile, keeping


@keeping("trailing-space", "whitespace", STRUCTURED, "Ends lines with one space")
def trailing_space(file: TextFile) -> Edit | None:
    pairs = KeyValues(file)
    skipped = list(pairs.multiline)
    if file.format == "markdown":
        outline = Outline(file)
        skipped += [range(outline.offsets[line], outline.offsets[line + 1] + 1) for line in outline.literal]
        if not pairs.readable:
            skipped.append(range(pairs.end))
    elif not pairs.readable:
        return None
    inside = {offset for span in skipped for offset in span}
    ends = (found.end() for found in re.finditer(r"[^\s\\]$", file.text, re.MULTILINE))
    return file.restyle(Splice(end, end, " ") for end in ends if end not in inside)


@keeping("no-final-newline", "whitespace", (*STRUCTURED, "text"), "Removes the newline at the end")
def no_final_newline(file: TextFile) -> Edit | None:
    return file.restyle([Splice(len(file.text.rstrip("\n")), len(file.text), "")])


@keeping("table-padding", "whitespace", MARKDOWN, "Aligns table columns, or packs aligned ones")
def table_padding(file: TextFile) -> Edit | None:
    outline = Outline(file)
    splices = []
    for table in outline.tables():
        lines = outline.lines[table.start : table.stop]
        rows = [cells(line) for line in lines]
        if len({len(row) for row in rows}) > 1:
            continue
        padded = _aligned(rows)
        if padded == lines:
            padded = [f"|{'|'.join(row)}|" for row in rows]
        start = outline.offsets[table.start]
        splices.append(Splice(start, start + len("\n".join(lines)), "\n".join(padded)))
    return file.restyle(splices)


def _aligned(rows: list[list[str]]) -> list[str]:
    header, rule, *body = rows
    widths = [max(3, *map(len, column)) for column in zip(header, *body, strict=True)]
    rule = [mark[0] + "-" * (width - 2) + mark[-1] for mark, width in zip(rule, widths, strict=True)]
    return [table_row(map(str.ljust, row, widths)) for row in (header, rule, *body)]


@keeping("blank-lines", "whitespace", MARKDOWN, "Doubles the blank line above headings, drops the one below")
def blank_lines(file: TextFile) -> Edit | None:
    outline = Outline(file)
    starts = {heading.line for heading in outline.headings}
    splices = []
    for heading in outline.headings:
        if heading.line in outline.literal:
            continue
        if heading.line and not outline.lines[heading.line - 1]:
            splices.append(Splice(outline.offsets[heading.line], outline.offsets[heading.line], "\n"))
        below = heading.line + 1
        followed = heading.start == below + 1 < outline.end and heading.start not in starts
        if followed and not outline.lines[below].strip():
            splices.append(Splice(outline.offsets[below], outline.offsets[below + 1], ""))
    return file.restyle(splices)


@keeping("indentation", "whitespace", STRUCTURED, "Indents data by another amount")
def indentation(file: TextFile) -> Edit | None:
    pairs = KeyValues(file)
    if not pairs.readable:
        return None
    if pairs.syntax == "toml":
        return file.restyle(Splice(pair.start, pair.start, "  ") for pair in pairs.all if pair.group)
    region = file.text[pairs.start : pairs.end]
    if pairs.syntax == "json":
        region = json_text.reindented(region, "\t" if json_text.indent_of(region) == "    " else "    ")
    else:
        # Every nested line moves alike, which keeps a list item's keys under each other.
        region = re.sub(r"(?m)^(?= +\S|- )", "  ", region)
    return file.restyle([Splice(pairs.start, pairs.end, region)])
