"""Reading JSON without the extensions that Python's parser allows."""

import json
import math
from collections.abc import Callable
from typing import Any, NoReturn

MAX_DEPTH = 100


def _refuse(spelling: str) -> NoReturn:
    raise ValueError(f"{spelling[:30]} is not JSON")


def _finite(spelling: str) -> float:
    return number if math.isfinite(number := float(spelling)) else _refuse(spelling)


def strict_json(
    text: str,
    *,
    unique_keys: bool = False,
    max_depth: int = MAX_DEPTH,
    parse_float: Callable[[str], Any] = _finite,
    parse_constant: Callable[[str], Any] = _refuse,
) -> Any:
    """Raises ValueError for what other programs could not read either: NaN, Infinity, endless nesting."""
    too_deep, pairs_hook = f"nested more than {max_depth} deep", _unique if unique_keys else None
    try:
        value = json.loads(
            text, parse_constant=parse_constant, parse_float=parse_float, object_pairs_hook=pairs_hook
        )
    except RecursionError:
        raise ValueError(too_deep) from None
    level = [value]
    for _ in range(max_depth + 1):
        if not (nested := [node for node in level if isinstance(node, dict | list)]):
            return value
        level = [inner for node in nested for inner in (node.values() if isinstance(node, dict) else node)]
    raise ValueError(too_deep)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key[:60]!r} is given twice")
        table[key] = value
    return table
