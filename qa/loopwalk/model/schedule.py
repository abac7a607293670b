"""When the experiments of the properties are made. The core reads this, and knows no property by name."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import attrs

from loopwalk.errors import InputError, suggest
from loopwalk.model.trace import Branch

USUAL, RELATIONS = "usual", "relations"  # in a step's `probes`, each stands for several
EVERY_FAMILY = "*"
_EARLY = 50

Occasion = Literal["relations", "first-call", "edge-value", "generated-call", "migration"]


@attrs.frozen
class ProbeKind:
    """An experiment around one step. `label` is what a step's `probes` and an objection's `needs` call it."""

    label: str
    collect: Callable[[Any], None]  # takes an Experiment
    usual: bool = True  # a step that names no probes gets it
    asked_on: tuple[Occasion, ...] = ()
    races: bool = False  # it is for `parallel` steps, and not for `run` steps
    deterministic: bool = True
    is_input: bool = False  # what it shows is a case of its own, for holds and comparisons
    only_on_change: bool = False  # a mended engine may give it nothing to do


@attrs.frozen
class Family:
    """A way to perturb a step, which --perturb and explore try for each command."""

    name: str
    branches: Callable[[Any], Iterable[Branch]]  # takes a PerturbationPoint
    priority: int = 100  # lower runs sooner
    weight: int = 0  # how often a generated walk picks it
    deterministic: bool = True
    in_order: bool = False  # what it finds at one step is not tried at the next
    at_last_call: bool = False  # of each command, and not at the call that shows the most
    has_early_share: bool = False  # explore sets a share of its budget aside for such families, at the start

    @property
    def is_early(self) -> bool:
        """Explore tries it on every command before it generates walks."""
        return self.priority < _EARLY


@attrs.frozen
class Schedule:
    probes: Mapping[str, ProbeKind] = attrs.field(factory=dict)
    families: Mapping[str, Family] = attrs.field(factory=dict)  # in order of priority

    @property
    def labels(self) -> list[str]:
        return [USUAL, RELATIONS, *self.probes]

    @property
    def weighted_families(self) -> list[Family]:
        return [family for family in self.families.values() for _ in range(family.weight)]

    def asked_on(self, occasion: Occasion) -> tuple[str, ...]:
        return tuple(label for label, kind in self.probes.items() if occasion in kind.asked_on)

    def kinds(self, labels: Iterable[str]) -> list[ProbeKind]:
        heads = (label.partition("/")[0] for label in labels)
        return [self.probes[head] for head in heads if head in self.probes]

    def is_deterministic(self, labels: Iterable[str]) -> bool:
        return all(kind.deterministic for kind in self.kinds(labels))

    def families_named(self, names: Iterable[str]) -> list[Family]:
        """Raises InputError for a name that no property has."""
        wanted = set(names)
        for name in sorted(wanted - {EVERY_FAMILY, *self.families}):
            raise InputError(f"--only: unknown family {name!r}; {suggest(name, self.families)}")
        return [family for family in self.families.values() if wanted & {EVERY_FAMILY, family.name}]
