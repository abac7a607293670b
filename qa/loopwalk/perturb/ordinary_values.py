"""Ordinary values for each type of argument, and new ones in the same form."""

import re

from loopwalk.model.commands import SlotType
from loopwalk.model.value_forms import ValueKind, shifted

FORMS: dict[str, ValueKind] = {"date": "date", "time": "time", "duration": "duration", "version": "version"}

_USUAL = {
    "text": ("Sow the beans", "Water the beds"),
    "name": ("beans", "peas", "kale"),
    "id": ("1", "2"),
    "number": ("1", "2"),
    "json": ('{"crop":"beans"}',),
    "date": ("2031-05-14", "2031-06-20"),
    "time": ("09:30", "14:15"),
    "duration": ("2h", "30m"),
    "version": ("1.2.3", "2.0.1"),
    "key-value": ("crop=beans", "bed=north"),
}
_LAST_WORD = re.compile(r"(?<![^\W_])(?<![\\%])[A-Za-z]{3,}(?![^\W_])(?!.*[A-Za-z]{3})", re.DOTALL)
_PAIRS = (re.compile(r"([^=]*)(=)(.*)", re.DOTALL), re.compile(r"([^:]*)(:)(.*)", re.DOTALL))


def examples_of(kind: SlotType) -> tuple[str, ...]:
    return kind.examples or tuple(filter(kind.fits, _USUAL.get(kind.kind, ())))


def usual_value(kind: str) -> str:
    return _USUAL[kind][0]


def reworded(example: str, word: str) -> str:
    """The example with another last word in the same case, since a tool may rightly change any other."""

    def cased(old: re.Match[str]) -> str:
        return word.upper() if old[0].isupper() else word.capitalize() if old[0][0].isupper() else word

    return _LAST_WORD.sub(cased, example)


def pair_in(text: str) -> tuple[str, str, str] | None:
    """The key, the separator and the value."""
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _PAIRS)), None)
    return (found[1], found[2], found[3]) if found else None


def with_other_value(example: str, word: str, steps: int) -> str:
    """The key stays, since a tool may rightly ignore one that it does not know."""
    if (pair := pair_in(example)) is None:
        return example
    key, separator, value = pair
    return key + separator + (shifted(value, steps) or reworded(value, word))
