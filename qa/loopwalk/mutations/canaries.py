"""Ordinary user content that no write may touch.

Each canary is one line, or lies in a code block, so that restyling the file leaves it whole.
"""

import re
from collections.abc import Iterator

from loopwalk.mutations.base import CANARY, Edit
from loopwalk.mutations.data_canaries import key_comments, setting
from loopwalk.mutations.decoys import BULLET, CHECKBOX, LABEL, Forger, declares_id
from loopwalk.mutations.key_values import KeyValues
from loopwalk.mutations.keys import add_keys
from loopwalk.mutations.meaning import blocks, same_data
from loopwalk.mutations.outline import MAX_SECTIONS, Addition, MarkdownSection, Outline, cells, spread
from loopwalk.mutations.text_file import COMMENTED, MARKDOWN, STRUCTURED, TAG, Splice, TextFile, keeping

_COMMON_NUMBERS = "10-12 crates, 03-04 boxes, 2.5 litres, 3/4 cup, 40% off, model 1.2.3, bought 2019-03-14"
_NUMBER_SHAPE = r"\bv?[0-9]+(?:[-./][0-9]+)+\b|\b[0-9]+%"
_DESCRIBED_ITEM = re.compile(rf"{BULLET}(\*\*|__).+?\1 [-\u2013\u2014] \S")
_REMARK_COLUMN = re.compile(r"\W*(notes?|comments?|remarks?|details?|description|rationale)\W*", re.I)
_MAX_MENTIONS = 12


@keeping(
    "canary-comment", CANARY, (*COMMENTED, "text"), "Plants a comment in each section, or among the keys"
)
def canary_comment(file: TextFile) -> Edit | None:
    if file.format != "markdown":
        return key_comments(file)
    outline = Outline(file)
    remarks = {
        section.end: f"ask Robin about this {file.tag('comment', section.line)}"
        for section in _sections(outline)
    }
    return outline.add(Addition(line, f"<!-- {text} -->", (text,)) for line, text in remarks.items())


@keeping("canary-frontmatter-comment", CANARY, MARKDOWN, "Plants comments among the front matter's keys")
def canary_frontmatter_comment(file: TextFile) -> Edit | None:
    return key_comments(file)


@keeping("canary-key", CANARY, (*STRUCTURED, "text"), "Plants unknown keys: a string, a list and a mapping")
def canary_key(file: TextFile) -> Edit | None:
    note, item, nested = (file.tag("key", place) for place in range(3))
    if file.format == "text":
        return setting(file, "x_user_note", note)
    last = {"x_user_list": [item], "x_user_table": {"remark": nested}}
    return add_keys(file, KeyValues(file), {"x_user_note": note}, last, note, item, nested)


@keeping("canary-code", CANARY, MARKDOWN, "Plants a code block with odd spacing in each section")
def canary_code(file: TextFile) -> Edit | None:
    outline = Outline(file)
    added = []
    for section in _sections(outline):
        tag = file.tag("code", section.line)
        code = f"first {tag}\n\n\n\n   three in  \n\ttab in\n* star\ntext\n \nlast {tag}"
        added.append(Addition(section.end, f"```text\n{code}\n```", (code,)))
    return outline.add(added)


@keeping("canary-annotation", CANARY, MARKDOWN, "Plants remarks on task items and in free-text cells")
def canary_annotation(file: TextFile) -> Edit | None:
    outline = Outline(file)
    splices = []
    for line, column in sorted([*_item_ends(outline), *_cell_ends(outline)])[:MAX_SECTIONS]:
        remark = f"(ask Robin {file.tag('annotation', line)})"
        offset = outline.offsets[line] + column
        splices.append(Splice(offset, offset, f" {remark}", (remark,)))
    before = repr(blocks(file.text))

    def check(text: str, _: object) -> bool:
        after = repr(blocks(text))
        for splice in splices:
            after = after.replace(splice.text, "")
        return after == before and same_data("markdown", file.text, text)

    return file.edit(splices, check)


@keeping("canary-prose", CANARY, MARKDOWN, "Plants sentences with the engine's words and number shapes")
def canary_prose(file: TextFile) -> Edit | None:
    outline = Outline(file)
    words = [word for word in file.subject.words if word.strip() and word.isprintable()]
    # Moved to unused numbers: an honest renumbering may follow a mention of a real id.
    shapes = {re.sub("[0-9]", "0", found): found for found in re.findall(_NUMBER_SHAPE, file.text)}
    numbers = Forger(file).renumber(", ".join(list(shapes.values())[:_MAX_MENTIONS]))
    added = []
    for index, section in enumerate(_sections(outline)):
        labels = _labels(outline, range(outline.end) if index == 0 else range(section.line, section.end))
        clauses = [
            f"the shop listed {_COMMON_NUMBERS}",
            numbers and f"the shelves were marked {numbers}",
            words and f"the sign read {' or '.join(words)}",
            labels and f"a paper form had {' and '.join(labels)} printed",
        ]
        sentences = tuple(
            f"Robin says {clause} back then, see {file.tag('prose', section.line, place)}."
            for place, clause in enumerate(clauses)
            if clause
        )
        sentences = tuple(sentence for sentence in sentences if not declares_id(file, sentence))
        if sentences:
            added.append(Addition(section.end, "\n".join(sentences), sentences))
    return outline.add(added)


@keeping("canary-section", CANARY, MARKDOWN, "Plants whole sections between and after the real ones")
def canary_section(file: TextFile) -> Edit | None:
    outline = Outline(file)
    places = [(heading.line, heading.level) for heading in spread(outline.subheadings()[1:], 12)]
    added = []
    for line, level in [*places, (outline.end, outline.top_level())]:
        title = f"Jottings {file.tag('title', line)}"
        body = f"This part is kept by hand {file.tag('section', line)}."
        heading = f"{'#' * level} {title}"
        if not declares_id(file, heading):
            added.append(Addition(line, f"{heading}\n\n{body}", (title, body)))
    return outline.add(added)


def _sections(outline: Outline) -> list[MarkdownSection]:
    return spread([section for section in outline.sections if not TAG.search(section.title)])


def _labels(outline: Outline, lines: range) -> list[str]:
    found = (LABEL.match(line) for number, line in outline.free_lines("paragraph_open") if number in lines)
    labels = (label["label"] for label in found if label and not re.search("[0-9]", label["name"]))
    return list(dict.fromkeys(label for label in labels if not TAG.search(label)))[:_MAX_MENTIONS]


def _item_ends(outline: Outline) -> Iterator[tuple[int, int]]:
    """Items whose tail is free text. The whole text of a plain item may be a value."""
    last = {span.start: span[-1] for span in outline.spans("paragraph_open")}
    for number, line in outline.free_lines("paragraph_open"):
        if number in last and (CHECKBOX.match(line) or _DESCRIBED_ITEM.match(line)):
            # Further lines may be fields of the item, whose values are not free text.
            below = outline.lines[number + 1 : last[number] + 1]
            if not any(LABEL.match(further.lstrip()) for further in below):
                yield last[number], len(outline.lines[last[number]].rstrip())


def _cell_ends(outline: Outline) -> Iterator[tuple[int, int]]:
    for table in outline.tables():
        header = cells(outline.lines[table.start])
        column = next(
            (index for index, title in enumerate(header) if index and _REMARK_COLUMN.fullmatch(title)), None
        )
        if column is None:
            continue
        for number in table[2:]:
            row, end = cells(outline.lines[number]), 0
            if len(row) == len(header) and re.search(r"\w", row[column]):
                for cell in row[: column + 1]:
                    end = outline.lines[number].index(cell, end) + len(cell)
                yield number, end
