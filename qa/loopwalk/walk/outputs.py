"""Parsing what an engine printed, by the format that its target declares."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, NoReturn

MAX_DEPTH = 100
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep"
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text) if "\x1b" in text else text


def strict_json(text: str) -> Any:
    """Raises ValueError for what other programs could not read either: NaN, Infinity, endless nesting."""
    try:
        value = json.loads(text, parse_constant=_refuse, parse_float=_finite)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if not (nested := [one for one in level if isinstance(one, dict | list)]):
            return value
        level = [inner for one in nested for inner in (one.values() if isinstance(one, dict) else one)]
    raise ValueError(_TOO_DEEP)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _finite(text: str) -> float:
    return number if math.isfinite(number := float(text)) else _refuse(text)


def _nothing(text: str) -> None:
    if text.strip():
        raise ValueError("it printed something")


PARSERS: dict[str, Callable[[str], Any]] = {
    "json": strict_json,
    "jsonl": lambda text: [strict_json(line) for line in text.split("\n") if line.strip()],
    "scalar": lambda text: text.removesuffix("\n"),
    "lines": lambda text: text.removesuffix("\n").split("\n") if text else [],
    "nul": lambda text: text.removesuffix("\0").split("\0") if text else [],
    "text": lambda text: text,
    "none": _nothing,
}
