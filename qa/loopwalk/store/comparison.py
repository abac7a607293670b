"""Saving a comparison of two releases, and its JSON report."""

from pathlib import Path
from typing import Any

import attrs

from loopwalk.documents.convert import ShapeError, structure, unstructure
from loopwalk.errors import InputError
from loopwalk.model.release_comparison import BehaviourChange, Comparison, NotRun
from loopwalk.model.run import Group, Run, Totals
from loopwalk.store.merge import summed
from loopwalk.store.record import as_data, group_summary, run_from
from loopwalk.store.saved import save_run

_PLAIN: dict[str, Any] = {
    "handovers": int,
    "walks": int,
    "unfinished": str,
    "unconfirmed": int,
    "fail_on_change": bool,
}


def _with_runs(comparison: Comparison, old: Run, new: Run, ids: dict[str, list[str]]) -> Comparison:
    """With its groups taken from these runs. `ids` has the group ids of each list."""
    groups = {group.id: group for group in (*old.groups, *new.groups)}

    def among(sort: str) -> tuple[Group, ...]:
        return tuple(groups[name] for name in ids[sort])

    return attrs.evolve(
        comparison,
        old=old,
        new=new,
        new_groups=tuple(
            Group(tuple(finding for finding in group.findings if not finding.excuse))
            for group in among("new")
        ),
        fixed_groups=among("fixed"),
        unchanged_groups=among("unchanged"),
        unchecked_groups=among("unchecked"),
        going_back=tuple(group for group in old.groups if group.id in ids["going_back"]),
    )


def save_comparison(comparison: Comparison, root: Path) -> Comparison:
    """Saves both runs, the new one last, so that it is the latest."""
    old, new = (save_run(run, root) for run in (comparison.old, comparison.new))
    ids = {sort: [group.id for group in groups] for sort, groups in comparison.groups.items()}
    return _with_runs(comparison, old, new, ids)


def both_totals(comparison: Comparison) -> Totals:
    return summed([comparison.old.totals, comparison.new.totals, comparison.checking])


def comparison_data(comparison: Comparison) -> dict[str, Any]:
    """The report of the new run, but with the verdict and the totals of the whole."""
    sorts = {sort: list(map(group_summary, groups)) for sort, groups in comparison.groups.items()}
    return as_data(comparison.new) | {
        "verdict": comparison.verdict,
        "mode": "compare",
        "totals": unstructure(both_totals(comparison)),
        "comparison": {
            **sorts,
            "changes": {
                command: list(map(unstructure, found)) for command, found in comparison.changes.items()
            },
            "not_run": list(map(unstructure, comparison.not_run)),
            "compared": comparison.compared,
            "untried": list(comparison.untried),
            "undecided": comparison.undecided,
            "checking": unstructure(comparison.checking),
            **{key: getattr(comparison, key) for key in _PLAIN},
            "new_totals": unstructure(comparison.new.totals),
            "old": as_data(comparison.old),
        },
    }


def comparison_from(data: dict[str, Any], path: Path) -> Comparison:
    try:
        part = data.pop("comparison")
        old = run_from(part["old"], path)
        new = run_from(data | {"mode": "run", "totals": part["new_totals"]}, path)
        lists = {"going_back": [], **part}
        bare = Comparison(
            old,
            new,
            changes=structure(part["changes"], dict[str, tuple[BehaviourChange, ...]], unknown_keys=True),
            not_run=structure(part["not_run"], tuple[NotRun, ...], unknown_keys=True),
            compared=structure(part["compared"], int),
            untried=structure(part.get("untried", []), tuple[str, ...]),
            undecided=structure(part.get("undecided", 0), int),
            checking=structure(part.get("checking", {}), Totals, unknown_keys=True),
            **{key: structure(part[key], kind) for key, kind in _PLAIN.items() if part.get(key) is not None},
        )
        return _with_runs(
            bare, old, new, {sort: [row["group"] for row in lists[sort]] for sort in bare.groups}
        )
    except (LookupError, TypeError, AttributeError, ShapeError):
        raise InputError(f"{path}: comparison: it was edited, or is cut short. Compare again.") from None
