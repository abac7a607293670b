"""Spelling one step, call or file as a person would type it."""

import base64
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

import attrs

from loopwalk.documents.slots import fill
from loopwalk.model.invocation import Invocation
from loopwalk.model.result import ENGINE, WORKSPACE, RunResult
from loopwalk.model.run import EngineStamp
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import RESTRICTED_MODE, DerivedState, StepRecord, Written
from loopwalk.report.shell_lines.ids import MadeId
from loopwalk.state.world import path_of
from loopwalk.target.engine import FOLDERS
from loopwalk.text import one_line, printable
from loopwalk.triage.shell.quoting import Quoter

_LONGEST_INLINE = 32  # characters of the engine's command, beyond which a function stands for it
_CLONE = (
    "git init -q && git add -A && git commit -qm all --allow-empty && cd .. && mv project old"
    " && git clone -q old project && cd project"
)
_DERIVING = {
    "removed": "rm -r",
    "aged": "touch -t 202001010000",
    "folder": "mkdir -p",
    "restricted": f"chmod {RESTRICTED_MODE:o}",
}


def unused(word: str, lines: Sequence[str]) -> str:
    """A word that can end a here-document with these lines in it."""
    taken = {part for line in lines for part in line.split("\n")}
    while word in taken:
        word += "_"
    return word


def _tidied(word: str) -> str:
    return posixpath.normpath(word) if word.startswith("/") else word


def comment(text: str) -> str:
    return f"# {one_line(text, 300)}"


