"""A kill at each write point of a call. One watched run gives the state that each would leave."""

from collections.abc import Iterator

from loopwalk import Scene, Verdicts, oracle
from loopwalk.properties import (
    AtPoint,
    Branch,
    Called,
    Experiment,
    PerturbationPoint,
    Property,
    family,
    probe,
)
from loopwalk_oracles import limits
from loopwalk_oracles.durability import timed_kills
from loopwalk_oracles.durability.damage import Inspector
from loopwalk_oracles.durability.findings import UNKNOWN, Record, verdicts
from loopwalk_oracles.durability.points import asked, saves, shape_of, spread, states, watch

_SAMPLE = "kill/sample"
_MOST_STATES, _MOST_SAMPLED = 200, 10


@probe("kill", usual=False, asked_on=("migration",), deterministic=False, is_input=True)
def kill(experiment: Experiment) -> None:
    """`kill/from/DAMAGE/POINT` makes a real kill there first, and goes on unless that damage shows."""
    if not experiment.can_intercept:
        timed_kills.kill(experiment)
        return
    for label in asked(experiment, "kill") if experiment.result.ok else ():
        watched = watch(experiment, label)
        record = Record(experiment, label, inspector := Inspector(experiment, label, watched.end))
        if not watched.result.ok:
            record.note(UNKNOWN, why=f"`{watched.result.command}` fails when it is intercepted")
            continue
        _, _, wanted, first = label.split("/", 3) if label.count("/") > 2 else ("", "", "", "")
        for killed in _kills(experiment, label, watched, first, record):
            for damage in inspector.damage(killed.end, next_write=True):
                record.add(damage, killed, watched)
            if wanted in record.sorts:
                break
        record.close(watched)


def _kills(
    experiment: Experiment, label: str, watched: Called, first: str, record: Record
) -> Iterator[Called]:
    if first in watched.course.worlds:
        call = experiment.result.invocation.with_fault(AtPoint("kill", first))
        if (killed := experiment.run(experiment.before, call, label)).course.struck:
            yield killed
    found = states(experiment, watched)
    if label == _SAMPLE:
        shapes = {shape_of(experiment, watched, found[point]): point for point in reversed(found)}
        points = spread((point for point in found if point in shapes.values()), _MOST_SAMPLED)
    else:
        points = spread(found, _MOST_STATES)
        if left_out := len(found) - len(points):
            record.note(
                UNKNOWN, why=f"{left_out} of the states of `{watched.result.command}` were not judged"
            )
    yield from (experiment.killed(experiment.before, watched, point, label) for point in points)


@family("kills", priority=70, weight=1, deterministic=False, has_early_share=True)
def kills(point: PerturbationPoint) -> Iterator[Branch]:
    """A search judges one state of each shape, and only for a write whose shapes are new."""
    if not saves(point) or (made := point.experiment("kill", point.step())) is None:
        return
    if not (point.is_search and made.can_intercept):
        yield point.walk("kill", [point.step("kill")])
        return
    watched = watch(made, "kill")
    shapes = frozenset(shape_of(made, watched, state) for state in states(made, watched).values())
    if point.is_first("kills", shapes):
        yield point.walk("kill", [point.step(_SAMPLE)])


@oracle(
    "interrupt-safety",
    "A killed write leaves the old state or the new, and the next write works",
    needs='effect = "write" on a command',
    is_complete=lambda spec: any(command.effect == "write" for command in spec.commands.values()),
    limited_by=limits.no_write_generated,
    harm="crash",
)
def interrupt_safety(scene: Scene) -> Verdicts:
    yield from timed_kills.verdicts(scene)
    yield from verdicts(scene, "kill", "A kill")


INTERRUPT_SAFETY = Property("interrupt-safety", (interrupt_safety,), (kill,), (kills,))
