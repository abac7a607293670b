"""Which calls to race: a write with its like, with other writes, and with a read."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from loopwalk import Invocation
from loopwalk.properties import Branch, Called, Experiment, PerturbationPoint, SlotType, family
from loopwalk_oracles.durability.points import (
    locks_of,
    of_the_state,
    shape_of,
    states,
    watch,
    way_of_saving,
)
from loopwalk_oracles.durability.reads import Reads
from loopwalk_oracles.durability.schedules import Pauses, every_schedule, likeliest
from loopwalk_oracles.items import Item, bind, commands, stores, with_tracer

OWN, LOCKED = "serial/own", "serial/locked"  # the second says that the tool takes a lock in another command

_WORDS = ("Alder", "Birch", "Cedar", "Damson", "Elder", "Fig")
_MOST_OTHERS, _MOST_TRIED, _MOST_IN_SEARCH, _MOST_READ = 2, 6, 12, 2


@family("races", priority=74, weight=1, deterministic=False, in_order=True, has_early_share=True)
def races(point: PerturbationPoint) -> Iterator[Branch]:
    is_write = point.result.effects and point.result.effect == "write"
    if not is_write or (made := point.experiment("serial", point.step())) is None:
        return
    if not made.can_intercept:
        yield from _by_luck(point)
        return
    for pair in _pairs(point, made):
        yield from _raced(point, made, pair, _schedules(point, made, pair))
    yield from _with_a_read(point, made)


def _by_luck(point: PerturbationPoint) -> Iterator[Branch]:
    calls = _like_calls(point, _own_texts(point) or _own_ids(point))
    for attempt in range(point.race_rounds if len(calls) > 1 else 0):
        branch = point.walk("race", [point.step("serial").racing(calls)], attempt=attempt)
        if branch.steps[0].fault or point.objects(branch) or attempt == point.race_rounds - 1:
            yield branch
            return


def _schedules(point: PerturbationPoint, made: Experiment, pair: Sequence[Invocation]) -> Iterable[Pauses]:
    """Each pair gets the likeliest, and each two ways of saving get them all."""
    first, second = (watch(made, "serial", call) for call in pair)
    if not point.is_first("races", way_of_saving(made, first), way_of_saving(made, second)):
        return likeliest(made, first)
    return every_schedule(made, pair, first, *[_MOST_IN_SEARCH] * point.is_search)


def _raced(
    point: PerturbationPoint, made: Experiment, pair: Sequence[Invocation], schedules: Iterable[Pauses]
) -> Iterator[Branch]:
    """The first race that loses something, and the first with anything else to report. Or else the last."""
    branch, is_reported = None, False
    for pauses in schedules:
        branch = point.walk("race", [point.step(OWN).racing(pair, pauses)])
        if branch.steps[0].fault:
            break
        if any(observed.readings[0].value for observed in branch.steps[0].observed("race")):
            if not locks_of(made.race(pair, pauses)) and _locks_elsewhere(point, made):
                branch = point.walk("race", [point.step(OWN, LOCKED).racing(pair, pauses)])
            break
        if not is_reported and (is_reported := point.objects(branch)):
            yield branch
            branch = None
    yield from filter(None, [branch])


def _locks_elsewhere(point: PerturbationPoint, made: Experiment) -> bool:
    calls = islice(_other_writes(point, made), 2 * _MOST_TRIED)
    if LOCKED not in point.muted and locks_of([watch(made, "serial", call) for call in calls]):
        point.muted.add(LOCKED)
    return LOCKED in point.muted


def _pairs(point: PerturbationPoint, made: Experiment) -> Iterator[Sequence[Invocation]]:
    """Of calls that each work alone, and then change the same kind of file."""
    own, texts, ids = point.result.invocation, _own_texts(point), _own_ids(point)
    if locks_of([watch(made, "serial")]):
        point.muted.add(LOCKED)

    def kinds(call: Invocation) -> set[str]:
        result = made.run(made.before, call, "serial").result
        return {change.file_kind for change in result.effects} if stores(result) else set()

    alike = [list(islice(filter(kinds, _like_calls(point, values)), 2)) for values in (texts | ids, texts)]
    pairs = list(dict.fromkeys(tuple(calls) for calls in alike if len(calls) == 2))
    if not pairs:
        varied = (call for call in _with_tracers(point) if kinds(call))
        other = next(varied, own if stores(made.run(made.after, own, "serial").result) else None)
        pairs = [(own, other)] if other else []
    yield from pairs
    if point.is_first("races with others", point.result.command):
        others = (
            call for call in islice(_other_writes(point, made), _MOST_TRIED) if kinds(call) & kinds(own)
        )
        yield from ((own, call) for call in islice(others, 1 if point.is_search else _MOST_OTHERS))


def _with_tracers(point: PerturbationPoint) -> Iterator[Invocation]:
    """For values that take a new word only in one part, such as `key=value`."""
    for slot, value in point.values.items():
        if new := with_tracer(point.spec.type_of(point.result.command, slot), value, "racer", slot):
            yield point.with_values({slot: new})


def _other_writes(point: PerturbationPoint, made: Experiment) -> Iterator[Invocation]:
    """Those that the walk has made come first. A race has one environment and one folder."""
    own = point.result
    earlier = [call.command for record in reversed(point.history) for call in record.calls]
    names = sorted(commands(point.spec, "write"), key=lambda name: name not in earlier)
    item = Item.of(made)._replace(end=made.before)  # so that the ids are those of entries which exist
    for name in (name for name in names if name != own.command):
        bound = bind(made, "serial", item, name, fresh=True)
        if bound and (bound.call.env, bound.call.cwd) == (own.invocation.env, own.cwd):
            yield bound.call


def _with_a_read(point: PerturbationPoint, made: Experiment) -> Iterator[Branch]:
    """The read comes while the write is half done. A read that tidies up may also be the one to wait."""
    own = watch(made, "serial")
    if not point.is_first("races with a read", way_of_saving(made, own)):
        return
    for read in Reads(made, "serial", own.end).changing[:1]:
        pair = point.result.invocation, read.call
        if read.call.cwd == pair[0].cwd:
            yield from _raced(point, made, pair, _half_done(made, own))
            if (reader := watch(made, "serial", read.call)).result.state_changes and of_the_state(
                made, reader
            ):
                yield from _raced(point, made, pair[::-1], likeliest(made, reader))


def _half_done(made: Experiment, watched: Called) -> list[Pauses]:
    """A point for each shape of state in which a lasting file has changed, the emptiest first."""
    shapes = {shape_of(made, watched, state): point for point, state in states(made, watched).items()}
    changed = [shape for shape in shapes if any(kind for kind, _ in shape)]
    changed.sort(key=lambda shape: not any(kind and how in ("empty", "gone") for kind, how in shape))
    return [(shapes[shape],) for shape in changed[:_MOST_READ]]


def _types(point: PerturbationPoint) -> dict[str, SlotType]:
    return {slot: point.spec.type_of(point.match.name, slot) for slot in point.match.args}


def _own_texts(point: PerturbationPoint) -> dict[str, Sequence[str]]:
    return {
        slot: values
        for slot, declared in _types(point).items()
        if declared.kind in ("text", "name", "choice") and not declared.ids
        if (values := _own_values(declared))
    }


def _own_ids(point: PerturbationPoint) -> dict[str, Sequence[str]]:
    """Where no read lists them, the examples may exist."""
    return {
        slot: ids[:12]
        for slot, declared in _types(point).items()
        if (ids := point.existing(declared) or (declared.examples if declared.kind == "id" else ()))
    }


def _like_calls(point: PerturbationPoint, choices: dict[str, Sequence[str]]) -> list[Invocation]:
    """Calls like this one that should all take effect, since each has values of its own."""
    calls = (
        point.with_values({slot: values[index % len(values)] for slot, values in choices.items()})
        for index in range(max(map(len, choices.values()), default=0))
    )
    return list(dict.fromkeys(calls))


def _own_values(declared: SlotType) -> Sequence[str]:
    spellings = ([spell(word) for word in _WORDS] for spell in (str, str.lower, str.upper))
    fitting = (words for words in spellings if declared.kind != "choice" and all(map(declared.fits, words)))
    return next(fitting, declared.examples)
