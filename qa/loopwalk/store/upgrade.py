"""Filling in the keys that the first reports did not have. It changes nothing in a report that has them."""

from typing import Any, Literal

import attrs

from loopwalk.model.finding import Finding
from loopwalk.model.result import RunResult
from loopwalk.model.run import Run
from loopwalk.model.trace import Probe, StepRecord

# In those reports, these names stood for what is now a key.
_NONDETERMINISTIC = {"serial", "kill", "again"}
_ROLES: dict[str, Literal["rerun", "control"]] = {"again": "rerun", "clean": "control"}
_HARMS = {
    **dict.fromkeys(("collateral", "interrupt-safety", "lost-update", "round-trip"), "data-loss"),
    **dict.fromkeys(("crash", "exit-contract"), "crash"),
    **dict.fromkeys(("contract-conflict", "json-contract", "left-running"), "minor"),
    **dict.fromkeys(("soft-error-exit-zero", "stray-write", "untyped-success"), "minor"),
}


def with_harms(report: dict[str, Any]) -> dict[str, Any]:
    """A finding that has no harm gets the usual one of its oracle."""

    def graded(finding: Any) -> Any:
        harm = _HARMS.get(str(finding.get("oracle"))) if isinstance(finding, dict) else None
        return {"harm": harm, **finding} if harm else finding

    findings = report.get("findings")
    return report | {"findings": list(map(graded, findings))} if isinstance(findings, list) else report


def upgraded(run: Run) -> Run:
    traces = tuple(attrs.evolve(trace, steps=tuple(map(_step, trace.steps))) for trace in run.traces)
    return attrs.evolve(run, traces=traces, findings=tuple(map(_finding, run.findings)))


def _finding(finding: Finding) -> Finding:
    is_timed = not (finding.exact or _NONDETERMINISTIC.isdisjoint(finding.needs))
    return attrs.evolve(
        finding,
        nondeterministic=finding.nondeterministic or is_timed,
        scripted=finding.scripted or finding.oracle == "expectation",
        self_evident=finding.self_evident or "again" in finding.needs,
    )


def _step(record: StepRecord) -> StepRecord:
    def call(result: RunResult) -> RunResult:
        return attrs.evolve(result, env=record.step.env) if record.step.env and not result.env else result

    def probe(made: Probe) -> Probe:
        return attrs.evolve(made, result=call(made.result), role=_ROLES.get(made.label, made.role))

    branches = (attrs.evolve(branch, steps=tuple(map(_step, branch.steps))) for branch in record.branches)
    return attrs.evolve(
        record,
        results=tuple(map(call, record.results)),
        probes=tuple(map(probe, record.probes)),
        branches=tuple(branches),
    )
