"""How much an exploration may spend, and how much of that is reserved for shrinking."""

import math
import time

import attrs

from loopwalk.execute.sharing import CallCounter
from loopwalk.runner.bench import all_cores
from loopwalk.state.pool import DEFAULT_MEMORY

_CALLS_TO_SHRINK_ONE = 30
_CALLS_FOR_A_CASE = 6
_MOST_FOR_SHRINKING = 0.22
_SECONDS_TO_REPORT = 0.01  # as a share of the time


@attrs.frozen
class Budget:
    seconds: float | None = None
    calls: int | None = None
    seed: int = 0
    jobs: int = attrs.field(factory=all_cores)
    shard: tuple[int, int] | None = None
    memory: int = DEFAULT_MEMORY


class BudgetTracker:
    """Sets the call counter's limits, so that any call past them raises Stopped."""

    def __init__(self, budget: Budget, counter: CallCounter) -> None:
        self._counter, self._start = counter, time.monotonic()
        self._calls = math.inf if budget.calls is None else budget.calls
        self._seconds = math.inf if budget.seconds is None else budget.seconds * (1 - _SECONDS_TO_REPORT)
        self.end = self._start + self._seconds
        self.reserve(0)

    @property
    def rate(self) -> float:
        """Calls a second."""
        return self._counter.calls / max(time.monotonic() - self._start, 1e-3)

    @property
    def spent(self) -> float:
        """As a share of the whole."""
        return max(self._counter.calls / self._calls, (time.monotonic() - self._start) / self._seconds)

    @property
    def exhausted(self) -> bool:
        counter = self._counter
        return (
            counter.interrupted or counter.calls >= counter.max_calls or time.monotonic() > counter.deadline
        )

    def reserve(self, groups: int, further_cases: int = 0) -> None:
        calls = groups * _CALLS_TO_SHRINK_ONE + further_cases * _CALLS_FOR_A_CASE
        self._counter.max_calls = self._calls - min(calls, self._calls * _MOST_FOR_SHRINKING)
        seconds = calls / max(self.rate, 1e-3) * 1.5
        self._counter.deadline = self.end - min(seconds, self._seconds * _MOST_FOR_SHRINKING)
