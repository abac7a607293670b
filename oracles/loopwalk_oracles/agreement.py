"""Sources that report one quantity."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import attrs

from loopwalk import (
    ABSENT,
    PASS,
    Objection,
    Observation,
    Reading,
    Scene,
    Verdicts,
    as_text,
    is_number,
    oracle,
    same,
    select,
    show,
)
from loopwalk.properties import (
    Branch,
    Errors,
    Experiment,
    PerturbationPoint,
    Property,
    Reader,
    Scoped,
    Source,
    Table,
    TargetSpec,
    described,
    family,
    probe,
    refine,
)
from loopwalk_oracles import limits
from loopwalk_oracles.evidence import readings_stay
from loopwalk_oracles.triggers import trigger


@attrs.frozen
class Reporter(Source):
    needs_origin: ClassVar[bool] = True

    each: str | None = described(
        "A selector for a list of entities; `key` and `select` start from each.", syntax="selector"
    )
    key: str | None = described("A selector for an entity's id.", syntax="selector")


@attrs.frozen
class Quantity(Scoped):
    sources: tuple[Reporter, ...] = described("Two or more. The first is the reference.", ())
    per: str | None = described("A slot's name, when there is one value for each entity.")
    normalize: str = described("Filters for every value, such as `number`.", "", syntax="filters")
    guards: tuple[Source, ...] = described("The sources must agree only while each is true.", ())


def _errors(quantity: Quantity, _: TargetSpec) -> Errors:
    if len(quantity.sources) < 2:
        yield (), "a quantity needs two or more sources"
    for index, source in enumerate(quantity.sources):
        if (source.each is None) != (source.key is None):
            yield ("sources", index), "`each` and `key` go together"


QUANTITIES = Table("quantities", Quantity, "Values that several sources report.", _errors, affected=True)


@probe("agreement", asked_on=("relations",))
def read_quantities(experiment: Experiment) -> None:
    result = experiment.result
    for name, quantity in QUANTITIES.of(experiment.spec).items():
        is_source = result.answered and any(source.read == result.command for source in quantity.sources)
        sources = {
            label: source
            for index, source in enumerate(quantity.sources)
            if experiment.wants(
                label := f"agreement/{name}/{index}", usually=is_source or experiment.affects(name)
            )
            # A flag that picks the state also picks the files, in a way that no glob tells.
            and not (source.file and experiment.match.carried)
        }
        if sources:
            experiment.observe(*_observations(experiment, name, quantity, sources))


def _observations(
    experiment: Experiment, name: str, quantity: Quantity, sources: Mapping[str, Reporter]
) -> Iterator[Observation]:
    """One for each entity, with the reference first. A source that takes an id is asked about one."""
    reader, slots = experiment.reader(experiment.after), experiment.call.slots
    per, first = quantity.per or "", next(iter(sources))
    canonical = experiment.spec.type_of("", per).canonical
    listed = {
        label: _listed(reader, source, slots, label, canonical)
        for label, source in sources.items()
        if source.each
    }
    given = {as_text(refine(canonical, slots[per])): slots[per]} if per in slots else {}
    entities = {key: spelt for found in listed.values() for key, (spelt, _) in found.items()} | given
    asked = next(iter(given or entities), "")
    for key, spelt in entities.items() if per else [("", "")]:
        known = {**slots, per: spelt}
        readings: list[Reading | None] = []
        for label, source in sources.items():
            if source.each:
                readings.append(listed[label][key][1] if key in listed[label] else None)
            elif key == asked or (source.file and per in source.slots):
                readings.append(reader.read(source, known, label))
        found = [reading for reading in readings if reading and reading.value is not None]
        if len(found) > 1 and reader.holds(quantity.guards, known, first):
            normal = (
                attrs.evolve(reading, value=refine(quantity.normalize, reading.value)) for reading in found
            )
            yield Observation(
                "quantity", name, tuple(reading for reading in normal if reading.value is not ABSENT), key
            )


def _listed(
    reader: Reader, source: Reporter, slots: Mapping[str, str], label: str, canonical: str
) -> dict[str, tuple[str, Reading]]:
    """By canonical id: the id as it was spelt, and its value. An id that is listed twice says nothing."""
    answer = reader.answer(attrs.evolve(source, select=source.each or "$"), slots, label)
    if answer is None or not isinstance(items := answer.select(source.each or "$"), list):
        return {}
    found: dict[str, list[tuple[str, Reading]]] = {}
    for item in items:
        if (key := select(source.key or "$", {"$": item})) is not ABSENT:
            value = answer.reading(select(source.select, {"$": item}))
            found.setdefault(as_text(refine(canonical, as_text(key))), []).append((as_text(key), value))
    return {key: values[0] for key, values in found.items() if len(values) == 1}


@family("relations", priority=110)
def relations(point: PerturbationPoint) -> Iterator[Branch]:
    """Every relation after a write, not only those that it is said to affect."""
    if point.result.effects:
        yield point.walk("relations", [point.step("relations")])


@oracle(
    "agreement",
    "All sources of one quantity give the same value",
    needs="[quantities.NAME]",
    is_on=QUANTITIES.of,
    limited_by=limits.guessed_table("quantities"),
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
        yield from (_dissent(scene, observed, trusted, camp) for camp in camps if camp is not trusted)


def _dissent(scene: Scene, observed: Observation, trusted: list[Reading], camp: list[Reading]) -> Objection:
    step, right, wrong = scene.step, trusted[0], camp[0]
    numbers = is_number(right.value) and is_number(wrong.value)
    direction = ("higher" if wrong.value > right.value else "lower") if numbers else "other"
    about = f" for {observed.key}" if observed.key else ""
    quantity = ("quantities", observed.name)
    # A label ends with the source's position.
    positions = (reading.probe.rpartition("/")[2] for reading in (right, wrong))
    return Objection(
        (observed.name, wrong.source, direction),
        f"`{wrong.source}` and `{right.source}` disagree on {observed.name}",
        f"{show(right.value)}{about}, as from {', '.join(reading.source for reading in trusted)}",
        f"{show(wrong.value)} from {', '.join(reading.source for reading in camp)}",
        {
            "entity": observed.key,
            "readings": {reading.source: reading.value for reading in observed.readings},
        },
        trigger=trigger(scene),
        needs=tuple(dict.fromkeys(reading.probe for reading in (observed.readings[0], *trusted[:2], wrong))),
        rests_on=(
            *((*quantity, key) for key in ("sources", "per", "normalize", "guards")),
            *((*quantity, "sources", position) for position in positions),
        ),
        witnesses=readings_stay(step.calls[0], observed.readings),
    )


AGREEMENT = Property("agreement", (agreement,), (read_quantities,), (relations,), QUANTITIES)
