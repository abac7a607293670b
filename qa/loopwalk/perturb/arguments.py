"""Perturbing a step's arguments: awkward values, other spellings of ids, and races."""

from collections.abc import Iterator

import attrs

from loopwalk.model.invocation import Invocation
from loopwalk.model.selectors import regex
from loopwalk.model.step import Step
from loopwalk.model.trace import Branch
from loopwalk.perturb.edge_values import fragments, joined, whole_values
from loopwalk.perturb.point import PerturbationPoint, bisect_changes
from loopwalk.target.grammar import with_value

_PROBES = ("read-back", "ensures", "repeat", "ids")
_RACERS = ("Alder", "Birch", "Cedar", "Damson", "Elder", "Fig")


def mixed_values(point: PerturbationPoint) -> Iterator[Branch]:
    for slot in point.match.args:
        yield from _mixed(point, slot)


def _mixed(point: PerturbationPoint, slot: str) -> Iterator[Branch]:
    spec = point.executor.spec
    parts = fragments(spec.type_of(point.result.command, slot), spec.state.words)

    def walk(names: list[str]) -> Branch:
        step = _with(point, slot, joined([parts[name] for name in parts if name in names]))
        # The ordinary call comes after, since what it does to a stored awkward value matters too.
        steps = [step, *([point.step()] if point.result.effects else [])]
        return point.walk(_label(slot, names), steps, awkward=names)

    def matters(names: list[str]) -> bool:
        branch = walk(names)
        refused = point.result.ok and not all(result.ok for result in branch.steps[0].calls)
        return point.objects(branch) or (refused and bool(point.result.effects) and len(names) > 2)

    found = list(bisect_changes(list(parts), matters))
    yield from map(walk, found or ([list(parts)] if parts else []))


def single_values(point: PerturbationPoint) -> Iterator[Branch]:
    required = point.executor.grammar.slots(point.result.command) if point.result.declared else []
    for slot, ordinary in point.match.args.items():
        for name, value in whole_values(
            point.executor.spec.type_of(point.result.command, slot), ordinary
        ).items():
            if value is not None or slot in required:
                yield point.walk(_label(slot, [name]), [_with(point, slot, value)], awkward=[name])


def _label(slot: str, classes: list[str]) -> str:
    return f"value {slot}: {', '.join(classes)}"


def _with(point: PerturbationPoint, slot: str, value: str | None) -> Step:
    return point.step(*_PROBES, call=with_value(point.result.invocation, point.match, slot, value))


def spellings(point: PerturbationPoint) -> Iterator[Branch]:
    for slot, value in point.match.args.items():
        for rewrite in point.executor.spec.type_of(point.result.command, slot).spellings:
            if (
                other := regex(rewrite.from_).sub(rewrite.to, value)
            ) != value and not point.match.is_in_stdin(slot):
                step = point.step("clean", call=with_value(point.result.invocation, point.match, slot, other))
                yield point.walk(f"spelling {slot}", [attrs.evolve(step, same_as=point.result.argv)])


def races(point: PerturbationPoint) -> Iterator[Branch]:
    calls = racers(point) if point.result.effects and point.result.effect == "write" else ()
    for attempt in range(point.race_rounds if len(calls) > 1 else 0):
        step = point.step("serial").racing(calls)
        branch = point.walk("race", [step], point.executor.uncached(f"race {attempt}") if attempt else None)
        if point.objects(branch) or attempt == point.race_rounds - 1:
            yield branch
            return


def racers(point: PerturbationPoint) -> tuple[Invocation, ...]:
    """Calls like this one that should all take effect: with texts of their own, or else ids of their own."""
    match, spec = point.match, point.executor.spec
    kinds = {slot: spec.type_of(match.name, slot) for slot in match.args}
    choices: dict[str, list[str]] = {
        slot: list(kind.examples) if kind.kind == "choice" else list(_RACERS)
        for slot, kind in kinds.items()
        if kind.kind in ("text", "name", "choice") and not kind.ids
    }
    choices = choices or {slot: found[:12] for slot, kind in kinds.items() if (found := point.existing(kind))}
    calls = []
    for index in range(max(map(len, choices.values()), default=0)):
        call = point.result.invocation
        for slot, values in choices.items():
            call = with_value(call, point.executor.grammar.match(call), slot, values[index % len(values)])
        calls.append(call)
    return tuple(dict.fromkeys(calls))
