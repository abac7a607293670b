"""In which order many repros are shrunk, when the budget may end at any time."""

from collections.abc import Iterator, Sequence

from loopwalk.explore.shrink.shrinker import Shrinker


def batches(
    violations: Sequence[Shrinker], smells: Sequence[Shrinker], cases: Sequence[Shrinker]
) -> Iterator[list[Shrinker]]:
    """A kill or a race makes each try costly, so those wait. One that hangs is left to `loopwalk shrink`."""

    def chosen(shrinkers: Sequence[Shrinker], *, costly: bool) -> list[Shrinker]:
        return [each for each in shrinkers if each.best.is_costly == costly and not each.best.hangs]

    yield chosen(violations, costly=False)
    yield [*chosen(smells, costly=False), *chosen(violations, costly=True)]
    yield [*chosen(smells, costly=True), *chosen(cases, costly=False)]
    yield chosen(cases, costly=True)
