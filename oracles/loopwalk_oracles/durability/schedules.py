"""Where to pause two racing calls."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from loopwalk import Invocation
from loopwalk.properties import Called, Experiment, WritePoint
from loopwalk_oracles.durability.points import locks_of, of_the_state, spread

Pauses = tuple[str, ...]

_MOST_SINGLE, _MOST_DOUBLE = 24, 24
_CHANGES = ("truncate", "write", "rename", "remove")


def pause_points(experiment: Experiment, call: Called) -> list[WritePoint]:
    """Of a run of equal points, the first. Its reads are not seen, so any of them may come after one."""
    points = (
        point for point in of_the_state(experiment, call) if point.does not in ("sync", "set", "unlock")
    )
    return [next(run) for _, run in groupby(points, lambda point: (point.does, point.path))]


def likeliest(experiment: Experiment, first: Called) -> list[Pauses]:
    """Before its first point, before it locks, and before it first changes a file that is there."""
    points, locks = pause_points(experiment, first), locks_of([first])
    locking = (point for point in points if point.path in locks and (point.does == "lock" or point.exclusive))
    changing = (
        point
        for point in points
        if point.does in _CHANGES and experiment.before.facts(point.to or point.path)
    )
    return [
        (point.name,) for point in dict.fromkeys([*points[:1], *islice(locking, 1), *islice(changing, 1)])
    ]


def every_schedule(
    experiment: Experiment, calls: Sequence[Invocation], first: Called, most: int = _MOST_SINGLE
) -> Iterator[Pauses]:
    """One pause at each point. Then two, where a lock did not keep the second call waiting."""
    points, locks = pause_points(experiment, first), locks_of([first])
    passed = []
    for pauses in dict.fromkeys([*likeliest(experiment, first), *((p.name,) for p in spread(points, most))]):
        yield pauses
        one, other = experiment.race(calls, pauses)
        locks = locks or locks_of([one, other])
        if one.course.struck and other.result.ok and not other.course.waited:
            passed.append((pauses[0], other))
    passed.sort(key=lambda pair: not _has_lock(first.course.points, pair[0], locks))
    doubles = (
        (pause, point.name) for pause, other in passed for point in pause_points(experiment, other)[1:]
    )
    yield from islice(doubles, min(most, _MOST_DOUBLE) if locks else 0)


def _has_lock(points: Sequence[WritePoint], pause: str, locks: Sequence[str]) -> bool:
    taken: set[str] = set()
    for point in points:
        if point.name == pause:
            break
        if point.path in locks and point.does in ("lock", "create", "mkdir", "link"):
            taken.add(point.path)
        elif point.does in ("unlock", "remove", "rename"):
            taken.discard(point.path)
    return bool(taken)
