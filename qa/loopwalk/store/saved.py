"""Keeping the latest runs, and the repros that they name, under .loopwalk/.

Beside each run is a list of its repros, so that pruning never has to read a run.
"""

import hashlib
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import attrs

from loopwalk.errors import HarnessError
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Case, Finding
from loopwalk.model.run import Run
from loopwalk.scenario.write import scenario_text
from loopwalk.storage import OWN_FOLDER, locked, write_atomic
from loopwalk.store.record import as_json
from loopwalk.text import Warn, warn_on_stderr

KEPT_RUNS = 20
KEPT_BYTES = 256 * 2**20
# Repros grow with the walk. Past this many steps in all, further cases share their group's repro.
SPARE_STEPS = 10_000

_IGNORE = "# Written by loopwalk. A ledger kept here is yours to commit.\n/*\n!/ledger/\n"
_RUN_NAME = re.compile(r"([0-9]{6,})-[0-9]{8}T[0-9]{6}Z\.(json|repros)")
_REPRO_NAME = re.compile(r"[0-9a-f]+-[0-9a-f]{8}\.(toml|json)")


def saved_runs(root: Path) -> list[Path]:
    """The newest first."""
    return [path for path in _numbered(root.absolute() / OWN_FOLDER / "runs") if path.suffix == ".json"]


def save_run(run: Run, root: Path, warn: Warn = warn_on_stderr) -> Run:
    """The run, with a repro for each finding. If it cannot be saved, it comes back as it was."""
    folder = root.absolute() / OWN_FOLDER
    try:
        (folder / "runs").mkdir(parents=True, exist_ok=True)
        if not (folder / ".gitignore").exists():
            write_atomic(folder / ".gitignore", _IGNORE)
        with locked(folder / "runs.lock"):
            saved, files = _with_repros(run, folder / "repros")
            path = _next_path(folder / "runs")
            named = {Path(finding.repro).name for finding in saved.findings if finding.repro}
            # The list goes first, so that whatever a killed save leaves is pruned in its turn.
            write_atomic(path.with_suffix(".repros"), "".join(f"{name}\n" for name in sorted(named)))
            _write_new(files)
            write_atomic(path, as_json(saved))
            with suppress(OSError):
                _prune(folder)
            return saved
    except (OSError, HarnessError) as error:
        reason = f"{folder}: {error.strerror}." if isinstance(error, OSError) else error
        warn(f"this run was not saved, so `replay` and `triage` will not find it. {reason}")
        return run


def _with_repros(run: Run, folder: Path) -> tuple[Run, dict[Path, str]]:
    # A repro that was written on another machine, as for a shard, is written again here.
    present = {
        repro for repro in {finding.repro for finding in run.findings} if repro and os.path.isfile(repro)
    }
    paths: dict[Case, str] = {}
    files: dict[Path, str] = {}
    spare = SPARE_STEPS
    for group in run.groups:
        shortest = None
        written: list[Finding] = []
        for finding in sorted(
            group.findings, key=lambda found: (found is not group.example, len(found.inputs))
        ):
            if finding.repro in present or finding.case in paths:
                continue
            if plainer := next((earlier for earlier in written if earlier.case.includes(finding.case)), None):
                paths[finding.case] = paths[plainer.case]
                continue
            if shortest and finding.step > spare:
                paths[finding.case] = shortest
                continue
            spare -= finding.step if shortest else 0
            name, text = _repro_file(run, finding)
            paths[finding.case], files[folder / name] = str(folder / name), text
            shortest = shortest or paths[finding.case]
            written.append(finding)
    findings = tuple(
        finding if finding.repro in present else attrs.evolve(finding, repro=paths[finding.case])
        for finding in run.findings
    )
    return attrs.evolve(run, findings=findings), files


def _repro_file(run: Run, finding: Finding) -> tuple[str, str]:
    """It is named for its content too, so that a later run never changes an earlier one's."""
    text, suffix = scenario_text(repro_of(finding, run.history(finding)))
    stem = re.sub("[^0-9a-f]", "", finding.group) or "0"  # a report may come from anywhere
    return f"{stem}-{hashlib.sha256(text.encode()).hexdigest()[:8]}{suffix}", text


def _write_new(files: dict[Path, str]) -> None:
    for path, text in files.items():
        if not path.is_file() or path.read_bytes() != text.encode():
            write_atomic(path, text)


def _numbered(runs: Path) -> list[Path]:
    try:
        return sorted((path for path in runs.iterdir() if _RUN_NAME.fullmatch(path.name)), key=_number)[::-1]
    except OSError:
        return []


def _number(path: Path) -> int:
    return int(path.name.partition("-")[0])


def _next_path(runs: Path) -> Path:
    """Runs are ordered by number, because a clock may go back."""
    number = max(map(_number, _numbered(runs)), default=0) + 1
    return runs / f"{number:06}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.json"


def _prune(folder: Path) -> None:
    kept: set[str] = set()
    size = 0
    for path in saved_runs(folder.parent)[:KEPT_RUNS]:
        size += path.stat().st_size
        if size <= KEPT_BYTES or not kept:
            kept.add(path.stem)
    files = _numbered(folder / "runs")
    old = [path for path in files if path.stem not in kept]
    if not old:
        return
    for name in _repros_listed(old) - _repros_listed([path for path in files if path.stem in kept]):
        if _REPRO_NAME.fullmatch(name):
            (folder / "repros" / name).unlink(missing_ok=True)
    for path in old:
        path.unlink(missing_ok=True)


def _repros_listed(files: list[Path]) -> set[str]:
    lists = (path.read_text("utf-8", "replace") for path in files if path.suffix == ".repros")
    return {name for text in lists for name in text.splitlines()}
