"""Perturbing a step's slots with edge-case values."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import attrs

from loopwalk.model.step import Step
from loopwalk.model.trace import Branch
from loopwalk.perturb.edge_values import Mixture, mixtures, whole_values
from loopwalk.perturb.point import PerturbationPoint
from loopwalk.perturb.reduce import bisect_changes
from loopwalk.target.grammar import slots_in_options

# What these break is in the code that saves a file, so a search tries them once for a type and its files.
_OF_SHARED_CODE = ("digit-leading", "number-like", "long")
# Given a step with an odd value, the walks to go on with.
Later = Callable[[PerturbationPoint, Step], Iterable[list[Step]]]


def mixed_values(point: PerturbationPoint, later: Later = lambda *_: ()) -> Iterator[Branch]:
    """For each slot, one value with many edge cases in it, which is split only if it shows something."""
    for slot in point.values:
        for mixture in _mixtures(point, slot):
            yield from _Mixing(point, slot, mixture, later).branches()


def _mixtures(point: PerturbationPoint, slot: str) -> list[Mixture]:
    kind = point.spec.type_of(point.result.command, slot)
    return mixtures(kind, point.spec.state.words, point.values[slot])


@attrs.frozen
class _Mixing:
    _point: PerturbationPoint
    _slot: str
    _mixture: Mixture
    _later: Later

    def branches(self) -> Iterator[Branch]:
        point, classes = self._point, list(self._mixture.parts)
        plain = point.walk(_label(self._slot, ["absent"]), [self._step([])], inputs=["absent"])
        is_reference = point.result.ok and not _is_taken(plain)
        if is_reference and point.objects(plain):
            yield plain

        def matters(names: list[str]) -> bool:
            branch = self._walk(names)
            if branch.steps[0].fault:  # one blocked part must not keep the others from being tried
                return True
            is_refused = point.result.effects and not is_reference and not _is_taken(branch)
            return point.objects(branch, plain) or bool(is_refused and len(names) > 2)

        found = list(bisect_changes(classes, matters))
        yield from map(self._walk, found or [classes])
        if point.result.effects and not is_reference:
            yield from self._going_on([name for name in classes if not any(name in names for names in found)])

    def _going_on(self, names: list[str]) -> Iterator[Branch]:
        if names and not _is_taken(self._walk(names)):
            names = [name for name in names if _is_taken(self._walk([name]))]
        for number, _ in enumerate(self._later(self._point, self._step(names)) if names else ()):

            def walk(chosen: list[str], number: int = number) -> Branch:
                step = self._step(chosen)
                later = next(islice(self._later(self._point, step), number, None), [])
                return self._point.walk(_label(self._slot, chosen), [step, *later], inputs=chosen)

            # What the later calls show after a plain value is no matter of this family.
            def matters(chosen: list[str]) -> bool:
                return self._point.objects(walk(chosen), walk([]))

            yield from map(walk, list(bisect_changes(names, matters)) or [names])

    def _step(self, names: list[str]) -> Step:
        return odd_step(self._point, self._slot, self._mixture.value(names), self._mixture.value([]))

    def _walk(self, names: list[str]) -> Branch:
        # The ordinary call comes after, since what it does to a stored edge-case value matters too.
        step = self._step(names)
        ordinary = [self._point.step()] if self._point.result.effects else []
        return self._point.walk(_label(self._slot, names), [step, *ordinary], inputs=names)


def _is_taken(branch: Branch) -> bool:
    return all(result.ok for result in branch.steps[0].calls)


def single_values(point: PerturbationPoint) -> Iterator[Branch]:
    """For each slot, the edge cases that take a whole value, such as an empty one."""
    required = point.executor.grammar.slots(point.result.command) if point.result.declared else []
    for slot, ordinary in point.match.args.items():
        for name, value in whole_values(point.spec.type_of(point.result.command, slot), ordinary).items():
            is_new = name not in _OF_SHARED_CODE or point.is_first(name, *_place_of(point, slot))
            if is_new and (value is not None or slot in required):
                yield point.walk(_label(slot, [name]), [odd_step(point, slot, value)], inputs=[name])


def _place_of(point: PerturbationPoint, slot: str) -> tuple[str, ...]:
    kinds = sorted({change.file_kind for change in point.result.effects})
    return point.spec.type_name(point.result.command, slot), *kinds


def _label(slot: str, classes: list[str]) -> str:
    return f"value {slot}: {', '.join(classes)}"


def plain_value(point: PerturbationPoint, slot: str) -> str | None:
    """The one that edge cases of text are put into. None for a slot of another kind."""
    return next((mixture.value([]) for mixture in _mixtures(point, slot)), None)


def odd_step(point: PerturbationPoint, slot: str, value: str | None, plain: str | None = None) -> Step:
    """The point's call with this value. A write has a plain value as its control."""
    step = point.step(*point.executor.schedule.asked_on("edge-value"), call=point.with_values({slot: value}))
    # Another option may rightly change how a value is read, unless a scenario shows that it is usual.
    others = [option for option in point.match.options if slot not in slots_in_options([" ".join(option)])]
    is_usual = not others or bool(point.history[-1].origin)
    plain = plain or plain_value(point, slot)
    is_write = point.result.effects or point.result.effect == "write"  # its own value may be there already
    has_control = value is not None and is_write and is_usual
    return attrs.evolve(step, plain={slot: plain} if plain and has_control else {})
