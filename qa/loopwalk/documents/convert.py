"""The one strict converter between plain data and records.

cattrs coerces by default ("false" becomes True, a string a list of letters), so every
scalar and container hook here checks the type first. Sequences are `tuple[X, ...]`.
"""

import enum
import types
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import attrs
import cattrs
from cattrs.cols import homogenous_tuple_structure_factory, mapping_structure_factory
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from loopwalk.errors import suggest

T = TypeVar("T")
Hook = Callable[[Any, Any], Any]
Place = tuple[str | int, ...]

_WORDS: dict[Any, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "a table",
    type(None): "null",
}


class ShapeError(Exception):
    """Data does not fit a record. Holds every error, each with its place."""

    def __init__(self, errors: list[tuple[Place, str]]) -> None:
        super().__init__("; ".join(f"{spell(place)}: {message}" for place, message in errors))
        self.errors = errors


def structure(data: object, cls: type[T], *, unknown_keys: bool = False) -> T:
    """With `unknown_keys`, keys that `cls` lacks are ignored, as in a report that a later release wrote."""
    try:
        return (_tolerant if unknown_keys else _converter).structure(data, cls)
    except (cattrs.BaseValidationError, ValueError) as error:
        raise ShapeError(list(_errors(error, ()))) from None


def unstructure(record: object) -> Any:
    """Plain JSON data. Fields with `metadata=SPARSE` are left out while they hold their default."""
    return _converter.unstructure(record)


SPARSE = {"sparse": True}


def optional(default: T) -> T:
    """A field that files leave out while it holds its default."""
    return attrs.field(default=default, metadata=SPARSE)


def described(doc: str, default: Any = None, *, syntax: str | None = None) -> Any:
    """An optional field that users write. `doc` goes into the schema, and a callable default is a factory.

    `syntax` says what its strings are, such as "regex", so that they are checked on loading.
    """
    initial = attrs.Factory(default) if callable(default) else default
    return attrs.field(default=initial, metadata={**SPARSE, "doc": doc, "syntax": syntax})


def key_of(field: "attrs.Attribute[Any]") -> str:
    """A field's name in files: `with_` is written `with`."""
    return field.name.rstrip("_")


def spell(place: Place) -> str:
    parts = [
        f"[{part}]" if isinstance(part, int) else f".{part}" if _is_bare(part) else f'."{part}"'
        for part in place
    ]
    return "".join(parts).removeprefix(".") or "top level"


def _is_bare(key: str) -> bool:
    return key.replace("-", "").replace("_", "").isalnum()


def _wrong(wanted: str, value: object) -> ValueError:
    shown = "" if isinstance(value, list | dict) else f" ({repr(value)[:40]})"
    found = "a boolean" if isinstance(value, bool) else _WORDS.get(type(value), f"a {type(value).__name__}")
    return ValueError(f"expected {wanted}, found {found}{shown}")


def _plain_type(annotation: Any) -> Any:
    """The type that a TOML or JSON parser gives for a value of this annotation."""
    origin = get_origin(annotation) or annotation
    if origin is Literal:
        return type(get_args(annotation)[0])
    if origin is tuple:
        return list
    if attrs.has(origin):
        return dict
    return str if isinstance(origin, enum.EnumMeta) else origin


def _fits(value: object, plain: Any) -> bool:
    return (
        type(value) is plain
        or (plain is float and type(value) is int)
        or (plain is list and type(value) is tuple)
    )


def _checked(annotation: Any, hook: Hook) -> Hook:
    plain = _plain_type(annotation)

    def check(value: Any, _: Any = None) -> Any:
        if not _fits(value, plain):
            raise _wrong(_WORDS[plain], value)
        return hook(value, annotation)

    return check


def _choice(annotation: Any) -> Hook:
    choices = {getattr(choice, "value", choice): choice for choice in get_args(annotation) or annotation}

    def choose(value: Any, _: Any) -> Any:
        if value not in choices:
            raise ValueError(f"unknown value {value!r}; {suggest(str(value), map(str, choices))}")
        return choices[value]

    return _checked(annotation, choose)


def _union(converter: cattrs.Converter, annotation: Any) -> Hook:
    members = [(_plain_type(member), member) for member in get_args(annotation)]

    def lacks_a_key(member: Any, value: Any) -> bool:
        fields = attrs.fields(member) if attrs.has(member) and isinstance(value, dict) else ()
        return any(field.default is attrs.NOTHING and key_of(field) not in value for field in fields)

    def pick(value: Any, _: Any) -> Any:
        for plain, member in sorted(members, key=lambda pair: lacks_a_key(pair[1], value)):
            if _fits(value, plain):
                return None if value is None else converter.structure(value, member)
        raise _wrong(" or ".join(_WORDS[plain] for plain, _ in members if plain is not type(None)), value)

    return pick


def _record_reader(converter: cattrs.Converter, cls: Any) -> Hook:
    attrs.resolve_types(cls)
    renames: Any = {field.name: override(rename=key_of(field)) for field in attrs.fields(cls)}
    return _checked(cls, make_dict_structure_fn(cls, converter, **renames))


def _record_writer(cls: Any) -> Callable[[Any], Any]:
    attrs.resolve_types(cls)
    overrides: Any = {
        field.name: override(rename=key_of(field), omit_if_default=field.metadata.get("sparse", False))
        for field in attrs.fields(cls)
    }
    return make_dict_unstructure_fn(cls, _converter, **overrides)


def _errors(error: BaseException, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(error, cattrs.IterableValidationError | cattrs.ClassValidationError):
        placed, unplaced = error.group_exceptions()
        for inner, note in placed:
            part = note.name.rstrip("_") if hasattr(note, "name") else note.index
            if isinstance(inner, KeyError):
                yield place, f"the key {part!r} is missing; add it"
            else:
                yield from _errors(inner, (*place, part))
        for inner in unplaced:
            yield from _errors(inner, place)
    elif isinstance(error, cattrs.ForbiddenExtraKeysError):
        valid = [key_of(field) for field in attrs.fields(error.cl)]
        for key in sorted(error.extra_fields):
            yield (*place, key), f"unknown key {key!r}; {suggest(key, valid)}"
    else:
        yield place, str(error.args[0] if error.args else error)


def _scalar(value: Any, cls: Any) -> Any:
    if isinstance(cls, enum.EnumMeta):  # a StrEnum is dispatched as a str
        return _choice(cls)(value, cls)
    if not _fits(value, cls):
        raise _wrong(_WORDS[cls], value)
    return value


def _made_from(*origins: object) -> Callable[[Any], bool]:
    return lambda annotation: get_origin(annotation) in origins


def _reading(*, forbid_extra_keys: bool) -> cattrs.Converter:
    converter = cattrs.Converter(
        unstruct_collection_overrides={tuple: list}, forbid_extra_keys=forbid_extra_keys
    )
    for scalar in (bool, int, float, str):
        converter.register_structure_hook(scalar, _scalar)
    register = converter.register_structure_hook_factory
    register(_made_from(tuple), lambda cls: _checked(cls, homogenous_tuple_structure_factory(cls, converter)))
    register(_made_from(dict), lambda cls: _checked(cls, mapping_structure_factory(cls, converter)))
    register(_made_from(Literal), _choice)
    register(_made_from(Union, types.UnionType), lambda cls: _union(converter, cls))
    register(attrs.has, lambda cls: _record_reader(converter, cls))
    return converter


_converter, _tolerant = _reading(forbid_extra_keys=True), _reading(forbid_extra_keys=False)
_converter.register_unstructure_hook_factory(attrs.has, _record_writer)
