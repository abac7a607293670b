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

from loopwalk.explore.prefix import Prefix
from loopwalk.explore.search_state import SearchState
from loopwalk.model.schedule import USUAL
from loopwalk.scenario.plan import Planned
from loopwalk.walk.script import transitions

_WALKS_AT_A_TIME = 4
_STEPS = 7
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

    def __init__(self, search: SearchState, moves: Mapping[str, Sequence[Planned]], random: Random) -> None:
        self._search_state, self._moves = search, moves
        self._prefix: Prefix = search.start(random)
        self._unsurveyed = False
        self._probes = (USUAL, *search.executor.schedule.asked_on("generated-call"))

    def call(self, random: Random, name: str) -> None:
        if step := self._search_state.generator.call(self._prefix, name, random, *self._probes):
            self._advance(self._search_state.take(self._prefix, step))

    def read(self, random: Random) -> None:
        if reads := self._search_state.generator.reads:
            self.call(random, random.choice(reads))

    def repeat(self, random: Random) -> None:
        """An old write once more."""
        may_vary = self._search_state.generator.may_vary
        old = [
            one for one in self._prefix.history if one.result and one.result.effects and may_vary(one.result)
        ]
        if old:
            step = attrs.evolve(random.choice(old[-12:]).step, probes=self._probes, provokes=None)
            self._advance(self._search_state.take(self._prefix, step))

    def move(self, random: Random, name: str) -> None:
        executor, steps = self._search_state.executor, self._moves[name]
        if (
            names := self._search_state.generator.names(self._prefix, executor.spec.moves[name], random)
        ) is not None:
            taken = list(transitions(executor, steps, names, self._prefix.position))
            prefixes = list(self._prefix.following(taken))
            if prefixes and len(prefixes) == len(taken):
                self._advance(prefixes[-1])

    def perturb(self, random: Random) -> None:
        self._search_state.perturb(
            self._prefix, random.choice(self._search_state.executor.schedule.weighted_families)
        )

    def finish(self, random: Random) -> None:
        if self._unsurveyed and (step := self._search_state.generator.survey(self._prefix, random)):
            self._search_state.take(self._prefix, step)

    def _advance(self, prefix: Prefix) -> None:
        moved = prefix.position.world.state is not self._prefix.position.world.state
        if moved and prefix.unmutated and not prefix.history[-1].fault:
            self._prefix, self._unsurveyed = prefix, True


def walk_sequences(search: SearchState, moves: Mapping[str, Sequence[Planned]], round_seed: str) -> None:
    """A few generated walks. Findings go to the field as they occur, so nothing is ever raised for one."""
    actions: list[Action] = [partial(_Walker.call, name=name) for name in _weighted_writes(search)]
    actions += [partial(_Walker.move, name=name) for name in moves]
    actions += [_Walker.repeat, _Walker.read, _Walker.perturb] * max(1, len(actions) // 10)
    # Hypothesis starts every run with its simplest choices, which must not be the same ones each time.
    Random(round_seed).shuffle(actions)

    def begin(machine: Any, pick: int) -> None:
        machine.random = Random(f"{round_seed} {pick}")
        machine.walker = _Walker(search, moves, machine.random)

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


def _weighted_writes(search: SearchState) -> list[str]:
    """A write about which more is declared has more ways to be caught out."""
    spec = search.executor.spec
    routed = {name for table in spec.tables for name in table.commands(spec)}
    weighted = []
    for name in search.generator.writes:
        weight = 1 + (2 if spec.commands[name].affects else 0) + (2 if name in routed else 0)
        weighted += [name] * weight
    return weighted
