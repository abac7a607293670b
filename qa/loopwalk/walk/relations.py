"""Reading, around one call, each relation that its target declares. Oracles say whether they hold."""

import re
from collections.abc import Iterator
from typing import Any, Literal

import attrs

from loopwalk.execute.executor import Executor, Outcome
from loopwalk.model.filters import ABSENT, as_text
from loopwalk.model.invocation import Invocation
from loopwalk.model.relations import Claim, Counter, Quantity, Route
from loopwalk.model.selectors import fill, refine, regex, select, slots_in
from loopwalk.model.step import Step
from loopwalk.model.trace import Observation, Probe
from loopwalk.state.world import World
from loopwalk.walk.driver import reading
from loopwalk.walk.quantities import observe_quantity
from loopwalk.walk.reader import Answer, Reader

_MOST_FOLLOWED = 4  # routes that are checked by a call


class Relations:
    def __init__(self, executor: Executor, step: Step, before: World, outcome: Outcome) -> None:
        self._spec, self._grammar, self._step = executor.spec, executor.grammar, step
        result = outcome.result
        self._result, self._roots = result, outcome.roots
        self._match = match = executor.grammar.match(result.invocation)
        self._slots = {**result.args, **({"minted": result.minted} if result.minted else {})}
        self._before = Reader(executor, before, None, match.carried, result.invocation, "before")
        self._after = Reader(executor, outcome.world, outcome, match.carried, result.invocation)

    @property
    def probes(self) -> list[Probe]:
        return [*self._before.probes.values(), *self._after.probes.values()]

    def observe(self) -> Iterator[Observation]:
        yield from self.claims()
        yield from self._ids()
        for name, quantity in self._spec.quantities.items():
            yield from self._quantity(name, quantity)
        for name, counter in self._spec.counters.items():
            yield from self._counter(name, counter)
        for name, route in self._spec.routes.items():
            if self._step.wants(f"routes/{name}", usually=route.read == self._result.command):
                yield from self._route(name, route)

    def claims(self) -> Iterator[Observation]:
        if self._result.ok and self._result.effect != "dry-run":
            for index, claim in enumerate(self._match.command.reads_back):
                yield from self._claim("read-back", index, claim)
            for index, claim in enumerate(self._match.command.ensures):
                yield from self._claim("ensures", index, claim)

    def _claim(
        self, kind: Literal["read-back", "ensures"], index: int, claim: Claim
    ) -> Iterator[Observation]:
        label, slots = f"{kind}/{index}", self._slots
        if not self._step.wants(label, usually=True) or (
            self._match.reshaped and (claim.given or claim.answer)
        ):
            return
        if claim.given and not select(claim.given, self._roots, slots):
            return
        expected = select(claim.answer, self._roots, slots) if claim.answer else claim.value
        if isinstance(expected, str) and not claim.answer:
            if not set(slots_in(expected)) <= slots.keys():
                return
            expected = fill(expected, slots, re.escape if claim.test == "matches" else str)
        expected = (
            True if claim.test == "absent" else refine(claim.normalize, refine(claim.convert, expected))
        )
        if expected is ABSENT or not self._after.holds(claim.guards, slots, label):
            return
        if answer := self._after.answer(claim, slots, label):
            seen = answer.reading(refine(claim.normalize, answer.select(claim.select)))
            name = f"{claim.label} {claim.select}".removesuffix(" $")
            yield Observation(kind, name, (seen,), test=claim.test, expected=expected)

    def _ids(self) -> Iterator[Observation]:
        """Only a write that did something can be blamed for acting on an id that was not there."""
        if self._result.effect != "write" or not self._result.effects:
            return
        for slot, value in self._result.args.items():
            kind, label = self._spec.type_of(self._result.command, slot), f"ids/{slot}"
            if kind.ids and self._step.wants(label, usually=value == kind.absent):
                known = self._before.read(kind.ids, self._slots, label)
                if known and isinstance(known.value, list):
                    listed = attrs.evolve(
                        known, value=[as_text(one) for one in refine(kind.canonical, known.value)]
                    )
                    yield Observation("id", slot, (listed,), expected=as_text(refine(kind.canonical, value)))

    def _affects(self, name: str) -> bool:
        affects = self._match.command.affects
        return bool(self._result.effects) and (affects is None or name in affects)

    def _quantity(self, name: str, quantity: Quantity) -> Iterator[Observation]:
        own = self._result.answered and any(
            source.read == self._result.command for source in quantity.sources
        )
        usually = own or self._affects(name)
        sources = {
            label: source
            for index, source in enumerate(quantity.sources)
            if self._step.wants(label := f"agreement/{name}/{index}", usually=usually)
            # A flag that picks the state also picks the files, in a way that no glob tells.
            and not (source.file and self._match.carried)
        }
        if sources:
            yield from observe_quantity(self._after, name, quantity, sources, self._slots)

    def _counter(self, name: str, counter: Counter) -> Iterator[Observation]:
        label, wrote = f"counters/{name}", bool(self._result.state_changes)
        usually = wrote if counter.file else counter.read == self._result.command or self._affects(name)
        if not self._step.wants(label, usually=usually) or (counter.file and self._match.carried):
            return
        if not (after := self._after.answer(counter, self._slots, label)):
            return
        scope = self._scope(counter, after)
        readings = [after.reading(after.select(counter.select))]
        look_back = wrote and (counter.file is not None or self._step.wants(label, usually=False))
        before = self._before.answer(counter, self._slots, label) if look_back else None
        if before and self._scope(counter, before) == scope:
            readings.insert(0, before.reading(before.select(counter.select)))
        yield Observation("counter", name, tuple(readings), scope)

    def _scope(self, counter: Counter, answer: Answer) -> str:
        parts = [as_text(answer.select(one) or None) for one in counter.scope]
        setting = Invocation(self._match.carried, self._result.env, cwd=self._result.cwd).shell()
        return " ".join([*filter(None, [setting, answer.place.file]), *parts])

    def _route(self, name: str, route: Route) -> Iterator[Observation]:
        label = f"routes/{name}"
        if not (answer := self._after.answer(route, self._slots, label)):
            return
        printed = answer.select(route.select)
        values = list(
            dict.fromkeys(
                as_text(one) for one in (printed if isinstance(printed, list) else [printed]) if one
            )
        )
        valid = self._valid_routes(route, label) if values else None
        for value in values[: _MOST_FOLLOWED if route.accepted_by else None]:
            resolved = select(route.resolve, answer.roots, {"value": value}) if route.resolve else value
            if route.pattern and resolved is not ABSENT:
                found = regex(route.pattern).search(as_text(resolved))
                resolved = found[1 if found.re.groups else 0] if found else ABSENT
            target = reading("resolved", refine(route.normalize, resolved), probe=label)
            if route.accepted_by in self._spec.commands and route.accepted_by and target.found:
                slots = dict.fromkeys(self._grammar.slots(route.accepted_by), as_text(target.value))
                result = self._after.call(
                    self._grammar.invocation(route.accepted_by, slots) or Invocation(()), label
                ).result
                target = attrs.evolve(target, argv=result.argv, refused=result.refused)
            yield Observation("route", name, (answer.reading(value), target), expected=valid)

    def _valid_routes(self, route: Route, label: str) -> Any:
        """None when nothing lists them."""
        allowed = None if route.allowed is None else list(route.allowed)
        if route.among and (among := self._after.read(route.among, self._slots, label)):
            if among.refused:
                return None
            if not among.found:
                return []
            allowed = among.value if isinstance(among.value, list) else [among.value]
        return None if allowed is None else refine(route.normalize, allowed)
