"""Where in a walk one release takes over, and with which calls it is then tried."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import attrs

from loopwalk.documents.slots import fill
from loopwalk.execute.executor import Executor
from loopwalk.model.invocation import Invocation
from loopwalk.model.result import RunResult
from loopwalk.model.run import Run
from loopwalk.model.step import Step
from loopwalk.model.trace import StepRecord, Trace
from loopwalk.releases.follower import paired
from loopwalk.releases.handover import Handover
from loopwalk.releases.sides import Side
from loopwalk.state.world import World
from loopwalk.target.grammar import with_flags
from loopwalk.triage.matching import by_origin
from loopwalk.walk.driver import Transition

_MOST_READS, _MOST_AT_THE_END = 8, 30


class Point(NamedTuple):
    handover: Handover
    rest: Sequence[StepRecord]  # of the taker's own walk
    is_last: bool = False


def leaving_the_same_files(old: Run, new: Run) -> set[str]:
    """The scenarios in which, by their records, there is nothing to take over."""

    def left(trace: Trace) -> list[object]:
        return [
            (record.written, [(change.path, change.after and change.after.digest) for change in changes])
            for record in trace.steps
            for changes in [[change for result in record.results for change in result.state_changes]]
        ]

    earlier = {trace.name: left(trace) for trace in old.traces}
    return {trace.name for trace in new.traces if earlier.get(trace.name) == left(trace)}


def differing_kinds(executor: Executor, one: World, other: World) -> frozenset[str]:
    """Byte for byte, since a release may refuse what a mask hides, such as a version."""
    layout = executor.layout
    return frozenset(
        layout.kind_of(path)
        for path, was, now in one.differences(other, layout.ignores_all_in)
        if layout.watched(path) and not (was and was.same_content(now))
    )


def points_in(
    writer: Side, taker: Side, theirs: Sequence[Transition], own: Sequence[Transition], *, is_back: bool
) -> list[Point]:
    """After each write of two walks of one scenario, and at their end."""
    theirs, own = (list(takewhile(_is_plain, walk)) for walk in (theirs, own))
    records, places = [taken.record for taken in own], by_origin([taken.record for taken in theirs])
    pairs = [(theirs[places[key]], index) for key, index in by_origin(records).items() if key in places]
    points, swaps = [], dict[str, str]()
    for other, index in pairs:
        mine, is_last = own[index], index == pairs[-1][1]
        earlier = Handover(
            writer, taker, other.before.world, mine.before.world, swaps, records[:index], is_back
        )
        values = {captured.name: captured.value for captured in other.record.captured}
        for captured in (captured for captured in mine.record.captured if captured.name in values):
            swaps = swaps | paired(captured.value, values[captured.name])
        if is_last or any(call.state_changes for taken in (mine, other) for call in taken.record.calls):
            worlds = other.after.world, mine.after.world
            handover = Handover(writer, taker, *worlds, swaps, records[: index + 1], is_back, earlier)
            points.append(Point(handover, records[index + 1 :], is_last))
    return [point for point in points if differing_kinds(taker.executor, point[0].theirs, point[0].own)]


def _is_plain(taken: Transition) -> bool:
    """After damage or a race, the two walks need not have stored the same."""
    record = taken.record
    return not (record.fault or record.skipped or taken.after.damaged or record.step.parallel)


def reads_at(point: Point, write: StepRecord | None = None) -> list[StepRecord]:
    """First those about the last write, then the walk's own, and then those that need no value."""
    handover = point.handover
    executor, history = handover.taker.executor, handover.history
    made = (call for record in reversed([*history, *filter(None, [write])]) for call in record.calls)
    last = next((call for call in made if call.state_changes), None)
    following = takewhile(lambda record: not record.changed_state, () if write else point.rest)
    scripted = [
        call.invocation
        for record in (*following, *(reversed(history) if point.is_last else ()))
        for call in record.calls
        if call.effect == "read" and call.ok
    ]
    about, general = (
        ([], []) if executor.engine.cannot_contain or not last else map(list, _generated(executor, last))
    )
    most = _MOST_AT_THE_END if point.is_last else _MOST_READS
    calls = list(dict.fromkeys([*about[: most // 2], *scripted[: most // 2], *general, *about, *scripted]))
    return [StepRecord(Step().calling(call)) for call in calls[:most]]


def _generated(executor: Executor, write: RunResult) -> tuple[Iterator[Invocation], Iterator[Invocation]]:
    spec, grammar = executor.spec, executor.grammar
    own, carried = spec.command_of(write.command), grammar.match(write.invocation).carried
    slots = {**write.args, **({"minted": write.minted} if write.minted else {})}
    by_type = {spec.type_name(write.command, slot): value for slot, value in write.args.items()}
    ids = {name: write.minted for name, kind in spec.types.items() if kind.kind == "id" and write.minted}
    reads = [name for name, command in spec.commands.items() if command.generate and command.effect == "read"]
    listings = [kind.ids.read for kind in spec.types.values() if kind.ids]

    def made(name: str, values: dict[str, str]) -> Iterator[Invocation]:
        if name in reads and (call := grammar.invocation(name, values, ())):
            yield attrs.evolve(call, argv=with_flags(call.argv, carried), env=write.env)

    def about() -> Iterator[Invocation]:
        for claim in (*own.reads_back, *own.ensures):
            if claim.read and claim.slots <= slots.keys():
                yield from made(
                    claim.read, slots | {key: fill(text, slots) for key, text in claim.with_.items()}
                )
        for name in filter(grammar.slots, reads):
            types = {slot: spec.type_name(name, slot) for slot in grammar.slots(name)}
            known = ids | by_type
            yield from made(name, {slot: known[kind] for slot, kind in types.items() if kind in known})

    lead = write.command.split()[:1]
    reads.sort(key=lambda name: (name.split()[:1] != lead, name not in listings))
    return about(), (call for name in reads for call in made(name, {}))
