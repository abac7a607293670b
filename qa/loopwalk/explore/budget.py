"""How much an exploration may spend, and how much of that is reserved for shrinking."""

import secrets

import attrs

from loopwalk.execute.budget import Limits
from loopwalk.runner.bench import all_cores
from loopwalk.state.pool import DEFAULT_MEMORY

USUAL_SECONDS = 600
_CALLS_TO_SHRINK_ONE = 30
_CALLS_FOR_A_CASE = 6


@attrs.frozen
class Budget(Limits):
    seed: int = 0
    jobs: int = attrs.field(factory=all_cores)
    shard: tuple[int, int] | None = None
    memory: int = DEFAULT_MEMORY
    warm: bool = True


def random_seed() -> int:
    return secrets.randbelow(10**6)


def calls_to_shrink(groups: int, further_cases: int) -> int:
    return groups * _CALLS_TO_SHRINK_ONE + further_cases * _CALLS_FOR_A_CASE
