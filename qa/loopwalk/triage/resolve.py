"""From what a user typed to a repro, and the engine to walk it on."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from loopwalk.errors import InputError
from loopwalk.model.run import Run
from loopwalk.model.step import ScenarioFile
from loopwalk.runner.settings import chosen_target
from loopwalk.target.load import FROM_GIT, Target, load_target
from loopwalk.triage import lookup
from loopwalk.triage.lookup import Occurrence, Runs


@attrs.frozen
class Build:
    """What to give Bench.open."""

    target: str
    engine: Path | None = None


@attrs.frozen
class ResolvedRepro:
    repro: Path | ScenarioFile
    occurrence: Occurrence | None  # of its finding in a saved run
    target: str | None  # as it was given, or else the folder that holds the repro

    def build(self, engine: Path | None = None, release: str | None = None) -> Build:
        if self.target is None and self.occurrence:
            return _build_of(self.occurrence.run, engine, release)
        target = chosen_target(self.target)
        return Build(f"{load_target(target).location}@{release}" if release else target, engine)


def resolve_repro(
    word: str, target: str | None, reports: Sequence[Path] = (), runs: Runs | None = None
) -> ResolvedRepro:
    """`word` is a repro file, or a fingerprint or group in a saved run or among the held entries."""
    given = load_target(target) if target else None
    runs = runs or Runs(reports, given)
    if (path := Path(word)).is_file():
        return _of_file(path, target, given, runs)
    name = lookup.as_id(word)
    if occurrence := runs.find(name):
        return ResolvedRepro(occurrence.repro, occurrence, target)
    folders = [given.folder] if given else []
    with suppress(InputError):
        folders = folders or [load_target(chosen_target(None)).folder]
    if repro := lookup.held_repro(name, folders):
        return ResolvedRepro(repro, None, target or str(lookup.target_around(repro)))
    if occurrence := runs.find(name, former=True):
        return ResolvedRepro(occurrence.repro, occurrence, target)
    raise lookup.not_found(name)


def _of_file(path: Path, target: str | None, given: Target | None, runs: Runs) -> ResolvedRepro:
    occurrence = None
    if shows := lookup.read_repro(path).shows:
        occurrence = runs.find(shows) or Runs(lookup.runs_beside(path), given, strict=False).find(shows)
    # A saved repro may lie below a target's folder too, and then its run knows the release.
    saved = occurrence is not None and occurrence.finding.repro == str(path.absolute())
    if not target and not saved and (around := lookup.target_around(path)):
        target = str(around)
    return ResolvedRepro(path, occurrence, target)


def _build_of(run: Run, engine: Path | None, release: str | None) -> Build:
    """The run's own engine, unless another build or release is asked for."""
    stamp, source = run.provenance.engine, run.declarations.engine
    if stamp.commit and not engine and not release:
        return Build(f"{stamp.location}{FROM_GIT}{stamp.commit}")
    if not engine and not release:
        engine = Path(stamp.path) if stamp.path else None
        # A program on PATH, or a build that tells its version, is whatever release it is by now.
        pinned = source.version is None if engine else source.package
        release = stamp.release if pinned else None
    return Build(f"{stamp.location}@{release}" if release else stamp.location, engine)
