"""What a race should have left: all that its acknowledged calls leave when they take turns, in any order."""

from collections import Counter
from collections.abc import Iterator, Sequence

from loopwalk.compare.states import net_changes
from loopwalk.execute.executor import Executor, Outcome
from loopwalk.model.comparisons import describe, passes
from loopwalk.model.step import Step
from loopwalk.model.trace import Observation, Reading
from loopwalk.state.world import World
from loopwalk.walk.driver import Transition
from loopwalk.walk.relations import Relations


def observe_race(executor: Executor, transition: Transition) -> Iterator[Observation]:
    acknowledged = [one for one in transition.outcomes if one.result.acknowledged]
    if not acknowledged:
        return
    executor = executor.cached()  # calls that take turns end the same way in every try
    step, start = transition.record.step, transition.before.world
    left = _marks(executor, step, start, acknowledged, transition.after.world)
    missing: Counter[str] | None = None
    for order in _orders(
        acknowledged, repeats=len({one.result.invocation for one in acknowledged}) < len(acknowledged)
    ):
        world, outcomes = start, []
        for raced in order:
            outcomes.append(executor.call(world, raced.result.invocation))
            world = outcomes[-1].world
        lacking = _marks(executor, step, start, outcomes, world) - left
        if not (missing := lacking if missing is None else missing & lacking):
            break
    yield Observation(
        "race", "acknowledged writes", (Reading("missing", True, sorted(missing or ())[:20], "serial"),)
    )


def _orders(calls: list[Outcome], *, repeats: bool) -> Iterator[list[Outcome]]:
    """A value that another call rightly replaces is not due, and some order must show that."""
    yield calls
    yield calls[::-1]
    for index in range(1, len(calls) if repeats or len(calls) <= 4 else 2):
        yield calls[index:] + calls[:index]


def _marks(
    executor: Executor, step: Step, start: World, outcomes: Sequence[Outcome], end: World
) -> Counter[str]:
    """The traces of some writes: words gained and lost in text files, and values that read back."""
    marks = net_changes(executor.layout, start, end)
    asking = Step(probes=("read-back",))
    for outcome in outcomes:
        for claim in Relations(executor, asking, start, outcome._replace(world=end)).claims():
            if claim.readings[0].found and passes(claim.test, claim.readings[0].value, claim.expected):
                marks[f"{describe(claim.test, claim.expected)} in {claim.readings[0].source}"] += 1
    return marks
