"""Reading what can be read of a document with errors, so that its other errors show in the same pass."""

import copy
import math
from collections.abc import Iterable, Iterator
from datetime import date, time
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

from loopwalk.documents.convert import Place, ShapeError, structure
from loopwalk.documents.read import Document
from loopwalk.errors import InputError

T = TypeVar("T")

MAX_ERRORS = 50  # that are listed for one file
MAX_NESTING = 64


class PartialLoad(NamedTuple, Generic[T]):
    record: T
    data: dict[str, Any]  # without the keys that were in error
    errors: list[str]
    damaged: set[Place]  # the tables that lost a key; what else seems wrong there may follow from that


def load_partly(document: Document, cls: type[T], format: int) -> PartialLoad[T]:
    """Raises InputError when so much is wrong that further errors would only follow from those."""
    if isinstance(version := document.data.get("format"), int) and version > format:
        raise InputError(
            document.error(("format",), f"this loopwalk reads format {format}. Upgrade loopwalk.")
        )
    found = list(_unportable(document.data, ()))
    if any(len(place) > MAX_NESTING for place, _ in found):
        raise InputError(*listed(document, ((place[:4], why) for place, why in found)))
    try:
        record = structure(document.data, cls)
    except ShapeError as error:
        misshapen = {place for place, _ in error.errors}
        found = [*error.errors, *(problem for problem in found if problem[0] not in misshapen)]
    if not found:
        return PartialLoad(record, document.data, [], set())
    errors, data = listed(document, found), copy.deepcopy(document.data)
    try:
        return _without([place for place, _ in found], data, cls, errors)
    except (ShapeError, LookupError):
        raise InputError(*errors) from None


def _without(places: list[Place], data: dict[str, Any], cls: type[T], errors: list[str]) -> PartialLoad[T]:
    damaged = set()
    for place in places:
        while isinstance(place[-1], int):  # without one item, a list would shift
            place = place[:-1]
        table: Any = data
        for part in place[:-1]:
            table = table[part]
        lost = table.pop(place[-1], None)
        if len(place) <= 2 and isinstance(lost, dict | list):
            raise LookupError("it may have declared names that others use")
        damaged.add(place[:-1])
    return PartialLoad(structure(data, cls), data, errors, damaged)


def listed(document: Document, errors: Iterable[tuple[Place, str]]) -> list[str]:
    remaining = iter(errors)
    lines = [document.error(place, message) for place, message in islice(remaining, MAX_ERRORS)]
    return [*lines, and_more(document)] if next(remaining, None) else lines


def and_more(document: Document) -> str:
    return f"{document.path}: more errors follow. Mend these {MAX_ERRORS} first."


def _unportable(value: Any, place: Place) -> Iterator[tuple[Place, str]]:
    """TOML has values that no JSON answer could equal, and that no report could hold."""
    if len(place) > MAX_NESTING:
        yield place, f"nested more than {MAX_NESTING} deep. Flatten it."
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unportable(inner, (*place, key))
    elif isinstance(value, date | time) or (isinstance(value, float) and not math.isfinite(value)):
        yield place, f'JSON has no such value as {value}; put it in quotes: "{value}"'
