"""Numbers, dates, times, durations and versions as people write them, and others in the same form."""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal

ValueKind = Literal["number", "date", "time", "duration", "version"]
Parts = re.Match[str]

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NAME = f"(?P<month>{'|'.join([*_MONTHS, *(name[:3] for name in _MONTHS)])})"
_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_DATES = (
    rf"{_YEAR}(?P<mark>[-/]){_MONTH}(?P=mark){_DAY}",
    rf"{_YEAR}(?P<mark>\.?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)",
    rf"{_DAY}(?P<mark>[-/.]){_MONTH}(?P=mark){_YEAR}",
    rf"{_MONTH}(?P<mark>[-/]){_DAY}(?P=mark){_YEAR}",
    rf"{_DAY}[ -]{_MONTH_NAME}[ -]{_YEAR}",
    rf"{_MONTH_NAME} {_DAY},? {_YEAR}",
)
_SECONDS, _ZONE = r"(?::(?P<second>\d\d)(?:\.\d{1,9})?)?", r"(?: ?(?:Z|UTC|[-+]\d\d:?\d\d))?"
_CLOCKS = (
    rf"(?P<hour>\d\d?):(?P<minute>\d\d){_SECONDS}{_ZONE}",
    rf"(?P<hour>\d\d?)(?::(?P<minute>\d\d){_SECONDS})? ?(?P<half>[ap]m)",
)
_COMPACT_TIME = rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)T(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?Z?"
_UNIT = r"(?:(?:second|sec|minute|min|hour|hr|day|week|wk|month|year|yr)s?|ms|mo|[smhdwy])"
_AMOUNT = r"\d{1,9}(?:\.\d{1,9})?"
_SUFFIX = r"(?:[-.]?(?:alpha|beta|pre|post|dev|rc|a|b)(?:\.?(?P<build>\d{1,9}))?)?(?:\+[\w.]+)?"

# In the order in which they are told apart: 20310501 and 0.5 are numbers unless a type says otherwise.
_WRITTEN: dict[ValueKind, tuple[str, ...]] = {
    "number": (r"(?P<amount>-?\d{1,18}(?:\.\d{1,9})?)",),
    "date": _DATES,
    "time": (*_CLOCKS, *(f"{day}[T ]{clock}" for day in _DATES for clock in _CLOCKS), _COMPACT_TIME),
    "duration": (
        rf"(?:(?:{_AMOUNT} ?{_UNIT} ?)*)(?P<amount>{_AMOUNT}) ?(?P<unit>{_UNIT})",
        rf"P(?:(?:{_AMOUNT}[YMWDH]|T)*)(?P<amount>{_AMOUNT})(?P<unit>[YMWDHS])",
    ),
    "version": (rf"v?(?P<release>(?:\d{{1,9}}\.)*(?P<last>\d{{1,9}})){_SUFFIX}",),
}
_FLAGS = re.IGNORECASE | re.ASCII


def kind_of_value(text: str) -> ValueKind | None:
    """None also for what only looks like a date or a time, such as 2031-02-30."""
    kind = next((kind for kind in _WRITTEN if parts_of(text, kind)), None)
    is_bare = "." not in text and not text.startswith(("v", "V"))  # such as 1a
    return None if kind == "version" and is_bare else kind


def parts_of(text: str, kind: ValueKind) -> Parts | None:
    """The named parts of a valid value of that kind."""
    readings = (re.fullmatch(form, text, _FLAGS) for form in _WRITTEN[kind])
    return next((parts for parts in readings if parts and _is_possible(parts)), None)


def shifted(text: str, steps: int, kind: ValueKind | None = None) -> str | None:
    """A valid value in the same form, that many of its small units later. None if there is none.

    A time moves by minutes, and goes on to the next day only past midnight.
    """
    kind = kind or kind_of_value(text)
    parts = parts_of(text, kind) if kind else None
    if kind is None or parts is None:
        return None
    try:
        new = rewritten(parts, _SHIFTS[kind](parts, steps))
    except (OverflowError, ValueError):  # beyond the calendar
        return None
    return new if parts_of(new, kind) else None


def day_of(text: str) -> date | None:
    """Of a date, or of a time that has one."""
    parts = parts_of(text, "date") or parts_of(text, "time")
    has_day = parts and "year" in parts.groupdict() and not is_ambiguous(parts) and not text.isdecimal()
    return _day_in(parts) if parts and has_day else None


def on_day(text: str, day: date, clock: tuple[int, int] | None = None) -> str:
    """A text that `day_of` can read, moved to that day, and to that hour and minute."""
    parts = parts_of(text, "date") or parts_of(text, "time")
    assert parts, f"{text!r} has no date"
    time = clock_parts(parts, *clock) if clock else {}
    return rewritten(parts, {"year": day.year, "month": day.month, "day": day.day, **time})


def rewritten(parts: Parts, values: Mapping[str, int | str]) -> str:
    """The same text with other parts, each padded or named as before. Those that it lacks are left out."""
    text = parts.string
    for name in sorted(filter(parts.groupdict().get, values), key=parts.start, reverse=True):
        text = text[: parts.start(name)] + _spelled(parts, name, values[name]) + text[parts.end(name) :]
    return text


def clock_parts(parts: Parts, hour: int, minute: int) -> dict[str, int | str]:
    if half := parts.groupdict().get("half"):
        return {"hour": hour % 12 or 12, "minute": minute, "half": _cased("am" if hour < 12 else "pm", half)}
    return {"hour": hour, "minute": minute}


def is_ambiguous(parts: Parts) -> bool:
    """Nothing tells the day from the month, as in 05/01/2031."""
    found = parts.groupdict()
    if found.get("mark") not in ("/", "-") or parts.start("year") == 0:
        return False
    return max(int(found["day"]), int(found["month"])) <= 12


def _spelled(parts: Parts, name: str, value: int | str) -> str:
    old = parts[name]
    if isinstance(value, str):
        return value
    if old.isalpha():
        return _cased(_MONTHS[value - 1][: 3 if len(old) == 3 else None], old)
    if name in ("day", "month"):  # 12 does not tell whether it is padded, but its neighbour may
        return str(value).zfill(min(len(parts["day"]), len(parts["month"]), 2))
    is_padded = name in ("minute", "second") or (name == "hour" and not parts.groupdict().get("half"))
    return str(value).zfill(len(old) if is_padded or old.startswith("0") else 0)


def _cased(word: str, like: str) -> str:
    return word.upper() if like.isupper() else word.capitalize() if like[0].isupper() else word


def _day_in(parts: Parts) -> date:
    month = parts["month"].lower()
    number = int(month) if month.isdecimal() else [name[:3] for name in _MONTHS].index(month[:3]) + 1
    return date(int(parts["year"]), number, int(parts["day"]))


def _is_possible(parts: Parts) -> bool:
    found = parts.groupdict()
    if "year" in found:
        try:
            _day_in(parts)
        except ValueError:
            return False
    hours = range(1, 13) if found.get("half") else range(24)
    sixtieths = (int(found.get(name) or 0) for name in ("minute", "second"))
    return int(found.get("hour") or 1) in hours and max(sixtieths) < 60


def _later_day(parts: Parts, steps: int) -> dict[str, int | str]:
    day = _day_in(parts)
    if is_ambiguous(parts):  # months of twelve days, so that it is valid in either order
        months, rest = divmod(day.day - 1 + steps, 12)
        years, month = divmod(day.month - 1 + months, 12)
        day = date(day.year + years, month + 1, rest + 1)
    else:
        day += timedelta(steps)
    return {"year": day.year, "month": day.month, "day": day.day}


def _later_time(parts: Parts, steps: int) -> dict[str, int | str]:
    hour, half = int(parts["hour"]), parts.groupdict().get("half")
    if half:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    minutes = int(parts["minute"]) + steps if parts["minute"] else 60 * steps
    days, minutes = divmod(60 * hour + minutes, 24 * 60)
    day = _later_day(parts, days) if "year" in parts.groupdict() else {}
    return day | clock_parts(parts, *divmod(minutes, 60))


def _larger_amount(parts: Parts, steps: int) -> dict[str, int | str]:
    old = parts["amount"]
    amount = Decimal(old) + Decimal(steps).scaleb(-len(old.partition(".")[2]))
    new: dict[str, int | str] = {"amount": f"{amount:f}".zfill(len(old) if re.match(r"0\d", old) else 0)}
    unit = parts.groupdict().get("unit") or ""
    if re.fullmatch("(second|minute|hour|day|week|month|year)s?", unit):
        new["unit"] = unit.removesuffix("s") + "s" * (amount != 1)
    return new


def _later_version(parts: Parts, steps: int) -> dict[str, int | str]:
    name = "build" if parts["build"] else "last"
    return {name: int(parts[name]) + steps}


_SHIFTS = {
    "number": _larger_amount,
    "date": _later_day,
    "time": _later_time,
    "duration": _larger_amount,
    "version": _later_version,
}
