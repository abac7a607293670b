"""The first part of an exploration: every command, value class, mutation and project shape, once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from random import Random
from typing import Any

import attrs

from loopwalk.explore.field import Field
from loopwalk.explore.generate import shapes
from loopwalk.explore.trail import Trail
from loopwalk.model.filters import as_text
from loopwalk.model.step import Step
from loopwalk.scenario.plan import Planned, Scenario
from loopwalk.walk.driver import Position
from loopwalk.walk.script import moments

Task = Callable[[], object]

# The first find the most for each call. The rest share their calls with the sequences.
FIRST = ("canaries", "old-writes", "spellings", "mixed-values", "twins")
LATER = ("values", "races", "kills", "clones", "relations", "damage", "other-twins")
_TRIES = 4


def in_turn(many: Iterable[Task], few: Iterable[Task], *, ratio: int) -> Iterator[Task]:
    """One of `few` after every `ratio` of `many`, until both are used up."""
    turns = zip_longest(*[iter(many)] * ratio, few)
    return (task for turn in turns for task in turn if task)


class Breadth:
    def __init__(self, field: Field, seed: int) -> None:
        self._field, self._caller, self._seed = field, field.caller, seed
        self._empty = Trail(Position(field.caller.start))
        self._scripts: dict[str, list[Trail]] = {}

    def walk_script(self, scenario: Scenario) -> None:
        """With no probes: its points are wanted as places to start from."""
        trails = self._scripts.setdefault(scenario.name, [])
        for trail in self._empty.following(moments(self._caller, scenario.steps, scenario.file.vars)):
            trails.append(trail)
            self._field.note(trail.history)

    def settle(self, setup: Sequence[Planned]) -> None:
        """Called once the scripts have ended, in whatever order."""
        if prepared := list(self._empty.following(moments(self._caller, setup, {}))):
            self._empty = prepared[-1]
        self._scripts = dict(sorted(self._scripts.items()))
        trails = [trail for trails in self._scripts.values() for trail in trails if trail.sound]
        # Only where the engine has just been called, since between two edits a project may be half written.
        called = {trail.position.world.state: trail for trail in trails if trail.history[-1].calls}
        self._field.scripted += called.values() or [self._empty]

    def replay(self, steps: Sequence[Planned]) -> None:
        trail = Trail(Position(self._caller.start))
        for moment in moments(self._caller, steps, {}):
            if moment.record.skipped:
                return
            trail = trail.after(self._caller, moment)
            if moment.record.step.probes:
                self._field.reached(trail)
            if trail.history[-1].fault:
                return
        if trail.sound and not any(planned.step.probes for planned in steps):
            self._field.novel.append(trail)

    def commands(self, families: Sequence[str]) -> Iterator[Task]:
        generator = self._field.generator
        for family in families:
            yield from (
                partial(self._perturb, name, family) for name in (*generator.writes, *generator.reads)
            )

    def later(self) -> Iterator[Task]:
        """Awkward values get two turns in three."""
        values, *others = ([*self.commands([family])] for family in LATER)
        mixed = [task for turn in zip_longest(*others) for task in turn if task]
        return in_turn(values, mixed, ratio=2)

    def shapes(self, seeds: dict[str, Sequence[Planned]]) -> Iterator[Task]:
        for index, (name, names) in enumerate(shapes(self._caller.spec.seeds, Random(self._seed))):
            yield partial(self._shape, seeds[name], names, Random(f"{self._seed} shape {index}"))

    def _shape(self, steps: Sequence[Planned], names: dict[str, Any], random: Random) -> None:
        trails = list(self._empty.following(moments(self._caller, steps, names, self._empty.position)))
        if trails and trails[-1].sound:
            self._field.shaped.append(trails[-1])
            if survey := self._field.generator.survey(trails[-1], random):
                self._field.take(trails[-1], survey)

    def _perturb(self, name: str, family: str) -> None:
        if family == "old-writes":
            if trails := sorted(self._scripted(name), key=lambda one: len(one.history)):
                self._field.perturb(trails[-1], family)
            return
        # A command that fails may work once the others have made what it needs, so it gets a second chance.
        for chance in range(1 if family == FIRST[0] else 2):
            if trail := self._caller.once(("site", name, chance), partial(self._site, name, chance)):
                self._field.perturb(trail, family)
                return

    def _site(self, name: str, chance: int) -> Trail | None:
        """A call of this command that works, with its usual probes."""
        random, field, best = Random(f"{self._seed} {name} {chance}"), self._field, None
        for trail, step in self._candidates(name, random):
            taken = field.take(trail, attrs.evolve(step, probes=("usual", "again")))
            if (result := taken.history[-1].result) and result.ok:
                best = taken
                if result.effects or name in field.generator.reads or result.effect == "dry-run":
                    break
        return best

    def _scripted(self, name: str) -> list[Trail]:
        """Where a scenario has just called this command, and it worked."""

        def fits(trail: Trail) -> bool:
            result = trail.history[-1].result
            if not (result and result.ok and result.declared and result.command == name):
                return False
            return trail.before_last.sound and not self._caller.grammar.match(result.argv).reshaped

        return [trail for trails in self._scripts.values() for trail in trails if fits(trail)]

    def _candidates(self, name: str, random: Random) -> Iterator[tuple[Trail, Step]]:
        if trails := sorted(self._scripted(name), key=self._richness):
            yield trails[-1].before_last, trails[-1].history[-1].step
        starts = [*self._field.scripted, *self._field.novel]
        fullest = sorted(starts, key=lambda trail: (-len(trail.position.world.files), -len(trail.history)))
        for _ in range(_TRIES):
            trail = random.choice(fullest[: max(3, len(fullest) // 2)])
            if step := self._field.generator.call(trail, name, random):
                yield trail, step

    def _richness(self, trail: Trail) -> tuple[bool, bool, int, int, int]:
        """A call that does something, on the usual state, with the most arguments and the most to show."""
        [result] = trail.history[-1].calls
        usual = not self._caller.grammar.match(result.argv).carried
        return bool(result.effects), usual, len(result.args), len(result.effects), len(as_text(result.value))
