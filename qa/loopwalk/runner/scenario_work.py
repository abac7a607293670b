"""One scenario of a run, as small tasks: its steps, their checks, and its perturbations."""

import threading
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from operator import length_hint

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.judge.judge import Judge
from loopwalk.judge.oracle import History
from loopwalk.model.schedule import Family
from loopwalk.model.trace import Branch, StepRecord, Trace, Untried
from loopwalk.perturb.plan import branches_of, series_in
from loopwalk.perturb.point import PerturbationPoint
from loopwalk.runner.agenda import Agenda, Stage, Task
from loopwalk.runner.events import Busy, FindingMet, Listener, ScenarioEnded, StepTaken, ignore
from loopwalk.runner.keep import keep
from loopwalk.runner.reruns import Reruns
from loopwalk.runner.reuse import RecordedSteps
from loopwalk.scenario.plan import Scenario
from loopwalk.walk.driver import Transition, WalkState
from loopwalk.walk.probes import examine
from loopwalk.walk.script import transitions

_UNCHECKED = "the run was stopped before this step's checks were made"


@attrs.frozen
class Shared:
    """What the scenarios of one run have in common."""

    executor: Executor
    judge: Judge
    families: Sequence[Family]
    recorded: RecordedSteps
    reruns: Reruns
    agenda: Agenda
    listen: Listener
    reusing: bool
    keeping: bool


@attrs.frozen
class _Series:
    """One family at some steps, which it takes in order."""

    family: Family
    indices: list[int]
    place: int
    muted: set[Hashable] = attrs.field(factory=set)


