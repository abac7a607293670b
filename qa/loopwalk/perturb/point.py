"""A step to perturb: what a family is given."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

import attrs

from loopwalk.execute.executor import Executor
from loopwalk.judge.captures import without_checks
from loopwalk.judge.judge import Judge
from loopwalk.model.commands import SlotType
from loopwalk.model.filters import as_text
from loopwalk.model.finding import Finding
from loopwalk.model.globs import in_project
from loopwalk.model.invocation import Invocation
from loopwalk.model.result import RunResult
from loopwalk.model.schedule import ProbeKind
from loopwalk.model.step import Step
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import Branch, StepRecord
from loopwalk.state.world import World
from loopwalk.target.grammar import Match, switches_in, values_in, with_flags, with_value
from loopwalk.walk.driver import Transition, advance
from loopwalk.walk.experiment import Experiment, Recording
from loopwalk.walk.listings import listings_for
from loopwalk.walk.reader import Reader
from loopwalk.walk.script import walk_branch


@attrs.frozen(slots=False)
class PerturbationPoint:
    executor: Executor
    judge: Judge
    history: Sequence[StepRecord]  # ending with this step, as examined
    transition: Transition
    muted: set[Hashable] = attrs.field(factory=set)  # changes already known to matter, not to be tried again
    is_search: bool = False  # it meets each command many times, within a budget, so a sample will do

    @property
    def race_rounds(self) -> int:
        """A race that one run misses and the next one hits fails an unchanged build."""
        return 2 if self.is_search else 8

    @property
    def result(self) -> RunResult:
        return self.transition.outcomes[0].result

    @property
    def match(self) -> Match:
        return self.executor.grammar.match(self.result.invocation)

    @property
    def world(self) -> World:
        return self.transition.before.world

    @property
    def spec(self) -> TargetSpec:
        return self.executor.spec

    @property
    def has_project_files(self) -> bool:
        """Before the step, and apart from those that the target ignores."""
        return any(map(in_project, self.executor.layout.watched_files(self.world)))

    def step(self, *probes: str, call: Invocation | None = None) -> Step:
        """This step again, with those probes and nothing expected of it."""
        step = without_checks(self.transition.record.step, probes)
        return attrs.evolve(step.calling(call or self.result.invocation), same_as=None, plain={})

    @property
    def values(self) -> dict[str, str]:
        """By slot. Those of a call that fits no declaration go by position, and only if it is contained."""
        may_vary = self.match.declared or self.executor.engine.contained
        return values_in(self.result.invocation, self.match) if may_vary else {}

    def with_options(
        self, command: str, options: Sequence[str], values: Mapping[str, str]
    ) -> Invocation | None:
        """The step's call as that command's, with these options and no others. `values` fill their slots."""
        own = self.result.invocation
        call = self.executor.grammar.invocation(command, {**self.match.args, **values}, tuple(options))
        words = [*(word for switch in switches_in(options) for word in switch), *self.match.carried]
        return call and Invocation(with_flags(call.argv, words), own.env, call.stdin, own.cwd)

    def experiment(self, label: str, *steps: Step) -> Experiment | None:
        """Around the last of these steps, to learn what is worth trying. Nothing of it is recorded."""
        position = self.transition.before
        for step in steps:
            transition = advance(self.executor, position, step)
            if transition.record.fault:
                return None
            position = transition.after
        kind = ProbeKind(label.partition("/")[0], lambda _: None)
        return Experiment(self.executor, transition, kind, Recording(transition.record), False)

    def is_first(self, *key: Hashable) -> bool:
        """True only the first time for this key, for what need not be tried at each step."""
        is_new = key not in self.muted
        self.muted.add(key)
        return is_new

    def with_values(self, values: Mapping[str, str | None]) -> Invocation:
        """The step's call with other values in some slots. None leaves an argument out."""
        call = self.result.invocation
        for slot, value in values.items():
            call = with_value(call, self.executor.grammar.match(call), slot, value)
        return call

    def walk(
        self, label: str, steps: Sequence[Step], *, attempt: int = 0, inputs: Sequence[str] = ()
    ) -> Branch:
        """Take these steps in place of this one. Each later `attempt` really makes its calls again.

        `inputs` names the classes of edge-case value that the first step was given.
        """
        executor = self.executor.uncached(f"{label} {attempt}") if attempt else self.executor
        first, *rest = walk_branch(executor, self.transition.before, steps)
        listed = tuple(captured for captured in self.history[-1].captured if captured.read)
        if first.step.parallel is not None:
            listed += listings_for(self.executor, self.world, first.step, self.history)
        first = attrs.evolve(first, captured=(*listed, *first.captured), awkward=tuple(inputs))
        return Branch(label, (first, *rest))

    def objects(self, branch: Branch, *controls: Branch) -> bool:
        """Some oracle has something to say that it does not say of the step itself, or of those branches."""
        news = [
            finding
            for finding in self._findings(branch)
            if finding.group not in self._known and finding.oracle not in self.judge.about_form
        ]
        known = {finding.group for control in controls if news for finding in self._findings(control)}
        return any(finding.group not in known for finding in news)

    def _findings(self, branch: Branch) -> list[Finding]:
        return self.judge.latest([*self.history[:-1], *branch.steps], len(branch.steps))

    @cached_property
    def _known(self) -> set[str]:
        return {finding.group for finding in self.judge.latest(self.history)}

    def existing(self, kind: SlotType) -> list[str]:
        """The ids or paths of a type, before the step."""
        return existing(self.executor, self.world, kind, self.match.carried, self.result.args)


def existing(
    executor: Executor,
    world: World,
    kind: SlotType,
    carried: tuple[str, ...] = (),
    slots: dict[str, str] | None = None,
) -> list[str]:
    """The ids or paths of a type that a world holds."""
    if kind.files:
        return passable(_named_by(kind.files, world))
    listed = Reader(executor, world, carried=carried).read(kind.ids, slots or {}) if kind.ids else None
    values = listed.value if listed and isinstance(listed.value, list) else []
    return passable(dict.fromkeys(as_text(value) for value in values if value is not None))


def passable(values: Iterable[str]) -> list[str]:
    """An engine may print an id that no argument can carry, with a NUL or a lone surrogate in it."""
    return [value for value in values if not re.search("[\0\ud800-\udfff]", value)]


def _named_by(glob: str, world: World) -> list[str]:
    """A glob that ends in a slash names folders, and not what is in them."""
    if glob.endswith("/"):
        return [name for name in world.matching(glob, "folder") if name.count("/") < glob.count("/")]
    return world.matching(glob, "file")
