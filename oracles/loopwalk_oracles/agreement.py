"""Sources that report one quantity."""

from loopwalk import PASS, Objection, Observation, Reading, Scene, Verdicts, is_number, oracle, same, show


@oracle(
    "agreement",
    "All sources of one quantity give the same value",
    needs="[quantities.NAME]",
    is_on=lambda spec: spec.quantities,
)
def agreement(scene: Scene) -> Verdicts:
    for observed in scene.step.observed("quantity"):
        camps: list[list[Reading]] = []
        for reading in observed.readings:
            if camp := next((camp for camp in camps if same(camp[0].value, reading.value)), None):
                camp.append(reading)
            else:
                camps.append([reading])
        if len(camps) == 1 and len(observed.readings) > 1:
            yield PASS
        # The reference is right, unless it stands alone against sources that agree.
        trusted = max(camps, key=len) if camps and len(camps[0]) == 1 else next(iter(camps), [])
        yield from (_dissent(observed, trusted, camp) for camp in camps if camp is not trusted)


def _dissent(observed: Observation, trusted: list[Reading], camp: list[Reading]) -> Objection:
    right, wrong = trusted[0], camp[0]
    numbers = is_number(right.value) and is_number(wrong.value)
    direction = ("higher" if wrong.value > right.value else "lower") if numbers else "other"
    about = f" for {observed.key}" if observed.key else ""
    return Objection(
        (observed.name, wrong.source, direction),
        f"`{wrong.source}` and `{right.source}` disagree on {observed.name}",
        f"{show(right.value)}{about}, as from {', '.join(one.source for one in trusted)}",
        f"{show(wrong.value)} from {', '.join(one.source for one in camp)}",
        {"entity": observed.key, "readings": {one.source: one.value for one in observed.readings}},
        needs=tuple(dict.fromkeys(one.probe for one in (observed.readings[0], *trusted[:2], wrong))),
    )
