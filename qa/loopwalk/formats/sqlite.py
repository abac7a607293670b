"""Reading a SQLite database from its bytes. SQLite only ever opens a copy."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

MAGIC = b"SQLite format 3\0"
LOGS = ("-wal", "-journal")  # suffixes of the files that hold a part of a database's content
MAX_VALUES = 200_000

_WAL_HEADER, _FRAME_HEADER = 32, 24
_CONTENTLESS = re.compile(r"""CREATE VIRTUAL TABLE .*\bcontent\s*=\s*(''|"")""", re.IGNORECASE | re.DOTALL)


class Database(NamedTuple):
    schema: dict[str, Any]  # the SQL of each table, index, view and trigger, and the version marks
    tables: dict[str, list[dict[str, Any]]]


def recovered(content: bytes, logs: Mapping[str, bytes]) -> bytes:
    """One file with what was committed, as the next reader would find it. Raises ValueError."""
    if wal := logs.get("-wal"):
        page_size = int.from_bytes(wal[8:12])
        if (len(wal) - _WAL_HEADER) % (_FRAME_HEADER + page_size):
            raise ValueError("its write-ahead log is not whole")  # SQLite would skip the rest in silence
    with TemporaryDirectory(prefix="loopwalk-sqlite-") as folder:
        for suffix, part in {"": content, **logs}.items():
            Path(folder, f"copy{suffix}").write_bytes(part)
        try:
            with closing(sqlite3.connect(Path(folder, "copy"))) as connection:
                connection.execute("PRAGMA synchronous = OFF")
                return connection.serialize()
        except sqlite3.Error as error:
            raise ValueError(str(error)) from None


def read_database(content: bytes) -> Database:
    """Raises ValueError for one that is damaged, too large, or needs an extension."""
    try:
        with _opened(content) as connection:
            connection.text_factory = lambda text: text.decode(errors="backslashreplace")
            return _read(connection)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise ValueError(str(error)) from None


def edited_database(content: bytes, statements: Iterable[str]) -> bytes:
    """Raises ValueError if SQLite refuses one of the statements."""
    try:
        with _opened(content) as connection:
            for statement in statements:
                connection.execute(statement)
            connection.commit()
            edited = connection.serialize()
    except sqlite3.Error as error:
        raise ValueError(str(error)) from None
    return edited[:18] + content[18:20] + edited[20:]


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


@contextmanager
def _opened(content: bytes) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(":memory:")) as connection:
        # Bytes 18 and 19 select the write-ahead log, which a database in memory cannot have.
        connection.deserialize(content[:18] + b"\1\1" + content[20:])
        yield connection


def _read(connection: sqlite3.Connection) -> Database:
    connection.execute("PRAGMA ignore_check_constraints = ON")  # they may call the engine's own functions
    if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise ValueError(verdict)
    # A full-text index keeps the same rows in ever different blocks, in tables of its own.
    shadows = {row[1] for row in connection.execute("PRAGMA table_list") if row[2] == "shadow"}
    marks = ("user_version", "application_id")
    database = Database({mark: connection.execute(f"PRAGMA {mark}").fetchone()[0] for mark in marks}, {})
    room = MAX_VALUES
    for kind, name, sql in connection.execute("SELECT type, name, sql FROM sqlite_master").fetchall():
        if name.startswith("sqlite_") or name in shadows:
            continue
        database.schema[f"{kind} {name}"] = sql
        if kind == "table":
            if _CONTENTLESS.match(sql):  # its rows read as NULL, whatever was put in
                raise ValueError(f"the full-text index {name} keeps no text")
            cursor = connection.execute(f"SELECT * FROM {quoted(name)}")
            columns = [column[0] for column in cursor.description]
            rows = [dict(zip(columns, row, strict=True)) for row in islice(cursor, room + 1)]
            if (room := room - len(rows) * len(columns)) < 0:
                raise ValueError(f"it has over {MAX_VALUES:,} values")
            database.tables[name] = rows
    return database
