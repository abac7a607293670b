"""What an entry of format 1 holds. It has no `covers`, so that is told from its repro and `seen`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from loopwalk.documents.read import read_document
from loopwalk.errors import InputError
from loopwalk.model.filters import as_text
from loopwalk.model.finding import Finding
from loopwalk.model.inputs import own_inputs
from loopwalk.model.step import ScenarioFile, Step
from loopwalk.model.trace import StepRecord
from loopwalk.target.grammar import Grammar
from loopwalk.triage.covers import Cover, CoverMatcher
from loopwalk.triage.entries import HeldEntry
from loopwalk.triage.finding_locations import location_of


class FirstFormat:
    def __init__(self, entry: HeldEntry, folder: Path, matcher: CoverMatcher) -> None:
        self._entry, self._run, self._matcher = entry, matcher.run, matcher
        self._repro = _steps_of(folder / entry.repro) if entry.repro else ()

    def own(self, findings: Sequence[Finding]) -> list[Finding]:
        """Which of the findings with its id are its defect. In format 1, defects could share an id."""
        same_cause = [finding for finding in findings if finding.group == self._entry.group or finding.files]
        if same_cause or not (self._repro or self._entry.seen):
            return same_cause or list(findings)
        groups = {example.group for example in self._examples(findings)}
        return [finding for finding in findings if finding.group in groups]

    def covers(self, finding: Finding) -> bool:
        """For a finding that `own` returned."""
        entry, place = self._entry, location_of(self._run, finding)
        if not self._repro and not entry.seen:
            return True  # it was written by hand, for the whole group
        named = [seen for seen in entry.seen if self._is_command(seen.command, finding)]
        if finding.scripted and entry.seen:
            scenarios = {seen.scenario for seen in entry.seen}
            return finding.scenario in scenarios or not scenarios <= set(self._matcher.scenarios)
        # `seen` names one command for each scenario and family, and for an exploration one in all.
        walks = {(seen.scenario, seen.family) for seen in entry.seen}
        explored = not entry.seen or any(seen.mode == "explore" for seen in entry.seen)
        if not (named or self._is_repros_command(finding)):
            is_unlisted = explored or (place.scenario, place.family) in walks or (place.scenario, "") in walks
            if not is_unlisted or self._died_of_signal(finding):
                return False
        if finding.inputs or (place.family and any(family == place.family for _, family in walks)):
            return True
        scripted = any(seen.mode == "run" and not seen.family for seen in named or entry.seen)
        if self._repro_has_edge_case():  # plain calls may have been in its group too, unless nothing tells
            return scripted and not self._died_of_signal(finding)
        return scripted or explored

    def _examples(self, findings: Sequence[Finding]) -> list[Finding]:
        """Those at the step that its repro ends with, or else at a command that it names."""
        for fits in self._tests_for_the_repros_step():
            if any(map(fits, self._records())):
                return [finding for finding in findings if fits(self._run.history(finding)[-1])]
        if self._repro and any(finding.scripted for finding in findings):
            return []
        return [
            finding
            for finding in findings
            if self._is_repros_command(finding)
            or any(self._is_command(seen.command, finding) for seen in self._entry.seen)
        ]

    def _tests_for_the_repros_step(self) -> Iterator[Callable[[StepRecord], bool]]:
        if not self._repro:
            return
        last, steady = self._repro[-1], self._matcher.steady

        def same_call(record: StepRecord) -> bool:
            old, new = _call_of(last), _call_of(record.step)
            return len(old) == len(new) and all(
                steady(was) == steady(now) or record.as_written(now) != now
                for was, now in zip(old, new, strict=True)
            )

        if last.expect:
            yield lambda record: same_call(record) and record.step.expect == last.expect
        yield same_call

    def _records(self) -> Iterator[StepRecord]:
        for record in (record for trace in self._run.traces for record in trace.steps):
            yield record
            yield from (inner for branch in record.branches for inner in branch.steps)

    def _is_command(self, name: str, finding: Finding) -> bool:
        """`seen` has the command of the step, while a finding may blame a read that followed it."""
        own = location_of(self._run, finding).command
        return name == own or self._matcher.same_command(Cover(name), finding)

    def _is_repros_command(self, finding: Finding) -> bool:
        last = self._repro[-1] if self._repro else Step()
        calls = () if last.exec else last.invocations
        return bool(calls) and self._is_command(Grammar(self._matcher.spec).match(calls[0]).name, finding)

    def _repro_has_edge_case(self) -> bool:
        last = [StepRecord(step) for step in self._repro[-1:]]
        return any(step.mutate for step in self._repro) or any(any(own_inputs(record)) for record in last)

    def _died_of_signal(self, finding: Finding) -> bool:
        """A signal leaves no message by which to match two crashes. A shell reports it as above 128."""
        record = self._run.history(finding)[-1]
        calls = (*record.calls, *(probe.result for probe in record.probes))
        return any(
            call.crash and not 0 <= call.exit_code <= 128
            for call in calls
            if call.invocation == finding.invocation
        )


def _call_of(step: Step) -> list[str]:
    action = getattr(step, step.action) if step.actions else ()
    words = list(map(as_text, action if isinstance(action, tuple) else [action]))
    return words + [call.with_argv(()).shell() for call in step.invocations]


def _steps_of(path: Path) -> tuple[Step, ...]:
    with suppress(InputError):
        return read_document(path).structure(ScenarioFile).steps
    return ()
