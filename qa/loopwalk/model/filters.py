"""The filters of the selector language. One that is meant for a scalar maps over a list."""

import json
import re
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, NamedTuple

from loopwalk.documents.strict_json import strict_json
from loopwalk.model.escapes import UNESCAPES


class _Absent(Enum):
    ABSENT = "absent"

    def __bool__(self) -> bool:
        return False


ABSENT = _Absent.ABSENT  # no value at all, which is not the same as null


class Filter(NamedTuple):
    apply: Callable[..., Any]
    takes_argument: bool = False


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _each(convert: Callable[..., Any]) -> Callable[..., Any]:
    def apply(value: Any, *argument: str) -> Any:
        if isinstance(value, list):
            return [result for item in value if (result := apply(item, *argument)) is not ABSENT]
        return value if value is ABSENT or value is None else convert(value, *argument)

    return apply


def _whole(convert: Callable[..., Any], accepts: Any = list) -> Callable[..., Any]:
    return lambda value, *argument: convert(value, *argument) if isinstance(value, accepts) else ABSENT


def _number(value: Any) -> Any:
    """What is no number stays as it is, so that it still shows in a comparison."""
    if isinstance(value, str) and re.fullmatch(r"\s*-?[0-9]{1,30}(\.[0-9]+)?\s*", value):
        return float(value) if "." in value else int(value)
    return value


def _match(value: Any, pattern: str) -> Any:
    found = re.search(pattern, as_text(value), re.MULTILINE)
    return found[1 if found.re.groups else 0] if found else ABSENT


def _all(value: str, pattern: str) -> list[Any]:
    """Named groups give an object for each match."""
    matches = re.finditer(pattern, value, re.MULTILINE)
    return [found.groupdict() or found[1 if found.re.groups else 0] for found in matches]


def _json(value: Any) -> Any:
    try:
        return strict_json(value)
    except (ValueError, TypeError):
        return value


def _sorted(values: list[Any]) -> list[Any]:
    return sorted(values, key=None if all(map(is_number, values)) else as_text)


def _joined(values: list[Any]) -> str:
    present = (value for value in values if value is not None)
    return "\n".join(_joined(value) if isinstance(value, list) else as_text(value) for value in present)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts_in(inner)


def _words(value: Any) -> Any:
    words = {word for text in _texts_in(value) for word in re.findall(r"[^\W\d_]{3,}", text)}
    return ABSENT if value is ABSENT else sorted(words)


FILTERS = {
    "length": Filter(_whole(len, list | dict | str)),
    "first": Filter(_whole(lambda values: values[0] if values else ABSENT)),
    "last": Filter(_whole(lambda values: values[-1] if values else ABSENT)),
    "sum": Filter(_whole(lambda values: sum(filter(is_number, values)))),
    "sort": Filter(_whole(_sorted)),
    "unique": Filter(_whole(lambda values: list({as_text(value): value for value in values}.values()))),
    "keys": Filter(_whole(list, dict)),
    "lines": Filter(_whole(str.splitlines, str)),
    "join": Filter(_whole(_joined)),
    "words": Filter(_words),
    "unescape": Filter(_each(lambda value, style: UNESCAPES[style](as_text(value))), takes_argument=True),
    "all": Filter(_whole(_all, str), takes_argument=True),
    "match": Filter(_each(_match), takes_argument=True),
    "drop": Filter(_each(lambda value, pattern: re.sub(pattern, "", as_text(value), flags=re.M)), True),
    "number": Filter(_each(_number)),
    "text": Filter(_each(as_text)),
    "json": Filter(_each(_json)),
    "lower": Filter(_each(lambda value: as_text(value).lower())),
    "trim": Filter(_each(lambda value: as_text(value).strip())),
    "squeeze": Filter(_each(lambda value: " ".join(as_text(value).split()))),
    "unpad": Filter(_each(lambda value: re.sub(r"(?<![0-9])0+(?=[0-9])", "", as_text(value)))),
    "not": Filter(lambda value: not value),
    "is": Filter(lambda value, other: value is not ABSENT and as_text(value) == other, takes_argument=True),
    "default": Filter(lambda value, other: _json(other) if value is ABSENT or value is None else value, True),
}
REGEX_FILTERS = ("all", "match", "drop")
