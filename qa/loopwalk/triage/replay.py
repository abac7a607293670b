"""Walking a repro, and telling a defect that is fixed from one that was never reached."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from pathlib import Path

import attrs

from loopwalk.errors import Exit, HarnessError
from loopwalk.execute.executor import Executor
from loopwalk.model.finding import Finding
from loopwalk.model.step import ScenarioFile
from loopwalk.runner import reproduce
from loopwalk.runner.bench import Bench
from loopwalk.runner.keep import keep as keep_on_disk
from loopwalk.scenario.plan import Scenario, planned_in
from loopwalk.text import counted
from loopwalk.triage.fix_evidence import ANOTHER_WAY, FixEvidence
from loopwalk.walk.driver import Transition, WalkState
from loopwalk.walk.script import transitions

NONDETERMINISTIC_TRIES = 10
SELDOM_TRIES = 30  # for a finding that did not show in each of its reruns


class Answer(StrEnum):
    STILL_FAILS = "still fails"
    FIXED = "fixed"
    COULD_NOT_TELL = "could not tell"


@attrs.frozen
class Replay:
    answer: Answer
    why: str
    finding: Finding | None = None  # as it showed this time
    # With their probes, up to the failing step.
    transitions: tuple[Transition, ...] = attrs.field(default=(), alias="moments")
    others: tuple[Finding, ...] = ()  # what else the oracles say of that step
    tries: int = 1
    kept: Path | None = None  # the workspace as it was before that step

    @property
    def moments(self) -> tuple[Transition, ...]:
        """Another name for `transitions`."""
        return self.transitions

    @property
    def has_fault(self) -> bool:
        """As when containment blocks a call, which the defect itself may have led to."""
        return any(transition.record.fault for transition in self.transitions)

    @property
    def status(self) -> Exit:
        statuses = {Answer.STILL_FAILS: Exit.FAILED, Answer.FIXED: Exit.PASSED}
        return statuses.get(self.answer, Exit.INCONCLUSIVE)


def scenario_of(bench: Bench, repro: Path | ScenarioFile) -> Scenario:
    if isinstance(repro, Path):
        return bench.loader().load([repro])[0]
    return Scenario("repro", repro, planned_in(repro))


def replay(
    bench: Bench, repro: Path | ScenarioFile, *, tries: int | None = None, keep: bool = False
) -> Replay:
    """No result comes from the cache. A scenario with no `shows` is asked about its first violation."""
    scenario = scenario_of(bench, repro)
    if scenario.not_run:
        return Replay(Answer.COULD_NOT_TELL, scenario.not_run)
    tries = tries or (NONDETERMINISTIC_TRIES if scenario.file.recurs == "always" else SELDOM_TRIES)
    with bench.calling() as executor:
        start = WalkState(executor.pool.reserve()) if keep else None
        result = _summed_up(bench, scenario.file, islice(attempts(bench, executor, scenario, start), tries))
        if keep and result.transitions:
            return attrs.evolve(result, kept=keep_on_disk(executor, result.transitions[-1].before.world))
        return result


def attempts(
    bench: Bench, executor: Executor, scenario: Scenario, start: WalkState | None = None
) -> Iterator[Replay]:
    """One, or without end if the last step is nondeterministic. Only that step is taken again."""
    file, taken = scenario.file, list(transitions(executor, scenario.steps, scenario.file.vars, start))
    if not taken:
        yield Replay(Answer.COULD_NOT_TELL, "none of its steps applies to this release")
        return
    tried = reproduce.attempts(
        executor, bench.judge, taken, reproduce.Wanted(file.shows, file), scenario.name
    )
    for attempt in tried:
        yield _judged(bench, executor, file, attempt)
        if not _may_vary(bench, file, attempt.transitions[-1]):
            return


def _may_vary(bench: Bench, file: ScenarioFile, transition: Transition) -> bool:
    """`transition` has its probes."""
    step = transition.record.step
    deterministic = step.parallel is None and bench.plugins.schedule.is_deterministic(step.probes or ())
    deterministic = deterministic or transition.record.is_exact(step.probes or ())
    return (not deterministic or file.recurs != "always") and not transition.record.skipped


def _summed_up(bench: Bench, file: ScenarioFile, tried: Iterator[Replay]) -> Replay:
    results = []
    for result in tried:
        results.append(result)
        if result.answer is Answer.STILL_FAILS:
            return attrs.evolve(result, tries=len(results))
    # A try that went wrong in another way is not outweighed by those that went well.
    result = min(
        results,
        key=lambda tried: (
            not tried.why.startswith(ANOTHER_WAY),
            not tried.has_fault,
            tried.answer is not Answer.FIXED,
        ),
    )
    if result.answer is Answer.FIXED and _may_vary(bench, file, result.transitions[-1]):
        clean = counted(sum(result.answer is Answer.FIXED for result in results), "try", "tries")
        result = attrs.evolve(result, why=f"it is nondeterministic, and {clean} did not show it")
        if file.recurs == "never":
            why = f"{clean} did not show it, but neither did its reruns when it was found"
            result = attrs.evolve(result, answer=Answer.COULD_NOT_TELL, why=why)
    return attrs.evolve(result, tries=len(results))


def _judged(bench: Bench, executor: Executor, file: ScenarioFile, attempt: reproduce.Attempt) -> Replay:
    taken, judgement, found = attempt
    if found:
        return Replay(Answer.STILL_FAILS, found.title, found, tuple(taken[: found.step + 1]))
    others = tuple(finding for finding in judgement.findings if finding.step == len(taken) - 1)
    try:
        doubt = next(FixEvidence(bench, executor, file, taken, judgement).doubts(), None)
    except HarnessError as error:
        doubt = f"a control could not be run: {error}"
    if doubt:
        return Replay(Answer.COULD_NOT_TELL, doubt, None, tuple(taken), others)
    why = "the failing step was reached and checked" if file.shows else "no step has a violation"
    return Replay(Answer.FIXED, why, None, tuple(taken), others)
