"""The one selector language: a root, then filters.

$.phases[?@.done].id | first      stdout | match 'Created (\\S+)'      error.reason      exit
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import attrs

from loopwalk.documents.slots import fill
from loopwalk.errors import suggest
from loopwalk.model.escapes import UNESCAPES
from loopwalk.model.filters import ABSENT, FILTERS, REGEX_FILTERS

if TYPE_CHECKING:
    from jsonpath_rfc9535 import JSONPathQuery

_PLAIN_ROOTS = ("stdout", "stderr", "text", "exit", "kind")
_PART = re.compile(r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|\|\||[^|])+""")
_FILTER = re.compile(r"""([\w-]+)(?:\s+(?:'([^']*)'|"(.*)"))?""", re.DOTALL)
_NOTHING: Mapping[str, str] = {}


@attrs.frozen
class Selector:
    root: str
    filters: tuple[tuple[str, str | None], ...]

    @property
    def file(self) -> str | None:
        return self.root.removeprefix("file:").strip() if self.root.startswith("file:") else None

    def __call__(self, roots: Mapping[str, Any], slots: Mapping[str, str] = _NOTHING) -> Any:
        """The selected value, or ABSENT. A JSONPath that can match many gives a list."""
        if self.root.startswith(("$", "error")):
            name = "$" if self.root[0] == "$" else "error"
            path = fill("$" + self.root.removeprefix(name), slots, _inside_jsonpath_string)
            value = _find(path, roots.get(name, ABSENT))
        else:
            value = roots.get(self.root, ABSENT)
        return self.refine(value, slots)

    def refine(self, value: Any, slots: Mapping[str, str] = _NOTHING) -> Any:
        for name, argument in self.filters:
            if argument is None:
                value = FILTERS[name].apply(value)
            else:
                value = FILTERS[name].apply(
                    value, fill(argument, slots, re.escape if name in REGEX_FILTERS else str)
                )
        return value


@lru_cache(maxsize=4096)
def selector(text: str) -> Selector:
    """Raises ValueError, with the fix, for one that is not well formed."""
    root, *filters = [part.strip() for part in _PART.findall(text)] or [""]
    if root.startswith(("$", "error")):
        jsonpath("$" + root.removeprefix("error").removeprefix("$"))
    elif root not in _PLAIN_ROOTS and not root.startswith("file:"):
        roots = ", ".join(("$", "error", "file:PATH", *_PLAIN_ROOTS))
        raise ValueError(f"a selector starts with one of {roots}; try '$.{root}'")
    return Selector(root, tuple(map(_filter, filters)))


def select(text: str, roots: Mapping[str, Any], slots: Mapping[str, str] = _NOTHING) -> Any:
    return selector(text)(roots, slots)


def refine(filters: str, value: Any) -> Any:
    """Apply filters that are written with no root, such as `trim | lower`."""
    return selector(f"$ | {filters}").refine(value) if filters else value


@lru_cache(maxsize=4096)
def jsonpath(path: str) -> "JSONPathQuery":
    import jsonpath_rfc9535

    try:
        return jsonpath_rfc9535.compile(path)
    except jsonpath_rfc9535.JSONPathError as error:
        hint = "quote a key that is not one word, as in $['a-b']"
        raise ValueError(f"{path!r} is not a JSONPath ({error}); {hint}") from None


def _filter(text: str) -> tuple[str, str | None]:
    if not (found := _FILTER.fullmatch(text)):
        raise ValueError(f"cannot read the filter {text!r}; write a name, or name 'argument'")
    name, argument = found[1], found[3] if found[2] is None else found[2]
    if name not in FILTERS:
        raise ValueError(f"unknown filter {name!r}; {suggest(name, FILTERS)}")
    if FILTERS[name].takes_argument != (argument is not None):
        raise ValueError(f"the filter {name!r} takes {'a quoted' if argument is None else 'no'} argument")
    if name in REGEX_FILTERS:
        regex(argument or "")
    if name == "unescape" and argument not in UNESCAPES:
        raise ValueError(f"unknown escaping {argument!r}; {suggest(argument or '', UNESCAPES)}")
    return name, argument


@lru_cache(maxsize=4096)
def regex(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.MULTILINE)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None


def _find(path: str, document: Any) -> Any:
    if path == "$" or document is ABSENT:
        return document
    values = jsonpath(path).find(document).values()
    if _is_singular(path):
        return values[0] if values else ABSENT
    return values


@lru_cache(maxsize=4096)
def _is_singular(path: str) -> bool:
    """RFC 9535 allows a query in a comparison only if it can match one node at most."""
    try:
        jsonpath(f"$[?{path}==0]")
    except ValueError:
        return False
    return True


def _inside_jsonpath_string(value: str) -> str:
    return json.dumps(value)[1:-1].replace('\\"', "\\u0022").replace("'", "\\u0027")
