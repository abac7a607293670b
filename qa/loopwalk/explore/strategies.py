"""Hypothesis strategies for the values of a slot type.

They make only values that the target's examples vouch for. A walk goes on from its steps, so an edge-case
value here would be blamed on a later step. Those are tried by the perturbations, on branches.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from random import Random

from hypothesis import strategies as st

from loopwalk.model.commands import SlotType
from loopwalk.model.value_forms import shifted
from loopwalk.perturb.expression_values import varied
from loopwalk.perturb.ordinary_values import FORMS, reworded, with_other_value

# All of one length, so that none contains another and a claim that an answer lacks one stays sound.
_NEW_WORDS = st.tuples(*map(st.sampled_from, ("kmptvz", "aou", "kmptvz", "aou", "kmptvz"))).map("".join)
_STEPS = st.integers(1, 20)  # few, since a tool may rightly write 90 minutes another way


@lru_cache(maxsize=1024)
def values_like(kind: str, examples: tuple[str, ...], pattern: str | None = None) -> st.SearchStrategy[str]:
    """Two in three are examples, so that values often recur. The rest are new and of the same form."""
    given = st.sampled_from(examples)
    if kind in ("text", "name"):
        new = st.builds(reworded, given, _NEW_WORDS)
    elif form := FORMS.get(kind):
        new = st.builds(lambda example, steps: shifted(example, steps, form) or example, given, _STEPS)
    elif kind == "key-value":
        new = st.builds(with_other_value, given, _NEW_WORDS, _STEPS)
    elif kind == "number" and all(re.fullmatch("[0-9]{1,18}", example) for example in examples):
        new = _numbers_between(examples)
    else:
        return given
    fitting = _fitting(new, examples, pattern)
    return one_in(3).flatmap(lambda is_new: fitting if is_new else given)


def expressions_like(
    examples: tuple[str, ...], names: Sequence[Sequence[str]], pattern: str | None
) -> st.SearchStrategy[str]:
    """Two in three are new, since no claim is judged on them and they are there to meet new code."""
    seeds = st.integers(0, 2**16 - 1)
    new = st.builds(lambda word, seed: varied(examples, names, word, Random(seed)), _NEW_WORDS, seeds)
    fitting = _fitting(new, examples, pattern)
    return one_in(3).flatmap(lambda is_given: st.sampled_from(examples) if is_given else fitting)


def _fitting(
    values: st.SearchStrategy[str], examples: tuple[str, ...], pattern: str | None
) -> st.SearchStrategy[str]:
    """An example takes the place of a misfit, since a filter could reject the whole walk."""
    if pattern is None:
        return values
    fits = SlotType(pattern=pattern).fits
    return values.flatmap(lambda value: st.just(value) if fits(value) else st.sampled_from(examples))


@cache
def one_in(count: int) -> st.SearchStrategy[bool]:
    return st.integers(1, count).map(lambda number: number == count)


def _numbers_between(examples: Sequence[str]) -> st.SearchStrategy[str]:
    """A tool may rightly clamp a number outside the range of the examples."""
    lowest, highest = min(examples, key=int), max(examples, key=int)
    offsets = st.integers(0, int(highest) - int(lowest))
    return offsets.map(lambda offset: str(int(lowest) + offset).zfill(len(lowest)))
