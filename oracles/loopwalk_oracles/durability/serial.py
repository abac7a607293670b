"""A race beside the same calls taking turns."""

from collections import Counter
from collections.abc import Iterator, Sequence

from loopwalk import Invocation, Observation, Reading, describe, passes
from loopwalk.properties import AtPoint, Called, Experiment, Snapshot, probe, slots_of
from loopwalk_oracles.durability.points import around, described, locks_of, watch
from loopwalk_oracles.durability.races import LOCKED
from loopwalk_oracles.durability.reads import Reads
from loopwalk_oracles.durability.schedules import every_schedule
from loopwalk_oracles.items import commands
from loopwalk_oracles.texts import words_in

WRITES, READ = "acknowledged writes", "read"  # the names of the observations
LOST, IDS, NO_ORDER = "missing", "ids", "no order"  # the sources of a reading about writes
IN_FILES = ("the new text ", "the removal of ")  # how `net_changes` starts its marks
_MOST_MARKS, _MOST_LISTINGS = 20, 4


@probe("serial", races=True, deterministic=False)
def serial(experiment: Experiment) -> None:
    """A mended tool may have other write points. So with this very label, other pauses are tried too."""
    if not experiment.wants(usually=not experiment.step.damaged):
        return
    own = list(_observations(experiment, experiment.calls))
    experiment.observe(*own)
    is_paused = experiment.result.invocation.is_intercepted
    if not is_paused or "serial" not in (experiment.step.step.probes or ()) or any(map(_shows, own)):
        return
    calls = [_plain(call) for call in experiment.calls]
    for pauses in every_schedule(experiment, calls, watch(experiment, "serial/watch", calls[0])):
        if found := list(filter(_shows, _observations(experiment, experiment.race(calls, pauses)))):
            experiment.observe(*found)
            return


def _shows(observed: Observation) -> bool:
    return bool(observed.readings[0].value)


def _plain(call: Called) -> Invocation:
    return call.result.invocation.with_fault(None)


def _observations(experiment: Experiment, calls: Sequence[Called]) -> Iterator[Observation]:
    if not (acknowledged := [call for call in calls if call.result.acknowledged]):
        return
    paused = [(call, fault) for call in calls if isinstance(fault := call.result.fault, AtPoint)]
    facts = None
    more = [Reading("locks", True, None, LOCKED)] if LOCKED in (experiment.step.step.probes or ()) else []
    if paused:
        facts = {
            "locks": bool(more or locks_of(calls)),
            "pauses": [
                f"`{_plain(call).shell()}` {described(call.course.points, fault)}"
                for call, fault in paused
                if fault.point
            ],
            "unreached": [fault.point for call, fault in paused if fault.point and not call.course.struck],
            "calls": around(calls[0].course.points, paused[0][1].point, "paused here"),
        }
    yield Observation(
        "race", WRITES, (_missing(experiment, acknowledged, bool(paused)), *more), expected=facts
    )
    for read in (call for call in calls if paused and call.result.effect == "read" and call.result.answered):
        reading, is_loss = _half_seen(experiment, read, acknowledged[0])
        yield Observation("race", READ, (reading, *more), expected={**(facts or {}), "is_loss": is_loss})


def _missing(experiment: Experiment, calls: Sequence[Called], is_exact: bool) -> Reading:
    """What the calls leave in every order that is tried, and the race did not leave."""
    ids = Counter((call.result.command, call.result.minted) for call in calls if call.result.minted)
    if is_exact and (shared := [minted for (_, minted), count in ids.items() if count > 1]):
        return Reading(IDS, True, shared, "serial")
    left = _marks(experiment, calls, calls[0].end)
    missing: Counter[str] | None = None
    source, visible, ends = LOST, True, []
    for number, order in enumerate(_orders([*map(_plain, calls)])):
        made = _in_turn(experiment, order, f"serial/{number}")
        ends.append((order, marks := _marks(experiment, made, made[-1].end)))
        if not marks and any(call.result.effects for call in made):
            visible = False
        if not (missing := marks - left if missing is None else missing & marks - left) and (
            marks == left or not is_exact
        ):
            break
    else:
        if is_exact and not missing and calls[1:] and all(_repeats(experiment, *end) for end in ends):
            nearest = min(
                (marks for _, marks in ends), key=lambda marks: ((marks - left) + (left - marks)).total()
            )
            missing = nearest - left + Counter(f"the absence of {mark}" for mark in left - nearest)
            source = NO_ORDER
        elif (
            is_exact
            and len({call.result.command for call in calls}) > 1
            and _only_reads_differ(missing, left)
        ):
            source = NO_ORDER
    return Reading(source, visible, sorted(missing or ())[:_MOST_MARKS], "serial")


