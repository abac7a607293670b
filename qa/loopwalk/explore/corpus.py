"""Walks kept from earlier explorations: plain scenario files, so a damaged one is simply passed over."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import attrs

from loopwalk.errors import InputError
from loopwalk.model.step import ScenarioFile
from loopwalk.scenario.load import Loader
from loopwalk.scenario.plan import Planned
from loopwalk.scenario.write import scenario_text
from loopwalk.storage import write_atomic

MAX_WALKS = 300


class Corpus:
    def __init__(self, folder: Path | None, origin: object) -> None:
        """Walks saved under the same `origin` (seed, release, shard) are skipped, so that a seed repeats."""
        self._folder = folder
        self._origin = _digest(repr(origin))

    def _files(self) -> list[Path]:
        files = [*self._folder.glob("*-*-*.toml"), *self._folder.glob("*-*-*.json")] if self._folder else []
        return sorted(files)

    def __len__(self) -> int:
        return len(self._files())

    def repros(self, loader: Loader) -> Iterator[tuple[Planned, ...]]:
        return self._load(loader, (path for path in self._files() if path.name.startswith("repro")))

    def other_walks(self, loader: Loader) -> Iterator[tuple[Planned, ...]]:
        return self._load(loader, (path for path in self._files() if not path.name.startswith("repro")))

    def _load(self, loader: Loader, paths: Iterable[Path]) -> Iterator[tuple[Planned, ...]]:
        for path in paths:
            if f"-{self._origin}-" not in path.name:
                with suppress(InputError):
                    # Generated steps have no place in a file of the user's for a report to point at.
                    yield tuple(attrs.evolve(planned, origin="") for planned in loader.load([path])[0].steps)

    def add(self, file: ScenarioFile) -> None:
        if self._folder:
            text, suffix = scenario_text(file)
            sort, digest = "repro" if file.shows else "walk", _digest(file.shows or text)
            if not any(self._folder.glob(f"{sort}-*-{digest}.*")):
                write_atomic(self._folder / f"{sort}-{self._origin}-{digest}{suffix}", text)

    def trim(self) -> None:
        with suppress(OSError):
            newest = sorted(
                self._files(), key=lambda path: (path.name.startswith("walk"), -path.stat().st_mtime_ns)
            )
            for path in newest[MAX_WALKS:]:
                path.unlink()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:10]
