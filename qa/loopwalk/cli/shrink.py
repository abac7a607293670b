"""loopwalk shrink"""

import shlex
import sys
from pathlib import Path

import attrs
import click

from loopwalk.cli.options import budget_options, contain_option, engine_option, warm_option
from loopwalk.cli.progress import progress
from loopwalk.errors import Exit
from loopwalk.execute.budget import Limits
from loopwalk.model.step import ScenarioFile
from loopwalk.report.blocks import card
from loopwalk.report.terminal import Screen
from loopwalk.runner.bench import Bench
from loopwalk.scenario.write import scenario_text
from loopwalk.storage import write_atomic
from loopwalk.text import counted, one_line
from loopwalk.triage.replay import scenario_of
from loopwalk.triage.resolve import resolve_repro
from loopwalk.triage.shrinking import run_of, shrunk, size_of


@click.command()
@click.argument("what", metavar="FILE|ID")
@click.option("--target", help="By default, the one that the file came from, or the configured one.")
@click.option("--finding", metavar="ID", help="A finding's id or an oracle, when it shows several.")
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
        scenario = attrs.evolve(scenario_of(bench, resolved.repro), name=what)
        bench.advise(listen)
        best, interrupted = shrunk(bench, scenario, finding, Limits(seconds, calls), listen, warm=warm)
    path = _write(best.repro, Path(what), out)
    run = run_of(bench, best.finding, best.history)
    shown = attrs.evolve(card(run, run.groups[0]), command=f"loopwalk replay {shlex.quote(str(path))}")
    click.echo(Screen.of(sys.stdout).card(shown))
    sizes = f"From {counted(len(scenario.steps), 'step')} to {size_of(best.repro)}"
    click.echo(f"{sizes}: {one_line(str(path), 999)}")
    return Exit.INTERRUPTED if interrupted else Exit.PASSED


def _write(repro: ScenarioFile, source: Path, out: Path | None) -> Path:
    """A scenario is read by its suffix, so what TOML cannot express gets a name that ends in .json."""
    as_json = out is not None and out.suffix.lower() == ".json"
    text, suffix = scenario_text(repro, as_json=as_json)
    path = out or source.with_name(f"{source.stem}.min{suffix}")
    if suffix == ".json" and path.suffix.lower() == ".toml":
        path = path.with_name(f"{path.name}.json")
    write_atomic(path, text)
    return path
