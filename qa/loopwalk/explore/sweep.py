"""The first part of an exploration: every command, value class, mutation and project shape, once."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import product, zip_longest
from random import Random
from typing import Any

import attrs

from loopwalk.explore.generate import shapes
from loopwalk.explore.prefix import Prefix
from loopwalk.explore.search_state import SearchState
from loopwalk.model.filters import as_text
from loopwalk.model.schedule import USUAL, Family
from loopwalk.model.step import Step
from loopwalk.scenario.plan import Planned, Scenario
from loopwalk.walk.driver import WalkState
from loopwalk.walk.script import transitions

Task = Callable[[], object]

_TRIES = 4
_DELAY = 12  # in the units of a family's priority


def in_turn(many: Iterable[Task], few: Iterable[Task], *, ratio: int) -> Iterator[Task]:
    """One of `few` after every `ratio` of `many`, until both are used up."""
    turns = zip_longest(*[iter(many)] * ratio, few)
    return (task for turn in turns for task in turn if task)


class Sweep:
    def __init__(self, search: SearchState, seed: int) -> None:
        self._search_state, self._executor, self._seed = search, search.executor, seed
        self._empty = Prefix(WalkState(search.executor.start))
        self._families = list(search.executor.schedule.families.values())
        self._scripts: dict[str, list[Prefix]] = {}
        generator = search.generator
        self._names = [
            name for name in (*generator.writes, *generator.reads) if name not in generator.with_options
        ]
        self._done: set[tuple[str, str]] = set()

    def walk_script(self, scenario: Scenario) -> None:
        """With no probes: its points are wanted as places to start from."""
        prefixes = self._scripts.setdefault(scenario.name, [])
        for prefix in self._empty.following(transitions(self._executor, scenario.steps, scenario.file.vars)):
            prefixes.append(prefix)
            self._search_state.record(prefix.history)

    def collect_starts(self, setup: Sequence[Planned]) -> None:
        """Called once the scripts have ended, in whatever order."""
        taken = list(transitions(self._executor, setup, {}))
        if taken and taken[-1].blocked:
            raise taken[-1].blocked
        if prepared := list(self._empty.following(taken)):
            self._empty = prepared[-1]
        self._scripts = dict(sorted(self._scripts.items()))
        prefixes = [prefix for prefixes in self._scripts.values() for prefix in prefixes if prefix.unmutated]
        # Only where the engine has just been called, since between two edits a project may be half written.
        called = {prefix.position.world.state: prefix for prefix in prefixes if prefix.history[-1].calls}
        self._search_state.scripted += called.values() or [self._empty]

    def replay(self, steps: Sequence[Planned]) -> None:
        prefix = Prefix(WalkState(self._executor.start))
        for transition in transitions(self._executor, steps, {}):
            if transition.record.skipped:
                return
            prefix = prefix.after(self._executor, transition)
            if transition.record.step.probes:
                self._search_state.reached(prefix)
            if prefix.history[-1].fault:
                return
        if prefix.history and not prefix.history[-1].step.probes:  # some oracles need no probe
            self._search_state.record(prefix.history)
        # No walk goes on from an edge-case value, since a later step could not tell that it met one.
        if prefix.unmutated and not any(planned.step.probes or planned.inputs for planned in steps):
            self._search_state.novel.append(prefix)

    def early(self) -> Iterator[Task]:
        """The families that find the most for each call. The rest share their calls with the sequences."""
        return self._commands([family for family in self._families if family.is_early])

    def with_early_share(self) -> Iterator[Task]:
        """Command by command, the commonest first. What the share does not reach is left to `later`."""
        families, uses = [family for family in self._families if family.has_early_share], self._uses()
        writes = [name for name in self._search_state.generator.writes if name in self._names]
        pairs = product(sorted(writes, key=lambda name: -uses[name]), families)
        return (partial(self._perturb_once, *pair) for pair in pairs)

    def _uses(self) -> Counter[str]:
        """By command, the scenarios that call it."""
        return Counter(
            name
            for prefixes in self._scripts.values()
            for name in {call.command for prefix in prefixes for call in prefix.history[-1].calls}
        )

    def _commands(self, families: Sequence[Family]) -> Iterator[Task]:
        """A command that several scenarios call is in common use, and gets each family sooner."""
        uses = self._uses()
        pairs = [(name, family) for family in families for name in self._names]
        pairs.sort(key=lambda pair: pair[1].priority + _DELAY * (uses[pair[0]] < min(2, len(self._scripts))))
        return (partial(self._perturb_once, *pair) for pair in pairs)

    def _perturb_once(self, name: str, family: Family) -> None:
        if (name, family.name) not in self._done:
            self._perturb(name, family)
        self._done.add((name, family.name))

    def untried(self) -> Iterator[str]:
        """Each family, with each command that the budget ended before."""
        for family in self._families:
            yield from (
                f"{family.name} on {name}" for name in self._names if (name, family.name) not in self._done
            )

    def later(self) -> Iterator[Task]:
        """The first of the later families gets two turns in three."""
        first, *others = [
            [*self._commands([family])] for family in self._families if not family.is_early
        ] or [[]]
        names = self._search_state.generator.with_options
        others.append([partial(self._working_call, name, 0) for name in names])
        others.append([partial(self._again_at_the_end, name) for name in self._search_state.generator.writes])
        mixed = [task for turn in zip_longest(*others) for task in turn if task]
        return in_turn(first, mixed, ratio=2)

    def _again_at_the_end(self, name: str) -> None:
        """A write late in its shortest scenario, with all that the later commands have set and stored."""
        search, calls = self._search_state, self._scripted(name)
        if not calls:
            return
        prefixes = min((known for known in self._scripts.values() if {*known} & {*calls}), key=len)
        last = next(prefix for prefix in reversed(prefixes) if prefix in calls)
        needed = [
            change.path for change in last.history[-1].calls[0].effects if change.before and change.after
        ]
        ends = (end for end in reversed(prefixes) if end.unmutated and end.history[-1].calls)
        end = next((end for end in ends if all(path in end.position.world.entries for path in needed)), last)
        taken = search.take(end, attrs.evolve(last.history[-1].step, probes=(USUAL,)))
        if (result := taken.history[-1].result) and result.ok and result.effects:
            for family in (family for family in self._families if family.is_early and family.weight):
                search.perturb(taken, family)

    def shapes(self, seeds: dict[str, Sequence[Planned]]) -> Iterator[Task]:
        for index, (name, names) in enumerate(shapes(self._executor.spec.seeds, Random(self._seed))):
            yield partial(self._shape, seeds[name], names, Random(f"{self._seed} shape {index}"))

    def _shape(self, steps: Sequence[Planned], names: dict[str, Any], random: Random) -> None:
        prefixes = list(
            self._empty.following(transitions(self._executor, steps, names, self._empty.position))
        )
        if prefixes and prefixes[-1].unmutated:
            self._search_state.shaped.append(prefixes[-1])
            if survey := self._search_state.generator.survey(prefixes[-1], random):
                self._search_state.take(prefixes[-1], survey)

    def _perturb(self, name: str, family: Family) -> None:
        if family.at_last_call:
            if prefixes := sorted(self._scripted(name), key=lambda prefix: len(prefix.history)):
                self._search_state.perturb(prefixes[-1], family)
            return
        # A command that fails may work once the others have made what it needs, so it gets a second attempt.
        for attempt in range(1 if family is self._families[0] else 2):
            if prefix := self._executor.memoized(
                ("working call", name, attempt), partial(self._working_call, name, attempt)
            ):
                self._search_state.perturb(prefix, family)
                return

    def _working_call(self, name: str, attempt: int) -> Prefix | None:
        """A call of this command that works, with its usual probes."""
        random, search, best = Random(f"{self._seed} {name} {attempt}"), self._search_state, None
        for prefix, step in self._candidates(name, random):
            taken = search.take(
                prefix, attrs.evolve(step, probes=(USUAL, *self._executor.schedule.asked_on("first-call")))
            )
            if (result := taken.history[-1].result) and result.ok:
                best = taken
                if result.effects or name in search.generator.reads or result.effect == "dry-run":
                    break
        return best

    def _scripted(self, name: str) -> list[Prefix]:
        """Where a scenario has just called this command, and it worked."""

        def fits(prefix: Prefix) -> bool:
            result = prefix.history[-1].result
            if not (result and result.ok and result.declared and result.command == name):
                return False
            return (
                prefix.before_last.unmutated and not self._executor.grammar.match(result.invocation).reshaped
            )

        return [prefix for prefixes in self._scripts.values() for prefix in prefixes if fits(prefix)]

    def _candidates(self, name: str, random: Random) -> Iterator[tuple[Prefix, Step]]:
        if prefixes := sorted(self._scripted(name), key=self._richness):
            yield prefixes[-1].before_last, prefixes[-1].history[-1].step
        starts = [*self._search_state.scripted, *self._search_state.novel]
        fullest = sorted(starts, key=lambda prefix: (-len(prefix.position.world.files), -len(prefix.history)))
        for _ in range(_TRIES):
            prefix = random.choice(fullest[: max(3, len(fullest) // 2)])
            if step := self._search_state.generator.call(prefix, name, random):
                yield prefix, step

    def _richness(self, prefix: Prefix) -> tuple[bool, bool, int, int, int]:
        """A call that does something, on the usual state, with the most arguments and the most to show."""
        [result] = prefix.history[-1].calls
        usual = not self._executor.grammar.match(result.invocation).carried
        return bool(result.effects), usual, len(result.args), len(result.effects), len(as_text(result.value))
