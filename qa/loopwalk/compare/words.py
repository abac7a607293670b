"""Comparing text by its words, for a twin whose layout a mutation has changed."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, compress, count
from operator import ne
from typing import NamedTuple

from loopwalk.model.masks import MASKED

_WORD = re.compile(rf"{MASKED}|<id \d+>|\[[ x]\]|[^\W_]+")
_SHORT = 500


def words_of(text: str) -> list[str]:
    """A checkbox is a word, and so is what a mask leaves."""
    return _WORD.findall(text.replace("[X]", "[x]"))


def words_in_lines(lines: Iterable[str]) -> list[str]:
    """The versions of a file share most of their lines, so short ones are split only once."""
    return list(
        chain.from_iterable((_remembered if len(line) < _SHORT else words_of)(line) for line in lines)
    )


_remembered = lru_cache(maxsize=8192)(words_of)


def in_order(words: Iterable[str], within: Iterable[str]) -> bool:
    remaining = iter(within)
    return all(word in remaining for word in words)


def _gained_and_lost(old: Sequence[str], new: Sequence[str]) -> tuple[Counter[str], Counter[str]]:
    """Most edits are in one place, so what both start and end with is not counted."""
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    before, after = Counter(old[start : len(old) - end]), Counter(new[start : len(new) - end])
    return after - before, before - after


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    return next(compress(count(), map(ne, first, second)), min(len(first), len(second)))


class WordEdit(NamedTuple):
    """What a mutation did to the words of a file, and so all that may differ in a text that quotes it."""

    added: Counter[str]
    removed: Counter[str]
    reordered: bool

    @classmethod
    def between(cls, old: Sequence[str], new: Sequence[str]) -> "WordEdit":
        added, removed = _gained_and_lost(old, new)
        kept = (word for word in old if word not in removed)
        return cls(added, removed, not in_order(kept, new))

    def explains(self, old: Sequence[str], new: Sequence[str]) -> bool:
        added, removed = _gained_and_lost(old, new)
        if not (added <= self.added and removed <= self.removed):
            return False
        return self.reordered or in_order((word for word in old if word not in self.removed), new)
