"""Perturbing a step's files with mutations."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import attrs

from loopwalk.model.file_kinds import sort_of
from loopwalk.model.invocation import Invocation
from loopwalk.model.step import Step
from loopwalk.model.trace import Branch
from loopwalk.mutations import Edit, Mutation
from loopwalk.mutations.base import CANARY
from loopwalk.perturb.point import PerturbationPoint
from loopwalk.perturb.reduce import bisect_changes
from loopwalk.walk.mutate import is_promised, is_tried
from loopwalk.walk.reader import Reader

_MOST_LOOKED_AT, _MOST_UNDECLARED = 200, 8
_CONTROL = Mutation(
    "control", "Adds an empty line", lambda file: Edit({file.path: file.content + b"\n"}), keeps=True
)


class FileMutation(NamedTuple):
    """A mutation that may be tried on one file."""

    mutation: Mutation
    path: str
    kind: str
    promised: bool
    private: bool = False

    @property
    def step(self) -> Step:
        return Step(mutate=self.mutation.id, files=self.path)

    @property
    def is_canary(self) -> bool:
        return self.mutation.family == CANARY


def _is_for_people(point: PerturbationPoint, path: str) -> bool:
    """In a target that declares no kind of file, the format tells which ones users edit."""
    return not point.spec.files and point.executor.layout.format_of(path) in ("markdown", "yaml", "toml")


def _subjects(point: PerturbationPoint) -> list[str]:
    """One file of each declared kind: one that the call names or writes, or else the newest."""
    world, layout = point.world, point.executor.layout
    written = {change.path for change in point.result.effects}
    words = [word.rstrip("/") for word in point.result.argv if "/" in word or "." in word]

    def nearness(name: str) -> tuple[bool, bool, int]:
        named = any(word.endswith(name) or name.startswith(f"{word}/") for word in words)
        return named, name in written, world.entries[name].mtime_ns

    if not point.spec.files:
        newest = islice(layout.watched_files(world), _MOST_LOOKED_AT)
        for_people = sorted((name for name in newest if _is_for_people(point, name)), key=nearness)
        by_name = {sort_of(name): name for name in for_people}
        return sorted(by_name.values(), key=nearness)[-_MOST_UNDECLARED:]
    by_kind = {
        layout.declared_name(name): name for name in sorted(layout.declared_files(world), key=nearness)
    }
    return [by_kind[kind] for kind in point.executor.spec.files if kind in by_kind]


def file_mutations(point: PerturbationPoint, paths: Sequence[str] | None = None) -> Iterator[FileMutation]:
    """Those that the target allows on these files. By default, on one file of each declared kind."""
    layout, reader = point.executor.layout, Reader(point.executor, point.world)
    for path in _subjects(point) if paths is None else paths:
        name, kind = layout.declared_name(path), layout.declared(path)
        if (
            (name is None and not _is_for_people(point, path))
            or kind.derived
            or not reader.holds(kind.guards, {"path": path})
        ):
            continue
        for mutation in point.executor.mutations.values():
            if is_tried(mutation, kind) and (name or mutation.keeps):
                yield FileMutation(
                    mutation,
                    path,
                    layout.kind_of(path) if name else sort_of(path),
                    is_promised(mutation, kind),
                    kind.private,
                )


def _watched_by_bytes(point: PerturbationPoint, paths: list[str], probes: Sequence[str]) -> set[str]:
    """Files of which any edit changes this call, as when it checks a digest. No variant is equivalent."""
    point = attrs.evolve(point, executor=attrs.evolve(point.executor, mutations={_CONTROL.id: _CONTROL}))

    def matters(chosen: list[str]) -> bool:
        edits = [Step(mutate=_CONTROL.id, files=path) for path in chosen]
        return point.objects(point.walk("control", [*edits, point.step(*probes)]))

    return {path for found in bisect_changes(paths, matters) for path in found}


def search_mutations(
    point: PerturbationPoint,
    label: str,
    changes: list[FileMutation],
    probes: Sequence[str],
    call: Invocation | None = None,
) -> Iterator[Branch]:
    """Apply them all before the step or `call`, with these probes. Halve the set where an oracle objects."""

    def mute_key(change: FileMutation) -> tuple[str, str]:
        return change.mutation.id, change.kind

    def walk(chosen: Sequence[FileMutation]) -> Branch:
        ordered = [change for change in changes if change in chosen]
        return point.walk(label, [*(change.step for change in ordered), point.step(*probes, call=call)])

    # A mutation that finds nothing to change would only deepen the search.
    fresh = [change for change in changes if mute_key(change) not in point.muted]
    changes = [change for change in fresh if point.walk(label, [change.step]).steps[0].mutated]
    if changes and changes[0].mutation.keeps and point.objects(walk(changes)):
        watched = _watched_by_bytes(point, list(dict.fromkeys(change.path for change in changes)), probes)
        changes = [change for change in changes if change.path not in watched]
    harmless = changes
    for found in bisect_changes(changes, lambda chosen: point.objects(walk(chosen))):
        point.muted.update(map(mute_key, found))
        harmless = [change for change in harmless if change not in found]
        yield walk(found)
    if harmless and not point.objects(together := walk(harmless)):
        # Nothing here needs replaying, so the record keeps the call and drops the edits.
        yield attrs.evolve(together, steps=together.steps[-1:])
