"""Values that leak from a program's language into what it prints or stores, such as NaN."""

import re

_LEAKED = re.compile(
    r"\[object \w+\]|\bNaN\b|\bInvalid Date\b|<nil>|%!\w\(|<[\w.]+ object at 0x|(?<![\w ])-?Infinity\b"
    r"|(?<!is )(?<!are )(?<!was )\bundefined\b(?! [a-z])"
)


def leaked_tokens(text: str) -> list[str]:
    return list(dict.fromkeys(_LEAKED.findall(text)))
