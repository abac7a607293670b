"""The passes that take whole steps out of a repro."""

from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from functools import partial

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.explore.findings import lines_of
from loopwalk.explore.shrink.deletion import Part
from loopwalk.explore.shrink.guard import MayChange
from loopwalk.explore.shrink.priors import Chances, Clues, Names
from loopwalk.explore.shrink.trials import Captures, Trials
from loopwalk.judge.captures import templated
from loopwalk.model.references import may_hold_time
from loopwalk.model.step import Step
from loopwalk.state.edits import writing
from loopwalk.state.world import World
from loopwalk.walk.driver import Transition

_CALLS_KEPT = 3  # what came before the last few calls is first tried as the files that it left


def calls_engine(step: Step) -> bool:
    return step.run is not None or step.parallel is not None


def drop_captures(trials: Trials) -> None:
    """A value that comes out the same in another run can stand in the steps as it is."""
    steps = trials.steps
    if end := max((index + 1 for index, step in enumerate(steps[:-1]) if step.capture), default=0):
        first = _captured(trials.walk(steps[:end]))
        second = _captured(trials.walk(steps[:end], trials.executor.uncached("captures")))
        alike = {name: value for name, value in first.items() if second.get(name) == value}
        if steady := {name: value for name, value in alike.items() if not may_hold_time(value)}:
            trials.shows(steps, given=steady)


def flatten(trials: Trials) -> None:
    """In place of a long walk, the files that it left."""
    steps, executor = trials.steps, trials.executor
    calls = [index for index, step in enumerate(steps) if calls_engine(step)]
    checked = next((index for index, step in enumerate(steps) if step.probes or step.plain), len(steps) - 1)
    for kept in (_CALLS_KEPT, _CALLS_KEPT * 4):
        if len(calls) <= kept + 1:
            return
        cut = min(calls[-kept], checked)
        while cut and steps[cut - 1].mutate:
            cut -= 1
        taken = list(trials.walk(steps[:cut]))
        start = [step for step in steps[: len(executor.spec.setup)] if step.write is None]
        files = _as_files(trials, start, taken[-1].after.world if taken else executor.start)
        if files is None:
            return
        # The files hold the very ids that were captured on the way.
        shows = partial(trials.shows, given=_captured(taken))
        # Most findings need none of the calls that were kept.
        alone = [step for step in steps[cut:-1] if step.probes or step.plain or not calls_engine(step)]
        if kept == _CALLS_KEPT and shows([*start, *files, *alone, steps[-1]]):
            return
        if shows([*start, *files, *steps[cut:]], MayChange.ANYTHING):
            return


def _as_files(trials: Trials, start: Sequence[Step], world: World) -> list[Step] | None:
    """None for state that nobody could read as text."""
    changed = (name for name, _, new in trials.world_after(start).differences(world) if new)
    steps = writing(world, filter(trials.executor.layout.watched, changed))
    return None if any(step.base64 for step in steps) else [templated(step, {}) for step in steps]


def drop_steps(
    trials: Trials, chances: Chances, least_gain: float = 0, only: Callable[[Step], bool] = lambda _: True
) -> None:
    """A file is tried anew once lines have gone from any, since only those may have needed it."""
    steps, clues = trials.steps, Clues(trials.best)
    lines = sum((step.text or "").count("\n") for step in steps if step.write) if not least_gain else 0
    parts: dict[int, Part] = {}
    names: dict[Part, Names] = {}
    setup = trials.setup_in(steps)
    for index, step in enumerate(steps[:-1]):
        # Of the set-up, only another program may go, such as one that makes a repository.
        if only(step) and (index >= setup or (step.exec is not None and not least_gain)):
            named = Names((repr(attrs.evolve(step, text=None)), lines), _sort_of(step, trials.executor))
            parts[index] = Part(chances.of(named, clues.of_step(step)), lines_of(step))
            names[parts[index]] = named

    def works(kept: Set[Part]) -> bool:
        left = [step for index, step in enumerate(steps) if index not in parts or parts[index] in kept]
        return trials.shows(left, MayChange.DETAIL if least_gain else MayChange.COUNTS)

    chances.delete(names, works, least_gain)


def _sort_of(step: Step, executor: Executor) -> Hashable:
    if step.write is not None:
        return executor.layout.kind_of(step.write)
    if step.run is not None:
        return step.action, executor.grammar.match(*step.invocations).name
    return step.action, step.mutate, (step.exec or ())[:2]


def _captured(taken: Iterable[Transition]) -> Captures:
    return {
        captured.name: captured.value
        for transition in taken
        for captured in transition.record.captured
        if captured.how == "captured"
    }
