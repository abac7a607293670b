"""Calling the engine on a world. Equal calls on the same world are made once."""

import json
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from threading import Event
from typing import NamedTuple, TypeVar

import attrs

from loopwalk.compare.changes import changes_between, supplied
from loopwalk.compare.layout import Layout
from loopwalk.errors import HarnessError
from loopwalk.execute.classify import MAX_OUTPUT_BYTES, Printed, Roots, classify
from loopwalk.execute.sharing import CallCounter, Memo, Stopped
from loopwalk.model.commands import Command, Exits
from loopwalk.model.result import RunResult
from loopwalk.model.target import TargetSpec
from loopwalk.mutations import Mutation
from loopwalk.process.supervisor import CannotHold, SpawnRequest
from loopwalk.process.supervisor_client import run_supervised
from loopwalk.state.edits import resolved
from loopwalk.state.pool import Pool
from loopwalk.state.world import World, path_of
from loopwalk.target.engine import FOLDERS, Engine
from loopwalk.target.grammar import Grammar, Match

T = TypeVar("T")
Argv = tuple[str, ...]
Env = Mapping[str, str]

_REMEMBERED_BYTES = 256 * 2**20
_MOST_HELD = 100  # files in a race; each takes a descriptor
_NO_ENV: Env = {}


class Outcome(NamedTuple):
    result: RunResult
    roots: Roots
    world: World


