"""Held findings: one file for each group, in the target's held/ folder."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import attrs

from loopwalk.errors import InputError
from loopwalk.model.convert import described
from loopwalk.model.documents import read_document
from loopwalk.model.finding import Doubt
from loopwalk.model.run import Run, Stale
from loopwalk.target.load import Target
from loopwalk.target.releases import release_range, within
from loopwalk.triage.sightings import Coverage, Sighting

HELD = "held"
BASELINE = "baseline"  # the `oracle` of the Doubt that stands for a malformed entry


@attrs.frozen
class Entry:
    format: Literal[1] = attrs.field(default=1, metadata={"doc": "The version of this file format."})
    group: str = described("The id of the group that is held.", "")
    oracle: str = described("The oracle that reports it.", "")
    title: str = described("What was found, for readers.", "")
    reason: str = described("Why it is held.", "")
    issue: str | None = described("Where it is filed.")
    repro: str | None = described("A scenario that shows it, from this folder.")
    releases: str | None = described("Hold it only on these releases.")
    by_chance: bool = described("It need not show every time, so no run makes it stale.", False)
    seen: tuple[Sighting, ...] = described("Where it was met. Only a run that goes there makes it stale.", ())


@attrs.frozen
class Baseline:
    folder: Path
    entries: dict[Path, Entry]
    faults: tuple[str, ...]  # of malformed entries, which hold nothing

    def in_force(self, release: str | None) -> dict[Path, Entry]:
        return {path: entry for path, entry in self.entries.items() if within(release, entry.releases)}


def load_baseline(target: Target) -> Baseline:
    return entries_in(target.folder / HELD)


def entries_in(folder: Path) -> Baseline:
    entries: dict[Path, Entry] = {}
    faults: list[str] = []
    for path in sorted(folder.glob("*")):
        if path.suffix.lower() == ".toml" and not path.name.startswith("."):
            try:
                entries[path] = read_entry(path)
            except InputError as error:
                faults += error.faults
    return Baseline(folder, entries, tuple(faults))


def read_entry(path: Path) -> Entry:
    document = read_document(path)
    if isinstance(version := document.data.get("format"), int) and version > 1:
        raise InputError(document.fault(("format",), "this loopwalk reads format 1. Upgrade loopwalk."))
    entry = document.structure(Entry)
    if faults := [document.fault((key,), why) for key, why in entry_faults(entry, path.parent)]:
        raise InputError(*faults)
    return entry


def entry_faults(entry: Entry, folder: Path) -> Iterator[tuple[str, str]]:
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
    if entry.releases is not None:
        try:
            release_range(entry.releases)
        except ValueError as error:
            yield "releases", str(error)


def held(run: Run, target: Target) -> Run:
    """The run with its known findings held, its stale entries listed, and a doubt for each malformed one."""
    baseline = load_baseline(target)
    entries = baseline.in_force(run.provenance.engine.release)
    reasons = {entry.group: _reason(entry) for entry in entries.values()}
    run = unheld(run)
    findings = tuple(
        attrs.evolve(one, held=True, reason=reasons[one.group])
        if one.group in reasons and not one.provoked
        else one
        for one in run.findings
    )
    malformed = (Doubt("", 0, f"this entry holds nothing: {fault}", BASELINE) for fault in baseline.faults)
    stale = tuple(_stale(run, entries, target))
    return attrs.evolve(run, findings=findings, stale=stale, doubts=(*run.doubts, *malformed))


def unheld(run: Run) -> Run:
    """The run as it would be with no baseline."""
    findings = tuple(attrs.evolve(one, held=False, reason="") if one.held else one for one in run.findings)
    doubts = tuple(doubt for doubt in run.doubts if doubt.oracle != BASELINE)
    return attrs.evolve(run, findings=findings, doubts=doubts, stale=())


def _reason(entry: Entry) -> str:
    return f"{entry.reason.strip()} ({entry.issue})" if entry.issue else entry.reason.strip()


def _stale(run: Run, entries: dict[Path, Entry], target: Target) -> Iterator[Stale]:
    coverage, fired = Coverage(run), {finding.group for finding in run.findings}
    existing = {path.stem for path in target.folder.glob("*.*")} | {trace.name for trace in run.traces}
    for path, entry in entries.items():
        # A scenario that is gone cannot be asked, but each of the others may be the one that still shows it.
        due = [one for one in entry.seen if one.scenario in existing]
        if entry.group in fired or entry.by_chance or not due:
            continue
        if all(coverage.could_see(entry.oracle, sighting) for sighting in due):
            yield Stale(entry.group, entry.title, f"{HELD}/{path.name}")
