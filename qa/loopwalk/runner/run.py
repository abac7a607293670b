"""Walking scenarios side by side, and making one Run of them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from functools import partial

import attrs

from loopwalk.execute.budget import BudgetTracker, Limits
from loopwalk.execute.executor import Executor
from loopwalk.model.finding import Finding
from loopwalk.model.run import Run, Totals
from loopwalk.process import stop_all
from loopwalk.runner.agenda import Agenda
from loopwalk.runner.bench import Bench, Stopwatch, all_cores, run_with
from loopwalk.runner.cache import ResultCache
from loopwalk.runner.confirm import confirmed
from loopwalk.runner.events import Listener, RunStarted, ignore
from loopwalk.runner.reruns import Reruns
from loopwalk.runner.reuse import RecordedSteps
from loopwalk.runner.scenario_work import ScenarioWork, Shared
from loopwalk.runner.selection import longest_first, perturbed_elsewhere
from loopwalk.scenario.plan import Scenario
from loopwalk.state.pool import DEFAULT_MEMORY

_SPARE_CALLS = 10  # to run again what the last perturbation finds
_CALLS_TO_CHECK = 8  # at the last step of a repro


@attrs.frozen
class Options:
    perturb: tuple[str, ...] = ()  # the names of families, or EVERY_FAMILY
    jobs: int = attrs.field(factory=all_cores)
    memory: int = DEFAULT_MEMORY
    keep: bool = False
    cache: bool = True
    share: bool = True  # false makes every call anew, to measure what sharing saves
    shard: tuple[int, int] | None = None
    limits: Limits = attrs.field(factory=Limits)


def run_scenarios(
    bench: Bench, scenarios: Sequence[Scenario], options: Options, listen: Listener = ignore
) -> Run:
    """After Ctrl-C, the Run holds what was done until then. No finding is held yet."""
    calling = bench.calling(options.jobs, options.memory, share=options.share)
    return run_with(calling, lambda executor: Runner(bench, executor, options, listen).run(scenarios))


def run_side_by_side(
    sides: Sequence[tuple[Bench, Sequence[Scenario], Listener]], options: Options, tracker: BudgetTracker
) -> list[Run]:
    """Two releases take turns on one budget, so that each gets the same work.

    Calls are left over to replay on one release what only the other showed, and to walk one of them again.
    """

    def reserve() -> int:
        old, new = (part.reruns.cases for part in parts)
        alone = sum((old | new)[case] + _CALLS_TO_CHECK for case in old.keys() ^ new.keys())
        return _SPARE_CALLS + alone + steps

    agenda = Agenda(tracker, reserve)
    with ExitStack() as stack:
        parts = []
        for bench, scenarios, listen in sides:
            executor = stack.enter_context(bench.calling(options.jobs, options.memory // len(sides)))
            parts.append(_Part(Runner(bench, executor, options, listen), agenda, scenarios))
        steps = parts[0].steps
        sides[0][2](RunStarted(sum(part.steps for part in parts)))
        return _finished(parts, agenda, options.jobs)  # one thread more would be one call more


def threads_for(jobs: int) -> int:
    """One more than jobs, so that the harness's own work overlaps the engine's. One job keeps its order."""
    return jobs + 1 if jobs > 1 else 1


@contextmanager
def threads(caller: Executor | BudgetTracker, count: int) -> Iterator[ThreadPoolExecutor]:
    """On any way out but the normal one, the work stops at once and no child is left."""
    with ThreadPoolExecutor(count) as pool:
        try:
            yield pool
        except BaseException:
            caller.counter.interrupted = True
            pool.shutdown(wait=False, cancel_futures=True)
            stop_all()
            raise


class Runner:
    """Several runs on one Runner share their common prefixes."""

    def __init__(self, bench: Bench, executor: Executor, options: Options, listen: Listener = ignore) -> None:
        self.bench, self.executor, self.options, self.listen = bench, executor, options, listen
        self.families = executor.schedule.families_named(options.perturb)
        if self.families:
            bench.engine.check_may_generate("perturbing")
        self.cache = ResultCache(None if bench.extended else bench.engine)
        self.recorded = RecordedSteps(bench, self.cache)

    def run(self, scenarios: Sequence[Scenario], among: Sequence[Scenario] = ()) -> Run:
        """`among` is the whole selection, when this run is one part of it."""
        agenda = Agenda(BudgetTracker(self.options.limits), lambda: _SPARE_CALLS)
        part = _Part(self, agenda, scenarios, among)
        self.listen(RunStarted(part.steps))
        return _finished([part], agenda, threads_for(self.options.jobs))[0]


class _Part:
    """One run, whose tasks are on an agenda that it may share with another."""

    def __init__(
        self, runner: Runner, agenda: Agenda, scenarios: Sequence[Scenario], among: Sequence[Scenario] = ()
    ) -> None:
        bench, executor, options, listen = runner.bench, runner.executor, runner.options, runner.listen
        self._runner, self._scenarios = runner, scenarios
        self._stopwatch, self._provenance = Stopwatch(), bench.provenance()
        self._before = attrs.evolve(executor.counter)
        agenda.tracker.cover(executor.counter)
        rivals = (among or scenarios) if options.perturb else ()
        elsewhere = perturbed_elsewhere(executor.grammar, rivals, bench.engine.release)
        queue = longest_first(scenarios)
        if options.shard:
            queue = queue[options.shard[0] - 1 :: options.shard[1]]
        self.steps = sum(len(scenario.steps) for scenario in queue)
        reusing = options.cache and not options.keep
        self.reruns = Reruns(executor, bench.judge, runner.cache if reusing else None, agenda, listen)
        shared = Shared(
            executor,
            bench.judge,
            runner.families,
            runner.recorded,
            self.reruns,
            agenda,
            listen,
            reusing,
            options.keep,
        )
        self._work = [
            ScenarioWork(shared, scenario, rank, elsewhere.get(scenario.name, frozenset()))
            for rank, scenario in enumerate(queue)
        ]

    def drop_contradicted(self) -> None:
        """If a new walk showed the cache to be wrong, what was taken from it is to be walked after all."""
        for work in self._work:
            work.check_cache()
        if self._runner.recorded.contradicted:
            self._work = [work.again() if work.reused else work for work in self._work]

    def judged(self) -> Run:
        bench, shard = self._runner.bench, self._runner.options.shard
        made = {work.scenario.name: work.trace() for work in self._work}
        traces = tuple(made[scenario.name] for scenario in self._scenarios if scenario.name in made)
        judgement = bench.judge.traces(traces)
        return Run(
            "run",
            self._provenance,
            bench.engine.spec,
            bench.engine.loop,
            traces,
            tuple(judgement.findings),
            judgement.tallies,
            Totals(),
            tuple(judgement.doubts),
            shard=shard,
            selection=tuple(sorted(scenario.name for scenario in self._scenarios)) if shard else None,
        )

    def confirmed(self, run: Run, pool: ThreadPoolExecutor) -> Run:
        groups, settled = run.groups, dict[int, Finding]()
        confirm = partial(confirmed, partial(self.reruns.at_end, run))
        for group, members in zip(groups, pool.map(confirm, groups), strict=True):
            settled |= dict(zip(map(id, group.findings), members, strict=True))
        findings = tuple(settled[id(finding)] for finding in run.findings)
        cut = {found.fingerprint for found in findings if not found.tries and found.case in self.reruns.cut}
        return attrs.evolve(run, findings=findings, unconfirmed=tuple(sorted(cut)))

    def closed(self, run: Run, parts: int) -> Run:
        """The clocks ran for all the parts together, so each gets its share."""
        self._runner.cache.trim()
        counter, before = self._runner.executor.counter, self._before
        spent = attrs.evolve(
            counter, calls=counter.calls - before.calls, shared=counter.shared - before.shared
        )
        totals = self._stopwatch.totals(spent, sum(trace.reused for trace in run.traces))
        clocks = {
            name: round(getattr(totals, name) / parts, 3) for name in ("seconds", "engine_cpu", "harness_cpu")
        }
        return attrs.evolve(run, totals=attrs.evolve(totals, **clocks))


def _finished(parts: Sequence[_Part], agenda: Agenda, workers: int) -> list[Run]:
    tracker, interrupted = agenda.tracker, False

    def work() -> None:
        with threads(tracker, workers) as pool:
            for future in as_completed([pool.submit(agenda.work) for _ in range(workers)]):
                future.result()
        tracker.reserve(0)

    try:
        work()
        for part in parts:
            part.drop_contradicted()
        work()
    except KeyboardInterrupt:
        interrupted = True
    runs = [part.judged() for part in parts]
    try:
        if not interrupted:
            with threads(tracker, workers) as pool:
                runs = [part.confirmed(run, pool) for part, run in zip(parts, runs, strict=True)]
    except KeyboardInterrupt:
        interrupted = True
    return [
        attrs.evolve(part.closed(run, len(parts)), interrupted=interrupted)
        for part, run in zip(parts, runs, strict=True)
    ]
