"""Finding a project's settings: loopwalk.toml, or [tool.loopwalk] in pyproject.toml."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import attrs

from loopwalk.documents.convert import Place
from loopwalk.documents.read import Document, parse_document, read_text
from loopwalk.errors import InputError, suggest

T = TypeVar("T")

SECTIONS = ("run", "ledger", "validate", "guard")


@attrs.frozen
class Settings:
    """Each feature reads its own section, so an error in one does not stop the others."""

    document: Document
    at: Place
    table: dict[str, Any]

    @property
    def root(self) -> Path:
        return self.document.path.parent

    def section(self, name: str, cls: type[T]) -> T:
        return self.document.structure(cls, (*self.at, name))


def settings_in(folder: Path) -> Settings | None:
    settings = unchecked_settings(folder, lambda path: read_text(path) if path.is_file() else None)
    if settings and (errors := _section_errors(settings)):
        raise InputError(*errors)
    return settings


def unchecked_settings(folder: Path, text_of: Callable[[Path], str | None]) -> Settings | None:
    """`text_of` reads a file, perhaps from an earlier commit, and gives None if there is none."""
    own, shared = folder / "loopwalk.toml", folder / "pyproject.toml"
    if (text := text_of(own)) is not None:
        document = parse_document(own, text)
        return Settings(document, (), document.data)
    # A pyproject.toml that never mentions loopwalk is not parsed, so its errors stop nothing.
    if "loopwalk" in (text := text_of(shared) or ""):
        document, at = parse_document(shared, text), ("tool", "loopwalk")
        match document.data:
            case {"tool": {"loopwalk": dict(table)}}:
                return Settings(document, at, table)
            case {"tool": {"loopwalk": _}}:
                raise InputError(document.error(at, "expected a table"))
    return None


def find_settings(start: Path) -> Settings | None:
    """The nearest settings at or above `start`, looking no higher than the repository's root."""
    for folder in (start, *start.parents):
        if settings := settings_in(folder):
            return settings
        if (folder / ".git").exists():
            break
    return None


def project_root() -> Path:
    """The folder of the project's settings, or else the working directory."""
    settings = find_settings(Path.cwd())
    return settings.root if settings else Path.cwd()


def _section_errors(settings: Settings) -> list[str]:
    document, at, table = settings.document, settings.at, settings.table
    known = (*SECTIONS, "format")
    errors = [
        document.error((*at, key), f"unknown section {key!r}; {suggest(key, SECTIONS)}")
        for key in table
        if key not in known
    ]
    if (version := table.get("format", 1)) != 1:
        fix = "Upgrade loopwalk" if isinstance(version, int) and version > 1 else "Write format = 1"
        errors.append(document.error((*at, "format"), f"this loopwalk reads format 1. {fix}."))
    return errors