class ScenarioWork:
    """It may be stopped after any task. `trace` then has what was done, and says what was not."""

    def __init__(self, shared: Shared, scenario: Scenario, rank: int, elsewhere: frozenset[str]) -> None:
        self._shared, self.scenario, self._rank, self._elsewhere = shared, scenario, rank, elsewhere
        self._variant = (sorted(elsewhere), [family.name for family in shared.families])
        self._planned = iter(scenario.steps)
        self._left = [len(scenario.steps)]  # how many planned steps were left before each transition
        self._taken: list[Transition] = []
        self._commands: set[str] = set()
        self._known: tuple[StepRecord, ...] | None = None  # from the cache, for as long as the walk fits it
        self._walked = False
        self._asked = 0  # the transitions whose checks are on the agenda, or done
        self._early: dict[int, StepRecord] = {}  # checked before an earlier step was
        self._records: list[StepRecord] = []
        self._history = History(self._records)
        self._branches: dict[tuple[int, str], list[Branch]] = {}  # by step and family
        self._finished: set[tuple[int, str]] = set()
        self._ended: Trace | None = None
        self._lock = threading.RLock()
        if scenario.not_run:
            self._ended = self._so_far()
        else:
            self._add(Task(self._begin, Stage.SCRIPT, rank))

    def again(self) -> "ScenarioWork":
        return ScenarioWork(self._shared, self.scenario, self._rank, self._elsewhere)

    @property
    def reused(self) -> bool:
        return self._known is not None and not self._walked

    def trace(self) -> Trace:
        """Call it when no task is running."""
        return self._ended or self._with_kept(self._so_far())

    def check_cache(self) -> None:
        """A scenario that lacks only perturbations is not cached, but may still contradict the cache."""
        if not self._ended and self._is_checked and self._known is None:
            self._shared.recorded.check(self.scenario, None, self._records)

    def _add(self, task: Task) -> None:
        self._shared.agenda.add(task)

    @property
    def _is_checked(self) -> bool:
        return self._walked and len(self._records) == len(self._taken)

    def _begin(self) -> None:
        shared, scenario = self._shared, self.scenario
        self._known = known = (shared.reusing and shared.recorded.get(scenario, self._variant)) or None
        tried = {branch.family for record in known or () for branch in record.branches}
        if known and not any(family.name in tried for family in self._families):
            self._take_known(known)
            self._ended = attrs.evolve(self._blank(), steps=known, reused=True)
            shared.listen(ScenarioEnded(self._ended))
            return
        executor = shared.executor
        start = WalkState(executor.pool.reserve() if shared.keeping else executor.start)
        self._step(transitions(executor, self._planned, scenario.file.vars, start))

    @property
    def _families(self) -> list[Family]:
        """A nondeterministic family that missed proves nothing, so only the other branches are reused."""
        return [family for family in self._shared.families if not (self._known and family.deterministic)]

    def _step(self, walk: Iterator[Transition]) -> None:
        transition = next(walk, None)
        with self._lock:
            index = len(self._taken)
            if transition:
                self._taken.append(transition)
                self._left.append(length_hint(self._planned))
                self._add(Task(partial(self._step, walk), Stage.SCRIPT, self._rank, 2 * index + 2))
            else:
                self._walked = True
            fresh = [taken.record for taken in self._taken[index:]]
            if self._known and not self._shared.recorded.fits(self._known[index : index + 1], fresh):
                self._known = None
            if self._known is None:
                self._ask_for_checks()
            elif self._walked:
                self._take_known(self._known)
            if self._is_checked:
                self._perturb()

    def _take_known(self, known: Sequence[StepRecord]) -> None:
        anew = {family.name for family in self._families}
        for index, record in enumerate(known):
            self._records.append(record)
            self._tell(index)
            for branch in record.branches:
                if branch.family not in anew:
                    self._tell(index, branch)

    def _ask_for_checks(self) -> None:
        for index in range(self._asked, len(self._taken)):
            names = {result.command for result in self._taken[index].record.calls}
            check = partial(self._check, index, not names <= self._commands)
            self._commands |= names
            self._add(Task(check, Stage.SCRIPT, self._rank, 2 * index + 1))
        self._asked = len(self._taken)

    def _check(self, index: int, first: bool) -> None:
        shared = self._shared
        record = examine(shared.executor, self._taken[index], first=first)
        planned = self._left[index] - self._left[index + 1]
        shared.listen(StepTaken(self.scenario.name, record, shared.agenda.tracker.calls, planned))
        with self._lock:
            self._early[index] = record
            while len(self._records) in self._early:
                self._records.append(self._early.pop(len(self._records)))
                self._tell(len(self._records) - 1)
            if self._is_checked:
                self._perturb()

    def _tell(self, index: int, branch: Branch | None = None) -> None:
        """Judge the latest step, or a branch. The whole trace is judged again at the end."""
        shared, steps, place = self._shared, self._records, f"{self.scenario.name}, step {index + 1}"
        if shared.listen is ignore and not shared.agenda.tracker.limited:
            return
        if branch:
            steps, place = [*steps[:index], *branch.steps], f"{place}, {branch.label}"
            findings = shared.judge.latest(steps, len(branch.steps))
        else:
            findings = shared.judge.latest(self._history)
        for finding in findings:
            shared.listen(FindingMet(finding, place))
            shared.reruns.met(finding, steps, self.reused)

    def _series(self, records: Sequence[StepRecord]) -> list[tuple[Family, list[int]]]:
        commands = {result.command for record in records for result in record.calls} - self._elsewhere
        series = series_in(self._shared.executor.spec, records, commands, self._families)
        return [(family, indices) for family, indices in series if indices]

    def _perturb(self) -> None:
        work = self._series(self._records)
        self._branches = {(index, family.name): [] for family, indices in work for index in indices}
        for place, (family, indices) in enumerate(work):
            self._add_turn(_Series(family, indices, place), None)
        if not work:
            self._end()

    def _add_turn(self, series: _Series, branches: Iterator[Branch] | None) -> None:
        shared, family, index = self._shared, series.family, series.indices[0]
        subjects = ("family", family.name), ("command", self._command(index)), ("scenario", self._rank)
        self._add(
            Task(
                partial(self._turn, series, branches),
                Stage.PERTURB,
                self._rank,
                series.place,
                len(self._branches[index, family.name]),
                tuple((id(shared), *subject) for subject in subjects),  # two releases count apart
            )
        )

    def _command(self, index: int) -> str:
        return self._records[index].calls[0].command

    def _turn(self, series: _Series, branches: Iterator[Branch] | None) -> bool:
        """Make one branch."""
        shared, family, (index, *later) = self._shared, series.family, series.indices
        if branches is None:
            history = self._records[: index + 1]
            point = PerturbationPoint(
                shared.executor, shared.judge, history, self._taken[index], series.muted
            )
            branches = branches_of(family, point)
        shared.listen(Busy(f"{family.name} for {self._command(index)}", shared.agenda.tracker.calls))
        if branch := next(branches, None):
            self._branches[index, family.name].append(branch)
            self._tell(index, branch)
            self._add_turn(series, branches)
            return True
        if later:
            self._add_turn(attrs.evolve(series, indices=later), None)
        with self._lock:
            self._finished.add((index, family.name))
            if len(self._finished) == len(self._branches):
                self._end()
        return False

    def _end(self) -> None:
        shared, trace = self._shared, self._so_far()
        shared.recorded.check(self.scenario, self._variant, trace.steps)
        if shared.reusing:
            shared.recorded.put(self.scenario, self._variant, trace.steps)
        self._ended = self._with_kept(trace)
        shared.listen(ScenarioEnded(self._ended))

    def _with_kept(self, trace: Trace) -> Trace:
        if not (self._shared.keeping and self._taken):
            return trace
        return attrs.evolve(trace, kept=str(keep(self._shared.executor, self._taken[-1].after.world)))

    def _blank(self) -> Trace:
        scenario = self.scenario
        return Trace(
            scenario.name, (), scenario.file.description, scenario.not_run, bool(self._shared.families)
        )

    def _so_far(self) -> Trace:
        if self.scenario.not_run:
            return self._blank()
        if self._known is None and not self._is_checked and self._left[len(self._records)]:
            return self._cut_short()
        records = self._known or self._records
        left: dict[str, list[str]] = {family.name: [] for family in self._families}
        for family, indices in self._series(records):
            unfinished = (index for index in indices if (index, family.name) not in self._finished)
            left[family.name] += (records[index].calls[0].command for index in unfinished)
        perturbations = {name: tuple(sorted(commands)) for name, commands in left.items() if commands}
        return attrs.evolve(
            self._blank(),
            steps=tuple(self._with_branches(index, record) for index, record in enumerate(records)),
            reused=self.reused,
            untried=Untried(perturbations=perturbations) if perturbations else None,
        )

    def _with_branches(self, index: int, record: StepRecord) -> StepRecord:
        branches: list[Branch] = []
        for family in self._shared.families:
            if self._known and family.deterministic:
                branches += (branch for branch in record.branches if branch.family == family.name)
            else:
                branches += self._branches.get((index, family.name), ())
        return attrs.evolve(record, branches=tuple(branches))

    def _cut_short(self) -> Trace:
        """A step that lacks its checks is kept, since its own call may have gone wrong."""
        done = len(self._records)
        # What a step provokes on purpose may take a check to show.
        unchecked = [taken.record for taken in self._taken[done : done + 1] if not taken.record.step.provokes]
        steps = (
            *self._records,
            *(attrs.evolve(record, fault=record.fault or _UNCHECKED) for record in unchecked),
        )
        return attrs.evolve(self._blank(), steps=steps, untried=Untried(self._left[done]))
