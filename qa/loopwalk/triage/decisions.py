"""Changing the baseline: holding a group, and pruning entries."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from loopwalk.errors import InputError
from loopwalk.model.convert import unstructure
from loopwalk.model.documents import read_text
from loopwalk.model.finding import Finding
from loopwalk.model.run import Stale
from loopwalk.model.step import ScenarioFile
from loopwalk.scenario.write import scenario_text, toml_value
from loopwalk.storage import write_atomic
from loopwalk.target.load import Target
from loopwalk.target.releases import release_range, within
from loopwalk.text import printable
from loopwalk.triage.baseline import Entry, load_baseline
from loopwalk.triage.sightings import Sighting

REPROS = "repros"


@attrs.frozen
class Subject:
    """A group that can be held."""

    target: Target
    release: str | None
    finding: Finding
    repro: Path | ScenarioFile
    seen: tuple[Sighting, ...] = ()


@attrs.frozen
class Hold:
    """A decision that was checked, and is ready to be written."""

    path: Path
    entry: Entry
    repro_text: str

    def write(self) -> None:
        # The repro goes first, so that an entry never names one that is missing.
        write_atomic(self.path.parent / (self.entry.repro or ""), self.repro_text)
        write_atomic(
            self.path, _updated(self.path, self.entry) if self.path.exists() else entry_text(self.entry)
        )


def plan_hold(subject: Subject, reason: str, issue: str | None = None, releases: str | None = None) -> Hold:
    """To hold a group again changes its entry. An empty `releases` lifts its range."""
    finding, baseline = subject.finding, load_baseline(subject.target)
    stem = f"{re.sub('[^A-Za-z0-9-]+', '-', finding.oracle)}-{finding.group}"
    own = [(path, entry) for path, entry in baseline.entries.items() if entry.group == finding.group]
    own.sort(key=lambda pair: not within(subject.release, pair[1].releases))
    path, old = own[0] if own else (baseline.folder / f"{stem}.toml", Entry())
    if not own and path.exists():
        raise InputError(
            f"{path}: this entry is malformed; `loopwalk triage --check` says how. Mend or delete it."
        )
    if not reason.strip():
        raise InputError(f"{finding.group}: say why it is held, with --reason.")
    releases = old.releases if releases is None else releases.strip() or None
    _check_range(subject, releases)
    text, suffix = _repro_text(subject.repro)
    by_race = any(need in ("serial", "kill") for need in finding.needs)
    entry = Entry(
        group=finding.group,
        oracle=finding.oracle,
        title=printable(finding.title),
        reason=printable(reason.strip()),
        issue=printable((issue or "").strip()) or old.issue,
        repro=f"{REPROS}/{path.stem}{suffix}",
        releases=releases,
        by_chance=old.by_chance or by_race or finding.shown < finding.tries,
        seen=tuple(dict.fromkeys((*old.seen, *subject.seen))),
    )
    return Hold(path, entry, text)


def _repro_text(repro: Path | ScenarioFile) -> tuple[str, str]:
    """With its suffix. A file is copied as it is."""
    if isinstance(repro, Path):
        return read_text(repro), ".json" if repro.suffix.lower() == ".json" else ".toml"
    return scenario_text(repro)


def _check_range(subject: Subject, releases: str | None) -> None:
    try:
        release_range(releases or "")
    except ValueError as error:
        raise InputError(f"{subject.finding.group}: {error}") from None
    if not within(subject.release, releases):
        raise InputError(
            f"{subject.finding.group}: it was found in release {subject.release or 'unknown'}, "
            f"which {releases!r} leaves out. Give a range that holds it, or an empty one, with --releases."
        )


def entry_text(entry: Entry) -> str:
    data = unstructure(entry)
    seen = "".join(f"    {_inline(one)},\n" for one in data.pop("seen", ()))
    lines = "".join(f"{key} = {toml_value(value)}\n" for key, value in data.items())
    return lines + (f"seen = [\n{seen}]\n" if seen else "")


def _inline(table: dict[str, Any]) -> str:
    return f"{{ {', '.join(f'{key} = {toml_value(value)}' for key, value in table.items())} }}"


def _updated(path: Path, entry: Entry) -> str:
    """With the comments that someone wrote in it."""
    import tomlkit

    document, fresh = tomlkit.parse(re.sub("\r\n?", "\n", read_text(path))), tomlkit.parse(entry_text(entry))
    for key in [key for key in document if key not in fresh]:
        del document[key]
    for key, value in fresh.items():
        if document.get(key) != value:
            document[key] = value
    return tomlkit.dumps(document)


def prune(target: Target, stale: Sequence[Stale]) -> None:
    """A repro goes with its entry, if triage put it there and no other entry names it."""
    baseline = load_baseline(target)
    doomed = {target.folder / one.file for one in stale}
    kept = {entry.repro for path, entry in baseline.entries.items() if path not in doomed}
    for path in doomed & baseline.entries.keys():
        repro = baseline.entries[path].repro
        path.unlink()
        if repro and repro not in kept and Path(repro).parent == Path(REPROS):
            (baseline.folder / repro).unlink(missing_ok=True)
