"""Walking scenarios side by side, and making one Run of them."""

from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

import attrs

from loopwalk.judge.judge import settled
from loopwalk.judge.repro import repro_of
from loopwalk.model.convert import ShapeError, structure, unstructure
from loopwalk.model.result import Kind
from loopwalk.model.run import Group, Run
from loopwalk.model.trace import Branch, StepRecord, Trace
from loopwalk.perturb.families import FAMILIES, series_in
from loopwalk.perturb.site import Site
from loopwalk.process import stop_all
from loopwalk.runner.bench import Bench, Stopwatch, all_cores
from loopwalk.runner.cache import ResultCache
from loopwalk.runner.confirm import times_shown
from loopwalk.runner.events import Busy, Listener, RunStarted, ScenarioEnded, StepTaken, ignore
from loopwalk.runner.keep import keep
from loopwalk.runner.selection import longest_first, perturbed_elsewhere
from loopwalk.scenario.plan import Scenario
from loopwalk.walk.caller import Caller
from loopwalk.walk.driver import Moment
from loopwalk.walk.pool import DEFAULT_MEMORY
from loopwalk.walk.probes import examine
from loopwalk.walk.script import moments

_MEMBERS_TRIED = 3


@attrs.frozen
class Options:
    perturb: tuple[str, ...] = ()  # names from FAMILIES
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
    with bench.calling(options.jobs, options.memory, share=options.share) as caller:
        return Runner(bench, caller, options, listen).run(scenarios)


def threads_for(jobs: int) -> int:
    """One more than jobs, so that the harness's own work overlaps the engine's. One job keeps its order."""
    return jobs + 1 if jobs > 1 else 1


@contextmanager
def threads(caller: Caller, count: int) -> Iterator[ThreadPoolExecutor]:
    """On any way out but the normal one, the work stops at once and no child is left."""
    with ThreadPoolExecutor(count) as executor:
        try:
            yield executor
        except BaseException:
            caller.meter.interrupted = True
            executor.shutdown(wait=False, cancel_futures=True)
            stop_all()
            raise


