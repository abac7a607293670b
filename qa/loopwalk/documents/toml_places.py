"""Which line of a TOML file declares each table and key.

Neither tomllib nor tomlkit reports positions, so each statement is parsed by itself.
"""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from loopwalk.documents.convert import Place

_NESTING = {"[": 1, "{": 1, "]": -1, "}": -1}
_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"'  # basic strings
    r"|'''.*?'{3,5}|'[^']*'"  # literal strings
    r"|#[^\n]*|[\[\]{}\n]",
    re.DOTALL,
)


def declaring_lines(text: str) -> dict[Place, int]:
    """`text` is valid TOML. What is inside a list or an inline table counts as on the line of its key."""
    lines: dict[Place, int] = {}
    newest: dict[Place, int] = {}  # the last index in each array of tables
    table: Place = ()
    for number, statement in statements(text):
        data: Any = tomllib.loads(statement)
        if is_header := statement.lstrip().startswith("["):
            table = ()
        place = table
        while isinstance(data, dict) and len(data) == 1:
            [(key, data)] = data.items()
            place = (*place, key)
            lines.setdefault(place, number)
            if is_header and isinstance(data, list):
                newest[place] = newest.get(place, -1) + 1
            if is_header and place in newest:
                place = (*place, newest[place])
                lines.setdefault(place, number)
        if is_header:
            table = place
    return lines


def statements(text: str) -> Iterator[tuple[int, str]]:
    """The line number and text of each statement. One ends at a line break outside strings and brackets."""
    start, number, depth = 0, 1, 0
    for token in _TOKEN.finditer(f"{text}\n"):
        depth += _NESTING.get(token[0], 0)
        if token[0] == "\n" and not depth:
            statement = text[start : token.start()]
            yield number, statement
            start, number = token.end(), number + statement.count("\n") + 1
