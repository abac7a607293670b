"""How much an exploration may spend, and how much of that is reserved for shrinking."""

import secrets
from collections.abc import Iterable

import attrs

from loopwalk.execute.budget import Limits
from loopwalk.runner.bench import all_cores
from loopwalk.state.pool import DEFAULT_MEMORY

USUAL_SECONDS = 600
_CALLS_FOR_ANY, _CALLS_FOR_A_LINE, _MOST_CALLS_FOR_ONE = 22, 0.4, 90
_CALLS_FOR_A_CASE = 12


@attrs.frozen
class Budget(Limits):
    seed: int = 0
    jobs: int = attrs.field(factory=all_cores)
    shard: tuple[int, int] | None = None
    memory: int = DEFAULT_MEMORY
    warm: bool = True


def random_seed() -> int:
    return secrets.randbelow(10**6)


def calls_to_shrink(lengths: Iterable[int], further_cases: int) -> int:
    """`lengths` are those of the violations' repros, in lines."""
    each = (min(_CALLS_FOR_ANY + _CALLS_FOR_A_LINE * lines, _MOST_CALLS_FOR_ONE) for lines in lengths)
    return round(sum(each)) + further_cases * _CALLS_FOR_A_CASE
