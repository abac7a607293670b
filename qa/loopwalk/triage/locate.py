"""From what a user typed to a repro, and the engine to walk it on."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from loopwalk.errors import InputError
from loopwalk.model.step import ScenarioFile
from loopwalk.runner.settings import chosen_target
from loopwalk.target.load import load_target
from loopwalk.triage import lookup
from loopwalk.triage.lookup import Build, Met, Runs


@attrs.frozen
class Located:
    repro: Path | ScenarioFile
    met: Met | None  # where a saved run met it
    target: str | None  # as it was given, or else the folder that holds the repro

    def build(self, engine: Path | None = None, release: str | None = None) -> Build:
        if self.target is None and self.met:
            return lookup.build_of(self.met.run, engine, release)
        target = chosen_target(self.target)
        return Build(f"{load_target(target).location}@{release}" if release else target, engine)


def locate(word: str, target: str | None, reports: Sequence[Path] = (), runs: Runs | None = None) -> Located:
    """`word` is a repro file, or a fingerprint or group in a saved run or among the held entries."""
    given = load_target(target) if target else None
    runs = runs or Runs(reports, given)
    if (path := Path(word)).is_file():
        shows, around = lookup.read_repro(path).shows, lookup.target_around(path)
        met = shows and (runs.find(shows) or Runs(lookup.runs_beside(path), given, strict=False).find(shows))
        # A saved repro may lie below a target's folder too, and then its run knows the release.
        own = around and not (met and met.finding.repro == str(path.absolute()))
        return Located(path, met or None, target or (str(around) if own else None))
    name = lookup.as_id(word)
    if met := runs.find(name):
        return Located(met.repro, met, target)
    folders = [given.folder] if given else []
    with suppress(InputError):
        folders = folders or [load_target(chosen_target(None)).folder]
    if repro := lookup.held_repro(name, folders):
        return Located(repro, None, target or str(lookup.target_around(repro)))
    raise lookup.not_found(name)
