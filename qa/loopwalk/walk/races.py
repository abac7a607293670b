"""What a race should have left: all that its acknowledged calls leave when they take turns, in any order."""

from collections import Counter
from collections.abc import Iterator, Sequence

from loopwalk.model.comparisons import describe, passes
from loopwalk.model.masks import MASKED
from loopwalk.model.step import Step
from loopwalk.model.trace import Observation, Reading
from loopwalk.walk.caller import Caller, Outcome
from loopwalk.walk.driver import Moment
from loopwalk.walk.relations import Relations
from loopwalk.walk.world import World


def observe_race(caller: Caller, moment: Moment) -> Iterator[Observation]:
    acknowledged = [one for one in moment.outcomes if one.result.acknowledged]
    if not acknowledged:
        return
    caller = caller.as_at_first()  # calls that take turns end the same way in every try
    step, start = moment.record.step, moment.before.world
    left = _marks(caller, step, start, acknowledged, moment.after.world)
    missing: Counter[str] | None = None
    for order in _orders(
        acknowledged, repeats=len({one.result.argv for one in acknowledged}) < len(acknowledged)
    ):
        world, outcomes = start, []
        for raced in order:
            outcomes.append(caller.call(world, raced.result.argv, step.env))
            world = outcomes[-1].world
        lacking = _marks(caller, step, start, outcomes, world) - left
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


def _marks(caller: Caller, step: Step, start: World, outcomes: Sequence[Outcome], end: World) -> Counter[str]:
    """The traces of some writes: words gained and lost in text files, and values that read back."""
    layout = caller.layout
    before, after = Counter[str](), Counter[str]()
    for name, old, new in start.differences(end):
        if layout.watched(name) and not layout.declared(name).volatile:
            before += layout.words(name, old)
            after += layout.words(name, new)
    del before[MASKED.strip("<>")], after[MASKED.strip("<>")]
    marks = Counter({f"the new text {word!r}": count for word, count in (after - before).items()})
    marks += Counter({f"the removal of {word!r}": count for word, count in (before - after).items()})
    asking = Step(env=step.env, probes=("read-back",))
    for outcome in outcomes:
        for claim in Relations(caller, asking, start, outcome._replace(world=end)).claims():
            if claim.readings[0].found and passes(claim.test, claim.readings[0].value, claim.expected):
                marks[f"{describe(claim.test, claim.expected)} in {claim.readings[0].source}"] += 1
    return marks
