"""Comparing typed values: the tests of `expect`, and where two answers differ."""

import json
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from loopwalk.model.filters import ABSENT, as_text, is_number
from loopwalk.text import one_line

_TYPE_NAMES = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "list",
}


class Difference(NamedTuple):
    path: tuple[str | int, ...]
    old: Any
    new: Any

    @property
    def where(self) -> str:
        """A JSONPath that is free of list positions."""
        return general_path(self.path)


def general_path(path: tuple[str | int, ...]) -> str:
    return "$" + "".join("[*]" if isinstance(part, int) else f".{part}" for part in path)


def type_name(value: Any) -> str:
    return "absent" if value is ABSENT else _TYPE_NAMES.get(type(value), "object")


def show(value: Any, limit: int = 160) -> str:
    return (
        "nothing" if value is ABSENT else one_line(json.dumps(value, ensure_ascii=False, default=str), limit)
    )


def differences(old: Any, new: Any, path: tuple[str | int, ...] = ()) -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key, ABSENT), new.get(key, ABSENT), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, (*path, index))
    elif type_name(old) != type_name(new) or old != new:
        yield Difference(path, old, new)


def same(one: Any, other: Any) -> bool:
    """JSON equality: true is not 1."""
    return next(differences(one, other), None) is None


def leaves(value: Any, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


def _contains(seen: Any, wanted: Any) -> bool:
    if isinstance(seen, str):
        return as_text(wanted) in seen
    return isinstance(seen, list | dict) and any(same(item, wanted) for item in seen)


def _includes(seen: Any, wanted: Any) -> bool:
    both_lists = isinstance(seen, list) and isinstance(wanted, list)
    return both_lists and all(_contains(seen, item) for item in wanted)


def _ordered(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    return lambda seen, bound: is_number(seen) and is_number(bound) and compare(seen, bound)


TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "equals": same,
    "not": lambda seen, other: seen is not ABSENT and not same(seen, other),
    "lt": _ordered(operator.lt),
    "le": _ordered(operator.le),
    "gt": _ordered(operator.gt),
    "ge": _ordered(operator.ge),
    "contains": _contains,
    "includes": _includes,
    "lacks": lambda seen, unwanted: seen is not ABSENT and not _contains(seen, unwanted),
    "matches": lambda seen, pattern: (
        seen is not ABSENT and bool(re.search(pattern, as_text(seen), re.MULTILINE))
    ),
    "one_of": lambda seen, choices: any(same(seen, choice) for choice in choices),
    "absent": lambda seen, wanted: (seen is ABSENT) == wanted,
    "length": lambda seen, size: isinstance(seen, list | dict | str) and len(seen) == size,
    "type": lambda seen, name: type_name(seen) == name,
}
_PHRASES = {
    "equals": "",
    "not": "anything but",
    "lt": "less than",
    "le": "at most",
    "gt": "more than",
    "ge": "at least",
    "contains": "text that contains",
    "includes": "a list with all of",
    "lacks": "something without",
    "matches": "a match for",
    "one_of": "one of",
    "length": "a length of",
    "type": "a value of type",
}


def tests_in(wanted: Any) -> dict[str, Any]:
    """An expectation is a table of tests, or else a value to equal."""
    return wanted if isinstance(wanted, dict) and wanted else {"equals": wanted}


def describe(test: str, wanted: Any, seen: Any = None) -> str:
    """With what was `seen`, since a list contains only whole items, and a text any part of itself."""
    if test in ("contains", "lacks") and isinstance(seen, list | dict):
        part = "a list {} an item" if isinstance(seen, list) else "an object {} a key"
        return f"{part.format('with' if test == 'contains' else 'without')} that is exactly {show(wanted)}"
    if test == "absent":
        return "nothing" if wanted else "a value"
    return f"{_PHRASES[test]} {show(wanted)}".strip()


def passes(test: str, seen: Any, wanted: Any) -> bool:
    return TESTS[test](seen, wanted)


def expects(wanted: Any, seen: Any) -> bool:
    """Whether a value meets one entry of an `expect` table."""
    return all(passes(test, seen, operand) for test, operand in tests_in(wanted).items())
