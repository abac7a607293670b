"""Walking scenarios side by side, and making one Run of them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Finding
from loopwalk.model.run import Run
from loopwalk.model.schedule import Family
from loopwalk.model.trace import Branch, StepRecord, Trace
from loopwalk.perturb.plan import branches_of, series_in
from loopwalk.perturb.point import PerturbationPoint
from loopwalk.process import stop_all
from loopwalk.runner.bench import Bench, Stopwatch, all_cores, run_with
from loopwalk.runner.cache import ResultCache
from loopwalk.runner.confirm import confirmed, times_shown
from loopwalk.runner.events import Busy, Listener, RunStarted, ScenarioEnded, StepTaken, ignore
from loopwalk.runner.keep import keep
from loopwalk.runner.reuse import RecordedSteps
from loopwalk.runner.selection import longest_first, perturbed_elsewhere
from loopwalk.scenario.plan import Scenario
from loopwalk.state.pool import DEFAULT_MEMORY
from loopwalk.walk.driver import Transition, WalkState
from loopwalk.walk.probes import examine
from loopwalk.walk.script import transitions


@attrs.frozen
class Options:
    perturb: tuple[str, ...] = ()  # the names of families, or EVERY_FAMILY
    jobs: int = attrs.field(factory=all_cores)
    memory: int = DEFAULT_MEMORY
    keep: bool = False
    cache: bool = True
    share: bool = True  # false makes every call anew, to measure what sharing saves
    shard: tuple[int, int] | None = None


def run_scenarios(
    bench: Bench, scenarios: Sequence[Scenario], options: Options, listen: Listener = ignore
) -> Run:
    """After Ctrl-C, the Run holds the scenarios that had ended. No finding is held yet."""
    calling = bench.calling(options.jobs, options.memory, share=options.share)
    return run_with(calling, lambda executor: Runner(bench, executor, options, listen).run(scenarios))


def threads_for(jobs: int) -> int:
    """One more than jobs, so that the harness's own work overlaps the engine's. One job keeps its order."""
    return jobs + 1 if jobs > 1 else 1


@contextmanager
def threads(executor: Executor, count: int) -> Iterator[ThreadPoolExecutor]:
    """On any way out but the normal one, the work stops at once and no child is left."""
    with ThreadPoolExecutor(count) as pool:
        try:
            yield pool
        except BaseException:
            executor.counter.interrupted = True
            pool.shutdown(wait=False, cancel_futures=True)
            stop_all()
            raise


class Runner:
    """Several runs on one Runner share their common prefixes."""

    def __init__(self, bench: Bench, executor: Executor, options: Options, listen: Listener = ignore) -> None:
        self._bench, self._executor, self._options, self._listen = bench, executor, options, listen
        self._families = executor.schedule.families_named(options.perturb)
        if self._families:
            bench.engine.check_may_generate("perturbing")
        self._reusing = options.cache and not options.keep
        self._cache = ResultCache(None if bench.extended else bench.engine)
        self._recorded = RecordedSteps(bench, self._cache)

    def run(self, scenarios: Sequence[Scenario], among: Sequence[Scenario] = ()) -> Run:
        """`among` is the whole selection, when this run is one part of it."""
        engine, options, counter = self._bench.engine, self._options, self._executor.counter
        stopwatch, provenance, calls_before = Stopwatch(), self._bench.provenance(), attrs.evolve(counter)
        rivals = (among or scenarios) if options.perturb else ()
        elsewhere = perturbed_elsewhere(self._executor.grammar, rivals, engine.release)
        queue = longest_first(scenarios)
        if options.shard:
            queue = queue[options.shard[0] - 1 :: options.shard[1]]
        self._listen(RunStarted(sum(len(scenario.steps) for scenario in queue)))
        ended: dict[str, Trace] = {}

        def walk(scenario: Scenario, probers: ThreadPoolExecutor) -> None:
            ended[scenario.name] = self._trace(scenario, elsewhere.get(scenario.name, frozenset()), probers)
            self._listen(ScenarioEnded(ended[scenario.name]))

        count = threads_for(options.jobs)
        with (
            suppress(KeyboardInterrupt),
            threads(self._executor, count) as probers,
            threads(self._executor, count) as walkers,
        ):
            for future in [walkers.submit(walk, scenario, probers) for scenario in queue]:
                future.result()
            reused = [
                scenario for scenario in queue if ended[scenario.name].reused and self._recorded.contradicted
            ]
            for future in [walkers.submit(walk, scenario, probers) for scenario in reused]:
                future.result()
        traces = tuple(ended[scenario.name] for scenario in scenarios if scenario.name in ended)
        judgement = self._bench.judge.traces(traces)
        findings, doubts = tuple(judgement.findings), tuple(judgement.doubts)
        totals = stopwatch.totals(counter)
        run = Run(
            "run", provenance, engine.spec, engine.loop, traces, findings, judgement.tallies, totals, doubts
        )
        findings = self._confirmed(run)
        self._cache.trim()
        spent = attrs.evolve(
            counter, calls=counter.calls - calls_before.calls, shared=counter.shared - calls_before.shared
        )
        return attrs.evolve(
            run,
            findings=findings,
            totals=stopwatch.totals(spent, sum(trace.reused for trace in traces)),
            shard=options.shard,
            selection=tuple(sorted(scenario.name for scenario in scenarios)) if options.shard else None,
            interrupted=counter.interrupted,
        )

    def _trace(self, scenario: Scenario, elsewhere: frozenset[str], probers: ThreadPoolExecutor) -> Trace:
        trace = Trace(
            scenario.name, (), scenario.file.description, scenario.not_run, bool(self._options.perturb)
        )
        if scenario.not_run:
            return trace
        families = self._families
        variant = (sorted(elsewhere), [family.name for family in families])
        varying = [family for family in families if not family.deterministic]
        known = self._recorded.get(scenario, variant) if self._reusing else None
        tried = {branch.family for record in known or () for branch in record.branches}
        if known and not any(family.name in tried for family in varying):
            return attrs.evolve(trace, steps=known, reused=True)
        start = WalkState(self._executor.pool.reserve() if self._options.keep else self._executor.start)
        walked: Iterable[Transition] = transitions(self._executor, scenario.steps, scenario.file.vars, start)
        # A nondeterministic family that missed proves nothing, so only the other branches are reused.
        walked = list(walked) if known else walked
        if known and self._recorded.fits(known, [transition.record for transition in walked]):
            taken, records = list(walked), list(known)
            families = varying
        else:
            taken, records = self._with_probes(scenario.name, walked, probers)
        commands = {result.command for record in records for result in record.calls}
        records = self._perturbed(taken, records, commands - elsewhere, families, probers)
        self._recorded.check(scenario, variant, records)
        if self._reusing:
            self._recorded.put(scenario, variant, records)
        kept = str(keep(self._executor, taken[-1].after.world)) if self._options.keep and taken else ""
        return attrs.evolve(trace, steps=tuple(records), kept=kept)

    def _with_probes(
        self, scenario: str, walked: Iterable[Transition], probers: ThreadPoolExecutor
    ) -> tuple[list[Transition], list[StepRecord]]:
        taken: list[Transition] = []
        pending: list[Future[StepRecord]] = []
        met: set[str] = set()
        for transition in walked:
            names = {result.command for result in transition.record.calls}
            taken.append(transition)
            pending.append(probers.submit(self._examined, scenario, transition, not names <= met))
            met |= names
        return taken, [future.result() for future in pending]

    def _examined(self, scenario: str, transition: Transition, first: bool) -> StepRecord:
        record = examine(self._executor, transition, first=first)
        self._listen(StepTaken(scenario, record, self._executor.counter.calls))
        return record

    def _perturbed(
        self,
        taken: list[Transition],
        records: list[StepRecord],
        commands: set[str],
        families: Sequence[Family],
        probers: ThreadPoolExecutor,
    ) -> list[StepRecord]:
        def series(family: Family, indices: list[int]) -> list[tuple[int, Branch]]:
            muted: set[Hashable] = set()
            found = []
            for index in indices:
                point = PerturbationPoint(
                    self._executor, self._bench.judge, records[: index + 1], taken[index], muted
                )
                self._listen(Busy(f"{family.name} for {point.result.command}", self._executor.counter.calls))
                found += [(index, branch) for branch in branches_of(family, point)]
            return found

        order, anew = [family.name for family in self._families], {family.name for family in families}
        work = series_in(self._executor.spec, records, commands, families)
        branches = [[branch for branch in record.branches if branch.family not in anew] for record in records]
        for future in [probers.submit(series, family, indices) for family, indices in work]:
            for index, branch in future.result():
                branches[index].append(branch)
        return [
            attrs.evolve(record, branches=tuple(sorted(own, key=lambda branch: order.index(branch.family))))
            for record, own in zip(records, branches, strict=True)
        ]

    def _confirmed(self, run: Run) -> tuple[Finding, ...]:
        reused = {trace.name for trace in run.traces if trace.reused}

        def rerun(finding: Finding) -> tuple[int, int]:
            """A scenario from the cache brings along the rerun that was made with it."""
            repro = repro_of(finding, run.history(finding))
            self._listen(Busy("running findings again", self._executor.counter.calls))
            if finding.scenario in reused and (known := self._cache.get(repro)):
                return known[0], known[1]
            shown, tries = times_shown(self._executor, self._bench.judge, finding, repro)
            if shown and self._reusing and not finding.intermittent:
                self._cache.put([shown, tries], repro)
            return shown, tries

        settled: dict[int, Finding] = {}
        groups = [] if self._executor.counter.interrupted else run.groups
        with suppress(KeyboardInterrupt), threads(self._executor, self._options.jobs) as pool:
            for group, findings in zip(groups, pool.map(partial(confirmed, rerun), groups), strict=True):
                settled |= dict(zip(map(id, group.findings), findings, strict=True))
        return tuple(settled.get(id(finding), finding) for finding in run.findings)
