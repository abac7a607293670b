"""Editing a text file in places, and keeping only the edits that a parser confirms."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from loopwalk.formats.data import BOM, Format
from loopwalk.mutations.base import Edit, Mutation, Subject
from loopwalk.mutations.meaning import same_meaning

MARKDOWN: tuple[Format, ...] = ("markdown",)
COMMENTED: tuple[Format, ...] = ("markdown", "yaml", "toml")
STRUCTURED: tuple[Format, ...] = ("markdown", "json", "yaml", "toml")

_TAG_LETTERS = "bcdfghjkmnpqrstv"  # no vowels, so a tag never spells one of the engine's words
TAG = re.compile(f"zq[{_TAG_LETTERS}]{{8}}")

_MAX_CHECKS = 40
_MAX_CHECKED_CHARACTERS = 1_000_000


class Splice(NamedTuple):
    """Put `text` in the place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str
    canaries: tuple[str, ...] = ()
    anchors: tuple[tuple[str, str], ...] = ()


Check = Callable[[str, Sequence[Splice]], bool]


def tag_for(content: bytes, *place: object) -> str:
    digest = hashlib.sha256(ascii(place).encode() + content).digest()
    return "zq" + "".join(_TAG_LETTERS[byte % 16] for byte in digest[:8])


def text_of(content: bytes) -> str | None:
    """None for a binary file."""
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """`splices` are in order and do not overlap."""
    parts, position = [], 0
    for splice in splices:
        parts += [text[position : splice.start], splice.text]
        position = splice.end
    return "".join(parts) + text[position:]


class TextFile:
    """A file seen with LF line ends and no BOM. An edit gets the file's own back."""

    def __init__(self, subject: Subject, raw: str) -> None:
        self.subject = subject
        self.format = subject.format
        self.text = raw.removeprefix(BOM).replace("\r\n", "\n")
        self._bom = BOM if raw.startswith(BOM) else ""
        self._newline = "\r\n" if "\r\n" in raw else "\n"

    def encode(self, text: str) -> bytes:
        return (self._bom + text.replace("\n", self._newline)).encode()

    def tag(self, *position: object) -> str:
        """A word for one canary. The content counts too, so that planting again gives new ones."""
        return tag_for(self.subject.content, self.subject.path, position)

    def restyle(self, splices: Iterable[Splice]) -> Edit | None:
        """Apply those of `splices` that leave the meaning as it is."""
        return self.edit(splices, lambda text, _: same_meaning(self.format, self.text, text))

    def edit(self, splices: Iterable[Splice], check: Check) -> Edit | None:
        """Apply all that pass `check`: together if they can, or else half by half."""
        changes = (splice for splice in splices if self.text[splice.start : splice.end] != splice.text)
        pending = [sorted(changes, key=lambda splice: (splice.start, splice.end))]
        kept: list[Splice] = []
        checks_left = max(1, min(_MAX_CHECKS, _MAX_CHECKED_CHARACTERS // (len(self.text) + 1)))
        while pending and pending[-1] and checks_left:
            checks_left -= 1
            batch = pending.pop()
            if check(spliced(self.text, kept + batch), kept + batch):
                kept += batch
            elif half := len(batch) // 2:
                pending += [batch[half:], batch[:half]]
        if not kept:
            return None
        canaries = tuple(text.replace("\n", self._newline) for splice in kept for text in splice.canaries)
        anchors = {canary: anchor for splice in kept for canary, anchor in splice.anchors}
        return Edit({self.subject.path: self.encode(spliced(self.text, kept))}, canaries, anchors)


def keeping(
    name: str, family: str, formats: tuple[Format, ...], summary: str
) -> Callable[[Callable[[TextFile], Edit | None]], Mutation]:
    """Turn a function of a text file into a mutation that keeps the meaning."""

    def declare(change: Callable[[TextFile], Edit | None]) -> Mutation:
        def apply(subject: Subject) -> Edit | None:
            raw = text_of(subject.content) if subject.format in formats else None
            if raw is None:
                return None
            file = TextFile(subject, raw)
            # Mixed line ends could not be put back, and evening them out is another mutation.
            if not file.text.strip() or "\r" in file.text or file.encode(file.text) != subject.content:
                return None
            return change(file)

        return Mutation(name, summary, apply, keeps=True, family=family)

    return declare
