"""Asking every oracle about every step."""

import json
from collections.abc import Iterable, Iterator, Sequence
from types import UnionType

import attrs

from loopwalk.errors import plugin_error
from loopwalk.judge.guesses import Guesses
from loopwalk.judge.identity import identity_of
from loopwalk.judge.oracle import PASS, History, Objection, Oracle, Scene, Unknown
from loopwalk.model.finding import HARMS, Doubt, Finding, Severity, Tally
from loopwalk.model.inputs import lasting_inputs, own_inputs
from loopwalk.model.masks import Masker
from loopwalk.model.result import RunResult
from loopwalk.model.run import Run
from loopwalk.model.schedule import Schedule
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import StepRecord, Trace
from loopwalk.model.witness import Witness

_SELDOM = 0.25  # as a share of the tries
_OBJECTION_TYPES: dict[str, type | UnionType] = {
    **dict.fromkeys(("title", "expected", "seen", "site", "joins", "unpromised", "trigger"), str),
    **dict.fromkeys(("cause", "needs", "files", "key", "rests_on"), tuple),
    "witnesses": tuple | list | None,
    "evidence": dict,
    "call": RunResult | None,
    "since": int,
    **dict.fromkeys(("smell", "leads"), bool),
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
    def __init__(self, spec: TargetSpec, oracles: Iterable[Oracle], schedule: Schedule) -> None:
        self._spec, self._schedule, oracles = spec, schedule, list(oracles)
        self._scripted = [oracle for oracle in oracles if oracle.scripted]
        self.about_form = {oracle.id for oracle in oracles if oracle.about_form}
        self._maskers = Masker.of(spec), Masker.of(spec, twins=True)
        self._guesses = Guesses(spec)
        self._severities: dict[str, Severity] = {}
        self._oracles: list[Oracle] = []
        for oracle in oracles:
            severity = (spec.regrade_of(oracle.id) or oracle).severity
            if severity == "off":
                continue
            self._severities[oracle.id] = Severity(severity)
            if oracle.ask("is_on", spec):
                self._oracles.append(attrs.evolve(oracle, severity=Severity(severity)))

    def blank(self) -> Judgement:
        return Judgement({name: Tally(severity) for name, severity in self._severities.items()})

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
        self, steps: Sequence[StepRecord] | History, count: int = 1, total: Judgement | None = None
    ) -> list[Finding]:
        """What the oracles say of the last `count` steps. Their checks and doubts are added to `total`."""
        judgement = Judgement(total.tallies, [], total.doubts) if total else self.blank()
        history = steps if isinstance(steps, History) else History(steps)
        for index in range(len(history.steps) - count, len(history.steps)):
            self._step(judgement, history, index, _Spot("", index))
        return judgement.findings

    def objection_of(self, finding: Finding, steps: Sequence[StepRecord]) -> Objection | None:
        """What a finding at the last of these steps was made from. It has more than the finding stores."""
        scene, spot = Scene(self._spec, History(steps), len(steps) - 1, *self._maskers), _Spot("", 0)
        for oracle in (oracle for oracle in self._oracles if oracle.id == finding.oracle):
            for objection in self._objections(self.blank(), oracle, scene, spot):
                if self._finding(oracle, objection, scene, spot).fingerprint == finding.fingerprint:
                    return objection
        return None

    def again(self, run: Run) -> Run:
        """Judge a run from its traces alone. No finding is held afterwards."""
        judgement = self.traces(run.traces)
        before = {_occurrence(finding): finding for finding in run.findings}
        findings = []
        for finding in judgement.findings:
            old = before.get(_occurrence(finding))
            if old:  # a shrunk walk no longer tells that its step was scripted
                finding = attrs.evolve(finding, conclusive=finding.conclusive or old.conclusive)
            findings.append(demote_unconfirmed(finding, old.shown, old.tries) if old else finding)
        return attrs.evolve(
            run, findings=tuple(findings), oracles=judgement.tallies, doubts=tuple(judgement.doubts), stale=()
        )

    def _step(self, judgement: Judgement, history: History, index: int, spot: _Spot) -> None:
        record = history.steps[index]
        if record.fault or record.skipped:
            # A branch is the harness's own idea, so one that cannot be made does not spoil the run.
            blocking = record.blocking or not spot.branch
            judgement.doubts.append(
                Doubt(spot.scenario, spot.step, record.fault or record.skipped, "", blocking)
            )
            if not record.calls:
                return
        scene = Scene(self._spec, history, index, *self._maskers)
        found: dict[str, Finding] = {}
        leaders: list[Finding] = []
        oracles = self._oracles
        if scene.store_damaged:
            oracles = [oracle for oracle in oracles if oracle.on_damaged_store or oracle.scripted]
        for oracle in oracles:
            for objection in self._objections(judgement, oracle, scene, spot):
                finding = self._finding(oracle, objection, scene, spot)
                first = found.setdefault(finding.fingerprint, finding)
                if first.guesses and not finding.guesses:
                    found[finding.fingerprint] = finding
                if objection.leads and finding.severity is Severity.VIOLATION:
                    leaders.append(found[finding.fingerprint])
        if leaders:
            found = {finding.fingerprint: finding for finding in self._joined(leaders[0], found.values())}
        for finding in found.values():
            others = {
                other.group for other in found.values() if other.oracle == finding.oracle or other.fails
            }
            judgement.findings.append(attrs.evolve(finding, others=tuple(sorted(others - {finding.group}))))
        provokes = record.step.provokes
        if provokes and not any(finding.provoked for finding in found.values()):
            command = record.calls[0].command if record.calls else ""
            title = f"`{command}` no longer provokes {provokes}"
            objection = Objection(("provokes", provokes, command), title, f"a {provokes} finding", "none")
            oracle = attrs.evolve(self._scripted[0], severity=Severity.VIOLATION)
            judgement.findings.append(self._finding(oracle, objection, scene, spot))

    def _joined(self, leader: Finding, findings: Iterable[Finding]) -> Iterator[Finding]:
        """What one odd value breaks at one step is one defect. The ids that a finding had still resolve."""
        yield leader
        for finding in findings:
            is_apart = finding.scripted or finding.site or finding.intermittent or finding.exact
            if finding.severity is Severity.SMELL or is_apart or finding.group == leader.group:
                yield finding
            else:
                needs = tuple(dict.fromkeys((*finding.needs, *leader.needs)))
                aliases = (*finding.aliases, finding.group)
                yield attrs.evolve(finding, group=leader.group, aliases=aliases, needs=needs)

    def _objections(
        self, judgement: Judgement, oracle: Oracle, scene: Scene, spot: _Spot
    ) -> Iterator[Objection]:
        tally = judgement.tallies[oracle.id]
        try:
            verdicts = list(map(_well_formed, oracle.check(scene)))
        except (Exception, SystemExit) as error:  # an oracle's own crash is no verdict on the engine
            tally.unknown += 1
            blocking = oracle.severity is Severity.VIOLATION
            judgement.doubts.append(
                Doubt(spot.scenario, spot.step, f"it failed: {plugin_error(error)}", oracle.id, blocking)
            )
            return
        for verdict in verdicts:
            if isinstance(verdict, Unknown):
                tally.unknown += 1
                judgement.doubts.append(Doubt(spot.scenario, spot.step, str(verdict.reason), oracle.id))
                continue
            tally.checked += 1
            if isinstance(verdict, Objection):
                tally.fired += 1
                yield verdict

    def _finding(self, oracle: Oracle, objection: Objection, scene: Scene, spot: _Spot) -> Finding:
        record, severity = scene.step, oracle.severity
        call = objection.call or next(iter(record.calls), None)
        command = call.command if call else ""
        if regrade := self._spec.regrade_of(oracle.id, objection.cause):
            severity = Severity(regrade.severity) if regrade.cause else severity
        identity = identity_of(self._spec, oracle.id, objection, command)
        inputs = {*map(str, scene.gathered(lasting_inputs)), *own_inputs(record)}
        inputs.update(kind.label for kind in self._schedule.kinds(objection.needs) if kind.is_input)
        # A probe that merely timed out may be the machine's doing.
        went_wrong = call is not None and bool(call.crash or (call.broke_down and not objection.needs))
        reason = regrade.reason if regrade else ""
        if objection.unpromised and not regrade:
            severity, reason = Severity.SMELL, objection.unpromised
        if scene.store_damaged and not oracle.scripted:
            severity, reason = Severity.SMELL, "a private file was damaged, and no user edits those"
        guesses, exact = self._guesses.behind(objection.rests_on, record), record.is_exact(objection.needs)
        return Finding(
            oracle.id,
            Severity.SMELL if objection.smell or guesses else severity,
            identity.fingerprint,
            identity.group,
            objection.cause,
            command,
            f"{objection.title} {objection.trigger}" if objection.trigger else objection.title,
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
            provoked=record.step.provokes == oracle.id,
            reason=reason,
            aliases=identity.aliases,
            symptom=identity.symptom,
            site=objection.site,
            files=objection.files,
            inputs=tuple(sorted(inputs)),
            conclusive=bool(record.origin) and (went_wrong or oracle.scripted),
            env=call.env if call else {},
            stdin=call.stdin if call else None,
            cwd=call.cwd if call else None,
            nondeterministic=not (exact or self._schedule.is_deterministic(objection.needs)),
            scripted=oracle.scripted,
            self_evident=oracle.self_evident,
            rests_on=objection.rests_on,
            guesses=guesses,
            harm=objection.harm or oracle.harm,
            exact=exact,
            trigger=objection.trigger,
            matters=oracle.matters,
        )


