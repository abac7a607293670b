"""Holding a run's known findings against the entries of its target."""

from collections.abc import Iterator
from pathlib import Path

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
    """One entry beside one run."""

    path: Path
    entry: HeldEntry
    own: list[Finding]  # those that are its defect
    covered: list[Finding]  # those of them that it holds
    alike: list[Finding]  # another defect, which has the same message or site, or had the same id


def matcher_for(run: Run, target: Target) -> CoverMatcher:
    return CoverMatcher(run, {path.stem for path in target.folder.glob("*.*")})


def holds_in(run: Run, entries: dict[Path, HeldEntry], matcher: CoverMatcher) -> Iterator[Hold]:
    for path, entry in entries.items():
        own = [one for one in run.findings if entry.group in one.ids or _was_renamed(entry, one, matcher)]
        alike = own + [one for one in run.findings if _is_alike(entry, one, matcher)]
        first = FirstFormat(entry, path.parent, matcher) if own and entry.symptom is None else None
        own = first.own(own) if first else own
        covered = [
            finding
            for finding in own
            if any(matcher.covers(cover, finding) for cover in entry.covers)
            or (first and first.covers(finding))
        ]
        yield Hold(path, entry, own, covered, alike)


def _is_alike(entry: HeldEntry, finding: Finding, matcher: CoverMatcher) -> bool:
    if not finding.site or (entry.symptom is not None and entry.oracle != finding.oracle):
        return False
    return entry.site == finding.site or same_symptom(entry.symptom, finding, matcher.spec)


def _was_renamed(entry: HeldEntry, finding: Finding, matcher: CoverMatcher) -> bool:
    return is_renamed(entry, finding, matcher.spec) and any(
        matcher.covers(cover, finding) for cover in entry.covers
    )


def held(run: Run, target: Target) -> Run:
    """The run with its known findings held, its stale entries listed, and a doubt for each malformed one."""
    baseline, run = load_baseline(target), unheld(run)
    matcher = matcher_for(run, target)
    holds = list(holds_in(run, baseline.in_force(run.provenance.engine.release), matcher))
    changes: dict[int, dict[str, object]] = {}
    for hold in holds:
        changes |= {
            id(one): {"resembles": _resemblance(hold, one, matcher, is_own=False)} for one in hold.alike
        }
    for hold in holds:
        changes |= {id(one): {"resembles": _resemblance(hold, one, matcher, is_own=True)} for one in hold.own}
    for hold in holds:
        changes |= {id(one): {"held": True, "reason": _reason(hold.entry)} for one in hold.covered}
    findings = tuple(
        attrs.evolve(one, **changes[id(one)]) if id(one) in changes and not one.provoked else one  # type: ignore[arg-type]
        for one in run.findings
    )
    malformed = (
        Doubt("", 0, f"this entry holds nothing: {problem}", BASELINE) for problem in baseline.errors
    )
    stale = tuple(_stale(run, holds, matcher))
    return attrs.evolve(run, findings=findings, stale=stale, doubts=(*run.doubts, *malformed))


def unheld(run: Run) -> Run:
    """The run as it would be with no baseline."""
    findings = tuple(
        attrs.evolve(one, held=False, reason="" if one.held else one.reason, resembles="")
        for one in run.findings
    )
    doubts = tuple(doubt for doubt in run.doubts if doubt.oracle != BASELINE)
    return attrs.evolve(run, findings=findings, doubts=doubts, stale=())


def _reason(entry: HeldEntry) -> str:
    return f"{entry.reason.strip()} ({entry.issue})" if entry.issue else entry.reason.strip()


def _resemblance(hold: Hold, finding: Finding, matcher: CoverMatcher, *, is_own: bool) -> str:
    entry = hold.entry
    name = f'It resembles the hold {entry.group}, "{entry.reason.strip()}"'
    if not is_own:
        return f"{name}, which was made for another defect."
    covers = list(map(str, entry.covers)) or sorted({f"`{one.command}`" for one in entry.seen})
    more = f" and {len(covers) - _COVERS_SHOWN} more" if len(covers) > _COVERS_SHOWN else ""
    what = f"covers {', '.join(covers[:_COVERS_SHOWN])}{more}, but not" if covers else "does not cover"
    fix = f"If it is the same defect, run `loopwalk triage --hold {finding.fingerprint}`."
    return f"{name}. That {what} {matcher.cover_of(finding)}. {fix}"


def _stale(run: Run, holds: list[Hold], matcher: CoverMatcher) -> Iterator[Stale]:
    coverage, existing = VisitedLocations(run), {*matcher.scenarios, *(trace.name for trace in run.traces)}
    for hold in holds:
        entry = hold.entry
        # A scenario that is gone cannot be asked, but each of the others may be the one that still shows it.
        due = [one for one in entry.seen if one.scenario in existing]
        if hold.own or entry.by_chance or not due:
            continue
        if all(coverage.could_see(entry.oracle, location) for location in due):
            yield Stale(entry.group, entry.title, f"{HELD}/{hold.path.name}")
