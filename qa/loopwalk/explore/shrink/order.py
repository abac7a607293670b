"""In which order many repros are shrunk, when the budget may end at any time."""

from collections.abc import Iterator, Sequence

from loopwalk.explore.shrink.shrinker import Pass, Shrinker

Round = list[tuple[Shrinker, list[Pass]]]


def batches(
    violations: Sequence[Shrinker], smells: Sequence[Shrinker], cases: Sequence[Shrinker]
) -> Iterator[list[Round]]:
    """A kill or a race makes each try costly, so those wait. One that hangs is left to `loopwalk shrink`."""

    def chosen(*shrinkers: Shrinker, costly: bool) -> list[Shrinker]:
        return [each for each in shrinkers if each.best.is_costly == costly and not each.best.hangs]

    cheap_violations, costly_groups = (
        chosen(*violations, costly=False),
        chosen(*violations, *smells, costly=True),
    )
    cheap_smells, cheap_cases = chosen(*smells, costly=False), chosen(*cases, costly=False)
    costly_cases = chosen(*cases, costly=True)
    yield [_first(*cheap_violations), _last(*cheap_violations)]
    yield [
        _first(*cheap_smells, *costly_groups, *cheap_cases, *costly_cases),
        _last(*cheap_smells, *cheap_cases),
    ]
    yield [_last(*costly_groups, *costly_cases)]


def _first(*shrinkers: Shrinker) -> Round:
    return [(shrinker, shrinker.first_passes()) for shrinker in shrinkers]


def _last(*shrinkers: Shrinker) -> Round:
    return [(shrinker, shrinker.last_passes()) for shrinker in shrinkers]
