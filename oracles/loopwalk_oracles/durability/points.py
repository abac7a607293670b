"""Reading the write points of a watched call: its states, its way of saving and its locks."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby
from typing import TypeVar

from loopwalk import Invocation
from loopwalk.properties import AtPoint, Called, Experiment, PerturbationPoint, Snapshot, WritePoint

T = TypeVar("T")

_LOCK_NAME = re.compile(r"(?i)lock|lck|mutex|claim|\.pid\Z")
_BEFORE, _AFTER = 3, 2  # the points that a finding shows around its own


def watch(experiment: Experiment, label: str, call: Invocation | None = None) -> Called:
    """By default, the step's own call."""
    call = call or experiment.result.invocation
    return experiment.run(experiment.before, call.with_fault(AtPoint("watch")), label)


def saves(point: PerturbationPoint) -> bool:
    """Even if it only changes a file's layout, or tidies up in a read."""
    result = point.result
    changes = (change for change in result.state_changes if change.how != "touched")
    return result.ok and result.effect in ("write", "tidy") and any(changes)


def asked(experiment: Experiment, head: str) -> list[str]:
    return [label for label in experiment.step.step.probes or () if label.partition("/")[0] == head]


def of_the_state(experiment: Experiment, watched: Called) -> list[WritePoint]:
    """Without those on logs and caches. A file counts if it is later moved into the state."""
    points = watched.course.points
    moved = {point.path for point in points if point.to and experiment.is_watched(point.to)}
    return [
        point
        for point in points
        if point.does == "lock" or point.path in moved or experiment.is_watched(point.path)
    ]


def content_of(experiment: Experiment, snapshot: Snapshot) -> Hashable:
    """Equal for snapshots with the same state."""
    return tuple((path, snapshot.content(path)) for path in experiment.differing(experiment.before, snapshot))


def states(experiment: Experiment, watched: Called) -> dict[str, Snapshot]:
    """Each distinct state between the old and the new, by the first point that has it."""
    first_points = {snapshot: point for point, snapshot in reversed(experiment.at_points(watched).items())}
    seen, found = {(), content_of(experiment, watched.end)}, {}
    order = {point.name: number for number, point in enumerate(watched.course.points)}
    for snapshot, point in sorted(first_points.items(), key=lambda pair: order[pair[1]]):
        if (content := content_of(experiment, snapshot)) not in seen:
            seen.add(content)
            found[point] = snapshot
    return found


def shape_of(experiment: Experiment, watched: Called, snapshot: Snapshot) -> frozenset[tuple[str, str]]:
    """What has become of each kind of file. States of one shape tend to be as safe as each other."""

    def of(path: str) -> tuple[str, str]:
        now, new = snapshot.content(path), watched.end.content(path)
        is_scratch = new is None and experiment.before.content(path) is None
        how = "new" if now == new else "gone" if now is None else "changed" if now else "empty"
        return "" if is_scratch else experiment.kind_of(path), how

    return frozenset(map(of, experiment.differing(experiment.before, snapshot)))


def way_of_saving(experiment: Experiment, watched: Called) -> Hashable:
    """Equal for calls that do the same to the same kinds of file."""

    def kind(path: str) -> str:
        stays = watched.end.content(path) is not None or experiment.before.content(path) is not None
        return experiment.kind_of(path) if path and stays else ""

    steps = ((point.does, kind(point.path), kind(point.to)) for point in of_the_state(experiment, watched))
    return tuple(dict.fromkeys(steps))


def locks_of(calls: Sequence[Called]) -> list[str]:
    """What they lock, and the files that they make only to keep others out. Those have no random name."""
    made = Counter(path for call in calls for path in {p.path for p in call.course.points if p.exclusive})

    def is_lock(point: WritePoint, end: Snapshot) -> bool:
        comes_and_goes = point.does in ("create", "mkdir", "link") and end.content(point.path) is None
        is_named_so = made[point.path] > 1 or _LOCK_NAME.search(point.path.rpartition("/")[2])
        return point.does == "lock" or bool(comes_and_goes and is_named_so)

    return sorted({point.path for call in calls for point in call.course.points if is_lock(point, call.end)})


def described(points: Sequence[WritePoint], fault: AtPoint) -> str:
    """With the file's own name, which the point's name may lack."""
    real = (f"{point.does} {point.path}" for point in points if point.name == fault.point)
    return fault.description.replace(fault.point, next(real, fault.point))


def around(points: Sequence[WritePoint], name: str, mark: str) -> list[str]:
    """A few system calls, with a mark on the one that has this name. A run of equal ones is one line."""
    lines = [
        (f"{point.does} {point.path}" + f" to {point.to}" * bool(point.to), point.name == name)
        for point in points
    ]
    runs = [(*line, len(list(run))) for line, run in groupby(lines)]
    at = next((at for at, (_, is_marked, _) in enumerate(runs) if is_marked), 0)
    return [
        text + f" ({count} times)" * (count > 1) + f"  <- {mark}" * is_marked
        for text, is_marked, count in runs[max(at - _BEFORE, 0) : at + _AFTER + 1]
    ]


def spread(items: Iterable[T], most: int) -> list[T]:
    """All of them, or that many from the first to the last."""
    every = list(items)
    if len(every) <= most:
        return every
    return [every[number * (len(every) - 1) // max(most - 1, 1)] for number in range(most)]
