"""JSON Schemas made from the records, so that they cannot drift from what the converter accepts."""

import enum
import inspect
import types
from typing import Any, Literal, Union, get_args, get_origin

import attrs

from loopwalk.documents.convert import key_of, unstructure

Schema = dict[str, Any]

# The newest draft that editors' TOML extensions all read.
DRAFT = "http://json-schema.org/draft-07/schema#"
_SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}


def schema_of(cls: type, *, title: str | None = None, nulls: bool = True) -> Schema:
    """The schema of an attrs record. `nulls=False` is for TOML, which has no null."""
    builder = _Builder(nulls)
    root = builder.record(cls)
    return {"$schema": DRAFT, "title": title or cls.__name__, **root, "definitions": builder.definitions}


class _Builder:
    def __init__(self, nulls: bool) -> None:
        self.nulls = nulls
        self.names: dict[type, str] = {}
        self.definitions: dict[str, Schema] = {}

    def record(self, cls: type) -> Schema:
        fields = attrs.fields(attrs.resolve_types(cls))
        doc = cls.__dict__.get("__doc__")
        required = [key_of(field) for field in fields if field.default is attrs.NOTHING]
        return {
            **({"description": inspect.cleandoc(doc)} if doc else {}),
            "type": "object",
            "properties": {key_of(field): self._field(field) for field in fields},
            **({"required": required} if required else {}),
            "additionalProperties": False,
        }

    def _field(self, field: "attrs.Attribute[Any]") -> Schema:
        schema = self._of(field.type)
        notes: Schema = {"description": field.metadata["doc"]} if "doc" in field.metadata else {}
        if isinstance(field.default, bool | int | float | str) and field.default != "":
            notes["default"] = unstructure(field.default)
        # Draft 7 ignores whatever stands beside a $ref.
        return {**notes, **({"allOf": [schema]} if notes and "$ref" in schema else schema)}

    def _of(self, annotation: Any) -> Schema:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if annotation in (Any, object):
            return {}
        if annotation in _SCALARS:
            return {"type": _SCALARS[annotation]}
        if origin is Literal:
            return {"enum": list(arguments)}
        if isinstance(annotation, enum.EnumMeta):
            return {"enum": [member.value for member in annotation]}  # type: ignore[var-annotated]
        if origin in (Union, types.UnionType):
            members = [self._of(member) for member in arguments if self.nulls or member is not type(None)]
            return members[0] if len(members) == 1 else {"anyOf": members}
        if origin is tuple and arguments[-1] is not Ellipsis:
            size = len(arguments)
            items = [self._of(argument) for argument in arguments]
            return {"type": "array", "items": items, "minItems": size, "maxItems": size}
        if origin in (tuple, list):
            return {"type": "array", "items": self._of(arguments[0])}
        if origin is dict:
            return {"type": "object", "additionalProperties": self._of(arguments[1])}
        if attrs.has(annotation):
            return {"$ref": f"#/definitions/{self._define(annotation)}"}
        raise TypeError(f"no schema for {annotation!r}")

    def _define(self, cls: type) -> str:
        if cls not in self.names:
            taken = cls.__name__ in self.names.values()
            self.names[cls] = f"{cls.__module__}.{cls.__name__}" if taken else cls.__name__
            self.definitions[self.names[cls]] = self.record(cls)
        return self.names[cls]
