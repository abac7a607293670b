"""Reading the TOML and JSON files that users write, and pointing at a place in one."""

import codecs
import re
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import attrs

from loopwalk.documents.convert import Place, ShapeError, spell, structure
from loopwalk.documents.strict_json import strict_json
from loopwalk.documents.toml_places import declaring_lines
from loopwalk.errors import InputError

T = TypeVar("T")

MAX_DOCUMENT_BYTES = 32 * 2**20
_WIDE_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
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
        """The table at `at` as a record, or an InputError that lists every error in it."""
        data: Any = self.data
        for part in at:
            data = data.get(part, {}) if isinstance(data, dict) else data
        try:
            return structure(data, cls)
        except ShapeError as error:
            raise InputError(*(self.error((*at, *place), why) for place, why in error.errors)) from None

    def _line_of(self, place: Place) -> int | None:
        """The TOML line that declares the longest leading part of `place`."""
        lines = self._declaring_lines
        return next((lines[place[:size]] for size in range(len(place), 0, -1) if place[:size] in lines), None)

    @cached_property
    def _declaring_lines(self) -> dict[Place, int]:
        return {} if _language(self.path) == "JSON" else declaring_lines(self.text)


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
    return parse_document(path, read_text(path, limit))


def parse_document(path: Path, text: str) -> Document:
    """Parse the text of a `.json` file as JSON, and any other as TOML."""
    text, language = re.sub("\r\n?", "\n", text), _language(path)
    if "\x00" in text:
        raise InputError(f"{path}: holds NUL bytes, as UTF-16 without a BOM does. Save the file as UTF-8.")
    try:
        if language == "JSON":  # NaN gets through, as in TOML, so that the loader can name its place
            data = strict_json(text, unique_keys=True, parse_float=float, parse_constant=float)
        else:
            data = tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path}: nested too deeply. Flatten it.") from None
    except ValueError as error:
        raise InputError(_syntax_error(path, text, language, error)) from None
    if not isinstance(data, dict):
        raise InputError(f"{path}: the top level must be an object. Wrap it in {{ }}.")
    return Document(path, text, data)


def _language(path: Path) -> str:
    return "JSON" if path.suffix.lower() == ".json" else "TOML"


def _syntax_error(path: Path, text: str, language: str, error: ValueError) -> str:
    if not (found := re.search(r"line (\d+),? column", str(error))):
        return f"{path}: not valid {language}: {error}"
    line = text.split("\n")[int(found[1]) - 1]
    slips = [f" The line has {why}." for marks, why in _TYPING_SLIPS.items() if set(marks) & set(line)]
    return f"{path}:{found[1]}: not valid {language}: {error}.{''.join(slips)}\n    {line.strip()[:120]}"
