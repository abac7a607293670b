"""Perturbing a step's files: twins that mean the same, canaries, and damage."""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs

from loopwalk.model.step import Step
from loopwalk.model.trace import Branch
from loopwalk.mutations import Edit, Mutation
from loopwalk.mutations.base import CANARY
from loopwalk.perturb.point import PerturbationPoint, bisect_changes
from loopwalk.walk.mutate import is_promised, listed
from loopwalk.walk.reader import Reader

_DAMAGES_PER_COMMAND = 2
_CONTROL = Mutation(
    "control", "Adds an empty line", lambda file: Edit({file.path: file.content + b"\n"}), keeps=True
)


class Change(NamedTuple):
    mutation: Mutation
    path: str
    kind: str
    promised: bool

    @property
    def step(self) -> Step:
        return Step(mutate=self.mutation.id, files=self.path)


def promised_twins(point: PerturbationPoint) -> Iterator[Branch]:
    yield from _search(point, "twin", [one for one in _keeping(point) if one.promised])


def other_twins(point: PerturbationPoint) -> Iterator[Branch]:
    yield from _search(point, "twin", [one for one in _keeping(point) if not one.promised])


def canaries(point: PerturbationPoint) -> Iterator[Branch]:
    written = [change.path for change in point.result.state_changes if change.before]
    planted = [one for one in _changes(point, written) if one.mutation.family == CANARY]
    if planted and point.result.effect != "read":
        yield point.walk("canaries", [*(one.step for one in planted), point.step()])


def damage(point: PerturbationPoint) -> Iterator[Branch]:
    """Each command meets a few kinds of damage, so that a suite meets all of them at little cost."""
    changes = [one for one in _changes(point, _subjects(point)) if not one.mutation.keeps]
    ids = sorted({one.mutation.id for one in changes})
    start = zlib.crc32(point.result.command.encode()) % (len(ids) or 1)
    for chosen in (ids[start:] + ids[:start])[:_DAMAGES_PER_COMMAND]:
        yield from _search(point, "damage", [one for one in changes if one.mutation.id == chosen])


def _keeping(point: PerturbationPoint) -> list[Change]:
    return [
        one
        for one in _changes(point, _subjects(point))
        if one.mutation.keeps and one.mutation.family != CANARY
    ]


def _subjects(point: PerturbationPoint) -> list[str]:
    """One file of each declared kind: one that the call names or writes, or else the newest."""
    world, layout = point.world, point.executor.layout
    written = {change.path for change in point.result.effects}
    words = [word.rstrip("/") for word in point.result.argv if "/" in word or "." in word]

    def nearness(name: str) -> tuple[bool, bool, int]:
        named = any(word.endswith(name) or name.startswith(f"{word}/") for word in words)
        return named, name in written, world.entries[name].mtime_ns

    by_kind = {
        layout.declared_name(name): name for name in sorted(world.files, key=nearness) if layout.watched(name)
    }
    return [by_kind[kind] for kind in point.executor.spec.files if kind in by_kind]


def _changes(point: PerturbationPoint, paths: Sequence[str]) -> Iterator[Change]:
    layout, reader = point.executor.layout, Reader(point.executor, point.world)
    for path in paths:
        name, kind = layout.declared_name(path), layout.declared(path)
        if name is None or kind.derived or not reader.holds(kind.guards, {"path": path}):
            continue
        for mutation in point.executor.mutations.values():
            promised = is_promised(mutation, kind)
            # A mutation from the engine's own grammar is meant for the files that name it.
            if promised or not (
                listed(mutation, kind.skip) or (mutation.family == "grammar" and mutation.keeps)
            ):
                yield Change(mutation, path, layout.kind_of(path), promised)


def _watched_by_bytes(point: PerturbationPoint, paths: list[str]) -> set[str]:
    """Files of which any edit changes this call, as when it checks a digest. They have no twins."""
    executor = attrs.evolve(point.executor, mutations={_CONTROL.id: _CONTROL})

    def matters(chosen: list[str]) -> bool:
        edits = [Step(mutate=_CONTROL.id, files=path) for path in chosen]
        return point.objects(point.walk("control", [*edits, point.step("clean")], executor))

    return {path for found in bisect_changes(paths, matters) for path in found}


def _search(point: PerturbationPoint, label: str, changes: list[Change]) -> Iterator[Branch]:
    def mute_key(change: Change) -> tuple[str, str]:
        return change.mutation.id, change.kind

    def walk(chosen: Sequence[Change]) -> Branch:
        ordered = [one for one in changes if one in chosen]
        return point.walk(label, [*(one.step for one in ordered), point.step("clean")])

    # A mutation that finds nothing to change would only deepen the search.
    fresh = [one for one in changes if mute_key(one) not in point.muted]
    changes = [one for one in fresh if point.walk(label, [one.step]).steps[0].mutated]
    if changes and changes[0].mutation.keeps and point.objects(walk(changes)):
        watched = _watched_by_bytes(point, list(dict.fromkeys(one.path for one in changes)))
        changes = [one for one in changes if one.path not in watched]
    harmless = changes
    for found in bisect_changes(changes, lambda chosen: point.objects(walk(chosen))):
        point.muted.update(map(mute_key, found))
        harmless = [one for one in harmless if one not in found]
        yield walk(found)
    if harmless and not point.objects(together := walk(harmless)):
        # Nothing here needs replaying, so the record keeps the call and drops the edits.
        yield attrs.evolve(together, steps=together.steps[-1:])
