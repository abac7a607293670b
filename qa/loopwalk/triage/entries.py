"""Held entries as they are stored: one file for each group, in the target's held/ folder."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import attrs

from loopwalk.documents.convert import described
from loopwalk.documents.read import read_document
from loopwalk.errors import InputError
from loopwalk.target.load import Target
from loopwalk.target.releases import release_range, within
from loopwalk.triage.covers import Cover
from loopwalk.triage.finding_locations import Location

HELD = "held"
ACCEPTED = "changes.toml"  # beside the entries, and not one of them
ENTRY_FORMAT: Literal[2] = 2


@attrs.frozen
class HeldEntry:
    format: Literal[1, 2] = attrs.field(default=1, metadata={"doc": "The version of this file format."})
    group: str = described("The id of the group that is held.", "")
    oracle: str = described("The oracle that reports it.", "")
    title: str = described("What was found, for readers.", "")
    reason: str = described("Why it is held.", "")
    issue: str | None = described("Where it is filed.")
    repro: str | None = described("A scenario that shows it, from this folder.")
    releases: str | None = described("Hold it only on these releases.")
    by_chance: bool = described("It is nondeterministic, so no run makes it stale.", False)
    symptom: tuple[str, ...] | None = described(
        "What it is known by when an edit to the target changes its id."
    )
    site: str = described("Where in the engine's code it happens.", "")
    covers: tuple[Cover, ...] = described("The commands and inputs on which it is held.", ())
    seen: tuple[Location, ...] = described(
        "Where it occurred. Only a run that goes there makes it stale.", ()
    )


@attrs.frozen
class Baseline:
    folder: Path
    entries: dict[Path, HeldEntry]
    errors: tuple[str, ...]  # of malformed entries, which hold nothing

    def in_force(self, release: str | None) -> dict[Path, HeldEntry]:
        return {path: entry for path, entry in self.entries.items() if within(release, entry.releases)}


def load_baseline(target: Target) -> Baseline:
    return entries_in(target.folder / HELD)


def entries_in(folder: Path) -> Baseline:
    entries: dict[Path, HeldEntry] = {}
    errors: list[str] = []
    for path in sorted(folder.glob("*")):
        if path.suffix.lower() == ".toml" and not path.name.startswith(".") and path.name != ACCEPTED:
            try:
                entries[path] = read_entry(path)
            except InputError as error:
                errors += error.errors
    return Baseline(folder, entries, tuple(errors))


def read_entry(path: Path) -> HeldEntry:
    document = read_document(path)
    if isinstance(version := document.data.get("format"), int) and version > ENTRY_FORMAT:
        raise InputError(
            document.error(("format",), f"this loopwalk reads formats 1 to {ENTRY_FORMAT}. Upgrade loopwalk.")
        )
    entry = document.structure(HeldEntry)
    if errors := [document.error((key,), why) for key, why in entry_errors(entry, path.parent)]:
        raise InputError(*errors)
    return entry


def entry_errors(entry: HeldEntry, folder: Path) -> Iterator[tuple[str, str]]:
    if not re.fullmatch("[0-9a-f]{12}", entry.group):
        yield "group", "give the group's id of 12 hex digits, as `loopwalk triage --list` shows it"
    if not entry.reason.strip():
        yield "reason", "say why the finding is held"
    if not (entry.issue or "").strip() and not entry.repro:
        yield "issue", "give `issue`, or `repro` where none is filed"
    if entry.repro and not (folder / entry.repro).is_file():
        yield "repro", f"there is no file {entry.repro!r} in {folder}. Restore it, or give `issue` instead"
    if entry.seen and not entry.oracle:
        yield "oracle", "name the oracle that reports it, or leave out `seen`"
    if entry.symptom is not None and not entry.oracle:
        yield "oracle", "name the oracle that reports it"
    if entry.symptom is not None and not entry.covers:
        yield (
            "covers",
            "it covers nothing. List a command, or delete the file and hold the finding again",
        )
    if entry.releases is not None:
        try:
            release_range(entry.releases)
        except ValueError as error:
            yield "releases", str(error)
