"""Taking the steps of one walk again, on another release or on other files, with the ids given there."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import attrs

from loopwalk.errors import HarnessError
from loopwalk.execute.executor import Executor
from loopwalk.judge.captures import without_checks
from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import ABSENT, as_text
from loopwalk.model.invocation import Invocation
from loopwalk.model.references import DISTINCT_LENGTH
from loopwalk.model.selectors import select
from loopwalk.model.step import Step
from loopwalk.model.trace import StepRecord
from loopwalk.walk.driver import Transition, WalkState, advance

Swaps = Mapping[str, str]  # each id of the first walk, with the one in its place

_WITH_IDS = (
    "run",
    "exec",
    "stdin",
    "cwd",
    "write",
    "append",
    "text",
    "edit",
    "old",
    "new",
    "delete",
    "mkdir",
)


@attrs.frozen(eq=False)
class Follower:
    executor: Executor
    position: WalkState
    swaps: Swaps = attrs.field(factory=dict)
    taken: tuple[Transition, ...] = ()

    @classmethod
    def at_start(cls, executor: Executor) -> "Follower":
        return cls(executor, WalkState(executor.start))

    @property
    def last(self) -> Transition:
        return self.taken[-1]

    def then(self, record: StepRecord) -> "Follower | None":
        """None if the step cannot be taken here. Nor is a race taken, since either call may win it."""
        if record.step.parallel is not None or record.fault or record.skipped:
            return None
        swaps = {**self.swaps, **self._listed(record)}
        transition = advance(self.executor, self.position, swapped(without_checks(record.step), swaps))
        if transition.record.fault:
            return None
        for captured in (captured for captured in record.captured if not captured.read):
            minted = transition.record.result and transition.record.result.minted
            own = (minted or ABSENT) if captured.how == "minted" else transition.select(captured.selector)
            swaps |= paired(captured.value, own)
        transition = attrs.evolve(transition, record=attrs.evolve(transition.record, awkward=record.awkward))
        return Follower(self.executor, transition.after, swaps, (*self.taken, transition))

    def through(self, records: Iterable[StepRecord]) -> "Follower | None":
        follower: Follower | None = self
        for record in records:
            follower = follower and follower.then(record)
        return follower

    def _listed(self, record: StepRecord) -> dict[str, str]:
        swaps: dict[str, str] = {}
        for captured in (captured for captured in record.captured if captured.read):
            with suppress(HarnessError):
                roots = self.executor.call(self.position.world, Invocation(captured.read)).roots
                own = select(captured.selector, roots)
                if isinstance(own, list) and len(own) == len(captured.value):
                    swaps |= paired(
                        [id for id in captured.value if id not in own and as_text(id) not in self.swaps],
                        [id for id in own if id not in captured.value and id not in self.swaps.values()],
                    )
        return swaps


def paired(first: Any, second: Any) -> dict[str, str]:
    """The values that differ at the same place of two answers."""
    others = dict(leaves(second)) if second is not ABSENT else {}
    pairs = ((as_text(leaf), as_text(others[path])) for path, leaf in leaves(first) if path in others)
    return {one: other for one, other in pairs if one != other and one.strip()}


def swapped(step: Step, swaps: Swaps) -> Step:
    """A short id counts only as a whole argument."""
    if not swaps:
        return step
    long = sorted((text for text in swaps if len(text) >= DISTINCT_LENGTH), key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, long)) or "(?!)")

    def changed(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(swaps.get(word) or changed(word) for word in value)
        return value and pattern.sub(lambda found: swaps[found[0]], value)

    return attrs.evolve(step, **{key: changed(getattr(step, key)) for key in _WITH_IDS})
