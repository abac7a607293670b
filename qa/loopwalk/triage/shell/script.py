"""Putting the script together, and running it to learn how it can tell that the defect is there."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.resources import files
from itertools import islice
from pathlib import Path

import attrs

from loopwalk.compare.answers import diff_answers
from loopwalk.errors import HarnessError
from loopwalk.execute.classify import MAX_OUTPUT_BYTES
from loopwalk.model.finding import Finding
from loopwalk.model.masks import Masker
from loopwalk.model.result import ENGINE, WORKSPACE, Kind, RunResult
from loopwalk.model.step import ScenarioFile
from loopwalk.model.trace import StepRecord
from loopwalk.model.witness import Witness, status_of
from loopwalk.process import Output, uninterrupted
from loopwalk.process.supervisor_client import run_contained
from loopwalk.runner.bench import Bench
from loopwalk.state.pool import private_folder
from loopwalk.state.workspace import remove_tree
from loopwalk.target.engine import FOLDERS, Engine, scratch_folder
from loopwalk.text import one_line, printable
from loopwalk.triage.replay import scenario_of
from loopwalk.triage.shell.captures import Pick, picks_in
from loopwalk.triage.shell.conditions import RECORDED, as_recorded, calls_in, in_shell
from loopwalk.triage.shell.quoting import WORKSPACE_ONLY, Quoter
from loopwalk.triage.shell.steps import Steps
from loopwalk.walk import script
from loopwalk.walk.driver import Transition

_NONDETERMINISTIC_ROUNDS = 25
_MOST_TRIED = 3
_SHOWS = 1
_COMMAND = re.compile(
    r"(?:^|(?<=[;&|!({])|(?<=\bif )|(?<=\buntil )|(?<=\bthen ))(?=[ \t]*(\w+))", re.MULTILINE
)
_RECORDED = re.compile(f"{RECORDED}(.*?){RECORDED}", re.DOTALL)


@attrs.frozen
class Script:
    text: str
    public: str  # the same with no folder of this machine, for a bug report
    decides: bool  # false if it only prints what happens, and exits 3


def export(
    bench: Bench, repro: Path | ScenarioFile, finding: Finding, transitions: Sequence[Transition]
) -> Script:
    """`finding` and `transitions` are those of a Replay of `repro` that still fails."""
    engine = bench.engine
    witnesses = _witnesses(bench, finding, [transition.record for transition in transitions])
    needed = [call for witness in witnesses for call in calls_in(witness, transitions[-1].record)]
    writer = _Writer(engine, finding, transitions, _picks(bench, repro, transitions[:-1]), needed)
    conditions = []
    for witness in witnesses:
        with suppress(LookupError):  # it is about a call of an earlier step
            conditions.append(in_shell(witness, writer.steps))
    for condition in _holding(engine, writer, conditions)[:_MOST_TRIED]:
        # A second run weeds out what held only once, such as a checksum over a random id.
        if _run(engine, writer, writer.text(condition))[0].code == _SHOWS:
            return Script(writer.text(condition), writer.text(condition, public=True), decides=True)
    return Script(writer.text(None), writer.text(None, public=True), decides=False)


def _witnesses(bench: Bench, finding: Finding, records: Sequence[StepRecord]) -> list[Witness]:
    objection, last = bench.judge.objection_of(finding, records), records[-1]
    if not last.calls or (objection and objection.witnesses is None):
        return []
    fallback = (
        []
        if finding.intermittent or finding.exact
        else [as_recorded(last, files=bool(finding.evidence.get("diff")))]
    )
    return [*((objection and objection.witnesses) or ()), *fallback]


def _picks(bench: Bench, repro: Path | ScenarioFile, transitions: Sequence[Transition]) -> list[Pick]:
    if not any(transition.record.captured for transition in transitions):
        return []
    scenario = scenario_of(bench, repro)
    with bench.calling() as executor:
        again = islice(script.transitions(executor, scenario.steps, scenario.file.vars), len(transitions))
        return picks_in(transitions, list(again))


def _holding(engine: Engine, writer: "_Writer", conditions: list[str]) -> list[str]:
    """Those that hold now, with their checksums filled in."""
    if not conditions:
        return []
    sums = list(dict.fromkeys(command for text in conditions for command in _RECORDED.findall(text)))
    trial = [_RECORDED.sub(lambda found: f'"$({found[1]})"', text) for text in conditions]
    lines = [
        f"for round in {' '.join(map(str, range(writer.rounds)))}; do",
        "attempt; held=",
        *(f'if {text}; then echo "holds {index}"; held=1; fi' for index, text in enumerate(trial)),
        '[ -z "$held" ] || break',
        "done",
        *(f'echo "sum {index} $({command})"' for index, command in enumerate(sums)),
    ]
    output, faithful = _run(engine, writer, writer.trial(lines))
    printed = {sums[int(index)]: value for index, value in re.findall(r"(?m)^sum (\d+) (.*)$", output.text)}
    holding = (conditions[int(index)] for index in re.findall(r"(?m)^holds (\d+)$", output.text))
    return [
        _RECORDED.sub(lambda found: shlex.quote(printed.get(found[1], "")), text)
        for text in holding
        if faithful or RECORDED not in text
    ]


def _run(engine: Engine, writer: "_Writer", text: str) -> tuple[Output, bool]:
    """Also whether the calls gave what the walk's did, without which a checksum of them proves nothing."""
    folder = private_folder(engine, "loopwalk-export-")
    try:
        (folder / "repro.sh").write_bytes(text.encode())
        env = {**os.environ, "TMPDIR": str(folder)}
        env.pop("ENGINE", None)
        seconds = engine.spec.timeout * 10 + 60
        output = run_contained(
            ["sh", "repro.sh"], folder, env, seconds, MAX_OUTPUT_BYTES, engine.containment(folder)
        )
        engine.excused("repro.sh", output.blocked)
        return output, all(_as_walked(engine, writer.steps, folder))
    except HarnessError as error:
        return Output(3, b"", str(error).encode()), False
    finally:
        with uninterrupted():
            remove_tree(folder)


