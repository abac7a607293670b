"""Comparing text by its words, for a twin whose layout a mutation has changed."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from loopwalk.model.masks import MASKED

_WORD = re.compile(rf"{MASKED}|<id \d+>|\[[ x]\]|[^\W_]+")


def words_of(text: str) -> list[str]:
    """A checkbox is a word, and so is what a mask leaves."""
    return _WORD.findall(text.replace("[X]", "[x]"))


def in_order(words: Iterable[str], within: Iterable[str]) -> bool:
    remaining = iter(within)
    return all(word in remaining for word in words)


class WordEdit(NamedTuple):
    """What a mutation did to the words of a file, and so all that may differ in a text that quotes it."""

    added: Counter[str]
    removed: Counter[str]
    reordered: bool

    @classmethod
    def between(cls, old: Sequence[str], new: Sequence[str]) -> "WordEdit":
        removed = Counter(old) - Counter(new)
        kept = (word for word in old if word not in removed)
        return cls(Counter(new) - Counter(old), removed, not in_order(kept, new))

    def explains(self, old: Sequence[str], new: Sequence[str]) -> bool:
        if not (Counter(new) - Counter(old) <= self.added and Counter(old) - Counter(new) <= self.removed):
            return False
        return self.reordered or in_order((word for word in old if word not in self.removed), new)
