"""Values that occur nowhere else, so that finding one in an answer or a file tells where it went."""

import hashlib
import re

Span = tuple[int, int]
TRACER = re.compile("z(?:[aeiou][gklmnprstv]){3}x", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_MOST_SPANS = 3


def tracer(*key: object) -> str:
    """A word of lower-case letters. The same key gives the same word, so that a run repeats itself."""
    digest = hashlib.sha256(repr(key).encode()).digest()
    syllables = ("aeiou"[digest[at] % 5] + "gklmnprstv"[digest[at + 1] % 10] for at in (0, 2, 4))
    return f"z{''.join(syllables)}x"


def number_tracer(*key: object) -> str:
    return str(7000 + int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:4]) % 2000)


def spans_in(value: str) -> list[Span]:
    """Where a tracer may go so that the value keeps its form: the longest words first, a suffix last."""
    found = sorted(
        _LETTERS.finditer(value),
        key=lambda word: (value[: word.start()].endswith(".") and word.end() == len(value), -len(word[0])),
    )
    spans = [word.span() for word in found]
    return list(dict.fromkeys([*spans[: _MOST_SPANS - 1], *sorted(spans)[-1:]])) or [(0, len(value))]


def traced(value: str, span: Span, *key: object) -> str:
    """The value with a tracer in that place, in upper case if the word was."""
    word = tracer(*key)
    return value[: span[0]] + (word.upper() if value[slice(*span)].isupper() else word) + value[span[1] :]
