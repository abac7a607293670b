"""Writing TOML for people to read. `tomllib` reads every value back as it was."""

import json
import re
from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import Array, InlineTable, Item, SingleKey, String, StringType, Trivia

_WIDTH = 110
_BARE_KEY = re.compile("[A-Za-z0-9_-]+")
# A terminal would obey these, or an editor would hide them.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]")
# The first two would end a literal block early, and editors strip the third.
_UNSAFE_IN_BLOCK = re.compile("'''|'$|[ \t]\n")


def toml_lines(table: Mapping[str, Any]) -> str:
    """An assignment for each key. Inner tables are inline."""
    return "".join(assignment(key, value) for key, value in table.items())


def assignment(key: str, value: Any, *, item_per_line: bool = False) -> str:
    """A list that is too long for its line gets a line for each item. Raises ValueError for None."""
    start, item = f"{toml_key(key)} = ", _item(value, block=True)
    if isinstance(item, Array):
        item.multiline(item_per_line or len(start + item.as_string()) > _WIDTH)
    return f"{start}{item.as_string()}\n"


def toml_key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else _quoted(key)


class _PaddedTable(InlineTable):
    def as_string(self) -> str:
        return f"{{ {super().as_string()[1:-1]} }}"


def _item(value: Any, *, block: bool = False) -> Item:
    if isinstance(value, dict):
        table = _PaddedTable(Container(), Trivia(), new=True)
        for key, inner in value.items():
            table.append(SingleKey(key, original=toml_key(key)), _item(inner))
        return table
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array
    return _string(value, block) if isinstance(value, str) else tomlkit.item(value)


def _string(text: str, block: bool) -> String:
    if block and "\n" in text[:-1] and not (_INVISIBLE.search(text) or _UNSAFE_IN_BLOCK.search(text)):
        return String(StringType.MLL, text, f"\n{text}", Trivia())
    if "\\" in text and "'" not in text and text.isprintable():
        return tomlkit.string(text, literal=True)  # a regex is easier to read without doubled backslashes
    return String(StringType.SLB, text, _quoted(text)[1:-1], Trivia())


def _quoted(text: str) -> str:
    r"""tomlkit's own escaping leaves invisible characters raw, and some releases write TOML 1.1's `\e`."""
    return _INVISIBLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))
