"""Reading JSON that an engine made."""

import json
import math
from typing import Any, NoReturn

MAX_DEPTH = 100
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep"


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
