"""One exploration from start to end: scripts, breadth, sequences, and then shrinking."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count, islice
from pathlib import Path
from threading import Lock

import attrs

from loopwalk.errors import InputError
from loopwalk.explore.breadth import FIRST, Breadth, Task, in_turn
from loopwalk.explore.budget import Allowance, Budget
from loopwalk.explore.corpus import Corpus
from loopwalk.explore.field import Field
from loopwalk.explore.haul import Catch, Haul
from loopwalk.explore.shrink import Shrinker
from loopwalk.judge.captures import quiet
from loopwalk.judge.judge import settled
from loopwalk.judge.repro import scenario_from
from loopwalk.model.finding import Doubt, Finding
from loopwalk.model.run import Exploration, Run
from loopwalk.model.trace import Trace
from loopwalk.perturb.awkward import fragments, whole_values
from loopwalk.process import stop_all
from loopwalk.runner.bench import Bench, Stopwatch, run_with
from loopwalk.runner.confirm import times_shown
from loopwalk.runner.events import Busy, Listener, ignore
from loopwalk.runner.run import threads, threads_for
from loopwalk.runner.selection import longest_first
from loopwalk.scenario.plan import Planned
from loopwalk.target.engine import scratch_folder
from loopwalk.walk.caller import Caller
from loopwalk.walk.sharing import Stopped

# Shares of the budget past which a stage makes way for the next.
_SCRIPTS, _CORPUS, _BREADTH = 0.25, 0.4, 0.55
_BREADTH_TASKS_PER_ROUND = 8
_FIRST_SHAPES = 24
_IDLE_ROUNDS = 50  # with no new call, after which there is nothing left to try
_KEPT_WALKS = 40
_MOST_FAULTS = 0.1  # as a share of the steps
_SHOWN_DOUBTS = 20


def explore(bench: Bench, budget: Budget, folder: Path | None = None, listen: Listener = ignore) -> Run:
    """With `folder`, repros and the corpus are kept there. After Ctrl-C the Run holds all that was found."""
    if budget.seconds is None and budget.calls is None:
        raise InputError("an exploration needs a limit: give it a time or a number of calls")
    if not any(command.generate for command in bench.engine.spec.commands.values()):
        fix = "explore needs declared commands: add some under [commands], or let `loopwalk init` infer them"
        raise InputError(bench.engine.target.fault(("commands",), fix))
    with _hypothesis_home():
        calling = bench.calling(budget.jobs, budget.memory)
        return run_with(calling, lambda caller: _Explorer(bench, caller, budget, folder, listen).run())


class _Explorer:
    def __init__(
        self, bench: Bench, caller: Caller, budget: Budget, folder: Path | None, listen: Listener
    ) -> None:
        self._bench, self._caller, self._budget, self._listen = bench, caller, budget, listen
        self._allowance = Allowance(budget, caller.meter)
        self._haul = Haul(bench.judge, folder)
        self._field = Field(caller, bench.judge, self._haul, self._allowance, listen)
        self._corpus = Corpus(folder and folder / "corpus", (budget.seed, bench.engine.release, budget.shard))
        self._interrupted = False

    def run(self) -> Run:
        stopwatch, provenance, engine = Stopwatch(), self._bench.provenance(), self._bench.engine
        try:
            self._search()
            self._shrink()
        except KeyboardInterrupt:
            self._interrupted = True
        self._remember()
        catches = sorted(
            [*self._haul.catches.values(), *self._haul.further.values()], key=lambda catch: catch.name
        )
        return Run(
            "explore",
            provenance,
            engine.spec,
            engine.loop,
            tuple(Trace(catch.name, catch.history, catch.finding.title) for catch in catches),
            tuple(settled(_placed(catch), catch.finding.shown, catch.finding.tries) for catch in catches),
            self._haul.judgement.tallies,
            stopwatch.totals(self._caller.meter),
            self._doubts(),
            shard=self._budget.shard,
            exploration=self._summary(),
            interrupted=self._interrupted,
        )

    def _search(self) -> None:
        loader, spec = self._bench.loader(), self._caller.spec
        seeds: dict[str, Sequence[Planned]] = {name: loader.recipe("seeds", name) for name in spec.seeds}
        moves = {name: loader.recipe("moves", name) for name in spec.moves}
        breadth = Breadth(self._field, self._budget.seed)
        scripts = (partial(breadth.walk_script, one) for one in longest_first(self._bench.scenarios()))
        self._work(self._until(_SCRIPTS, scripts))
        with suppress(Stopped):
            breadth.settle(loader.recipe("setup"))
        known = (partial(breadth.replay, steps) for steps in self._corpus.walks(loader))
        self._work(self._until(_CORPUS, self._own(known)))
        shapes = self._own(breadth.shapes(seeds))
        first = in_turn(self._own(breadth.commands(FIRST)), islice(shapes, _FIRST_SHAPES), ratio=6)
        self._work(self._until(_BREADTH, first))
        if self._field.scripted:
            later = in_turn(in_turn(first, self._own(breadth.later()), ratio=2), shapes, ratio=20)
            self._work(in_turn(later, self._sequences(moves), ratio=_BREADTH_TASKS_PER_ROUND))

    def _sequences(self, moves: Mapping[str, Sequence[Planned]]) -> Iterator[Task]:
        from loopwalk.explore.machine import walk_sequences

        idle = calls = 0
        for number in count():
            before, calls = calls, self._caller.meter.calls
            idle = idle + 1 if calls == before else 0
            if idle > _IDLE_ROUNDS:
                return
            yield partial(
                walk_sequences, self._field, moves, f"{self._budget.seed} {self._budget.shard} {number}"
            )

    def _shrink(self) -> None:
        """Pass by pass over all findings, so that each gets the first passes before any gets the last."""
        self._allowance.keep_back(0)
        haul = self._haul
        self._work(partial(self._rerun, catch) for catch in (*haul.violations, *haul.further.values()))
        smells = [catch for catch in haul.catches.values() if not catch.finding.fails]
        self._shrink_all(haul.violations, smells)
        self._shrink_all(list(haul.further.values()), [])

    def _shrink_all(self, violations: Sequence[Catch], smells: Sequence[Catch]) -> None:
        shrinkers = [Shrinker(self._caller, self._bench.judge, catch) for catch in (*violations, *smells)]
        for number, passes in enumerate(zip(*(one.passes() for one in shrinkers), strict=True)):
            wanted = len(violations) if number else len(shrinkers)  # smells get only the first pass
            self._work(
                partial(self._shrink_once, *pair) for pair in zip(shrinkers[:wanted], passes, strict=False)
            )

    def _shrink_once(self, shrinker: Shrinker, one_pass: Task) -> None:
        before = shrinker.best
        self._listen(Busy(f"shrinking {before.name}", self._caller.meter.calls))
        try:
            one_pass()
        finally:
            if shrinker.best is not before:
                self._haul.keep(shrinker.best)

    def _rerun(self, catch: Catch) -> None:
        self._listen(Busy("running findings again", self._caller.meter.calls))
        shown, tries = times_shown(self._caller, self._bench.judge, catch.finding, catch.repro)
        self._haul.keep(attrs.evolve(catch, finding=attrs.evolve(catch.finding, shown=shown, tries=tries)))

    def _work(self, tasks: Iterable[Task]) -> None:
        pending, lock, jobs = iter(tasks), Lock(), self._budget.jobs

        def worker() -> None:
            with suppress(Stopped):
                while not self._allowance.exhausted:
                    with lock:
                        task = next(pending, None)
                    if task is None:
                        return
                    task()

        workers = threads_for(jobs)
        with threads(self._caller, workers) as executor:
            futures = [executor.submit(worker) for _ in range(workers)]
            # A call that hangs must not outlast the budget.
            if wait(futures, min(max(self._allowance.end - time.monotonic(), 0) + 1, 1e6)).not_done:
                self._caller.meter.interrupted = True
                stop_all()
            for future in futures:
                future.result()

    def _until(self, share: float, tasks: Iterable[Task]) -> Iterator[Task]:
        pending = iter(tasks)
        while self._allowance.spent < share and (task := next(pending, None)):
            yield task

    def _own(self, tasks: Iterable[Task]) -> Iterator[Task]:
        index, total = self._budget.shard or (1, 1)
        return (task for number, task in enumerate(tasks) if number % total == index - 1)

    def _remember(self) -> None:
        for catch in self._haul.violations:
            self._corpus.add(catch.repro)
        for trail in self._field.novel[-_KEPT_WALKS:]:
            steps = {at: quiet(record.step) for at, record in enumerate(trail.history) if record.needed_later}
            self._corpus.add(scenario_from(trail.history, steps))
        self._corpus.trim()

    def _doubts(self) -> tuple[Doubt, ...]:
        """A generated step that cannot be taken is no matter, but many of them point at the machine."""
        doubts = self._haul.judgement.doubts
        ailing = sum(not one.oracle for one in doubts) > _MOST_FAULTS * self._field.actions
        distinct = {(one.oracle, one.message): one for one in doubts}.values()
        graded = [one if one.oracle else attrs.evolve(one, blocking=ailing) for one in distinct]
        return tuple(sorted(graded, key=lambda one: not one.blocking)[:_SHOWN_DOUBTS])

    def _summary(self) -> Exploration:
        field, spec, commands = self._field, self._caller.spec, self._field.generator.commands
        kinds = [spec.type_of(name, slot) for name in commands for slot in self._caller.grammar.slots(name)]
        classes = {
            name for kind in kinds for name in (*fragments(kind, spec.state.words), *whole_values(kind, "1"))
        }
        coverable = {
            *(f"value {name}" for name in classes),
            *(f"mutation {one}" for one in self._caller.mutations if spec.files),
        }
        never = tuple(name for name in commands if name not in field.succeeded)
        reached = (
            *(f"command {name}" for name in commands if name not in never),
            *sorted(coverable & field.tried),
        )
        return Exploration(
            seed=self._budget.seed,
            actions=field.actions,
            covered=len(reached),
            coverable=len(commands) + len(coverable),
            corpus=len(self._corpus),
            never_succeeded=never,
            curve=self._haul.curve,
            reached=reached,
            untested=self._untested(),
        )

    def _untested(self) -> str:
        """The set-up runs before every walk, so that it works says nothing of the other writes."""
        field, spec = self._field, self._caller.spec
        writes = {name for name in field.generator.writes if spec.commands[name].effect != "dry-run"}
        setup = {self._caller.grammar.match(step.run).name for step in spec.setup if step.run is not None}
        if writes := writes - setup:
            return "" if writes & field.wrote else "no write ever succeeded"
        commands = set(field.generator.commands)
        return "" if (commands - setup or commands) & field.succeeded else "no call ever succeeded"


def _placed(catch: Catch) -> Finding:
    steps = len(catch.repro.steps)
    repro = str(catch.path.absolute()) if catch.path else None
    return attrs.evolve(
        catch.finding, scenario=catch.name, step=len(catch.history) - 1, length=steps, repro=repro
    )


@contextmanager
def _hypothesis_home() -> Iterator[None]:
    """Hypothesis would otherwise leave a folder in the user's project."""
    from hypothesis.configuration import set_hypothesis_home_dir

    set_hypothesis_home_dir(scratch_folder() / "hypothesis")
    try:
        yield
    finally:
        set_hypothesis_home_dir(None)