@attrs.frozen
class Executor:
    engine: Engine
    mutations: Mapping[str, Mutation]
    pool: Pool
    grammar: Grammar
    layout: Layout
    counter: CallCounter
    start: World
    _memo: Memo
    _attempt: tuple[str, ...] = ()
    _cannot_hold: Event = attrs.field(factory=Event)

    @classmethod
    def of(
        cls, engine: Engine, mutations: Mapping[str, Mutation], pool: Pool, *, share: bool = True
    ) -> "Executor":
        spec, memo = engine.spec, Memo(_REMEMBERED_BYTES if share else 0)
        return cls(engine, mutations, pool, Grammar(spec), Layout(spec), CallCounter(), World.empty(), memo)

    @property
    def spec(self) -> TargetSpec:
        return self.engine.spec

    def uncached(self, attempt: str) -> "Executor":
        """An executor that really runs again what this one has run."""
        return attrs.evolve(self, attempt=(*self._attempt, attempt))

    def cached(self) -> "Executor":
        """The opposite of `uncached`, for calls that need not be made again."""
        return attrs.evolve(self, attempt=())

    def memoized(self, key: Hashable, make: Callable[[], T]) -> T:
        return self._memo.get(key, make, _weight)[0]

    def call(self, world: World, argv: Argv, env: Env = _NO_ENV) -> Outcome:
        """A read is shared by worlds with the same files; any other call by walks with the same past."""
        match = self.grammar.match(argv)
        reads = match.effect == "read"
        key = (world.state if reads else world, argv, tuple(env.items()), self._attempt)
        outcome, known = self._memo.get(key, lambda: self._call(world, argv, env, match), _weight)
        if known:
            self.counter.share()
        return outcome._replace(world=world) if reads and outcome.world.state is world.state else outcome

    def _call(self, world: World, argv: Argv, env: Env, match: Match) -> Outcome:
        [printed], after = self._run(world, [argv], env)
        return self._outcome(printed, world, after, match)

    def _outcome(self, printed: Printed, before: World, after: World, alone: Match | None) -> Outcome:
        argv, layout = printed.argv, self.layout
        result, roots = classify(
            self.spec, self.grammar.match(argv), printed, lambda path: _pointed(after, path)
        )
        junk = tuple(one for one in result.junk if not supplied(layout, before, argv, one.token))
        result = attrs.evolve(result, junk=junk, changes=changes_between(layout, before, after, alone, argv))
        return Outcome(result, roots, attrs.evolve(after))

    def race(self, world: World, argvs: Sequence[Argv], env: Env = _NO_ENV) -> list[Outcome]:
        """Nobody can tell which call made which change, so the last result carries them all."""

        def run() -> list[Outcome]:
            (*others, last), after = self._run_held(world, argvs, env)
            return [
                *(self._outcome(one, after, after, None) for one in others),
                self._outcome(last, world, after, None),
            ]

        return self.memoized((world, tuple(argvs), tuple(env.items()), self._attempt), run)

    def _run_held(self, world: World, argvs: Sequence[Argv], env: Env) -> tuple[list[Printed], World]:
        if not self._cannot_hold.is_set():
            files = [name for name in world.files if self.layout.watched(name)]
            newest = sorted(files, key=lambda name: -world.entries[name].mtime_ns)[:_MOST_HELD]
            with suppress(CannotHold):
                return self._run(world, argvs, env, held=newest)
            self._cannot_hold.set()
        return self._run(world, argvs, env)

    def execute(self, world: World, argv: Argv, env: Env = _NO_ENV) -> Outcome:
        """Run one of the agent's own programs, of which the target says nothing."""

        def run() -> Outcome:
            [printed], after = self._run(world, [argv], env, engine=False)
            match = Match(argv[0], False, Command(), {}, "unknown", "auto", Exits())
            result, roots = classify(TargetSpec(), match, printed)
            changes = changes_between(self.layout, world, after)
            return Outcome(attrs.evolve(result, changes=changes), roots, attrs.evolve(after))

        return self.memoized((world, "exec", argv, tuple(env.items())), run)

    def kill(self, world: World, argv: Argv, env: Env, watched: Sequence[str]) -> World | None:
        """SIGKILL a call as soon as one of `watched` changes. None if it ended first."""
        [printed], after = self._run(world, [argv], env, kill_on=watched)
        return after if printed.ended.code < 0 else None

    def _run(
        self,
        world: World,
        argvs: Sequence[Argv],
        env: Env,
        *,
        engine: bool = True,
        kill_on: Sequence[str] | None = None,
        held: Sequence[str] = (),
    ) -> tuple[list[Printed], World]:
        with self.pool.holding(world, len(argvs)) as workspace:
            self.counter.spend(len(argvs) if engine else 0)
            root, placeholders = workspace.root, self.engine.placeholders(workspace.root)
            launch = self.engine.launch(root) if engine else []
            request = SpawnRequest(
                [[*launch, *(_real(word, placeholders) for word in argv)] for argv in argvs],
                root / FOLDERS["project"],
                self.engine.environment(root)
                | {name: _real(text, placeholders) for name, text in env.items()},
                self.spec.timeout,
                MAX_OUTPUT_BYTES,
                self.pool.spool,
                None if kill_on is None else [f"{root}/{path_of(name)}" for name in kill_on],
                [f"{root}/{path_of(name)}" for name in held if world.entries[name].kind == "file"],
            )
            try:
                finished = run_supervised(request, lambda: self.counter.interrupted)
                for one in finished:
                    self.pool.measured(one.peak_memory)
                    self.pool.check_disk(one.stdout + one.stderr)
            finally:
                after = workspace.snapshot(world)
                if self.counter.interrupted:
                    raise Stopped  # the child may have died of our own interrupt
        return [
            Printed(argv, one.ended, _portable(one.stdout, placeholders), _portable(one.stderr, placeholders))
            for argv, one in zip(argvs, finished, strict=True)
        ], after


def _real(text: str, placeholders: Mapping[str, str]) -> str:
    for real, placeholder in placeholders.items():
        text = text.replace(placeholder, real)
    return text


def _portable(printed: bytes, placeholders: Mapping[str, str]) -> bytes:
    for real, placeholder in placeholders.items() if printed else ():
        for spelling in dict.fromkeys((real, json.dumps(real)[1:-1])):
            printed = printed.replace(os.fsencode(spelling), placeholder.encode())
    return printed


def _pointed(world: World, path: str) -> bytes | None:
    with suppress(HarnessError):
        entry = world.entries.get(resolved(world, path))
        return entry.content if entry and entry.kind == "file" else None
    return None


def _weight(value: object) -> int:
    """Roughly the bytes that remembering it keeps in use."""
    if isinstance(value, Outcome):
        written = sum(change.after.size for change in value.result.changes if change.after)
        return 8 * len(value.roots["text"]) + written + _weight(value.world)
    return 4096 + (32 * len(value.entries) if isinstance(value, World) else 0)
