"""What the workers of one exploration share: where to start, what was covered, and what was found."""

import threading
from collections.abc import Hashable, Sequence
from random import Random

from loopwalk.explore.budget import Allowance
from loopwalk.explore.generate import Generator
from loopwalk.explore.haul import Haul
from loopwalk.explore.trail import Trail
from loopwalk.judge.judge import Judge
from loopwalk.model.result import RunResult
from loopwalk.model.step import Step
from loopwalk.model.trace import StepRecord
from loopwalk.perturb.families import FAMILIES
from loopwalk.perturb.site import Site
from loopwalk.runner.events import Busy, Listener
from loopwalk.text import counted
from loopwalk.walk.caller import Caller

_MAX_STARTS = 2000
_MAX_HISTORY = 400
_RACE_ROUNDS = 2  # an exploration races each command many times


class Field:
    def __init__(
        self, caller: Caller, judge: Judge, haul: Haul, allowance: Allowance, listen: Listener
    ) -> None:
        self.caller, self.haul, self.allowance = caller, haul, allowance
        self.generator = Generator(caller)
        self.actions = 0
        self.succeeded: set[str] = set()
        self.wrote: set[str] = set()  # those that succeeded as writes, and not only as dry runs
        self.tried: set[str] = set()  # value classes and mutations
        self.scripted: list[Trail] = []
        self.shaped: list[Trail] = []
        self.novel: list[Trail] = []
        self._judge, self._listen = judge, listen
        self._muted: set[Hashable] = set()
        self._shapes: set[Hashable] = set()
        self._lock = threading.Lock()

    def start(self, random: Random) -> Trail:
        """A generated project, a scripted point, or a walk that showed something new, a third each."""
        return random.choice(random.choice([one for one in (self.shaped, self.scripted, self.novel) if one]))

    def take(self, trail: Trail, step: Step) -> Trail:
        return self.reached(trail.then(self.caller, step))

    def reached(self, trail: Trail) -> Trail:
        self.note(trail.history)
        record = trail.history[-1]
        with self._lock:
            shapes = set(map(_shape, record.calls)) - self._shapes
            self._shapes |= shapes
        room = len(self.novel) < _MAX_STARTS and len(trail.history) < _MAX_HISTORY
        if shapes and room and record.result and record.result.ok and record.changed_state and trail.sound:
            self.novel.append(trail)
        return trail

    def perturb(self, trail: Trail, family: str) -> None:
        """Side walks are leaves: no walk goes on from an awkward value or a race."""
        result = trail.last.record.result if trail.last else None
        if trail.last is None or result is None or not self.generator.may_vary(result):
            return
        site = Site(self.caller, self._judge, trail.history, trail.last, self._muted, _RACE_ROUNDS)
        for branch in FAMILIES[family](site):
            self.note([*trail.history[:-1], *branch.steps], len(branch.steps))

    def note(self, history: Sequence[StepRecord], count: int = 1) -> None:
        self.actions += count
        for record in history[len(history) - count :]:
            self.succeeded.update(call.command for call in record.calls if call.ok and call.declared)
            self.wrote.update(call.command for call in record.calls if call.acknowledged and call.declared)
            self.tried.update(f"mutation {one.id}" for one in record.mutated)
            self.tried.update(f"value {name}" for name in record.awkward)
        calls = self.caller.meter.calls
        self.haul.judge(history, count, calls)
        violations = len(self.haul.violations)
        self.allowance.keep_back(violations, len(self.haul.further))
        covered = len(self.succeeded.intersection(self.generator.commands))
        commands = f"{covered}/{len(self.generator.commands)} commands"
        self._listen(
            Busy(f"{self.allowance.rate:.1f}/s · {commands} · {counted(violations, 'group')}", calls)
        )


def _shape(result: RunResult) -> Hashable:
    """What a call did, with no values but its yes-or-no answers."""
    fields = result.value.items() if isinstance(result.value, dict) else ()
    keys = frozenset((key, value if isinstance(value, bool) else bool(value)) for key, value in fields)
    return result.command, result.kind, keys, frozenset((one.file_kind, one.how) for one in result.effects)
