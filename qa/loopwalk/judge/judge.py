"""Asking every oracle about every step."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import UnionType

import attrs

from loopwalk.judge.oracle import PASS, History, Objection, Oracle, Scene, Unknown
from loopwalk.model.finding import Doubt, Finding, Severity, Tally
from loopwalk.model.masks import Masker
from loopwalk.model.result import RunResult
from loopwalk.model.run import Run
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import StepRecord, Trace

EXPECTATION = "expectation"
_OBJECTION_TYPES: dict[str, type | UnionType] = {
    **dict.fromkeys(("title", "expected", "seen"), str),
    **dict.fromkeys(("cause", "needs"), tuple),
    "evidence": dict,
    "call": RunResult | None,
    "since": int,
    "smell": bool,
}


@attrs.define
class Judgement:
    tallies: dict[str, Tally]
    findings: list[Finding] = attrs.field(factory=list)
    doubts: list[Doubt] = attrs.field(factory=list)


@attrs.frozen
class _Spot:
    scenario: str
    step: int
    branch: tuple[int, ...] = ()
    length: int = 0


class Judge:
    def __init__(self, spec: TargetSpec, oracles: Iterable[Oracle]) -> None:
        self._spec = spec
        self._maskers = Masker.of(spec), Masker.of(spec, twins=True)
        self._oracles: list[Oracle] = []
        for one in oracles:
            severity = (spec.regrade_of(one.id) or one).severity
            if severity != "off":
                self._oracles.append(attrs.evolve(one, severity=Severity(severity)))

    def blank(self) -> Judgement:
        return Judgement({one.id: Tally(one.severity) for one in self._oracles})

    def traces(self, traces: Iterable[Trace]) -> Judgement:
        judgement = self.blank()
        for trace in traces:
            history, length = History(trace.steps), 0
            for index, record in enumerate(trace.steps):
                self._step(judgement, history, index, _Spot(trace.name, index, (), length + 1))
                for number, branch in enumerate(record.branches):
                    aside = History((*trace.steps[:index], *branch.steps))
                    for inner in range(len(branch.steps)):
                        spot = _Spot(trace.name, index, (number, inner), length + inner + 1)
                        self._step(judgement, aside, index + inner, spot)
                length += record.needed_later
        return judgement

    def latest(
        self, steps: Sequence[StepRecord], count: int = 1, total: Judgement | None = None
    ) -> list[Finding]:
        """What the oracles say of the last `count` steps. Their checks and doubts are added to `total`."""
        judgement = Judgement(total.tallies, [], total.doubts) if total else self.blank()
        history = History(steps)
        for index in range(len(steps) - count, len(steps)):
            self._step(judgement, history, index, _Spot("", index))
        return judgement.findings

    def again(self, run: Run) -> Run:
        """Judge a run from its traces alone. No finding is held afterwards."""
        judgement = self.traces(run.traces)
        findings = tuple(settled(finding, run.reruns) for finding in judgement.findings)
        return attrs.evolve(
            run, findings=findings, oracles=judgement.tallies, doubts=tuple(judgement.doubts), stale=()
        )

    def _step(self, judgement: Judgement, history: History, index: int, spot: _Spot) -> None:
        record = history.steps[index]
        if record.fault or record.skipped:
            # A side walk is the harness's own idea, so one that cannot be made does not spoil the run.
            judgement.doubts.append(
                Doubt(spot.scenario, spot.step, record.fault or record.skipped, "", not spot.branch)
            )
            if not record.calls:
                return
        scene = Scene(self._spec, history, index, *self._maskers)
        found: dict[str, Finding] = {}
        for one in self._oracles:
            for objection in self._objections(judgement, one, scene, spot):
                finding = self._finding(one.id, one.severity, objection, record, spot)
                found.setdefault(finding.fingerprint, finding)
        judgement.findings += found.values()
        provokes = record.step.provokes
        if provokes and not any(finding.provoked for finding in found.values()):
            command = record.calls[0].command if record.calls else ""
            title = f"`{command}` no longer provokes {provokes}"
            objection = Objection(("provokes", provokes, command), title, f"a {provokes} finding", "none")
            judgement.findings.append(self._finding(EXPECTATION, Severity.VIOLATION, objection, record, spot))

    def _objections(
        self, judgement: Judgement, one: Oracle, scene: Scene, spot: _Spot
    ) -> Iterator[Objection]:
        tally = judgement.tallies[one.id]
        try:
            verdicts = list(map(_well_formed, one.check(scene)))
        except (Exception, SystemExit) as error:  # an oracle's own crash is no verdict on the engine
            tally.unknown += 1
            blocking = one.severity is Severity.VIOLATION
            judgement.doubts.append(
                Doubt(spot.scenario, spot.step, f"it failed: {error!r}", one.id, blocking)
            )
            return
        for verdict in verdicts:
            if isinstance(verdict, Unknown):
                tally.unknown += 1
                judgement.doubts.append(Doubt(spot.scenario, spot.step, str(verdict.reason), one.id))
                continue
            tally.checked += 1
            if isinstance(verdict, Objection):
                tally.fired += 1
                yield verdict

    def _finding(
        self, oracle: str, severity: Severity, objection: Objection, record: StepRecord, spot: _Spot
    ) -> Finding:
        call = objection.call or next(iter(record.calls), None)
        command = call.command if call else ""
        if regrade := self._spec.regrade_of(oracle, objection.cause):
            severity = Severity(regrade.severity) if regrade.cause else severity
        return Finding(
            oracle,
            Severity.SMELL if objection.smell else severity,
            _digest(self._spec.name, oracle, objection.smell, objection.cause, command),
            _digest(self._spec.name, oracle, objection.smell, objection.cause),
            objection.cause,
            command,
            objection.title,
            objection.expected,
            objection.seen,
            spot.scenario,
            spot.step,
            spot.branch,
            call.argv if call else (),
            objection.evidence,
            objection.needs,
            objection.since,
            spot.length,
            provoked=record.step.provokes == oracle,
            reason=regrade.reason if regrade else "",
        )


def _well_formed(verdict: object) -> object:
    """Checked here, where a plugin's slip costs only its own verdict."""
    if verdict is PASS or isinstance(verdict, Unknown):
        return verdict
    if not isinstance(verdict, Objection):
        raise TypeError(f"an oracle yields PASS, Objection or Unknown, not {verdict!r}")
    for name, wanted in _OBJECTION_TYPES.items():
        if not isinstance(getattr(verdict, name), wanted):
            raise TypeError(f"an Objection's {name} cannot be {getattr(verdict, name)!r}")
    if verdict.since < 0 or not all(isinstance(text, str) for text in (*verdict.cause, *verdict.needs)):
        raise TypeError("an Objection's cause and needs are tuples of strings, and since is not negative")
    evidence = json.loads(json.dumps(verdict.evidence, default=lambda _: None), parse_constant=str)
    return attrs.evolve(verdict, evidence=evidence, since=int(verdict.since))


def settled(finding: Finding, reruns: Mapping[str, tuple[int, ...]]) -> Finding:
    """A violation that never showed again fails nothing, unless it is of a kind that depends on luck."""
    shown, tries = reruns.get(finding.group, (0, 0))
    if not tries:
        return finding
    finding = attrs.evolve(finding, shown=shown, tries=tries)
    if (
        shown
        or finding.depends_on_luck
        or finding.severity is Severity.SMELL
        or finding.oracle == EXPECTATION
    ):
        return finding
    return attrs.evolve(finding, severity=Severity.SMELL, reason="it did not show when it was run again")


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]