def _occurrence(finding: Finding) -> tuple[object, ...]:
    return finding.scenario, finding.step, finding.branch, finding.oracle, finding.cause


def _well_formed(verdict: object) -> object:
    """Checked here, where a plugin's slip costs only its own verdict."""
    if verdict is PASS or isinstance(verdict, Unknown):
        return verdict
    if not isinstance(verdict, Objection):
        raise TypeError(f"an oracle yields PASS, Objection or Unknown, not {verdict!r}")
    for name, wanted in _OBJECTION_TYPES.items():
        if not isinstance(getattr(verdict, name), wanted):
            raise TypeError(f"an Objection's {name} cannot be {getattr(verdict, name)!r}")
    if verdict.harm not in (None, *HARMS):
        raise TypeError(f"an Objection's harm is one of {', '.join(HARMS)}, not {verdict.harm!r}")
    if verdict.since < 0 or not all(isinstance(text, str) for text in (*verdict.cause, *verdict.needs)):
        raise TypeError("an Objection's cause and needs are tuples of strings, and since is not negative")
    if not all(isinstance(text, str) for text in (*verdict.files, *verdict.key)):
        raise TypeError("an Objection's files and key are tuples of strings")
    if not all(
        isinstance(path, tuple) and all(isinstance(key, str) for key in path) for path in verdict.rests_on
    ):
        raise TypeError("an Objection's rests_on is a tuple of tuples of strings")
    if not all(isinstance(witness, Witness) for witness in verdict.witnesses or ()):
        raise TypeError("an Objection's witnesses come from loopwalk.properties.witness")
    evidence = json.loads(json.dumps(verdict.evidence, default=lambda _: None), parse_constant=str)
    return attrs.evolve(verdict, evidence=evidence, since=int(verdict.since))


def demote_unconfirmed(finding: Finding, shown: int, tries: int) -> Finding:
    """A violation that seldom shows again would fail unchanged builds at random, so it becomes a smell."""
    if not tries:
        return finding
    finding = attrs.evolve(finding, shown=shown, tries=tries)
    if shown >= tries * _SELDOM or not finding.needs_to_recur or finding.severity is Severity.SMELL:
        return finding
    reason = "it shows too seldom to fail a run" if shown else "it did not show when it was run again"
    return attrs.evolve(finding, severity=Severity.SMELL, reason=reason)
