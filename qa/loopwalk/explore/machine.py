"""The Hypothesis state machine that spends the rest of a budget on sequences of calls.

Hypothesis only generates here. Its shrinker needs ten times the executions of ours, and it stops at the
first failure, while an exploration goes on. So findings go to the SearchState, and no rule raises for one.

It runs as a fuzz target, on bytes from our seed. Hypothesis's own runner keeps a tree of all draws and parses
the loaded source files for constants, which costs more than the calls of a fast engine.
"""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from random import Random
from typing import Any, NamedTuple, TypeVar

import attrs
from hypothesis import Verbosity, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    consumes,
    get_state_machine_test,
    initialize,
    multiple,
    precondition,
    rule,
)

from loopwalk.explore.prefix import Prefix
from loopwalk.explore.search_state import SearchState
from loopwalk.explore.strategies import expressions_like, one_in, values_like
from loopwalk.model.result import RunResult
from loopwalk.model.schedule import USUAL, Family
from loopwalk.model.step import Step
from loopwalk.scenario.plan import Planned
from loopwalk.target.grammar import slots_in_options, switches_in
from loopwalk.walk.script import transitions

_WALKS = 4  # in a round
_STEPS = 8  # in a walk, with the choice of its start
_BYTES = 2048  # for the draws of a walk, which needs about a hundred
_WRITES, _READS, _MOVES = 6, 2, 2  # drawn for a walk; with few of them, each meets the others' effects
_IDS_AT_EACH_END = 6  # of a long listing
_OLD_WRITES = 12
_SETTINGS = settings(stateful_step_count=_STEPS, database=None, verbosity=Verbosity.quiet)

T = TypeVar("T")


class _Id(NamedTuple):
    """A value that names something in the state: an id or a path."""

    type: str
    value: str


