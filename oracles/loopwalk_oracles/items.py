"""What one write stored, and the calls of other commands that are about it."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import NamedTuple

import attrs

from loopwalk import Invocation, RunResult, as_text
from loopwalk.properties import (
    TRACER,
    Called,
    Experiment,
    PerturbationPoint,
    SlotType,
    Snapshot,
    Step,
    TargetSpec,
    day_of,
    examples_of,
    on_day,
    slots_of,
    spans_in,
    traced,
    tracer,
)

FREE = ("text", "name", "key-value")  # the kinds of slot that take a tracer
_DAY = timedelta(1)


class Item(NamedTuple):
    result: RunResult
    start: Snapshot
    end: Snapshot
    values: dict[str, str]  # by slot
    own: tuple[str, ...]  # those values that nothing else in the state has

    @classmethod
    def of(
        cls, experiment: Experiment, called: Called | None = None, start: Snapshot | None = None
    ) -> "Item":
        """By default, the step's."""
        result, end = (called or experiment.call).result, (called or experiment.call).end
        values = experiment.values_in(result.invocation)
        odd = experiment.step.step.plain if called is None else {}
        own = tuple(value for slot, value in values.items() if TRACER.search(value) or slot in odd)
        return cls(result, start or experiment.before, end, values, own)

    @property
    def words(self) -> list[str]:
        """Its tracers."""
        return list(dict.fromkeys(TRACER.findall(" ".join(self.values.values()))))


class Bound(NamedTuple):
    call: Invocation
    named: dict[str, str]  # the slots that were filled from the item
    is_own: bool  # one of those names this item alone


def retraced(value: str, *key: object) -> str:
    """With other tracers in place of its own."""
    return TRACER.sub(lambda old: traced(old[0], (0, len(old[0])), old[0].lower(), *key), value)


def with_tracer(kind: SlotType, value: str, *key: object) -> str | None:
    """The value with one word made a tracer. None for a slot that takes no new word."""
    if kind.kind not in FREE or kind.ids or kind.files:
        return None
    spans = spans_in(value)[:: -1 if kind.kind == "key-value" else 1]
    return next(filter(kind.fits, (traced(value, span, *key) for span in spans)), None)


def stores(result: RunResult | None) -> bool:
    return bool(result and result.acknowledged and result.effects)


def traced_step(
    point: PerturbationPoint, *probes: str, values: Mapping[str, str] | None = None
) -> Step | None:
    """The write with a tracer in each slot that takes one. None if no slot does."""

    def works(chosen: Mapping[str, str]) -> bool:
        call = point.with_values({**(values or {}), **chosen})
        return stores(point.walk("tracers", [point.step(call=call)]).steps[0].result)

    if not stores(point.result):
        return None
    name = point.result.command
    fresh = {
        slot: new
        for slot, value in {**point.values, **(values or {})}.items()
        if (new := with_tracer(point.spec.type_of(name, slot), value, name, slot))
    }
    if len(fresh) > 1 and not works(fresh):  # some name what must exist
        kept: dict[str, str] = {}
        for slot in reversed(fresh):
            kept |= {slot: fresh[slot]} if works({**kept, slot: fresh[slot]}) else {}
        fresh = kept
    if not fresh or not works(fresh):
        return None
    return point.step(*probes, call=point.with_values({**(values or {}), **fresh}))


def second(
    experiment: Experiment, label: str, item: Item, start: Snapshot, key: str = "second"
) -> Item | None:
    """The same write with other tracers."""
    values = {slot: retraced(value, key) for slot, value in item.values.items()}
    called = experiment.run(start, experiment.with_values(item.result.invocation, values), label)
    return Item.of(experiment, called, start) if stores(called.result) else None


def commands(spec: TargetSpec, *effects: str) -> list[str]:
    """Those that may be generated. One that only adds options to another is left out."""
    first: dict[object, str] = {}
    for name, command in spec.commands.items():
        if command.generate and command.effect in effects:
            first.setdefault((command.run or name, command.stdin), name)
    return list(first.values())


def options_of(spec: TargetSpec, name: str) -> list[tuple[str, str]]:
    """Each with the command that declares it: this one, or one that only adds options to it."""
    own = spec.command_of(name)
    return [
        (other, option)
        for other, command in spec.commands.items()
        if command.generate and (command.run or other, command.stdin) == (own.run or name, own.stdin)
        for option in command.options
    ]


