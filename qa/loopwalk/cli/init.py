"""loopwalk init"""

import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import attrs
import click

from loopwalk.cli.init_summary import summary
from loopwalk.cli.options import budget_options, contain_option, jobs_option, warm_option
from loopwalk.documents.slots import literal
from loopwalk.errors import Exit, InputError
from loopwalk.execute.budget import BudgetTracker, Limits
from loopwalk.execute.executor import Executor
from loopwalk.init.discover import Discovery, check_contained, discover
from loopwalk.init.files import Saved, Scenario, check_free, write_files
from loopwalk.init.habits import learn_habits
from loopwalk.init.lab import Lab, WarmWasWrong
from loopwalk.init.learn import learn
from loopwalk.init.prompt import converse, play, read_commands
from loopwalk.init.proposal import Proposal
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.recording import Recorder
from loopwalk.init.script import ScriptLine
from loopwalk.init.tool import Tool
from loopwalk.init.trial import TrialResult, try_out
from loopwalk.text import counted, one_line, printable

_FOR_DISCOVERY = 0.4  # of a budget; what it finds must be learnt too
_FOR_HABITS = 0.5  # of what is left; the scenario must still be tried


class _Init(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            example = f"loopwalk init --commands FILE -- TOOL {printable(error.option_name)}"
            fix = f"If the option is your tool's, put the tool last, after --: {example}"
            raise click.UsageError(f"{error.format_message()}\n{fix}", ctx) from None


@click.command(cls=_Init)
@click.argument("words", nargs=-1, required=True, metavar="TOOL...")
@click.option(
    "--commands",
    "-c",
    metavar="FILE",
    help="One command a line, or a Markdown file. By default, they come from stdin.",
)
@click.option(
    "--discover",
    "discovering",
    is_flag=True,
    help="Also find and try the tool's other commands and options. Commands of yours are then optional.",
)
@click.option(
    "--out",
    "-o",
    type=click.Path(path_type=Path),
    default="qa",
    show_default=True,
    help="The target's folder.",
)
@click.option("--package", metavar="npm|pypi|conda:NAME@RELEASE", help="Install the tool from a registry.")
@click.option(
    "--with",
    "beside",
    metavar="REQUIREMENT",
    multiple=True,
    help="Install this beside the package, as a pin.",
)
@click.option(
    "--install-scripts/--no-install-scripts",
    default=None,
    help="Let packages run their own code while they are installed, or say that none needs to.",
)
@click.option("--pass-env", metavar="NAME", multiple=True, help="A variable of yours that the tool needs.")
@click.option(
    "--timeout",
    type=click.FloatRange(0.1, 86400),
    default=30,
    show_default=True,
    help="Seconds for one call.",
)
@click.option(
    "--writable",
    metavar="PATH",
    multiple=True,
    type=click.Path(exists=True, resolve_path=True),
    help="A real folder that the contained tool may change, such as a cache.",
)
@budget_options()
@contain_option
@warm_option
@jobs_option
def command(
    words: tuple[str, ...],
    commands: str | None,
    discovering: bool,
    out: Path,
    package: str | None,
    beside: tuple[str, ...],
    install_scripts: bool | None,
    pass_env: tuple[str, ...],
    timeout: float,
    writable: tuple[str, ...],
    seconds: float | None,
    calls: int | None,
    contain: bool,
    warm: bool,
    jobs: int,
) -> Exit:
    """Write a target and a first scenario for your own tool, by watching it.

    TOOL is what starts it: `mytool`, `./build/mytool` or `python3 cli.py`. Put -- before it if it has flags.
    Give commands that its user would type, in a file or at the prompt. Each is run many times, also
    with other values, in a scratch project with a scratch HOME. It can write nowhere else and reaches no
    network. Without --discover no other command is run. No edit of yours is overwritten.

    \b
    A file of commands:
        mytool init
        mytool add "Buy milk"
        mytool show $ID
        mytool list --json

    $ID is the last id that a write announced; $ID1 and $ID2 are the first and second.
    """
    tool = Tool.of(words, package, pass_env, timeout, beside, install_scripts)
    if contain:
        allowed = {"writable": list(map(literal, writable))} if writable else {}
        tool = attrs.evolve(tool, containment={"contain": True, **allowed})
    lines = [] if discovering and commands is None else _lines(commands, tool)
    tool = tool.as_named_in(lines or ())
    check_free(out, tool)
    bench = tool.bench({}, _say)
    tool = tool.at(bench.engine.release)
    with bench.calling(jobs, warm=warm) as searching:
        executor = searching.real()
        if discovering:
            check_contained(executor)
        recorder = Recorder(tool, executor)
        if lines is None:
            BudgetTracker(Limits(calls=calls)).cover(executor.counter)  # typing takes none of the time
            converse(recorder)
        tracker = BudgetTracker(Limits(seconds, calls and calls - executor.counter.calls))
        tracker.cover(executor.counter)
        if lines:
            play(recorder, lines)
        _check_recorded(recorder, discovering)
        with _stopping_on_ctrl_c(tracker) as pressed:
            with tracker.portion(_FOR_DISCOVERY):
                found = discover(searching, tool, recorder.recorded, jobs, _say) if discovering else None
            proposal = _learnt(searching, recorder.recorded, found, jobs)
            _say("Learning the habits of each write")
            with tracker.portion(_FOR_HABITS):
                learn_habits(tool, proposal, tracker, jobs, warm=warm)
            _say("Trying the scenario")
            trial = try_out(tool, proposal, tracker, jobs)
        made = tracker.calls
    if recorder.left_out:
        lines_left = counted(len(recorder.left_out), "command")
        proposal.draft.remarks.append(
            f"Containment blocked {lines_left}, which the target leaves out; see above."
        )
    saved = _save(out, tool, proposal, trial)
    click.echo(printable("\n".join(summary(out, tool, proposal, trial, saved, found, made))))
    return Exit.INTERRUPTED if pressed.is_set() else Exit.FAILED if trial.failing else Exit.PASSED


def _say(text: str) -> None:
    click.echo(one_line(text, 400), err=True)


def _lines(commands: str | None, tool: Tool) -> list[ScriptLine] | None:
    """None when a person is there to be asked."""
    if commands is None and sys.stdin.isatty():
        return None
    path, source = ("/dev/stdin", "stdin") if commands is None or commands == "-" else (commands, commands)
    return read_commands(Path(path), source, tool)


def _check_recorded(recorder: Recorder, discovering: bool) -> None:
    calls = [call for call in recorder.recorded if call.runs_tool]
    if recorder.left_out and not any(call.changes for call in calls):
        raise InputError(
            f"each write of `{recorder.tool.name}` reaches outside the workspace, where walks cannot isolate "
            "it, so no target was written. Your files were not changed. The lines above say how to go on."
        )
    if failure := recorder.why_nothing_works():
        raise InputError(failure)
    if not calls and not discovering:
        raise InputError("the tool was given no command. Give a few that write, and a few that read.")


@contextmanager
def _stopping_on_ctrl_c(tracker: BudgetTracker) -> Iterator[threading.Event]:
    """The first Ctrl-C ends the calls as a budget would, so that what was learnt is kept. A second aborts."""
    pressed, usual = threading.Event(), signal.getsignal(signal.SIGINT)

    def stop(*_: object) -> None:
        pressed.set()
        tracker.counter.interrupted = True
        signal.signal(signal.SIGINT, usual)

    can_handle = threading.current_thread() is threading.main_thread() and callable(usual)
    if can_handle:
        signal.signal(signal.SIGINT, stop)
    try:
        yield pressed
    finally:
        if can_handle:
            signal.signal(signal.SIGINT, usual)


def _learnt(
    searching: Executor, recorded: Sequence[RecordedCall], found: Discovery | None, jobs: int
) -> Proposal:
    if found and not any(call.ok for call in found.walk):
        reasons = (f"{name}: {why}" for name, why in found.left_out[:10])
        what = "ended before it found a" if found.untried else "found no"
        raise InputError(
            *reasons, f"init {what} working call, so nothing was written. Give a few with --commands."
        )
    given = [one for call in recorded for one in call.step.invocations]
    only = given if searching.engine.cannot_contain else None
    was_off = bool(searching.warm and searching.warm.off)
    try:
        proposal = learn(Lab(searching.real() if was_off else searching, jobs, _say, only), recorded, found)
    except WarmWasWrong:
        proposal = learn(Lab(searching.real(), jobs, _say, only), recorded, found)
    if searching.warm and searching.warm.off and not was_off:
        _say(searching.warm.notice)
    if only:
        proposal.draft.remarks.append(
            "No other values were tried, so the target is weak. --no-contain allows them."
        )
    return proposal


def _save(out: Path, tool: Tool, proposal: Proposal, trial: TrialResult) -> Saved:
    draft = proposal.declarations()
    if not tool.engine and any(
        command.literals == ["--version"] and command.calls[0].ok for command in proposal.commands
    ):
        draft.seen(("engine",), "version", {"run": ["--version"], "select": "text"})
    scenarios = {
        name: Scenario(
            walk.description,
            walk.steps,
            {index: finding.title for (shown_in, index), finding in trial.shown.items() if shown_in == name},
        )
        for name, walk in proposal.scenarios.items()
    }
    return write_files(out, tool, draft, scenarios)
