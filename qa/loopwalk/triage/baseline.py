"""Holding a run's known findings against the entries of its target."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from loopwalk.judge.identity import is_renamed, same_symptom
from loopwalk.model.finding import BASELINE, Doubt, Finding
from loopwalk.model.run import Run, Stale
from loopwalk.target.load import Target
from loopwalk.triage.covers import CoverMatcher
from loopwalk.triage.entries import HELD, HeldEntry, load_baseline
from loopwalk.triage.finding_locations import VisitedLocations
from loopwalk.triage.first_format import FirstFormat

_COVERS_SHOWN = 3


@attrs.frozen
class Hold:
    """What one held entry matches in one run."""

    path: Path
    entry: HeldEntry
    own: list[Finding]  # the findings that are its defect
    covered: list[Finding]  # those of them that it holds
    alike: list[Finding]  # another defect, which has the same message or site, or had the same id


def matcher_for(run: Run, target: Target) -> CoverMatcher:
    return CoverMatcher(run, {path.stem for path in target.folder.glob("*.*")})


def match_entry(path: Path, entry: HeldEntry, matcher: CoverMatcher) -> Hold:
    findings = matcher.run.findings
    own = [
        finding for finding in findings if entry.group in finding.ids or _was_renamed(entry, finding, matcher)
    ]
    alike = own + [finding for finding in findings if _is_alike(entry, finding, matcher)]
    first = FirstFormat(entry, path.parent, matcher) if own and entry.symptom is None else None
    own = first.own(own) if first else own
    covered = [
        finding
        for finding in own
        if any(matcher.covers(cover, finding) for cover in entry.covers) or (first and first.covers(finding))
    ]
    return Hold(path, entry, own, covered, alike)


def _is_alike(entry: HeldEntry, finding: Finding, matcher: CoverMatcher) -> bool:
    if not finding.site or (entry.symptom is not None and entry.oracle != finding.oracle):
        return False
    return entry.site == finding.site or same_symptom(entry.symptom, finding, matcher.spec)


def _was_renamed(entry: HeldEntry, finding: Finding, matcher: CoverMatcher) -> bool:
    return is_renamed(entry, finding, matcher.spec) and any(
        matcher.covers(cover, finding) for cover in entry.covers
    )


def held(run: Run, target: Target) -> Run:
    """The run with its known findings marked as held, and its stale and malformed entries listed."""
    baseline, run = load_baseline(target), unheld(run)
    matcher = matcher_for(run, target)
    entries = baseline.in_force(run.provenance.engine.release)
    holds = [match_entry(path, entry, matcher) for path, entry in entries.items()]
    changes: dict[int, dict[str, Any]] = {}
    for hold in holds:
        changes |= {
            id(finding): {"resembles": _resemblance(hold, finding, matcher, is_own=False)}
            for finding in hold.alike
        }
    for hold in holds:
        changes |= {
            id(finding): {"resembles": _resemblance(hold, finding, matcher, is_own=True)}
            for finding in hold.own
        }
    for hold in holds:
        changes |= {id(finding): {"held": True, "reason": _reason(hold.entry)} for finding in hold.covered}
    findings = tuple(
        attrs.evolve(finding, **changes[id(finding)])
        if id(finding) in changes and not finding.provoked
        else finding
        for finding in run.findings
    )
    malformed = (
        Doubt("", 0, f"this entry holds nothing: {problem}", BASELINE) for problem in baseline.errors
    )
    stale = tuple(_stale(run, holds, matcher))
    not_met = sum(not hold.own for hold in holds) - len(stale)
    doubts = (*run.doubts, *malformed)
    return attrs.evolve(run, findings=findings, stale=stale, holds_not_met=not_met, doubts=doubts)


def unheld(run: Run) -> Run:
    """The run as it would be with no baseline."""
    findings = tuple(
        attrs.evolve(finding, held=False, reason="" if finding.held else finding.reason, resembles="")
        for finding in run.findings
    )
    doubts = tuple(doubt for doubt in run.doubts if doubt.oracle != BASELINE)
    return attrs.evolve(run, findings=findings, doubts=doubts, stale=(), holds_not_met=0)


def _reason(entry: HeldEntry) -> str:
    return f"{entry.reason.strip()} ({entry.issue})" if entry.issue else entry.reason.strip()


def _resemblance(hold: Hold, finding: Finding, matcher: CoverMatcher, *, is_own: bool) -> str:
    entry = hold.entry
    name = f'It resembles the hold {entry.group}, "{entry.reason.strip()}"'
    if not is_own:
        return f"{name}, which was made for another defect."
    covers = list(map(str, entry.covers)) or sorted({f"`{location.command}`" for location in entry.seen})
    more = f" and {len(covers) - _COVERS_SHOWN} more" if len(covers) > _COVERS_SHOWN else ""
    what = f"covers {', '.join(covers[:_COVERS_SHOWN])}{more}, but not" if covers else "does not cover"
    fix = f"If it is the same defect, run `loopwalk triage --hold {finding.group}`."
    return f"{name}. That {what} {matcher.cover_of(finding)}. {fix}"


def _stale(run: Run, holds: list[Hold], matcher: CoverMatcher) -> Iterator[Stale]:
    visited, existing = VisitedLocations(run), {*matcher.scenarios, *(trace.name for trace in run.traces)}
    for hold in holds:
        entry = hold.entry
        # Deleted scenarios are ignored. Any of the others might still show it, so all must have run.
        due = [location for location in entry.seen if location.scenario in existing]
        if hold.own or entry.by_chance or not due:
            continue
        if all(visited.could_see(entry.oracle, location) for location in due):
            yield Stale(entry.group, entry.title, f"{HELD}/{hold.path.name}")
