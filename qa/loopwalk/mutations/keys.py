"""Adding top-level keys to front matter, JSON, YAML and TOML."""

import json
import re
from typing import Any

from loopwalk.formats.data import data_of
from loopwalk.mutations.base import Edit
from loopwalk.mutations.json_text import with_members
from loopwalk.mutations.key_values import KeyValues
from loopwalk.mutations.meaning import same_data
from loopwalk.mutations.text_file import Splice, TextFile, spliced

PLAIN_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")


def add_keys(
    file: TextFile, pairs: KeyValues, first: dict[str, Any], last: dict[str, Any], *canaries: str
) -> Edit | None:
    """Add `first` above the real keys and `last` below. A value is a scalar, or a flat list or mapping."""
    if not isinstance(pairs.data, dict):
        return None
    first, last = ({_unused(key, pairs.data): new[key] for key in new} for new in (first, last))
    if pairs.syntax == "json":
        text = with_members(file.text, first, last)
    else:
        above, below = _lines_around(pairs.syntax, first, last)
        starts = [pair.start for pair in pairs.all if pair.group == 0]
        top = starts[0] if starts else pairs.start
        text = spliced(
            file.text,
            [pairs.add_lines(at, lines) for at, lines in ((top, above), (pairs.end, below)) if lines],
        )
    added = first | last

    def check(text: str, _: object) -> bool:
        if not same_data(file.format, file.text, text, new_keys=added):
            return False
        return all(data_of(file.format, text).get(key) == value for key, value in added.items())

    return file.edit([Splice(0, len(file.text), text, canaries)], check)


def _lines_around(syntax: str, first: dict[str, Any], last: dict[str, Any]) -> tuple[str, str]:
    if syntax == "yaml":
        return _yaml_lines(first), _yaml_lines(last)
    # In TOML, a plain key below a table's header would belong to that table.
    tables = {key: value for key, value in last.items() if isinstance(value, dict)}
    plain = {key: value for key, value in last.items() if key not in tables}
    return _toml_lines(first | plain), _toml_tables(tables)


def _unused(key: str, data: dict[str, Any]) -> str:
    while key in data:
        key += "_more"
    return key


def _yaml_scalar(value: Any) -> str:
    plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z][A-Za-z ]{4,}[a-z]", value)
    return value if plain else json.dumps(value, ensure_ascii=False)


def _yaml_lines(members: dict[str, Any]) -> str:
    lines = []
    for key, value in members.items():
        if isinstance(value, dict):
            lines += [f"{key}:", *(f"  {name}: {_yaml_scalar(item)}" for name, item in value.items())]
        elif isinstance(value, list):
            lines += [f"{key}:", *(f"  - {_yaml_scalar(item)}" for item in value)]
        else:
            lines.append(f"{key}: {_yaml_scalar(value)}")
    return "\n".join(lines)


def _toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml_value(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _toml_lines(members: dict[str, Any]) -> str:
    return "\n".join(f"{key} = {_toml_value(value)}" for key, value in members.items())


def _toml_tables(tables: dict[str, Any]) -> str:
    return "\n".join(f"\n[{name}]\n{_toml_lines(members)}" for name, members in tables.items())
