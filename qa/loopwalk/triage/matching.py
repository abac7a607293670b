"""Which findings of one release the other release's run has too."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from loopwalk.judge.identity import same_symptom
from loopwalk.model.file_kinds import kind_of
from loopwalk.model.finding import Finding
from loopwalk.model.result import RunResult
from loopwalk.model.run import Group, Run
from loopwalk.model.trace import StepRecord, changes_files

Place = tuple[str, int]  # a scenario, and an index into its steps


def by_origin(steps: Sequence[StepRecord]) -> dict[tuple[str, int], int]:
    """The index of each step, by its origin and by how many times that origin has come up so far."""
    times = Counter[str]()
    found = {}
    for index, record in enumerate(steps):
        times[record.origin] += 1
        found[record.origin, times[record.origin]] = index
    return found


def is_scripted(finding: Finding) -> bool:
    """It is deterministic and in a scenario's own step, so both releases' runs had the chance to show it."""
    return not finding.branch and (finding.conclusive or not finding.intermittent)


class Matching:
    def __init__(self, old: Run, new: Run) -> None:
        self.old, self.new = old, new
        self._new_groups = {finding.group for finding in new.findings}
        self._old_steps = {trace.name: trace.steps for trace in old.traces}
        self._new_steps = {trace.name: trace.steps for trace in new.traces}
        self._generated = {trace.name: trace.generated for trace in new.traces}
        self._upgrades = {trace.name for trace in old.traces if trace.generated == "upgrade"}
        self._cut = {trace.name for trace in old.traces if trace.steps_left}
        self._in_old: dict[Place, int] = {}
        self._in_new: dict[Place, int] = {}
        for name in (name for name in self._old_steps if self._generated.get(name) == ""):
            earlier, later = by_origin(self._old_steps[name]), by_origin(self._new_steps[name])
            for origin in earlier.keys() & later.keys():
                self._in_old[name, later[origin]] = earlier[origin]
                self._in_new[name, earlier[origin]] = later[origin]

    @cached_property
    def only_new(self) -> list[Finding]:
        # One example of each case is enough, and avoids comparing all pairs of findings.
        cases = list({finding.case: finding for finding in self.old.findings}.values())
        at_step: dict[Place, list[Finding]] = {}
        for finding in self.old.findings:
            if not finding.branch:
                at_step.setdefault((finding.scenario, finding.step), []).append(finding)

        def is_known(finding: Finding) -> bool:
            if finding.conclusive and self.old_step(finding):
                there = at_step.get((finding.scenario, self._in_old[finding.scenario, finding.step]), [])
                return not self.is_regression(finding) and any(
                    self._same_defect(old, finding) for old in there
                )
            return any(
                old.case.includes(finding.case)
                or (old.group != finding.group and self._same_defect(old, finding))
                for old in cases
            )

        return [finding for finding in self.new.findings if not finding.provoked and not is_known(finding)]

    @cached_property
    def only_old(self) -> list[Group]:
        cases = list({finding.case: finding for finding in self.new.findings}.values())
        return [
            group
            for group in self.old.groups
            if not all(finding.provoked for finding in group.findings)
            and group not in self.going_back
            and not any(
                self._same_defect(old, new)
                for old in {finding.case: finding for finding in group.findings}.values()
                for new in cases
            )
        ]

    @cached_property
    def going_back(self) -> list[Group]:
        """What the old release does on the new one's files."""
        return [group for group in self.old.groups if group.example.scenario in self._upgrades]

    def old_step(self, finding: Finding) -> StepRecord | None:
        """For a finding of the new run: the same step as the old release took it."""
        return _taken(self._old_steps, finding.scenario, self._in_old.get((finding.scenario, finding.step)))

    def had_its_chance(self, finding: Finding) -> bool:
        """For a finding of the new run: the old run would have shown it, if that release had it."""
        if generated := self._generated[finding.scenario]:
            return generated == "upgrade"  # that is the new release's own job
        return is_scripted(finding) and (finding.scenario not in self._cut or bool(self.old_step(finding)))

    def is_regression(self, finding: Finding) -> bool:
        """A scripted step that worked on the old release breaks down on the new one."""
        before = self.old_step(finding) if finding.conclusive and not finding.needs else None
        broke = any(call.broke_down for call in self.new.own_step(finding).calls)
        return broke and before is not None and not any(call.broke_down for call in before.calls)

    def passes_now(self, finding: Finding) -> bool:
        """For a scripted finding of the old run: its step works now, and its oracle has nothing new."""
        index = self._in_new.get((finding.scenario, finding.step))
        if (record := _taken(self._new_steps, finding.scenario, index)) is None:
            return False
        if any(
            (new.scenario, new.step, new.branch, new.oracle) == (finding.scenario, index, (), finding.oracle)
            for new in self.only_new
        ):
            return False
        if any(call.broke_down for call in (*record.calls, *(probe.result for probe in record.probes))):
            return False
        if record.step.outcome == "error" or all(call.answered for call in record.calls):
            return True
        return any(call.refused or self._was_idle(call) for call in self.old.own_step(finding).calls)

    def _was_idle(self, old: RunResult) -> bool:
        """A write that changed nothing, of a command that changes files elsewhere in the new run."""
        records = (record for trace in self.new.traces for record in trace.steps)
        return old.effect == "write" and not old.effects and changes_files(old.command, records)

    def _same_defect(self, old: Finding, new: Finding) -> bool:
        """The two targets may name things differently, and the code that crashes may have moved."""
        if old.group == new.group:
            return True
        spec = self.new.declarations
        kinds = [{kind_of(spec, path) for path in finding.files} for finding in (old, new)]
        return (
            (old.oracle, old.inputs, kinds[0]) == (new.oracle, new.inputs, kinds[1])
            and old.group not in self._new_groups
            and (old.command == new.command or old.invocation == new.invocation)
            and same_symptom(old.symptom, new, spec)
        )


def _taken(steps: dict[str, tuple[StepRecord, ...]], scenario: str, index: int | None) -> StepRecord | None:
    record = None if index is None else steps[scenario][index]
    return record if record and not record.fault and not record.skipped else None
