"""Words for a body, and for how it differs from an earlier one. Any body may turn up here."""

import json
from collections.abc import Iterator
from typing import Any

from loopwalk.ledger.body import same_json, without_stamp_and_times
from loopwalk.text import counted, one_line

Body = dict[str, Any]

_SHOWN = 5
_LEADING_KEYS = ("summary", "title", "verdict", "outcome", "status", "decision", "result")


def suite_label(suite: object) -> str:
    match suite:
        case {"source": "git", "sha": str(sha), **rest}:
            return one_line(sha[:7]) + ("+dirty" if rest.get("dirty") else "")
        case {"source": "release", "version": str(version)}:
            return one_line(version, 30)
        case None:
            return "-"
    return "unknown"


def headline(body: Body) -> str:
    if _is_run(body):
        engine = " ".join(_shown(body[key]) for key in ("target", "release") if body.get(key))
        counts = [
            counted(body["totals"][f"{noun}s"], noun)
            for noun in ("violation", "smell")
            if type(body["totals"].get(f"{noun}s")) is int
        ]
        if body["totals"].get("held"):
            counts.append(f"{_shown(body['totals']['held'])} held")
        return "\n".join(filter(None, [f"{engine} {_shown(body['verdict'])}".strip(), ", ".join(counts)]))
    fields = sorted(_leaves(without_stamp_and_times(body)), key=lambda field: field[0] not in _LEADING_KEYS)
    return "\n".join(_first_few([f"{place}: {_shown(value)}" for place, value in fields])) or "(empty)"


def changes(before: Body, after: Body) -> list[str]:
    """What differs, most important first. The stamp and times are not news."""
    old, new = without_stamp_and_times(before), without_stamp_and_times(after)
    if not (_is_run(old) and _is_run(new)):
        return _first_few(_field_changes(old, new))
    old_groups, new_groups = _groups(old.pop("groups")), _groups(new.pop("groups"))
    old_totals, new_totals = old.pop("totals"), new.pop("totals")
    return [
        *_first_few(_field_changes(old, new)),
        *_first_few(
            list(_group_changes(old_groups, new_groups, conclusive=new["verdict"] != "inconclusive"))
        ),
        *_first_few(_field_changes(old_totals, new_totals)),
    ]


def _is_run(body: Body) -> bool:
    return "verdict" in body and isinstance(body.get("totals"), dict) and isinstance(body.get("groups"), list)


def _groups(groups: list[Any]) -> dict[str, Body]:
    return {str(group.get("group")): group for group in groups if isinstance(group, dict)}


def _group_changes(old: dict[str, Body], new: dict[str, Body], *, conclusive: bool) -> Iterator[str]:
    fresh = [group for key, group in new.items() if key not in old]
    for group in sorted(fresh, key=lambda group: group.get("severity") != "violation"):
        yield f"new {_group_name(group)}"
    for key, was in old.items():
        if key not in new:
            # A run that concluded nothing is no evidence that a finding has gone.
            yield f"{'gone' if conclusive else 'not seen'} {_group_name(was)}"
        elif was.get("severity") != new[key].get("severity"):
            yield f"now a {_group_name(new[key])}"
        elif bool(was.get("held")) != bool(new[key].get("held")):
            yield f"{'now' if new[key].get('held') else 'no longer'} held {_group_name(new[key])}"


def _group_name(group: Body) -> str:
    title = group.get("title") or group.get("oracle") or group.get("group")
    return f"{_shown(group.get('severity', 'finding'))}: {_shown(title)}"


def _field_changes(before: Body, after: Body) -> list[str]:
    old, new = dict(_leaves(before)), dict(_leaves(after))
    lines = []
    for place in {**new, **old}:
        if place not in old:
            lines.append(f"{place} added: {_shown(new[place])}")
        elif place not in new:
            lines.append(f"{place} removed")
        elif not same_json(old[place], new[place]):
            was, now = _shown(old[place]), _shown(new[place])
            lines.append(f"{place} {was} → {now}" if was != now else f"{place} changed")
    return lines


def _leaves(table: Body, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        place = prefix + one_line(key, 60)
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{place}.")
        else:
            yield place, value


def _shown(value: object) -> str:
    return one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), 80)


def _first_few(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _SHOWN + 1 else [*lines[:_SHOWN], f"and {len(lines) - _SHOWN:,} more"]
