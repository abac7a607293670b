"""Finding content that a write had no business with, and that is gone after it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from loopwalk.compare.canaries import is_key, lost_canaries, nearest
from loopwalk.compare.content import Content, Line, Tree, read_content, values_in
from loopwalk.compare.databases import is_database
from loopwalk.compare.layout import Layout, in_sections, within
from loopwalk.compare.records import ValueEdit, value_edits
from loopwalk.documents.slots import fill, slots_in
from loopwalk.model.commands import Region
from loopwalk.model.globs import matches
from loopwalk.model.result import Loss
from loopwalk.state.world import Canary, Difference, Entry
from loopwalk.target.grammar import Match

_EMPTY = ("list", "object")  # the types of a value that is an empty container
_MOST = 12  # lost lines that are reported for one file


class _Gone(NamedTuple):
    old: Line
    new: Line | None = None  # the value that took its place
    is_field: bool = False  # of a record that is still there


class Losses:
    """Content that moved to another place in a changed file is not lost."""

    def __init__(
        self, layout: Layout, match: Match, changed: Sequence[Difference], canaries: Sequence[Canary]
    ) -> None:
        self._layout, self._args, self._canaries = layout, match.args, canaries
        canonical = {slot: layout.canonical(match.name, slot, value) for slot, value in match.args.items()}
        self._spellings = [match.args, canonical]
        self._declared = match.command.owns is not None
        self._owns = match.command.owns or Region()
        self._texts = [_text_of(new) for _, _, new in changed] if canaries else []
        self._contents = {
            name: (layout.content(name, old), layout.content(name, new))
            for name, old, new in (changed if self._declared else ())
        }
        self._edits = {
            name: list(value_edits(old.data, new.data, self._is_named))
            for name, (old, new) in self._contents.items()
        }

    def of(self, name: str, old: Entry, new: Entry | None) -> tuple[Loss, ...]:
        owned = matches([fill(glob, args) for glob in self._owns.files for args in self._spellings], name)
        # With no word from the target, a command that deletes a file is taken to mean it.
        if owned or self._layout.declared(name).derived or not (new or self._declared):
            return ()
        before, after = (_text_of(file) if self._canaries else "" for file in (old, new))
        planted = [canary for canary in self._canaries if canary.text in before]
        format = self._layout.format_of(name)
        canaries = (
            lost_canaries(planted, before, after, self._texts, format, self._may_change) if planted else ()
        )
        lines = self._lost_lines(name, planted, deleted=new is None) if self._declared else ()
        return (*canaries, *islice(lines, _MOST))

    def _may_change(self, canary: Canary, line: Line, became: str) -> bool:
        # A remark on a line may go when the whole line does, if the line may be the command's to remove.
        is_named = (
            not self._declared and self._names_argument(line) and not line.text.startswith("sqlite_schema")
        )
        removable = self._owned(line) or is_named
        whole_line_went = not became and "\n" not in canary.text and removable
        return whole_line_went or any(in_sections(self._owns, line, args) for args in self._spellings)

    def _lost_lines(self, name: str, planted: list[Canary], *, deleted: bool) -> Iterator[Loss]:
        old, new = self._contents[name]
        # Only a parser can find the values of data, and lines cannot be matched with values.
        unread = any(content.unparsed and not content.invalid for content in (old, new))
        if not deleted and (unread or old.invalid != new.invalid):
            return
        known = {line.text for line in old.lines}
        fresh = [line.text for line in new.lines if line.text not in known and line.type not in _EMPTY]
        for gone in (*self._gone_values(name), *self._gone_text(name, old, new)):
            line = gone.old
            if not any(map(str.isalnum, line.text)):
                continue
            if any(canary.text in line.text or line.text.strip() in canary.text for canary in planted):
                continue
            if not self._owned(line):
                became = self._became(name, gone, fresh)
                yield Loss(line.text, "rewritten" if became else "dropped", became, is_key=is_key(line))
            elif remnant := self._remnant(line.text, fresh):
                yield Loss(line.text, "remnant", remnant)

    def _became(self, name: str, gone: _Gone, fresh: list[str]) -> str:
        if gone.new:
            return gone.new.spelled if gone.old.text == gone.new.text else gone.new.text
        # A field that one record has lost has not become the same field of a new record.
        others = {
            edit.new.text
            for edit in (self._edits[name] if gone.is_field else ())
            if edit.record and edit.new and _key(edit.new) == _key(gone.old)
        }
        return nearest(gone.old.text, [text for text in fresh if text not in others])

    def _gone_values(self, name: str) -> Iterator[_Gone]:
        gains = [edit for edits in self._edits.values() for edit in edits if edit.new]
        anywhere = Counter(edit.new for edit in gains)
        in_old_records = Counter(edit.new for edit in gains if edit.record is None)
        still_there = {line for _, new in self._contents.values() for line in values_in(new.data)}
        occurrences = Counter(values_in(self._contents[name][0].data))
        for edit in self._edits[name]:
            if edit.old is None or self._goes_with_its_record(edit, still_there):
                continue
            # A new record with the same value has not taken it, unless it is unique, as a rank is.
            handed_on = edit.new and edit.new.type == edit.old.type and occurrences[edit.old] == 1
            moved = anywhere if edit.record or handed_on else in_old_records
            moved[edit.old] -= 1
            if moved[edit.old] < 0:
                yield _Gone(edit.old, edit.new, is_field=edit.record is None)

    def _goes_with_its_record(self, edit: ValueEdit, still_there: set[Line]) -> bool:
        if edit.record is None:
            return False
        # `owns` need not list the values that other records have too, such as `done: false`.
        is_common = edit.old in still_there and any(map(self._owned, values_in(edit.record)))
        return is_common or self._is_named(edit.record)

    def _is_named(self, record: Tree) -> bool:
        """An argument is the value of a field that the command owns by that argument, as in `^id: {id}$`."""
        by_slot = Region(lines=tuple(filter(slots_in, self._owns.lines)))
        return isinstance(record, dict) and any(
            line.text.partition(": ")[2] in args.values() and within(by_slot, line, args)
            for line in record.values()
            if isinstance(line, Line)
            for args in self._spellings
        )

    def _gone_text(self, name: str, old: Content, new: Content) -> Iterator[_Gone]:
        others = (content for path, (_, content) in self._contents.items() if path != name)
        elsewhere = {_unspaced(line) for content in others for line in content.lines}
        left = Counter(map(_unspaced, new.lines))
        sections_left = {(_unspaced(line), line.headings) for line in new.text}

        def likely_gone(line: Line) -> tuple[bool, bool]:
            """Of equal lines: one whose section no longer has it, and else one that the command owns."""
            return (_unspaced(line), line.headings) not in sections_left, self._owned(line)

        fewer = Counter(map(_unspaced, old.text)) - left
        for line in sorted((line for line in old.text if _unspaced(line) in fewer), key=likely_gone):
            left[key := _unspaced(line)] -= 1
            if left[key] < 0 and key not in elsewhere:
                yield _Gone(line)

    def _owned(self, line: Line) -> bool:
        return any(within(self._owns, line, args) for args in self._spellings)

    def _names_argument(self, line: Line) -> bool:
        values = (re.escape(value) for args in self._spellings for value in args.values() if value)
        return any(re.search(rf"(?<!\w){value}(?!\w)", line.text) for value in values)

    def _remnant(self, text: str, fresh: list[str]) -> str:
        """The tail of a line whose head was cut off, left standing as a line of its own."""
        given = "\n".join(self._args.values())
        tails = (line.strip() for line in fresh if any(map(str.isalpha, line)))
        return next((tail for tail in tails if text.strip().endswith(f" {tail}") and tail not in given), "")


def _text_of(entry: Entry | None) -> str:
    """Of a database, the statements that made its tables."""
    if entry and is_database(entry):
        data = read_content("", entry.content).data
        schema = data.get("sqlite_schema") if isinstance(data, dict) else None
        return "\n".join(" ".join(line.text.split()) for line in values_in(schema))
    return ((entry and entry.text) or "").replace("\r\n", "\n")


def _unspaced(line: Line) -> str:
    return "".join(line.text.split())


def _key(value: Line) -> str:
    return value.text.partition(": ")[0]
