"""Walking a repro, and telling a defect that is fixed from one that was never reached."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path

import attrs

from loopwalk.errors import Exit
from loopwalk.model.finding import LUCKY_PROBES, Finding, Severity
from loopwalk.model.result import RunResult
from loopwalk.model.step import ScenarioFile
from loopwalk.model.trace import StepRecord, Trace
from loopwalk.perturb.awkward import STEM
from loopwalk.perturb.site import existing
from loopwalk.runner.bench import Bench
from loopwalk.scenario.plan import Scenario
from loopwalk.target.grammar import with_value
from loopwalk.text import counted, one_line
from loopwalk.walk.caller import Caller
from loopwalk.walk.driver import Moment, advance
from loopwalk.walk.probes import examine
from loopwalk.walk.script import moments

LUCKY_TRIES = 10
_MADE_ONLY_ON_A_CHANGE = ("repeat", "ids", "usual", "relations")


class Answer(StrEnum):
    STILL_FAILS = "still fails"
    FIXED = "fixed"
    COULD_NOT_TELL = "could not tell"


@attrs.frozen
class Replay:
    answer: Answer
    why: str
    finding: Finding | None = None  # as it showed this time
    moments: tuple[Moment, ...] = ()  # with their probes, up to the failing step
    others: tuple[Finding, ...] = ()  # what else the oracles say of that step
    tries: int = 1

    @property
    def status(self) -> Exit:
        statuses = {Answer.STILL_FAILS: Exit.FAILED, Answer.FIXED: Exit.PASSED}
        return statuses.get(self.answer, Exit.INCONCLUSIVE)


def scenario_of(bench: Bench, repro: Path | ScenarioFile) -> Scenario:
    if isinstance(repro, Path):
        return bench.loader().load([repro])[0]
    return attrs.evolve(Scenario.of("repro", repro.steps), file=repro)


def replay(bench: Bench, repro: Path | ScenarioFile, *, tries: int = LUCKY_TRIES) -> Replay:
    """No result comes from the cache. A scenario with no `shows` is asked about its first violation."""
    scenario = scenario_of(bench, repro)
    if scenario.not_run:
        return Replay(Answer.COULD_NOT_TELL, scenario.not_run)
    with bench.calling() as caller:
        return _Replayer(bench, caller, scenario).replay(tries)


class _Replayer:
    def __init__(self, bench: Bench, caller: Caller, scenario: Scenario) -> None:
        self._judge, self._caller, self._scenario, self._file = bench.judge, caller, scenario, scenario.file

    def replay(self, tries: int) -> Replay:
        walked = moments(self._caller, self._scenario.steps, self._file.vars)
        taken = [attrs.evolve(one, record=examine(self._caller, one)) for one in walked]
        if not taken:
            return Replay(Answer.COULD_NOT_TELL, "none of its steps applies to this release")
        step = taken[-1].record.step
        lucky = step.parallel is not None or any(probe in LUCKY_PROBES for probe in step.probes or ())
        results = [self._judged(taken)]
        while lucky and len(results) < tries and results[-1].answer is not Answer.STILL_FAILS:
            fresh = self._caller.afresh(f"try {len(results)}")
            last = advance(fresh, taken[-1].before, step)
            results.append(self._judged([*taken[:-1], attrs.evolve(last, record=examine(fresh, last))]))
        result = min(results, key=lambda one: list(Answer).index(one.answer))
        if lucky and result.answer is Answer.FIXED:
            clean = sum(one.answer is Answer.FIXED for one in results)
            result = attrs.evolve(
                result, why=f"it depends on luck, and {counted(clean, 'try', 'tries')} did not show it"
            )
        return attrs.evolve(result, tries=len(results))

    def _judged(self, taken: list[Moment]) -> Replay:
        records = tuple(moment.record for moment in taken)
        findings = self._judge.traces([Trace(self._scenario.name, records)]).findings
        if found := next(filter(self._is_wanted, findings), None):
            return Replay(Answer.STILL_FAILS, found.title, found, tuple(taken[: found.step + 1]))
        others = tuple(one for one in findings if one.step == len(records) - 1)
        doubts = self._doubts(taken, others) if self._file.shows else self._unjudged(records)
        if doubt := next(doubts, None):
            return Replay(Answer.COULD_NOT_TELL, doubt, None, tuple(taken), others)
        why = "the failing step was reached and checked" if self._file.shows else "no step has a violation"
        return Replay(Answer.FIXED, why, None, tuple(taken), others)

    def _is_wanted(self, finding: Finding) -> bool:
        return self._file.shows in (finding.fingerprint, finding.group) if self._file.shows else finding.fails

    def _unjudged(self, records: Sequence[StepRecord]) -> Iterator[str]:
        judgement = self._judge.traces([Trace("", tuple(records))])
        for doubt in judgement.doubts:
            if doubt.blocking or (doubt.oracle == self._file.oracle and doubt.step == len(records) - 1):
                yield f"step {doubt.step + 1} could not be judged: {doubt.message}"
        if not any(one.checked for one in judgement.tallies.values() if one.severity is Severity.VIOLATION):
            yield "nothing was checked"

    def _doubts(self, taken: list[Moment], others: Sequence[Finding]) -> Iterator[str]:
        """Why the finding's absence proves nothing."""
        records = [moment.record for moment in taken]
        last, oracle = records[-1], self._file.oracle
        yield from self._unjudged(records)
        for number, record in enumerate(records, 1):
            if record.step.mutate is not None and not record.mutated:
                yield f"in step {number}, {record.step.mutate} finds nothing to change in {record.step.files}"
            elif record is not last and (call := _newly_refused(record)):
                yield f"the failing step was not reached: in step {number}, {_ending(call)}"
        for call in (*last.calls, *(probe.result for probe in last.probes)):
            if call.broke_down:
                yield f"it fails in another way: {_ending(call)}"
        if call := _newly_refused(last):
            # To refuse what cannot be handled is a fix, but a release that lacks the command refuses too.
            if not self._works_on_ordinary_input(taken[-1]):
                yield f"the failing step no longer gets that far: {_ending(call)}"
            return
        for other in others:
            if other.oracle == oracle and other.needs:
                yield f"it fails in another way: {other.title}"
        for label in last.step.probes or ():
            if label.partition("/")[0] not in _MADE_ONLY_ON_A_CHANGE and not _was_probed(last, label):
                yield f"the probe {label} could not be made"
        if oracle and self._checks(oracle, records) == self._checks(oracle, records[:-1]):
            yield f"the oracle {oracle} had nothing to check at the failing step"

    def _checks(self, oracle: str, records: Sequence[StepRecord]) -> int:
        tally = self._judge.traces([Trace("", tuple(records))]).tallies.get(oracle)
        return tally.checked if tally else 0

    def _works_on_ordinary_input(self, moment: Moment) -> bool:
        if clean := moment.record.probe("clean"):
            return clean.result.answered
        if (result := moment.record.result) is None:
            return False
        caller, world, argv = self._caller, moment.before.world, result.argv
        for slot, value in result.args.items():
            kind = caller.spec.type_of(result.command, slot)
            usual = existing(caller, world, kind) or kind.examples
            if not usual and kind.kind in ("text", "name"):
                usual = [STEM]
            if usual and value not in usual:
                argv = with_value(argv, caller.grammar.match(argv), slot, usual[-1])
        return argv != result.argv and caller.call(world, argv, moment.record.step.env).result.answered


def _newly_refused(record: StepRecord) -> RunResult | None:
    if record.step.refused or record.step.outcome == "error" or any(call.answered for call in record.calls):
        return None
    return next(iter(record.calls), None)


def _was_probed(record: StepRecord, label: str) -> bool:
    if label == "kill":
        return record.interruption is not None
    labels = [
        *(probe.label for probe in record.probes),
        *(reading.probe for observed in record.observations for reading in observed.readings),
    ]
    return any(f"{one}/".startswith(f"{label}/") for one in labels)


def _ending(call: RunResult) -> str:
    said = call.crash or call.stderr.strip() or call.error or call.stdout or call.value or ""
    ending = f"`{call.command}` gave {call.kind.value}, exit {call.exit_code}: {said}"
    return one_line(ending, 300).rstrip(": ")
