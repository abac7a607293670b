"""What a target says about each path, and about the lines of each file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from loopwalk.formats.data import FRONT_MATTER, format_of, read_data, sections
from loopwalk.model.commands import Region
from loopwalk.model.comparisons import leaves
from loopwalk.model.file_kinds import declared_kind, kind_of
from loopwalk.model.filters import as_text
from loopwalk.model.globs import in_project, matches
from loopwalk.model.masks import Masker
from loopwalk.model.selectors import fill, refine, regex
from loopwalk.model.target import FileKind, TargetSpec
from loopwalk.state.world import Entry

_UNDECLARED = FileKind()
_PARSED_BYTES = 256 * 2**10
_WORD = re.compile(r"\[[ x]\]|[^\W_]+")


class Line(NamedTuple):
    text: str
    headings: tuple[str, ...] = ()


class Layout:
    def __init__(self, spec: TargetSpec) -> None:
        self._spec = spec
        self.masker = Masker.of(spec)
        self.twin_masker = Masker.of(spec, twins=True)

    def canonical(self, command: str, slot: str, value: str) -> str:
        return as_text(refine(self._spec.type_of(command, slot).canonical, value))

    def ignored(self, name: str) -> bool:
        return matches(self._spec.state.ignore, name)

    def in_state(self, name: str) -> bool:
        roots = self._spec.state.roots
        return in_project(name) or matches(roots, name) or any(root.startswith(f"{name}/") for root in roots)

    def watched(self, name: str) -> bool:
        return self.in_state(name) and not self.ignored(name)

    def declared_name(self, name: str) -> str | None:
        return declared_kind(self._spec, name)

    def declared(self, name: str) -> FileKind:
        return self._spec.files.get(self.declared_name(name) or "", _UNDECLARED)

    def kind_of(self, name: str) -> str:
        return kind_of(self._spec, name)

    def substance(self, name: str, entry: Entry | None, masker: Masker | None = None) -> list[Line]:
        """The lines of a text file that are neither blank nor bookkeeping, under the masks."""
        kind = self.declared(name)
        if entry is None or kind.derived or (text := entry.text) is None:
            return []
        mask = (masker or self.masker).text
        lines = (
            line for line in lines_of(name, text) if not (kind.bookkeeping and within(kind.bookkeeping, line))
        )
        return [Line(mask(line.text), tuple(map(mask, line.headings))) for line in lines]

    def same_substance(self, name: str, one: Entry | None, other: Entry | None) -> bool:
        if self.declared(name).derived or (one is None and other is None):
            return True
        if one is None or other is None or (one.kind, one.mode) != (other.kind, other.mode):
            return False
        if one.content == other.content or one.text is None or other.text is None:
            return one.content == other.content
        return self.substance(name, one) == self.substance(name, other)

    def words(self, name: str, entry: Entry | None, masker: Masker | None = None) -> Counter[str]:
        """What a file says, apart from how it is laid out."""
        return words_in(self.substance(name, entry, masker))


def words_in(lines: Iterable[Line]) -> Counter[str]:
    return Counter(word for line in lines for word in _WORD.findall(line.text.replace("[X]", "[x]")))


def within(region: Region, line: Line, slots: Mapping[str, str] | None = None) -> bool:
    return in_sections(region, line, slots) or any(_found(one, line.text, slots) for one in region.lines)


def in_sections(region: Region, line: Line, slots: Mapping[str, str] | None = None) -> bool:
    return any(_found(one, heading, slots) for one in region.sections for heading in line.headings)


def _found(pattern: str, text: str, slots: Mapping[str, str] | None) -> bool:
    return bool(regex(fill(pattern, slots, re.escape) if slots else pattern).search(text))


@lru_cache(maxsize=512)
def lines_of(name: str, text: str) -> tuple[Line, ...]:
    """Data is given as one `a.b: value` line for each value, so that quoting and key order do not count."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if len(text) > _PARSED_BYTES:
        return tuple(Line(line.rstrip()) for line in text.split("\n") if line.strip())
    lines = [
        Line(line.rstrip(), around)
        for line, around in zip(text.split("\n"), sections(name, text), strict=True)
    ]
    around = FRONT_MATTER if format_of(name) == "markdown" else ()
    with suppress(ValueError):
        values = sorted(_values(read_data(name, text.encode())), key=lambda value: value.partition(": ")[0])
        rest = (
            line
            for line in lines
            if line.text.lstrip().startswith("#") or (around and line.headings != around)
        )
        lines = [*(Line(value, around) for value in values), *rest]
    return tuple(line for line in lines if line.text)


def _values(data: Any) -> Iterator[str]:
    for path, value in leaves(data):
        yield f"{'.'.join(part for part in path if isinstance(part, str))}: {as_text(value)}"


@lru_cache(maxsize=512)
def parse_error(name: str, content: bytes) -> str:
    """Why a file of a known format does not parse, if it does not."""
    if format_of(name) == "text" or len(content) > _PARSED_BYTES:
        return ""
    try:
        read_data(name, content)
    except ValueError as error:
        return " ".join(str(error).split())[:200] or "it does not parse"
    return ""
