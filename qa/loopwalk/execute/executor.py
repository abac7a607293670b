"""Calling the engine on a world. Equal calls on the same world are made once."""

import posixpath
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from threading import Event
from typing import NamedTuple, TypeVar

import attrs

from loopwalk.compare.changes import changes_between, supplied
from loopwalk.compare.layout import Layout
from loopwalk.errors import HarnessError
from loopwalk.execute.backend import Backend, Batch, Declined, Supervised
from loopwalk.execute.classify import Printed, Roots, classify
from loopwalk.execute.sharing import CallCounter, Memo, Stopped, TooSlow
from loopwalk.execute.warm import WarmEngine
from loopwalk.execute.warm_check import Made, how_it_differs
from loopwalk.execute.write_points import Course
from loopwalk.model.commands import Command, Exits
from loopwalk.model.finding import Doubt
from loopwalk.model.invocation import Invocation, KillOnChange
from loopwalk.model.result import Kind, RunResult
from loopwalk.model.schedule import Schedule
from loopwalk.model.target import TargetSpec
from loopwalk.mutations import Mutation
from loopwalk.process.resident import NotWarm
from loopwalk.process.supervisor import CannotHold
from loopwalk.process.supervisor_client import why_not_intercepted
from loopwalk.state.edits import resolved
from loopwalk.state.pool import Pool
from loopwalk.state.scan import IN_MEMORY_BYTES
from loopwalk.state.world import World
from loopwalk.target.blocks import BlockedError, NotJudged
from loopwalk.target.engine import Engine
from loopwalk.target.grammar import Grammar, Match
from loopwalk.target.set_up import NotSetUp

T = TypeVar("T")

_REMEMBERED_BYTES = 256 * 2**20
_MOST_HELD = 100  # files in a race; each takes a descriptor


class Outcome(NamedTuple):
    result: RunResult
    roots: Roots
    world: World
    course: Course | None = None  # if it was intercepted