def _only_reads_differ(missing: Counter[str] | None, left: Counter[str]) -> bool:
    """The files can be read and lack nothing, so one command has changed what the other's read refers to."""
    return any(mark.startswith(IN_FILES) for mark in left) and not any(
        mark.startswith(IN_FILES) for mark in missing or ()
    )


def _in_turn(
    experiment: Experiment, order: Sequence[Invocation], label: str, *, anew: bool = False
) -> list[Called]:
    made: list[Called] = []
    for call in order:
        start = made[-1].end if made else experiment.before
        made.append((experiment.rerun if anew else experiment.run)(start, call, label))
    return made


def _repeats(experiment: Experiment, order: Sequence[Invocation], marks: Counter[str]) -> bool:
    """Only an order that always leaves the same can be told from a race by more than what it lacks."""
    made = _in_turn(experiment, order, "serial/again", anew=True)
    return _marks(experiment, made, made[-1].end) == marks


def _orders(calls: list[Invocation]) -> Iterator[list[Invocation]]:
    """One call may rightly replace another's value. That value is then absent after one of these orders."""
    yield calls
    yield calls[::-1]
    if len(calls) > 2:
        for index in range(1, len(calls) if len(set(calls)) < len(calls) or len(calls) <= 4 else 2):
            yield calls[index:] + calls[:index]


def _marks(experiment: Experiment, calls: Sequence[Called], end: Snapshot) -> Counter[str]:
    """The traces of some writes: words that the files gained and lost, and values that read back."""
    marks = experiment.net_changes(experiment.before, end)
    for call in calls:
        claims = experiment.spec.command_of(call.result.command).reads_back if call.result.declared else ()
        for claim in claims:
            found = experiment.reader(end, call).claim(claim, call.slots, "read-back", "serial/read")
            if (
                found
                and found.readings[0].found
                and passes(found.test, found.readings[0].value, found.expected)
            ):
                marks[f"{describe(found.test, found.expected)} in {found.readings[0].source}"] += 1
    return marks or _shown(experiment, end)


def _shown(experiment: Experiment, end: Snapshot) -> Counter[str]:
    """For a store that cannot be read: the words that its listings have gained and lost."""
    marks, spec = Counter[str](), experiment.spec
    for name in [name for name in commands(spec, "read") if not slots_of(spec, name)][:_MOST_LISTINGS]:
        if call := experiment.invocation(name, {}, end):
            answers = (experiment.run(side, call, "serial/listing") for side in (experiment.before, end))
            old, new = (set(words_in(experiment.masker.text(answer.said))) for answer in answers)
            marks.update(f"{word!r} in {name}" for word in new - old)
            marks.update(f"the lack of {word!r} in {name}" for word in old - new)
    return marks


def _half_seen(experiment: Experiment, read: Called, write: Called) -> tuple[Reading, bool]:
    """The data that the read has wrong by both states, and whether both have some of it."""
    end = experiment.run(experiment.before, _plain(write), "serial/0").end
    sides = [experiment.run(start, _plain(read), "serial/side") for start in (experiment.before, end)]
    wrong: set[str] = set()
    lost: set[str] = set()
    if not any(experiment.same_answer(read, side) for side in sides):
        now, old, new = map(Reads(experiment, "serial/side", end).data_in, (read, *sides))
        lost = set(words_in(*(old & new) - now))
        wrong = lost or min(now ^ old, now ^ new, key=len)
    reading = Reading(read.result.command, True, sorted(wrong)[:_MOST_MARKS], "serial", read.result.argv)
    return reading, bool(lost)
