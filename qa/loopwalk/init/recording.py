"""Running the user's commands, one after another, in a workspace."""

import re
import shlex
import shutil
from collections.abc import Iterable, Sequence

import attrs

from loopwalk.errors import HarnessError, InputError
from loopwalk.execute.executor import Executor
from loopwalk.init.ids import announced, varying
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.script import ScriptLine, expand
from loopwalk.init.tool import Tool
from loopwalk.model.result import PROJECT, WORKSPACE, Kind
from loopwalk.model.step import Step
from loopwalk.process.containment import Blocked
from loopwalk.state.world import World
from loopwalk.target.blocks import BlockedError, allowing, attempt
from loopwalk.target.engine import FOLDERS
from loopwalk.text import counted, one_line

PLACES = {
    "HOME": f"{WORKSPACE}/{FOLDERS['home']}",
    "PWD": PROJECT,
    "TMPDIR": f"{WORKSPACE}/{FOLDERS['scratch']}",
}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}


@attrs.define
class Recorder:
    tool: Tool
    executor: Executor
    recorded: list[RecordedCall] = attrs.field(factory=list)
    exported: dict[str, str] = attrs.field(factory=dict)
    kept: dict[str, str] = attrs.field(factory=dict)  # shell variables
    left_out: list[str] = attrs.field(factory=list)  # for each line that containment blocked, why

    @property
    def world(self) -> World:
        return self.recorded[-1].after if self.recorded else self.executor.start

    def names_tool(self, line: ScriptLine) -> bool:
        words = [word.strip("'\"") for word in line.words if not _ASSIGNMENT.match(word)]
        return self.tool.arguments(words) is not None

    def run(self, line: ScriptLine, *, bare: bool) -> RecordedCall | None:
        """With `bare`, a line that names no program is the tool's arguments. A line in error is not kept."""
        try:
            step = self._step(line, bare)
            if step is None:
                return None
            call = RecordedCall.of(self.executor, self.world, step)
            self._check(call)
            if line.capture:
                self.kept[line.capture] = self._id_in(call)
        except BlockedError as error:
            self.left_out.append(f"{line.place}: left out. {advice(error.blocked)}")
            return None
        except (ValueError, HarnessError) as error:
            raise InputError(f"{line.place}: {error}") from None
        self.recorded.append(call)
        return call

    def _step(self, line: ScriptLine, bare: bool) -> Step | None:
        words = [expand(word, self._value_of) for word in line.words]
        if words[0] == "export" and (not bare or self._are_variables(words[1:])):
            self.exported |= _assigned(
                word if "=" in word else f"{word}={self._value_of(word)}" for word in words[1:]
            )
            return None
        count = next((at for at, word in enumerate(line.words) if not _ASSIGNMENT.match(word)), len(words))
        own, words = _assigned(words[:count]), words[count:]
        if not words:
            self.kept |= own
            return None
        other_program = line.words[count].startswith("!")
        if other_program and not (words := [word for word in (words[0][1:], *words[1:]) if word]):
            raise ValueError("put a program after the !")
        if line.redirect:
            return _writing(words, line, expand(line.redirect[1], self._value_of))
        if line.heredoc is not None:
            raise ValueError("a tool's input is closed. Write a file with cat > FILE <<END, and name that.")
        env = self.exported | own
        arguments = self.tool.arguments(words)
        if arguments is not None or (bare and not other_program):
            return Step(run=tuple(words) if arguments is None else arguments, env=env, outcome="any")
        return self._other_program(words, env)

    def _are_variables(self, words: Sequence[str]) -> bool:
        """Many tools have an `export` of their own."""
        known = self.exported | self.kept
        return bool(words) and all(
            _ASSIGNMENT.match(word) or word in known or word.isupper() for word in words
        )

    def _other_program(self, words: Sequence[str], env: dict[str, str]) -> Step | None:
        if words[0] == "set" and all(word[0] in "-+" or word == "pipefail" for word in words[1:]):
            return None
        if words[0] in ("cd", "pushd", "source", "."):
            raise ValueError(f"leave `{words[0]}` out: every command starts in one new, empty project.")
        if "/" not in words[0] and not shutil.which(words[0], path=self.executor.engine.search_path):
            raise ValueError(
                f"{words[0]} is not on PATH. If it is an argument, put `{self.tool.name}` first."
            )
        return Step(exec=tuple(words), env=env, outcome="any")

    def _check(self, call: RecordedCall) -> None:
        if call.transition.outcomes and call.result.kind is Kind.TIMEOUT:
            raise ValueError(
                f"it did not end within {self.tool.timeout:g} s. "
                "Leave out servers and watchers, or raise --timeout."
            )
        if call.transition.outcomes and call.result.blocked and not call.result.ok:
            raise BlockedError(call.result.command, Blocked("connection", call.result.blocked[0]))
        if call.step.exec and not call.result.ok:
            said = one_line((call.stderr or call.stdout).strip())
            raise ValueError(f"{call.step.exec[0]} ended with status {call.result.exit_code}: {said}")

    def _value_of(self, name: str) -> str:
        known = PLACES | self.exported | self.kept
        if name in known:
            return known[name]
        if not (found := re.fullmatch(r"ID([1-9]\d*)?", name)):
            raise ValueError(
                f"${name} has no value here. Set it on an earlier line, or use single quotes for a plain $. "
                f"To let the tool read a variable of yours, leave it out here and give --pass-env {name}."
            )
        ids = list(
            dict.fromkeys(
                value for call in self.recorded if call.ok and call.changes for value in self._ids(call)
            )
        )
        if len(ids) < int(found[1] or 1):
            raise ValueError(f"${name} has no value: writes have announced {counted(len(ids), 'id')} so far.")
        return ids[int(found[1]) - 1] if found[1] else ids[-1]

    def _ids(self, call: RecordedCall) -> list[str]:
        found = announced(call) or varying(
            call, RecordedCall.of(self.executor.uncached("id"), call.before, call.step)
        )
        return found[:1]

    def _id_in(self, call: RecordedCall) -> str:
        printed = call.stdout.split() if call.transition.outcomes else []
        if len(printed) == 1 and call.data is None:
            return printed[0]
        if call.ok and (found := self._ids(call)):
            return found[0]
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


def _writing(words: Sequence[str], line: ScriptLine, path: str) -> Step:
    program, *rest = words
    flags = rest.pop(0) if program == "echo" and rest and re.fullmatch("-[ne]+", rest[0]) else ""
    if program == "cat" and not rest and line.heredoc is not None:
        text = line.heredoc
    elif program == "echo" or (program == "printf" and len(rest) == 1):
        text = " ".join(rest)
        if program == "printf" or "e" in flags:
            text = re.sub(r"\\([ntr\\])", lambda found: _ESCAPES[found[1]], text)
        text += "\n" if program == "echo" and "n" not in flags else ""
    else:
        raise ValueError("only echo TEXT, printf TEXT and cat <<END can write to a file. Leave the > out.")
    path = path.replace(f"{PLACES['HOME']}/", "~/", 1).removeprefix(f"{PROJECT}/")
    appends = line.redirect is not None and line.redirect[0] == ">>"
    return Step(append=path, text=text) if appends else Step(write=path, text=text)
