"""Perturbing a step's slots with edge-case values."""

from collections.abc import Iterator

from loopwalk.model.step import Step
from loopwalk.model.trace import Branch
from loopwalk.perturb.edge_values import Mixture, mixtures, whole_values
from loopwalk.perturb.point import PerturbationPoint
from loopwalk.perturb.reduce import bisect_changes


def mixed_values(point: PerturbationPoint) -> Iterator[Branch]:
    """For each slot, one value with many edge cases in it, which is split only if it shows something."""
    spec = point.spec
    for slot, ordinary in point.match.args.items():
        for mixture in mixtures(spec.type_of(point.result.command, slot), spec.state.words, ordinary):
            yield from _mixed(point, slot, mixture)


def _mixed(point: PerturbationPoint, slot: str, mixture: Mixture) -> Iterator[Branch]:
    def walk(names: list[str]) -> Branch:
        step = _with(point, slot, mixture.value(names))
        # The ordinary call comes after, since what it does to a stored edge-case value matters too.
        steps = [step, *([point.step()] if point.result.effects else [])]
        return point.walk(_label(slot, names), steps, inputs=names)

    def matters(names: list[str]) -> bool:
        branch = walk(names)
        refused = point.result.ok and not all(result.ok for result in branch.steps[0].calls)
        if branch.steps[0].fault:  # one blocked part must not keep the others from being tried
            return True
        return point.objects(branch) or (refused and bool(point.result.effects) and len(names) > 2)

    classes = list(mixture.parts)
    yield from map(walk, list(bisect_changes(classes, matters)) or [classes])


def single_values(point: PerturbationPoint) -> Iterator[Branch]:
    """For each slot, the edge cases that take a whole value, such as an empty one."""
    required = point.executor.grammar.slots(point.result.command) if point.result.declared else []
    for slot, ordinary in point.match.args.items():
        for name, value in whole_values(point.spec.type_of(point.result.command, slot), ordinary).items():
            if value is not None or slot in required:
                yield point.walk(_label(slot, [name]), [_with(point, slot, value)], inputs=[name])


def _label(slot: str, classes: list[str]) -> str:
    return f"value {slot}: {', '.join(classes)}"


def _with(point: PerturbationPoint, slot: str, value: str | None) -> Step:
    return point.step(*point.executor.schedule.asked_on("edge-value"), call=point.with_values({slot: value}))
