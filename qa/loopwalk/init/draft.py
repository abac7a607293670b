"""A target.toml in the making: values, each with what was seen or why it is a guess."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs

from loopwalk.compare.layout import Layout
from loopwalk.documents.convert import structure
from loopwalk.documents.write import assignment, toml_key
from loopwalk.model.globs import HOME
from loopwalk.model.target import TargetSpec
from loopwalk.text import one_line

Table = tuple[str, ...]
_WIDTH = 110
_ORDER = ("engine", "env", "state", "exits", "errors", "commands", "types", "files", "masks")
_PROMISES = ("reads_back", "ensures", "repeatable", "changed", "mints", "ids", "sources", "read", "envelope")


class Declaration(NamedTuple):
    value: Any
    note: str = ""
    guess: bool = False  # not confirmed, so that a finding which rests on it is a smell
    active: bool = True  # otherwise it is written as a comment, for the user to turn on


@attrs.define
class TargetDraft:
    tables: dict[Table, dict[str, Declaration]] = attrs.field(factory=dict)
    remarks: list[str] = attrs.field(factory=list)  # for the terminal
    untried: list[str] = attrs.field(factory=list)  # what the budget left out

    def seen(self, table: Table, key: str, value: Any, note: str = "") -> None:
        self.tables.setdefault(table, {})[key] = Declaration(value, note)

    def guess(self, table: Table, key: str, value: Any, why: str) -> None:
        self.tables.setdefault(table, {})[key] = Declaration(value, why, guess=True)

    def suggest(self, table: Table, key: str, value: Any, why: str) -> None:
        self.tables.setdefault(table, {})[key] = Declaration(value, why, guess=True, active=False)

    def get(self, table: Table, key: str, default: Any = None) -> Any:
        declaration = self.tables.get(table, {}).get(key)
        return declaration.value if declaration and declaration.active else default

    def withdraw(self, table: Table, key: str, why: str) -> bool:
        """Turns a promise into a suggestion. False if there was no such promise."""
        if key not in _PROMISES or (value := self.get(table, key)) is None:
            return False
        self.suggest(table, key, value, why)
        return True

    def names(self, group: str) -> list[str]:
        return [table[1] for table in self.tables if table[:1] == (group,) and self._is_active(table)]

    def _is_active(self, table: Table) -> bool:
        declarations = self.tables[table].values()
        if all(declaration.active for declaration in declarations if declaration.guess):
            return True
        # A quantity or a route is one guess, and the rest of its table means nothing without it.
        return table[:1] not in (("quantities",), ("routes",)) and any(
            declaration.active for declaration in declarations
        )

    def data(self) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for table in filter(self._is_active, self.tables):
            holder = data
            for part in table:
                holder = holder.setdefault(part, {})
            holder |= {
                key: declaration.value
                for key, declaration in self.tables[table].items()
                if declaration.active
            }
            if guessed := self._guessed(table):
                holder["guessed"] = guessed
        return data

    def _guessed(self, table: Table) -> dict[str, str]:
        return {key: one.note for key, one in self.tables[table].items() if one.guess and one.active}

    def layout(self, *, all_of_home: bool = False) -> Layout:
        """What the draft says so far about files, and about what may vary."""
        known = {key: value for key, value in self.data().items() if key in ("state", "files", "masks")}
        if all_of_home:
            known["state"] = {**known.get("state", {}), "roots": [f"{HOME}/"]}
        return Layout(structure(known, TargetSpec))

    def text(self) -> str:
        def rank(table: Table) -> int:
            if not table:
                return -1
            return _ORDER.index(table[0]) if table[0] in _ORDER else len(_ORDER)

        return "\n".join("".join(self._lines(table)) for table in sorted(self.tables, key=rank))

    def _lines(self, table: Table) -> Iterator[str]:
        active = self._is_active(table)
        if table:
            yield f"{'' if active else '# '}[{'.'.join(map(toml_key, table))}]\n"
        for key, declaration in self.tables[table].items():
            line = assignment(key, declaration.value)
            if not declaration.active:
                yield comment(f"SUGGESTION: {declaration.note}")
            elif declaration.guess:
                line += "guessed." + assignment(key, declaration.note)
            else:
                yield comment(declaration.note)
            yield line if active and declaration.active else textwrap.indent(line, "# ")


def comment(text: str) -> str:
    lines = textwrap.wrap(one_line(text, 600), _WIDTH - 2, break_long_words=False, break_on_hyphens=False)
    return "".join(f"# {line}\n" for line in lines)
