"""What the threads of one run share: results already known, and the count of calls."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

import attrs

T = TypeVar("T")


class Stopped(BaseException):
    """The run is over, by interrupt or by budget. No handler of faults may swallow it."""


class TooSlow(BaseException):
    """A call was given up before the target's timeout. That is no result, so no step may record it."""


@attrs.define
class CallCounter:
    """Counts engine calls, and refuses those past a limit."""

    calls: int = 0
    warm: int = 0  # those of the calls that a warm engine answered
    shared: int = 0
    max_calls: float = float("inf")
    deadline: float = float("inf")  # by time.monotonic; no call starts after it
    end: float = float("inf")  # a call that is still running then is cut
    parent: "CallCounter | None" = None  # whose limits hold too, when executors share a budget
    _interrupted: bool = False
    _lock: threading.Lock = attrs.field(factory=threading.Lock)

    @property
    def interrupted(self) -> bool:
        """Running calls are to be cut: after Ctrl-C or an error, or because the time is up."""
        return (
            self._interrupted or time.monotonic() > self.end or bool(self.parent and self.parent.interrupted)
        )

    @interrupted.setter
    def interrupted(self, value: bool) -> None:
        self._interrupted = value

    def spend(self, calls: int) -> None:
        with self._lock:
            if self.interrupted or self.calls + calls > self.max_calls or time.monotonic() > self.deadline:
                raise Stopped
            if self.parent:
                self.parent.spend(calls)
            self.calls += calls

    def count_warm(self) -> None:
        with self._lock:
            self.warm += 1

    def share(self) -> None:
        with self._lock:
            self.shared += 1


class Memo:
    """Forgets what was used longest ago, once the weights add up to more than `size`."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._futures: dict[Hashable, Future[Any]] = {}
        self._weights: OrderedDict[Hashable, int] = OrderedDict()  # of the values that are made
        self._total = 0
        self._lock = threading.Lock()

    def get(
        self, key: Hashable, make: Callable[[], T], weigh: Callable[[T], int] = lambda _: 1
    ) -> tuple[T, bool]:
        """The value, and whether it was known. A second asker waits for the first."""
        if not self._size:
            return make(), False
        mine: Future[Any] = Future()
        with self._lock:
            future = self._futures.setdefault(key, mine)
            if key in self._weights:
                self._weights.move_to_end(key)
        if future is not mine:
            try:
                return future.result(), True
            except TooSlow:  # this asker may wait longer
                return self.get(key, make, weigh)
        try:
            value = make()
        except BaseException as error:
            with self._lock:
                del self._futures[key]
            mine.set_exception(error)
            raise
        mine.set_result(value)
        self._keep(key, weigh(value))
        return value, False

    def _keep(self, key: Hashable, weight: int) -> None:
        with self._lock:
            self._weights[key] = weight
            self._total += weight
            while self._total > self._size:
                oldest, freed = self._weights.popitem(last=False)
                self._total -= freed
                del self._futures[oldest]
