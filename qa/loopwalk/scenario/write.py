"""Spelling a scenario as TOML that a person would care to read."""

import json
import re
from contextlib import suppress
from typing import Any

from loopwalk.documents.convert import unstructure
from loopwalk.model.step import ScenarioFile

# A literal block shows a file as it is, but cannot hold these.
_NEEDS_ESCAPES = re.compile("'''|'$|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]|[ \t]\n")


def scenario_text(file: ScenarioFile, *, as_json: bool = False) -> tuple[str, str]:
    """The text and its suffix: `.json` when asked for, or for what TOML cannot hold, such as null."""
    data = unstructure(file)
    if not as_json:
        with suppress(ValueError):
            steps = [f"\n[[steps]]\n{_table(step)}" for step in data.get("steps", ())]
            text = _table({key: value for key, value in data.items() if key != "steps"}) + "".join(steps)
            text.encode()
            return text, ".toml"
    return json.dumps(data, indent=2) + "\n", ".json"


def _table(table: dict[str, Any]) -> str:
    return "".join(f"{key} = {toml_value(value, block=True)}\n" for key, value in table.items())


def toml_value(value: Any, *, block: bool = False) -> str:
    if value is None:
        raise ValueError("TOML has no null")
    if isinstance(value, dict):
        pairs = (f"{toml_value(key)} = {toml_value(inner)}" for key, inner in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    if block and isinstance(value, str) and "\n" in value and not _NEEDS_ESCAPES.search(value):
        return f"'''\n{value}'''"
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(
        "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]", lambda found: f"\\u{ord(found[0]):04x}", text
    )
