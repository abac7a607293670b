"""Setting two runs of the same scenarios side by side."""

from collections.abc import Iterator
from typing import Literal

import attrs

from loopwalk.execute.budget import BudgetTracker, Limits
from loopwalk.model.finding import Finding
from loopwalk.model.release_comparison import Comparison, NotRun
from loopwalk.model.run import Group, Run, grouped
from loopwalk.triage.changes import Behaviour
from loopwalk.triage.cross_check import CrossCheck, Presence, Release, cross_check
from loopwalk.triage.finding_locations import VisitedLocations, location_of
from loopwalk.triage.matching import Matching, is_scripted
from loopwalk.triage.missing_commands import MissingCommands

_IN_BOTH = "the old release has it too"
_TOO_RARE = "it shows too seldom to tell whether the old release has it"
_PASSES = ". Its repro passes there, but it may show in what was left"
_UNTRIED = "the budget ended before it was tried on the old release"


def compare(
    old: Run, new: Run, releases: tuple[Release, Release] | None = None, tracker: BudgetTracker | None = None
) -> Comparison:
    """Sorts the findings of two runs, calling the old and new `releases` again where the runs cannot tell.

    Without `releases`, what only one run found by perturbation counts as new, or else as unchecked.
    """
    matching, behaviour, visited = Matching(old, new), Behaviour(old, new), VisitedLocations(new)
    tracker = tracker or BudgetTracker(Limits())
    check = cross_check(matching, behaviour, *releases, tracker) if releases else CrossCheck()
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
        if presence is Presence.UNTRIED or (not releases and _is_cut_for(old, new, finding)):
            return attrs.evolve(finding, excuse=_UNTRIED)
        if presence is Presence.UNSURE or (finding.needs_to_recur and finding.tries and not finding.shown):
            return attrs.evolve(finding, excuse=_TOO_RARE)
        return attrs.evolve(finding, excuse=_IN_BOTH) if presence is Presence.BOTH else finding

    def presence_of(group: Group) -> Presence:
        presence = check.of_old.get(group.example.case, Presence.NOT_REACHED)
        # A repro has the old release's steps, while a scenario may take others on the new one.
        scripted = list(filter(is_scripted, group.findings))
        if presence is Presence.NOT_REACHED and scripted and all(map(is_fixed, scripted)):
            presence = Presence.ALONE
        # The defect may still show in what the new release was not given.
        if presence is Presence.ALONE and any(_is_cut_for(new, old, found) for found in group.findings):
            return Presence.UNTRIED
        return presence

    def repro_passes(group: Group) -> bool:
        return check.of_old.get(group.example.case) is Presence.ALONE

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
    missing = MissingCommands(old, new)
    for group in matching.only_old:
        if all(map(missing.explain, group.findings)):
            continue
        presence = presence_of(group)
        if presence is Presence.ALONE and all(map(missing.may_explain, group.findings)):
            presence = Presence.NOT_REACHED
        gone[presence].append(group)
    open_new = grouped(finding for finding in new.findings if finding.excuse == _UNTRIED)
    untried = (
        *(f"whether the old release has {_named(group)}" for group in open_new),
        *(
            f"whether the new release has {_named(group)}{_PASSES if repro_passes(group) else ''}"
            for group in gone[Presence.UNTRIED]
        ),
        *(
            f"whether the changes in {name} also show between two walks of the old release"
            for name in check.no_control
        ),
    )
    return Comparison(
        old,
        new,
        new_groups=tuple(fresh),
        fixed_groups=tuple(gone[Presence.ALONE]),
        unchanged_groups=(*known, *gone[Presence.BOTH]),
        unchecked_groups=(
            *rare,
            *gone[Presence.NOT_REACHED],
            *gone[Presence.UNSURE],
            *gone[Presence.UNTRIED],
        ),
        changes=behaviour.by_command(check.control),
        not_run=(*_not_run(old, "old"), *_not_run(new, "new")),
        compared=behaviour.compared,
        untried=untried,
        undecided=sum(group.example.fails for group in open_new),
        checking=check.totals,
        going_back=tuple(matching.going_back),
    )


def _is_cut_for(run: Run, other: Run, finding: Finding) -> bool:
    """Whether a run left out a scripted step, or some of the family or the command of the other's finding."""
    location = location_of(other, finding)
    return bool(run.steps_left) or any(
        family == location.family or location.command in commands
        for trace in run.traces
        for family, commands in trace.perturbations_left.items()
    )


def _named(group: Group) -> str:
    return f"{group.id} ({group.example.title})"


def _not_run(run: Run, side: Literal["old", "new"]) -> Iterator[NotRun]:
    for trace in run.traces:
        # The last step of a scenario that was cut short is among what was left untried.
        stops = (record.fault or record.skipped for record in trace.steps[: -1 if trace.steps_left else None])
        if trace.not_run:
            yield NotRun(trace.name, side, trace.not_run)
        elif stop := next(filter(None, stops), ""):
            yield NotRun(trace.name, side, f"not every step could be taken: {stop}")
