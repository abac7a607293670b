"""Values that leak from a program's language into what it prints or stores, such as NaN."""

import re

_LEAKED = re.compile(
    r"\[object \w+\]|\bNaN\b|\bInvalid Date\b|<nil>|%!\w\(|<[\w.]+ object at 0x|(?<![\w ])-?Infinity\b"
    r"|(?<!is )(?<!are )(?<!was )\bundefined\b(?! [a-z])"
)
# Each token has one of these in it, and they are found many times faster.
_PARTS = ("object ", "NaN", "Invalid Date", "<nil>", "%!", "Infinity", "undefined")


def leaked_tokens(text: str) -> list[str]:
    return list(dict.fromkeys(_LEAKED.findall(text))) if any(map(text.__contains__, _PARTS)) else []
