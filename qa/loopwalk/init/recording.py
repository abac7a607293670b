"""Running the user's commands, one after another, in a workspace."""

import posixpath
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import attrs

from loopwalk.errors import HarnessError, InputError
from loopwalk.execute.executor import Executor, has_folder
from loopwalk.init.announced import announced_id
from loopwalk.init.markdown import check_stays_inside
from loopwalk.init.printing import echo, printf
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.refusals import reason
from loopwalk.init.script import ScriptLine, expand, expand_heredoc, is_assignment
from loopwalk.init.tool import Tool
from loopwalk.model.result import PROJECT, WORKSPACE, Kind
from loopwalk.model.step import Step
from loopwalk.process.containment import Blocked
from loopwalk.state.edits import resolved
from loopwalk.state.world import PROJECT_ROOT, World, path_of
from loopwalk.target.blocks import BlockedError, allowing, attempt
from loopwalk.target.engine import FOLDERS
from loopwalk.text import counted, one_line

PLACES = {
    "HOME": f"{WORKSPACE}/{FOLDERS['home']}",
    "PWD": PROJECT,
    "TMPDIR": f"{WORKSPACE}/{FOLDERS['scratch']}",
}
_PRINTERS = ("echo", "printf", "cat")
_SHOWN_LINES = 12


class _NoId(ValueError):
    """An id was asked for that no answer gave."""


