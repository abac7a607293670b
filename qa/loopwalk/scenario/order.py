"""Checking `at` against the order of the engine's loop."""

from collections.abc import Iterator, Sequence

from loopwalk.model.target import LoopStep
from loopwalk.scenario.plan import Planned


def order_faults(steps: Sequence[Planned], loop: Sequence[LoopStep]) -> Iterator[str]:
    """A walk may start anywhere and go back, but it may not jump over a loop step that it never visited."""
    rank = {point: index for index, step in enumerate(loop) for point in step.points}
    visited: set[int] = set()
    due = 0
    for planned in steps:
        if (here := rank.get(planned.step.at or "")) is None:
            continue
        if visited and here not in visited and here != due:
            fix = "reorder the steps, or set out_of_order = true"
            yield f"{planned.origin}: {planned.step.at!r} comes before {loop[due].step!r} was reached; {fix}"
        visited.add(here)
        due = (here + 1) % len(loop)
