"""The two releases of a comparison, ready to be called."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import Stopped
from loopwalk.model.finding import Finding, Tally
from loopwalk.model.step import Step
from loopwalk.model.trace import Trace
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import threads
from loopwalk.state.edits import with_files, writing
from loopwalk.state.world import ROOTS, World

T = TypeVar("T")
R = TypeVar("R")


class Side(NamedTuple):
    bench: Bench
    executor: Executor
    label: str


class Addition(NamedTuple):
    """For the run of one side: walks that no scenario has, and what was found on them."""

    traces: tuple[Trace, ...] = ()
    findings: tuple[Finding, ...] = ()
    tallies: dict[str, Tally] = {}  # noqa: RUF012


def side_by_side(side: Side, jobs: int, work: Callable[[T], R], items: Iterable[T]) -> list[tuple[T, R]]:
    """In their order, and without those that the budget cut short."""

    def done(item: T) -> list[tuple[T, R]]:
        with suppress(Stopped):
            return [(item, work(item))]
        return []

    with threads(side.executor, jobs) as pool:
        return [pair for pairs in pool.map(done, items) for pair in pairs]


def without(world: World, paths: Iterable[str]) -> World:
    """With no folder left that held only those."""
    gone = {path for path in paths if path in world.entries and path not in ROOTS}
    folders = {path[:at] for path in gone for at, sign in enumerate(path) if sign == "/"} - {*ROOTS}
    world = with_files(world, dict.fromkeys(gone)) if gone else world
    for folder in sorted(folders, reverse=True):
        if folder in world.entries and not world.entries.below(folder):
            world = with_files(world, {folder: None})
    return world


def as_steps(world: World) -> list[Step]:
    """They make its files from nothing. Scratch files are left out, as the next call may not find them."""
    kept = (name for name, entry in world.entries.items() if entry.kind != "special" and name not in ROOTS)
    return writing(world, (name for name in kept if not name.startswith("$TMPDIR/")))
