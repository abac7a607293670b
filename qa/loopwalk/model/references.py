"""Finding where a step uses a value that an earlier answer gave, such as an id that is new in every run."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import as_text, is_number

DISTINCT_LENGTH = 4  # a shorter value turns up inside other words by chance
_ABBREVIATED_LENGTH = 8
_WORD = re.compile(r"[\w-]+")
_TIME = re.compile(r"\d{6}|\d{4}-\d\d|\d\d:\d\d")

References = dict[str, str]  # each text, with the Jinja expression that gives it


def references_in(texts: Iterable[str], captured: Mapping[str, Any]) -> References:
    """The captured values that occur in `texts`: whole, in another case, or cut to their first characters."""
    joined = "\n".join(texts)
    words = set(_WORD.findall(joined))
    found: References = {}
    for value, expression in _scalars(captured):
        spellings = {value.upper(): f"{expression} | upper", value.lower(): f"{expression} | lower"}
        for text, filtered in (spellings | {value: expression}).items():
            if text in joined and occurrences([text]).search(joined):
                found[text] = filtered
        if len(value) >= _ABBREVIATED_LENGTH and _WORD.fullmatch(value):
            for size in range(DISTINCT_LENGTH, len(value)):
                if value[:size] in words:
                    found.setdefault(value[:size], f"({expression} | string)[:{size}]")
    return found


def occurrences(texts: Iterable[str]) -> re.Pattern[str]:
    """Matches any of them, the longest first. A short one counts only where it stands alone."""
    patterns = (
        re.escape(text) if len(text) >= DISTINCT_LENGTH else rf"(?<![^\W_]){re.escape(text)}(?![^\W_])"
        for text in sorted(texts, key=len, reverse=True)
    )
    return re.compile(f"({'|'.join(patterns) or '(?!)'})")


def may_hold_time(value: Any) -> bool:
    """Two runs in one second can agree on such a value, and a later one will not."""
    return bool(_TIME.search(as_text(value)))


def name_in(expression: str) -> str:
    """The capture that an expression from `references_in` reads."""
    return re.split(r"\W", expression.lstrip("("))[0]


def _scalars(captured: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, whole in captured.items():
        for path, value in leaves(whole):
            if (isinstance(value, str) and value.strip()) or is_number(value):
                keys = "".join(f"[{json.dumps(key, ensure_ascii=False)}]" for key in path)
                yield as_text(value), name + keys
