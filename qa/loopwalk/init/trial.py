"""Walking the proposed scenario under the proposed target, and mending both until it passes."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

import attrs

from loopwalk.execute.backend import Backend, Batch, Declined
from loopwalk.execute.budget import BudgetTracker
from loopwalk.execute.classify import Printed
from loopwalk.execute.sharing import Stopped
from loopwalk.init.draft import Table
from loopwalk.init.proposal import Proposal
from loopwalk.init.tool import Tool
from loopwalk.model.finding import Finding
from loopwalk.model.invocation import Argv
from loopwalk.model.step import Step
from loopwalk.model.trace import Trace
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import threads
from loopwalk.scenario.plan import Planned
from loopwalk.walk.probes import examine
from loopwalk.walk.script import transitions

_ROUNDS = 4


@attrs.frozen
class TrialResult:
    shown: dict[
        tuple[str, int], Finding
    ]  # by scenario and step: defects that the given commands show by themselves
    failing: list[str]  # what could not be mended


@attrs.frozen
class _GivenOnly:
    """Where calls cannot be contained, a probe may not run `show 2` if only `show 1` was given."""

    backend: Backend
    given: Collection[Argv]

    def run(self, workspace: Path, batch: Batch) -> list[Printed]:
        if any(call.argv not in self.given for call in batch.calls):
            raise Declined("it was not run")
        return self.backend.run(workspace, batch)


def try_out(tool: Tool, proposal: Proposal, tracker: BudgetTracker, jobs: int = 1) -> TrialResult:
    result = TrialResult({}, [])
    try:
        for name in proposal.scenarios:
            result.failing.extend(_mend(tool, proposal, name, tracker, jobs, result))
    except Stopped:
        proposal.draft.untried.append("a walk of the scenario under the target, so it may not pass yet")
    return result


def _mend(
    tool: Tool, proposal: Proposal, name: str, tracker: BudgetTracker, jobs: int, result: TrialResult
) -> list[str]:
    """Gives what still fails."""
    failing: list[str] = []
    for _ in range(_ROUNDS):
        bench = tool.bench(proposal.declarations().data())
        steps = [*proposal.setup, *proposal.scenarios[name].steps]
        judgement = bench.judge.traces([_walk(bench, steps, tracker, jobs)])
        findings = [finding for finding in judgement.findings if finding.fails]
        failing = [
            *(finding.title for finding in findings),
            *(doubt.message for doubt in judgement.doubts if doubt.blocking),
        ]
        if not findings:
            break
        if not [table for finding in findings for table in _withdrawn(finding, proposal)]:
            for finding in findings:
                _accept(finding, proposal, name, result)
    return list(dict.fromkeys(failing))


def _walk(bench: Bench, steps: Sequence[Step], tracker: BudgetTracker, jobs: int) -> Trace:
    with bench.calling() as executor:
        tracker.cover(executor.counter)
        taken = list(transitions(executor, map(Planned, steps), {}))
        if executor.engine.cannot_contain:
            given = {result.argv for transition in taken for result in transition.record.calls}
            executor = attrs.evolve(executor, backend=_GivenOnly(executor.backend, given))
        with threads(executor, jobs) as pool:
            return Trace("trial", tuple(pool.map(partial(examine, executor, first=True), taken)))


def _withdrawn(finding: Finding, proposal: Proposal) -> Iterator[Table]:
    draft, why = proposal.draft, f"init's own walk broke this: {finding.title}."
    for path in finding.rests_on:
        table, key = (path[:2], path[2]) if path[2:] else (path[:-1], path[-1])
        if draft.withdraw(table, key, why):
            draft.remarks.append(
                f"{finding.title}. If that is a bug, turn `{key}` back on in [{'.'.join(table)}]."
            )
            yield table


def _accept(finding: Finding, proposal: Proposal, name: str, result: TrialResult) -> None:
    """No learnt promise is to blame, so it is the tool. The step says so, and the scenario passes."""
    index = finding.step - len(proposal.setup)
    steps, at = (proposal.setup, finding.step) if index < 0 else (proposal.scenarios[name].steps, index)
    step = steps[at]
    if finding.nondeterministic:
        reason = f"init saw this, and found no mask for it: {finding.title}. Add one, and delete this table."
        proposal.draft.seen(("oracles", finding.oracle), "severity", "smell")
        proposal.draft.seen(("oracles", finding.oracle), "reason", reason)
    elif finding.scripted:
        steps[at] = attrs.evolve(step, outcome="any", expect={})
    elif step.provokes is None:
        steps[at] = attrs.evolve(step, provokes=finding.oracle)
        result.shown[name, index] = finding
