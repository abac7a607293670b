"""Finding what a user names: a fingerprint, a group or a repro, among saved runs and held entries."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loopwalk.documents.names import MANIFEST
from loopwalk.documents.read import read_document
from loopwalk.errors import InputError
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Finding
from loopwalk.model.run import Group, Run
from loopwalk.model.step import ScenarioFile
from loopwalk.settings import project_root
from loopwalk.store.record import load_run
from loopwalk.store.saved import saved_runs
from loopwalk.target.load import Target, bundled_names, bundled_root
from loopwalk.triage.entries import HELD, entries_in

_ID = re.compile("[0-9a-f]{4,12}")


class Occurrence(NamedTuple):
    run: Run
    group: Group
    finding: Finding

    @property
    def repro(self) -> Path | ScenarioFile:
        """The saved file comes first, since it may have been shrunk."""
        if self.finding.repro and Path(self.finding.repro).is_file():
            return Path(self.finding.repro)
        return repro_of(self.finding, self.run.history(self.finding))


class Runs:
    """The reports that were given, or else the saved runs, the newest first. Each is read when needed."""

    def __init__(
        self, given: Sequence[Path] = (), target: Target | None = None, *, strict: bool = True
    ) -> None:
        self._paths = list(given) or saved_runs(project_root())
        self._strict, self._target = bool(given) and strict, target
        self._loaded: dict[Path, Run] = {}

    def _runs(self, mentioning: str = "") -> Iterator[Run]:
        for path in self._paths:
            try:
                if path not in self._loaded and (self._strict or mentioning.encode() in path.read_bytes()):
                    self._loaded[path] = load_run(path)
            except (OSError, InputError):
                if self._strict:
                    raise
            run = self._loaded.get(path)
            if run and (self._target is None or run.provenance.engine.target == self._target.name):
                yield run

    def latest(self) -> Run | None:
        return next(self._runs(), None)

    def find(self, name: str, *, former: bool = False) -> Occurrence | None:
        """By a fingerprint or a group's id, or the start of one. With `former`, by those of format 1 too."""
        for run in self._runs(name):
            found = [
                Occurrence(run, group, finding)
                for group in run.groups
                for finding in group.findings
                if has_id(finding, name, former=former)
            ]
            if len(groups := {occurrence.group.id for occurrence in found}) > 1:
                raise InputError(
                    f"{name}: this fits the groups {', '.join(sorted(groups))}. Give one of them."
                )
            if found:
                return found[0]
        return None


def has_id(finding: Finding, name: str, *, former: bool = True) -> bool:
    """Whether `name` is its fingerprint or its group, or enough of the start of one."""
    ids = finding.ids if former else (finding.fingerprint, finding.group)
    return bool(_ID.fullmatch(name)) and any(known.startswith(name) for known in ids)


def as_id(word: str) -> str:
    """Raises InputError for what is neither a file nor an id."""
    if not _ID.fullmatch(name := word.strip().lower()):
        raise InputError(f"{word}: no such file, and not the id of a finding, which is 4 to 12 hex digits.")
    return name


def not_found(name: str) -> InputError:
    return InputError(
        f"{name}: no saved run in {project_root()} has this finding. "
        "Run it again from here, or give its repro file, or a JSON report with --run."
    )


def read_repro(path: Path) -> ScenarioFile:
    return read_document(path).structure(ScenarioFile)


def runs_beside(repro: Path) -> list[Path]:
    """A saved repro leads to the runs that were saved with it, from any working directory."""
    parents = repro.absolute().parents
    return saved_runs(parents[2]) if len(parents) > 2 else []


def target_around(repro: Path) -> Path | None:
    return next(
        (folder for folder in list(repro.absolute().parents)[:3] if (folder / MANIFEST).is_file()), None
    )


def held_repro(name: str, folders: Sequence[Path]) -> Path | None:
    """The repro of the entry with this group or fingerprint, in those targets or else in a bundled one."""
    for folder in [*folders, *(bundled_root() / bundled for bundled in bundled_names())]:
        for entry in entries_in(folder / HELD).entries.values():
            if entry.repro:
                path = folder / HELD / entry.repro
                with suppress(InputError):
                    if entry.group.startswith(name) or (read_repro(path).shows or "").startswith(name):
                        return path
    return None
