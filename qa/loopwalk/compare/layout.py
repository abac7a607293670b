"""What a target says about each path, and whether two files are the same by its rules."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from loopwalk.compare.content import (
    SMALL_BYTES,
    SMALL_FILES,
    Content,
    Line,
    normalized,
    read_content,
    rewritten,
    text_lines,
)
from loopwalk.compare.words import words_of
from loopwalk.documents.slots import fill
from loopwalk.formats.data import Format, format_of
from loopwalk.model.commands import Region
from loopwalk.model.comparisons import same
from loopwalk.model.file_kinds import declared_kind, globs_of, kind_of
from loopwalk.model.filters import as_text
from loopwalk.model.globs import covers, fixed_folder, in_project, matches, may_match_below
from loopwalk.model.masks import Masker
from loopwalk.model.selectors import refine, regex
from loopwalk.model.target import FileKind, TargetSpec
from loopwalk.state.world import Entry, World

_UNDECLARED = FileKind()
_SURROGATE = re.compile("[\udc80-\udcff]")


class FileDiff(NamedTuple):
    differs: bool = False
    unknown: str = ""  # why it cannot be told


SAME, DIFFERENT = FileDiff(), FileDiff(True)


class Layout:
    def __init__(self, spec: TargetSpec) -> None:
        self._spec = spec
        self.masker = Masker.of(spec)
        self.twin_masker = Masker.of(spec, twins=True)
        self._globs = [glob for name in spec.files for glob in globs_of(spec, name)]
        self._roots = (*spec.state.roots, *(glob for glob in self._globs if not in_project(glob)))
        # A kind inside an ignored folder, as `.git/config` is in `.git/`, is an exception to it.
        self._exceptions = {
            ignored: [glob for glob in self._globs if covers([ignored], fixed_folder(glob))]
            for ignored in spec.state.ignore
        }
        # Judging one change asks for both versions of a file several times.
        self._masked = lru_cache(maxsize=8)(self._read_masked)
        self._small_masked = lru_cache(maxsize=SMALL_FILES)(self._read_masked)

    def canonical(self, command: str, slot: str, value: str) -> str:
        return as_text(refine(self._spec.type_of(command, slot).canonical, value))

    def ignored(self, name: str) -> bool:
        return any(matches(glob, name) and not matches(kept, name) for glob, kept in self._exceptions.items())

    def ignores_all_in(self, folder: str) -> bool:
        return any(
            covers([glob], folder) and not may_match_below(kept, folder)
            for glob, kept in self._exceptions.items()
        )

    def watched_files(self, world: World) -> Iterator[str]:
        """The newest first."""
        entries = world.entries.newest_first(self.ignores_all_in)
        return (name for name, entry in entries if entry.kind != "folder" and self.watched(name))

    def declared_files(self, world: World) -> list[str]:
        """Those of the watched files that are of a declared kind."""
        return list(filter(self.watched, world.find(self._globs)))

    def in_state(self, name: str) -> bool:
        roots = self._roots
        return in_project(name) or matches(roots, name) or any(root.startswith(f"{name}/") for root in roots)

    def watched(self, name: str) -> bool:
        return self.in_state(name) and not self.ignored(name)

    def declared_name(self, name: str) -> str | None:
        return declared_kind(self._spec, name)

    def declared(self, name: str) -> FileKind:
        return self._spec.files.get(self.declared_name(name) or "", _UNDECLARED)

    def kind_of(self, name: str) -> str:
        return kind_of(self._spec, name)

    def format_of(self, name: str) -> Format:
        return format_of(name, self.declared(name).format)

    def content(self, name: str, entry: Entry | None, masker: Masker | None = None) -> Content:
        """What a file holds apart from bookkeeping, under the masks."""
        if entry is None or entry.kind != "file" or self.declared(name).derived:
            return Content()
        read = self._small_masked if len(entry.content) <= SMALL_BYTES else self._masked
        return read(name, entry.content, masker or self.masker)

    def _read_masked(self, name: str, raw: bytes, masker: Masker) -> Content:
        kind, mask = self.declared(name), masker.text

        @cache
        def place(headings: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(map(mask, headings))

        def masked(line: Line) -> Line | None:
            if kind.bookkeeping and within(kind.bookkeeping, line):
                return None
            return Line(mask(line.text), place(line.headings), line.type)

        content = read_content(name, raw, kind.format)
        text = tuple(filter(None, map(masked, content.text)))
        return content._replace(data=rewritten(content.data, masked), text=text)

    def compare(self, name: str, old: Entry | None, new: Entry | None) -> FileDiff:
        """The one notion of the same file. Take a database's entries from `whole_file`."""
        if self.declared(name).derived or old is new:
            return SAME
        if old is None or new is None or (old.kind, old.mode) != (new.kind, new.mode):
            return DIFFERENT
        if old.content == new.content:
            return SAME
        before, after = self.content(name, old), self.content(name, new)
        if reason := before.unparsed or after.unparsed:
            # Only a parser can tell data from layout, and find the bookkeeping in it.
            reworded = not self.declared(name).bookkeeping and self._words(old) != self._words(new)
            sure = before.invalid != after.invalid or (reworded and old.text and new.text)
            return DIFFERENT if sure else FileDiff(unknown=f"{name}: {reason}")
        if is_opaque(old, before) or is_opaque(new, after) or _bad_bytes(old) != _bad_bytes(new):
            return DIFFERENT
        data = (normalized(content.data, self.masker.text) for content in (before, after))
        return FileDiff(not same(*data) or before.text != after.text)

    def substance(self, name: str, entry: Entry | None) -> list[Line]:
        return self.content(name, entry).lines

    def same_substance(self, name: str, old: Entry | None, new: Entry | None) -> bool:
        """False too when it cannot be told."""
        return self.compare(name, old, new) == SAME

    def _words(self, entry: Entry) -> Counter[str]:
        lines = text_lines(entry.text or "")
        return Counter(word for line in lines for word in words_of(self.masker.text(line.text)))


def is_opaque(entry: Entry, content: Content) -> bool:
    """A link, or a binary file that is not read: only its bytes can be compared."""
    return entry.text is None and content.data is None


def _bad_bytes(entry: Entry) -> list[str]:
    """Those that are no UTF-8. A line shows them as escapes, which a text may also hold as such."""
    return _SURROGATE.findall(entry.content.decode(errors="surrogateescape")) if entry.text else []


def within(region: Region, line: Line, slots: Mapping[str, str] | None = None) -> bool:
    return in_sections(region, line, slots) or any(
        _found(pattern, line.text, slots) for pattern in region.lines
    )


def in_sections(region: Region, line: Line, slots: Mapping[str, str] | None = None) -> bool:
    return any(_found(pattern, heading, slots) for pattern in region.sections for heading in line.headings)


def _found(pattern: str, text: str, slots: Mapping[str, str] | None) -> bool:
    return bool(regex(pattern if slots is None else fill(pattern, slots, re.escape)).search(text))


def parse_error(name: str, content: bytes, declared: Format | None = None) -> str:
    """Why a file breaks the rules of its format. Empty if it does not, or if that cannot be told."""
    read = read_content(name, content, declared)
    return read.unparsed if read.invalid else ""