@attrs.define
class Recorder:
    tool: Tool
    executor: Executor
    recorded: list[RecordedCall] = attrs.field(factory=list)
    exported: dict[str, str] = attrs.field(factory=dict)
    kept: dict[str, str] = attrs.field(factory=dict)  # shell variables
    left_out: list[str] = attrs.field(factory=list)  # for each line that containment blocked, why
    notes: list[str] = attrs.field(factory=list)  # on lines that were skipped, or taken only in part
    cwd: str | None = None
    _last_cwd: str | None = None
    _places: dict[RecordedCall, str] = attrs.field(factory=dict)
    _ids: dict[RecordedCall, str | None] = attrs.field(factory=dict)
    _history: list[tuple[int, str | None]] = attrs.field(factory=list)  # before each line: steps and folder

    @property
    def world(self) -> World:
        return self.recorded[-1].after if self.recorded else self.executor.start

    def run(self, line: ScriptLine, *, bare: bool) -> RecordedCall | None:
        """Gives the line's last call, or else its edit. Nothing is kept of a line in error.

        With `bare`, a line that names no program is the tool's arguments.
        """
        before = known, _ = len(self.recorded), self.cwd
        try:
            self._take(line, bare)
        except BaseException as error:
            failure = self.why_nothing_works()
            del self.recorded[known:]
            if isinstance(error, BlockedError):
                self.left_out.append(f"{line.place}: left out. {advice(error.blocked)}")
            elif not isinstance(error, ValueError | HarnessError):
                raise
            else:
                self._refuse(line, error, failure)
            return None
        if (len(self.recorded), self.cwd) != before:
            self._history.append(before)
        made = self.recorded[known:]
        return next(reversed([call for call in made if call.transition.outcomes] or made), None)

    def undo(self) -> list[RecordedCall] | None:
        """Forgets the last line that made steps or changed the folder, and gives those steps."""
        if not self._history:
            return None
        known, self.cwd = self._history.pop()
        self.recorded, forgotten = self.recorded[:known], self.recorded[known:]
        return forgotten

    def why_nothing_works(self) -> str:
        """The tool's own error, if it was called and never succeeded."""
        calls = [call for call in self.recorded if call.runs_tool]
        if not calls or any(call.ok for call in calls):
            return ""
        call = calls[0]
        why, said = reason(call), (call.stderr.strip() or call.stdout.strip()).splitlines()
        fix = (
            "If it lacks a dependency or needs an older one, give --with, or an extra in --package."
            if self.tool.engine and all(call.result.crash for call in calls)
            else "They run in an empty project, with an empty HOME. Start with the commands that set the "
            "tool up, and give it variables with `export NAME=VALUE` lines or --pass-env."
        )
        return "\n".join(
            [
                f"{self._places[call]}: {self._failed(call)}",
                *(f"    {one_line(text)}" for text in said[-_SHOWN_LINES:] if said != [why]),
                f"So far, none of the commands succeeded. {fix}",
            ]
        )

    def _failed(self, call: RecordedCall) -> str:
        why = one_line(reason(call, self.recorded)) or f"exit {call.result.exit_code}"
        return f"`{one_line(shlex.join((self.tool.name, *call.argv)), 60)}` failed: {why}"

    def _refuse(self, line: ScriptLine, error: Exception, failure: str) -> None:
        """Where the tool never worked, that is the likely cause of whatever went wrong next."""
        blameless = bool(failure) and isinstance(error, _NoId)
        if line.optional:
            why = (
                "no call has succeeded yet"
                if blameless
                else re.split(r"(?<!\.)\. (?=[A-Z])", str(error))[0].rstrip(".")
            )
            self.notes.append(f"{line.place}: skipped: {why}.")
        elif blameless:
            raise InputError(failure) from None
        else:
            raise InputError(*filter(None, [failure, f"{line.place}: {error}"])) from None

    def _take(self, line: ScriptLine, bare: bool) -> None:
        if line.problem:
            raise ValueError(line.problem)
        if not (line.piped or line.redirect or line.capture) and self._is_for_the_shell(line, bare):
            return
        stages = line.stages
        calls = [at for at, stage in enumerate(stages) if self._calls_tool(stage)]
        if bare and not calls:
            calls = [at for at, stage in enumerate(stages) if _may_be_arguments(stage, line)][:1]
        taken = stages[: calls[-1] + 1] if calls else stages
        output: str | RecordedCall = ""
        for at, stage in enumerate(taken):
            stdin = self._input(stage) if stage.input else _text(output) if at else None
            is_used = bool(stage.redirect or line.capture) or at < len(taken) - 1
            output = self._output(stage, stdin, is_tool=at in calls, is_used=is_used, whole=line)
            if stage.redirect:
                self._write(stage.redirect, _text(output), line.place)
                output = ""
        if line.capture:
            self.kept[line.capture] = output.rstrip("\n") if isinstance(output, str) else self._id_in(output)
        if dropped := stages[len(taken) :]:
            rest = " | ".join(" ".join((*stage.words, *(stage.redirect or ()))) for stage in dropped)
            self.notes.append(f"{line.place}: left out `| {rest}`, since loopwalk reads the whole answer.")

    def _calls_tool(self, stage: ScriptLine) -> bool:
        words = stage.command
        if words and words[0].startswith("$"):
            words[0] = expand(stage.words[stage.assignments], self._value_of)
        return self.tool.arguments(words) is not None

    def _expanded(self, line: ScriptLine) -> tuple[dict[str, str], list[str]]:
        """The variables that it sets, and its command."""
        words = [expand(word, self._value_of) for word in line.words]
        return _assigned(words[: line.assignments]), words[line.assignments :]

    def _is_for_the_shell(self, line: ScriptLine, bare: bool) -> bool:
        """Carries out a line that only sets variables or the folder."""
        own, words = self._expanded(line)
        if not words:
            self.kept |= own
        elif words[0] == "export" and (not bare or self._are_variables(words[1:])):
            self.exported |= _assigned(
                word if "=" in word else f"{word}={self._value_of(word)}" for word in words[1:]
            )
        elif words[0] == "cd":
            self._change_folder(words[1:], bare)
        else:
            is_option = (word[:1] in "-+" or word == "pipefail" for word in words[1:])
            return not bare and words[0] == "set" and all(is_option)
        return True

    def _are_variables(self, words: Sequence[str]) -> bool:
        """Many tools have an `export` of their own."""
        known = self.exported | self.kept
        return bool(words) and all(is_assignment(word) or word in known or word.isupper() for word in words)

    def _change_folder(self, arguments: Sequence[str], bare: bool) -> None:
        if len(arguments) > 1:
            raise ValueError("cd takes one folder. Quote a name that has spaces.")
        path = arguments[0] if arguments else PLACES["HOME"]
        name = self._last_cwd if path == "-" else self._name(path)
        if not has_folder(self.world, name):
            raise ValueError(f"there is no folder {path}. Make it first, with {'!' * bare}mkdir.")
        self._last_cwd, self.cwd = self.cwd, None if name == PROJECT_ROOT else name

    @property
    def _folder(self) -> str:
        return f"{WORKSPACE}/{path_of(self.cwd)}" if self.cwd else PROJECT

    def _name(self, path: str, *, follow: bool = True) -> str:
        whole = posixpath.join(self._folder, path)
        try:
            return resolved(self.world, whole, follow=follow)
        except HarnessError as error:
            raise ValueError(
                f"{error}. Name a path in the project or under ~.".replace(whole, path, 1)
            ) from None

    def _input(self, stage: ScriptLine) -> str:
        assert stage.input
        if stage.input.operator == "<<":
            return expand_heredoc(stage.input, self._value_of)
        word = expand(stage.input.text, self._value_of)
        return self._read(word) if stage.input.operator == "<" else f"{word}\n"

    def _read(self, path: str) -> str:
        entry = self.world.entries.get(self._name(path))
        if entry is None or entry.kind != "file":
            raise ValueError(f"there is no file {path}. Write it first, as with cat > FILE <<END.")
        try:
            return entry.content.decode()
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8 text. Give its name as an argument, or use cp.") from None

    def _write(self, redirect: tuple[str, str], text: str, place: str) -> None:
        name = self._name(expand(redirect[1], self._value_of), follow=False)
        self._record(
            Step(append=name, text=text) if redirect[0] == ">>" else Step(write=name, text=text), place
        )

    def _output(
        self, stage: ScriptLine, stdin: str | None, *, is_tool: bool, is_used: bool, whole: ScriptLine
    ) -> str | RecordedCall:
        """Runs one command of a pipeline, unless all that it does is to give text."""
        own, words = self._expanded(stage)
        step = Step(env=self.exported | own, stdin=stdin, cwd=self.cwd, outcome="any")
        if is_tool:
            arguments = self.tool.arguments(words)
            return self._record(
                attrs.evolve(step, run=tuple(words) if arguments is None else arguments), whole.place
            )
        if stage.command[:1] and stage.words[stage.assignments].startswith("!"):
            words = [*filter(None, [words[0][1:]]), *words[1:]]
        if not words:
            raise ValueError("a program is missing. Name one.")
        program, *rest = words
        if is_used and program in ("echo", "printf"):
            return echo(rest) if program == "echo" else printf(rest)
        if is_used and program == "cat" and not any(word.startswith("-") and word != "-" for word in rest):
            return "".join(stdin or "" if word == "-" else self._read(word) for word in rest or ["-"])
        if whole.optional:
            check_stays_inside(words, self._folder)
        self._check_program(program)
        return self._record(attrs.evolve(step, exec=tuple(words)), whole.place)

    def _check_program(self, program: str) -> None:
        if program in ("cd", "export"):
            raise ValueError(f"`{program}` prints nothing. Give it a line of its own.")
        if program in ("pushd", "popd", "source", "."):
            raise ValueError(f"no shell runs these commands, so there is no `{program}`. Use cd or export.")
        if "/" not in program and not shutil.which(program, path=self.executor.engine.search_path):
            raise ValueError(f"{program} is not on PATH. If it is an argument, put `{self.tool.name}` first.")

    def _record(self, step: Step, place: str) -> RecordedCall:
        call = RecordedCall.of(self.executor, self.world, step)
        if call.transition.outcomes and call.result.kind is Kind.TIMEOUT:
            raise ValueError(
                f"it did not end within {self.tool.timeout:g} s. "
                "Leave out servers and watchers, or raise --timeout."
            )
        if call.transition.outcomes and call.result.blocked and not call.result.ok:
            raise BlockedError(call.result.command, Blocked("connection", call.result.blocked[0]))
        if step.exec and not call.result.ok:
            raise ValueError(
                f"{step.exec[0]} ended with status {call.result.exit_code}: {one_line(reason(call))}"
            )
        self.recorded.append(call)
        self._places[call] = place
        return call

    def _value_of(self, name: str) -> str:
        known = PLACES | {"PWD": self._folder} | self.exported | self.kept
        if name in known:
            return known[name]
        if not (found := re.fullmatch(r"ID([1-9]\d{0,8})?", name)):
            raise ValueError(
                f"${name} has no value here. Set it on an earlier line, or use single quotes for a plain $. "
                f"To let the tool read a variable of yours, leave it out here and give --pass-env {name}."
            )
        ids = list(islice(self._announced(), int(found[1]) if found[1] else None))
        if len(ids) < int(found[1] or 1):
            failed = [call for call in self.recorded if call.runs_tool and not call.ok]
            cause = f" At {self._places[failed[-1]]}, {self._failed(failed[-1])}" if failed else ""
            raise _NoId(
                f"${name} has no value: writes have announced {counted(len(ids), 'id')} so far.{cause}"
            )
        return ids[-1]

    def _announced(self) -> Iterator[str]:
        seen = set()
        for call in self.recorded:
            if call.ok and call.changes and (value := self._id_of(call)) and value not in seen:
                seen.add(value)
                yield value

    def _id_of(self, call: RecordedCall) -> str | None:
        if call not in self._ids:
            self._ids[call] = announced_id(
                call,
                lambda time: RecordedCall.of(self.executor.uncached(f"id {time}"), call.before, call.step),
            )
        return self._ids[call]

    def _id_in(self, call: RecordedCall) -> str:
        if call.runs_tool and not call.ok:
            raise _NoId(f"there is no id to keep, since {self._failed(call)}")
        printed = call.stdout.split()
        if len(printed) == 1 and call.data is None:
            return printed[0]
        if call.ok and (found := self._id_of(call)):
            return found
        raise ValueError(f"there is no id to keep in its answer, {one_line(' '.join(printed))!r}.")


def advice(blocked: Blocked) -> str:
    if blocked.what == "connection":
        fix = "Turn that off with an `export` line. If it must have the network, give --no-contain"
    else:
        fix = (
            "Point the tool at $HOME or $PWD with an argument or an `export` line. "
            "If it may change the real files there, "
            f"give --writable {shlex.quote(allowing(blocked))}, which sets `writable` in target.toml"
        )
    return f"Containment blocked {attempt(blocked)}. {fix}."


def _assigned(words: Iterable[str]) -> dict[str, str]:
    return {name: value for name, _, value in (word.partition("=") for word in words)}


def _may_be_arguments(stage: ScriptLine, line: ScriptLine) -> bool:
    """A tool may have a `cat` of its own, so that is the program only where its output goes somewhere."""
    if not stage.command or stage.words[stage.assignments].startswith("!"):
        return False
    return stage.command[0] not in _PRINTERS or not (stage.redirect or stage is not line.stages[-1])


def _text(output: str | RecordedCall) -> str:
    if isinstance(output, str):
        return output
    if "\ufffd" in output.stdout:
        raise ValueError(
            "its answer is not UTF-8 text, so it cannot be passed on. Let it write the file itself."
        )
    return output.stdout
