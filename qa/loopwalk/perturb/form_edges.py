"""Edge-case dates, times, durations and versions, written as an ordinary one is."""

import calendar
from collections.abc import Callable

from loopwalk.model.value_forms import Parts, ValueKind, clock_parts, parts_of, rewritten

_DAYS: dict[str, dict[str, int | str]] = {
    "month-end": {"month": 1, "day": 31},
    "year-end": {"month": 12, "day": 31},
    "year-start": {"month": 1, "day": 1},
}


def form_edges(kind: ValueKind, *ordinary: str) -> dict[str, str]:
    """By class, in the form of the first value that is of this kind."""
    return _EDGES[kind](next(filter(None, (parts_of(text, kind) for text in ordinary))))


def _days(parts: Parts) -> dict[str, str]:
    # No later year than the example's, since a tool may rightly leave the future out of its answers.
    year = next(filter(calendar.isleap, range(int(parts["year"]), -1, -1)))
    days = _DAYS | {"leap-day": {"year": year, "month": 2, "day": 29}}
    return {name: rewritten(parts, day) for name, day in days.items()}


def _dates(parts: Parts) -> dict[str, str]:
    return _days(parts) | {"invalid": rewritten(parts, {"month": 2, "day": 30})}


def _times(parts: Parts) -> dict[str, str]:
    clocks = {"midnight": (0, 0, 0), "noon": (12, 0, 0), "day-end": (23, 59, 59)}
    values = {
        name: rewritten(parts, clock_parts(parts, hour, minute) | {"second": second})
        for name, (hour, minute, second) in clocks.items()
    }
    values["invalid"] = rewritten(parts, {"hour": 25, "minute": 61})
    return values | (_days(parts) if "year" in parts.groupdict() else {})


def _durations(parts: Parts) -> dict[str, str]:
    """Of its last unit alone, so that zero is zero."""
    start = "" if parts.string[0].isdecimal() else "PT" if "T" in parts.string.upper() else "P"
    unit = parts.string[parts.end("amount") :]
    amounts = {"zero": "0", "negative": "-1", "decimal": "1.5", "huge": "999999999"}
    return {name: start + amount + unit for name, amount in amounts.items()} | {"no-unit": parts["amount"]}


def _versions(parts: Parts) -> dict[str, str]:
    start, release = parts.string[: parts.start("release")], parts["release"]
    return {
        "zero": start + ".".join("0" * len(release.split("."))),
        "two-digit": parts.string[: parts.start("last")] + "10",  # as text, it sorts before 9
        "pre-release": f"{start}{release}-rc.1",
        "build": f"{start}{release}+build.5",
        "invalid": f"{start}{release}..x",
    }


_EDGES: dict[ValueKind, Callable[[Parts], dict[str, str]]] = {
    "date": _dates,
    "time": _times,
    "duration": _durations,
    "version": _versions,
}
