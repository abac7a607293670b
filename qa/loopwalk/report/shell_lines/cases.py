"""Laying out the steps of a finding: what leads to it, its control, and then the failing case."""

from collections.abc import Sequence
from typing import NamedTuple

from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Finding
from loopwalk.model.result import FileChange, RunResult
from loopwalk.model.run import EngineStamp
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import Probe, StepRecord
from loopwalk.mutations.base import CANARY
from loopwalk.report.shell_lines.commands import Commands, comment
from loopwalk.report.shell_lines.ids import made_ids

_MOST_PROBES = 10
_MOST_FILES = 2
_OTHER_IDS = "Some ids may differ in your run. Use those that the earlier calls print."
_TIMING = "A shell cannot time this exactly, so it may take many tries. `loopwalk replay` can."


class _Act(NamedTuple):
    """Some lines, with the snapshot that they start from."""

    start: str
    lines: list[str]
    changes: bool = True


def shell_lines(
    spec: TargetSpec, engine: EngineStamp, finding: Finding, history: Sequence[StepRecord], *, public: bool
) -> str:
    """`history` ends with the finding's step. With `public`, no folder of the run's machine is named."""
    commands = Commands(spec, engine, {}, public=public)
    lines = _Layout(commands, finding, history).lines()
    text, last = "\n".join(lines), history[-1]
    calls = [*(call for record in history for call in record.calls), *(probe.result for probe in last.probes)]
    if ids := made_ids(call for call in calls if call.minted and call.minted in text):
        commands = Commands(spec, engine, ids, public=public)
        lines = _Layout(commands, finding, history).lines()
    is_carried = not repro_of(finding, history).literal
    taken = {str(captured.value) for record in history[:-1] for captured in record.captured}
    may_differ = is_carried and any(value in text for value in taken - ids.keys())
    return commands.whole([*[comment(_OTHER_IDS)] * may_differ, *lines])


