"""The walks of a run, as the page's script reads them."""

from collections.abc import Iterator
from typing import Any

from loopwalk.judge.coverage import Spot, findings_by_spot
from loopwalk.model.finding import Finding
from loopwalk.model.probe_text import circumstances
from loopwalk.model.result import FileChange, RunResult
from loopwalk.model.run import Run
from loopwalk.model.step import Step
from loopwalk.model.trace import Observation, Probe, Reading, StepRecord, Trace, Written
from loopwalk.report import words
from loopwalk.store.record import compact, indented
from loopwalk.text import counted, one_line

Data = dict[str, Any]

_LONGEST_TEXT = 20_000


def clipped(text: str, limit: int = _LONGEST_TEXT) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n… {counted(len(text) - limit, 'more character')} in the JSON report"


class Walks:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._findings = findings_by_spot(run)
        self._numbers = {trace.name: number for number, trace in enumerate(run.traces)}
        self._lanes = {point: lane for lane, step in enumerate(run.loop) for point in step.points}
        self.texts: dict[str, int] = {"": 0}  # outputs repeat, so steps give each by its number

    def all(self) -> list[Data]:
        return [self._walk(trace) for trace in self._run.traces]

    def link(self, spot: Spot) -> str | None:
        scenario, step, branch = spot
        if scenario not in self._numbers:
            return None
        return "#walks/" + "/".join(str(index + 1) for index in (self._numbers[scenario], step, *branch))

    def _walk(self, trace: Trace) -> Data:
        return {
            "name": trace.name,
            "description": trace.not_run or trace.description,
            "steps": [
                self._step(record, (trace.name, index, ())) for index, record in enumerate(trace.steps)
            ],
            "counters": _counters(trace),
        }

    def _step(self, record: StepRecord, spot: Spot) -> Data:
        scenario, index, _ = spot
        own = self._findings.get(spot, ())
        step = {
            "label": one_line(words.step_label(record), 2000),
            "name": record.step.name,
            "at": record.at,
            "origin": record.origin,
            "agent": not record.calls,
            "doubt": record.fault or record.skipped,
            "findings": [
                [
                    words.standing(finding),
                    finding.group,
                    finding.title,
                    clipped(finding.expected),
                    clipped(finding.seen),
                    _blamed_probe(record, finding),
                ]
                for finding in own
            ],
            "mutated": [f"{mutation.id} on {mutation.path}" for mutation in record.mutated],
            "idle": record.step.mutate is not None and not record.mutated,
            "calls": [self._call(result) for result in record.results],
            "files": [self._written(record.step, written) for written in record.written],
            "probes": [
                {
                    "label": _label(record, number, probe),
                    "diff": self._text(probe.diff),
                    **self._call(probe.result),
                }
                for number, probe in enumerate(record.probes, 1)
            ],
            "readings": [row for observation in record.observations for row in _readings(observation)],
            "branches": [
                {
                    "label": words.branch_label(branch),
                    "steps": [
                        self._step(inner, (scenario, index, (number, place)))
                        for place, inner in enumerate(branch.steps)
                    ],
                }
                for number, branch in enumerate(record.branches)
            ],
        }
        # Steps outside the loop share a last lane.
        lane = self._lanes.get(record.at or "", len(self._run.loop))
        return {key: value for key, value in step.items() if value} | {"lane": lane}

    def _call(self, result: RunResult) -> Data:
        return {
            "line": one_line(words.call_line(result.invocation), _LONGEST_TEXT),
            "in": self._text(result.stdin or ""),
            "kind": result.kind.value,
            "answered": result.answered,
            "exit": result.exit_code,
            "ms": round(result.seconds * 1000),
            "out": self._text(_output(result)),
            "err": self._text(result.stderr),
            "files": [self._changed(change) for change in result.changes],
        }

    def _changed(self, change: FileChange) -> list[Any]:
        return [change.path, change.how, self._text(change.diff)]

    def _written(self, step: Step, written: Written) -> list[Any]:
        if written.link is not None:
            return [written.path, f"linked to {written.link}", 0]
        if written.folder or written.base64 is not None:
            return [written.path, "folder" if written.folder else "written, not as text", 0]
        if written.text is None:
            return [written.path, "removed", 0]
        if step.edit is not None:
            return [written.path, "edited", self._text(_marked("-", step.old) + _marked("+", step.new))]
        if step.append is not None and step.text:
            return [written.path, "appended to", self._text(_marked("+", step.text))]
        how, mark = ("replaced by", " ") if written.existed else ("added", "+")
        return [written.path, how, self._text(_marked(mark, clipped(written.text)))]

    def _text(self, text: str) -> int:
        return self.texts.setdefault(clipped(text), len(self.texts))


def _blamed_probe(record: StepRecord, finding: Finding) -> int:
    """Its number from 1, or 0 if the finding is about the step's own call."""

    def is_blamed(result: RunResult) -> bool:
        return result.invocation.with_fault(None) == finding.invocation

    if any(map(is_blamed, record.calls)):
        return 0
    numbers = [number for number, probe in enumerate(record.probes, 1) if is_blamed(probe.result)]
    return min(numbers, key=lambda number: record.probes[number - 1].label not in finding.needs, default=0)


def _label(record: StepRecord, number: int, probe: Probe) -> str:
    return ", ".join(filter(None, [f"{number}. {probe.label}", circumstances(record, probe)]))


def _output(result: RunResult) -> str:
    """A record leaves out the text where the value says the same."""
    if result.stdout or result.value is None:
        return result.stdout
    return result.value if isinstance(result.value, str) else indented(result.value)


def _marked(mark: str, text: str | None) -> str:
    return "".join(f"{mark}{line}\n" for line in text.removesuffix("\n").split("\n")) if text else ""


def _readings(observation: Observation) -> Iterator[list[str]]:
    name = " ".join(
        filter(None, [observation.kind, observation.name, observation.key and f"({observation.key})"])
    )
    for reading in observation.readings:
        yield [name, reading.source, _value(reading)]


def _value(reading: Reading) -> str:
    if not reading.found:
        return "(refused)" if reading.refused else "(absent)"
    return clipped(compact(reading.value, ascii_only=False), 300)


def _counters(trace: Trace) -> list[Data]:
    """A point is a step, a value, and whether the counter's scope changed there."""
    points: dict[str, list[list[float]]] = {}
    scopes: dict[str, str] = {}
    for index, record in enumerate(trace.steps):
        for observation in record.observed("counter"):
            value = observation.readings[-1].value if observation.readings else None
            if isinstance(value, int | float) and abs(value) < 1e300:
                name, scope = observation.name, observation.key
                points.setdefault(name, []).append([index, float(value), scopes.get(name, scope) != scope])
                scopes[name] = scope
    return [{"name": name, "points": found} for name, found in points.items()]
