"""Making ordinary calls and starting states from a target's declarations."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from random import Random
from typing import Any

from loopwalk.execute.executor import Executor
from loopwalk.explore.prefix import Prefix
from loopwalk.model.commands import SlotType
from loopwalk.model.result import RunResult
from loopwalk.model.schedule import RELATIONS
from loopwalk.model.step import Step
from loopwalk.model.target import Recipe
from loopwalk.perturb.ordinary_values import examples_of
from loopwalk.perturb.point import existing, passable
from loopwalk.target.grammar import Group, slots_in_options, switches_in, with_flags

_FEW_OPTIONS = 3
_OPTIONS_AT_ONCE = 2  # of more than a few; many together are mostly refused


class Generator:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._spec, grammar = executor, executor.spec, executor.grammar
        self.commands = [name for name, command in self._spec.commands.items() if command.generate]
        self.writes = [
            name for name in self.commands if self._spec.commands[name].effect not in ("read", "tidy")
        ]
        self.reads = [name for name in self.commands if name not in self.writes]
        bare = {
            (command.run, command.stdin) for command in self._spec.commands.values() if not command.options
        }
        # Each only adds options to another command, whose perturbations stand for it too.
        self.with_options = [
            name
            for name in self.commands
            if (command := self._spec.commands[name]).options
            and command.run
            and (command.run, command.stdin) in bare
        ]
        sources = {
            name for table in self._spec.tables if table.affected for name in table.commands(self._spec)
        }
        self._slot_types = {
            (name, optional): {
                slot: self._spec.type_name(name, slot)
                for slot in (*grammar.slots(name), *(grammar.slots(name, optional=True) if optional else ()))
            }
            for name in self.commands
            for optional in (False, True)
        }
        self._surveys = [name for name in self.reads if name in sources] or self.reads

    def may_vary(self, result: RunResult) -> bool:
        """A scenario may call what the target forbids us to call by ourselves."""
        return self._spec.command_of(result.command).generate

    def slot_types(self, name: str, *, optional: bool = False) -> Mapping[str, str]:
        """The type's name for each required slot of a command, and with `optional` for every slot."""
        return self._slot_types[name, optional]

    def type(self, type_name: str) -> SlotType:
        return self._spec.types.get(type_name, SlotType())

    def is_id(self, type_name: str) -> bool:
        """Its values name things in the state, so they are found and not made up."""
        kind = self.type(type_name)
        return kind.kind == "id" or kind.ids is not None or kind.files is not None

    def examples(self, type_name: str) -> list[str]:
        return passable(examples_of(self.type(type_name)))

    def names(self, prefix: Prefix) -> list[list[str]]:
        """For each declared type whose values may stand inside an expression: its examples and its ids."""
        return [
            list(dict.fromkeys((*self.examples(name), *self.values(prefix, name))))
            for name, kind in self._spec.types.items()
            if kind.kind != "expression"
        ]

    def values(self, prefix: Prefix, type_name: str) -> list[str]:
        """Those that are listed after this walk, or else the ids that it minted, or else examples."""
        kind = self.type(type_name)
        if kind.ids is not None or kind.files is not None:
            return existing(self._executor, prefix.position.world, kind)
        minted = passable(call.minted for record in prefix.history for call in record.calls if call.minted)
        return minted if kind.kind == "id" and minted else self.examples(type_name)

    def options(self, name: str, random: Random, needed: str = "") -> tuple[str, ...]:
        """Those that one call may have. One of them has the slot `needed`, if any has."""
        declared = self._spec.commands[name].options
        if len(declared) <= _FEW_OPTIONS:
            return declared
        chosen = random.sample(declared, _OPTIONS_AT_ONCE)
        if having := [option for option in declared if needed in slots_in_options([option])]:
            chosen[0] = random.choice(having)
        return tuple(option for option in declared if option in chosen)

    def step(
        self,
        name: str,
        values: Mapping[str, str],
        options: tuple[str, ...],
        switches: Iterable[Group],
        probes: tuple[str, ...],
    ) -> Step:
        call = self._executor.grammar.invocation(name, values, options)
        assert call, "a required slot has no value"
        flags = [word for switch in switches for word in switch]
        return Step(
            run=with_flags(call.argv, flags), stdin=call.stdin, cwd=call.cwd, outcome="any", probes=probes
        )

    def call(self, prefix: Prefix, name: str, random: Random, *probes: str) -> Step | None:
        """An ordinary call. None if the world has nothing for one of its required slots."""
        grammar, values, options = self._executor.grammar, {}, self.options(name, random)
        wanted = [slot for slot in slots_in_options(options) if random.random() < 0.75]
        for slot in (*grammar.slots(name), *wanted):
            if choices := self.values(prefix, self._spec.type_name(name, slot)):
                values[slot] = random.choice(choices)
        if not values.keys() >= set(grammar.slots(name)):
            return None
        switches = (switch for switch in switches_in(options) if random.random() < 0.5)
        return self.step(name, values, options, switches, probes)

    def survey(self, prefix: Prefix, random: Random) -> Step | None:
        """A read that has every declared relation checked."""
        with_slots = [name for name in self._surveys if self._executor.grammar.slots(name)]
        for names in filter(None, (with_slots, self._surveys)):
            if step := self.call(prefix, random.choice(names), random, RELATIONS):
                return step
        return None


def shapes(seeds: Mapping[str, Recipe], random: Random) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each seed as it usually is, then its variations: those with the least tried choices first."""
    yield from ((name, seed.usual) for name, seed in seeds.items())
    pending = [(name, odd) for name, seed in seeds.items() for odd in _variations(seed, random)]
    random.shuffle(pending)
    tried: Counter[str] = Counter()
    while pending:
        name, odd = max(
            pending, key=lambda variation: sum(0.3 ** tried[repr(pair)] for pair in variation[1].items())
        )
        pending.remove((name, odd))
        tried.update(map(repr, odd.items()))
        yield name, seeds[name].usual | odd


def _variations(seed: Recipe, random: Random) -> list[dict[str, Any]]:
    """Each odd choice once, and no more than three together, since one can hide what another would show."""
    pending = [(key, choice) for key, choices in seed.vary.items() for choice in choices[1:]]
    random.shuffle(pending)
    found: list[dict[str, Any]] = []
    for key, choice in pending:
        room = next((variation for variation in found if key not in variation and len(variation) < 3), None)
        if room is None:
            found.append(room := {})
        room[key] = choice
    return found