def _as_walked(engine: Engine, steps: Steps, top: Path) -> Iterator[bool]:
    masker = Masker.of(engine.spec)
    for call in steps.calls:
        status = top / "out" / f"{call.name}.status"
        yield status.is_file() and status.read_text().strip() == str(status_of(call.result))
        if call.result.kind is Kind.JSON and call.result.output != "fields":
            text = status.with_suffix(".out").read_text("utf-8", "replace")
            for real, placeholder in engine.placeholders(top / "work").items():
                text = text.replace(real, placeholder)
            with suppress(ValueError):
                yield not diff_answers(call.result, attrs.evolve(call.result, value=json.loads(text)), masker)


class _Writer:
    def __init__(
        self,
        engine: Engine,
        finding: Finding,
        transitions: Sequence[Transition],
        picks: Sequence[Pick],
        needed: Sequence[RunResult],
    ) -> None:
        self._engine, self._finding = engine, finding
        launch, declared = engine.launch(WORKSPACE), engine.spec.command
        own = (word for word, spelt in zip(launch, declared, strict=False) if spelt.startswith("{target}/"))
        # What a reader would point at another build: the package's folder, or else the entry point.
        self._build = str(engine.root or next(own, launch[0]))
        variables = {
            WORKSPACE: "work",
            str(scratch_folder()): "cache",
            self._build: "engine",
            ENGINE: "engine",
        }
        self.steps = Steps(transitions, variables, engine.spec, picks, needed)
        self.quoter, self._folders_only = self.steps.quoter, Quoter(variables)
        self.rounds = _NONDETERMINISTIC_ROUNDS if finding.intermittent or self.steps.depends_on_timing else 1

    def trial(self, lines: list[str]) -> str:
        return self._joined(["top=$PWD"], lines, public=False)

    def text(self, condition: str | None, *, public: bool = False) -> str:
        finding, word = self._finding, self.quoter.word
        start = [
            'top=$(mktemp -d "${TMPDIR:-/tmp}/repro.XXXXXX") && top=$(cd "$top" && pwd -P) || exit 3',
            """trap 'chmod -R u+rwx "$top"; rm -rf "$top"' EXIT""",
            "trap 'exit 130' INT TERM",
        ]
        told = (
            f"{label}: {printable(text)}"
            for label, text in (("Expected", finding.expected), ("Seen when it was found", finding.seen))
        )
        lines = [f"defect_shows() {{\n    {condition}\n}}\n"] if condition else []
        if condition and self.rounds > 1:
            lines.append(f"rounds={self.rounds}  # it depends on timing or chance")
            lines.append('while attempt; ! defect_shows && [ "$((rounds -= 1))" -gt 0 ]; do :; done')
        else:
            lines.append("attempt")
        lines += self.steps.reports()
        lines.append(f"printf '\\n%s\\n%s\\n' {' '.join(map(word, told))}")
        if condition is None and finding.exact:
            lines.append("give_up 'ordinary tools cannot stop a call at that point; use loopwalk replay'")
        elif condition is None:
            lines.append("give_up 'this script has no test for the defect, so read the output above'")
        else:
            lines.append("if defect_shows; then echo 'The defect is there.'; exit 1; fi")
            lines += self._without_evidence()
            if finding.exact and self.rounds > 1:
                lines.append(
                    "give_up 'it did not show, but this script depends on timing; use loopwalk replay'"
                )
            lines.append("echo 'The defect does not show as it did.'")
        return self._joined(start, lines, public=public)

    def _without_evidence(self) -> Iterator[str]:
        """A call that no longer does its work hides the symptom too."""
        own, step = self.steps.own, self.steps.last.step
        if own is None:
            return
        if own.result.exit_code not in (126, 127):
            yield "if ended own 126 || ended own 127; then give_up 'the engine did not start'; fi"
        must_work = step.outcome == "ok" or (
            own.result.ok and step.outcome != "error" and self._needs_an_answer()
        )
        if must_work:
            statuses = {0, own.result.exit_code} if own.result.answered else {0}
            answered = " || ".join(f"ended own {status}" for status in sorted(statuses))
            yield f"{answered} || give_up 'the call that failed gets no answer now'"

    def _needs_an_answer(self) -> bool:
        """To refuse an id that does not exist, or a damaged file, is right."""
        return not self.steps.last.damaged and not self.steps.last.observed("id")

    def _joined(self, start: list[str], end: list[str], *, public: bool) -> str:
        attempt = "attempt() {\n" + "".join(f"    {line}\n" for line in self.steps.attempt()) + "}\n"
        body = "\n".join([*self.steps.approach(), "", attempt, *end])
        parts = [
            "\n".join([*self._head(public), *start, *self._launcher(public)]),
            *_functions_for(body),
            body,
        ]
        return "\n\n".join(parts) + "\n"

    def _head(self, public: bool) -> Iterator[str]:
        engine, what = self._engine, "another build of its program"
        if engine.root:
            package = engine.spec.engine.package
            what = f"the folder of the package {package}" if package else "the folder of a build"
        yield "#!/bin/sh"
        yield f"# {one_line(self._finding.title)}"
        yield f"# Found in {one_line(engine.label)}. ENGINE may name {one_line(what)}."
        yield "# Exit status: 1 the defect is there, 0 it does not show, 3 could not tell."
        on_path = not engine.root and not engine.local and self._build == engine.launch("")[0]
        if on_path and "/" not in engine.spec.command[0]:
            yield f"engine=${{ENGINE:-$(command -v {shlex.quote(engine.spec.command[0])})}}"
        elif public:
            yield "engine=${ENGINE-}"
        else:
            yield f"engine=${{ENGINE:-{WORKSPACE_ONLY.word(self._build)}}}"
        yield '[ -e "$engine" ] || { echo "Could not tell: set ENGINE."; exit 3; }'
        yield "case $engine in /*) ;; *) engine=$PWD/$engine ;; esac"

    def _launcher(self, public: bool) -> Iterator[str]:
        engine, word = self._engine, self._folders_only.word
        added = [folder for folder in engine.added_to_path if not public or folder.startswith(self._build)]
        path = "".join(f"{word(folder)}:" for folder in added) + '"$PATH"'
        settings = [
            word(f"{name}={value}".replace(engine.search_path, "\0")).replace(word("\0"), path)
            for name, value in engine.environment(WORKSPACE).items()
            if name not in engine.passed
        ]
        passed = [name for name in engine.spec.pass_env if name.isidentifier()]
        if "LC_ALL" in passed:
            passed.remove("LC_ALL")
            settings.append('${locale:+"$locale"}')
            yield 'locale=${LC_ALL+"LC_ALL=$LC_ALL"}'
        settings += [f'${{{name}+"{name}=${name}"}}' for name in passed]
        yield "export LC_ALL=C  # or tr and sed on macOS refuse bytes that are not UTF-8"
        program, *arguments = engine.launch(WORKSPACE)
        if program != self._build and "/" not in engine.spec.command[0]:
            program = engine.spec.command[0]
        yield "work=$top/work out=$top/out cache=$top/cache"
        yield 'mkdir -p "$out" ' + " ".join(f'"$work"/{folder}' for folder in FOLDERS.values())
        yield "\nwith_env() {\n    exec env -i \\"
        yield from (f"        {' '.join(settings[at : at + 3])} \\" for at in range(0, len(settings), 3))
        yield '        "$@"\n}'
        yield '\nisolated() {\n    cd "$work/project" && with_env "$@" </dev/null\n}'
        yield f'\ntool() {{\n    isolated {self._folders_only.words([program, *arguments])} "$@"\n}}'


def _functions_for(body: str) -> list[str]:
    """Only those that the script needs, so that it stays short enough to read."""
    source = files(__package__).joinpath("functions.sh").read_text("utf-8")
    known = {text.partition("(")[0]: text.strip() for text in source.split("\n\n")}
    needed: set[str] = set()
    pending = [body]
    while pending:
        found = set(_COMMAND.findall(pending.pop())) & known.keys() - needed
        needed |= found
        pending += [known[name] for name in found]
    return [text for name, text in known.items() if name in needed]
