"""The calls that follow an odd value: other writes on the same entry, and its reads in each format."""

import re
import shlex
from collections.abc import Iterator
from itertools import islice

import attrs

from loopwalk import Invocation
from loopwalk.properties import Experiment, PerturbationPoint, Step, TargetSpec, examples_of, fill, slots_in
from loopwalk_oracles.habits import reads_to_try
from loopwalk_oracles.items import Item, bind, commands, options_of, stores, with_tracer
from loopwalk_oracles.laws import has_word
from loopwalk_oracles.substitution.walks import LAW
from loopwalk_oracles.texts import text_of, words_in

_MOST_CHANGES, _MOST_ENDINGS, _MOST_FORMATS, _MOST_TRIED = 3, 2, 4, 10
_FORMAT = re.compile(
    r"(?i)-*(jsonl?|nl|csv|tsv|ya?ml|toml|xml|html|md|markdown|table|plain|raw|ical|porcelain)"
)


def formats_of(spec: TargetSpec, read: str) -> Iterator[tuple[str, ...]]:
    """The further arguments that ask a read for another format."""
    for command, option in options_of(spec, read):
        slot = next(iter(slots_in(option)), None)
        for value in examples_of(spec.type_of(command, slot)) if slot else [option]:
            if _FORMAT.fullmatch(value) and len(slots_in(option)) < 2:
                yield tuple(shlex.split(fill(option, {slot: value} if slot else {})))


def as_step(point: PerturbationPoint, call: Invocation) -> Step:
    return point.step(LAW, call=call)


def neighbour(point: PerturbationPoint, step: Step) -> Invocation:
    """The point's write for another entry, so that it replaces nothing that `step` stored."""
    name, others = point.result.command, {}
    for slot, value in point.values.items():
        kind = point.spec.type_of(name, slot)
        choices = [choice for choice in kind.examples if choice != value] if kind.kind == "choice" else []
        others[slot] = with_tracer(kind, value, "neighbour", slot) or next(iter(choices), value)
    singly = ({slot: value} for slot, value in reversed(others.items()) if value != point.values[slot])
    for call in map(point.with_values, (others, *singly)):
        if (tried := point.experiment(LAW, step, as_step(point, call))) and stores(tried.result):
            return call
    return point.result.invocation


def later_calls(point: PerturbationPoint, step: Step) -> Iterator[list[Step]]:
    """Walks to go on with, learnt on the plain twin of `step`. The first starts with a write next to it."""
    [call] = step.invocations
    odd = point.experiment(LAW, step)
    plain_step = odd and attrs.evolve(step.calling(odd.with_values(call, step.plain)), plain={})
    plain = plain_step and point.experiment(LAW, plain_step)
    if not (odd and plain_step and plain and stores(odd.result) and stores(plain.result)):
        return
    items = Item.of(odd), Item.of(plain)._replace(own=(*step.plain.values(), *Item.of(plain).own))
    changes: list[Step] = [as_step(point, neighbour(point, plain_step))]
    endings: list[Step] = []
    for name, fresh, ends_it in islice(_writes_on(plain, items[1], step), _MOST_TRIED):
        if bound := bind(odd, LAW, items[0], name, fresh=fresh):
            (endings if ends_it else changes).append(as_step(point, bound.call))
    yield changes[: 1 + _MOST_CHANGES]
    yield from ([ending] for ending in endings[:_MOST_ENDINGS])
    reads = (
        bound.call.with_argv((*bound.call.argv, *words))
        for read in reads_to_try(point.spec, point.result.command)
        for words in formats_of(point.spec, read)
        if (bound := bind(odd, LAW, items[0], read))
    )
    if formats := [as_step(point, read) for read in islice(reads, _MOST_FORMATS)]:
        yield formats


def _writes_on(plain: Experiment, item: Item, step: Step) -> Iterator[tuple[str, bool, bool]]:
    """Each that works on the item, with whether it takes tracers, and whether the value is gone after it."""
    mark = next(iter(words_in(*step.plain.values())), "")
    homes = {f.path for f in plain.versions(item.start, item.end) if has_word(text_of(f.path, f.new), mark)}
    for name in commands(plain.spec, "write"):
        calls = {fresh: bind(plain, LAW, item, name, fresh=fresh) for fresh in (True, False)}
        for fresh, bound in calls.items():
            if (
                not bound
                or not bound.named
                or bound.call == item.result.invocation
                or (not fresh and bound == calls[True])
            ):
                continue
            if stores((made := plain.run(item.end, bound.call, LAW)).result):
                changed = (file for file in plain.versions(item.end, made.end) if file.path in homes)
                yield name, fresh, any(not has_word(text_of(file.path, file.new), mark) for file in changed)
                break
