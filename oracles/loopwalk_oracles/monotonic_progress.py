"""Counts that never fall."""

from typing import Any, ClassVar

import attrs

from loopwalk import (
    PASS,
    Invocation,
    Objection,
    Observation,
    Scene,
    StepRecord,
    Verdicts,
    as_text,
    is_number,
    matches,
    oracle,
    show,
)
from loopwalk.properties import Experiment, Property, Response, Source, Table, described, probe
from loopwalk_oracles import limits
from loopwalk_oracles.evidence import readings_stay
from loopwalk_oracles.triggers import trigger


@attrs.frozen
class Counter(Source):
    needs_origin: ClassVar[bool] = True

    scope: tuple[str, ...] = described(
        "Selectors on the same answer. The count restarts when one changes.", (), syntax="selector"
    )
    lowered_by: tuple[str, ...] = described("Commands that may lower it.", (), syntax="command")
    lowered_by_files: tuple[str, ...] = described(
        "Globs of files whose creation may lower it.", (), syntax="glob"
    )


COUNTERS = Table("counters", Counter, "Values that never fall.", affected=True)


@probe("counters", asked_on=("relations",))
def read_counters(experiment: Experiment) -> None:
    """Observes each one's value before the step, if that is needed, and after it. `key` is its scope."""
    result, slots = experiment.result, experiment.call.slots
    for name, counter in COUNTERS.of(experiment.spec).items():
        label, wrote = f"counters/{name}", bool(result.state_changes)
        usually = wrote if counter.file else counter.read == result.command or experiment.affects(name)
        if not experiment.wants(label, usually=usually) or (counter.file and experiment.match.carried):
            continue
        if not (after := experiment.reader(experiment.after).answer(counter, slots, label)):
            continue
        scope = _scope(experiment, counter, after)
        readings = [after.reading(after.select(counter.select))]
        look_back = wrote and (counter.file is not None or experiment.wants(label, usually=False))
        before = experiment.reader(experiment.before).answer(counter, slots, label) if look_back else None
        if before and _scope(experiment, counter, before) == scope:
            readings.insert(0, before.reading(before.select(counter.select)))
        experiment.observe(Observation("counter", name, tuple(readings), scope))


def _scope(experiment: Experiment, counter: Counter, answer: Response) -> str:
    """Another environment, folder or state-selecting flag may mean another count."""
    setting = Invocation(experiment.match.carried, experiment.result.env, cwd=experiment.result.cwd).shell()
    parts = [as_text(answer.select(selector) or None) for selector in counter.scope]
    return " ".join([*filter(None, [setting, answer.place.file]), *parts])


@oracle(
    "monotonic-progress",
    "A counter never falls within its scope",
    needs="[counters.NAME]",
    is_on=COUNTERS.of,
    limited_by=limits.guessed_table("counters"),
)
def monotonic_progress(scene: Scene) -> Verdicts:
    for observed in scene.step.observed("counter"):
        counter, now = COUNTERS.of(scene.spec)[observed.name], observed.readings[-1].value
        if _may_lower(scene, scene.step, observed.name) or not is_number(now):
            continue
        since, before, excused = _previous(scene, observed)
        # A stored count may follow its cause late, so then even the reading from just before is out of date.
        if observed.readings[1:]:
            since, before = 0, observed.readings[0].value
        if not is_number(before) or (excused and counter.file):
            continue
        if now >= before:
            yield PASS
            continue
        yield Objection(
            (observed.name,),
            f"The count of {observed.name} goes down",
            f"at least {show(before)}",
            show(now),
            {"before": before, "after": now, "scope": observed.key},
            trigger=trigger(scene),
            needs=(f"counters/{observed.name}",),
            since=since,
            rests_on=(("counters", observed.name),),
            witnesses=readings_stay(scene.step.calls[0], observed.readings[-1:]),
        )


def _previous(scene: Scene, observed: Observation) -> tuple[int, Any, bool]:
    """How many steps back the counter was last read, its value then, and whether it may have fallen since."""
    for back, record in scene.earlier():
        for earlier in record.observed("counter"):
            if (earlier.name, earlier.key) == (observed.name, observed.key):
                return back, earlier.readings[-1].value, _may_lower(scene, record, observed.name)
        if _may_lower(scene, record, observed.name):
            return 0, None, True
    return 0, None, False


def _may_lower(scene: Scene, record: StepRecord, name: str) -> bool:
    """The agent may take back its own work, and the engine is not to blame for that."""
    if record.step.exec is not None:
        return any(result.effects for result in record.results)
    counter = COUNTERS.of(scene.spec)[name]
    by_hand = any(edit.existed or matches(counter.lowered_by_files, edit.path) for edit in record.written)
    return by_hand or any(call.command in counter.lowered_by for call in record.calls)


MONOTONIC_PROGRESS = Property(
    "monotonic-progress", (monotonic_progress,), (read_counters,), declares=COUNTERS
)
