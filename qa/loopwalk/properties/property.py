"""A property: its declaration, the experiments that test it, and the oracles that judge them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import attrs

from loopwalk.judge.oracle import Oracle
from loopwalk.model.schedule import Family, Occasion, ProbeKind
from loopwalk.model.tables import Table
from loopwalk.model.trace import Branch
from loopwalk.perturb.point import PerturbationPoint
from loopwalk.walk.experiment import Experiment


class Learnt(NamedTuple):
    """A key for init to write into target.toml. Lists that several commands give for one key are joined."""

    table: tuple[str, ...]
    key: str
    value: list[str]
    why: str


Learner = Callable[[PerturbationPoint], Iterable[Learnt]]


@attrs.frozen
class Property:
    id: str
    oracles: tuple[Oracle, ...]
    probes: tuple[ProbeKind, ...] = ()
    families: tuple[Family, ...] = ()
    declares: Table[Any] | None = None
    learns: Learner | None = None  # init calls it on a working call of each command

    @property
    def parts(self) -> tuple[Oracle | ProbeKind | Family, ...]:
        return (*self.oracles, *self.probes, *self.families)


def probe(
    label: str,
    *,
    usual: bool = True,
    asked_on: tuple[Occasion, ...] = (),
    races: bool = False,
    deterministic: bool = True,
    is_input: bool = False,
    only_on_change: bool = False,
) -> Callable[[Callable[[Experiment], None]], ProbeKind]:
    return lambda collect: ProbeKind(
        label, collect, usual, asked_on, races, deterministic, is_input, only_on_change
    )


def family(
    name: str,
    *,
    priority: int = 100,
    weight: int = 0,
    deterministic: bool = True,
    in_order: bool = False,
    at_last_call: bool = False,
    has_early_share: bool = False,
) -> Callable[[Callable[[PerturbationPoint], Iterable[Branch]]], Family]:
    return lambda branches: Family(
        name, branches, priority, weight, deterministic, in_order, at_last_call, has_early_share
    )
