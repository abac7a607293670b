"""Checking `at` against the order of the engine's loop."""

from collections.abc import Iterator, Sequence

from loopwalk.model.target import LoopStep
from loopwalk.scenario.plan import Planned


def order_errors(
    steps: Sequence[Planned], loop: Sequence[LoopStep], *, seeded: bool = False
) -> Iterator[str]:
    """A walk may start anywhere and go back, but it first comes to a loop step from the one before it.

    Only in a seeded world can the last loop step come before the first: an earlier round was under way.
    """
    rank = {point: index for index, step in enumerate(loop) for point in step.points}
    visited: dict[int, str] = {}
    for planned in steps:
        if (here := rank.get(point := planned.step.at or "")) is None:
            continue
        previous = (here - 1) % len(loop) if seeded else here - 1
        if visited and here not in visited and previous not in visited:
            later = [label for index, label in visited.items() if index > here]
            why = (
                f"belongs before {later[0]!r}"
                if later
                else f"comes before {loop[previous].step!r} was reached"
            )
            yield f"{planned.origin}: {point!r} {why}; reorder the steps, or set out_of_order = true"
        visited.setdefault(here, point)
