"""Whether the file that a write leaves after a mutation is the one that it leaves without."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from loopwalk.compare.content import Content, Line, normalized, read_content
from loopwalk.compare.layout import DIFFERENT, SAME, FileDiff, Layout, is_opaque
from loopwalk.compare.words import WordEdit, words_in_lines
from loopwalk.model.comparisons import Difference, differences, leaves
from loopwalk.model.filters import ABSENT
from loopwalk.state.world import Entry, World


class TwinFiles:
    """`starts` are the clean world and the mutated one. `canonical` undoes another spelling of an id."""

    def __init__(self, layout: Layout, starts: tuple[World, World], canonical: Callable[[str], str]) -> None:
        self._layout, self._canonical = layout, canonical
        self._edits: dict[str, WordEdit] = {}
        self._new_lines: dict[str, int] = {}  # in a file whose lines the mutation left whole
        self._data_edits: list[Difference] = []
        self._unparsed = False  # the mutation itself took a file beyond the parser
        verbatim, removed = Counter[str](), Counter[str]()
        for name, *files in starts[0].differences(starts[1]):
            clean, twin = (self._content(name, file) for file in files)
            self._edits[name] = WordEdit.between(self._words(clean.lines), self._words(twin.lines))
            if layout.format_of(name) == "text" or set(clean.text) == set(twin.text):
                self._new_lines[name] = len(twin.text) - len(clean.text)
            self._data_edits += self._data_differences(clean, twin)
            self._unparsed |= bool(twin.unparsed and not clean.unparsed)
            # A write may copy a mutated file to where its masks and bookkeeping do not apply.
            raw = [
                read_content(name, file.content, layout.format_of(name)).lines if file else []
                for file in files
            ]
            edit = WordEdit.between(*map(self._words, raw))
            verbatim += edit.added | self._edits[name].added
            removed += self._edits[name].removed
        self._anywhere = WordEdit(verbatim, removed, any(edit.reordered for edit in self._edits.values()))

    def compare(self, name: str, clean_file: Entry | None, twin_file: Entry | None) -> FileDiff:
        if self._layout.compare(name, clean_file, twin_file) == SAME:
            return SAME
        if not (clean_file and twin_file and clean_file.kind == twin_file.kind == "file"):
            return DIFFERENT
        if clean_file.mode != twin_file.mode:
            return DIFFERENT
        clean, twin = self._content(name, clean_file), self._content(name, twin_file)
        edit = self._anywhere._replace(added=self._edits.get(name, self._anywhere).added)
        if clean.invalid != twin.invalid and not self._unparsed:
            return DIFFERENT
        if reason := clean.unparsed or twin.unparsed:
            differs = clean.invalid and twin.invalid and not self._explains(edit, clean.text, twin.text)
            return DIFFERENT if differs else FileDiff(unknown=f"{name}: {reason}")
        if is_opaque(clean_file, clean) or is_opaque(twin_file, twin):
            return FileDiff(unknown=f"{name}: it is not text, and may hold the mutated bytes")
        # Two lines that were joined have the same words.
        if len(twin.text) - len(clean.text) < min(0, self._new_lines.get(name, -len(clean.text))):
            return DIFFERENT
        data_alike = all(self._allows(edit, found) for found in self._data_differences(clean, twin))
        return FileDiff(not (data_alike and self._explains(edit, clean.text, twin.text)))

    def _allows(self, edit: WordEdit, found: Difference) -> bool:
        _, old, new = found
        if any((old, new) == (made.old, made.new) for made in self._data_edits):
            return True
        if isinstance(old, Line) and isinstance(new, Line):
            if old.type == new.type == "number":  # a number has one spelling, and its sign is no word
                return False
            if not self._edits and old.text != new.text:  # another spelling, which may be of another type
                return self._explains(edit, [old], [new])
            # A string may quote the mutated file.
            return old.type == new.type == "string" and self._explains(edit, [old], [new])
        # A write may alter what the mutation put in, or the list that it was put in.
        mutated = any(made.where == found.where for made in self._data_edits)
        return (mutated or ABSENT in (old, new)) and self._explains(edit, _values(old), _values(new))

    def _explains(self, edit: WordEdit, clean: Iterable[Line], twin: Iterable[Line]) -> bool:
        return edit.explains(self._words(clean), self._words(twin))

    def _content(self, name: str, entry: Entry | None) -> Content:
        return self._layout.content(name, entry, self._layout.twin_masker)

    def _words(self, lines: Iterable[Line]) -> list[str]:
        return list(map(self._canonical, words_in_lines(line.text for line in lines)))

    def _data_differences(self, clean: Content, twin: Content) -> list[Difference]:
        def mask(key: str) -> str:
            return self._canonical(self._layout.twin_masker.text(key))

        return list(differences(normalized(clean.data, mask) or {}, normalized(twin.data, mask) or {}))


def _values(tree: Any) -> list[Line]:
    return [line for _, line in leaves(tree) if isinstance(line, Line)]