class Commands:
    def __init__(
        self, spec: TargetSpec, engine: EngineStamp, ids: Mapping[str, MadeId], *, public: bool
    ) -> None:
        """With `public`, no folder of the run's machine is named."""
        self._spec, self._engine, self._ids = spec, engine, ids
        self._public = public or not engine.launch
        self._quote = Quoter(
            {WORKSPACE: "work", ENGINE: "ENGINE", **{id: made.variable for id, made in ids.items()}}
        )
        self._launch = self._quote.words(self._portable() if self._public else map(_tidied, engine.launch))
        self._is_inline = len(self._launch) <= _LONGEST_INLINE and not re.search("[/$]", self._launch)
        name = re.sub(r"\W", "_", engine.target, flags=re.ASCII)
        is_free = name[:1].isalpha() and name not in (
            "start",
            "cat",
            "cd",
            "echo",
            "git",
            "test",
            "do",
            "done",
        )
        self._program = self._launch if self._is_inline else name if is_free else "tool"

    def _portable(self) -> list[str]:
        """ENGINE stands for the package's folder, or else for the entry point."""
        program, *rest = (
            ENGINE if word.startswith("{target}/") else self._filled(word) for word in self._spec.command
        )
        is_local = program.startswith("/") and not program.startswith((ENGINE, WORKSPACE))
        return [posixpath.basename(program) if is_local else program, *rest]

    def _filled(self, text: str) -> str:
        folders = {name: f"{WORKSPACE}/{folder}" for name, folder in FOLDERS.items()}
        return fill(text, folders | {"workspace": WORKSPACE, "cache": WORKSPACE, "engine": ENGINE})

    def whole(self, lines: Sequence[str]) -> str:
        """They run in a shell of their own with no variable of the reader's, so they touch no real data."""
        function = [] if self._is_inline else [f'{self._program}() {{ command {self._launch} "$@"; }}']
        body, word = [*function, *lines], self._quote.word
        path = "" if self._public else "".join(f"{word(folder)}:" for folder in self._engine.search_path)
        settings = [f'PATH={path}"$PATH"', "LANG=C.UTF-8", "TZ=UTC"]
        if any('"$ENGINE"' in line for line in body):
            settings.append(f'ENGINE="${{ENGINE:?set it to {self._what_engine_is()}}}"')
        end = unused("END", body)
        return "\n".join([f"env -i {' '.join(settings)} sh /dev/fd/3 </dev/null 3<<'{end}'", *body, end])

    def _what_engine_is(self) -> str:
        entry = next((word for word in self._spec.command if word.startswith("{target}/")), "")
        package = self._spec.engine.package or "the build"
        what = f"the path of {posixpath.basename(entry)}" if entry else f"the folder of {package}"
        return re.sub(r"[^\w @/.-]", "", what, flags=re.ASCII)

    def new_project(self, *, commits: bool) -> list[str]:
        # What only makes the engine faster, or depends on this machine, is left out.
        own = {
            name: value
            for name, value in self._spec.env.items()
            if not re.search(r"\{(cache|target|PATH)\}", value)
        }
        names = {"HOME": "{home}", **({"EMAIL": "a@example.invalid"} if commits else {}), **own}
        settings = (
            f"{name}={self._quote.word(self._filled(value))}"
            for name, value in names.items()
            if name.isidentifier()
        )
        return [
            'work=$(mktemp -d) && cd "$work" && mkdir home project && cd project || exit',
            f"export {' '.join(settings)}",
        ]

    def say(self, text: str) -> str:
        return f"echo {self._quote.word('== ' + one_line(text).replace(chr(92), ''))}"

    def call(self, call: Invocation, *, of_engine: bool = True) -> str:
        line = " ".join(filter(None, [self._program * of_engine, self._quote.words(call.argv)]))
        if call.stdin is not None:
            line = f"{self._printf(call.stdin.encode('utf-8', 'replace'))} | {line}"
        before = [f"export {self._quote.word(f'{name}={value}')}" for name, value in call.env]
        before += [f"cd {self.file(call.cwd)}"] if call.cwd else []
        return f"({' && '.join([*before, line])})" if before else line

    def answered(self, result: RunResult) -> str:
        """The call, which also keeps the id that it makes if a later one needs that."""
        line, made = self.call(result.invocation), self._ids.get(result.minted)
        if made is None or result.minted in " ".join(result.invocation.inputs):
            return line
        return f"{made.variable}=$({line} | {made.filter})"

    def file(self, name: str) -> str:
        inside = path_of(name).removeprefix(f"{FOLDERS['project']}/")
        if inside == path_of(name):
            return self._quote.word(f"{WORKSPACE}/{inside}")
        return self._quote.word(f"./{inside}" if inside.startswith("-") else inside)

    def steps(self, records: Sequence[StepRecord]) -> list[str]:
        """A file that the next step writes again, as a mutation does, is written only once."""
        lines = []
        for record, following in zip_longest(records, records[1:]):
            is_whole = following and following.step.append is None
            again = {written.path for written in following.written if written.text} if is_whole else set()
            kept = (
                written for written in record.written if written.path not in again or written.text is None
            )
            lines += self.step(attrs.evolve(record, written=tuple(kept)))
        return lines

    def step(self, record: StepRecord) -> list[str]:
        step = record.step
        if step.parallel is not None:
            return [" & ".join([*map(self.call, step.invocations), "wait"])]
        if record.result:
            return [self.answered(record.result)]
        if calls := step.invocations:
            return [self.call(calls[0], of_engine=step.exec is None)]
        if step.checkout:
            return [_CLONE]
        if step.append is not None and step.text and len(record.written) == 1:
            return [
                f"{self._printf(step.text.encode('utf-8', 'replace'))} >> {self.file(record.written[0].path)}"
            ]
        folders = [written.path for written in record.written if written.folder]
        deepest = [name for name in folders if not any(other.startswith(f"{name}/") for other in folders)]
        made = [f"mkdir -p {' '.join(map(self.file, deepest))}"] if deepest else []
        return [
            *made,
            *(line for written in record.written if not written.folder for line in self._write(written)),
        ]

    def _write(self, written: Written) -> Iterator[str]:
        file = self.file(written.path)
        if written.link is not None:
            yield f"rm -f {file}; ln -s -- {self._quote.word(written.link)} {file}"
        elif written.base64 is not None:
            yield f"{self._printf(base64.b64decode(written.base64))} > {file}"
        elif written.text is None:
            yield f"rm -rf {file}"
        else:
            yield self._with_text(file, written.text)
        if written.executable:
            yield f"chmod +x {file}"

    def _with_text(self, file: str, text: str) -> str:
        """A here-document would hide a space at the end of a line, and a terminal would expand tabs."""
        if not text:
            return f": > {file}"
        is_plain = (
            printable(text) == text and not re.search(r"\t| \n", text) and self._quote.is_constant(text)
        )
        if is_plain and text.endswith("\n") and text.count("\n") > 1:
            end = unused("EOF", [text])
            return f"cat > {file} <<'{end}'\n{text}{end}"
        return f"{self._printf(text.encode('utf-8', 'replace'))} > {file}"

    def _printf(self, content: bytes) -> str:
        command = re.sub(r"\Aprintf '\\055", "printf -- '-", self._quote.printf(content))
        return command.replace("\n", "\\n").replace("\t", "\\t")

    def derive(self, state: DerivedState) -> list[str]:
        files = list(map(self.file, state.paths))
        if state.how == "cloned":
            return [_CLONE]
        if state.how == "written":
            return [self._with_text(file, state.text) for file in files]
        if state.how == "linked":
            return [f'mv {files[0]} "$work"/moved && ln -s "$work"/moved {files[0]}']
        return [" ".join([_DERIVING[state.how], *files])]