def bind(
    experiment: Experiment, label: str, item: Item, command: str, *, fresh: bool = False
) -> Bound | None:
    """A call that is about the item as far as its slots allow. With `fresh`, its free slots get tracers."""
    spec, slots = experiment.spec, slots_of(experiment.spec, command)
    kinds = {slot: spec.type_of(command, slot) for slot in slots}
    named: dict[str, str] = {}
    new_ids: list[str] = []
    for slot in sorted(slots, key=lambda slot: kinds[slot].kind == "text"):
        is_free_text = fresh and named and kinds[slot].kind == "text"
        choices = () if is_free_text else _naming(experiment, label, item, command, slot, new_ids)
        if (value := next((value for value in choices if value not in named.values()), None)) is not None:
            named[slot] = value
    values = _around_its_days(item, kinds) if spec.commands[command].effect != "write" else {}
    named = {slot: value for slot, value in named.items() if slot not in values}
    for slot in (slot for slot in slots if slot not in named and slot not in values):
        usual = [
            value for value in _usual(experiment, label, item, kinds[slot]) if value not in named.values()
        ]
        if not usual:
            return None
        values[slot] = (fresh and with_tracer(kinds[slot], usual[0], "later", command, slot)) or usual[0]
    if (call := experiment.invocation(command, named | values, item.end)) is None:
        return None
    call = attrs.evolve(call, env=item.result.env, cwd=item.result.cwd or call.cwd)
    return Bound(call, named, any(value in (*item.own, *new_ids) for value in named.values()))


def follow(
    experiment: Experiment, label: str, item: Item, command: str, start: Snapshot, *, own: bool = True
) -> Called | None:
    """Another write, made on the item. With `own`, it must name this item alone."""
    tried = []
    for fresh in (True, False):
        bound = bind(experiment, label, item, command, fresh=fresh)
        if bound and (bound.is_own if own else bound.named) and bound.call not in tried:
            tried.append(bound.call)
            if stores((called := experiment.run(start, bound.call, label)).result):
                return called
    return None


def _naming(
    experiment: Experiment, label: str, item: Item, command: str, slot: str, new_ids: list[str]
) -> Iterator[str]:
    """The values by which this slot may name the item. Ids that it made are added to `new_ids`."""
    spec, minted = experiment.spec, item.result.minted
    kind, type_name = spec.type_of(command, slot), spec.type_name(command, slot)
    same_type = (own for own in item.values if spec.type_name(item.result.command, own) == type_name)
    alike = [item.values[own] for own in (slot, *same_type) if own in item.values]
    if kind.ids and (now := listed(experiment, label, item, kind, item.end)):
        earlier = listed(experiment, label, item, kind, item.start)
        added = [id for id in now if id not in earlier]
        made = [minted] if minted in now else added if len(added) == 1 else []
        new_ids += made
        yield from (value for value in alike if value in now and value in item.own)
        yield from made
    elif kind.kind == "id" and minted:
        new_ids.append(minted)
        yield minted
    yield from alike if kind.kind not in ("date", "time", "number") else ()


def listed(experiment: Experiment, label: str, item: Item, kind: SlotType, snapshot: Snapshot) -> list[str]:
    found = experiment.reader(snapshot).read(kind.ids, item.values, label) if kind.ids else None
    return list(map(as_text, found.value)) if found and isinstance(found.value, list) else []


def _usual(experiment: Experiment, label: str, item: Item, kind: SlotType) -> list[str]:
    if kind.files:
        return item.end.find(kind.files)
    return listed(experiment, label, item, kind, item.end) if kind.ids else list(examples_of(kind))


def _around_its_days(item: Item, kinds: Mapping[str, SlotType]) -> dict[str, str]:
    """For a read that takes a range: from the day before the item's first to the day after its last."""
    days = sorted(filter(None, map(day_of, item.values.values())))
    ends = [
        (day, slot, example)
        for slot, kind in kinds.items()
        for example in examples_of(kind)[:1]
        if kind.kind in ("date", "time") and (day := day_of(example))
    ]
    if not days or len(ends) != 2:
        return {}
    (_, low, first), (_, high, last) = sorted(ends, key=lambda end: end[0])
    return {low: on_day(first, days[0] - _DAY), high: on_day(last, days[-1] + _DAY)}


def takes_a_range(spec: TargetSpec, command: str) -> bool:
    return sum(spec.type_of(command, slot).kind in ("date", "time") for slot in slots_of(spec, command)) == 2


def absent_word(*key: object) -> str:
    return tracer("never stored", *key)
