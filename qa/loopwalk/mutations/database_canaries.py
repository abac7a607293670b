"""What users add to a SQLite database of their own. Each canary hangs on a column that is planted with it."""

import hashlib
from collections.abc import Callable

from loopwalk.formats.sqlite import MAGIC, edited_database, quoted, read_database
from loopwalk.mutations.base import CANARY, Edit, Mutation, Subject
from loopwalk.mutations.text_file import tag_for

_MOST_TABLES = 12


def _planting(name: str, summary: str, statements: Callable[[str, str, str], list[str]]) -> Mutation:
    """`statements` takes a table, a new column and the canary."""

    def apply(subject: Subject) -> Edit | None:
        if not subject.content.startswith(MAGIC):
            return None
        seed, anchors, script = hashlib.sha256(subject.content).digest(), {}, []
        try:
            database = read_database(subject.content)
            for table in list(database.tables)[:_MOST_TABLES]:
                if "VIRTUAL" not in database.schema[f"table {table}"].upper().partition("(")[0]:
                    column, canary = (tag_for(seed, name, table, part) for part in ("column", "canary"))
                    script += statements(quoted(table), column, canary)
                    anchors[canary] = column
            content = edited_database(subject.content, script)
        except ValueError:
            return None
        return Edit({subject.path: content}, tuple(anchors), anchors) if anchors else None

    return Mutation(name, summary, apply, keeps=True, family=CANARY)


canary_index = _planting(
    "canary-index",
    "Plants a column with an index in each table",
    lambda table, column, canary: [
        f"ALTER TABLE {table} ADD {column} TEXT",
        f"CREATE INDEX {canary} ON {table} ({column})",
    ],
)
canary_constraint = _planting(
    "canary-constraint",
    "Plants a column with a CHECK in each table",
    lambda table, column, canary: [f"ALTER TABLE {table} ADD {column} TEXT CHECK ({column} <> '{canary}')"],
)
canary_trigger = _planting(
    "canary-trigger",
    "Plants a column with a trigger in each table",
    lambda table, column, canary: [
        f"ALTER TABLE {table} ADD {column} TEXT",
        f"CREATE TRIGGER {canary} AFTER UPDATE OF {column} ON {table} BEGIN SELECT 1; END",
    ],
)
