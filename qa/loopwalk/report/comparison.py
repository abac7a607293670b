"""A comparison of two releases, as a summary, as JSON and as JUnit."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import attrs

from loopwalk.documents.convert import ShapeError, structure, unstructure
from loopwalk.errors import InputError
from loopwalk.model.labels import engine_label
from loopwalk.model.release_comparison import Aspect, BehaviourChange, Comparison, NotRun
from loopwalk.model.run import Group, Run, Totals
from loopwalk.report import words
from loopwalk.report.summary import Card, Row, Section, Summary, brief, cards, doubt_rows, section
from loopwalk.store.merge import summed
from loopwalk.store.record import as_data, group_summary, run_from
from loopwalk.store.saved import save_run
from loopwalk.text import counted

_CHANGES_SHOWN = 6
_ENDINGS = ("exit code", "result kind")
_SHORT_VALUES = 40
_HEADINGS = {"fixed": "Fixed", "unchanged": "Unchanged", "unchecked": "Could not tell"}


def sorted_groups(comparison: Comparison) -> dict[str, tuple[Group, ...]]:
    return {
        "new": comparison.new_groups,
        "fixed": comparison.fixed_groups,
        "unchanged": comparison.unchanged_groups,
        "unchecked": comparison.unchecked_groups,
    }


def _with_runs(comparison: Comparison, old: Run, new: Run, ids: dict[str, list[str]]) -> Comparison:
    """With its groups taken from these runs. `ids` are by sort."""
    groups = {group.id: group for group in (*old.groups, *new.groups)}

    def among(sort: str) -> tuple[Group, ...]:
        return tuple(groups[one] for one in ids[sort])

    return attrs.evolve(
        comparison,
        old=old,
        new=new,
        new_groups=tuple(
            Group(tuple(one for one in group.findings if not one.excuse)) for group in among("new")
        ),
        fixed_groups=among("fixed"),
        unchanged_groups=among("unchanged"),
        unchecked_groups=among("unchecked"),
    )


def save_comparison(comparison: Comparison, root: Path) -> Comparison:
    """Saves both runs, the new one last, so that it is the latest."""
    old, new = (save_run(run, root) for run in (comparison.old, comparison.new))
    ids = {sort: [group.id for group in groups] for sort, groups in sorted_groups(comparison).items()}
    return _with_runs(comparison, old, new, ids)


def title(comparison: Comparison) -> str:
    return f"{engine_label(comparison.old)} → {engine_label(comparison.new)}"


def verdict_detail(comparison: Comparison) -> str:
    if comparison.verdict == "inconclusive":
        if comparison.old.interrupted or comparison.new.interrupted:
            return "interrupted"
        if not comparison.compared:
            return "no step was taken by both"
        return (
            "some steps could not be judged"
            if comparison.anything_worked
            else "no call of the new release worked"
        )
    if not comparison.differs:
        return "no difference"
    failed, changes = len(comparison.failed), sum(map(len, comparison.changes.values()))
    parts = [counted(failed, "new violation") if failed else "no new violation"]
    if others := len(comparison.new_groups) - failed:
        parts.append(counted(others, "other new finding"))
    if comparison.fixed_groups:
        parts.append(f"{len(comparison.fixed_groups):,} fixed")
    if changes:
        commands = counted(len(comparison.changes), "command")
        parts.append(f"{counted(changes, 'change')} of behaviour in {commands}")
    return ", ".join(parts)


def _both_totals(comparison: Comparison) -> Totals:
    return summed([comparison.old.totals, comparison.new.totals])


def summarize_comparison(comparison: Comparison, *, full: bool = False) -> Summary:
    totals = _both_totals(comparison)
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
        rows = [brief(group) for group in sorted_groups(comparison)[sort]]
        yield section("fixed" if sort == "fixed" else "plain", f"{heading} ({len(rows):,})", rows, full)
    for command, changes in comparison.changes.items():
        shown = by_weight(changes)
        if not full and len(shown) > _CHANGES_SHOWN + 1:
            shown = shown[:_CHANGES_SHOWN]
        yield Section("plain", f"Changed: `{command}`", list(change_rows(shown)), len(changes) - len(shown))
    yield Section("doubt", "Not run", not_run_rows(comparison))
    yield section("doubt", "Could not be judged", doubt_rows(comparison.new), full)


def by_weight(changes: Sequence[BehaviourChange]) -> list[BehaviourChange]:
    """A call that ends another way first, then what cannot be an echo of an earlier difference."""
    aspects = get_args(Aspect)
    return sorted(
        changes, key=lambda one: (one.aspect not in _ENDINGS, one.downstream, aspects.index(one.aspect))
    )


def change_rows(changes: Sequence[BehaviourChange]) -> Iterator[Row]:
    """Each call that is an example, followed by what changed in it."""
    by_call: dict[tuple[str, int], list[BehaviourChange]] = {}
    for change in changes:
        by_call.setdefault((change.scenario, change.step), []).append(change)
    for (scenario, step), members in by_call.items():
        after = ", after an earlier difference" if members[0].downstream else ""
        yield "call", f"{shlex.join(members[0].argv)} ({scenario}, step {step + 1}{after})"
        for change in members:
            times = f" ({change.count:,} calls)" if change.count > 1 else ""
            if len(change.old + change.new) <= _SHORT_VALUES:
                where = f"{change.where}: " if change.where else ""
                yield change.aspect, f"{where}{change.old} → {change.new}{times}"
            else:
                yield change.aspect, f"{change.where}{times}\nold {change.old}\nnew {change.new}".lstrip()


def not_run_rows(comparison: Comparison) -> list[Row]:
    labels = {"old": engine_label(comparison.old), "new": engine_label(comparison.new)}
    return [("", f"{one.scenario} on {labels[one.side]}: {one.why}") for one in comparison.not_run]


def comparison_data(comparison: Comparison) -> dict[str, Any]:
    """The report of the new run, but with the verdict and the totals of the whole."""
    sorts = {sort: list(map(group_summary, groups)) for sort, groups in sorted_groups(comparison).items()}
    return as_data(comparison.new) | {
        "verdict": comparison.verdict,
        "mode": "compare",
        "totals": unstructure(_both_totals(comparison)),
        "comparison": {
            **sorts,
            "changes": {
                command: list(map(unstructure, found)) for command, found in comparison.changes.items()
            },
            "not_run": list(map(unstructure, comparison.not_run)),
            "compared": comparison.compared,
            "new_totals": unstructure(comparison.new.totals),
            "old": as_data(comparison.old),
        },
    }


def comparison_from(data: dict[str, Any], path: Path) -> Comparison:
    try:
        part = data.pop("comparison")
        old = run_from(part["old"], path)
        new = run_from(data | {"mode": "run", "totals": part["new_totals"]}, path)
        bare = Comparison(
            old,
            new,
            changes=structure(part["changes"], dict[str, tuple[BehaviourChange, ...]], unknown_keys=True),
            not_run=structure(part["not_run"], tuple[NotRun, ...], unknown_keys=True),
            compared=structure(part["compared"], int),
        )
        return _with_runs(
            bare, old, new, {sort: [one["group"] for one in part[sort]] for sort in sorted_groups(bare)}
        )
    except (LookupError, TypeError, AttributeError, ShapeError):
        raise InputError(f"{path}: comparison: it was edited, or is cut short. Compare again.") from None


def excused(comparison: Comparison) -> Run:
    """The new run, with what the old release has too held, since that fails no comparison."""
    fresh, reason = {group.id for group in comparison.new_groups}, "the old release has it too"
    findings = tuple(
        attrs.evolve(one, held=True, reason=one.excuse or reason)
        if one.fails and (one.excuse or one.group not in fresh)
        else one
        for one in comparison.new.findings
    )
    return attrs.evolve(comparison.new, findings=findings)


def comparison_junit(comparison: Comparison) -> str:
    """Only a new violation is a failure. A last suite lists what was fixed and what changed."""
    from loopwalk.report import junit

    suite = junit.new_suite(comparison.new, "comparison")
    for group in comparison.fixed_groups:
        junit.add_note(suite, f"fixed: {group.example.title}", junit.described(comparison.old, group.example))
    for command, changes in comparison.changes.items():
        lines = (f"{label}: {text}" for label, text in change_rows(by_weight(changes)))
        junit.add_note(suite, f"changed: {command}", "\n".join(lines))
    for one, (_, text) in zip(comparison.not_run, not_run_rows(comparison), strict=True):
        junit.add_skipped(suite, f"not run on the {one.side} release: {one.scenario}", text)
    junit.add_verdict(suite, comparison.verdict, verdict_detail(comparison))
    return junit.document(title(comparison), [*junit.suites(excused(comparison)), suite])
