"""The Hypothesis state machine that spends the rest of a budget on sequences.

Hypothesis only generates here. Its shrinker needs ten times the executions of ours, and it stops at the
first failure, while an exploration goes on.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any

import attrs
from hypothesis import HealthCheck, Phase, Verbosity, seed, settings, strategies
from hypothesis.errors import Flaky
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from loopwalk.explore.field import Field
from loopwalk.explore.trail import Trail
from loopwalk.scenario.plan import Planned
from loopwalk.walk.script import moments

_WALKS_AT_A_TIME = 4
_STEPS = 7
_LEAVES = ("canaries", "canaries", "spellings", "old-writes", "mixed-values", "twins", "races", "damage")
_SETTINGS = settings(
    max_examples=_WALKS_AT_A_TIME,
    stateful_step_count=_STEPS,
    phases=[Phase.generate],
    database=None,
    deadline=None,
    derandomize=False,
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
)
# Small numbers, because Hypothesis mixes constants from whatever source is loaded into larger ones.
_PICKS = strategies.integers(0, 99)

Action = Callable[["_Walker", Random], None]


class _Walker:
    """One generated walk."""

    def __init__(self, field: Field, moves: Mapping[str, Sequence[Planned]], random: Random) -> None:
        self._field, self._moves = field, moves
        self._trail: Trail = field.start(random)
        self._unsurveyed = False

    def call(self, random: Random, name: str) -> None:
        if step := self._field.generator.call(self._trail, name, random, "usual", "ids"):
            self._advance(self._field.take(self._trail, step))

    def read(self, random: Random) -> None:
        if reads := self._field.generator.reads:
            self.call(random, random.choice(reads))

    def repeat(self, random: Random) -> None:
        """An old write once more."""
        may_vary = self._field.generator.may_vary
        old = [
            one for one in self._trail.history if one.result and one.result.effects and may_vary(one.result)
        ]
        if old:
            step = attrs.evolve(random.choice(old[-12:]).step, probes=("usual", "ids"), provokes=None)
            self._advance(self._field.take(self._trail, step))

    def move(self, random: Random, name: str) -> None:
        caller, steps = self._field.caller, self._moves[name]
        if (names := self._field.generator.names(self._trail, caller.spec.moves[name], random)) is not None:
            taken = list(moments(caller, steps, names, self._trail.position))
            trails = list(self._trail.following(taken))
            if trails and len(trails) == len(taken):
                self._advance(trails[-1])

    def perturb(self, random: Random) -> None:
        self._field.perturb(self._trail, random.choice(_LEAVES))

    def finish(self, random: Random) -> None:
        if self._unsurveyed and (step := self._field.generator.survey(self._trail, random)):
            self._field.take(self._trail, step)

    def _advance(self, trail: Trail) -> None:
        moved = trail.position.world.state is not self._trail.position.world.state
        if moved and trail.sound and not trail.history[-1].fault:
            self._trail, self._unsurveyed = trail, True


def walk_sequences(field: Field, moves: Mapping[str, Sequence[Planned]], round_seed: str) -> None:
    """A few generated walks. Findings go to the field as they occur, so nothing is ever raised for one."""
    actions: list[Action] = [partial(_Walker.call, name=name) for name in _weighted_writes(field)]
    actions += [partial(_Walker.move, name=name) for name in moves]
    actions += [_Walker.repeat, _Walker.read, _Walker.perturb] * max(1, len(actions) // 10)
    # Hypothesis starts every run with its simplest choices, which must not be the same ones each time.
    Random(round_seed).shuffle(actions)

    def begin(machine: Any, pick: int) -> None:
        machine.random = Random(f"{round_seed} {pick}")
        machine.walker = _Walker(field, moves, machine.random)

    def as_rule(index: int, action: Action) -> Any:
        def act(machine: Any, pick: int) -> None:
            machine.random = Random(f"{machine.random.random()} {pick}")
            action(machine.walker, machine.random)

        act.__name__ = f"act_{index:03}"
        return rule(pick=_PICKS)(act)

    def teardown(machine: Any) -> None:
        if hasattr(machine, "walker"):
            machine.walker.finish(machine.random)

    members = {f"act_{index:03}": as_rule(index, action) for index, action in enumerate(actions)}
    members |= {"begin": initialize(pick=_PICKS)(begin), "teardown": teardown}
    machine = type("Walks", (RuleBasedStateMachine,), members)
    with suppress(Flaky):
        run_state_machine_as_test(seed(round_seed)(machine), settings=_SETTINGS)


def _weighted_writes(field: Field) -> list[str]:
    """A write about which more is declared has more ways to be caught out."""
    spec = field.caller.spec
    routed = {route.read for route in spec.routes.values()}
    weighted = []
    for name in field.generator.writes:
        weight = 1 + (2 if spec.commands[name].affects else 0) + (2 if name in routed else 0)
        weighted += [name] * weight
    return weighted
