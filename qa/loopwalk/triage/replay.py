"""Walking a repro, and telling a defect that is fixed from one that was never reached."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import count, islice
from pathlib import Path

import attrs

from loopwalk.errors import Exit
from loopwalk.execute.executor import Executor
from loopwalk.judge.identity import same_symptom
from loopwalk.model.finding import LUCKY_PROBES, Finding
from loopwalk.model.step import ScenarioFile
from loopwalk.model.trace import Trace
from loopwalk.runner.bench import Bench
from loopwalk.runner.keep import keep as keep_on_disk
from loopwalk.scenario.plan import Scenario, planned_in
from loopwalk.text import counted
from loopwalk.triage.fix_evidence import ANOTHER_WAY, FixEvidence
from loopwalk.walk.driver import Transition, WalkState
from loopwalk.walk.script import examined, retaken, transitions

LUCKY_TRIES = 10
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
    transitions: tuple[Transition, ...] = ()  # with their probes, up to the failing step
    others: tuple[Finding, ...] = ()  # what else the oracles say of that step
    tries: int = 1
    kept: Path | None = None  # the workspace as it was before that step

    @property
    def moments(self) -> tuple[Transition, ...]:
        """Another name for `transitions`."""
        return self.transitions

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
    tries = tries or (LUCKY_TRIES if scenario.file.recurs == "always" else SELDOM_TRIES)
    with bench.calling() as executor:
        start = WalkState(executor.pool.reserve()) if keep else None
        result = _summed_up(scenario.file, islice(attempts(bench, executor, scenario, start), tries))
        if keep and result.transitions:
            return attrs.evolve(result, kept=keep_on_disk(executor, result.transitions[-1].before.world))
        return result


def attempts(
    bench: Bench, executor: Executor, scenario: Scenario, start: WalkState | None = None
) -> Iterator[Replay]:
    """One, or without end if the last step depends on luck. Only that step is taken again."""
    taken = [
        examined(executor, one) for one in transitions(executor, scenario.steps, scenario.file.vars, start)
    ]
    if not taken:
        yield Replay(Answer.COULD_NOT_TELL, "none of its steps applies to this release")
        return
    yield _judged(bench, executor, scenario, taken)
    for number in count(1) if _depends_on_luck(scenario.file, taken[-1]) else ():
        last = retaken(executor.uncached(f"try {number}"), taken[-1])
        yield _judged(bench, executor, scenario, [*taken[:-1], last])


def _depends_on_luck(file: ScenarioFile, transition: Transition) -> bool:
    step = transition.record.step
    lucky = step.parallel is not None or any(probe in LUCKY_PROBES for probe in step.probes or ())
    return (lucky or file.recurs != "always") and not transition.record.skipped


def _summed_up(file: ScenarioFile, tried: Iterator[Replay]) -> Replay:
    results = []
    for result in tried:
        results.append(result)
        if result.answer is Answer.STILL_FAILS:
            return attrs.evolve(result, tries=len(results))
    # A try that went wrong in another way is not outweighed by those that went well.
    result = min(
        results, key=lambda one: (not one.why.startswith(ANOTHER_WAY), one.answer is not Answer.FIXED)
    )
    if result.answer is Answer.FIXED and _depends_on_luck(file, result.transitions[-1]):
        clean = counted(sum(one.answer is Answer.FIXED for one in results), "try", "tries")
        result = attrs.evolve(result, why=f"it depends on luck, and {clean} did not show it")
        if file.recurs == "never":
            why = f"{clean} did not show it, but neither did its reruns when it was found"
            result = attrs.evolve(result, answer=Answer.COULD_NOT_TELL, why=why)
    return attrs.evolve(result, tries=len(results))


def _judged(bench: Bench, executor: Executor, scenario: Scenario, taken: list[Transition]) -> Replay:
    file, last = scenario.file, len(taken) - 1
    judgement = bench.judge.traces([Trace(scenario.name, tuple(transition.record for transition in taken))])
    others = tuple(one for one in judgement.findings if one.step == last)

    def is_wanted(finding: Finding) -> bool:
        return file.shows in finding.ids if file.shows else finding.fails

    def has_another_id(finding: Finding) -> bool:
        """An edit to the target, or to the code that crashes, may have given it one."""
        is_candidate = finding.oracle == file.oracle and finding.group not in file.others
        return is_candidate and same_symptom(file.symptom, finding, executor.spec)

    if found := next(filter(is_wanted, judgement.findings), None) or next(
        filter(has_another_id, others), None
    ):
        return Replay(Answer.STILL_FAILS, found.title, found, tuple(taken[: found.step + 1]))
    if doubt := next(FixEvidence(bench, executor, file, taken, judgement).doubts(), None):
        return Replay(Answer.COULD_NOT_TELL, doubt, None, tuple(taken), others)
    why = "the failing step was reached and checked" if file.shows else "no step has a violation"
    return Replay(Answer.FIXED, why, None, tuple(taken), others)
