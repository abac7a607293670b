"""Why the absence of a finding from a replay may prove nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import attrs

from loopwalk.errors import InputError
from loopwalk.execute.executor import Executor
from loopwalk.judge.judge import Judgement
from loopwalk.model.commands import SlotType
from loopwalk.model.finding import Finding, Severity
from loopwalk.model.invocation import Invocation
from loopwalk.model.references import DISTINCT_LENGTH
from loopwalk.model.result import RunResult
from loopwalk.model.step import ScenarioFile
from loopwalk.model.trace import StepRecord, Trace, changes_files
from loopwalk.perturb.edge_values import STEM
from loopwalk.perturb.point import existing
from loopwalk.runner.bench import Bench
from loopwalk.target.grammar import with_value
from loopwalk.text import one_line
from loopwalk.walk.driver import Transition
from loopwalk.walk.script import transitions

ANOTHER_WAY = "it fails in another way"
_NOT_STARTED = (126, 127)
_SIGNS_OF_LIFE = 5  # calls


class FixEvidence:
    def __init__(
        self,
        bench: Bench,
        executor: Executor,
        file: ScenarioFile,
        taken: Sequence[Transition],
        judgement: Judgement,
    ) -> None:
        self._bench, self._executor, self._file, self._judgement = bench, executor, file, judgement
        *self._earlier, self._last = (transition.record for transition in taken)
        self._before = taken[-1].before

    def doubts(self) -> Iterator[str]:
        """With none, the failing call did its real work, and its check was made and passed."""
        yield from self._unjudged()
        if self._file.shows:
            yield from self._not_reached()
            yield from self._breakdowns()
            yield from self._no_real_work()
            yield from self._other_findings()
            yield from self._not_checked()

    def _unjudged(self) -> Iterator[str]:
        for doubt in self._judgement.doubts:
            if doubt.blocking or (doubt.oracle == self._file.oracle and doubt.step == len(self._earlier)):
                yield f"step {doubt.step + 1} could not be judged: {doubt.message}"
        tallies = self._judgement.tallies.values()
        if not any(tally.checked for tally in tallies if tally.severity is Severity.VIOLATION):
            yield "nothing was checked"

    def _not_reached(self) -> Iterator[str]:
        marks_idle_writes = self._file.symptom is not None  # older repros do not
        for number, record in enumerate((*self._earlier, self._last), 1):
            step, missed = record.step, f"the failing step was not reached: in step {number}"
            if step.mutate is not None and not record.mutated:
                yield f"in step {number}, {step.mutate} finds nothing to change in {step.files}"
            elif record is self._last or step.refused or step.outcome == "error":
                continue
            elif _is_refused(record):
                yield f"{missed}, {_ending(record.calls[0])}"
            elif marks_idle_writes and _is_newly_idle(record):
                yield f"{missed}, `{record.calls[0].command}` no longer changes anything"

    def _breakdowns(self) -> Iterator[str]:
        for call in (*self._last.calls, *(probe.result for probe in self._last.probes)):
            if call.broke_down and not call.is_sabotaged:
                yield f"{ANOTHER_WAY}: {_ending(call)}"

    def _other_findings(self) -> Iterator[str]:
        for finding in self._judgement.findings:
            if finding.step == len(self._earlier) and self._is_new(finding):
                yield f"{ANOTHER_WAY}: {finding.title}"

    def _is_new(self, finding: Finding) -> bool:
        file = self._file
        if not set(finding.ids).isdisjoint(file.others):
            return False
        if finding.oracle != file.oracle:
            return finding.fails and file.symptom is not None
        # An older repro does not list what was there beside its finding.
        is_remark = finding.severity is Severity.SMELL and not finding.needs
        return file.symptom is not None or not is_remark or finding.title == file.description

    def _no_real_work(self) -> Iterator[str]:
        last = self._last
        if _is_refused(last) and not self._is_right_to_refuse():
            refusal = f"the failing step no longer gets that far: {_ending(last.calls[0])}"
            works = any(control.answered for control in self._controls())
            yield refusal + (". The command works on other input, so this may be meant" if works else "")
        elif _is_newly_idle(last) and not any(call.effects for call in self._other_calls()):
            yield f"`{last.calls[0].command}` says that it succeeded, but changes nothing"

    def _is_right_to_refuse(self) -> bool:
        """It is if the input is not valid, or had no effect before either, and the command still works."""
        step, result = self._last.step, self._last.result
        if result is None or step.outcome == "ok" or result.exit_code in _NOT_STARTED:
            return False
        if step.idle and self._writes_elsewhere(result):
            return True
        if not step.refused and step.outcome != "error":
            return any(control.answered for control in self._controls(of_invalid_input=True))
        if others := list(self._other_calls()):
            return any(call.answered for call in others)
        return step.outcome == "error" and self._engine_works()

    def _writes_elsewhere(self, refused: RunResult) -> bool:
        """Whether the command changes files somewhere in the target's scenarios."""
        with suppress(InputError):
            for scenario in self._bench.scenarios():
                if any(
                    list(planned.step.run or ())[:1] == list(refused.argv[:1]) for planned in scenario.steps
                ):
                    taken = transitions(self._executor, scenario.steps, scenario.file.vars)
                    if changes_files(refused.command, (transition.record for transition in taken)):
                        return True
        return False

    def _engine_works(self) -> bool:
        """By the calls before, or else by those in the target's scenarios that should work."""
        if any(call.answered for record in self._earlier for call in record.calls):
            return True
        with suppress(InputError):
            walks = (
                transitions(self._executor, scenario.steps, scenario.file.vars)
                for scenario in self._bench.scenarios()
            )
            records = (
                transition.record
                for walk in walks
                for transition in walk
                if transition.record.step.outcome != "error"
            )
            calls = islice((call for record in records for call in record.calls), _SIGNS_OF_LIFE)
            return any(call.answered for call in calls)
        return False

    def _other_calls(self) -> Iterator[RunResult]:
        """Of the failing step's command: earlier in the repro, and on ordinary input."""
        command = self._last.calls[0].command
        yield from (call for record in self._earlier for call in record.calls if call.command == command)
        yield from self._controls()

    def _controls(self, *, of_invalid_input: bool = False) -> Iterator[RunResult]:
        """The failing call with one thing made ordinary: its files, or one of its arguments."""
        executor, before = self._executor, self._before
        if (result := self._last.result) is None:
            return
        if before.clean and (before.damaged or not of_invalid_input):
            yield executor.call(before.clean, result.invocation).result
        for call in self._ordinary_calls(result, of_invalid_input):
            executor.engine.check_may_generate("trying other input")
            yield executor.call(before.world, call).result

    def _ordinary_calls(self, result: RunResult, of_invalid_input: bool) -> Iterator[Invocation]:
        spec, grammar, name = self._executor.spec, self._executor.grammar, result.command
        if name not in spec.commands or not spec.commands[name].generate:
            return
        if not result.declared:
            values = {
                slot: usual[-1]
                for slot in grammar.slots(name)
                if (usual := self._usual(spec.type_of(name, slot)))
            }
            if call := grammar.invocation(name, values):
                yield attrs.evolve(call, env=result.env, cwd=result.cwd)
        for slot, value in result.args.items():
            kind = spec.type_of(name, slot)
            usual, is_listed = self._usual(kind), bool(kind.ids or kind.files)
            if (
                usual
                and value not in usual
                and (is_listed or not of_invalid_input)
                and not self._is_outdated(kind, value)
            ):
                yield with_value(result.invocation, grammar.match(result.invocation), slot, usual[-1])

    def _usual(self, kind: SlotType) -> Sequence[str]:
        minted = [call.minted for record in self._earlier for call in record.calls if call.minted]
        usual = existing(self._executor, self._before.world, kind) or (minted if kind.kind == "id" else ())
        return usual or kind.examples or ([STEM] if kind.kind in ("text", "name") else [])

    def _is_outdated(self, kind: SlotType, value: str) -> bool:
        """It may be an id from the run that made the repro, which is absent now only for that reason."""
        is_meant = value == kind.absent or self._last.uses or self._last.step.outcome == "error"
        is_meant = is_meant or any(name in ("absent", "padded", "decimal") for name in self._file.inputs)
        is_id = kind.kind == "id" or kind.ids is not None
        return is_id and not is_meant and len(value) >= DISTINCT_LENGTH and any(map(str.isdigit, value))

    def _not_checked(self) -> Iterator[str]:
        oracle, last = self._file.oracle, self._last
        why = f", since {_ending(last.calls[0])}" if _is_refused(last) else ""
        for label in last.step.probes or ():
            is_due = any(not kind.only_on_change for kind in self._executor.schedule.kinds([label]))
            if is_due and not _was_probed(last, label):
                yield f"the probe {label} could not be made{why}"
            elif label.partition("/")[0] in self._bench.plugins.probes_for.get(oracle or "", ()):
                for read in _refused_reads(last, label):
                    yield f"a read that the check needs gives no answer: {_ending(read)}"
        earlier = self._bench.judge.traces([Trace("", tuple(self._earlier))])
        if oracle and self._judgement.tallies.get(oracle) == earlier.tallies.get(oracle):
            yield f"the oracle {oracle} had nothing to check at the failing step{why}"


