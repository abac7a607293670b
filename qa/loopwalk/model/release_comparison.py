"""What differs between two releases that walked the same scenarios."""

from enum import Enum, auto
from typing import Literal

import attrs

from loopwalk.errors import Exit
from loopwalk.model.finding import Case
from loopwalk.model.run import Group, Run
from loopwalk.model.trace import Trace

Aspect = Literal["exit code", "result kind", "key added", "key removed", "key retyped", "value", "file"]


@attrs.frozen
class BehaviourChange:
    """One change of behaviour, shown at the first step that met it."""

    aspect: Aspect
    where: str  # a path into the answer, or a kind of file; empty for the exit code and the result kind
    old: str
    new: str
    scenario: str
    step: int  # an index into the new run's trace
    argv: tuple[str, ...]
    count: int = 1  # the calls that show it
    downstream: bool = False  # an earlier step had left other files, which may be the cause


@attrs.frozen
class NotRun:
    """A scenario that one release cannot run, or not to its end."""

    scenario: str
    side: Literal["old", "new"]
    why: str


class Presence(Enum):
    """Whether a finding of one release is in the other too."""

    BOTH = auto()
    ALONE = auto()  # the other was checked, and passed
    NOT_REACHED = auto()  # the other does not get as far
    UNSURE = auto()  # it shows too seldom


@attrs.frozen
class CrossCheck:
    of_old: dict[Case, Presence] = attrs.field(factory=dict)
    of_new: dict[Case, Presence] = attrs.field(factory=dict)
    control: tuple[Trace, ...] = ()  # a second walk of the old release, where the new one differs from it


@attrs.frozen
class Comparison:
    old: Run
    new: Run
    new_groups: tuple[Group, ...] = ()  # their findings are those of the new run
    fixed_groups: tuple[Group, ...] = ()  # of the old run
    unchanged_groups: tuple[Group, ...] = ()  # of the new run, or of the old where only a replay shows one
    unchecked_groups: tuple[Group, ...] = ()  # of one run, where nothing tells whether the other has them
    changes: dict[str, tuple[BehaviourChange, ...]] = attrs.field(factory=dict)  # by command
    not_run: tuple[NotRun, ...] = ()
    compared: int = 0  # steps that both releases took

    def run_of(self, group: Group) -> Run:
        """The run that its findings are from."""
        return self.new if any(one.group == group.id for one in self.new.findings) else self.old

    @property
    def failed(self) -> tuple[Group, ...]:
        """New violations that are not held."""
        return tuple(group for group in self.new_groups if group.example.fails)

    @property
    def differs(self) -> bool:
        return bool(self.new_groups or self.fixed_groups or self.changes)

    @property
    def verdict(self) -> Literal["passed", "failed", "inconclusive"]:
        if self.failed:
            return "failed"
        doubted = any(doubt.blocking for doubt in self.new.doubts)
        tested = self.compared and self.new.checked and self.anything_worked
        return "inconclusive" if doubted or self._interrupted or not tested else "passed"

    @property
    def anything_worked(self) -> bool:
        """Two builds that both fail to start do not differ, and were not tested either."""
        records = (record for trace in self.new.traces for record in trace.steps)
        return any(
            call.answered or (call.refused and one.step.outcome == "error")
            for one in records
            for call in one.calls
        )

    @property
    def status(self) -> Exit:
        if self._interrupted:
            return Exit.INTERRUPTED
        return {"passed": Exit.PASSED, "failed": Exit.FAILED, "inconclusive": Exit.INCONCLUSIVE}[self.verdict]

    @property
    def _interrupted(self) -> bool:
        return self.old.interrupted or self.new.interrupted
