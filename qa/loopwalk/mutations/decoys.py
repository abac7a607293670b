"""A file's own structural lines, changed so that a parser that reads them gives another answer."""

import re
from collections import Counter
from typing import NamedTuple

from loopwalk.mutations.outline import Outline, cells, table_row
from loopwalk.mutations.text_file import TAG, TextFile

BULLET = r"\s*(?:[-*+]|\d+[.)])\s+"
CHECKBOX = re.compile(rf"({BULLET}\[)([ xX])(\] .*)")
LABEL = re.compile(
    rf"(?P<lead>(?:{BULLET})?"
    r"(?P<label>[*_]{0,2}(?P<name>[^\W\d_][\w /-]{0,30}?)[*_]{0,2}:[*_]{0,2})\s+)"
    r"(?P<value>\S.*)"
)
NUMBER = re.compile(r"[0-9]{4}(?=-[0-9]{2}-[0-9]{2})[0-9T:.-]*[0-9]|[0-9]{1,9}%?")

_OPPOSITES = {"true": "false", "false": "true", "yes": "no", "no": "yes"}


class Sample(NamedTuple):
    line: int
    kind: str  # "heading", "checkbox", "row", "label" or "id"
    shape: str  # the same for lines that a parser would find with one pattern
    decoys: tuple[str, ...]


class Forger:
    def __init__(self, file: TextFile) -> None:
        self._words = [word for word in file.subject.words if re.fullmatch(r"\w[\w ]*", word)]
        self._used = {int(number) for number in re.findall("[0-9]{1,9}", file.text)}
        self._moved: dict[int, int] = {}

    def renumber(self, text: str) -> str:
        """Move each number to one that the file does not use. Dates and percentages stay valid."""
        return NUMBER.sub(lambda found: self._other_number(found[0]), text)

    def other_value(self, value: str) -> str:
        if (renumbered := self.renumber(value)) != value:
            return renumbered
        if value.lower() in _OPPOSITES:
            return _OPPOSITES[value.lower()]
        others = (word for word in (*self._words, "Superseded") if word.lower() not in value.lower())
        return next(others, "Withdrawn")

    def other_literal(self, value: str) -> str:
        """As `other_value`, within the quotes or brackets of a YAML or TOML value."""
        if value[0] in "\"'":
            return value[0] + self.other_value(value[1:-1]) + value[0]
        return '["superseded"]' if value[0] == "[" else self.other_value(value)

    def _other_number(self, text: str) -> str:
        if "-" in text:
            return f"{abs(int(text[:4]) - 4):04}{text[4:]}"  # four years back keeps a leap day
        if text.endswith("%"):
            return f"{(int(text[:-1]) + 37) % 100}%"
        number = int(text)
        if number not in self._moved:
            self._moved[number] = next(free for free in range(number + 6, 10**10) if free not in self._used)
            self._used.add(self._moved[number])
        return str(self._moved[number]).zfill(len(text))


def flipped(line: str) -> str:
    """A task item in its other state. Any other line stays as it is."""
    box = CHECKBOX.match(line)
    return box[1] + ("x" if box[2] == " " else " ") + box[3] if box else line


def declares_id(file: TextFile, line: str) -> bool:
    return bool(file.subject.id_pattern and re.search(file.subject.id_pattern, line))


def samples(outline: Outline, per_shape: int) -> list[Sample]:
    """The first `per_shape` lines of every shape, in the order of the file."""
    forger = Forger(outline.file)
    headings = {heading.line for heading in outline.headings}
    rows = {line: table.start for table in outline.tables() for line in table[2:]}
    found: list[Sample] = []
    seen: Counter[tuple[str, str]] = Counter()
    for number, line in outline.free_lines("heading_open", "paragraph_open", "table_open"):
        if TAG.search(line) or len(line) > 300:
            continue
        if number in headings:
            shape = re.sub("[0-9.]+", "0", " ".join(line.split()[:2]))
            sample = Sample(number, "heading", shape, (_other_id(outline.file, forger, line),))
        elif number in rows:
            sample = Sample(number, "row", str(rows[number]), _other_rows(forger, line))
        elif box := CHECKBOX.match(line):
            # The same item in the other state, and an item that does not exist.
            shape = re.sub("[0-9]+", "0", box[3][:7]) if re.search("[0-9]", box[3]) else ""
            decoys = flipped(line), _other_id(outline.file, forger, line)
            sample = Sample(number, "checkbox", shape, decoys)
        elif declares_id(outline.file, line):
            sample = Sample(number, "id", "", (_other_id(outline.file, forger, line),))
        elif label := LABEL.match(line):
            decoy = label["lead"] + forger.other_value(label["value"].rstrip())
            sample = Sample(number, "label", re.sub("[0-9]+", "0", label["name"]), (decoy,))
        else:
            continue
        seen[sample.kind, sample.shape] += 1
        if seen[sample.kind, sample.shape] <= per_shape:
            found.append(sample._replace(decoys=tuple(dict.fromkeys(map(str.strip, sample.decoys)))))
    return found


def _other_id(file: TextFile, forger: Forger, line: str) -> str:
    found = re.search(file.subject.id_pattern, line) if file.subject.id_pattern else None
    if found and found.re.groups and found[1] and not NUMBER.search(found[1]):
        line = f"{line[: found.end(1)]}x{line[found.end(1) :]}"  # an id with no number to move
    return forger.renumber(line)


def _other_rows(forger: Forger, row: str) -> tuple[str, str]:
    """The same row with other values, and a row that does not exist."""
    first, *rest = cells(row)
    others = [forger.other_value(cell) for cell in rest]
    return table_row([first, *others]), table_row([forger.other_value(first), *rest])
