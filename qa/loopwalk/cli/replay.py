"""loopwalk replay"""

from pathlib import Path

import click

from loopwalk.cli.options import contain_option, engine_option, runs_option
from loopwalk.cli.progress import progress
from loopwalk.errors import Exit, InputError, LoopwalkError
from loopwalk.model.step import ScenarioFile
from loopwalk.report.words import step_label
from loopwalk.runner.bench import Bench
from loopwalk.runner.keep import step_command
from loopwalk.storage import write_atomic
from loopwalk.target.engine import FOLDERS
from loopwalk.text import one_line, printable
from loopwalk.triage.replay import Answer, Replay, replay
from loopwalk.triage.resolve import resolve_repro
from loopwalk.triage.shell import export

_BISECT_SKIP, _BISECT_ABORT = 125, 128


@click.command()
@click.argument("what", metavar="ID|FILE")
@click.argument("target", required=False)
@click.option("--release", metavar="VERSION", help="Another release of the same target, or git:REF.")
@engine_option
@contain_option
@runs_option
@click.option(
    "--tries", type=click.IntRange(1, 10_000), help="For a nondeterministic finding. By default, 10 or 30."
)
@click.option(
    "--bisect", is_flag=True, help="For `git bisect run`: 0 fixed, 1 still fails, 125 could not tell."
)
@click.option(
    "--bisect-fix", is_flag=True, help="The same with 0 and 1 swapped, to find the commit that fixed it."
)
@click.option(
    "--keep",
    "--stop-before",
    "stop",
    is_flag=True,
    help="Leave the workspace as it is before the failing step.",
)
@click.option(
    "--export", "--shell", "script", metavar="FILE|-", help="Write a shell script that shows the defect."
)
def command(
    what: str,
    target: str | None,
    release: str | None,
    engine: Path | None,
    contain: bool,
    reports: tuple[Path, ...],
    tries: int | None,
    bisect: bool,
    bisect_fix: bool,
    stop: bool,
    script: str | None,
) -> int:
    """Tell whether a finding still shows: exit 1 still fails, 0 fixed, 3 could not tell.

    ID is a finding's id, as a report shows it. TARGET is by default the one that it was found in.
    """
    bisecting, failure = bisect or bisect_fix, _BISECT_ABORT
    try:
        resolved = resolve_repro(what, target, reports)
        build = resolved.build(engine, release)
        failure = _BISECT_SKIP  # from here on it is this commit's engine that may be to blame
        with progress() as listen:
            bench = Bench.open(build.target, build.engine, listen, contain=contain)
            bench.advise(listen)
            result = replay(bench, resolved.repro, tries=tries, keep=stop)
    except LoopwalkError as error:
        if not bisecting:
            raise
        click.echo(f"loopwalk: {printable(str(error))}", err=True)
        return failure
    for line in [*_answer_lines(bench, result), *_kept(bench, result)]:
        click.echo(printable(line), err=script == "-")
    if script:
        _export(bench, resolved.repro, result, script)
    if not bisecting:
        return result.status
    if result.answer is Answer.COULD_NOT_TELL:
        return _BISECT_SKIP
    bad = Answer.FIXED if bisect_fix else Answer.STILL_FAILS
    return Exit.FAILED if result.answer is bad else Exit.PASSED


def _answer_lines(bench: Bench, result: Replay) -> list[str]:
    engine, finding = bench.engine, result.finding
    rows = [
        ("engine", f"{engine.label} {engine.local}" if engine.local and not engine.commit else engine.label)
    ]
    if finding:
        tries = f", on try {result.tries}" if result.tries > 1 else ""
        rows += [
            (f"step {finding.step + 1}", one_line(step_label(result.transitions[-1].record)) + tries),
            ("expected", finding.expected),
            ("seen", finding.seen),
        ]
    rows += [("also", f"{extra.title} ({extra.oracle})") for extra in result.others]
    lines = (f"  {label:<9} " + text.replace("\n", "\n" + " " * 12) for label, text in rows)
    return [f"{result.answer.capitalize()}: {result.why}", *lines]


def _kept(bench: Bench, result: Replay) -> list[str]:
    if (root := result.kept) is None:
        return []
    last = result.transitions[-1]
    calls = [call.invocation for call in last.record.calls]
    step = step_command(bench.engine, root, calls) if calls else step_label(last.record)
    project = root / FOLDERS["project"]
    return ["", f"The project before the failing step: {project}", f"To take that step: {step}"]


def _export(bench: Bench, repro: Path | ScenarioFile, result: Replay, file: str) -> None:
    if result.finding is None:
        raise InputError("--export: no script was written, since it takes an engine that shows the defect.")
    script = export(bench, repro, result.finding, result.transitions)
    if file == "-":
        click.echo(script.text.encode(), nl=False)
    else:
        write_atomic(Path(file), script.text, mode=0o755)
    does = (
        "exits 1 while the defect is there" if script.decides else "prints what happens, but cannot judge it"
    )
    click.echo(printable(f"\n{'The script' if file == '-' else file} {does}."), err=file == "-")
