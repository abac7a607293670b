"""Making ordinary calls and moves from a target's declarations."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any

from loopwalk.execute.executor import Executor
from loopwalk.explore.prefix import Prefix
from loopwalk.model.commands import SlotType
from loopwalk.model.result import RunResult
from loopwalk.model.schedule import RELATIONS
from loopwalk.model.step import Step
from loopwalk.model.target import Recipe
from loopwalk.perturb.point import existing
from loopwalk.target.grammar import with_flags

_ORDINARY = {
    "text": ("Sow the beans", "Water the beds"),
    "name": ("beans", "peas", "kale"),
    "id": ("1", "2"),
    "number": ("1", "2"),
    "json": ('{"crop":"beans"}',),
}


class Generator:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._spec = executor, executor.spec
        self.commands = [name for name, command in self._spec.commands.items() if command.generate]
        self.writes = [
            name for name in self.commands if self._spec.commands[name].effect not in ("read", "tidy")
        ]
        self.reads = [name for name in self.commands if name not in self.writes]
        sources = {
            name for table in self._spec.tables if table.affected for name in table.commands(self._spec)
        }
        self._surveys = [name for name in self.reads if name in sources] or self.reads

    def may_vary(self, result: RunResult) -> bool:
        """A scenario may call what the target forbids us to call by ourselves."""
        return self._spec.command_of(result.command).generate

    def call(self, prefix: Prefix, name: str, random: Random, *probes: str) -> Step | None:
        """None if the world has nothing for one of its slots."""
        grammar, values = self._executor.grammar, {}
        wanted = [slot for slot in grammar.slots(name, optional=True) if random.random() < 0.75]
        for slot in (*grammar.slots(name), *wanted):
            if choices := self._values(prefix, self._spec.type_name(name, slot), random):
                values[slot] = random.choice(choices)
        if (call := grammar.invocation(name, values)) is None:
            return None
        switches = [word for switch in grammar.switches(name) if random.random() < 0.5 for word in switch]
        return Step(run=with_flags(call.argv, switches), stdin=call.stdin, outcome="any", probes=probes)

    def survey(self, prefix: Prefix, random: Random) -> Step | None:
        """A read that has every declared relation checked."""
        with_slots = [name for name in self._surveys if self._executor.grammar.slots(name)]
        for names in filter(None, (with_slots, self._surveys)):
            if step := self.call(prefix, random.choice(names), random, RELATIONS):
                return step
        return None

    def names(self, prefix: Prefix, recipe: Recipe, random: Random) -> dict[str, Any] | None:
        """Values for the templates of a move."""
        names = {name: random.choice(choices) for name, choices in recipe.vary.items() if choices}
        for name, kind in recipe.slots.items():
            if not (choices := self._values(prefix, kind, random)):
                return None
            names[name] = random.choice(choices)
        return names

    def _values(self, prefix: Prefix, type_name: str, random: Random) -> Sequence[str]:
        kind = self._spec.types.get(type_name, SlotType())
        if kind.ids is None and kind.files is None:
            minted = [call.minted for record in prefix.history for call in record.calls if call.minted]
            if kind.kind == "id" and minted:
                return minted
            return kind.examples or _ORDINARY.get(kind.kind, ())
        # Now and then an id from earlier in the walk, which may be gone by now.
        used = [
            value
            for record in prefix.history
            for call in record.calls
            for slot, value in call.args.items()
            if call.ok and self._spec.type_name(call.command, slot) == type_name
        ]
        if used and random.random() < 0.25:
            return used[-4:]
        return existing(self._executor, prefix.position.world, kind)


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
