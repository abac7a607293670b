"""Hypothesis strategies for the values of a slot type.

They make only values that the target's examples vouch for. A walk goes on from its steps, so an edge-case
value here would be blamed on a later step. Those are tried by the perturbations, on branches.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from hypothesis import strategies as st

_LAST_WORD = re.compile(r"(?<![^\W_])(?<![\\%])[A-Za-z]{3,}(?![^\W_])(?!.*[A-Za-z]{3})", re.DOTALL)
# All of one length, so that none contains another and a claim that an answer lacks one stays sound.
_NEW_WORDS = st.tuples(*map(st.sampled_from, ("kmptvz", "aou", "kmptvz", "aou", "kmptvz"))).map("".join)


@lru_cache(maxsize=1024)
def values_like(kind: str, examples: tuple[str, ...]) -> st.SearchStrategy[str]:
    """Two in three are examples, so that values often recur. The rest are new and of the same form."""
    given = st.sampled_from(examples)
    if kind in ("text", "name"):
        new = st.builds(_reworded, given, _NEW_WORDS)
    elif kind == "number" and all(re.fullmatch("[0-9]{1,18}", example) for example in examples):
        new = _numbers_between(examples)
    else:
        return given
    return one_in(3).flatmap(lambda is_new: new if is_new else given)


@cache
def one_in(count: int) -> st.SearchStrategy[bool]:
    return st.integers(1, count).map(lambda number: number == count)


def _reworded(example: str, word: str) -> str:
    """The example with another last word in the same case, since a tool may rightly change any other."""

    def cased(old: re.Match[str]) -> str:
        return word.upper() if old[0].isupper() else word.capitalize() if old[0][0].isupper() else word

    return _LAST_WORD.sub(cased, example)


def _numbers_between(examples: Sequence[str]) -> st.SearchStrategy[str]:
    """A tool may rightly clamp a number outside the range of the examples."""
    lowest, highest = min(examples, key=int), max(examples, key=int)
    offsets = st.integers(0, int(highest) - int(lowest))
    return offsets.map(lambda offset: str(int(lowest) + offset).zfill(len(lowest)))
