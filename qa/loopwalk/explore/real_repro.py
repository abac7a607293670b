"""Making sure that real processes show what a warm engine found, by walking its whole repro with them."""

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.explore.findings import Counterexample
from loopwalk.explore.shrink import Experience, Shrinker
from loopwalk.judge.judge import Judge

_TRIES, _INTERMITTENT_TRIES = 2, 8


def when_met(
    executor: Executor, judge: Judge, experience: Experience, example: Counterexample
) -> Counterexample | None:
    """A long walk is first cut down with warm calls, so that few real ones are needed."""
    if not executor.was_warm:
        return example
    shrinker = Shrinker(executor, judge, example, experience)
    if not (example.is_costly or example.hangs):
        shrinker.cut_quickly()
    real = confirmed(executor, judge, shrinker.best)
    if real and real.finding.fails and not real.finding.intermittent:
        return attrs.evolve(real, finding=attrs.evolve(real.finding, shown=1, tries=1))
    return real


def confirmed(executor: Executor, judge: Judge, example: Counterexample) -> Counterexample | None:
    """With the record of the real walk. If only the warm engine shows it, that is turned off."""
    finding, real = example.finding, Shrinker(executor.real(), judge, example)
    if real.replays(_INTERMITTENT_TRIES if finding.intermittent else _TRIES):
        return real.best
    warm = executor.warm
    if warm and warm.is_on and Shrinker(executor.uncached("doubted"), judge, example).replays(1):
        warm.turn_off(f"real processes do not show what it showed: {finding.title}")
    return None
