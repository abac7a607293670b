"""The families of perturbation, and which steps of a walk get them."""

from collections.abc import Callable, Collection, Iterator, Sequence

from loopwalk.model.filters import as_text
from loopwalk.model.globs import in_project
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import Branch, StepRecord
from loopwalk.perturb import arguments, files
from loopwalk.perturb.point import PerturbationPoint

Family = Callable[[PerturbationPoint], Iterator[Branch]]


def relations(point: PerturbationPoint) -> Iterator[Branch]:
    """Every relation after a write, not only those that it is said to affect."""
    if point.result.effects:
        yield point.walk("relations", [point.step("relations")])


def kills(point: PerturbationPoint) -> Iterator[Branch]:
    if point.result.effects and point.result.effect == "write":
        yield point.walk("kill", [point.step("kill")])


def clones(point: PerturbationPoint) -> Iterator[Branch]:
    """A project that holds no file yet has nothing to commit."""
    has_files = any(in_project(name) and point.executor.layout.watched(name) for name in point.world.files)
    if point.executor.spec.state.committed and has_files:
        yield point.walk("clone", [point.step("clone")])


def old_writes(point: PerturbationPoint) -> Iterator[Branch]:
    """After this step, each earlier call of the same command again, where that should do nothing."""
    if point.match.command.repeatable == "always":
        earlier = (record.result for record in point.history[:-1] if record.result)
        for call in dict.fromkeys(
            one.invocation for one in earlier if one.ok and one.command == point.result.command
        ):
            if call != point.result.invocation:
                yield point.walk("old write", [point.step(), point.step(call=call)])


FAMILIES: dict[str, Family] = {
    "canaries": files.canaries,
    "relations": relations,
    "old-writes": old_writes,
    "mixed-values": arguments.mixed_values,
    "spellings": arguments.spellings,
    "twins": files.promised_twins,
    "values": arguments.single_values,
    "races": arguments.races,
    "clones": clones,
    "kills": kills,
    "other-twins": files.other_twins,
    "damage": files.damage,
}

# These may miss a defect in one run and hit it in the next.
LUCKY_FAMILIES = ("races", "kills")
# What these find at one step is not tried at the next.
_MUTING = ("twins", "other-twins", "damage")


def series_in(
    spec: TargetSpec, records: Sequence[StepRecord], commands: Collection[str], families: Sequence[str]
) -> list[tuple[str, list[int]]]:
    """Pieces of work that can run side by side, the longest first. The steps of each must go in order."""
    series = []
    for family in families:
        indices = _sites_in(spec, records, commands, family)
        series += [(family, indices)] if family in _MUTING else [(family, [index]) for index in indices]
    return sorted(series, key=lambda one: -len(one[1]))


def _sites_in(
    spec: TargetSpec, records: Sequence[StepRecord], commands: Collection[str], family: str
) -> list[int]:
    """For each command, the step that shows the most: its first effective write, or its largest answer."""
    best: dict[str, tuple[tuple[bool, int], int]] = {}
    for index, record in enumerate(records):
        result = record.result
        if not result or not result.answered or record.damaged or record.mutated or record.step.same_as:
            continue
        if result.command in commands and spec.command_of(result.command).generate:
            if family == "old-writes":
                size = index
            else:
                size = -index if result.effects else len(as_text(result.value))
            rank = (result.declared and bool(result.effects or result.effect == "read"), size)
            best[result.command] = max(best.get(result.command, (rank, index)), (rank, index))
    return sorted(index for _, index in best.values())
