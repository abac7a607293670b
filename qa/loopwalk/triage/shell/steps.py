"""A replayed walk as shell commands: the way to the failing step, then that step and its probes."""

import base64
import math
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from loopwalk.model.result import WORKSPACE, Kind, RunResult
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import Probe, StepRecord, Written
from loopwalk.state.world import path_of
from loopwalk.triage.shell.captures import Pick, derived
from loopwalk.triage.shell.quoting import WORKSPACE_ONLY, Quoter
from loopwalk.walk.driver import Transition

_FILES_SHOWN = 3
# By the snapshot that a probe runs on.
_PLACES = {
    "own": "then",
    "clean": "without the mutation",
    "cloned": "in a fresh clone",
    "killed": "after a kill",
}


class Call(NamedTuple):
    """Its output, and the snapshot that is taken after it, go by its name."""

    name: str
    start: str  # the snapshot that it runs on
    result: RunResult
    label: str = ""  # of its probe


class Steps:
    def __init__(
        self,
        transitions: Sequence[Transition],
        folders: Mapping[str, str],
        spec: TargetSpec,
        picks: Sequence[Pick],
    ) -> None:
        """`folders` gives the shell variable for each."""
        self._transitions, self._picks = transitions, picks
        self._derived = {f"as{number}": one for number, one in enumerate(derived(picks, transitions), 1)}
        ids = {pick.value: pick.variable for pick in picks} | {
            one[1]: name for name, one in self._derived.items()
        }
        self.quoter = self._quote = Quoter({**ids, **folders})
        self._timeout, self._real_time = math.ceil(spec.timeout), spec.real_time
        self.last = last = transitions[-1].record
        self.racers = [
            Call(f"racer{n}", "before", one) for n, one in enumerate(last.calls, 1) if not last.result
        ]
        self.own = Call("own", "before", last.result) if last.result else None
        self.probes = [
            Call(f"probe{number}", self._start_of(probe), probe.result, probe.label)
            for number, probe in enumerate((one for one in last.probes if one.label != "kill/cleared"), 1)
        ]
        self.calls = [*filter(None, [self.own]), *self.racers, *self.probes]

    def _start_of(self, probe: Probe) -> str:
        if probe.start != "other":
            return "own" if probe.start == "after" else "before"
        unmutated = "clean" if self._transitions[-1].before.clean else "before"
        return {"clean": unmutated, "clone": "cloned", "kill": "killed"}.get(probe.label, "before")

    def path(self, name: str) -> str:
        """From the workspace, or from a snapshot of it."""
        return self._quote.word(path_of(name))

    def approach(self) -> Iterator[str]:
        clean = self._transitions[-1].before.clean
        for index, transition in enumerate(self._transitions[:-1]):
            if (
                transition.before.world is clean
                and transition.record.mutated
                and not transition.record.results
            ):
                yield "snapshot clean"
            yield from self._step(transition.record)
            yield from self._captures(index)
        yield "snapshot before"
        if not self.racers:
            return
        for name, order in (("in_turn", self.racers), ("reversed", self.racers[::-1])):
            yield from self._with_env(self.last, [self._call("step", one.result) for one in order])
            yield f"snapshot {name}; restore before"

    def _captures(self, index: int) -> Iterator[str]:
        for pick in (one for one in self._picks if one.step == index):
            files = self._file(pick.file) if pick.file else '"$out/step.out" "$out/step.err"'
            before, after = WORKSPACE_ONLY.word(pick.before), WORKSPACE_ONLY.word(pick.after)
            yield f"pick {before} {pick.nth} {after} {files}; {pick.variable}=$picked"
            for name, (source, _, command) in self._derived.items():
                if source is pick:
                    yield f"""{name}=$(printf '%s\\n' "$picked" | {command})"""

    def _step(self, record: StepRecord) -> Iterator[str]:
        step, words = record.step, self._quote.words
        result = record.result
        if result and result.kind is Kind.TIMEOUT:
            yield from self._with_env(record, [self._call("step", result)])
        elif result:
            status = result.exit_code if result.answered else "any"
            yield from self._with_env(record, [f"step {status} {words(result.argv)}"])
        elif step.parallel is not None:
            yield from self._with_env(
                record, [*(f"call step {words(one)} &" for one in step.parallel), "wait"]
            )
        elif step.exec is not None:
            yield from self._with_env(
                record, [f'(isolated {words(step.exec)}) >"$out/step.out" 2>"$out/step.err"']
            )
        elif step.checkout:
            yield self._clone()
        elif step.append is not None and step.text and len(record.written) == 1:
            added = self._quote.printf(step.text.encode("utf-8", "replace"))
            yield f"{added} >>{self._file(record.written[0].path)}"
        else:
            if step.mutate:
                yield f"# the mutation {self._quote.word(step.mutate)}"
            for written in record.written:
                yield from self._write(written, record.written)

    def _clone(self) -> str:
        has_repository = ".git" in self._transitions[-1].before.world.entries
        return "commit_and_clone" + ("" if has_repository else f"; rm -rf {self._file('.git')}")

    def _file(self, name: str) -> str:
        return self._quote.word(f"{WORKSPACE}/{path_of(name)}")

    def _write(self, written: Written, others: Sequence[Written]) -> Iterator[str]:
        file = self._file(written.path)
        if written.folder:
            if not any(posixpath.dirname(one.path) == written.path and one.folder for one in others):
                clear = f"[ -d {file} ] || rm -f {file}; " if written.existed else ""
                yield f"{clear}mkdir -p {file}"
        elif written.link is not None:
            yield f"rm -rf {file}; ln -s -- {self._quote.word(written.link)} {file}"
        elif written.text is None and written.base64 is None:
            yield f"rm -rf {file}"
        else:
            content = base64.b64decode(written.base64) if written.base64 else (written.text or "").encode()
            yield f"{self._quote.printf(content)} >{file}"
            if written.executable:
                yield f"chmod +x {file}"

    def _with_env(self, record: StepRecord, lines: list[str]) -> list[str]:
        if not record.step.env:
            return lines
        return [self._isolating(record.step.env), *lines, self._isolating({})]

    def _isolating(self, env: dict[str, str]) -> str:
        pairs = (self._quote.word(f"{name}={value}") for name, value in env.items())
        return " ".join(["isolated() { with_env", *pairs, '"$@"; }'])

    def _call(self, name: str, result: RunResult) -> str:
        start = f"call_within {self._timeout}" if result.kind is Kind.TIMEOUT else "call"
        return f"{start} {name} {self._quote.words(result.argv)}".rstrip()

    def attempt(self) -> list[str]:
        lines = ["restore before"]
        if self.own:
            lines.append(self._call("own", self.own.result))
        elif self.racers:
            lines += [*(f"{self._call(one.name, one.result)} &" for one in self.racers), "wait"]
        else:
            lines += self._step(self.last)
        lines.append("snapshot own")
        for probe in self.probes:
            call = self._call(probe.name, probe.result)
            if probe.start == "killed" and self._real_time:
                call = f"({self._isolating(self.last.step.env | self._real_time)}; {call})"
            lines += [*self._set_up(probe), call, f"snapshot {probe.name}"]
        return self._with_env(self.last, lines)

    def _set_up(self, probe: Call) -> list[str]:
        if probe.start == "cloned":
            return ["restore before", self._clone(), "snapshot cloned"]
        if probe.start == "killed":
            kill = f"call_and_kill {self.path(self.killed_at)} killed {self._quote.words(probe.result.argv)}"
            return ["restore before", kill, "snapshot killed"]
        return [f"restore {probe.start}"]

    @property
    def killed_at(self) -> str:
        """The file whose first change is the moment to kill the call."""
        killed = self.last.interruption
        changes = [
            one for call in self.last.calls for one in call.effects if one.after and one.after.kind == "file"
        ]
        torn = [one.path for one in changes if killed and one.before and one.file_kind in killed.torn]
        leftovers = sorted(killed.leftovers if killed else (), key=lambda name: "lock" not in name.lower())
        return next(iter([*torn, *leftovers, *(one.path for one in changes)]), ".")

    def reports(self) -> Iterator[str]:
        for call in self.calls:
            place = f"{_PLACES.get(call.start, 'from the same files')}: " if call.label else ""
            label = f"{place}$ {WORKSPACE_ONLY.words(call.result.argv)}"
            yield f"report {call.name} {self._quote.word(label)}"
            if call.start == "killed":
                yield f"report_file before killed {self.path(self.killed_at)}"
                continue
            end = "own" if call in self.racers else call.name
            for name in [one.path for one in call.result.effects if one.diff][:_FILES_SHOWN]:
                yield f"report_file {call.start} {end} {self.path(name)}"
