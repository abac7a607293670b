"""A record's JSON body: parsing it strictly, writing it safely, and telling a retry from news."""

import json
import re
from typing import Any

from loopwalk.documents.strict_json import strict_json

MAX_DEPTH = 64

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)?")
# Narrow on purpose: to mistake `timeout_seconds` or `failed_at = 3` for a time would drop real news.
_DURATION_KEY = re.compile(
    r"((wall|cpu|total|run)_?)?(time|duration|elapsed|seconds)(_?(s|ms|seconds))?", re.I
)
_EPOCH_KEY = re.compile(r"started|finished|timestamp|ts|.+(_at|At|_time|Time)")
_EARLIEST_EPOCH = 10**9
# Backticks, so that no text can end the fence, and whatever is not ASCII, to be looked at again.
_SUSPECT = re.compile("[`\x7f-\U0010ffff]")


def parse_body(text: str) -> dict[str, Any]:
    """Raises ValueError with a reason that reads well after the name of the text's source."""
    try:
        body = strict_json(text, unique_keys=True, max_depth=MAX_DEPTH)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}"
        ) from None
    if not isinstance(body, dict):
        raise ValueError("the top level is not an object, as in { ... }")
    return body


def inert_json(data: object, indent: int | None = 2) -> str:
    """JSON in which nothing can close a code fence or steer a terminal. Accents stay readable."""
    separators = (",", ": " if indent else ":")
    text = json.dumps(data, indent=indent, separators=separators, ensure_ascii=False, allow_nan=False)
    return _SUSPECT.sub(lambda found: _escaped(found[0]), text)


def without_stamp_and_times(body: dict[str, Any]) -> dict[str, Any]:
    """The body less its stamp and times: the part that a retry repeats."""
    timeless: dict[str, Any] = _timeless({key: value for key, value in body.items() if key != "suite"})
    return timeless


def same_json(first: object, second: object) -> bool:
    """Unlike ==, this tells true from 1."""
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def _timeless(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _timeless(inner) for key, inner in value.items() if not _is_time(key, inner)}
    if isinstance(value, list):
        return [_timeless(inner) for inner in value]
    return value


def _is_time(key: str, value: object) -> bool:
    if isinstance(value, str):
        return bool(_MOMENT.fullmatch(value) or (value[:1].isdigit() and _DURATION_KEY.fullmatch(key)))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return bool(_DURATION_KEY.fullmatch(key) or (value >= _EARLIEST_EPOCH and _EPOCH_KEY.fullmatch(key)))


def _escaped(character: str) -> str:
    if character in "`\x7f":
        return f"\\u{ord(character):04x}"
    return character if character.isprintable() else json.dumps(character)[1:-1]
