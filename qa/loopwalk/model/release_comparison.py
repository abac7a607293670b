"""What differs between two releases that walked the same scenarios."""

from typing import Literal

import attrs

from loopwalk.documents.convert import optional
from loopwalk.errors import Exit
from loopwalk.model.invocation import Invocation
from loopwalk.model.run import Group, Run, Totals

Aspect = Literal[
    "removed", "exit code", "result kind", "key added", "key removed", "key retyped", "value", "file"
]


@attrs.frozen
class BehaviourChange:
    """One change of behaviour, shown at the first step that has it."""

    aspect: Aspect
    where: str  # a path into the answer, or a kind of file; empty for the exit code and the result kind
    old: str
    new: str
    scenario: str
    step: int  # an index into the new run's trace
    argv: tuple[str, ...]
    count: int = 1  # the calls that show it
    downstream: bool = False  # an earlier step had left other files, which may be the cause
    env: dict[str, str] = attrs.field(factory=dict, metadata={"sparse": True})  # of the call, as `argv` is
    stdin: str | None = optional(None)
    cwd: str | None = optional(None)
    diff: str = optional("")  # from the old release's file to the new one's
    causes: tuple[str, ...] = optional(())  # an id for each way in which it showed
    also: tuple[str, ...] = optional(())  # other commands that have it
    repro: str | None = optional(None)  # for one that no scenario shows: the path of its shortest walk
    accepted: str = optional("")  # why it is intended

    @property
    def id(self) -> str:
        return self.causes[0] if self.causes else ""

    @property
    def invocation(self) -> Invocation:
        return Invocation(self.argv, self.env, self.stdin, self.cwd)


@attrs.frozen
class NotRun:
    """A scenario that one release cannot run, or not to its end."""

    scenario: str
    side: Literal["old", "new"]
    why: str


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
    untried: tuple[str, ...] = ()  # checks of one release against the other that the budget left out
    undecided: int = 0  # the groups among those that would fail the comparison if they were new
    checking: Totals = attrs.field(factory=Totals)  # what those checks cost
    going_back: tuple[Group, ...] = ()  # smells of the old run, on files that the new release wrote
    handovers: int | None = None  # the points at which the new release took over; None with --no-upgrade
    walks: int = 0  # generated ones that both releases took
    unfinished: str = ""  # what else the budget left out that a pass needs
    unconfirmed: int = 0  # differences that the budget left no calls to confirm
    fail_on_change: bool = False

    @property
    def groups(self) -> dict[str, tuple[Group, ...]]:
        """The lists, under the names that reports give them."""
        return {
            "new": self.new_groups,
            "fixed": self.fixed_groups,
            "unchanged": self.unchanged_groups,
            "unchecked": self.unchecked_groups,
            "going_back": self.going_back,
        }

    def run_of(self, group: Group) -> Run:
        """The run that its findings are from."""
        return self.new if any(finding.group == group.id for finding in self.new.findings) else self.old

    @property
    def failed(self) -> tuple[Group, ...]:
        """New violations that are not held."""
        return tuple(group for group in self.new_groups if group.example.fails)

    @property
    def unaccepted(self) -> list[BehaviourChange]:
        return [change for changes in self.changes.values() for change in changes if not change.accepted]

    @property
    def differs(self) -> bool:
        return bool(self.new_groups or self.fixed_groups or self.changes or self.going_back)

    @property
    def verdict(self) -> Literal["passed", "failed", "inconclusive"]:
        if self.failed or (self.fail_on_change and self.unaccepted):
            return "failed"
        blocked = self.old_is_broken or any(doubt.blocking for doubt in self.new.doubts)
        tested = self.compared and self.new.checked and self.anything_worked and not self.unexplored
        return "inconclusive" if blocked or self.cut_short or self.interrupted or not tested else "passed"

    @property
    def cut_short(self) -> bool:
        """The budget left out something that a pass needs."""
        undecided = self.undecided or (self.fail_on_change and self.unconfirmed)
        return bool(self.old.steps_left or self.new.steps_left or undecided or self.unfinished)

    @property
    def unexplored(self) -> str:
        """Why --explore tested nothing, if it did not."""
        return self.new.exploration.untested if self.new.exploration else ""

    @property
    def anything_worked(self) -> bool:
        """Two builds that both fail to start do not differ, and were not tested either."""
        records = (record for trace in self.new.traces for record in trace.steps)
        return any(
            call.answered or (call.refused and record.step.outcome == "error")
            for record in records
            for call in record.calls
        )

    @property
    def old_is_broken(self) -> bool:
        """Every call crashed, which leaves nothing to compare with."""
        calls = (call for trace in self.old.traces for record in trace.steps for call in record.calls)
        return bool(self.compared) and all(call.broke_down for call in calls)

    @property
    def status(self) -> Exit:
        if self.interrupted:
            return Exit.INTERRUPTED
        return {"passed": Exit.PASSED, "failed": Exit.FAILED, "inconclusive": Exit.INCONCLUSIVE}[self.verdict]

    @property
    def interrupted(self) -> bool:
        return self.old.interrupted or self.new.interrupted


Outcome = Run | Comparison  # what a report is made from
