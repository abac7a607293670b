"""A target made ready: its engine installed, its plugins loaded, its scenarios checked."""

import platform
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import attrs

from loopwalk.documents.convert import unstructure
from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import CallCounter
from loopwalk.judge.judge import Judge
from loopwalk.model.run import Provenance, Run, Totals
from loopwalk.process import uninterrupted
from loopwalk.process.supervisor_client import cpu_spent, why_not_intercepted
from loopwalk.process.system import usable_cores
from loopwalk.properties.registry import Extension, Plugins, load_plugins
from loopwalk.runner.events import Listener, Notice, ignore
from loopwalk.scenario.find import find_scenarios
from loopwalk.scenario.load import Loader
from loopwalk.scenario.plan import Scenario
from loopwalk.stamp import harness_stamp, stamp
from loopwalk.state.pool import DEFAULT_MEMORY, Pool
from loopwalk.target.blocks import NOT_ASKED_FOR
from loopwalk.target.engine import Engine
from loopwalk.target.load import load_target
from loopwalk.target.resolve import resolve_engine

_NOT_INTERCEPTED = (
    "This machine cannot intercept a call's writes: {}. "
    "Kills and races depend on timing here, and failed writes are not tried."
)


def all_cores() -> int:
    return usable_cores()


@attrs.frozen(slots=False)
class Bench:
    engine: Engine
    plugins: Plugins
    extended: bool = False  # with Python objects, which no digest covers

    @classmethod
    def open(
        cls,
        target: str,
        local: Path | None = None,
        listen: Listener = ignore,
        more: Iterable[Extension] = (),
        *,
        contain: bool = True,
    ) -> "Bench":
        """`target` is a bundled name or a folder, with an optional `@release`."""
        more = list(more)
        engine = resolve_engine(
            load_target(target, more), local, lambda text: listen(Notice(text)), contain=contain
        )
        return cls(engine, load_plugins(engine.target, engine.spec, more), bool(more))

    def advise(self, listen: Listener, *, perturbs: bool = False) -> None:
        if self.engine.spec.contain is None:
            listen(Notice(NOT_ASKED_FOR))
        if perturbs and (why := why_not_intercepted()):
            listen(Notice(_NOT_INTERCEPTED.format(why)))

    @cached_property
    def judge(self) -> Judge:
        return self.plugins.judge(self.engine.spec)

    def loader(self) -> Loader:
        return Loader(self.engine, self.plugins.mutations, self.plugins.oracles, self.plugins.schedule.labels)

    def scenarios(self, references: Sequence[str] = ()) -> list[Scenario]:
        """By name or file; all of the target's if none is given."""
        return self.loader().load(find_scenarios(self.engine.target, references))

    @contextmanager
    def calling(
        self, jobs: int = 1, memory: int = DEFAULT_MEMORY, *, share: bool = True, warm: bool = False
    ) -> Iterator[Executor]:
        with ExitStack() as stack:
            with uninterrupted():
                pool = Pool(self.engine, jobs, memory)
                stack.callback(pool.close)
            executor = Executor.of(
                self.engine, self.plugins.mutations, self.plugins.schedule, pool, share=share
            )
            yield stack.enter_context(executor.warmed()) if warm else executor

    def provenance(self) -> Provenance:
        return Provenance(
            unstructure(harness_stamp()),
            unstructure(stamp(self.engine.target.folder)),
            self.engine.stamp,
            platform.python_version(),
            f"{platform.system()} {platform.machine()}",
            datetime.now(UTC).isoformat(timespec="seconds"),
        )


def run_with(calling: AbstractContextManager[Executor], work: Callable[[Executor], Run]) -> Run:
    """A signal that comes while the workspaces are removed does not cost the finished run."""
    run = None
    try:
        with calling as executor:
            run = work(executor)
    except KeyboardInterrupt:
        if run is None:
            raise
        return attrs.evolve(run, interrupted=True)
    return run


class Stopwatch:
    def __init__(self) -> None:
        self._start = _clocks()

    def totals(self, counter: CallCounter, reused: int = 0) -> Totals:
        seconds, engine, harness = (
            round(now - start, 3) for now, start in zip(_clocks(), self._start, strict=True)
        )
        return Totals(counter.calls, counter.shared, reused, seconds, engine, harness, counter.warm)


def _clocks() -> tuple[float, float, float]:
    engines, supervisors = cpu_spent()
    return time.monotonic(), engines, time.process_time() + supervisors
