"""A replayed walk as shell commands: the way to the failing step, then that step and its probes."""

import base64
import math
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from loopwalk.model.invocation import AtPoint, Invocation, KillOnChange
from loopwalk.model.probe_text import circumstances
from loopwalk.model.result import WORKSPACE, Kind, RunResult
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import RESTRICTED_MODE, DerivedState, Probe, Written
from loopwalk.state.world import World, path_of
from loopwalk.triage.shell.captures import Pick, derived
from loopwalk.triage.shell.quoting import WORKSPACE_ONLY, Quoter
from loopwalk.walk.driver import Transition

_FILES_SHOWN = 3
_PROBES_KEPT = 8  # of more, the script makes only those that its test needs
_PATHS_WATCHED = 8
_DERIVING = {
    "removed": "rm -rf",
    "aged": "touch -c -t 202001010000",
    "folder": "mkdir -p",
    "restricted": f"chmod {RESTRICTED_MODE:o}",
}


class Call(NamedTuple):
    name: str  # of its output
    start: str  # the snapshot that it runs on
    end: str  # the one that it leaves
    result: RunResult
    probe: Probe | None = None


class Steps:
    def __init__(
        self,
        transitions: Sequence[Transition],
        folders: Mapping[str, str],
        spec: TargetSpec,
        picks: Sequence[Pick],
        needed: Sequence[RunResult],
    ) -> None:
        """`folders` gives the shell variable for each. `needed` are the calls that a test may ask about."""
        self._transitions, self._picks, self._timeout = transitions, picks, math.ceil(spec.timeout)
        self._derived = {f"as{number}": made for number, made in enumerate(derived(picks, transitions), 1)}
        ids = {pick.value: pick.variable for pick in picks}
        ids |= {text: name for name, (_, text, _) in self._derived.items()}
        self.quoter = self._quote = Quoter({**ids, **folders})
        self.last = last = transitions[-1].record
        self.own = Call("own", "before", "own", last.result) if last.result else None
        racers = () if last.result else last.calls
        self._racers = [Call(f"racer{n}", "before", "own", result) for n, result in enumerate(racers, 1)]
        probes = [
            Call(f"probe{number}", self.snapshot(probe.snapshot), f"probe{number}", probe.result, probe)
            for number, probe in enumerate(last.probes, 1)
        ]
        self._states = {state.name: state for state in last.states}
        self._parents = {probe.end: probe.start for probe in probes}
        self._parents |= {state.name: self.snapshot(state.start) for state in last.states}
        asked = (probe for probe in probes if any(probe.result is result for result in needed))
        kept = {name for probe in asked for name in self._ancestry(probe.end)}
        self._probes = [probe for probe in probes if len(probes) <= _PROBES_KEPT or probe.end in kept]
        self.calls = [*filter(None, [self.own]), *self._racers, *self._probes]

    def snapshot(self, name: str) -> str:
        """The script's name for one that a record names."""
        return "own" if name == "after" else name

    def call_of(self, result: RunResult) -> Call:
        """Raises LookupError for a result that is not of the last step."""
        return {id(call.result): call for call in reversed(self.calls)}[id(result)]

    def path(self, name: str) -> str:
        """From the workspace, or from a snapshot of it."""
        return self._quote.word(path_of(name))

    def _ancestry(self, snapshot: str) -> list[str]:
        """The snapshots that it is made from, the oldest first, and then itself."""
        return [*(self._ancestry(self._parents[snapshot]) if snapshot in self._parents else ()), snapshot]

    def _is_made_once(self, probe: Call) -> bool:
        """Only a race is tried again, and not the calls that it is compared with."""
        return bool(self._racers) and "own" not in self._ancestry(probe.end)

    def approach(self) -> Iterator[str]:
        clean = self._transitions[-1].before.clean
        for index, transition in enumerate(self._transitions[:-1]):
            if (
                transition.before.world is clean
                and transition.record.mutated
                and not transition.record.results
            ):
                yield "snapshot clean"
            if transition.record.step.plain:
                yield "snapshot plain"
            yield from self._step(transition)
            yield from self._captures(index)
        yield "snapshot before"
        yield from self._probing(filter(self._is_made_once, self._probes))

    def _captures(self, index: int) -> Iterator[str]:
        for pick in (pick for pick in self._picks if pick.step == index):
            files = self._file(pick.file) if pick.file else '"$out/step.out" "$out/step.err"'
            before, after = WORKSPACE_ONLY.word(pick.before), WORKSPACE_ONLY.word(pick.after)
            yield f"pick {before} {pick.nth} {after} {files}; {pick.variable}=$picked"
            for name, (source, _, command) in self._derived.items():
                if source is pick:
                    yield f"""{name}=$(printf '%s\\n' "$picked" | {command})"""

    def _step(self, transition: Transition) -> Iterator[str]:
        record, step, words = transition.record, transition.record.step, self._quote.words
        if (result := record.result) and result.kind is Kind.TIMEOUT:
            yield self._call("step", result)
        elif result:
            status = result.exit_code if result.answered else "any"
            yield self._given(result, "step", f"step {status} {words(result.argv)}")
        elif step.parallel is not None:
            yield from self._race((f"step{number}", call) for number, call in enumerate(record.calls, 1))
        elif step.exec is not None:
            run = f'(isolated {words(step.exec)}) >"$out/step.out" 2>"$out/step.err"; :'
            yield self._given(record.results[0], "step", run) if record.results else "give_up 'a step failed'"
        elif step.checkout:
            yield self._clone(transition.before.world)
        elif step.append is not None and step.text and len(record.written) == 1:
            added = self._quote.printf(step.text.encode("utf-8", "replace"))
            yield f"{added} >>{self._file(record.written[0].path)}"
        else:
            if step.mutate:
                yield f"# the mutation {self._quote.word(step.mutate)}"
            for written in record.written:
                yield from self._write(written, record.written)

    def _clone(self, world: World) -> str:
        return "commit_and_clone" + ("" if ".git" in world.entries else f"; rm -rf {self._file('.git')}")

    def _file(self, name: str) -> str:
        return self._quote.word(f"{WORKSPACE}/{path_of(name)}")

    def _write(self, written: Written, others: Sequence[Written]) -> Iterator[str]:
        file = self._file(written.path)
        if written.folder:
            if not any(posixpath.dirname(inner.path) == written.path and inner.folder for inner in others):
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

    def _given(self, result: RunResult, name: str, command: str) -> str:
        """The command, in a subshell that has the call's environment, standard input and folder."""
        call = result.invocation
        if call == Invocation(call.argv, fault=call.fault):
            return command
        feed, source = "", "/dev/null"
        if call.stdin is not None:
            source = f'"$out/{name}.in"'
            feed = f"{self._quote.printf(call.stdin.encode('utf-8', 'replace'))} >{source}; "
        run = " ".join(["with_env", *(self._quote.word(f"{key}={value}") for key, value in call.env), '"$@"'])
        isolated = f"isolated() {{ cd {self._file(call.cwd or '.')} && {run} <{source}; }}"
        return f"({feed}{isolated}; {command}) || exit"

    def _call(self, name: str, result: RunResult) -> str:
        start = f"call_within {self._timeout}" if result.kind is Kind.TIMEOUT else "call"
        if self._due(result):
            start = "call_and_kill"
        elif isinstance(fault := result.fault, AtPoint) and result.is_sabotaged:
            start = "call_until_it_writes" if fault.action == "kill" else "call_with_no_room"
        return self._given(result, name, f"{start} {name} {self._quote.words(result.argv)}".rstrip())

    def _due(self, result: RunResult, start: str = "before") -> list[str]:
        """Tests for when to kill it. A kill just before a write needs none, as a limit on size does that."""
        if isinstance(fault := result.fault, KillOnChange):
            paths = map(self.path, fault.paths[:_PATHS_WATCHED])
            return [f'[ "$work"/{path} -nt "$top"/{start}/{path} ]' for path in paths]
        if not fault or fault.action != "kill" or fault.point.startswith("write "):
            return []
        changes = [change for change in result.changes if not (change.before and change.after)]
        tests = (f'[ {"! " * (not change.after)}-e "$work"/{self.path(change.path)} ]' for change in changes)
        return list(tests)[:_PATHS_WATCHED] or ["false"]

    @property
    def depends_on_timing(self) -> bool:
        """A shell cannot stop a call at a write point, and can only try for it."""
        return bool(self._racers) or any(self._due(probe.result) for probe in self._probes)

    def _race(self, calls: Iterable[tuple[str, RunResult]]) -> list[str]:
        return [*(f"{self._call(name, result)} &" for name, result in calls), "wait"]

    def attempt(self) -> list[str]:
        if self.own:
            step = [self._call("own", self.own.result)]
        elif self._racers:
            step = self._race((racer.name, racer.result) for racer in self._racers)
        else:
            step = list(self._step(self._transitions[-1]))
        probes = (probe for probe in self._probes if not self._is_made_once(probe))
        start = _restoring("before", self.last.calls)
        return [start, *step, "snapshot own", *self._probing(probes)]

    def _probing(self, probes: Iterable[Call]) -> Iterator[str]:
        made: set[str] = set()
        for probe in probes:
            for name in self._ancestry(probe.start):
                if name in self._states and name not in made:
                    made.add(name)
                    change = self._derive(self._states[name])
                    yield f"restore {self._parents[name]}; {change}; snapshot {name}"
            if tests := self._due(probe.result, probe.start):
                yield f"is_due() {{ {' || '.join(tests)}; }}"
            start = _restoring(probe.start, [probe.result])
            yield f"{start}; {self._call(probe.name, probe.result)}; snapshot {probe.end}"

    def _derive(self, state: DerivedState) -> str:
        if state.how == "cloned":
            return self._clone(self._transitions[-1].before.world)
        files = list(map(self._file, state.paths))
        if state.how == "written":
            text = self._quote.printf(state.text.encode("utf-8", "replace"))
            return "; ".join(f"{text} >{file}" for file in files)
        if state.how == "linked":
            return f"move_and_link {files[0]} {self._file(state.text)}"
        return " ".join([_DERIVING[state.how], *files])

    def reports(self) -> Iterator[str]:
        for call in self.calls:
            label = f"$ {call.result.invocation.shell()}"
            if call.probe:
                where = filter(
                    None, [call.name.replace("probe", "probe "), circumstances(self.last, call.probe)]
                )
                label = f"{', '.join(where)}: {label}"
            yield f"report {call.name} {self._quote.word(label)}"
            for name in [change.path for change in call.result.effects if change.diff][:_FILES_SHOWN]:
                yield f"report_file {call.start} {call.end} {self.path(name)}"


def _restoring(snapshot: str, calls: Sequence[RunResult]) -> str:
    """Only before calls whose files are told apart by their times, since the wait may take a second."""
    by_time = any(
        isinstance(call.fault, KillOnChange) or any(change.how == "touched" for change in call.changes)
        for call in calls
    )
    return f"restore {snapshot}" + ("; next_tick" if by_time else "")
