"""Changing the baseline: holding a group, and pruning entries."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import attrs
import tomlkit

from loopwalk.documents.convert import unstructure
from loopwalk.documents.read import read_text
from loopwalk.documents.write import assignment, toml_lines
from loopwalk.errors import InputError
from loopwalk.model.finding import Finding
from loopwalk.model.inputs import RACE
from loopwalk.model.run import Group, Run, Stale
from loopwalk.model.step import ScenarioFile
from loopwalk.scenario.write import scenario_text
from loopwalk.storage import write_atomic
from loopwalk.target.load import Target
from loopwalk.target.releases import release_range, within
from loopwalk.text import printable
from loopwalk.triage.baseline import Hold, match_entry, matcher_for
from loopwalk.triage.covers import CoverMatcher
from loopwalk.triage.entries import ENTRY_FORMAT, HELD, HeldEntry, load_baseline
from loopwalk.triage.finding_locations import Location

REPROS = "repros"


@attrs.frozen
class HoldCandidate:
    """A group that can be held."""

    target: Target
    run: Run
    group: Group  # all of it is to be covered
    finding: Finding
    repro: Path | ScenarioFile
    seen: tuple[Location, ...] = ()

    @property
    def release(self) -> str | None:
        return self.run.provenance.engine.release


@attrs.frozen
class PlannedHold:
    """A hold that was checked, and is ready to be written."""

    path: Path
    entry: HeldEntry
    repro_text: str | None  # None if the entry keeps its repro
    extends: bool

    def write(self) -> None:
        # The repro goes first, so that an entry never names one that is missing.
        if self.repro_text is not None:
            write_atomic(self.path.parent / (self.entry.repro or ""), self.repro_text)
        write_atomic(
            self.path, _updated(self.path, self.entry) if self.path.exists() else entry_text(self.entry)
        )


class HoldPlanner:
    """Plans holds in memory, each on top of those before it, so that none is written unless all can be.

    A target's baseline is read once, and an entry is matched against a run again only after it changes.
    """

    def __init__(self) -> None:
        self._entries: dict[Path, dict[Path, HeldEntry]] = {}  # by the target's folder
        self._matchers: dict[tuple[Path, int], CoverMatcher] = {}  # by that folder and the run's identity
        self._holds: dict[Path, dict[int, Hold]] = {}  # by the entry's path, then the run's identity

    def existing_hold(self, candidate: HoldCandidate) -> Hold | None:
        """The entry that already holds its defect, if only on other commands, inputs or releases."""
        group = candidate.group.id
        own = [hold for hold in self._matched(candidate) if any(found.group == group for found in hold.own)]
        return min(own, key=lambda hold: not within(candidate.release, hold.entry.releases), default=None)

    def plan(
        self, candidate: HoldCandidate, reason: str | None, issue: str | None, releases: str | None
    ) -> PlannedHold:
        hold = self.existing_hold(candidate)
        plan = _planned(candidate, hold, self._matcher(candidate), reason, issue, releases)
        self._entries[candidate.target.folder][plan.path] = plan.entry
        self._holds.pop(plan.path, None)
        return plan

    def _matched(self, candidate: HoldCandidate) -> Iterator[Hold]:
        target, run = candidate.target, candidate.run
        if target.folder not in self._entries:
            self._entries[target.folder] = load_baseline(target).entries
        for path, entry in self._entries[target.folder].items():
            holds = self._holds.setdefault(path, {})
            if id(run) not in holds:
                holds[id(run)] = match_entry(path, entry, self._matcher(candidate))
            yield holds[id(run)]

    def _matcher(self, candidate: HoldCandidate) -> CoverMatcher:
        if (key := (candidate.target.folder, id(candidate.run))) not in self._matchers:
            self._matchers[key] = matcher_for(candidate.run, candidate.target)
        return self._matchers[key]


def _planned(
    candidate: HoldCandidate,
    hold: Hold | None,
    matcher: CoverMatcher,
    reason: str | None,
    issue: str | None,
    releases: str | None,
) -> PlannedHold:
    """To hold a group again extends its entry. An empty `releases` lifts its range."""
    finding = candidate.finding
    path, old = (hold.path, hold.entry) if hold else (_new_path(candidate), _new_entry(candidate))
    if not (reason := (reason or "").strip() or old.reason):
        raise InputError(f"{finding.group}: say why it is held, with --reason.")
    releases = old.releases if releases is None else releases.strip() or None
    if problem := range_error(candidate, releases):
        raise InputError(f"{finding.group}: --releases: {problem}")
    covered = set(map(id, hold.covered if hold else ()))
    uncovered = [
        member for member in candidate.group.findings if id(member) not in covered and not member.provoked
    ]
    # A report of format 1 does not say which inputs led to its findings.
    covers = matcher.extended(old.covers, uncovered if finding.symptom is not None else ())
    # The repro and `seen` of format 1 say what it covers, so they stay as they are.
    is_format_1 = hold is not None and old.symptom is None
    keeps_repro = old.repro is not None and (is_format_1 or covers != old.covers)
    text, suffix = _repro_text(candidate.repro)
    entry = attrs.evolve(
        old,
        format=ENTRY_FORMAT if covers else old.format,
        oracle=old.oracle or finding.oracle,
        title=old.title if keeps_repro else printable(finding.title),
        reason=printable(reason),
        issue=printable((issue or "").strip()) or old.issue,
        repro=old.repro if keeps_repro or is_format_1 else f"{REPROS}/{path.stem}{suffix}",
        releases=releases,
        by_chance=old.by_chance or all(map(_is_nondeterministic, candidate.group.findings)),
        covers=covers,
        seen=old.seen if is_format_1 else tuple(dict.fromkeys((*old.seen, *candidate.seen))),
    )
    return PlannedHold(path, entry, None if keeps_repro or is_format_1 else text, bool(hold and uncovered))


def _new_path(candidate: HoldCandidate) -> Path:
    finding = candidate.finding
    oracle = re.sub("[^A-Za-z0-9-]+", "-", finding.oracle)
    path = candidate.target.folder / HELD / f"{oracle}-{finding.group}.toml"
    if path.exists():
        raise InputError(
            f"{path}: this entry is malformed; `loopwalk triage --check` says how. Correct or delete it."
        )
    return path


def _new_entry(candidate: HoldCandidate) -> HeldEntry:
    finding = candidate.finding
    symptom = finding.symptom and tuple(map(printable, finding.symptom))
    return HeldEntry(group=finding.group, symptom=symptom, site=printable(finding.site))


def _is_nondeterministic(finding: Finding) -> bool:
    is_timed = (RACE in finding.inputs and not finding.exact) or (
        finding.nondeterministic and not finding.self_evident
    )
    return is_timed or finding.shown < finding.tries


def _repro_text(repro: Path | ScenarioFile) -> tuple[str, str]:
    """With its suffix. A file is copied as it is."""
    if isinstance(repro, Path):
        return read_text(repro), ".json" if repro.suffix.lower() == ".json" else ".toml"
    return scenario_text(repro)


def range_error(candidate: HoldCandidate, releases: str | None) -> str:
    try:
        release_range(releases or "")
    except ValueError as error:
        return str(error)
    if within(candidate.release, releases or None):
        return ""
    return (
        f"it was found in release {candidate.release or 'unknown'}, "
        f"which {releases!r} leaves out. Give a range that includes it, or an empty one."
    )


def entry_text(entry: HeldEntry) -> str:
    data = unstructure(entry)
    lists = {key: data.pop(key) for key in ("covers", "seen") if key in data}
    return toml_lines(data) + "".join(
        assignment(key, rows, item_per_line=True) for key, rows in lists.items() if rows
    )


def _updated(path: Path, entry: HeldEntry) -> str:
    """With the comments that someone wrote in it."""
    document, fresh = tomlkit.parse(re.sub("\r\n?", "\n", read_text(path))), tomlkit.parse(entry_text(entry))
    for key in [key for key in document if key not in fresh]:
        del document[key]
    for key, value in fresh.items():
        if document.get(key) != value:
            document[key] = value
    return tomlkit.dumps(document)


def keep_repros(target: Target, stale: Sequence[Stale]) -> list[Path]:
    """Each becomes a scenario of the target, which fails a run if its defect comes back."""
    baseline, kept = load_baseline(target), []
    for entry in filter(None, (baseline.entries.get(target.folder / gone.file) for gone in stale)):
        if entry.repro:
            text, suffix = _repro_text(baseline.folder / entry.repro)
            names = (f"regression-{entry.group}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
            paths = (target.folder / name for name in names)
            kept.append(next(path for path in paths if not path.exists() or read_text(path) == text))
            write_atomic(kept[-1], text)
    return kept


def prune(target: Target, stale: Sequence[Stale]) -> None:
    """A repro goes with its entry, if triage put it there and no other entry names it."""
    baseline = load_baseline(target)
    doomed = {target.folder / entry.file for entry in stale}
    kept = {entry.repro for path, entry in baseline.entries.items() if path not in doomed}
    for path in doomed & baseline.entries.keys():
        repro = baseline.entries[path].repro
        path.unlink()
        if repro and repro not in kept and Path(repro).parent == Path(REPROS):
            (baseline.folder / repro).unlink(missing_ok=True)
