"""The history table: a row for each record, beside what changed since the one before."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from loopwalk.ledger.describe import changes, headline, suite_label
from loopwalk.ledger.record import Record
from loopwalk.text import one_line

# rich lays a table out in memory, so a long history is printed as several with equal columns.
_ROWS_AT_ONCE = 200


class Row(NamedTuple):
    record: str
    posted: str
    result: str
    changed: str


def rows(records: Sequence[Record]) -> Iterator[Row]:
    """A record is compared with the last one of the same kind, skill and target."""
    earlier: dict[tuple[str, ...], Record] = {}
    for record in records:
        skill = record.attributes.get("skill", "")
        line_of_work = (record.kind, skill, str(record.body.get("target")))
        before = earlier.get(line_of_work)
        earlier[line_of_work] = record
        yield Row(
            record=f"{one_line(record.id or record.kind, 30)}\n{one_line(skill, 14)}".strip(),
            posted=f"{_when(record)}\n{suite_label(record.body['suite'])}",
            result=headline(record.body),
            changed="\n".join(changes(before.body, record.body) or ["nothing"]) if before else "(first)",
        )


def print_table(shown: Sequence[Row]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(file=sys.stdout, width=max(60, shutil.get_terminal_size().columns), highlight=False)
    id_width = max(len(line) for row in shown for line in ["Record", *row.record.split("\n")])
    for start in range(0, len(shown), _ROWS_AT_ONCE):
        table = Table(box=box.HORIZONTALS, show_lines=True, show_edge=False, pad_edge=False, expand=True)
        table.show_header = start == 0
        table.add_column("Record\nskill", width=id_width, overflow="fold")
        table.add_column("Posted (UTC)\nsuite", width=16, overflow="fold")
        table.add_column("Result", ratio=4, overflow="fold")
        table.add_column("Changed", ratio=5, overflow="fold")
        for row in shown[start : start + _ROWS_AT_ONCE]:
            table.add_row(*map(Text, row))  # Text, so that brackets are not read as markup
        with console.capture() as drawn:
            console.print(table)
        text = "".join(f"{line.rstrip()}\n" for line in drawn.get().splitlines())
        sys.stdout.write(text.encode(console.encoding, "backslashreplace").decode(console.encoding))


def _when(record: Record) -> str:
    with suppress(ValueError, OverflowError):
        moment = record.comment.created or datetime.fromisoformat(record.attributes.get("posted", ""))
        return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M}"
    return "-"
