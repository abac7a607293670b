"""The one Runner of a pytest process, opened when the first item needs it."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import pytest

from loopwalk.model.run import Run
from loopwalk.model.schedule import EVERY_FAMILY
from loopwalk.runner.bench import Bench, all_cores
from loopwalk.runner.run import Options, Runner
from loopwalk.runner.settings import RunSettings
from loopwalk.triage.baseline import held


class Walker:
    def __init__(self, config: pytest.Config, settings: RunSettings, selected: Sequence[Path]) -> None:
        """Installs the engine if need be, and checks every selected scenario."""
        self._settings, self._baseline = settings, not config.getoption("--loopwalk-no-baseline")
        local = config.getoption("--loopwalk-engine")
        self._bench = Bench.open(
            settings.target or ".", local and config.invocation_params.dir / local, contain=settings.contain
        )
        self._scenarios = dict(zip(selected, self._bench.loader().load(selected), strict=True))
        workers = getattr(config, "workerinput", {}).get("workercount", 1)
        options = Options(
            perturb=(EVERY_FAMILY,) if settings.perturb or config.getoption("--loopwalk-perturb") else (),
            jobs=max(1, all_cores() // workers),
            memory=settings.memory_mib * 2**20 // workers,
            cache=not config.getoption("--loopwalk-no-cache"),
        )
        stack = ExitStack()
        config.add_cleanup(stack.close)
        executor = stack.enter_context(self._bench.calling(options.jobs, options.memory))
        self._runner = Runner(self._bench, executor, options)

    def walk(self, path: Path) -> Run:
        return self._held(self._runner.run([self._scenarios[path]], among=list(self._scenarios.values())))

    def explore(self) -> Run:
        from loopwalk.explore import Budget, explore

        budget = Budget(calls=self._settings.explore_calls, seed=self._settings.explore_seed, jobs=1)
        return self._held(explore(self._bench, budget))

    def _held(self, run: Run) -> Run:
        return held(run, self._bench.engine.target) if self._baseline else run
