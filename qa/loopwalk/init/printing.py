"""What echo and printf print. They are worked out here, so that the text is in the step that uses it."""

import re
from collections.abc import Sequence

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}
_CONVERSION = re.compile(r"%([-\d.]*[A-Za-z]|%)")


def echo(arguments: Sequence[str]) -> str:
    words, flags = list(arguments), ""
    while words and re.fullmatch("-[neE]+", words[0]):
        flags += words.pop(0)
    text = " ".join(words)
    return (_unescaped(text) if "e" in flags else text) + ("" if "n" in flags else "\n")


def printf(arguments: Sequence[str]) -> str:
    """Raises ValueError."""
    words = list(arguments[1:] if arguments and arguments[0] == "--" else arguments)
    if not words:
        raise ValueError("put the text after printf.")
    template = _unescaped(words.pop(0))

    def converted(found: re.Match[str]) -> str:
        if found[1] == "%":
            return "%"
        if found[1] not in ("s", "d", "b"):
            raise ValueError(f"printf takes only %s, %d, %b and %% here, not {found[0]}. Write the text out.")
        word = words.pop(0) if words else ""
        return _unescaped(word) if found[1] == "b" else word

    text = ""
    while True:  # the template is used again while there are words left for it
        left = len(words)
        text += _CONVERSION.sub(converted, template)
        if len(words) in (0, left):
            return text


def _unescaped(text: str) -> str:
    """Codes beyond ASCII stay as they are, since one byte of a character is not text."""

    def character(found: re.Match[str]) -> str:
        return _ESCAPES[found[1]] if found[1] else chr(int(found[2], 8) if found[2] else int(found[3], 16))

    return re.sub(r"\\(?:([ntr\\])|(0[0-7]{0,2}|1[0-7]{2})|x([0-7][0-9A-Fa-f]))", character, text)
