"""Shrinking one scenario from start to end, within a budget."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import attrs

from loopwalk.errors import HarnessError, InputError
from loopwalk.execute.budget import BudgetTracker, Limits
from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import Stopped
from loopwalk.explore.findings import Counterexample
from loopwalk.explore.real_repro import confirmed
from loopwalk.explore.shrink import Shrinker
from loopwalk.judge.judge import Judge
from loopwalk.model.finding import Finding
from loopwalk.model.run import Run, Totals
from loopwalk.model.step import ScenarioFile
from loopwalk.model.trace import StepRecord, Trace
from loopwalk.runner.bench import Bench
from loopwalk.runner.events import Busy, Listener, Notice
from loopwalk.runner.run import Options, Runner
from loopwalk.scenario.plan import Scenario
from loopwalk.text import counted
from loopwalk.triage.lookup import has_id


class Shrunk(NamedTuple):
    example: Counterexample
    interrupted: bool


def shrunk(
    bench: Bench,
    scenario: Scenario,
    wanted: str | None,
    limits: Limits,
    listen: Listener,
    *,
    warm: bool = True,
) -> Shrunk:
    """`wanted` is an id or an oracle. By default it is what the scenario shows, or any violation."""
    bench.engine.check_may_generate("shrinking")
    with bench.calling(warm=warm) as executor:
        run = Runner(bench, executor.real(), Options(jobs=1, cache=False)).run([scenario])
        if run.interrupted:
            raise KeyboardInterrupt
        chosen = _chosen(run, scenario.name, wanted or scenario.file.shows)
        result = _shrink(executor, bench.judge, chosen, limits, listen)
        if executor.warm and executor.warm.off:
            listen(Notice(executor.warm.notice))
    return result


def _shrink(
    executor: Executor, judge: Judge, example: Counterexample, limits: Limits, listen: Listener
) -> Shrunk:
    """What a warm engine has cut counts only once real processes show it too."""
    tracker, shrinker, interrupted = (
        BudgetTracker(limits, executor.counter),
        Shrinker(executor, judge, example),
        False,
    )

    def confirm(kept: Counterexample) -> Counterexample:
        if shrinker.best is not kept and executor.was_warm:
            shrinker.best = confirmed(executor, judge, shrinker.best) or kept
        return shrinker.best

    try:
        for passes in (shrinker.first_passes(), shrinker.last_passes()):
            for shrink_pass in passes:
                listen(Busy(f"down to {size_of(shrinker.best.repro)}", executor.counter.calls))
                calls = shrinker.best.results if executor.warm and executor.warm.is_on else []
                tracker.reserve(len(calls), sum(call.seconds for call in calls))
                shrink_pass()
            example = confirm(example)
    except Stopped:
        tracker.reserve(0)
    except KeyboardInterrupt:
        interrupted = True
    with suppress(Stopped, KeyboardInterrupt):
        example = confirm(example)
    return Shrunk(example, interrupted)


def _chosen(run: Run, name: str, wanted: str | None) -> Counterexample:
    def fits(finding: Finding) -> bool:
        return (finding.oracle == wanted or has_id(finding, wanted)) if wanted else finding.fails

    findings = [finding for group in run.groups for finding in group.findings]
    if fitting := list(filter(fits, findings)):
        return Counterexample(fitting[0], tuple(run.history(fitting[0])))
    if doubt := next((doubt for doubt in run.doubts if doubt.blocking), None):
        raise HarnessError(f"{name}: it could not be walked: {doubt.message}")
    others = ", ".join(sorted({finding.oracle for finding in findings}))
    fix = f"Name one of {others} with --finding." if others else "Check the target and its release."
    raise InputError(f"{name}: it shows no {wanted or 'violation'}, so there is nothing to shrink. {fix}")


def size_of(repro: ScenarioFile) -> str:
    calls = sum(len(step.parallel or ()) + (step.run is not None) for step in repro.steps)
    return f"{counted(len(repro.steps), 'step')} with {counted(calls, 'engine call')}"


def run_of(bench: Bench, finding: Finding, history: Sequence[StepRecord]) -> Run:
    """A run of that one walk, which ends with the finding's step."""
    engine, trace = bench.engine, Trace("repro", tuple(history))
    own = attrs.evolve(finding, scenario=trace.name, step=len(history) - 1, branch=())
    return Run("run", bench.provenance(), engine.spec, engine.loop, (trace,), (own,), {}, Totals())
