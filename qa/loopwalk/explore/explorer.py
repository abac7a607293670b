"""One exploration from start to end: scenarios, the sweep, sequences, and then shrinking."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from statistics import fmean
from threading import Lock
from typing import TypeVar

import attrs

from loopwalk.errors import InputError
from loopwalk.execute.budget import BudgetTracker
from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import Stopped
from loopwalk.explore.budget import Budget
from loopwalk.explore.corpus import Corpus
from loopwalk.explore.findings import Counterexample, FindingStore
from loopwalk.explore.real_repro import confirmed, when_met
from loopwalk.explore.search_state import SearchState, option_name
from loopwalk.explore.shrink import Experience, Shrinker
from loopwalk.explore.shrink.order import Round, batches
from loopwalk.explore.sweep import Sweep, Task, in_turn
from loopwalk.judge.captures import without_checks
from loopwalk.judge.judge import demote_unconfirmed
from loopwalk.judge.repro import scenario_from
from loopwalk.model.finding import Doubt, Finding
from loopwalk.model.result import RunResult
from loopwalk.model.run import Exploration, Run
from loopwalk.model.trace import StepRecord, Trace
from loopwalk.perturb.edge_values import classes_of
from loopwalk.runner.bench import Bench, Stopwatch, run_with
from loopwalk.runner.confirm import times_shown
from loopwalk.runner.events import Busy, Listener, ignore
from loopwalk.runner.run import threads, threads_for
from loopwalk.runner.selection import longest_first
from loopwalk.scenario.plan import Planned
from loopwalk.target.blocks import NotJudged
from loopwalk.text import counted

T = TypeVar("T")

# Shares of the budget past which a stage makes way for the next.
_REPROS, _CORPUS, _SWEEP = 0.15, 0.4, 0.55
# Shares of the budget that a stage may take, wherever it starts.
_SCRIPTS_SHARE, _EARLY_SHARE = 0.25, 0.12
_SWEEP_TASKS_PER_ROUND = 8
_FIRST_SHAPES = 24
_IDLE_ROUNDS = 50  # with no new call, after which there is nothing left to try
_KEPT_WALKS = 40
_MOST_HARNESS_FAILURES = 0.1  # as a share of the steps
_SHOWN_DOUBTS = 20


def explore(bench: Bench, budget: Budget, folder: Path | None = None, listen: Listener = ignore) -> Run:
    """With `folder`, repros and the corpus are kept there. After Ctrl-C the Run holds all that was found."""
    if budget.seconds is None and budget.calls is None:
        raise InputError("an exploration needs a limit: give it a time or a number of calls")
    check_explorable(bench)
    calling = bench.calling(budget.jobs, budget.memory, warm=budget.warm)
    return run_with(calling, lambda executor: Explorer(bench, executor, budget, folder, listen).run())


def check_explorable(bench: Bench) -> None:
    bench.engine.check_may_generate("exploring")
    if not any(command.generate for command in bench.engine.spec.commands.values()):
        fix = "explore needs declared commands: add some under [commands], or let `loopwalk init` infer them"
        raise InputError(bench.engine.target.error(("commands",), fix))


class Explorer:
    def __init__(
        self,
        bench: Bench,
        executor: Executor,
        budget: Budget,
        folder: Path | None,
        listen: Listener,
        other: Executor | None = None,
    ) -> None:
        """`other` is a release on which the findings will be replayed."""
        self._other, self._experience = other, Experience()
        self._bench, self._executor, self._budget, self._listen = bench, executor, budget, listen
        self._tracker = BudgetTracker(budget, executor.counter)
        confirm = partial(
            when_met, attrs.evolve(executor, counter=self._tracker.early), bench.judge, self._experience
        )
        self._store = FindingStore(bench.judge, folder, confirm, listen)
        self._search_state = SearchState(executor, bench.judge, self._store, self._tracker, listen)
        self._sweep = Sweep(self._search_state, budget.seed)
        self._corpus = Corpus(folder and folder / "corpus", (budget.seed, bench.engine.release, budget.shard))
        self._unconfirmed: dict[Shrinker, list[RunResult]] = {}  # shrunk by warm calls alone
        self._unreplayed: dict[int, Sequence[Planned]] = {}  # repros of the corpus
        self._interrupted = False

    def run(self, walks: list[Sequence[StepRecord]] | None = None) -> Run:
        """Each walk that it makes is added to `walks`."""
        self._search_state.walks = walks
        stopwatch, provenance, engine = Stopwatch(), self._bench.provenance(), self._bench.engine
        try:
            self._search()
            self._shrink()
        except KeyboardInterrupt:
            self._interrupted = True
        if self._executor.warm:
            self._executor.warm.close()
        self._save_corpus()
        examples = sorted(
            [*self._store.examples.values(), *self._store.further.values()], key=lambda example: example.name
        )
        return Run(
            "explore",
            provenance,
            engine.spec,
            engine.loop,
            tuple(Trace(example.name, example.history, example.finding.title) for example in examples),
            tuple(
                demote_unconfirmed(_reported(example), example.finding.shown, example.finding.tries)
                for example in examples
            ),
            self._store.judgement.tallies,
            stopwatch.totals(self._executor.counter),
            self._doubts(),
            shard=self._budget.shard,
            exploration=self._summary(),
            interrupted=self._interrupted,
        )

    def _search(self) -> None:
        loader, spec = self._bench.loader(), self._executor.spec
        seeds: dict[str, Sequence[Planned]] = {name: loader.recipe("seeds", name) for name in spec.seeds}
        moves = {name: loader.recipe("moves", name) for name in spec.moves}
        sweep = self._sweep
        scripts = (
            partial(sweep.walk_script, scenario) for scenario in longest_first(self._bench.scenarios())
        )
        self._unreplayed = dict(enumerate(self._in_shard(self._corpus.repros(loader))))
        repros = iter([partial(self._replay, number) for number in self._unreplayed])
        self._work(self._until(_REPROS, repros))
        self._work(self._until(self._tracker.spent + _SCRIPTS_SHARE, scripts))
        with suppress(Stopped):
            sweep.collect_starts(loader.recipe("setup"))
        known = (partial(sweep.replay, steps) for steps in self._corpus.other_walks(loader))
        self._work(self._until(_CORPUS, chain(repros, self._in_shard(known))))
        self._work(self._until(self._tracker.spent + _EARLY_SHARE, self._in_shard(sweep.with_early_share())))
        shapes = self._in_shard(sweep.shapes(seeds))
        first = in_turn(self._in_shard(sweep.early()), islice(shapes, _FIRST_SHAPES), ratio=6)
        self._work(self._until(_SWEEP, first))
        if self._search_state.scripted:
            later = in_turn(in_turn(first, self._in_shard(sweep.later()), ratio=2), shapes, ratio=20)
            self._work(in_turn(later, self._sequences(moves), ratio=_SWEEP_TASKS_PER_ROUND))

    def _replay(self, number: int) -> None:
        self._sweep.replay(self._unreplayed[number])
        del self._unreplayed[number]

    def _sequences(self, moves: Mapping[str, Sequence[Planned]]) -> Iterator[Task]:
        from loopwalk.explore.machine import walk_sequences

        idle = calls = 0
        for number in count():
            before, calls = calls, self._executor.counter.calls
            idle = idle + 1 if calls == before else 0
            if idle > _IDLE_ROUNDS:
                return
            yield partial(
                walk_sequences,
                self._search_state,
                moves,
                f"{self._budget.seed} {self._budget.shard} {number}",
            )

    def _shrink(self) -> None:
        self._tracker.reserve(0)
        store = self._store
        with self._tracker.overdrawn():
            self._work(partial(store.settle, met) for met in list(store.pending))
        self._tracker.early.calls = 0  # what is reserved from here on is for other work
        violations = (*store.violations, *store.further.values())
        self._work(partial(self._rerun, example) for example in violations if not example.finding.tries)
        smells = [example for example in store.examples.values() if not example.finding.fails]
        for batch in batches(*map(self._shrinkers, (store.violations, smells, list(store.further.values())))):
            self._shrink_batch(batch)

    def _shrink_batch(self, batch: Sequence[Round]) -> None:
        """One round ends before the next starts. Real processes then confirm what was cut."""
        for turns in batch:
            self._work(partial(self._shrink_once, shrinker, passes) for shrinker, passes in turns)
        self._tracker.reserve(0)
        self._work(partial(self._keep_if_real, shrinker.best) for shrinker in self._unconfirmed)
        self._unconfirmed.clear()

    def _shrinkers(self, examples: Sequence[Counterexample]) -> list[Shrinker]:
        return [
            Shrinker(self._executor, self._bench.judge, example, self._experience, self._other)
            for example in examples
        ]

    def _shrink_once(self, shrinker: Shrinker, passes: Sequence[Task]) -> None:
        before = shrinker.best
        self._listen(Busy(f"shrinking {before.name}", self._executor.counter.calls))
        try:
            for run_pass in passes:
                run_pass()
        finally:
            if shrinker.best is not before and self._executor.was_warm:
                self._unconfirmed[shrinker] = shrinker.best.results
                calls = sum(map(len, list(self._unconfirmed.values())))
                self._tracker.reserve(calls, calls * self._real_seconds() / self._budget.jobs)
            elif shrinker.best is not before:
                self._store.keep(shrinker.best)

    def _real_seconds(self) -> float:
        """What a call takes, going by those in the repros that are confirmed."""
        examples = list(self._store.examples.values())
        return fmean([call.seconds for example in examples for call in example.results] or [0])

    def _keep_if_real(self, example: Counterexample) -> None:
        """Otherwise the longer repro stays."""
        self._listen(Busy(f"confirming {example.name}", self._executor.counter.calls))
        if real := confirmed(self._executor, self._bench.judge, example):
            self._store.keep(real)

    def _rerun(self, example: Counterexample) -> None:
        self._listen(Busy("running findings again", self._executor.counter.calls))
        shown, tries = times_shown(self._executor.real(), self._bench.judge, example.finding, example.repro)
        self._store.keep(
            attrs.evolve(example, finding=attrs.evolve(example.finding, shown=shown, tries=tries))
        )

    def _work(self, tasks: Iterable[Task]) -> None:
        pending, lock, jobs = iter(tasks), Lock(), self._budget.jobs

        def worker() -> None:
            with suppress(Stopped):
                while not self._tracker.exhausted:
                    with lock:
                        task = next(pending, None)
                    if task is None:
                        return
                    with suppress(NotJudged):  # the executor has noted it
                        task()

        workers = threads_for(jobs)
        with threads(self._executor, workers) as pool:
            for future in [pool.submit(worker) for _ in range(workers)]:
                future.result()

    def _until(self, share: float, tasks: Iterable[Task]) -> Iterator[Task]:
        pending = iter(tasks)
        while self._tracker.spent < share and (task := next(pending, None)):
            yield task

    def _in_shard(self, items: Iterable[T]) -> Iterator[T]:
        index, total = self._budget.shard or (1, 1)
        return (item for number, item in enumerate(items) if number % total == index - 1)

    def _save_corpus(self) -> None:
        for example in self._store.violations:
            self._corpus.add(example.repro)
        for prefix in self._search_state.novel[-_KEPT_WALKS:]:
            steps = {
                index: without_checks(record.step)
                for index, record in enumerate(prefix.history)
                if record.needed_later
            }
            self._corpus.add(scenario_from(prefix.history, steps))
        self._corpus.trim()

    def _doubts(self) -> tuple[Doubt, ...]:
        """A few generated steps that cannot be taken are harmless. Many mean that the machine is at fault."""
        doubts, blocks = self._store.judgement.doubts, self._executor.blocks
        failures = max(sum(not doubt.oracle for doubt in doubts), len(blocks))
        too_many = failures > _MOST_HARNESS_FAILURES * self._search_state.actions
        grave = {block.message for block in blocks if block.blocking}
        graded = [
            doubt if doubt.oracle else attrs.evolve(doubt, blocking=too_many or doubt.message in grave)
            for doubt in {(doubt.oracle, doubt.message): doubt for doubt in (*blocks, *doubts)}.values()
        ]
        graded += self._not_confirmed()
        if self._unreplayed:
            left = counted(len(self._unreplayed), "repro")
            graded.insert(
                0, Doubt("", 0, f"the run did not replay {left} from earlier runs, which may still fail")
            )
        return tuple(sorted(graded, key=lambda doubt: not doubt.blocking)[:_SHOWN_DOUBTS])

    def _not_confirmed(self) -> Iterator[Doubt]:
        """Real processes have the last word. Where they had no turn, a violation may be true."""
        store, failed = self._store, {example.finding.group for example in self._store.violations}
        for example, _ in store.pending.values():
            if (finding := example.finding).fails and finding.group not in failed:
                message = f"the run ended before real processes could confirm it: {finding.title}"
                yield Doubt("", 0, message, finding.oracle, blocking=True)
        for finding, *_ in store.refuted.values():
            if finding.group not in store.examples:
                yield Doubt("", 0, f"real processes did not show it again: {finding.title}", finding.oracle)

    def _summary(self) -> Exploration:
        search, spec, commands = (
            self._search_state,
            self._executor.spec,
            self._search_state.generator.commands,
        )
        kinds = [spec.type_of(name, slot) for name in commands for slot in self._executor.grammar.slots(name)]
        classes = {name for kind in kinds for name in classes_of(kind, spec.state.words)}
        coverable = {
            *(f"value {name}" for name in classes),
            *(f"mutation {name}" for name in self._executor.mutations if spec.files),
        }
        options = {
            option_name(name, shlex.split(option))
            for name in commands
            for option in spec.commands[name].options
        }
        never = tuple(name for name in commands if not search.counts.commands[name].answered)
        reached = (
            *(f"command {name}" for name in commands if name not in never),
            *sorted(coverable & search.tried),
        )
        return Exploration(
            seed=self._budget.seed,
            actions=search.actions,
            covered=len(reached),
            coverable=len(commands) + len(coverable),
            corpus=len(self._corpus),
            never_succeeded=never,
            curve=self._store.curve,
            reached=reached,
            unreached=(
                *self._sweep.untried(),
                *sorted(options - search.tried),
                *sorted({f"value {name}" for name in classes} - search.tried),
            ),
            commands=search.counts.commands,
            mutations=search.counts.mutations,
            untested=self._untested(),
            not_warm=self._executor.warm.off if self._executor.warm else "",
        )

    def _untested(self) -> str:
        """The set-up runs before every walk, so its success is no evidence about the other writes."""
        search, spec = self._search_state, self._executor.spec
        writes = {name for name in search.generator.writes if spec.commands[name].effect != "dry-run"}
        setup = {
            self._executor.grammar.match(*step.invocations).name
            for step in spec.setup
            if step.run is not None
        }
        if writes := writes - setup:
            return "" if writes & search.wrote else "no write ever succeeded"
        commands = set(search.generator.commands)
        return "" if (commands - setup or commands) & search.succeeded else "no call ever succeeded"


def _reported(example: Counterexample) -> Finding:
    steps = len(example.repro.steps)
    repro = str(example.path.absolute()) if example.path else None
    return attrs.evolve(
        example.finding, scenario=example.name, step=len(example.history) - 1, length=steps, repro=repro
    )
