"""What reports say of a comparison of two releases."""

from collections.abc import Iterator, Sequence
from typing import get_args

import attrs

from loopwalk.model.invocation import Invocation
from loopwalk.model.labels import build_label
from loopwalk.model.release_comparison import Aspect, BehaviourChange, Comparison
from loopwalk.model.run import Run
from loopwalk.report import words
from loopwalk.report.blocks import Card, Row, Section, Summary, brief, cards, doubt_rows, section
from loopwalk.report.untried import untried_section
from loopwalk.store.comparison import both_totals
from loopwalk.text import counted, some

_CHANGES_SHOWN = 6
_ENDINGS = ("removed", "exit code", "result kind")
_SHORT_VALUES = 40
_HEADINGS = {
    "fixed": "Fixed",
    "unchanged": "Unchanged",
    "unchecked": "Could not tell",
    "going_back": "Smells on going back to the old release",
}


def title(comparison: Comparison) -> str:
    return f"{build_label(comparison.old)} → {build_label(comparison.new)}"


def verdict_detail(comparison: Comparison) -> str:
    if comparison.verdict == "inconclusive":
        if comparison.interrupted:
            return "interrupted"
        if comparison.old_is_broken and comparison.anything_worked:
            return (
                "every call of the old release crashed. If it needs older dependencies, "
                "pin them with `with` under [engine]. If not, add a step that works on it"
            )
        if comparison.old.steps_left or comparison.new.steps_left:
            return f"the budget ended with {_left(comparison)[0]}"
        if comparison.undecided:
            violations = counted(comparison.undecided, "violation")
            return f"the budget ended with {violations} not tried on the old release"
        if comparison.cut_short:
            what = comparison.unfinished or f"{counted(comparison.unconfirmed, 'difference')} unconfirmed"
            return f"the budget ended with {what}"
        if comparison.unexplored:
            return f"in the generated walks, {comparison.unexplored}"
        if not comparison.compared:
            return "no step was taken by both"
        return (
            "some checks were inconclusive"
            if comparison.anything_worked
            else "no call of the new release worked"
        )
    if not comparison.differs:
        return f"no difference so far, {left[0]}" if (left := _left(comparison)) else "no difference"
    failed, changes = len(comparison.failed), sum(map(len, comparison.changes.values()))
    parts = [counted(failed, "new violation") if failed else "no new violation"]
    if others := len(comparison.new_groups) - failed:
        parts.append(counted(others, "other new finding"))
    if comparison.fixed_groups:
        parts.append(f"{len(comparison.fixed_groups):,} fixed")
    if changes:
        commands = counted(len(comparison.changes), "command")
        parts.append(f"{counted(changes, 'change')} of behaviour in {commands}")
        if accepted := changes - len(comparison.unaccepted):
            parts.append(f"{accepted:,} of them accepted")
    if comparison.going_back:
        parts.append(f"{counted(len(comparison.going_back), 'smell')} on going back")
    return ", ".join([*parts, *_left(comparison)])


def _left(comparison: Comparison) -> list[str]:
    checks = [f"{counted(len(comparison.untried), 'check')} left untried"] if comparison.untried else []
    return words.left_untried(comparison.old, comparison.new) or checks


def untried_sections(comparison: Comparison, full: bool) -> list[Section]:
    old, new = (
        untried_section(run, full, f"Left untried on the {side} release")
        for side, run in (("old", comparison.old), ("new", comparison.new))
    )
    alike = [row for row in new.rows if row in old.rows]
    sections = [
        attrs.evolve(new, heading="Left untried on both releases", rows=alike),
        *(attrs.evolve(own, rows=[row for row in own.rows if row not in alike]) for own in (old, new)),
    ]
    checks = [("", text) for text in comparison.untried]
    sections.append(section("doubt", "Left untried between the releases", checks, full, new.advice))
    shown = [section for section in sections if section.rows]
    return [*(attrs.evolve(section, advice="") for section in shown[:-1]), *shown[-1:]]


def summarize_comparison(comparison: Comparison, *, full: bool = False) -> Summary:
    totals = both_totals(comparison)
    calls = f"{counted(totals.calls, 'engine call')} in {words.duration(totals.seconds)}"
    work = [f"{counted(comparison.compared, 'step')} compared"]
    if comparison.handovers:
        work.append(f"upgraded at {counted(comparison.handovers, 'point')}")
    if exploration := comparison.new.exploration:
        work.append(f"{counted(comparison.walks, 'generated walk')} from seed {exploration.seed}")
    return Summary(
        title(comparison),
        f"old {words.engine_digest(comparison.old)}, new {words.stamps(comparison.new)}",
        [block for block in _blocks(comparison, full) if block.rows],
        comparison.verdict,
        verdict_detail(comparison),
        ", ".join([*work, calls]),
        more="--html or --json has them all",
    )


