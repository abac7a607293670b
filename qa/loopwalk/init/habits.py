"""Letting each property learn what it can from a working call of each command."""

from collections.abc import Iterator
from contextlib import suppress

from loopwalk.execute.budget import BudgetTracker
from loopwalk.execute.sharing import Stopped
from loopwalk.init.proposal import Proposal
from loopwalk.init.tool import Tool
from loopwalk.perturb.plan import showing_steps
from loopwalk.perturb.point import PerturbationPoint
from loopwalk.properties.property import Learnt
from loopwalk.runner.run import threads
from loopwalk.scenario.plan import Planned
from loopwalk.target.blocks import NotJudged
from loopwalk.walk.script import transitions


def learn_habits(tool: Tool, proposal: Proposal, tracker: BudgetTracker, jobs: int, *, warm: bool) -> None:
    """What it has no time for is left undeclared, and then a search finds it out for itself."""
    bench = tool.bench(proposal.declarations().data())
    if bench.engine.cannot_contain or tracker.exhausted:
        return
    *_, longest = proposal.scenarios.values()
    with bench.calling(jobs, warm=warm) as executor, suppress(Stopped):
        tracker.cover(executor.counter)
        taken = list(transitions(executor, map(Planned, [*proposal.setup, *longest.steps]), {}))
        records = [transition.record for transition in taken]

        def learn(index: int) -> list[Learnt]:
            point = PerturbationPoint(executor, bench.judge, records[: index + 1], taken[index])
            with suppress(Stopped, NotJudged):
                return [learnt for learner in bench.plugins.learners for learnt in learner(point)]
            return []

        with threads(executor, jobs) as pool:
            found = list(pool.map(learn, showing_steps(executor.spec, records, executor.spec.commands)))
        if not (executor.warm and executor.warm.off and executor.was_warm):
            _declare(proposal, (learnt for each in found for learnt in each))
            return
    if warm:  # the warm engine proved unsound, so its answers teach nothing
        learn_habits(tool, proposal, tracker, jobs, warm=False)


def _declare(proposal: Proposal, found: Iterator[Learnt]) -> None:
    draft = proposal.draft
    for table, key, value, why in found:
        joined = list(dict.fromkeys([*draft.get(table, key, ()), *value]))
        draft.seen(table, key, joined, why if joined else "")
