"""Making calls that nobody gave: in batches, with a short time limit, and so that a stop loses none."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import attrs

from loopwalk.errors import HarnessError
from loopwalk.execute.backend import Supervised
from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import CallCounter, Stopped
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.model.step import Step
from loopwalk.runner.run import threads
from loopwalk.state.world import World
from loopwalk.target.blocks import BlockedError

_LEAST_SECONDS = 5.0
_TIMES_USUAL = 20


class Job(NamedTuple):
    world: World
    steps: tuple[Step, ...]  # the last is the call, and any others prepare it


Made = tuple[RecordedCall, ...] | HarnessError  # one call for each step, or why they could not be made


@contextmanager
def stopping_on_interrupt(counter: CallCounter) -> Iterator[None]:
    """Inside the block Ctrl-C ends the calls as the end of a budget does, wherever the search stands."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [
        number
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if on_main_thread and signal.getsignal(number) is signal.default_int_handler
    ]
    for number in numbers:
        signal.signal(number, lambda *_: setattr(counter, "interrupted", True))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)


@attrs.define
class Caller:
    executor: Executor
    jobs: int
    env: Mapping[str, str]  # what the user exported, which may turn off telemetry
    say: Callable[[str], None]
    stopped: bool = False

    def step(self, argv: Sequence[str], stdin: str | None = None) -> Step:
        return Step(run=tuple(argv), env=dict(self.env), stdin=stdin, outcome="any")

    def limit_time(self, usual: float) -> None:
        """From now on a call hangs if it takes far longer than `usual` seconds."""
        old = self.executor
        seconds = min(old.spec.timeout, max(_LEAST_SECONDS, _TIMES_USUAL * usual))
        engine = attrs.evolve(old.engine, spec=attrs.evolve(old.spec, timeout=seconds))
        backend = Supervised(engine, old.pool, old.counter)
        # Memoized apart, since a call that hangs here may end within the user's own limit.
        self.executor = attrs.evolve(old, engine=engine, backend=backend).uncached("discover")

    def make(self, jobs: Sequence[Job]) -> list[Made | None]:
        """In the order of the jobs, with None for each that the budget or Ctrl-C stopped."""
        made: list[Made | None] = [None] * len(jobs)

        def do(at: int) -> None:
            with suppress(Stopped):
                made[at] = self._made(jobs[at])

        if jobs and not self.stopped:
            with threads(self.executor, self.jobs) as pool:
                list(pool.map(do, range(len(jobs))))
        self.stopped = self.stopped or any(result is None for result in made)
        return made

    def one(self, world: World, step: Step) -> RecordedCall | None:
        [made] = self.make([Job(world, (step,))])
        return made[0] if isinstance(made, tuple) else None

    def _made(self, job: Job) -> Made:
        calls: list[RecordedCall] = []
        try:
            for step in job.steps:
                calls.append(RecordedCall.of(self.executor, calls[-1].after if calls else job.world, step))
        except BlockedError as error:
            return error
        except HarnessError as error:
            if step.run is not None:  # the harness failed, which says nothing of the subcommand
                raise
            return error
        return tuple(calls)
