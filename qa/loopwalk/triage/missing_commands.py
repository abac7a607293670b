"""Findings that the old release has only because it lacks a command, and which are therefore not fixed."""

import re

from loopwalk.judge.coverage import coverage_of
from loopwalk.model.finding import Finding
from loopwalk.model.run import Run

_USAGE_ERRORS = (2, 64)
_NO_COMMAND = re.compile(r"(?i)\b(?:unknown|no such|unrecogni[sz]ed|invalid) (?:sub)?command")


class MissingCommands:
    def __init__(self, old: Run, new: Run) -> None:
        self._old, self._lacking = old, _lacking(old)
        self._added = self._lacking & _answered(new)

    def explain(self, finding: Finding) -> bool:
        """Its check read with such a command, or its own step was refused for calling one."""
        step = self._old.step_of(finding)
        reads = {probe.result.command for probe in step.probes if probe.label in finding.needs}
        return bool((reads - {finding.command}) & self._lacking) or any(
            call.refused and call.command in self._added for call in step.calls
        )

    def may_explain(self, finding: Finding) -> bool:
        """An earlier write was refused for that reason, so the new release has other files at its step."""
        calls = (call for step in self._old.history(finding) for call in step.calls)
        return self.explain(finding) or any(
            call.command in self._added and call.effect not in ("read", "dry-run") for call in calls
        )


def _answered(run: Run) -> set[str]:
    return {name for name, use in coverage_of(run).commands.items() if use.answered}


def _lacking(run: Run) -> set[str]:
    """The commands that never answered, and that a step was told do not exist or are misused."""
    calls = (call for trace in run.traces for record in trace.steps for call in record.calls)
    unknown = (call for call in calls if call.exit_code in _USAGE_ERRORS or _NO_COMMAND.search(call.stderr))
    return {call.command for call in unknown if call.refused} - _answered(run)
