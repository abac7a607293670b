"""Other ways to write the same Markdown."""

import re
from collections.abc import Iterator

from loopwalk.mutations.base import Edit
from loopwalk.mutations.decoys import BULLET, CHECKBOX, LABEL, declares_id
from loopwalk.mutations.outline import Outline
from loopwalk.mutations.text_file import MARKDOWN, TAG, Splice, TextFile, keeping

_EMPHASIS = r"`+[^`]*`+|(?<![\w*\\])(\*\*|__|\*|_)(?![\s*_])(.+?)(?<![\s*_\\])\1(?![\w*])"
_UNBREAKABLE = r"`+[^`]*`+|\*\*.*?\*\*|__.*?__|\[.*?\]|\(.*?\)|<.*?>|\".*?\""
_SHORTEST_WRAPPED = 30


@keeping("bullet-style", "style", MARKDOWN, "Swaps the markers of bullet lists")
def bullet_style(file: TextFile) -> Edit | None:
    outline = Outline(file)
    items = {span.start for span in outline.spans("list_item_open")}
    splices: list[Splice] = []
    # One splice a list, since a list with two markers is two lists.
    for span in outline.spans("bullet_list_open"):
        start, end = outline.offsets[span.start], outline.offsets[span.stop]
        if span.start in outline.literal or (splices and start < splices[-1].end):
            continue
        lines = file.text[start:end].split("\n")
        for index in (line - span.start for line in span if line in items):
            lines[index] = re.sub(r"^([\s>]*)([-*+])(?!\S)", _other_bullet, lines[index])
        splices.append(Splice(start, end, "\n".join(lines)))
    return file.restyle(splices)


def _other_bullet(found: re.Match[str]) -> str:
    return found[1] + ("*" if found[2] == "-" else "-")


@keeping("emphasis-style", "style", MARKDOWN, "Swaps asterisks and underscores in emphasis")
def emphasis_style(file: TextFile) -> Edit | None:
    outline = Outline(file)
    lines = outline.free_lines("paragraph_open", "heading_open", "table_open")
    return file.restyle(
        outline.replace(number, re.sub(_EMPHASIS, _other_emphasis, line))
        for number, line in lines
        if not TAG.search(line)
    )


def _other_emphasis(found: re.Match[str]) -> str:
    if not found[1]:
        return found[0]
    # The parser sees emphasis in __init__ and src/*a*.py, where their writer meant a name.
    before, after = found.string[: found.start()], found.string[found.end() :]
    if re.fullmatch("_+[a-z0-9_]+", found[0]) or before.endswith(("/", ".")) or re.match(r"/|\.\w", after):
        return found[0]
    marker = ("_" if "*" in found[1] else "*") * len(found[1])
    return marker + found[2] + marker


@keeping("checkbox-case", "style", MARKDOWN, "Writes `[X]` for `[x]`, and the reverse")
def checkbox_case(file: TextFile) -> Edit | None:
    outline = Outline(file)
    boxes = ((number, CHECKBOX.match(line)) for number, line in outline.free_lines("paragraph_open"))
    return file.restyle(
        outline.replace(number, box[1] + box[2].swapcase() + box[3]) for number, box in boxes if box
    )


@keeping("closing-hashes", "style", MARKDOWN, "Closes headings with hashes")
def closing_hashes(file: TextFile) -> Edit | None:
    outline = Outline(file)
    return file.restyle(
        outline.replace(number, f"{line.rstrip()} {hashes[0]}")
        for number, line in outline.free_lines("heading_open")
        if (hashes := re.match("#+(?= )", line)) and not line.rstrip().endswith("#")
    )


@keeping("wrapped-lines", "style", MARKDOWN, "Wraps prose and list items")
def wrapped_lines(file: TextFile) -> Edit | None:
    return file.restyle(_wraps(Outline(file), fields=False))


@keeping("wrapped-fields", "style", MARKDOWN, "Wraps long values of `Label: value` lines")
def wrapped_fields(file: TextFile) -> Edit | None:
    return file.restyle(_wraps(Outline(file), fields=True))


def _wraps(outline: Outline, *, fields: bool) -> Iterator[Splice]:
    """Break each line once, between the two plain words that are nearest to its middle."""
    for number, line in outline.free_lines("paragraph_open"):
        label = LABEL.match(line)
        # Nobody wraps a short value, and half of "In progress" reads as another status.
        prose = label["value"] if label else line
        if bool(label) != fields or TAG.search(line) or len(prose) < _SHORTEST_WRAPPED:
            continue
        masked = re.sub(_UNBREAKABLE, lambda found: "\0" * len(found[0]), line)
        start = label.start("value") if label else 0
        gaps = [gap.start() for gap in re.finditer(r"(?<=[\w,.]) (?=[^\W\d_])", masked)]
        lead = re.match(rf"[\s>]*?{BULLET}|[\s>]*", line)
        indent = re.sub(r"[^>\t]", " ", lead[0]) if lead else ""
        gaps = [gap for gap in gaps if gap > max(start, len(indent))]
        if not gaps:
            continue
        gap = min(gaps, key=lambda gap: abs(2 * gap - start - len(line)))
        head, tail = line[:gap], indent + line[gap + 1 :]
        # A line that begins with a label or an id is structure to a line-based reader.
        same_id = declares_id(outline.file, head) == declares_id(outline.file, line)
        if same_id and not LABEL.match(tail.lstrip()) and not declares_id(outline.file, tail):
            yield outline.replace(number, f"{head}\n{tail}")
