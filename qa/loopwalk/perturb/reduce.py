"""Delta debugging: finding the few parts that matter among many."""

from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")


def minimise(parts: list[T], works: Callable[[list[T]], bool]) -> list[T]:
    """Delete ever smaller runs of parts, for as long as what is left still works."""
    size = len(parts)
    while size:
        end = len(parts)
        while end > 0:
            start = max(0, end - size)
            if works(trial := parts[:start] + parts[end:]):
                parts = trial
            end = start
        size = min(len(parts), (size + 1) // 2 if size > 1 else 0)
    return parts


def bisect_changes(changes: list[T], matters: Callable[[list[T]], bool]) -> Iterator[list[T]]:
    """Small sets of changes that matter. All are tried together, and split only where needed."""
    if changes and matters(changes):
        yield from _split(changes, [], matters)


def _split(changes: list[T], given: list[T], matters: Callable[[list[T]], bool]) -> Iterator[list[T]]:
    if len(changes) == 1:
        yield changes
        return
    halves = changes[: len(changes) // 2], changes[len(changes) // 2 :]
    alone = False
    for half in halves:
        if matters([*given, *half]):
            alone = True
            yield from _split(half, given, matters)
    if not alone:  # it takes something from each half
        second = next(_split(halves[1], [*given, *halves[0]], matters))
        yield [*next(_split(halves[0], [*given, *second], matters)), *second]
