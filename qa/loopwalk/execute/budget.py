"""Limits on calls and on time, for every command that takes --calls and --time."""

import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import attrs

from loopwalk.execute.sharing import CallCounter

_SECONDS_TO_REPORT = 0.01  # as a share of the time
_MOST_CALLS_RESERVED = 0.4  # as a share of the limit
_MOST_TIME_RESERVED = 0.6  # more, since a real process takes longer than a warm call
_LEAST_LEFT = 0.1  # as a share of the reserve


@attrs.frozen
class Limits:
    seconds: float | None = None
    calls: int | None = None


class BudgetTracker:
    """Sets a call counter's limits, so that any call past them raises Stopped. The clock starts now."""

    def __init__(self, limits: Limits, counter: CallCounter | None = None) -> None:
        self.counter = counter or CallCounter()
        self.limited = limits.seconds is not None or limits.calls is not None
        self._start, self._before = time.monotonic(), self.counter.calls
        self._calls = math.inf if limits.calls is None else limits.calls
        self._seconds = math.inf if limits.seconds is None else limits.seconds * (1 - _SECONDS_TO_REPORT)
        self.counter.end = self.end = self._start + self._seconds
        self.early = CallCounter(parent=self.counter)  # for reserved work that cannot wait until the end
        self.reserve(0)

    def cover(self, counter: CallCounter) -> None:
        """Its calls come out of this budget too."""
        counter.parent = self.counter

    @property
    def calls(self) -> int:
        return self.counter.calls - self._before

    @property
    def rate(self) -> float:
        """Calls a second."""
        return self.calls / max(time.monotonic() - self._start, 1e-3)

    @property
    def spent(self) -> float:
        """As a share of the whole. Calls from the reserve do not count."""
        calls = self.calls - self.early.calls
        return max(calls / self._calls, (time.monotonic() - self._start) / self._seconds)

    @property
    def exhausted(self) -> bool:
        counter = self.counter
        return (
            counter.interrupted or counter.calls >= counter.max_calls or time.monotonic() > counter.deadline
        )

    def left(self, share: float) -> Limits:
        """That share of what may still be spent."""
        counter = self.counter
        seconds, calls = counter.deadline - time.monotonic(), counter.max_calls - counter.calls
        return Limits(
            max(share * seconds, 1e-3) if math.isfinite(seconds) else None,
            max(int(share * calls), 1) if math.isfinite(calls) else None,
        )

    def part(self, share: float) -> "BudgetTracker":
        """For work that keeps reserves of its own. What it spends counts here too."""
        return BudgetTracker(self.left(share), CallCounter(parent=self.counter))

    def sparing(self, calls: int, most: float) -> AbstractContextManager[None]:
        """Inside the block, these calls are kept back, but no more than that share of what is left."""
        left = self.left(1)
        room = min(left.calls or math.inf, (left.seconds or math.inf) * max(self.rate, 1e-3))
        return self.portion(1 - min(calls / room, most))

    @contextmanager
    def overdrawn(self) -> Iterator[None]:
        """If this budget is part of a larger one, only the limits of that hold inside the block."""
        counter = self.counter
        limits = counter.max_calls, counter.deadline, counter.end
        if counter.parent:
            counter.max_calls = counter.deadline = counter.end = math.inf
        try:
            yield
        finally:
            counter.max_calls, counter.deadline, counter.end = limits

    @contextmanager
    def portion(self, share: float) -> Iterator[None]:
        """Inside the block, only this share of what is left may be spent."""
        counter, now = self.counter, time.monotonic()
        limits = counter.max_calls, counter.deadline
        counter.max_calls = counter.calls + share * (counter.max_calls - counter.calls)
        counter.deadline = now + share * (counter.deadline - now)
        try:
            yield
        finally:
            counter.max_calls, counter.deadline = limits

    def reserve(self, calls: int, seconds: float = 0) -> None:
        """Keep back these calls and the time that they take, in place of what was kept back before."""
        kept = min(calls, self._calls * _MOST_CALLS_RESERVED)
        self.counter.max_calls = self._before + self._calls - max(kept - self.early.calls, kept * _LEAST_LEFT)
        seconds = max(seconds, calls / max(self.rate, 1e-3)) * 1.5
        self.counter.deadline = self.end - min(seconds, self._seconds * _MOST_TIME_RESERVED)