def _needing(choices: Callable[[Any], object]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def has_choices(walk: Any) -> bool:  # Hypothesis would parse the source of a lambda
        return bool(choices(walk))

    return precondition(has_choices)


class Walk(RuleBasedStateMachine):
    """One generated walk.

    The bundle has the ids that the walk has met. One is live while its type's listing shows it, and then
    stale. A stale id is consumed by the one call that tries it.
    """

    ids: Bundle[_Id] = Bundle("ids")

    def __init__(self, search: SearchState, moves: Mapping[str, Sequence[Planned]], random: Random) -> None:
        super().__init__()
        self._search, self._generator, self._spec = search, search.generator, search.executor.spec
        self._move_steps, self._random = moves, random
        self._probes = (USUAL, *search.executor.schedule.asked_on("generated-call"))
        self._bundled: list[_Id] = []  # preconditions cannot look into a bundle
        self._live: set[_Id] = set()
        self._usable: set[str] = set()  # the types that have a value now
        self._subjects: list[_Id] = []  # what the last write made or was given
        self._moved = self._perturbed = False

    @initialize(target=ids)
    def start(self) -> Any:
        self._prefix = self._search.start(self._random)
        self._writes = _some(self._random, _weighted_writes(self._search), _WRITES)
        self._reads = _some(self._random, self._generator.reads, _READS)
        self._moves = _some(self._random, list(self._move_steps), _MOVES)
        types = [
            *(
                name
                for command in (*self._writes, *self._reads)
                for name in self._generator.slot_types(command, optional=True).values()
            ),
            *(name for move in self._moves for name in self._spec.moves[move].slots.values()),
        ]
        self._id_types = {
            name: self._live_ids(name) for name in dict.fromkeys(types) if self._generator.is_id(name)
        }
        self._given_types = {
            name for name in types if name not in self._id_types and self._generator.examples(name)
        }
        used = [found for record in self._prefix.history for found in self._ids_in(record.calls)]
        self._subjects = used[-1:]
        return self._bundle(used[-4:])

    # What each rule chooses among.

    def _ready_writes(self) -> list[str]:
        return self._ready(self._writes)

    def _ready_reads(self) -> list[str]:
        return self._ready(self._reads)

    def _ready_moves(self) -> list[str]:
        return [
            name for name in self._moves if self._usable.issuperset(self._spec.moves[name].slots.values())
        ]

    def _writes_on_live(self) -> list[str]:
        return self._taking(self._writes, self._live)

    def _writes_on_subjects(self) -> list[str]:
        return self._taking(self._writes, self._subjects)

    def _commands_on_stale(self) -> list[str]:
        return self._taking((*self._writes, *self._reads), self._stale())

    def _old_writes(self) -> list[Step]:
        return [
            record.step
            for record in self._prefix.history
            if record.result and record.result.effects and self._generator.may_vary(record.result)
        ][-_OLD_WRITES:]

    def _families(self) -> list[Family]:
        """Once, and only at a step of this walk, since a family can cost more calls than all the steps."""
        return self._search.executor.schedule.weighted_families if self._moved and not self._perturbed else []

    def _may_perturb(self) -> bool:
        """Also where nothing can be called, since Hypothesis needs some rule that is allowed."""
        return bool(self._families()) or not (self._ready_writes() or self._ready_reads())

    @_needing(_ready_writes)
    @rule(target=ids, data=st.data())
    def write(self, data: st.DataObject) -> Any:
        return self._write(self._call(data, _pick(data, self._ready_writes())))

    @_needing(_writes_on_live)
    @rule(target=ids, data=st.data())
    def change(self, data: st.DataObject) -> Any:
        return self._write(self._call(data, _pick(data, self._writes_on_live())))

    @_needing(_writes_on_subjects)
    @rule(target=ids, data=st.data())
    def change_same(self, data: st.DataObject) -> Any:
        """Most defects that need a history need several writes on one thing."""
        name = _pick(data, self._writes_on_subjects())
        return self._write(self._call(data, name, _pick(data, self._fitting(name, self._subjects))))

    @_needing(_commands_on_stale)
    @rule(target=ids, data=st.data())
    def use_stale(self, data: st.DataObject) -> Any:
        name = _pick(data, self._commands_on_stale())
        stale = data.draw(consumes(self.ids).filter(self._fitting(name, self._stale()).__contains__))
        self._bundled.remove(stale)
        return self._write(self._call(data, name, stale))

    @_needing(_old_writes)
    @rule(target=ids, data=st.data())
    def repeat(self, data: st.DataObject) -> Any:
        return self._write(attrs.evolve(_pick(data, self._old_writes()), probes=self._probes, provokes=None))

    @_needing(_ready_reads)
    @rule(target=ids, data=st.data())
    def read(self, data: st.DataObject) -> Any:
        step = self._call(data, _pick(data, self._ready_reads()))
        return self._advance(self._search.take(self._prefix, step))

    @_needing(_ready_moves)
    @rule(target=ids, data=st.data())
    def move(self, data: st.DataObject) -> Any:
        name = _pick(data, self._ready_moves())
        recipe = self._spec.moves[name]
        names = {key: _pick(data, choices) for key, choices in recipe.vary.items() if choices}
        names |= {key: data.draw(self._values(type_name)) for key, type_name in recipe.slots.items()}
        taken = list(transitions(self._search.executor, self._move_steps[name], names, self._prefix.position))
        prefixes = list(self._prefix.following(taken))
        return self._advance(prefixes[-1]) if prefixes and len(prefixes) == len(taken) else multiple()

    @_needing(_may_perturb)
    @rule(data=st.data())
    def perturb(self, data: st.DataObject) -> None:
        if families := self._families():
            self._perturbed = True
            self._search.perturb(self._prefix, _pick(data, families))

    def teardown(self) -> None:
        """Checks every relation on the final state. Nothing can be drawn here."""
        if self._moved and (step := self._generator.survey(self._prefix, self._random)):
            self._search.take(self._prefix, step)

    def _call(self, data: st.DataObject, name: str, subject: _Id | None = None) -> Step:
        """`subject` fills the first slot of its type."""
        required, types = self._generator.slot_types(name), self._generator.slot_types(name, optional=True)
        filled = next((slot for slot, kind in types.items() if subject and subject.type == kind), "")
        options = self._generator.options(name, self._random, "" if filled in required else filled)
        offered, values = slots_in_options(options), {}
        for slot, type_name in types.items():
            if subject and slot == filled:
                values[slot] = subject.value
            elif slot in required or (
                slot in offered and type_name in self._usable and not data.draw(one_in(4))
            ):
                values[slot] = data.draw(self._values(type_name))
        switches = [switch for switch in switches_in(options) if data.draw(st.booleans())]
        return self._generator.step(name, values, options, switches, self._probes)

    def _values(self, type_name: str) -> st.SearchStrategy[str]:
        if type_name in self._id_types:
            return self._id_types[type_name]
        kind, examples = self._generator.type(type_name), tuple(self._generator.examples(type_name))
        if kind.kind == "expression":
            return expressions_like(examples, self._generator.names(self._prefix), kind.pattern)
        return values_like(kind.kind, examples, kind.pattern)

    def _live_ids(self, type_name: str) -> st.SearchStrategy[str]:
        live = self.ids.filter(lambda known: known.type == type_name and known in self._live)
        return live.map(lambda known: known.value)

    def _write(self, step: Step) -> Any:
        live, prefix = self._live, self._search.take(self._prefix, step)
        new = self._advance(prefix)
        made = sorted(self._live - live)
        subjects = [
            known for known in (*made, *self._ids_in(prefix.history[-1].calls)) if known in self._live
        ]
        self._subjects = subjects or self._subjects
        return new

    def _advance(self, prefix: Prefix) -> Any:
        moved = prefix.position.world.state is not self._prefix.position.world.state
        if not moved or not prefix.unmutated or prefix.history[-1].fault:
            return multiple()
        self._prefix, self._moved = prefix, True
        return self._bundle()

    def _bundle(self, used: Iterable[_Id] = ()) -> Any:
        """Lists the live ids again, and gives those that the bundle lacks."""
        met, self._live = list(used), set()
        for name in self._id_types:
            listed = [_Id(name, value) for value in self._generator.values(self._prefix, name)]
            self._live.update(listed)
            met += [*listed[:_IDS_AT_EACH_END], *listed[-_IDS_AT_EACH_END:]]
        self._usable = self._given_types | {known.type for known in self._live}
        new = [known for known in dict.fromkeys(met) if known not in self._bundled]
        self._bundled += new
        self._subjects = [known for known in self._subjects if known in self._live]
        return multiple(*new)

    def _ids_in(self, calls: Iterable[RunResult]) -> list[_Id]:
        given = (
            _Id(self._spec.type_name(call.command, slot), value)
            for call in calls
            if call.ok
            for slot, value in call.args.items()
        )
        return [known for known in given if known.type in self._id_types]

    def _stale(self) -> list[_Id]:
        return [known for known in self._bundled if known not in self._live]

    def _ready(self, commands: Iterable[str]) -> list[str]:
        """The commands that have a value for every required slot."""
        return [
            name for name in commands if self._usable.issuperset(self._generator.slot_types(name).values())
        ]

    def _taking(self, commands: Sequence[str], ids: Collection[_Id]) -> list[str]:
        """The commands that can be called with one of these ids."""
        able = {name for name in set(commands) if ids and self._fitting(name, ids)}
        return [name for name in commands if name in able]

    def _fitting(self, name: str, ids: Iterable[_Id]) -> list[_Id]:
        """The ids that fit a slot of this command, if its other required slots have values."""
        missing = [kind for kind in self._generator.slot_types(name).values() if kind not in self._usable]
        types = self._generator.slot_types(name, optional=True).values()
        return [known for known in ids if known.type in types and missing in ([], [known.type])]


class _Walker(threading.local):
    """One for each thread, since Hypothesis takes longer to set up a test than to run it."""

    new_walk: Callable[[], Walk]

    @cached_property
    def fuzz(self) -> Callable[[bytes], object]:
        def new_walk() -> Walk:
            return self.new_walk()

        test: Any = get_state_machine_test(new_walk, settings=_SETTINGS)  # type: ignore[arg-type]  # any factory will do
        return test.hypothesis.fuzz_one_input  # type: ignore[no-any-return]


_walker = _Walker()


def walk_sequences(search: SearchState, moves: Mapping[str, Sequence[Planned]], round_seed: str) -> None:
    """One round of a few walks."""
    random = Random(round_seed)
    _walker.new_walk = partial(Walk, search, moves, random)
    for _ in range(_WALKS):
        _walker.fuzz(random.randbytes(_BYTES))


def _pick(data: st.DataObject, choices: Sequence[T]) -> T:
    """By index, since `sampled_from` would hash and keep whole walks."""
    return choices[data.draw(_indexes(len(choices))) if len(choices) > 1 else 0]


@cache
def _indexes(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


def _some(random: Random, names: Sequence[str], count: int) -> list[str]:
    return random.choices(names, k=count) if names else []


def _weighted_writes(search: SearchState) -> list[str]:
    """A write about which more is declared has more ways to fail a check."""
    spec = search.executor.spec
    in_tables = {name for table in spec.tables for name in table.commands(spec)}
    weighted = []
    for name in search.generator.writes:
        weight = 1 + (2 if spec.commands[name].affects else 0) + (2 if name in in_tables else 0)
        weighted += [name] * weight
    return weighted
