"""Finding a project's settings: loopwalk.toml, or [tool.loopwalk] in pyproject.toml."""

from pathlib import Path
from typing import TypeVar

import attrs

from loopwalk.documents.convert import Place
from loopwalk.documents.read import Document, read_document, read_text
from loopwalk.errors import InputError, suggest

T = TypeVar("T")

SECTIONS = ("run", "ledger", "validate", "guard")


@attrs.frozen
class Settings:
    """Each feature reads its own section, so a fault in one does not stop the others."""

    document: Document
    at: Place

    @property
    def root(self) -> Path:
        return self.document.path.parent

    def section(self, name: str, cls: type[T]) -> T:
        return self.document.structure(cls, (*self.at, name))


def settings_in(folder: Path) -> Settings | None:
    own, shared = folder / "loopwalk.toml", folder / "pyproject.toml"
    if own.is_file():
        document = read_document(own)
        return _checked(document, (), document.data)
    # A pyproject.toml that never mentions us is not ours to find fault with.
    if shared.is_file() and "loopwalk" in read_text(shared):
        document = read_document(shared)
        tools = document.data.get("tool")
        if isinstance(tools, dict) and "loopwalk" in tools:
            return _checked(document, ("tool", "loopwalk"), tools["loopwalk"])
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


def _checked(document: Document, at: Place, table: object) -> Settings:
    if not isinstance(table, dict):
        raise InputError(document.error(at, "expected a table"))
    known = (*SECTIONS, "format")
    errors = [
        document.error((*at, key), f"unknown section {key!r}; {suggest(key, SECTIONS)}")
        for key in table
        if key not in known
    ]
    if (version := table.get("format", 1)) != 1:
        fix = "Upgrade loopwalk" if isinstance(version, int) and version > 1 else "Write format = 1"
        errors.append(document.error((*at, "format"), f"this loopwalk reads format 1. {fix}."))
    if errors:
        raise InputError(*errors)
    return Settings(document, at)