def _is_refused(record: StepRecord) -> bool:
    return bool(record.calls) and not any(call.answered for call in record.calls)


def _is_newly_idle(record: StepRecord) -> bool:
    writes = [call for call in record.calls if call.answered and call.effect == "write"]
    return bool(writes) and not record.step.idle and not any(call.effects for call in record.calls)


def _was_probed(record: StepRecord, label: str) -> bool:
    labels = [
        *(probe.label for probe in record.probes if not probe.result.fault),
        *(reading.probe for observed in record.observations for reading in observed.readings),
    ]
    return any(f"{made}/".startswith(f"{label}/") for made in labels)


def _refused_reads(record: StepRecord, label: str) -> list[RunResult]:
    """Other reads may pass the check without them. A refusal that was observed is evidence itself."""
    observed = {reading.argv for found in record.observations for reading in found.readings}
    return [
        probe.result
        for probe in record.probes
        if f"{probe.label}/".startswith(f"{label}/") and probe.result.effect in ("read", "tidy")
        if probe.result.refused and not _is_refused(record) and probe.result.argv not in observed
    ]


def _ending(call: RunResult) -> str:
    said = call.crash or call.stderr.strip() or call.error or call.stdout or call.value or ""
    ending = f"`{call.command}` gave {call.kind.value}, exit {call.exit_code}: {said}"
    return one_line(ending, 300).rstrip(": ")
