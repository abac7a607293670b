"""loopwalk shrink"""

from contextlib import suppress
from pathlib import Path

import click

from loopwalk.cli.options import budget_options, contain_option, engine_option, warm_option
from loopwalk.cli.progress import progress
from loopwalk.errors import Exit, HarnessError, InputError
from loopwalk.execute.budget import BudgetTracker, Limits
from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import Stopped
from loopwalk.explore.findings import Counterexample
from loopwalk.explore.real_repro import confirmed, results_in
from loopwalk.explore.shrink import Shrinker
from loopwalk.judge.judge import Judge
from loopwalk.model.finding import Finding
from loopwalk.model.run import Run
from loopwalk.model.step import ScenarioFile
from loopwalk.runner.bench import Bench
from loopwalk.runner.events import Busy, Listener, Notice
from loopwalk.runner.run import Options, Runner
from loopwalk.scenario.write import scenario_text
from loopwalk.storage import write_atomic
from loopwalk.text import counted, one_line
from loopwalk.triage.lookup import has_id
from loopwalk.triage.replay import scenario_of
from loopwalk.triage.resolve import resolve_repro


@click.command()
@click.argument("what", metavar="FILE|FINGERPRINT")
@click.option("--target", help="By default, the one that the file came from, or the configured one.")
@click.option("--finding", metavar="ID", help="A fingerprint, group or oracle, when it shows several.")
@click.option(
    "--out", type=click.Path(path_type=Path, dir_okay=False), help="By default, NAME.min.toml beside it."
)
@budget_options(usual_time="5m")
@engine_option
@contain_option
@warm_option
def command(
    what: str,
    target: str | None,
    finding: str | None,
    out: Path | None,
    seconds: float,
    calls: int | None,
    engine: Path | None,
    contain: bool,
    warm: bool,
) -> Exit:
    """Cut a failing scenario down to the steps, lines and arguments that its finding needs.

    FILE is left as it is. After Ctrl-C, the smallest so far is written.
    """
    with progress() as listen:
        resolved = resolve_repro(what, target)
        build = resolved.build(engine)
        bench = Bench.open(build.target, build.engine, listen, contain=contain)
        bench.engine.check_may_generate("shrinking")
        scenario = scenario_of(bench, resolved.repro)
        bench.advise(listen)
        with bench.calling(warm=warm) as executor:
            run = Runner(bench, executor.real(), Options(jobs=1, cache=False)).run([scenario])
            if run.interrupted:
                raise KeyboardInterrupt
            chosen = _chosen(run, what, finding or scenario.file.shows)
            best, status = _shrink(executor, bench.judge, chosen, Limits(seconds, calls), listen)
            if executor.warm and executor.warm.off:
                listen(Notice(executor.warm.notice))
    path = _write(best.repro, Path(what), out)
    click.echo(f"{best.finding.oracle}: {one_line(best.finding.title)}")
    sizes = f"From {counted(len(scenario.steps), 'step')} to {_size(best.repro)}"
    click.echo(f"{sizes}: {one_line(str(path), 999)}")
    return status


def _shrink(
    executor: Executor, judge: Judge, example: Counterexample, limits: Limits, listen: Listener
) -> tuple[Counterexample, Exit]:
    """What a warm engine has cut counts only once real processes show it too."""
    tracker, shrinker, status = (
        BudgetTracker(limits, executor.counter),
        Shrinker(executor, judge, example),
        Exit.PASSED,
    )

    def confirm(kept: Counterexample) -> Counterexample:
        if shrinker.best is not kept and executor.was_warm:
            shrinker.best = confirmed(executor, judge, shrinker.best) or kept
        return shrinker.best

    try:
        for shrink_pass in shrinker.passes():
            listen(Busy(f"down to {_size(example.repro)}", executor.counter.calls))
            calls = results_in(example) if executor.warm and executor.warm.is_on else []
            tracker.reserve(len(calls), sum(call.seconds for call in calls))
            shrink_pass()
            example = confirm(example)
    except Stopped:
        tracker.reserve(0)
    except KeyboardInterrupt:
        status = Exit.INTERRUPTED
    with suppress(Stopped, KeyboardInterrupt):
        example = confirm(example)
    return example, status


def _write(repro: ScenarioFile, source: Path, out: Path | None) -> Path:
    """A scenario is read by its suffix, so what TOML cannot express gets a name that ends in .json."""
    as_json = out is not None and out.suffix.lower() == ".json"
    text, suffix = scenario_text(repro, as_json=as_json)
    path = out or source.with_name(f"{source.stem}.min{suffix}")
    if suffix == ".json" and path.suffix.lower() == ".toml":
        path = path.with_name(f"{path.name}.json")
    write_atomic(path, text)
    return path


def _chosen(run: Run, file: str, wanted: str | None) -> Counterexample:
    def fits(finding: Finding) -> bool:
        return (finding.oracle == wanted or has_id(finding, wanted)) if wanted else finding.fails

    findings = [finding for group in run.groups for finding in group.findings]
    if fitting := list(filter(fits, findings)):
        return Counterexample(fitting[0], tuple(run.history(fitting[0])))
    if doubt := next((doubt for doubt in run.doubts if doubt.blocking), None):
        raise HarnessError(f"{file}: it could not be walked: {doubt.message}")
    others = ", ".join(sorted({finding.oracle for finding in findings}))
    fix = f"Name one of {others} with --finding." if others else "Check the target and its release."
    raise InputError(f"{file}: it shows no {wanted or 'violation'}, so there is nothing to shrink. {fix}")


def _size(repro: ScenarioFile) -> str:
    calls = sum(len(step.parallel or ()) + (step.run is not None) for step in repro.steps)
    return f"{counted(len(repro.steps), 'step')} with {counted(calls, 'engine call')}"
