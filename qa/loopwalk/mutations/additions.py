"""Content of a user's own, which has nothing to do with the engine."""

import re
from typing import Any

from loopwalk.mutations.base import Edit
from loopwalk.mutations.decoys import Forger, declares_id, samples
from loopwalk.mutations.key_values import KeyValues
from loopwalk.mutations.keys import PLAIN_KEY, add_keys
from loopwalk.mutations.outline import Addition, Outline, cells, table_row
from loopwalk.mutations.text_file import MARKDOWN, STRUCTURED, TAG, TextFile, keeping

_VERSION = r"\bv[0-9]+(?:\.[0-9]+)*\b"
_MAX_COPIED = 12


def new_section(outline: Outline, line: int, level: int, title: str, body: str) -> list[Addition]:
    """The section, or nothing if its heading would declare an entity or repeat a real heading."""
    heading = f"{'#' * level} {title}"
    taken = any(title.lower() == real.title.lower() for real in outline.headings)
    return [] if taken or declares_id(outline.file, heading) else [Addition(line, f"{heading}\n\n{body}")]


@keeping("extra-section", "addition", MARKDOWN, "Adds an unrelated section, early and late")
def extra_section(file: TextFile) -> Edit | None:
    outline = Outline(file)
    body = "Kept here so that it is not forgotten.\n\n- Return the borrowed ladder\n- Book a larger room"
    added = []
    for first in outline.subheadings()[:1]:
        added += new_section(outline, first.line, first.level, "Office reminders", body)
    added += new_section(outline, outline.end, outline.top_level(), "Odds and ends", body)
    return outline.add(added)


@keeping("history-section", "addition", MARKDOWN, "Repeats labelled lines with old values in a section above")
def history_section(file: TextFile) -> Edit | None:
    outline = Outline(file)
    for first in outline.subheadings()[:1]:
        labels = [
            sample
            for sample in samples(outline, per_shape=1)
            if sample.kind == "label" and sample.line > first.line
        ]
        lines = [line for sample in labels for line in sample.decoys if not declares_id(file, line)]
        if lines:
            body = "\n".join(["Copied from an earlier draft, and out of date.", "", *lines])
            return outline.add(new_section(outline, first.line, first.level, "Old notes (obsolete)", body))
    return None


@keeping("echo-heading", "addition", MARKDOWN, "Adds late notes headed with the file's own version or name")
def echo_heading(file: TextFile) -> Edit | None:
    outline, data = Outline(file), KeyValues(file).data
    fields = data.items() if isinstance(data, dict) else ()
    values = {key: value for key, value in fields if isinstance(value, str)}
    titles = [heading.title for heading in outline.headings]
    versions = re.findall(_VERSION, "\n".join([*titles, *values.values(), *file.subject.words]))
    names = [value for key, value in values.items() if key.lower().endswith(("name", "title"))]
    names += [title.rpartition(": ")[2] for title in titles if ": " in title]
    names = [name for name in names if re.fullmatch(r"\w[\w .-]{0,40}", name) and not TAG.search(name)]
    level = min(6, max(3, outline.top_level() + 1))
    return outline.add(
        addition
        for token in dict.fromkeys(versions[:2] + names[:2])
        for addition in new_section(outline, outline.end, level, f"{token} notes", "Nothing to add so far.")
    )


@keeping("extra-table", "addition", MARKDOWN, "Adds an unrelated table with the same first column")
def extra_table(file: TextFile) -> Edit | None:
    outline = Outline(file)
    added = []
    for table in outline.tables()[:_MAX_COPIED]:
        header, _, *keys = (cells(outline.lines[line])[0] for line in table[: 2 + 3])
        rows = [table_row([key, "Robin", "Upstairs"]) for key in keys if not TAG.search(key)]
        rows = [row for row in rows if not declares_id(file, row)]
        grid = "\n".join([table_row([header, "Ask", "Desk"]), "|---|---|---|", *rows])
        # The sentences keep a reader, too, from taking the two tables for one.
        added.append(Addition(table.start, f"Whom to ask about these.\n\n{grid}\n\nThe real table follows."))
        added.append(Addition(outline.block_from(table.stop), f"Whom to ask on weekends.\n\n{grid}"))
    return outline.add(added)


@keeping("extra-key", "addition", STRUCTURED, "Adds unknown keys, some with inner keys named as real ones")
def extra_key(file: TextFile) -> Edit | None:
    pairs, forger = KeyValues(file), Forger(file)
    if not isinstance(pairs.data, dict):
        return None
    real = [
        (key, value)
        for key, value in pairs.data.items()
        if PLAIN_KEY.fullmatch(key) and isinstance(value, str | int) and not TAG.search(str(value))
    ]
    nested = {key: _other(forger, value) for key, value in real[:_MAX_COPIED]} or {"desk": "upstairs"}
    return add_keys(file, pairs, {"x_earlier": nested}, {"x_reviewer": "Robin Lee", "x_later": nested})


def _other(forger: Forger, value: str | int) -> Any:
    if isinstance(value, str):
        return forger.other_value(value.partition("\n")[0])
    return not value if isinstance(value, bool) else value + 7
