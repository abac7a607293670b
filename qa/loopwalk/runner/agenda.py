"""The work of a run that is ready to be done, and what to do next."""

import heapq
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from enum import IntEnum
from itertools import count

import attrs

from loopwalk.execute.budget import BudgetTracker
from loopwalk.execute.sharing import Stopped

# Past the deadline, a task shows whether it needed a call at all. That may take this share of the time left.
_TO_SORT_OUT = 0.25


class Stage(IntEnum):
    RERUN = 0
    SCRIPT = 1
    PERTURB = 2


@attrs.frozen(eq=False)
class Task:
    """It may add further tasks. One that the budget stops is dropped, so its owner must know what is left."""

    do: Callable[[], bool | None]  # False if there turned out to be nothing to try
    stage: Stage
    scenario: int = 0  # its rank
    place: int = 0  # among that scenario's tasks of this stage
    turn: int = 0  # how many branches this perturbation has made
    subjects: tuple[Hashable, ...] = ()  # a perturbation's family, command and scenario


class Agenda:
    """Breadth first under a budget. Otherwise one scenario after another, which holds fewer worlds."""

    def __init__(self, tracker: BudgetTracker, reserve: Callable[[], int]) -> None:
        """`reserve` says how many calls perturbations must leave for the work after them."""
        self.tracker, self._reserve = tracker, reserve
        self._queue: list[tuple[int, int, int, int, Task]] = []
        self._perturbations: list[Task] = []  # under a budget, where their order changes with each turn
        self._turns = Counter[Hashable]()
        self._running = Counter[Stage]()
        self._numbers = count()
        self._changed = threading.Condition()

    def add(self, task: Task) -> None:
        with self._changed:
            if not self.tracker.limited:
                heapq.heappush(
                    self._queue, (task.scenario, task.stage, task.place, next(self._numbers), task)
                )
            elif task.stage is Stage.PERTURB:
                self._perturbations.append(task)
            else:
                heapq.heappush(
                    self._queue, (task.stage, task.place, task.scenario, next(self._numbers), task)
                )
            self._changed.notify()

    def work(self) -> None:
        """Until nothing is left, or the time is up. Several threads may call it at once."""
        while task := self._next():
            tried = None
            try:
                with suppress(Stopped):
                    tried = task.do()
            finally:
                with self._changed:
                    self._running[task.stage] -= 1
                    if tried is False:
                        self._turns.subtract(task.subjects)
                    self._changed.notify_all()

    def _next(self) -> Task | None:
        with self._changed:
            while not self._is_over():
                if task := self._take():
                    self._running[task.stage] += 1
                    return task
                if not self._running.total():
                    break
                self._changed.wait()
            return None

    def _is_over(self) -> bool:
        counter = self.tracker.counter
        last = counter.deadline * (1 - _TO_SORT_OUT) + counter.end * _TO_SORT_OUT
        return counter.interrupted or time.monotonic() > last

    def _take(self) -> Task | None:
        if self._queue:
            return heapq.heappop(self._queue)[-1]
        if not self._perturbations or self._running[Stage.SCRIPT]:
            return None
        task = min(self._perturbations, key=self._breadth)
        self._perturbations.remove(task)
        self._turns.update(task.subjects)
        self.tracker.reserve(self._reserve())
        return task

    def _breadth(self, task: Task) -> tuple[int, ...]:
        """First what is new in the most ways, and then whatever has had the fewest turns."""
        turns = [self._turns[subject] for subject in task.subjects]
        return -turns.count(0), task.turn, *turns, task.scenario, task.place
