"""loopwalk init"""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import attrs
import click

from loopwalk.cli.options import budget_options, contain_option, jobs_option, warm_option
from loopwalk.documents.names import MANIFEST
from loopwalk.documents.slots import literal
from loopwalk.errors import Exit, InputError
from loopwalk.execute.budget import BudgetTracker, Limits
from loopwalk.init.files import SCENARIO, Saved, Scenario, check_free, write_files
from loopwalk.init.infer import Proposal, infer
from loopwalk.init.observations import observe
from loopwalk.init.prompt import converse, play, read_commands
from loopwalk.init.recording import Recorder, advice
from loopwalk.init.script import ScriptLine
from loopwalk.init.tool import Tool
from loopwalk.init.trial import TrialResult, try_out
from loopwalk.target.blocks import BlockedError
from loopwalk.target.load import bundled_names
from loopwalk.text import counted, one_line, printable


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="TOOL...")
@click.option(
    "--commands",
    "-c",
    metavar="FILE",
    help="One command a line, or a Markdown file. By default, they come from stdin.",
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
    out: Path,
    package: str | None,
    beside: tuple[str, ...],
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
    Give commands that its user would type, in a file or at the prompt. Each is run several times, in a
    scratch project with a scratch HOME. It can write nowhere else and reaches no network. No other
    command is run, and no edit of yours is overwritten.

    \b
    A file of commands:
        mytool init
        mytool add "Buy milk"
        mytool show $ID
        mytool list --json

    $ID is the last id that a write announced; $ID1 and $ID2 are the first and second.
    """
    tool = Tool.of(words, package, pass_env, timeout, beside)
    if contain:
        allowed = {"writable": list(map(literal, writable))} if writable else {}
        tool = attrs.evolve(tool, containment={"contain": True, **allowed})
    check_free(out, tool)
    lines = _lines(commands, tool)
    with tool.bench({}, _say).calling(jobs, warm=warm) as searching:
        executor = searching.real()
        recorder = Recorder(tool, executor)
        if lines is None:
            BudgetTracker(Limits(calls=calls)).cover(executor.counter)  # typing takes none of the time
            converse(recorder)
        tracker = BudgetTracker(Limits(seconds, calls and calls - executor.counter.calls))
        tracker.cover(executor.counter)
        if lines is not None:
            play(recorder, lines)
        if recorder.left_out and not any(call.runs_tool and call.changes for call in recorder.recorded):
            raise InputError(
                f"each write of `{tool.name}` reaches outside the workspace, where walks cannot isolate it, "
                "so no target was written. Your files were not changed. The lines above say how to go on."
            )
        _say("Running them again, and each read after each write")
        try:
            proposal = infer(executor, observe(searching, recorder.recorded, jobs, limited=tracker.limited))
        except BlockedError as error:  # its own advice is about a target.toml, and there is none yet
            raise InputError(f"`{error.command}` ran once, but not again. {advice(error.blocked)}") from None
        if searching.warm and searching.warm.off:
            _say(searching.warm.notice)
    _say("Trying the scenario")
    if recorder.left_out:
        lines_left = counted(len(recorder.left_out), "command")
        proposal.draft.remarks.append(
            f"Containment blocked {lines_left}, which the target leaves out; see above."
        )
    trial = try_out(tool, proposal, tracker)
    saved = _save(out, tool, proposal, trial)
    click.echo(printable("\n".join(_summary(out, proposal, trial, saved))))
    return Exit.FAILED if trial.failing else Exit.PASSED


def _say(text: str) -> None:
    click.echo(one_line(text, 400), err=True)


def _lines(commands: str | None, tool: Tool) -> list[ScriptLine] | None:
    """None when a person is there to be asked."""
    if commands is None and sys.stdin.isatty():
        return None
    path, source = ("/dev/stdin", "stdin") if commands is None or commands == "-" else (commands, commands)
    return read_commands(Path(path), source, tool)


def _save(out: Path, tool: Tool, proposal: Proposal, trial: TrialResult) -> Saved:
    draft = proposal.declarations()
    if not tool.engine and any(
        command.literals == ["--version"] and command.successes for command in proposal.commands
    ):
        draft.seen(("engine",), "version", {"run": ["--version"], "select": "text"})
    shows = {index - proposal.setup: finding.title for index, finding in trial.shown.items()}
    first = Scenario("The commands that `loopwalk init` was given", proposal.steps[proposal.setup :], shows)
    return write_files(out, tool, draft, {SCENARIO: first})


def _summary(out: Path, proposal: Proposal, trial: TrialResult, saved: Saved) -> Iterator[str]:
    draft = proposal.draft
    yield ""
    width = min(max(len(pattern.template) for pattern in proposal.commands), 50)
    for pattern in proposal.commands:
        readers = dict.fromkeys(claim["read"] for claim in draft.get(pattern.table, "reads_back", ()))
        notes = [
            *(["announces an id"] if draft.get(pattern.table, "mints") else []),
            *([f"read back by {' and '.join(readers)}"] if readers else []),
            *(["repeatable"] if draft.get(pattern.table, "repeatable") else []),
        ]
        columns = (
            f"{one_line(pattern.template, 50):<{width}}",
            f"{pattern.effect:<5}",
            f"{pattern.output:<6}",
        )
        yield "  ".join(("", *columns, "; ".join(notes))).rstrip()
    yield ""
    for label, found in (
        ("State outside the project", draft.get(("state",), "roots")),
        ("Varies between runs", draft.names("masks")),
        ("Must agree", draft.names("quantities")),
    ):
        if found:
            yield f"{label}: {', '.join(found)}"
    yield from (f"Note: {remark}" for remark in draft.remarks)
    for finding in trial.shown.values():
        yield f"Found already: {finding.title}: {one_line(finding.seen, 120)}. Its step is marked `provokes`."
    yield from (f"The scenario does not pass yet: {title}" for title in trial.failing)
    if draft.untried:
        yield "The budget ended first. Guesses that lack evidence are only suggestions. Left untried:"
        yield from (f"  {what}" for what in draft.untried)
    steps = counted(len(proposal.steps) - proposal.setup, "step")
    guesses = counted(draft.guesses, "guess", "guesses")
    yield from saved.notes
    yield f"Wrote {out / MANIFEST}, with {guesses} marked, and {saved.scenarios[SCENARIO]}, with {steps}."
    target = shlex.quote(f"./{out}" if str(out) in bundled_names() else str(out))
    perturb = "" if draft.untried else " --perturb"
    yield f"\nNext:\n  loopwalk run {target}{perturb}\n  loopwalk explore {target} --time 2m"