@attrs.frozen
class Executor:
    engine: Engine
    mutations: Mapping[str, Mutation]
    schedule: Schedule
    pool: Pool
    grammar: Grammar
    layout: Layout
    counter: CallCounter
    backend: Backend
    start: World
    _memo: Memo
    warm: WarmEngine | None = None  # it answers the calls that it can
    _attempt: tuple[str, ...] = ()
    _timeout: float | None = None
    _cannot_hold: Event = attrs.field(factory=Event)
    blocks: list[Doubt] = attrs.field(factory=list)  # also of calls that no step's record shows

    @classmethod
    def of(
        cls,
        engine: Engine,
        mutations: Mapping[str, Mutation],
        schedule: Schedule,
        pool: Pool,
        *,
        share: bool = True,
    ) -> "Executor":
        spec, memo = engine.spec, Memo(_REMEMBERED_BYTES if share else 0)
        counter = CallCounter()
        backend = Supervised(engine, pool, counter)
        return cls(
            engine,
            mutations,
            schedule,
            pool,
            Grammar(spec),
            Layout(spec),
            counter,
            backend,
            World.empty(),
            memo,
        )

    @property
    def spec(self) -> TargetSpec:
        return self.engine.spec

    def uncached(self, attempt: str) -> "Executor":
        """An executor that really runs again what this one has run."""
        return attrs.evolve(self, attempt=(*self._attempt, attempt))

    def cached(self) -> "Executor":
        """The opposite of `uncached`, for calls that need not be made again."""
        return attrs.evolve(self, attempt=())

    def real(self) -> "Executor":
        """An executor that starts a process for every call, and knows no result of a warm one."""
        return attrs.evolve(self, warm=None) if self.warm else self

    def with_timeout(self, seconds: float) -> "Executor":
        """An executor that raises TooSlow for a call that takes longer, though the target allows it."""
        return attrs.evolve(self, timeout=seconds if seconds < self.spec.timeout else None)

    def by_chance(self) -> "Executor":
        """An executor whose calls vary as much as real ones do."""
        return self.real() if self.warm and self.warm.forks else self

    @property
    def was_warm(self) -> bool:
        """Some result that it knows may come from a warm engine."""
        return bool(self.warm and self.warm.was_used)

    @contextmanager
    def warmed(self) -> Iterator["Executor"]:
        """An executor for searching, which keeps the tool loaded if it can."""
        with closing(WarmEngine(Supervised(self.engine, self.pool, self.counter))) as warm:
            yield attrs.evolve(self, warm=warm)

    def memoized(self, key: Hashable, make: Callable[[], T]) -> T:
        return self._memo.get(key, make, _weight)[0]

    def call(self, world: World, call: Invocation) -> Outcome:
        """A read is shared by worlds with the same files, and any other call by walks with the same past."""
        match = self.grammar.match(call)
        if isinstance(call.fault, KillOnChange):  # it need not strike at the same point twice
            return self._call(world, call, None)
        reads = match.effect == "read"
        warm = self.warm if self.warm and self.warm.takes(call) else None
        key = (world.state if reads else world, call, self._attempt, warm)
        outcome, known = self._memo.get(
            key,
            lambda: self._warm_call(warm, world, call, match) if warm else self._call(world, call, match),
            _weight,
        )
        if known:
            self.counter.share()
        return outcome._replace(world=world) if reads and outcome.world.state is world.state else outcome

    def _warm_call(self, warm: WarmEngine, world: World, call: Invocation, match: Match) -> Outcome:
        def tried() -> Outcome | None:
            with suppress(NotWarm, NotJudged):
                return attrs.evolve(self, backend=warm, blocks=[])._call(world, call, match)
            return None

        def again(is_warm: bool) -> Made:
            outcome = (tried() if is_warm else None) or self._call(world, call, match)
            return outcome.result, outcome.world

        outcome = tried()
        if outcome and not warm.is_due(match.name):
            return outcome
        real = self._call(world, call, match)
        if outcome:
            first, second = ((made.result, made.world) for made in (outcome, real))
            if why := how_it_differs(self.layout, world, first, second, again):
                warm.turn_off(f"in `{call.shell()}`, {why}")
        return real

    def _call(self, world: World, call: Invocation, match: Match | None) -> Outcome:
        try:
            [printed], after = self._run(world, Batch([call]))
        except Declined as reason:
            return Outcome(RunResult(call.argv, Kind.NEGATIVE, 0, malformed=str(reason)), {}, world)
        return self._outcome(printed, world, after, None if call.fault else match)

    def _outcome(self, printed: Printed, before: World, after: World, alone: Match | None) -> Outcome:
        call, layout = printed.call, self.layout
        result, roots = classify(
            self.spec, self.grammar.match(call), printed, lambda path: _pointed(after, call, path)
        )
        result = self._unless_blocked(result, printed)
        self._check_set_up(result, roots["text"])
        leaked = tuple(junk for junk in result.junk if not supplied(layout, before, call.inputs, junk.token))
        changes = changes_between(layout, before, after, alone, call.inputs)
        course = printed.observed and Course.of(printed.observed, before, after)
        return Outcome(attrs.evolve(result, junk=leaked, changes=changes), roots, attrs.evolve(after), course)

    def _unless_blocked(self, result: RunResult, printed: Printed) -> RunResult:
        if not printed.blocked:
            return result
        failed = result.broke_down and not result.is_sabotaged
        try:
            excused = self.engine.excused(result.command, printed.blocked, result.argv, failed=failed)
        except BlockedError as error:
            self.blocks.append(Doubt("", 0, str(error), "", error.blocking))
            raise
        return attrs.evolve(result, blocked=excused)

    def _check_set_up(self, result: RunResult, said: str) -> None:
        if result.answered or result.is_sabotaged:
            return
        try:
            self.engine.check_shims(result.command, result.exit_code, said)
            if result.broke_down:
                self.engine.check_scripts(result.command, said)
        except NotSetUp as error:
            self.blocks.append(Doubt("", 0, str(error), "", error.blocking))
            raise

    def race(self, world: World, calls: Sequence[Invocation]) -> list[Outcome]:
        """Nobody can tell which call made which change, so the last result carries them all."""

        def run() -> list[Outcome]:
            (*others, last), after = self._run_held(world, calls)
            return [
                *(self._outcome(printed, after, after, None) for printed in others),
                self._outcome(last, world, after, None),
            ]

        return self.memoized((world, tuple(calls), self._attempt), run)

    def _run_held(self, world: World, calls: Sequence[Invocation]) -> tuple[list[Printed], World]:
        if calls[0].is_intercepted and not why_not_intercepted():
            return self._run(world, Batch(calls))
        calls = [call.with_fault(None) for call in calls]
        if not self._cannot_hold.is_set():
            newest = islice(self.layout.watched_files(world), _MOST_HELD)
            with suppress(CannotHold):
                return self._run(
                    world, Batch(calls, held=[name for name in newest if world.entries[name].kind == "file"])
                )
            self._cannot_hold.set()
        return self._run(world, Batch(calls))

    def execute(self, world: World, call: Invocation) -> Outcome:
        """Run one of the agent's own programs, of which the target says nothing."""

        def run() -> Outcome:
            [printed], after = self._run(world, Batch([call], of_engine=False))
            match = Match(call.argv[0], False, Command(), {}, "unknown", "auto", Exits())
            result, roots = classify(TargetSpec(), match, printed)
            result = self._unless_blocked(result, printed)
            changes = changes_between(self.layout, world, after)
            return Outcome(attrs.evolve(result, changes=changes), roots, attrs.evolve(after))

        return self.memoized((world, "exec", call), run)

    def _run(self, world: World, batch: Batch) -> tuple[list[Printed], World]:
        if not has_folder(world, cwd := batch.calls[0].cwd):
            raise HarnessError(
                f"cannot run in {cwd}: there is no such folder. Make it first, with a `mkdir` step."
            )
        with self.pool.holding(world, len(batch.calls)) as workspace:
            self.counter.spend(len(batch.calls) if batch.of_engine else 0)
            try:
                printed = self.backend.run(workspace.root, batch._replace(timeout=self._timeout))
            finally:
                after = workspace.snapshot(world)
                if self.counter.interrupted:
                    raise Stopped  # the child may have died of our own interrupt
        if self._timeout and any(call.ended.timed_out for call in printed):
            raise TooSlow
        return printed, after


def has_folder(world: World, cwd: str | None) -> bool:
    """Whether a call can start there. Raises HarnessError if a link leads out of the workspace."""
    return cwd is None or (
        (entry := world.entries.get(resolved(world, cwd))) is not None and entry.kind == "folder"
    )


def _pointed(world: World, call: Invocation, path: str) -> bytes | None:
    with suppress(HarnessError):
        entry = world.entries.get(resolved(world, posixpath.join(call.cwd or "", path)))
        return entry.content if entry and entry.kind == "file" else None
    return None


def _weight(value: object) -> int:
    """Roughly the bytes that remembering it keeps in use."""
    if isinstance(value, Outcome):
        written = sum(change.after.size for change in value.result.changes if change.after)
        kept = min(written, IN_MEMORY_BYTES) + (value.course.size if value.course else 0)
        return 8 * len(value.roots.get("text", "")) + kept + _weight(value.world)
    # A world shares all but a few of its folders with the one before it.
    return 4096 + (32 * min(len(value.entries), 1000) if isinstance(value, World) else 0)
