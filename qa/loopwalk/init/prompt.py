"""Taking commands from a file, or one by one from a person."""

import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from loopwalk.documents.read import read_text
from loopwalk.errors import HarnessError, InputError
from loopwalk.execute.sharing import Stopped
from loopwalk.init.markdown import SUFFIXES, parse_markdown
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.recording import Recorder
from loopwalk.init.refusals import ASKS_FOR_INPUT, reason
from loopwalk.init.script import ScriptLine, parse
from loopwalk.init.tool import Tool
from loopwalk.text import one_line, printable

_GREETING = """\
Type commands as a user of {name} would, in a new, empty project: a few writes, and reads that show them.
  ARGUMENTS           run {name}             echo TEXT > FILE   write a file
  !PROGRAM ARGUMENTS  run another program    :undo              forget the last command
Ctrl-D or :done ends the recording."""


def read_commands(path: Path, source: str, tool: Tool) -> list[ScriptLine]:
    """The lines of a file of commands, or of the shell blocks in a Markdown file. Raises InputError."""
    text = read_text(path)
    if path.suffix.lower() not in SUFFIXES:
        if not (lines := parse(text, source)):
            raise InputError(f"{source}: there is no command in it. Give one a line, as you would type them.")
        return lines
    if lines := parse_markdown(text, source, tool):
        return lines
    raise InputError(
        f"{source}: no shell block in it runs `{tool.name}`. "
        "Name the tool as the document does, or give a file with one command a line."
    )


def play(recorder: Recorder, lines: Sequence[ScriptLine]) -> None:
    """In a file that never names the tool, each line is its arguments."""
    bare = not any(line.optional or recorder.tool.is_in(line) for line in lines)
    for number, line in enumerate(lines):
        known = len(recorder.recorded)
        try:
            _run(recorder, line, bare)
        except Stopped:
            raise HarnessError(
                f"{line.place}: the budget ended here, at command {number + 1:,} of {len(lines):,}, "
                "so nothing was written. Raise --calls or --time, or give fewer commands."
            ) from None
        for call in recorder.recorded[known:]:
            spelt = _spelt(recorder, call)
            click.echo(f"  {spelt}{_failure(recorder, call)}", err=True)
            if _was_not_answered(call):
                click.echo(
                    f"    If it asks a question, give the answer like this: echo y | {spelt}", err=True
                )
            if bare and (program := _program_in(call)):
                click.echo(
                    f"    If you meant the program {program}, write `!{program}`, "
                    f"or start each of the tool's own lines with `{one_line(recorder.tool.name)}`.",
                    err=True,
                )
    if not recorder.left_out and (failure := recorder.why_nothing_works()):
        raise InputError(failure)


def _run(recorder: Recorder, line: ScriptLine, bare: bool) -> RecordedCall | None:
    blocked, noted = len(recorder.left_out), len(recorder.notes)
    call = recorder.run(line, bare=bare)
    for why in recorder.left_out[blocked:]:
        click.echo(printable(why), err=True)
    for note in recorder.notes[noted:]:
        click.echo(one_line(note), err=True)
    return call


def _failure(recorder: Recorder, call: RecordedCall) -> str:
    if call.ok or not call.runs_tool:
        return ""
    said = one_line(reason(call, recorder.recorded), 80)
    return f"   (exit {call.result.exit_code}: {said})" if said else f"   (exit {call.result.exit_code})"


def _was_not_answered(call: RecordedCall) -> bool:
    failed = call.runs_tool and not call.ok
    return failed and call.step.stdin is None and bool(ASKS_FOR_INPUT.search(call.stdout + call.stderr))


def _program_in(call: RecordedCall) -> str:
    """The first argument of a failed call, if a program has that name."""
    word = "".join(call.argv[:1]) if call.runs_tool and not call.ok else ""
    return word if word.isalnum() and shutil.which(word) else ""


def converse(recorder: Recorder) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives input() its line editing)
    click.echo(printable(_GREETING.format(name=recorder.tool.name)))
    while (typed := _read(f"{one_line(recorder.tool.name)}> ")) not in (None, ":done", "exit", "quit"):
        if typed == ":undo":
            forgotten = recorder.undo()
            what = " and ".join(_spelt(recorder, call) for call in forgotten or ()) or "the cd"
            click.echo("nothing to forget" if forgotten is None else f"forgot {what}")
            continue
        try:
            for line in parse(typed or "", "typed"):
                _show(_run(recorder, line, True))
        except InputError as error:
            click.echo(f"not recorded: {printable(error.errors[-1].partition(': ')[2])}")
        except Stopped:
            click.echo("not recorded: --calls allows no more, so the recording ends here")
            return


def _read(prompt: str) -> str | None:
    try:
        return input(prompt).strip()
    except EOFError:
        click.echo()
        return None


def _show(call: RecordedCall | None) -> None:
    if call is None or not call.transition.outcomes:
        return
    if text := (call.stdout + call.stderr).rstrip():
        click.echo(printable(text))
    if call.result.exit_code:
        click.echo(f"(exit {call.result.exit_code}; recorded as a refusal, unless you :undo it)")


def _spelt(recorder: Recorder, call: RecordedCall) -> str:
    step = call.step
    if step.exec is None and step.run is None:
        return one_line(f"{step.action} {step.write or step.append}")
    return one_line(shlex.join(step.exec or (recorder.tool.name, *call.argv)), 100)
