"""What reports say of a comparison of two releases."""

from collections.abc import Iterator, Sequence
from typing import get_args

import attrs

from loopwalk.model.invocation import Invocation
from loopwalk.model.labels import engine_label
from loopwalk.model.release_comparison import Aspect, BehaviourChange, Comparison
from loopwalk.model.run import Run
from loopwalk.report import words
from loopwalk.report.blocks import Card, Row, Section, Summary, brief, cards, doubt_rows, section
from loopwalk.report.untried import untried_section
from loopwalk.store.comparison import both_totals
from loopwalk.text import counted

_CHANGES_SHOWN = 6
_ENDINGS = ("exit code", "result kind")
_SHORT_VALUES = 40
_HEADINGS = {"fixed": "Fixed", "unchanged": "Unchanged", "unchecked": "Could not tell"}


def title(comparison: Comparison) -> str:
    return f"{engine_label(comparison.old)} → {engine_label(comparison.new)}"


def verdict_detail(comparison: Comparison) -> str:
    if comparison.verdict == "inconclusive":
        if comparison.interrupted:
            return "interrupted"
        if comparison.old.steps_left or comparison.new.steps_left:
            return f"the budget ended with {_left(comparison)[0]}"
        if comparison.undecided:
            violations = counted(comparison.undecided, "violation")
            return f"the budget ended with {violations} not tried on the old release"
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
    return Summary(
        title(comparison),
        f"old {words.engine_digest(comparison.old)}, new {words.stamps(comparison.new)}",
        [block for block in _blocks(comparison, full) if block.rows],
        comparison.verdict,
        verdict_detail(comparison),
        f"{counted(comparison.compared, 'step')} compared, {calls}",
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
    for command, changes in comparison.changes.items():
        shown = by_weight(changes)
        if not full and len(shown) > _CHANGES_SHOWN + 1:
            shown = shown[:_CHANGES_SHOWN]
        yield Section("plain", f"Changed: `{command}`", list(change_rows(shown)), len(changes) - len(shown))
    yield from untried_sections(comparison, full)
    yield Section("doubt", "Not run", not_run_rows(comparison))
    yield section("doubt", "Inconclusive checks", doubt_rows(comparison.new), full)


def by_weight(changes: Sequence[BehaviourChange]) -> list[BehaviourChange]:
    """Exit codes and result kinds first. Changes that an earlier difference may have caused go last."""
    aspects = get_args(Aspect)
    return sorted(
        changes,
        key=lambda change: (change.aspect not in _ENDINGS, change.downstream, aspects.index(change.aspect)),
    )


def change_rows(changes: Sequence[BehaviourChange]) -> Iterator[Row]:
    """Each call that is an example, followed by what changed in it."""
    by_call: dict[tuple[str, int, Invocation], list[BehaviourChange]] = {}
    for change in changes:
        by_call.setdefault((change.scenario, change.step, change.invocation), []).append(change)
    for (scenario, step, call), members in by_call.items():
        after = ", after an earlier difference" if members[0].downstream else ""
        yield "call", f"{words.call_line(call)} ({scenario}, step {step + 1}{after})"
        for change in members:
            times = f" ({change.count:,} calls)" if change.count > 1 else ""
            if len(change.old + change.new) <= _SHORT_VALUES:
                where = f"{change.where}: " if change.where else ""
                yield change.aspect, f"{where}{change.old} → {change.new}{times}"
            else:
                yield change.aspect, f"{change.where}{times}\nold {change.old}\nnew {change.new}".lstrip()


def not_run_rows(comparison: Comparison) -> list[Row]:
    labels = {"old": engine_label(comparison.old), "new": engine_label(comparison.new)}
    return [
        ("", f"{missed.scenario} on {labels[missed.side]}: {missed.why}") for missed in comparison.not_run
    ]


def excused(comparison: Comparison) -> Run:
    """The new run, with what the old release has too held, since that fails no comparison."""
    fresh, reason = {group.id for group in comparison.new_groups}, "the old release has it too"
    findings = tuple(
        attrs.evolve(finding, held=True, reason=finding.excuse or reason)
        if finding.fails and (finding.excuse or finding.group not in fresh)
        else finding
        for finding in comparison.new.findings
    )
    return attrs.evolve(comparison.new, findings=findings)
