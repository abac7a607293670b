"""Calling the engine on a world. Equal calls on the same world are made once."""

import os
import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO, NamedTuple, TypeVar

import attrs

from loopwalk.model.commands import Command, Exits
from loopwalk.model.result import WORKSPACE, RunResult
from loopwalk.model.target import TargetSpec
from loopwalk.mutations import Mutation
from loopwalk.process import Child
from loopwalk.target.engine import FOLDERS, Engine
from loopwalk.target.grammar import Grammar, Match
from loopwalk.walk.changes import changes_between, supplied
from loopwalk.walk.classify import MAX_OUTPUT_BYTES, Printed, Roots, classify
from loopwalk.walk.layout import Layout
from loopwalk.walk.pool import Pool
from loopwalk.walk.sharing import Memo, Meter, Stopped
from loopwalk.walk.workspace import Workspace
from loopwalk.walk.world import World, name_of, path_of

T = TypeVar("T")
Argv = tuple[str, ...]
Env = Mapping[str, str]

_REMEMBERED = 20_000
_POLL_SECONDS = 0.0002
_NO_ENV: Env = {}


class Outcome(NamedTuple):
    result: RunResult
    roots: Roots
    world: World


@attrs.frozen
class Caller:
    engine: Engine
    mutations: Mapping[str, Mutation]
    pool: Pool
    grammar: Grammar
    layout: Layout
    meter: Meter
    start: World
    _memo: Memo
    _attempt: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, engine: Engine, mutations: Mapping[str, Mutation], pool: Pool, *, share: bool = True
    ) -> "Caller":
        spec, memo = engine.spec, Memo(_REMEMBERED if share else 0)
        return cls(engine, mutations, pool, Grammar(spec), Layout(spec), Meter(), World.empty(), memo)

    @property
    def spec(self) -> TargetSpec:
        return self.engine.spec

    def afresh(self, attempt: str) -> "Caller":
        """A caller that really runs again what this one has run."""
        return attrs.evolve(self, attempt=(*self._attempt, attempt))

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        return self._memo.get(key, make)[0]

    def call(self, world: World, argv: Argv, env: Env = _NO_ENV) -> Outcome:
        """A read is shared by worlds with the same files; any other call by walks with the same past."""
        match = self.grammar.match(argv)
        reads = match.effect == "read"
        key = (world.state if reads else world, argv, tuple(env.items()), self._attempt)
        outcome, known = self._memo.get(key, lambda: self._call(world, argv, env, match))
        self.meter.shared += known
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
            (*others, last), after = self._run(world, argvs, env)
            return [
                *(self._outcome(one, after, after, None) for one in others),
                self._outcome(last, world, after, None),
            ]

        return self.once((world, tuple(argvs), tuple(env.items()), self._attempt), run)

    def execute(self, world: World, argv: Argv, env: Env = _NO_ENV) -> Outcome:
        """Run one of the agent's own programs, of which the target says nothing."""

        def run() -> Outcome:
            [printed], after = self._run(world, [argv], env, engine=False)
            match = Match(argv[0], False, Command(), {}, "unknown", "auto", Exits())
            result, roots = classify(TargetSpec(), match, printed)
            changes = changes_between(self.layout, world, after)
            return Outcome(attrs.evolve(result, changes=changes), roots, attrs.evolve(after))

        return self.once((world, "exec", argv, tuple(env.items())), run)

    def kill(self, world: World, argv: Argv, env: Env, watched: Sequence[str]) -> World | None:
        """SIGKILL a call as soon as one of `watched` changes. None if it ended first."""
        with self.pool.holding(world) as workspace:
            paths = [f"{workspace.root}/{path_of(name)}" for name in watched]
            before = list(map(_signature, paths))
            self.meter.spend(1)
            try:
                with self._started(workspace, argv, env, engine=True) as (child, _):
                    deadline = time.monotonic() + self.spec.timeout
                    while (
                        child.running()
                        and list(map(_signature, paths)) == before
                        and time.monotonic() < deadline
                    ):
                        time.sleep(_POLL_SECONDS)
                    child.kill()
                    killed = child.wait(self.spec.timeout).code < 0
            finally:
                after = workspace.snapshot(world)
            return after if killed else None

    def _run(
        self, world: World, argvs: Sequence[Argv], env: Env, *, engine: bool = True
    ) -> tuple[list[Printed], World]:
        with self.pool.holding(world) as workspace:
            self.meter.spend(len(argvs) if engine else 0)
            stand_ins = self.engine.stand_ins(workspace.root)
            try:
                with ExitStack() as stack:
                    started = [
                        stack.enter_context(self._started(workspace, one, env, engine=engine))
                        for one in argvs
                    ]
                    printed = [
                        Printed(
                            argv, child.wait(self.spec.timeout, MAX_OUTPUT_BYTES), *_read(streams, stand_ins)
                        )
                        for argv, (child, streams) in zip(argvs, started, strict=True)
                    ]
            finally:
                after = workspace.snapshot(world)
        if self.meter.interrupted:
            raise Stopped  # the child may have died of our own interrupt
        return printed, after

    @contextmanager
    def _started(
        self, workspace: Workspace, argv: Argv, env: Env, *, engine: bool
    ) -> Iterator[tuple[Child, Sequence[IO[bytes]]]]:
        root = workspace.root

        def real(text: str) -> str:
            for folder, stand_in in self.engine.stand_ins(root).items():
                text = text.replace(stand_in, folder)
            return text

        words = [*(self.engine.launch(root) if engine else ()), *map(real, argv)]
        environment = self.engine.environment(root) | {name: real(value) for name, value in env.items()}
        with (
            TemporaryFile() as out,
            TemporaryFile() as err,
            Child(words, cwd=root / FOLDERS["project"], env=environment, stdout=out, stderr=err) as child,
        ):
            yield child, (out, err)


def _read(streams: Sequence[IO[bytes]], stand_ins: Mapping[str, str]) -> Iterator[bytes]:
    for stream in streams:
        stream.seek(0)
        size = os.fstat(stream.fileno()).st_size
        printed = stream.read(size if size <= MAX_OUTPUT_BYTES else 4096)
        for real, stand_in in stand_ins.items():
            printed = printed.replace(os.fsencode(real), stand_in.encode())
        yield printed


def _pointed(world: World, path: str) -> bytes | None:
    entry = world.entries.get(name_of(path.removeprefix(f"{WORKSPACE}/")) if path.startswith("/") else path)
    return entry.content if entry and entry.kind == "file" else None


def _signature(path: str) -> tuple[int, int, int] | None:
    try:
        facts = os.lstat(path)
    except OSError:
        return None
    return facts.st_ino, facts.st_size, facts.st_mtime_ns
