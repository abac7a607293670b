"""The Hypothesis state machine that spends the rest of a budget on sequences of calls.

Hypothesis only generates here. Its shrinker needs ten times the executions of ours, and it stops at the
first failure, while an exploration goes on. So findings go to the SearchState, and no rule raises for one.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from random import Random
from typing import Any, NamedTuple, TypeVar

import attrs
from hypothesis import HealthCheck, Phase, Verbosity, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import Flaky, FlakyFailure, Unsatisfiable
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    consumes,
    initialize,
    multiple,
    precondition,
    rule,
    run_state_machine_as_test,
)

from loopwalk.explore.prefix import Prefix
from loopwalk.explore.search_state import SearchState
from loopwalk.explore.strategies import one_in, values_like
from loopwalk.model.result import RunResult
from loopwalk.model.schedule import USUAL, Family
from loopwalk.model.step import Step
from loopwalk.scenario.plan import Planned
from loopwalk.walk.script import transitions

_WALKS = 5  # in a round; the first is Hypothesis's simplest, which costs few calls
_STEPS = 8  # in a walk, with the choice of its start
_STARTS = 32  # that a round chooses among
_MOST_CHOICES = 100  # for one draw; strategies.py says why
_WRITES, _READS, _MOVES = 6, 2, 2  # drawn for a walk; with few of them, each meets the others' effects
_IDS_AT_EACH_END = 6  # of a long listing
_OLD_WRITES = 12
_SETTINGS = settings(
    max_examples=_WALKS,
    stateful_step_count=_STEPS,
    phases=[Phase.generate],
    backend="hypothesis",
    database=None,
    deadline=None,
    derandomize=False,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
)

T = TypeVar("T")


class _Id(NamedTuple):
    """A value that names something in the state: an id or a path."""

    type: str
    value: str


@attrs.frozen
class _Round:
    """What the walks of a round choose among. It is fixed, since the same draws must make the same walk."""

    starts: Sequence[Prefix]
    writes: Sequence[str]
    reads: Sequence[str]
    moves: Sequence[str]
    families: Sequence[Family]


class Walk(RuleBasedStateMachine):
    """One generated walk.

    The bundle has the ids that the walk has met. One is live while its type's listing shows it, and then
    stale. A stale id is consumed by the one call that tries it.
    """

    ids: Bundle[_Id] = Bundle("ids")

    def __init__(
        self,
        search: SearchState,
        moves: Mapping[str, Sequence[Planned]],
        choices: _Round,
        random: Random,
    ) -> None:
        super().__init__()
        self._search, self._generator, self._spec = search, search.generator, search.executor.spec
        self._move_steps, self._round, self._random = moves, choices, random
        self._probes = (USUAL, *search.executor.schedule.asked_on("generated-call"))
        self._bundled: list[_Id] = []  # preconditions cannot look into a bundle
        self._live: set[_Id] = set()
        self._subjects: list[_Id] = []  # what the last write made or was given
        self._moved = self._perturbed = False

    @initialize(target=ids, data=st.data())
    def start(self, data: st.DataObject) -> Any:
        self._prefix = _pick(data, self._round.starts)
        self._writes = _some(data, self._round.writes, _WRITES)
        self._reads = _some(data, self._round.reads, _READS)
        self._moves = _some(data, self._round.moves, _MOVES)
        types = [
            *(
                name
                for command in (*self._writes, *self._reads)
                for name in self._generator.slot_types(command, optional=True).values()
            ),
            *(name for move in self._moves for name in self._spec.moves[move].slots.values()),
        ]
        self._id_types = [name for name in dict.fromkeys(types) if self._generator.is_id(name)]
        used = [found for record in self._prefix.history for found in self._ids_in(record.calls)]
        self._subjects = used[-1:]
        return self._bundle(used[-4:])

    @precondition(lambda self: self._ready(self._writes))
    @rule(target=ids, data=st.data())
    def write(self, data: st.DataObject) -> Any:
        return self._write(self._call(data, _pick(data, self._ready(self._writes))))

    @precondition(lambda self: self._writes_on(self._live))
    @rule(target=ids, data=st.data())
    def change(self, data: st.DataObject) -> Any:
        return self._write(self._call(data, _pick(data, self._writes_on(self._live))))

    @precondition(lambda self: self._writes_on(self._subjects))
    @rule(target=ids, data=st.data())
    def change_same(self, data: st.DataObject) -> Any:
        """Most defects that need a history need several writes on one thing."""
        name = _pick(data, self._writes_on(self._subjects))
        return self._write(self._call(data, name, _pick(data, self._fitting(name, self._subjects))))

    @precondition(lambda self: self._taking((*self._writes, *self._reads), self._stale()))
    @rule(target=ids, data=st.data())
    def use_stale(self, data: st.DataObject) -> Any:
        name = _pick(data, self._taking((*self._writes, *self._reads), self._stale()))
        stale = data.draw(consumes(self.ids).filter(self._fitting(name, self._stale()).__contains__))
        self._bundled.remove(stale)
        return self._write(self._call(data, name, stale))

    @precondition(lambda self: self._old_writes())
    @rule(target=ids, data=st.data())
    def repeat(self, data: st.DataObject) -> Any:
        return self._write(attrs.evolve(_pick(data, self._old_writes()), probes=self._probes, provokes=None))

    @precondition(lambda self: self._ready(self._reads))
    @rule(target=ids, data=st.data())
    def read(self, data: st.DataObject) -> Any:
        step = self._call(data, _pick(data, self._ready(self._reads)))
        return self._advance(self._search.take(self._prefix, step))

    @precondition(lambda self: self._ready_moves())
    @rule(target=ids, data=st.data())
    def move(self, data: st.DataObject) -> Any:
        name = _pick(data, self._ready_moves())
        recipe = self._spec.moves[name]
        names = {key: _pick(data, choices) for key, choices in recipe.vary.items() if choices}
        names |= {key: data.draw(self._values(type_name)) for key, type_name in recipe.slots.items()}
        taken = list(transitions(self._search.executor, self._move_steps[name], names, self._prefix.position))
        prefixes = list(self._prefix.following(taken))
        return self._advance(prefixes[-1]) if prefixes and len(prefixes) == len(taken) else multiple()

    # Hypothesis needs one rule that is always allowed.
    @rule(data=st.data())
    def perturb(self, data: st.DataObject) -> None:
        """Once, and only at a step of this walk, since a family can cost more calls than all the steps."""
        if self._moved and not self._perturbed and self._round.families:
            self._perturbed = True
            self._search.perturb(self._prefix, _pick(data, self._round.families))

    def teardown(self) -> None:
        """Checks every relation on the final state. Nothing can be drawn here."""
        if self._moved and (step := self._generator.survey(self._prefix, self._random)):
            self._search.take(self._prefix, step)

    def _call(self, data: st.DataObject, name: str, subject: _Id | None = None) -> Step:
        """`subject` fills the first slot of its type."""
        required, values = self._generator.slot_types(name), {}
        for slot, type_name in self._generator.slot_types(name, optional=True).items():
            if subject and subject.type == type_name:
                values[slot], subject = subject.value, None
            elif slot in required or (self._has_values(type_name) and not data.draw(one_in(4))):
                values[slot] = data.draw(self._values(type_name))
        switches = [
            switch for switch in self._search.executor.grammar.switches(name) if data.draw(st.booleans())
        ]
        return self._generator.step(name, values, switches, self._probes)

    def _values(self, type_name: str) -> st.SearchStrategy[str]:
        if type_name in self._id_types:
            live = self.ids.filter(lambda known: known.type == type_name and known in self._live)
            return live.map(lambda known: known.value)
        return values_like(self._generator.type(type_name).kind, tuple(self._generator.examples(type_name)))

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

    def _has_values(self, type_name: str) -> bool:
        if type_name in self._id_types:
            return any(known.type == type_name for known in self._live)
        return bool(self._generator.examples(type_name))

    def _ready(self, commands: Iterable[str]) -> list[str]:
        """The commands that have a value for every required slot."""
        return [
            name for name in commands if all(map(self._has_values, self._generator.slot_types(name).values()))
        ]

    def _ready_moves(self) -> list[str]:
        return [
            name for name in self._moves if all(map(self._has_values, self._spec.moves[name].slots.values()))
        ]

    def _writes_on(self, ids: Collection[_Id]) -> list[str]:
        return self._taking(self._writes, ids)

    def _taking(self, commands: Iterable[str], ids: Collection[_Id]) -> list[str]:
        """The commands that can be called with one of these ids."""
        return [name for name in commands if self._fitting(name, ids)]

    def _fitting(self, name: str, ids: Iterable[_Id]) -> list[_Id]:
        """The ids that fit a slot of this command, if its other required slots have values."""
        missing = [kind for kind in self._generator.slot_types(name).values() if not self._has_values(kind)]
        types = self._generator.slot_types(name, optional=True).values()
        return [known for known in ids if known.type in types and missing in ([], [known.type])]

    def _old_writes(self) -> list[Step]:
        return [
            record.step
            for record in self._prefix.history
            if record.result and record.result.effects and self._generator.may_vary(record.result)
        ][-_OLD_WRITES:]


def walk_sequences(search: SearchState, moves: Mapping[str, Sequence[Planned]], round_seed: str) -> None:
    """One round of a few walks."""
    random = Random(round_seed)

    def shuffled(options: Sequence[T]) -> list[T]:
        """Hypothesis starts each round with the first of every choice, which must not always be the same."""
        return random.sample(options, min(len(options), _MOST_CHOICES))

    choices = _Round(
        starts=[search.start(random) for _ in range(_STARTS)],
        writes=shuffled(_weighted_writes(search)),
        reads=shuffled(search.generator.reads),
        moves=shuffled(list(moves)),
        families=shuffled(search.executor.schedule.weighted_families),
    )

    @seed(round_seed)
    def new_walk() -> Walk:
        return Walk(search, moves, choices, random)

    try:
        run_state_machine_as_test(new_walk, settings=_SETTINGS)  # type: ignore[arg-type]  # any factory will do
    except FlakyFailure as flaky:
        raise flaky.exceptions[0] from None  # an error of ours, which Hypothesis ran again and did not see
    except (Flaky, Unsatisfiable):
        return  # the engine answered the same calls in another way, or no rule applied


def _pick(data: st.DataObject, choices: Sequence[T]) -> T:
    """By index, since `sampled_from` would hash and keep whole walks."""
    return choices[data.draw(_indexes(len(choices)))]


@cache
def _indexes(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


def _some(data: st.DataObject, names: Sequence[str], count: int) -> list[str]:
    return [_pick(data, names) for _ in range(count if names else 0)]


def _weighted_writes(search: SearchState) -> list[str]:
    """A write about which more is declared has more ways to fail a check."""
    spec = search.executor.spec
    in_tables = {name for table in spec.tables for name in table.commands(spec)}
    weighted = []
    for name in search.generator.writes:
        weight = 1 + (2 if spec.commands[name].affects else 0) + (2 if name in in_tables else 0)
        weighted += [name] * weight
    return weighted