def _blocks(comparison: Comparison, full: bool) -> Iterator[Card | Section]:
    carded = comparison.new_groups if full else comparison.failed
    yield from cards(comparison.new, carded, full)
    others = [brief(group) for group in comparison.new_groups if not full and not group.example.fails]
    yield section("smell", f"New, but failing nothing ({len(others):,})", others, full)
    for sort, heading in _HEADINGS.items():
        rows = [brief(group) for group in comparison.groups[sort]]
        yield section("fixed" if sort == "fixed" else "plain", f"{heading} ({len(rows):,})", rows, full)
    yield from _change_sections(comparison, full)
    yield from untried_sections(comparison, full)
    yield Section("doubt", "Not run", not_run_rows(comparison))
    yield section("doubt", "Inconclusive checks", doubt_rows(comparison.new), full)


def _change_sections(comparison: Comparison, full: bool) -> Iterator[Section]:
    tone, accepted = "new" if comparison.fail_on_change else "plain", list[Row]()
    for command, changes in comparison.changes.items():
        accepted += ((change.id, f"`{command}`: {change.accepted}") for change in changes if change.accepted)
        shown = listed = by_weight([change for change in changes if not change.accepted])
        if not full and len(shown) > _CHANGES_SHOWN + 1:
            shown = shown[:_CHANGES_SHOWN]
        rows = list(change_rows(shown, comparison.new))
        yield Section(tone, f"Changed: `{command}`", rows, len(listed) - len(shown))
    yield section("plain", f"Accepted changes ({len(accepted):,})", accepted, full)
    if comparison.fail_on_change and comparison.unaccepted:
        example = f"loopwalk changes --accept {comparison.unaccepted[0].id} --reason TEXT"
        yield Section("plain", "If a change is intended", [("accept it", example)], verbatim=True)


def by_weight(changes: Sequence[BehaviourChange]) -> list[BehaviourChange]:
    """Exit codes and result kinds first. Changes that an earlier difference may have caused go last."""
    aspects = get_args(Aspect)
    return sorted(
        changes,
        key=lambda change: (change.aspect not in _ENDINGS, change.downstream, aspects.index(change.aspect)),
    )


def change_rows(changes: Sequence[BehaviourChange], run: Run) -> Iterator[Row]:
    """Each call that is an example, followed by what changed in it."""
    by_call: dict[tuple[str, int, Invocation], list[BehaviourChange]] = {}
    for change in changes:
        by_call.setdefault((change.scenario, change.step, change.invocation), []).append(change)
    for (scenario, step, call), members in by_call.items():
        first = members[0]
        after = ", after an earlier difference" if first.downstream else ""
        if earlier := steps_before(first, run):
            yield "after", "\n".join(earlier)
        yield "call", words.call_line(call) + f" ({scenario}, step {step + 1}{after})" * bool(scenario)
        for change in members:
            yield change.aspect, _told(change)
        yield from [("also in", some([f"`{name}`" for name in first.also]))] if first.also else ()
        yield from [("repro", first.repro)] if first.repro else ()


def steps_before(change: BehaviourChange, run: Run) -> list[str]:
    """Of a generated walk. Those of a scenario are in its file."""
    walks = (trace for trace in run.traces if trace.generated and trace.name == change.scenario)
    return [words.step_label(record) for trace in walks for record in trace.steps[: change.step]]


def _told(change: BehaviourChange) -> str:
    notes = [f"{change.count:,} calls"] * (change.count > 1) + [f"id {change.id}"] * bool(change.id)
    note = f" ({', '.join(notes)})" if notes else ""
    if change.aspect == "removed":
        return f"{f'the option {change.where}' if change.where else 'the command'}{note}"
    if change.diff:
        what = change.new if change.old == change.new else f"{change.old} → {change.new}"
        return f"{what}{note}\n{change.diff}"
    if len(change.old + change.new) <= _SHORT_VALUES:
        return f"{change.where}{': ' * bool(change.where)}{change.old} → {change.new}{note}"
    return f"{change.where}{note}\nold {change.old}\nnew {change.new}".lstrip()


def not_run_rows(comparison: Comparison) -> list[Row]:
    labels = {"old": build_label(comparison.old), "new": build_label(comparison.new)}
    return [
        ("", f"{missed.scenario} on {labels[missed.side]}: {missed.why}") for missed in comparison.not_run
    ]


def excused(comparison: Comparison) -> Run:
    """The new run, with what the old release has too held, since that fails no comparison."""
    fresh, reason = {group.id for group in comparison.new_groups}, "the old release has it too"
    findings = tuple(
        attrs.evolve(finding, held=True, reason=finding.excuse or reason, excuse=finding.excuse or reason)
        if finding.fails and (finding.excuse or finding.group not in fresh)
        else attrs.evolve(finding, excuse="")
        for finding in comparison.new.findings
    )
    return attrs.evolve(comparison.new, findings=findings)
