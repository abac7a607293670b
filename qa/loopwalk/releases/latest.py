"""Keeping the changes of the latest comparison under .loopwalk/, to be accepted or walked again."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Literal

import attrs

from loopwalk.documents.convert import unstructure
from loopwalk.documents.read import read_document
from loopwalk.errors import HarnessError
from loopwalk.judge.repro import scenario_from
from loopwalk.model.labels import build_label
from loopwalk.model.release_comparison import BehaviourChange, Comparison
from loopwalk.releases.accepted import Accepted
from loopwalk.scenario.write import scenario_text
from loopwalk.storage import OWN_FOLDER, write_atomic
from loopwalk.store.record import json_text
from loopwalk.text import one_line, printable, warn_on_stderr

_FOLDER, _NAME = Path(OWN_FOLDER, "changes"), "latest.json"
_KEPT_WALKS = 1000


@attrs.frozen
class Latest:
    format: Literal[1]
    target: str
    changes: tuple[Accepted, ...] = ()  # with no reason yet


def load_latest(root: Path) -> Latest | None:
    path = root / _FOLDER / _NAME
    return read_document(path).structure(Latest) if path.exists() else None


def save_latest(comparison: Comparison, root: Path) -> Comparison:
    """Each change from a generated walk gets the path of a scenario that shows it."""
    folder, since = root.absolute() / _FOLDER, build_label(comparison.old)
    walks = {trace.name: trace.steps for trace in comparison.new.traces if trace.generated}

    def saved(change: BehaviourChange) -> BehaviourChange:
        if (records := walks.get(change.scenario)) is None:
            return change
        file = scenario_from(records, {index: record.step for index, record in enumerate(records)})
        text, suffix = scenario_text(file)
        write_atomic(path := folder / f"walk-{hashlib.sha256(text.encode()).hexdigest()[:12]}{suffix}", text)
        return attrs.evolve(change, repro=str(path))

    listed = tuple(
        Accepted(change.causes, printable(command), _what(change), since)
        for command, changes in comparison.changes.items()
        for change in changes
    )
    try:
        changes = {command: tuple(map(saved, found)) for command, found in comparison.changes.items()}
        latest = Latest(1, comparison.new.provenance.engine.location, listed)
        write_atomic(folder / _NAME, json_text(unstructure(latest)))
    except HarnessError as error:
        warn_on_stderr(f"the changes were not saved, so `loopwalk changes` will not find them. {error}")
        return comparison
    with suppress(OSError):
        for path in sorted(folder.glob("walk-*"), key=lambda path: -path.stat().st_mtime_ns)[_KEPT_WALKS:]:
            path.unlink()
    return attrs.evolve(comparison, changes=changes)


def _what(change: BehaviourChange) -> str:
    detail = change.diff or f"{change.old} → {change.new}"
    return one_line(f"{' '.join(filter(None, (change.aspect, change.where)))}: {detail}", 200)
