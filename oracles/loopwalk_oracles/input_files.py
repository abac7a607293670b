"""The files that a write is given: empty, with one item, only a header or nulls, or under an odd name."""

import base64
import csv
import io
import json
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from loopwalk.properties import (
    Branch,
    Content,
    Experiment,
    Line,
    PerturbationPoint,
    Step,
    edited_database,
    family,
    quoted,
    read_database,
    slots_in,
)
from loopwalk_oracles.items import options_of, stores
from loopwalk_oracles.laws import Check, Rule, Sight

BLANK = {"blank": Rule("`{0}` makes a record for a value that is missing")}
_LABEL = "arguments/blank"
_BLANK = "a record of nulls"
_MOST_SWITCHES = 24
_ODD_START = "it's 100% é [1] "


@family("input-files", priority=33)
def input_files(point: PerturbationPoint) -> Iterator[Branch]:
    """The sparest shapes also meet each switch, since one may skip the code that the others share."""
    if not stores(point.result) or (made := point.experiment(_LABEL, point.step())) is None:
        return
    written = {change.path for change in point.result.changes}
    options = [pair for pair in options_of(point.spec, point.result.command) if not slots_in(pair[1])]
    switched = [
        call
        for command, switch in options[:_MOST_SWITCHES]
        if (call := point.with_options(command, [switch], {}))
    ]
    for path, slot in {path: slot for slot, path in point.values.items()}.items():
        content = made.before.content(path) or b""
        if content:
            folder, name = posixpath.split(path)
            odd = posixpath.join(folder, _ODD_START + name)
            copy = Step(write=odd, base64=base64.b64encode(content).decode())
            call = point.with_values({slot: odd})
            yield point.walk("odd file name", [copy, point.step(call=call)], inputs=["odd-path"])
        if nulls := _with_nulls(content):
            step = Step(write=path, base64=base64.b64encode(nulls).decode())
            yield point.walk("null values", [step, point.step(_LABEL)], inputs=["null-holding"])
        elif content and path not in written and b"\0" not in content:
            for name, text in _shapes(path, content.decode(errors="replace")).items():
                for other in (None, *(switched if name in ("header-only", "no-items") else ())):
                    yield point.walk(
                        f"{name} file", [Step(write=path, text=text), point.step(call=other)], inputs=[name]
                    )


def _shapes(path: str, text: str) -> dict[str, str]:
    shapes = {"empty-file": ""}
    with suppress(ValueError):
        if isinstance(data := json.loads(text), dict | list) and data:
            items = list(data.items() if isinstance(data, dict) else data)
            same = type(data)
            forms = {"no-items": same(), "one-item": same(items[:1]), "null-holding": _nulled(data)}
            return shapes | {name: json.dumps(form) + "\n" for name, form in forms.items()}
    lines = text.splitlines(keepends=True)
    if path.lower().endswith((".csv", ".tsv")) and lines[1:]:
        dialect = csv.excel_tab if path.lower().endswith(".tsv") else csv.excel
        first, *rest = next(csv.reader(lines[-1:], dialect)) or [""]
        csv.writer(blank := io.StringIO(), dialect, lineterminator="\n").writerow([first, *[""] * len(rest)])
        forms_of_table = {
            "header-only": lines[:1],
            "one-item": lines[:2],
            "null-holding": [*lines[:-1], blank.getvalue()],
        }
        return shapes | {name: "".join(kept) for name, kept in forms_of_table.items()}
    return shapes | ({"one-item": lines[0]} if lines[1:] else {})


def _nulled(data: Any) -> Any:
    """With null for the last value of the last item."""
    if isinstance(data, dict) and data:
        return data | {list(data)[-1]: _nulled(list(data.values())[-1])}
    return [*data[:-1], _nulled(data[-1])] if isinstance(data, list) and data else None


def _with_nulls(content: bytes) -> bytes | None:
    """A database in which each column that allows it has a null, and no row has only those."""
    with suppress(ValueError):
        tables, edited = read_database(content).tables, content
        for table, rows in tables.items():
            columns = list(rows[0])[1:] if rows[1:] else []
            for at, column in enumerate(columns if columns[1:] else []):
                row = f"SELECT rowid FROM {quoted(table)} LIMIT 1 OFFSET {at % 2}"
                with suppress(ValueError):
                    edited = edited_database(
                        edited, [f"UPDATE {quoted(table)} SET {quoted(column)} = NULL WHERE rowid = ({row})"]
                    )
        return edited if edited != content else None
    return None


def blank_records(experiment: Experiment) -> None:
    """In a new table. An old one may rightly be left with such a row when a column is dropped."""
    if not experiment.wants(_LABEL, usually=False) or not stores(experiment.result):
        return
    for file in experiment.versions(experiment.before, experiment.after):
        old, new = _tables(file.old), _tables(file.new)
        if made := [name for name in new if name not in old]:
            control = Sight(_blanks(old), experiment.before, file=file.path)
            trial = Sight(_blanks({name: new[name] for name in made}), experiment.after, file=file.path)
            Check(experiment, (_LABEL,), "blank", (experiment.result.command,)).lacks(
                [_BLANK], control, trial
            )


def _tables(content: Content | None) -> dict[str, Any]:
    data = content.data if content else None
    return (
        {name: rows for name, rows in data.items() if isinstance(rows, list)}
        if isinstance(data, dict)
        else {}
    )


def _blanks(tables: dict[str, Any]) -> str:
    def is_blank(row: Any) -> bool:
        types = (
            sorted(cell.type if isinstance(cell, Line) else "" for cell in row.values())
            if isinstance(row, dict)
            else []
        )
        return len(types) > 1 and types[-1] == "number" and set(types[:-1]) == {"null"}

    return "\n".join(f"{_BLANK} in {name}" for name, rows in tables.items() if any(map(is_blank, rows)))
