"""Reading the TOML and JSON files that users write, and pointing at a place in one."""

import codecs
import json
import re
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import attrs

from loopwalk.documents.convert import Place, ShapeError, spell, structure
from loopwalk.errors import InputError

T = TypeVar("T")

MAX_DOCUMENT_BYTES = 32 * 2**20
_WIDE_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_KEY = r"""(?:[\w-]+|"[^"]*"|'[^']*')"""
_KEYS = rf"{_KEY}(?:\s*\.\s*{_KEY})*"
_TOML_LINE = re.compile(
    rf"\s*(?:(?P<open>\[\[?)\s*(?P<table>{_KEYS})\s*\]\]?\s*(?:#.*)?$|(?P<key>{_KEYS})\s*=)"
)
_TYPING_SLIPS = {"“”‘’": "curly quotes; use straight ones", "\u00a0": "a no-break space; use a plain one"}


@attrs.frozen(slots=False)
class Document:
    path: Path
    text: str
    data: dict[str, Any]

    def error(self, place: Place, message: str) -> str:
        line = self._line_of(place)
        return f"{self.path}{f':{line}' if line else ''}: {spell(place)}: {message}"

    def structure(self, cls: type[T], at: Place = ()) -> T:
        """The table at `at` as a record, or an InputError that lists every fault in it."""
        data: Any = self.data
        for part in at:
            data = data.get(part, {}) if isinstance(data, dict) else data
        try:
            return structure(data, cls)
        except ShapeError as error:
            raise InputError(*(self.error((*at, *place), why) for place, why in error.errors)) from None

    def _line_of(self, place: Place) -> int | None:
        """The TOML line that declares the longest leading part of `place`."""
        best: tuple[int, int | None] = (0, None)
        for here, number in self._declarations:
            depth = min(len(here), len(place))
            if depth > best[0] and here[:depth] == place[:depth]:
                best = (depth, number)
        return best[1]

    @cached_property
    def _declarations(self) -> list[tuple[Place, int]]:
        declared = []
        table: Place = ()
        counts: dict[Place, int] = {}
        for number, line in enumerate(self.text.split("\n"), 1):
            if not (found := _TOML_LINE.match(line)):
                continue
            keys = [key.strip("\"'") for key in re.findall(_KEY, found["table"] or found["key"])]
            if found["table"]:
                table = ()
                for key in keys[:-1]:
                    table = (*table, key)
                    table = (*table, counts[table]) if table in counts else table
                table = (*table, keys[-1])
                if found["open"] == "[[":
                    counts[table] = counts.get(table, -1) + 1
                    table = (*table, counts[table])
            declared.append((table if found["table"] else (*table, *keys), number))
        return declared


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> str:
    """The text of a file saved as UTF-8, with or without a BOM, or as UTF-16 with one."""
    try:
        with open(path, "rb") as stream:
            raw = stream.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}. Check the path.") from None
    if len(raw) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 2**20} MiB. Split it.")
    encoding = next((name for mark, name in _WIDE_MARKS.items() if raw.startswith(mark)), "utf-8-sig")
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def read_document(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> Document:
    """Parse a `.json` file as JSON and any other as TOML."""
    text = re.sub("\r\n?", "\n", read_text(path, limit))
    language = "JSON" if path.suffix.lower() == ".json" else "TOML"
    if "\x00" in text:
        raise InputError(f"{path}: holds NUL bytes, as UTF-16 without a BOM does. Save the file as UTF-8.")
    try:
        data = json.loads(text, object_pairs_hook=_once_each) if language == "JSON" else tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path}: nested too deeply. Flatten it.") from None
    except ValueError as error:
        raise InputError(_syntax_error(path, text, language, error)) from None
    if not isinstance(data, dict):
        raise InputError(f"{path}: the top level must be an object. Wrap it in {{ }}.")
    return Document(path, text, data)


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {next(key for key in keys if keys.count(key) > 1)!r} is given twice")
    return table


def _syntax_error(path: Path, text: str, language: str, error: ValueError) -> str:
    if not (found := re.search(r"line (\d+),? column", str(error))):
        return f"{path}: not valid {language}: {error}"
    line = text.split("\n")[int(found[1]) - 1]
    slips = [f" The line has {why}." for marks, why in _TYPING_SLIPS.items() if set(marks) & set(line)]
    return f"{path}:{found[1]}: not valid {language}: {error}.{''.join(slips)}\n    {line.strip()[:120]}"
