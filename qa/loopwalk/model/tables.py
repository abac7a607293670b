"""The tables that properties add to target.toml."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Generic, TypeVar

import attrs

from loopwalk.documents.convert import Place, described
from loopwalk.model.target import TargetSpec

T = TypeVar("T")
Errors = Iterable[tuple[Place, str]]


@attrs.frozen
class Table(Generic[T]):
    """`[name.KEY]` in target.toml, where each entry is a `record`."""

    name: str
    record: type[T]
    doc: str
    check: Callable[[T, TargetSpec], Errors] = lambda *_: ()  # each place starts from the entry
    affected: bool = False  # a command's `affects` may name its entries

    def of(self, spec: TargetSpec) -> Mapping[str, T]:
        return getattr(spec, self.name, {})

    def commands(self, spec: TargetSpec) -> set[str]:
        """Those that its entries name."""
        return {name for record in self.of(spec).values() for name in _commands_in(record)}


def _commands_in(record: Any) -> Iterator[str]:
    for field in attrs.fields(type(record)) if attrs.has(type(record)) else ():
        value = getattr(record, field.name)
        for inner in value if isinstance(value, tuple) else [value]:
            if field.metadata.get("syntax") == "command" and inner:
                yield inner
            yield from _commands_in(inner)


@lru_cache(maxsize=64)
def spec_class(tables: tuple[Table[Any], ...]) -> type[TargetSpec]:
    """TargetSpec with a field for each table, so that they are read, checked and stored like the rest."""
    namespace = {
        "__annotations__": {table.name: dict[str, table.record] for table in tables},  # type: ignore[name-defined]
        **{table.name: described(table.doc, dict) for table in tables},
        "tables": tables,
    }
    return attrs.frozen(type(TargetSpec.__name__, (TargetSpec,), namespace))