class _Layout:
    """The snapshots of the last step form a tree. Each way through it starts from a new project."""

    def __init__(self, commands: Commands, finding: Finding, history: Sequence[StepRecord]) -> None:
        self._commands, self._finding, self._last = commands, finding, history[-1]
        first = len(history) - 1 - finding.since
        self._steps = [
            record
            for index, record in enumerate(history[:-1])
            if record.needed_later or record.captured or index == first
        ]
        self._probes = self._wanted_probes()
        self._acts: dict[str, _Act] = {}
        self._shared = self._plan()
        self._taken: list[str] = []  # the acts that changed the present project
        self._starts = 0

    def _wanted_probes(self) -> dict[str, Probe]:
        labels = self._finding.needs
        return {
            f"probe{number}": probe
            for number, probe in enumerate(self._last.probes, 1)
            if probe.role in ("control", "twin")
            or any(f"{probe.label}/".startswith(f"{label}/") for label in labels)
        }

    def _plan(self) -> list[StepRecord]:
        """Notes how each snapshot is made. Gives the steps that come before all of them."""
        steps, last, commands = self._steps, self._last, self._commands
        used = {probe.snapshot for probe in self._probes.values()} | {state.start for state in last.states}
        places = {name: place for name, place in _earlier_snapshots(steps).items() if name in used}
        ends = sorted({**places, "before": len(steps)}.items(), key=lambda item: item[1])
        start, done = "", ends[0][1]
        for name, place in ends:
            lines = commands.steps(steps[done:place])
            self._acts[name], start, done = _Act(start, lines, bool(lines)), name, place
        self._acts["after"] = _Act("before", commands.step(last), last.changed_state)
        self._acts |= {state.name: _Act(state.start, commands.derive(state)) for state in last.states}
        for number, probe in enumerate(last.probes, 1):
            call = [commands.answered(probe.result)]
            self._acts[f"probe{number}"] = _Act(probe.snapshot, call, bool(probe.result.changes))
        return steps[: ends[0][1]]

    def lines(self) -> list[str]:
        commands, cases = self._commands, self._cases()
        shared = commands.steps(self._shared)
        commits = any("git" in line and "commit" in line for line in (*shared, *cases))
        start = [*commands.new_project(commits=commits), *shared]
        return ["start() {", *start, "}", "start", *cases] if self._starts else [*start, *cases]

    def _cases(self) -> list[str]:
        last, say = self._last, self._commands.say
        if last.step.parallel is not None:
            return [comment(_TIMING), *self._take("after"), *self._files(last.calls[-1].effects)]
        if fault := next(
            (probe.result.fault for probe in self._probes.values() if probe.result.is_sabotaged), None
        ):
            what = (
                "kills this call"
                if fault.description.startswith("killed")
                else "makes a write of this call fail"
            )
            *before, call = self._take("after")
            return [*before, comment(f"`loopwalk replay` {what} at the exact point. A shell cannot."), call]
        names = list(self._probes)
        controls = [name for name in names if self._is_control(name)][:_MOST_PROBES]
        others = [name for name in names if not self._is_control(name)]
        early = [
            name for name in others if self._acts[name].start == "before" and not self._acts[name].changes
        ]
        late = [name for name in others if name not in early][:_MOST_PROBES]
        lines = []
        if controls:
            lines += [say("the control"), *(line for name in controls for line in self._take(name))]
            plain = self._probes[controls[-1]].result
            reads = [] if plain.effect == "read" else self._reads_after(plain, late)
            lines += [*self._files(plain.effects), *reads, say("the failing case")]
        for name in (*early[:_MOST_PROBES], "after"):
            lines += self._take(name)
        lines += self._files(last.calls[-1].effects if last.calls else ())
        return [*lines, *(line for name in late for line in self._take(name))]

    def _reads_after(self, control: RunResult, names: Sequence[str]) -> list[str]:
        """The reads that show the failure, made after the control too, with its id."""
        own = self._last.calls[0].minted
        reads = (self._probes[name].result for name in names if self._acts[name].start == "after")
        calls = (read.invocation for read in reads if read.effect == "read")
        return [
            self._commands.call(
                call.with_argv(control.minted if own and word == own else word for word in call.argv)
            )
            for call in calls
        ]

    def _is_control(self, name: str) -> bool:
        """It is one, or it reads what one left."""
        roles = (self._probes[step].role for step in self._way(name) if step in self._probes)
        return any(role in ("control", "twin") for role in roles) or self._acts[name].start == "clean"

    def _way(self, name: str) -> list[str]:
        return [*self._way(self._acts[name].start), name] if name in self._acts else []

    def _take(self, name: str) -> list[str]:
        """The lines from the present project to the end of that act."""
        *way, _ = self._way(name)
        needed, lines = [step for step in way if self._acts[step].changes], []
        if needed[: len(self._taken)] != self._taken:
            self._taken, self._starts, lines = [], self._starts + 1, ["start"]
        lines += [line for step in (*needed[len(self._taken) :], name) for line in self._acts[step].lines]
        self._taken = [*needed, name] if self._acts[name].changes else needed
        return lines

    def _files(self, changes: Sequence[FileChange]) -> list[str]:
        """Where the evidence is in the files, the lines print them."""
        if not self._finding.evidence.get("diff"):
            return []
        texts = [change.path for change in changes if change.diff and change.after]
        named = [path for path in texts if path.rpartition("/")[2] in self._finding.title]
        return [f"cat {self._commands.file(path)}" for path in (named or texts)[:_MOST_FILES]]


def _earlier_snapshots(steps: Sequence[StepRecord]) -> dict[str, int]:
    """How many steps come before the snapshots "plain" and "clean"."""
    odd = [index for index, record in enumerate(steps) if record.step.plain]
    places = {"plain": odd[-1]} if odd else {}
    for index in reversed(range(len(steps))):
        record = steps[index]
        if record.step.mutate is not None and any(made.family != CANARY for made in record.mutated):
            places["clean"] = index
        elif record.changed_state:
            break
    return places
