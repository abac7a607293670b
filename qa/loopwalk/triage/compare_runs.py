"""Setting two runs of the same scenarios side by side."""

from collections.abc import Iterator
from typing import Literal

import attrs

from loopwalk.model.finding import Finding
from loopwalk.model.release_comparison import Comparison, CrossCheck, NotRun, Presence
from loopwalk.model.run import Group, Run, grouped
from loopwalk.triage.changes import Behaviour
from loopwalk.triage.finding_locations import VisitedLocations, location_of
from loopwalk.triage.matching import Matching, is_scripted

_IN_BOTH = "the old release has it too"
_TOO_RARE = "it shows too seldom to tell whether the old release has it"
_NO_CHECK = CrossCheck()


def compare(old: Run, new: Run, check: CrossCheck = _NO_CHECK) -> Comparison:
    """With no `check`, what one release met only by search counts as new, or else as not checked."""
    matching, coverage = Matching(old, new), VisitedLocations(new)
    only_new = matching.only_new()
    unmatched = set(map(id, only_new))

    def compared(finding: Finding) -> Finding:
        if id(finding) not in unmatched:
            return finding if finding.provoked else attrs.evolve(finding, excuse=_IN_BOTH)
        if matching.is_regression(finding):
            reason = (
                "the old release takes this step, so no hold covers it" if finding.held else finding.reason
            )
            return attrs.evolve(finding, held=False, reason=reason)
        presence = check.of_new.get(finding.case)
        if presence is Presence.UNSURE or (finding.needs_to_recur and finding.tries and not finding.shown):
            return attrs.evolve(finding, excuse=_TOO_RARE)
        return attrs.evolve(finding, excuse=_IN_BOTH) if presence is Presence.BOTH else finding

    def fate(group: Group) -> Presence:
        presence = check.of_old.get(group.example.case, Presence.NOT_REACHED)
        # A repro has the old release's steps, while a scenario may take others on the new one.
        scripted = [one for one in group.findings if is_scripted(one)]
        if presence is Presence.NOT_REACHED and scripted and all(map(is_mended, scripted)):
            return Presence.ALONE
        return presence

    def is_mended(finding: Finding) -> bool:
        looked = coverage.could_see(finding.oracle, location_of(old, finding))
        return looked and matching.passes_now(finding, only_new)

    new = attrs.evolve(new, findings=tuple(map(compared, new.findings)))
    fresh = grouped(one for one in new.findings if not one.excuse and not one.provoked)
    others = [group for group in new.groups if group.id not in {one.id for one in fresh}]
    known = [group for group in others if any(one.excuse == _IN_BOTH for one in group.findings)]
    rare = [group for group in others if group not in known and any(one.excuse for one in group.findings)]
    gone: dict[Presence, list[Group]] = {presence: [] for presence in Presence}
    for group in matching.only_old():
        gone[fate(group)].append(group)
    behaviour = Behaviour(old, new, check.control)
    return Comparison(
        old,
        new,
        new_groups=tuple(fresh),
        fixed_groups=tuple(gone[Presence.ALONE]),
        unchanged_groups=(*known, *gone[Presence.BOTH]),
        unchecked_groups=(*rare, *gone[Presence.NOT_REACHED], *gone[Presence.UNSURE]),
        changes=behaviour.by_command(),
        not_run=(*_not_run(old, "old"), *_not_run(new, "new")),
        compared=behaviour.compared,
    )


def _not_run(run: Run, side: Literal["old", "new"]) -> Iterator[NotRun]:
    for trace in run.traces:
        stops = (record.fault or record.skipped for record in trace.steps)
        if trace.not_run:
            yield NotRun(trace.name, side, trace.not_run)
        elif stop := next(filter(None, stops), ""):
            yield NotRun(trace.name, side, f"not every step could be taken: {stop}")
