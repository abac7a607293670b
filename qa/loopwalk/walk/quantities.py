"""Reading one quantity from each of its sources, for each entity that it has a value for."""

from collections.abc import Iterator, Mapping

import attrs

from loopwalk.model.filters import ABSENT, as_text
from loopwalk.model.relations import Quantity, Reporter
from loopwalk.model.selectors import refine, select
from loopwalk.model.trace import Observation, Reading
from loopwalk.walk.reader import Reader, Slots, needed_slots


def observe_quantity(
    reader: Reader, name: str, quantity: Quantity, sources: Mapping[str, Reporter], slots: Slots
) -> Iterator[Observation]:
    """`sources` are by probe label. A source that needs a call for each entity is asked about one."""
    per, first = quantity.per or "", next(iter(sources))
    canonical = reader.executor.spec.type_of("", per).canonical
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
            elif key == asked or (source.file and per in needed_slots(source)):
                readings.append(reader.read(source, known, label))
        found = [one for one in readings if one and one.value is not None]
        if len(found) > 1 and reader.holds(quantity.guards, known, first):
            normal = (attrs.evolve(one, value=refine(quantity.normalize, one.value)) for one in found)
            yield Observation("quantity", name, tuple(one for one in normal if one.value is not ABSENT), key)


def _listed(
    reader: Reader, source: Reporter, slots: Slots, label: str, canonical: str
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