class Runner:
    """Several runs on one Runner share their common prefixes."""

    def __init__(self, bench: Bench, caller: Caller, options: Options, listen: Listener = ignore) -> None:
        self._bench, self._caller, self._options, self._listen = bench, caller, options, listen
        reusable = options.cache and not options.keep and not bench.extended
        self._cache = ResultCache(bench.engine if reusable else None)

    def run(self, scenarios: Sequence[Scenario], among: Sequence[Scenario] = ()) -> Run:
        """`among` is the whole selection, when this run is one part of it."""
        engine, options, meter = self._bench.engine, self._options, self._caller.meter
        stopwatch, provenance, calls_before = Stopwatch(), self._bench.provenance(), attrs.evolve(meter)
        rivals = (among or scenarios) if options.perturb else ()
        elsewhere = perturbed_elsewhere(self._caller.grammar, rivals, engine.release)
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
            threads(self._caller, count) as probers,
            threads(self._caller, count) as walkers,
        ):
            for future in [walkers.submit(walk, scenario, probers) for scenario in queue]:
                future.result()
        traces = tuple(ended[scenario.name] for scenario in scenarios if scenario.name in ended)
        judgement = self._bench.judge.traces(traces)
        findings, doubts = tuple(judgement.findings), tuple(judgement.doubts)
        totals = stopwatch.totals(meter)
        run = Run(
            "run", provenance, engine.spec, engine.loop, traces, findings, judgement.tallies, totals, doubts
        )
        reruns = self._reruns(run)
        self._cache.trim()
        spent = attrs.evolve(
            meter, calls=meter.calls - calls_before.calls, shared=meter.shared - calls_before.shared
        )
        return attrs.evolve(
            run,
            findings=tuple(settled(finding, reruns) for finding in findings),
            totals=stopwatch.totals(spent, sum(trace.reused for trace in traces)),
            reruns=reruns,
            shard=options.shard,
            interrupted=meter.interrupted,
        )

    def _trace(self, scenario: Scenario, elsewhere: frozenset[str], probers: ThreadPoolExecutor) -> Trace:
        trace = Trace(
            scenario.name, (), scenario.file.description, scenario.not_run, bool(self._options.perturb)
        )
        key = (scenario.steps, scenario.file.vars, sorted(elsewhere), self._options.perturb)
        if scenario.not_run:
            return trace
        if (known := self._cache.get("steps", key)) is not None:
            with suppress(ShapeError):
                return attrs.evolve(trace, steps=structure(known, tuple[StepRecord, ...]), reused=True)
        taken: list[Moment] = []
        pending: list[Future[StepRecord]] = []
        met: set[str] = set()
        for moment in moments(self._caller, scenario.steps, scenario.file.vars):
            names = {result.command for result in moment.record.calls}
            taken.append(moment)
            pending.append(probers.submit(self._examined, scenario.name, moment, not names <= met))
            met |= names
        records = [future.result() for future in pending]
        records = self._perturbed(taken, records, met - elsewhere, probers)
        if all(map(_settled_well, records)):
            self._cache.put(list(map(unstructure, records)), "steps", key)
        kept = str(keep(self._bench.engine, taken[-1].after.world)) if self._options.keep and taken else ""
        return attrs.evolve(trace, steps=tuple(records), kept=kept)

    def _examined(self, scenario: str, moment: Moment, first: bool) -> StepRecord:
        record = examine(self._caller, moment, first=first)
        self._listen(StepTaken(scenario, record, self._caller.meter.calls))
        return record

    def _perturbed(
        self,
        taken: list[Moment],
        records: list[StepRecord],
        commands: set[str],
        probers: ThreadPoolExecutor,
    ) -> list[StepRecord]:
        def series(family: str, indices: list[int]) -> list[tuple[int, Branch]]:
            muted: set[Hashable] = set()
            found = []
            for index in indices:
                site = Site(self._caller, self._bench.judge, records[: index + 1], taken[index], muted)
                self._listen(Busy(f"{family} for {site.result.command}", self._caller.meter.calls))
                found += [(index, attrs.evolve(one, family=family)) for one in FAMILIES[family](site)]
            return found

        families = self._options.perturb
        work = series_in(self._caller.spec, records, commands, families)
        branches: list[list[Branch]] = [[] for _ in records]
        for future in [probers.submit(series, family, indices) for family, indices in work]:
            for index, branch in future.result():
                branches[index].append(branch)
        return [
            attrs.evolve(record, branches=tuple(sorted(own, key=lambda one: families.index(one.family))))
            for record, own in zip(records, branches, strict=True)
        ]

    def _reruns(self, run: Run) -> dict[str, tuple[int, ...]]:
        def rerun(group: Group) -> None:
            """If the shortest example does not show again, another member may."""
            for finding in group.findings[:_MEMBERS_TRIED]:
                repro = repro_of(finding, run.history(finding))
                self._listen(Busy("running findings again", self._caller.meter.calls))
                if (counts := self._cache.get("rerun", repro)) is None:
                    counts = times_shown(self._caller, self._bench.judge, finding, repro)
                    if counts[1]:
                        self._cache.put(counts, "rerun", repro)
                reruns[group.id] = tuple(counts)
                if counts[0] or finding.depends_on_luck:
                    return

        reruns: dict[str, tuple[int, ...]] = {}
        failing = [
            group for group in run.groups if group.example.fails and not self._caller.meter.interrupted
        ]
        with suppress(KeyboardInterrupt), threads(self._caller, self._options.jobs) as executor:
            list(executor.map(rerun, failing))
        return dict(sorted(reruns.items()))


def _settled_well(record: StepRecord) -> bool:
    """A fault or a timeout may be the machine's doing, so it is not kept for another run."""
    calls = (*record.results, *(probe.result for probe in record.probes))
    inner = (step for branch in record.branches for step in branch.steps)
    return (
        not record.fault
        and all(call.kind is not Kind.TIMEOUT for call in calls)
        and all(map(_settled_well, inner))
    )
