"""Names for what makes a value odd. Findings with one ingredient in one kind of file form one group."""

import re

from loopwalk.properties import day_of

CONTROLS, SEPARATORS, SPACES, LONG = "control characters", "commas and semicolons", "spaces", "long text"
LITERALS, VARIABLES = "text that looks like a number or null", "variable references"
SIMILAR, RESERVED, DAYS, EMPTY = "similar names", "reserved words", "day boundaries", "empty values"

CHARACTERS = {
    "line breaks": "[\r\n]",
    "replacement patterns": r"[$%{]",
    "quotes": "[\"'`]",
    "backslashes": r"\\",
    "pipes": r"\|",
    "brackets and markup": r"[][()<>*_]",
    "colons and hashes": "[:#]",
    "non-ASCII text": r"[^\x00-\x7f]",
    CONTROLS: r"[\x00-\x1f\x7f]",
    SEPARATORS: "[,;]",
}
LITERAL = re.compile(r"[-+.\de]+|null|true|false|")
# A tool may rightly tidy these away, or split a value at them, if it keeps the words.
TIDIED = (CONTROLS, SEPARATORS, SPACES, "colons and hashes")

_VARIABLE = re.compile(r"\$\{[A-Z]\w*\}")
_LIKE_A_TRACER = re.compile("z(?:[aeiou][gklmnprstv]){3}", re.IGNORECASE)
_LONG = 200


def ingredient_of(odd: str, plain: str) -> str:
    if not odd:
        return EMPTY
    if day_of(odd):
        return DAYS
    if _VARIABLE.search(odd):
        return VARIABLES
    if LITERAL.fullmatch(odd):
        return LITERALS
    added = "".join(set(odd) - set(plain))
    if name := next((name for name, pattern in CHARACTERS.items() if re.search(pattern, added)), None):
        return name
    if len(odd) > _LONG:
        return LONG
    if _LIKE_A_TRACER.search(odd):
        return SIMILAR
    return SPACES if odd != odd.strip() or " " in added else "plain words" if " " in odd else RESERVED
