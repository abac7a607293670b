"""Driving a walk from Python, one step at a time."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, Self

from loopwalk.documents.convert import ShapeError, spell, structure
from loopwalk.errors import HarnessError, InputError, suggest
from loopwalk.model.finding import Finding
from loopwalk.model.result import RunResult
from loopwalk.model.step import Step
from loopwalk.model.trace import StepRecord, Trace
from loopwalk.properties.registry import Extension
from loopwalk.runner.bench import Bench
from loopwalk.runner.events import Event, Notice
from loopwalk.scenario.plan import Planned
from loopwalk.state.edits import resolved
from loopwalk.text import printable
from loopwalk.walk.driver import WalkState
from loopwalk.walk.probes import examine
from loopwalk.walk.script import transitions


@cache
def _say_once(event: Event) -> None:
    """A test suite may open a thousand walks."""
    if isinstance(event, Notice):
        print(f"loopwalk: {printable(event.text)}", file=sys.stderr, flush=True)


class Walk:
    """One project in a private workspace, after the target's set-up steps. Use it in a `with` block."""

    def __init__(
        self,
        target: str | Path,
        *,
        seed: str | None = None,
        engine: str | Path | None = None,
        plugins: Iterable[Extension] = (),
        contain: bool = True,
    ) -> None:
        local = None if engine is None else Path(engine)
        self._bench = Bench.open(str(target), local, _say_once, plugins, contain=contain)
        self._bench.advise(_say_once)
        self._records: list[StepRecord] = []
        self._met: set[str] = set()
        self._closed = False
        loader, seeds = self._bench.loader(), self._bench.engine.spec.seeds
        if seed is not None and seed not in seeds:
            raise InputError(f"unknown seed {seed!r}; {suggest(seed, seeds)}")
        steps, names = loader.recipe("setup"), {}
        if seed is not None:
            steps += loader.recipe("seeds", seed)
            names = seeds[seed].usual
        with ExitStack() as stack:
            self._executor = stack.enter_context(self._bench.calling())
            self._position = WalkState(self._executor.start)
            self._take(steps, names)
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._stack.close()

    def run(
        self,
        *argv: str,
        stdin: str | None = None,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> RunResult:
        """Call the engine. A refusal is a result like any other."""
        return self.step(run=list(argv), stdin=stdin, cwd=cwd, env=dict(env or {}), outcome="any").results[0]

    def write(self, path: str, text: str) -> None:
        self.step(write=path, text=text)

    def read(self, path: str) -> str | None:
        """A text file as it is now, or None."""
        world = self._position.world
        return world.text(resolved(world, path))

    def step(self, **keys: Any) -> StepRecord:
        """Take one step, given by the keys of a scenario file. No string in it is a template."""
        if self._closed:
            raise InputError("this walk has ended. Take its steps inside the `with` block.")
        if deciding := sorted(keys.keys() & {"capture", "releases", "repeat", "when"}):
            raise InputError(f"{deciding[0]}: a step in Python does not take this key. Do that in Python.")
        try:
            step = structure(keys, Step)
        except ShapeError as error:
            raise InputError(*(f"{spell(place)}: {message}" for place, message in error.errors)) from None
        self._take(self._bench.loader().literal(step), {})
        return self._records[-1]

    @property
    def steps(self) -> tuple[StepRecord, ...]:
        """All that was taken, set-up included. A finding's `step` is an index into it."""
        return tuple(self._records)

    @property
    def findings(self) -> list[Finding]:
        """Violations and smells so far. Raises HarnessError if a violation oracle could not judge."""
        judgement = self._bench.judge.traces([Trace("by hand", self.steps)])
        if doubt := next((doubt for doubt in judgement.doubts if doubt.blocking and doubt.oracle), None):
            raise HarnessError(
                f"the oracle {doubt.oracle} could not judge step {doubt.step + 1}: {doubt.message}"
            )
        return judgement.findings

    @property
    def failed(self) -> list[Finding]:
        """Violations only."""
        return [finding for finding in self.findings if finding.fails]

    def _take(self, steps: Iterable[Planned], names: Mapping[str, Any]) -> None:
        for transition in transitions(self._executor, steps, names, self._position):
            commands = {result.command for result in transition.record.calls}
            record = examine(self._executor, transition, first=not commands <= self._met)
            if record.fault or record.skipped:
                raise HarnessError(record.fault or record.skipped)
            self._records.append(record)
            self._met |= commands
            self._position = transition.after
