"""Probabilistic delta debugging: each try deletes the set of parts that is expected to gain the most."""

from collections.abc import Callable, Sequence, Set

import attrs

_CERTAIN = 0.999
_MOST_MISSES = 24  # in a row; by then every part is likely to be needed, as when the engine checks a digest


@attrs.define(eq=False)
class Part:
    """A part can go only together with all the parts inside it."""

    chance: float  # that the finding needs it
    size: float = 1
    parent: "Part | None" = None


def delete_parts(
    parts: Sequence[Part], works: Callable[[Set[Part]], bool], least_gain: float = 0
) -> set[Part]:
    """The parts that are left. A parent comes before its children, and `works` is given what would be left.

    It stops once no try is expected to delete more than `least_gain`. The chances are updated in place.
    """
    kept, misses = list(parts), 0
    while True:
        chosen, success, gain = _most_promising(kept)
        if gain <= least_gain or misses == _MOST_MISSES:
            return set(kept)
        rest = [part for part in kept if part not in chosen]
        if works(set(rest)):
            kept, misses = rest, 0
        else:
            misses += 1
            for part in chosen:
                part.chance = min(part.chance / (1 - success), 1)


def _most_promising(parts: Sequence[Part]) -> tuple[set[Part], float, float]:
    """With the chance that they can all go, and the expected gain."""
    cost = {part: part.chance / part.size if part.chance < _CERTAIN else float("inf") for part in parts}
    for part in reversed(parts):
        if part.parent:
            cost[part.parent] = max(cost[part.parent], cost[part])
    # From the end, so that children come before their parents, and neighbours go together.
    ranked = sorted((part for part in reversed(parts) if cost[part] < float("inf")), key=cost.__getitem__)
    best, success, size = (0, 0.0, 0.0), 1.0, 0.0
    for count, part in enumerate(ranked, 1):
        success, size = success * (1 - part.chance), size + part.size
        if success * size > best[2]:
            best = count, success, success * size
    return set(ranked[: best[0]]), best[1], best[2]
