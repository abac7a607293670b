"""Mutations that change what a file means. An engine should notice, or at least not crash."""

import posixpath
import re
from collections.abc import Callable

from loopwalk.formats.data import front_matter_span
from loopwalk.mutations.base import Edit, Link, Mutation, Subject
from loopwalk.mutations.outline import Outline, cells, table_row
from loopwalk.mutations.strays import is_free
from loopwalk.mutations.text_file import Splice, TextFile, spliced, text_of

DEFAULT_SIZE = 1024 * 1024

Apply = Callable[[Subject], Edit | None]


def _damage(name: str, summary: str) -> Callable[[Apply], Mutation]:
    return lambda apply: Mutation(name, summary, apply, keeps=False, family="damage")


def _rewritten(subject: Subject, content: bytes) -> Edit | None:
    return None if content == subject.content else Edit({subject.path: content})


def _on_text(change: Callable[[TextFile], list[Splice]]) -> Apply:
    def apply(subject: Subject) -> Edit | None:
        raw = text_of(subject.content)
        if raw is None:
            return None
        file = TextFile(subject, raw)
        splices = change(file)
        return _rewritten(subject, file.encode(spliced(file.text, splices))) if splices else None

    return apply


def _outline(file: TextFile) -> Outline | None:
    # To the parser a lone CR ends a line, which would shift every line number.
    return Outline(file) if file.format == "markdown" and "\r" not in file.text else None


def _quoted_lines(outline: Outline) -> set[int]:
    comments = [span for span in outline.spans("html_block") if "<!--" in outline.lines[span.start]]
    return {line for span in comments + outline.spans("fence", "code_block") for line in span}


def _ids(file: TextFile) -> list[Splice]:
    """The place and text of each declared id."""
    if not file.subject.id_pattern:
        return []
    pattern, outline = re.compile(file.subject.id_pattern), _outline(file)
    quoted = _quoted_lines(outline) if outline else set()
    found, offset = [], 0
    for number, line in enumerate(file.text.split("\n")):
        match = pattern.search(line)
        if match and pattern.groups and match[1] and number not in quoted:
            found.append(Splice(offset + match.start(1), offset + match.end(1), match[1]))
        offset += len(line) + 1
    return found


@_damage("truncate-frontmatter", "Cuts the file in the middle of its front matter")
@_on_text
def truncate_frontmatter(file: TextFile) -> list[Splice]:
    span = front_matter_span(file.text) if file.format == "markdown" else None
    return [Splice(sum(span) // 2, len(file.text), "")] if span else []


@_damage("truncate", "Cuts the file in the middle")
def truncate(subject: Subject) -> Edit | None:
    return _rewritten(subject, subject.content[: len(subject.content) // 2])


@_damage("empty", "Leaves the file with no content")
def empty(subject: Subject) -> Edit | None:
    return _rewritten(subject, b"")


@_damage("duplicate-phase-id", "Declares the first id a second time")
@_on_text
def duplicate_phase_id(file: TextFile) -> list[Splice]:
    ids = _ids(file)
    if not ids:
        return []
    if second := next((place for place in ids if place.text != ids[0].text), None):
        return [place._replace(text=ids[0].text) for place in ids if place.text == second.text]
    start = file.text.rfind("\n", 0, ids[0].start) + 1
    return [Splice(start, start, file.text[start:].partition("\n")[0] + "\n")]


@_damage("nonsequential-phases", "Moves one id far ahead, leaving a gap and a wrong order")
@_on_text
def nonsequential_phases(file: TextFile) -> list[Splice]:
    numbered = [(place, found) for place in _ids(file) if (found := re.search("[0-9]{1,9}", place.text))]
    if not numbered:
        return []
    ahead = str(max(int(found[0]) for _, found in numbered) + 5)
    moved = list(dict.fromkeys(place.text for place, _ in numbered))[:2][-1]
    return [
        Splice(place.start + found.start(), place.start + found.end(), ahead.zfill(len(found[0])))
        for place, found in numbered
        if place.text == moved
    ]


@_damage("unicode-headings", "Adds non-Latin, combining and invisible characters to headings")
@_on_text
def unicode_headings(file: TextFile) -> list[Splice]:
    outline = _outline(file)
    if outline is None:
        return []
    extra = " 見出し Этап e\u0301\u200b \u05e9\u05dc\u05d1 \U0001f331"
    return [
        outline.replace(heading.line, outline.lines[heading.line] + extra) for heading in outline.headings
    ]


@_damage("escaped-pipes", "Puts an escaped pipe into a cell of each table row")
@_on_text
def escaped_pipes(file: TextFile) -> list[Splice]:
    outline = _outline(file)
    if outline is None:
        return []
    rows = {line: cells(outline.lines[line]) for table in outline.tables() for line in table[2:]}
    return [outline.replace(line, table_row([rf"{row[0]} \| more", *row[1:]])) for line, row in rows.items()]


@_damage("oversized", "Pads the file to a given size, 1 MiB by default")
def oversized(subject: Subject) -> Edit | None:
    missing = (DEFAULT_SIZE if subject.size is None else subject.size) - len(subject.content)
    if missing <= 0:
        return None
    # The file still parses, so that its size is the only thing wrong with it.
    words = b"and so on " * 100
    fillers = {"json": b" " * len(words), "yaml": b"# " + words, "toml": b"# " + words}
    newline = b"\r\n" if b"\r\n" in subject.content else b"\n"
    line = fillers.get(subject.format, words) + newline
    padding = (newline * 2 + line * (missing // len(line) + 1))[:missing]
    return _rewritten(subject, subject.content + re.sub(rb"\r\Z", b" ", padding))


@_damage("delete", "Removes the file")
def delete(subject: Subject) -> Edit | None:
    return Edit({subject.path: None})


@_damage("symlink", "Moves the content to a hidden sibling and leaves a relative link")
def symlink(subject: Subject) -> Edit | None:
    folder = posixpath.dirname(subject.path)
    # A name like the file's own would be a second entry in a folder that the tool lists.
    names = (f".linked{number or ''}" for number in range(len(subject.siblings) + 2))
    moved = next(free for free in names if is_free(subject, free))
    return Edit({posixpath.join(folder, moved): subject.content, subject.path: Link(moved)})
