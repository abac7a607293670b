"""Moving forward: counts that never fall, and advice that leads somewhere."""

from typing import Any

from loopwalk import (
    PASS,
    Objection,
    Observation,
    Scene,
    StepRecord,
    Verdicts,
    is_number,
    matches,
    oracle,
    show,
)


@oracle(
    "monotonic-progress",
    "A counter never falls within its scope",
    needs="[counters.NAME]",
    is_on=lambda spec: spec.counters,
)
def monotonic_progress(scene: Scene) -> Verdicts:
    for observed in scene.step.observed("counter"):
        counter, now = scene.spec.counters[observed.name], observed.readings[-1].value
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
            f"{observed.name} falls",
            f"at least {show(before)}",
            show(now),
            {"before": before, "after": now, "scope": observed.key},
            needs=(f"counters/{observed.name}",),
            since=since,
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
    counter = scene.spec.counters[name]
    by_hand = any(edit.existed or matches(counter.lowered_by_files, edit.path) for edit in record.written)
    return by_hand or any(call.command in counter.lowered_by for call in record.calls)


@oracle(
    "routing-validity",
    "What the engine tells its user to do next exists",
    needs="[routes.NAME]",
    is_on=lambda spec: spec.routes,
)
def routing_validity(scene: Scene) -> Verdicts:
    for observed in scene.step.observed("route"):
        printed, resolved = observed.readings
        if not resolved.found:
            problem, expected = "is malformed or resolves to nothing", "a well-formed route"
        elif resolved.refused:
            problem, expected = "is refused", f"something that `{' '.join(resolved.argv or ())}` accepts"
        elif observed.expected is not None and resolved.value not in observed.expected:
            problem, expected = "is not a valid one", f"one of {show(observed.expected)}"
        else:
            yield PASS
            continue
        title, evidence = f"The route for {observed.name} {problem}", {"resolved": resolved.value}
        yield Objection(
            (observed.name, problem), title, expected, show(printed.value), evidence, needs=(printed.probe,)
        )
