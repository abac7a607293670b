"""Making the calls of init's experiments, within a budget that may end at any of them."""

import time
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

import attrs

from loopwalk.errors import HarnessError
from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import Memo, Stopped
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.model.invocation import Invocation
from loopwalk.model.step import Step
from loopwalk.runner.run import threads
from loopwalk.state.world import World
from loopwalk.target.blocks import BlockedError
from loopwalk.target.install import Say
from loopwalk.text import counted

T = TypeVar("T")
R = TypeVar("R")

_TICK_SECONDS = 1.1  # most tools stamp whole seconds
_POLL_SECONDS = 0.02
_QUIET_SECONDS = 10
_REMEMBERED_CALLS = 50_000


class WarmWasWrong(Exception):
    """A warm call differed from a real one, so nothing may rest on the warm answers so far."""


@attrs.define
class Lab:
    executor: Executor
    jobs: int
    say: Say
    only: Collection[Invocation] | None = None  # where calls cannot be contained, no other is made
    made: list[RecordedCall] = attrs.field(factory=list)  # in no fixed order
    untried: list[str] = attrs.field(factory=list)  # the stages that lack a call
    _stage: str = ""
    _started: float = attrs.field(factory=time.monotonic)
    _spoke: float = 0
    _memo: Memo = attrs.field(factory=lambda: Memo(_REMEMBERED_CALLS))

    @property
    def stopped(self) -> bool:
        return bool(self.untried)

    @property
    def _is_unsound(self) -> bool:
        return bool(self.executor.warm and self.executor.warm.off and self.executor.was_warm)

    def check(self) -> None:
        if self._is_unsound:
            raise WarmWasWrong

    def begin(self, stage: str) -> None:
        self.check()
        self._stage = stage
        if not self.stopped:
            self._report()

    def _report(self) -> None:
        self._spoke = time.monotonic()
        self.say(f"Learning {self._stage} ({counted(self.executor.counter.calls, 'call')} so far)")

    def remember(self, calls: Iterable[RecordedCall]) -> None:
        """Calls that were made elsewhere, and need not be made again."""
        for call in calls:
            self.made.append(call)
            self._memo.get((call.before.state, repr(call.step), ""), lambda: call)  # noqa: B023

    def run(self, world: World, step: Step, attempt: str = "", *, given: bool = False) -> RecordedCall | None:
        """None if the call could not be made, which is evidence of nothing.

        With an `attempt`, it is really made again. `given` marks a step of the user's with other ids in it.
        """
        if self._is_unsound:
            return None
        if self.only is not None and not given and not set(step.invocations) <= set(self.only):
            return None
        try:
            call = self._memo.get(
                (world.state, repr(step), attempt), lambda: self._call(world, step, attempt)
            )
        except Stopped:
            if self._stage not in self.untried:
                self.untried.append(self._stage)
            return None
        if time.monotonic() - self._spoke > _QUIET_SECONDS:
            self._report()
        return call[0]

    def _call(self, world: World, step: Step, attempt: str) -> RecordedCall | None:
        executor = self.executor.by_chance().uncached(attempt) if attempt else self.executor
        try:
            call = RecordedCall.of(executor, world, step)
        except (BlockedError, HarnessError):
            return None
        self.made.append(call)
        return call

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        with threads(self.executor, self.jobs) as pool:
            return list(pool.map(work, items))

    def wait_for_tick(self) -> None:
        """Until the clock shows another second than in any of the recorded calls."""
        while time.monotonic() < self._started + _TICK_SECONDS and not self.executor.counter.interrupted:
            time.sleep(_POLL_SECONDS)
