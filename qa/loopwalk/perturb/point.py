"""A step to perturb, and the search for the few changes that matter among many."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.judge.captures import without_checks
from loopwalk.judge.judge import Judge
from loopwalk.model.commands import SlotType
from loopwalk.model.filters import as_text
from loopwalk.model.globs import matches
from loopwalk.model.invocation import Invocation
from loopwalk.model.result import RunResult
from loopwalk.model.step import Step
from loopwalk.model.trace import Branch, StepRecord
from loopwalk.state.world import World
from loopwalk.target.grammar import Match
from loopwalk.walk.driver import Transition
from loopwalk.walk.listings import listings_for
from loopwalk.walk.reader import Reader
from loopwalk.walk.script import walk_branch

T = TypeVar("T")


@attrs.frozen(slots=False)
class PerturbationPoint:
    executor: Executor
    judge: Judge
    history: Sequence[StepRecord]  # ending with this step, as examined
    transition: Transition
    muted: set[Hashable] = attrs.field(factory=set)  # changes already known to matter, not to be tried again
    race_rounds: int = 8  # a race that one run misses and the next one hits fails an unchanged build

    @property
    def result(self) -> RunResult:
        return self.transition.outcomes[0].result

    @property
    def match(self) -> Match:
        return self.executor.grammar.match(self.result.invocation)

    @property
    def world(self) -> World:
        return self.transition.before.world

    def step(self, *probes: str, call: Invocation | None = None) -> Step:
        """This step again, with nothing expected of it."""
        step = without_checks(self.transition.record.step, probes)
        return attrs.evolve(step.calling(call or self.result.invocation), same_as=None)

    def walk(
        self, label: str, steps: Sequence[Step], executor: Executor | None = None, awkward: Sequence[str] = ()
    ) -> Branch:
        """`awkward` names the classes of value that the first step was given."""
        first, *rest = walk_branch(executor or self.executor, self.transition.before, steps)
        listed = tuple(one for one in self.history[-1].captured if one.read)
        if first.step.parallel is not None:
            listed += listings_for(self.executor, self.world, first.step, self.history)
        first = attrs.evolve(first, captured=(*listed, *first.captured), awkward=tuple(awkward))
        return Branch(label, (first, *rest))

    def objects(self, branch: Branch) -> bool:
        """Some oracle has something to say that it does not say of the step itself."""
        findings = self.judge.latest([*self.history[:-1], *branch.steps], len(branch.steps))
        return any(
            finding.group not in self._known and finding.oracle not in _REMARKS for finding in findings
        )

    @cached_property
    def _known(self) -> set[str]:
        return {finding.group for finding in self.judge.latest(self.history)}

    def existing(self, kind: SlotType) -> list[str]:
        return existing(self.executor, self.world, kind, self.match.carried, self.result.args)


# These remark on the form of an answer, which says nothing about the change that was tried.
_REMARKS = ("soft-error-exit-zero", "untyped-success", "contract-conflict")


def existing(
    executor: Executor,
    world: World,
    kind: SlotType,
    carried: tuple[str, ...] = (),
    slots: dict[str, str] | None = None,
) -> list[str]:
    """The ids or paths of a type that a world holds."""
    if kind.files:
        return [name for name in sorted(world.entries) if _fits(kind.files, name, world)]
    listed = Reader(executor, world, carried=carried).read(kind.ids, slots or {}) if kind.ids else None
    values = listed.value if listed and isinstance(listed.value, list) else []
    return list(
        dict.fromkeys(as_text(value) for value in values if value is not None and "\0" not in as_text(value))
    )


def _fits(glob: str, name: str, world: World) -> bool:
    """A glob that ends in a slash names folders, and not what is in them."""
    if glob.endswith("/"):
        return (
            world.entries[name].kind == "folder" and matches(glob, name) and name.count("/") < glob.count("/")
        )
    return world.entries[name].kind == "file" and matches(glob, name)


def bisect_changes(changes: list[T], matters: Callable[[list[T]], bool]) -> Iterator[list[T]]:
    """Small sets of changes that matter. All are tried together, and split only where needed."""
    if changes and matters(changes):
        yield from _split(changes, [], matters)


def _split(changes: list[T], given: list[T], matters: Callable[[list[T]], bool]) -> Iterator[list[T]]:
    if len(changes) == 1:
        yield changes
        return
    halves = changes[: len(changes) // 2], changes[len(changes) // 2 :]
    alone = False
    for half in halves:
        if matters([*given, *half]):
            alone = True
            yield from _split(half, given, matters)
    if not alone:  # it takes something from each half
        second = next(_split(halves[1], [*given, *halves[0]], matters))
        yield [*next(_split(halves[0], [*given, *second], matters)), *second]
