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


@attrs.define
class Meter:
    """Counts engine calls, and refuses those past a limit."""

    calls: int = 0
    shared: int = 0
    max_calls: float = float("inf")
    deadline: float = float("inf")  # by time.monotonic
    interrupted: bool = False
    _lock: threading.Lock = attrs.field(factory=threading.Lock)

    def spend(self, calls: int) -> None:
        with self._lock:
            if self.interrupted or self.calls + calls > self.max_calls or time.monotonic() > self.deadline:
                raise Stopped
            self.calls += calls


class Memo:
    def __init__(self, size: int) -> None:
        self._size = size
        self._futures: OrderedDict[Hashable, Future[Any]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> tuple[T, bool]:
        """The value, and whether it was known. A second asker waits for the first."""
        mine: Future[Any] = Future()
        with self._lock:
            future = self._futures.setdefault(key, mine)
            self._futures.move_to_end(key)
            if len(self._futures) > self._size:
                self._futures.popitem(last=False)
        if future is mine:
            try:
                future.set_result(make())
            except BaseException as error:
                with self._lock:
                    self._futures.pop(key, None)
                future.set_exception(error)
        return future.result(), future is not mine
