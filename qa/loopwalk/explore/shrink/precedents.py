"""What the small repros of related findings still contain. A new repro seldom needs anything else."""

from collections.abc import Hashable, Set
from typing import NamedTuple

from loopwalk.explore.findings import Counterexample

_CONSULTED = 2  # repros for the group, and as many for each command
_KEPT_CHANCE = 0.5
# How much less likely a part is to be needed if the precedents do without it.
_WITH_GROUP, _WITH_COMMAND_ALONE = 0.08, 0.4


class Precedent(NamedTuple):
    """With no related repro, it changes no chance."""

    sorts: Set[Hashable] = frozenset()
    discount: float = 1

    def adjust(self, sort: Hashable, chance: float) -> float:
        return max(chance, _KEPT_CHANCE) if sort in self.sorts else chance * self.discount


class _Kept(NamedTuple):
    group: str
    commands: Set[str]
    sorts: Set[Hashable]


class Precedents:
    def __init__(self) -> None:
        self._kept: dict[str, _Kept] = {}  # by the repro's name

    def add(self, example: Counterexample, sorts: Set[Hashable]) -> None:
        self._kept[example.name] = _Kept(example.finding.group, _commands(example), sorts)

    def of(self, example: Counterexample) -> Precedent:
        """Its group tells what the defect needs, and its commands what the calls need."""
        others = [kept for name, kept in list(self._kept.items()) if name != example.name]
        others.sort(key=lambda kept: len(kept.sorts))
        related = [kept for kept in others if kept.group == example.finding.group][:_CONSULTED]
        discount = _WITH_GROUP if related else _WITH_COMMAND_ALONE
        for command in _commands(example):
            related += [kept for kept in others if command in kept.commands][:_CONSULTED]
        sorts = {sort for kept in related for sort in kept.sorts}
        return Precedent(sorts, discount) if related else Precedent()


def _commands(example: Counterexample) -> Set[str]:
    return {call.command for call in example.history[-1].calls}
