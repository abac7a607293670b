"""In which order many repros are shrunk, when the budget may end at any time."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from loopwalk.explore.shrink.shrinker import Pass, Shrinker

_FIRST, _LAST = Shrinker.first_passes, Shrinker.last_passes


class Batch(NamedTuple):
    """Each repro gets one round before any gets the next."""

    shrinkers: list[Shrinker]
    rounds: Sequence[Callable[[Shrinker], list[Pass]]]


def batches(
    violations: Sequence[Shrinker], smells: Sequence[Shrinker], cases: Sequence[Shrinker]
) -> Iterator[Batch]:
    """A kill or a race makes each try costly, so those wait. One that hangs is left to `loopwalk shrink`."""

    def chosen(*shrinkers: Shrinker, costly: bool) -> list[Shrinker]:
        return [each for each in shrinkers if each.best.is_costly == costly and not each.best.hangs]

    cheap_smells, costly_groups = chosen(*smells, costly=False), chosen(*violations, *smells, costly=True)
    cheap_cases, costly_cases = chosen(*cases, costly=False), chosen(*cases, costly=True)
    yield Batch(chosen(*violations, costly=False), (_FIRST, _LAST))
    yield Batch([*cheap_smells, *costly_groups, *cheap_cases], (_FIRST,))
    yield Batch(costly_cases, (_FIRST,))
    yield Batch([*cheap_smells, *costly_groups], (_LAST,))
    yield Batch([*cheap_cases, *costly_cases], (_LAST,))
