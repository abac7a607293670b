"""Setting two runs of the same scenarios side by side."""

from collections.abc import Iterator
from typing import Literal

import attrs

from loopwalk.model.finding import Finding
from loopwalk.model.release_comparison import Comparison, NotRun
from loopwalk.model.run import Group, Run, grouped
from loopwalk.triage.changes import Behaviour
from loopwalk.triage.cross_check import CrossCheck, Presence, Release, cross_check
from loopwalk.triage.finding_locations import VisitedLocations, location_of
from loopwalk.triage.matching import Matching, is_scripted

_IN_BOTH = "the old release has it too"
_TOO_RARE = "it shows too seldom to tell whether the old release has it"


def compare(old: Run, new: Run, releases: tuple[Release, Release] | None = None) -> Comparison:
    """Sorts the findings of two runs, calling the old and new `releases` again where the runs cannot tell.

    Without `releases`, what only one run found by perturbation counts as new, or else as unchecked.
    """
    matching, behaviour, visited = Matching(old, new), Behaviour(old, new), VisitedLocations(new)
    check = cross_check(matching, behaviour, *releases) if releases else CrossCheck()
    unmatched = set(map(id, matching.only_new))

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

    def presence_of(group: Group) -> Presence:
        presence = check.of_old.get(group.example.case, Presence.NOT_REACHED)
        # A repro has the old release's steps, while a scenario may take others on the new one.
        scripted = list(filter(is_scripted, group.findings))
        if presence is Presence.NOT_REACHED and scripted and all(map(is_fixed, scripted)):
            return Presence.ALONE
        return presence

    def is_fixed(finding: Finding) -> bool:
        looked = visited.could_see(finding.oracle, location_of(old, finding))
        return looked and matching.passes_now(finding)

    new = attrs.evolve(new, findings=tuple(map(compared, new.findings)))
    fresh = grouped(finding for finding in new.findings if not finding.excuse and not finding.provoked)
    fresh_ids = {group.id for group in fresh}
    others = [group for group in new.groups if group.id not in fresh_ids]
    excuses = {group.id: {finding.excuse for finding in group.findings} for group in others}
    known = [group for group in others if _IN_BOTH in excuses[group.id]]
    rare = [group for group in others if _IN_BOTH not in excuses[group.id] and any(excuses[group.id])]
    gone: dict[Presence, list[Group]] = {presence: [] for presence in Presence}
    for group in matching.only_old:
        gone[presence_of(group)].append(group)
    return Comparison(
        old,
        new,
        new_groups=tuple(fresh),
        fixed_groups=tuple(gone[Presence.ALONE]),
        unchanged_groups=(*known, *gone[Presence.BOTH]),
        unchecked_groups=(*rare, *gone[Presence.NOT_REACHED], *gone[Presence.UNSURE]),
        changes=behaviour.by_command(check.control),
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
