"""What the workers of one exploration share: where to start, what was covered, and what was found."""

import threading
from collections.abc import Hashable, Sequence
from random import Random

from loopwalk.execute.budget import BudgetTracker
from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import Memo
from loopwalk.explore.budget import calls_to_shrink
from loopwalk.explore.findings import FindingStore
from loopwalk.explore.generate import Generator
from loopwalk.explore.prefix import Prefix
from loopwalk.judge.coverage import Counts
from loopwalk.judge.judge import Judge
from loopwalk.model.result import RunResult
from loopwalk.model.schedule import Family
from loopwalk.model.step import Step
from loopwalk.model.trace import StepRecord
from loopwalk.perturb.plan import branches_of
from loopwalk.perturb.point import PerturbationPoint
from loopwalk.runner.events import Busy, Listener
from loopwalk.text import counted

_MAX_STARTS = 2000
_MAX_HISTORY = 400
_REMEMBERED_STEPS = 5000


class SearchState:
    def __init__(
        self, executor: Executor, judge: Judge, store: FindingStore, tracker: BudgetTracker, listen: Listener
    ) -> None:
        self.executor, self.store, self.tracker = executor, store, tracker
        self.generator = Generator(executor)
        self.actions, self.counts = 0, Counts(executor.spec)
        self.walks: list[Sequence[StepRecord]] | None = None  # all that were made, if they are wanted
        self.succeeded: set[str] = set()
        self.wrote: set[str] = set()  # those that succeeded as writes, and not only as dry runs
        self.tried: set[str] = set()  # value classes, mutations, and options that were accepted
        self.scripted: list[Prefix] = []
        self.shaped: list[Prefix] = []
        self.novel: list[Prefix] = []
        self._judge, self._listen = judge, listen
        self._muted: set[Hashable] = set()
        self._shapes: set[Hashable] = set()
        self._taken = Memo(_REMEMBERED_STEPS)
        self._lock = threading.Lock()

    def start(self, random: Random) -> Prefix:
        """A generated project, a scripted point, or a walk that showed something new, a third each."""
        return random.choice(
            random.choice([starts for starts in (self.shaped, self.scripted, self.novel) if starts])
        )

    def take(self, prefix: Prefix, step: Step) -> Prefix:
        """On a small tool most generated steps were taken before, and those are not judged again."""
        return self._taken.get((prefix, repr(step)), lambda: self.reached(prefix.then(self.executor, step)))[
            0
        ]

    def reached(self, prefix: Prefix) -> Prefix:
        self.record(prefix.history)
        record = prefix.history[-1]
        with self._lock:
            shapes = set(map(_shape, record.calls)) - self._shapes
            self._shapes |= shapes
        room = len(self.novel) < _MAX_STARTS and len(prefix.history) < _MAX_HISTORY
        if (
            shapes
            and room
            and record.result
            and record.result.ok
            and record.changed_state
            and prefix.unmutated
        ):
            self.novel.append(prefix)
        return prefix

    def perturb(self, prefix: Prefix, family: Family) -> None:
        """Branches off the last call. No walk goes on from a branch, such as an edge-case value or a race."""
        result = prefix.last.record.result if prefix.last else None
        if prefix.last is None or result is None or not self.generator.may_vary(result):
            return
        point = PerturbationPoint(
            self.executor, self._judge, prefix.history, prefix.last, self._muted, is_search=True
        )
        for branch in branches_of(family, point):
            self.record([*prefix.history[:-1], *branch.steps], len(branch.steps))

    def record(self, history: Sequence[StepRecord], count: int = 1) -> None:
        self.actions += count
        if self.walks is not None:
            self.walks.append(history)
        for record in history[len(history) - count :]:
            self.succeeded.update(call.command for call in record.calls if call.ok and call.declared)
            self.wrote.update(call.command for call in record.calls if call.acknowledged and call.declared)
            self.tried.update(f"mutation {mutation.id}" for mutation in record.mutated)
            self.tried.update(name for call in record.calls if call.ok for name in self._options_in(call))
            self.tried.update(f"value {name}" for name in record.awkward)
        calls = self.executor.counter.calls
        findings = self.store.judge(history, count, calls)
        with self._lock:
            self.counts.add(history, len(history) - count, findings)
        violations = self.store.violations
        self.tracker.reserve(calls_to_shrink((found.lines for found in violations), len(self.store.further)))
        covered = len(self.succeeded.intersection(self.generator.commands))
        commands = f"{covered}/{len(self.generator.commands)} commands"
        self._listen(
            Busy(f"{self.tracker.rate:.1f}/s · {commands} · {counted(len(violations), 'group')}", calls)
        )

    def _options_in(self, call: RunResult) -> list[str]:
        return [
            option_name(call.command, words) for words in self.executor.grammar.match(call.invocation).options
        ]


def option_name(command: str, words: Sequence[str]) -> str:
    return f"option {words[0]} of {command}"


def _shape(result: RunResult) -> Hashable:
    """What a call did, with no values but its yes-or-no answers."""
    fields = result.value.items() if isinstance(result.value, dict) else ()
    keys = frozenset((key, value if isinstance(value, bool) else bool(value)) for key, value in fields)
    return (
        result.command,
        result.kind,
        keys,
        frozenset((effect.file_kind, effect.how) for effect in result.effects),
    )
