"""SQLite databases are compared by schema and rows, with their logs."""

import sqlite3
from contextlib import closing

import pytest

from compare.worlds import STAMP, database, file, layout, rows, world
from loopwalk.compare.changes import changes_between
from loopwalk.compare.content import MAX_BYTES
from loopwalk.compare.databases import whole_file
from loopwalk.compare.layout import DIFFERENT, SAME, parse_error
from loopwalk.compare.states import StateDiff, diff_states
from loopwalk.formats import sqlite
from loopwalk.model.result import WORKSPACE

NOTES = "CREATE TABLE notes (title, n); INSERT INTO notes VALUES ('a', 1), ('T1', 2);"
SEARCH = "CREATE VIRTUAL TABLE search USING fts5(body); INSERT INTO search VALUES ('a');"
CHANGES = {
    "a value": ("UPDATE notes SET n = 3 WHERE n = 1", DIFFERENT),
    "a type": ("UPDATE notes SET n = '1' WHERE n = 1", DIFFERENT),
    "text to blob": ("UPDATE notes SET title = CAST(title AS BLOB)", DIFFERENT),
    "values swapped": ("UPDATE notes SET n = 3 - n", DIFFERENT),
    "a duplicate row": ("INSERT INTO notes VALUES ('a', 1)", DIFFERENT),
    "an empty table": ('CREATE TABLE "odd "" name" (a)', DIFFERENT),
    "an index": ("CREATE INDEX by_n ON notes (n)", DIFFERENT),
    "the version": ("PRAGMA user_version = 2", DIFFERENT),
    "the application": ("PRAGMA application_id = 2", DIFFERENT),
    "row order": ("DELETE FROM notes WHERE n = 1; INSERT INTO notes VALUES ('a', 1)", SAME),
    "a masked value": ("UPDATE notes SET title = 'T2' WHERE n = 2", SAME),
    "free pages": ("CREATE TABLE gone (a); DROP TABLE gone", SAME),
    "statistics": ("ANALYZE", SAME),
}


def compared(old, new):
    return layout(STAMP).compare("state", file(old), file(new))


@pytest.mark.parametrize(("script", "expected"), **rows(CHANGES))
def test_a_database_is_its_schema_and_its_rows(script, expected):
    old, new = database(NOTES), database(NOTES + script)
    assert old != new
    assert compared(old, new) == expected


def test_a_table_after_those_of_sqlite_is_read():
    start = "CREATE TABLE first (id INTEGER PRIMARY KEY AUTOINCREMENT);" + NOTES
    assert compared(database(start), database(start + "DELETE FROM notes")) == DIFFERENT


def test_an_edit_of_the_schema_has_its_place():
    worlds = (world({"db": database(NOTES + more)}) for more in ("", "CREATE VIEW v AS SELECT 1"))
    [change] = changes_between(layout(), *worlds)
    assert change.edits == ("+sqlite_schema.view v: CREATE VIEW v AS SELECT 1 (string) at sqlite_schema",)


def test_a_full_text_index_is_its_rows():
    assert compared(database(SEARCH), database(SEARCH + "UPDATE search SET body = 'a'")) == SAME
    assert compared(database(SEARCH), database(SEARCH + "UPDATE search SET body = 'b'")) == DIFFERENT


def test_reading_a_database_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert list(sqlite.read_database(database(NOTES)).tables) == ["notes"]
    assert list(tmp_path.iterdir()) == []


def test_a_row_is_shown_as_lines():
    content = database(r"""
        CREATE TABLE e (a); CREATE TABLE t (a, b, c);
        INSERT INTO t VALUES (x'ff5c', CAST(x'fe' AS TEXT), NULL)
    """)
    assert [line.spelled for line in layout().substance("db", file(content))] == [
        "sqlite_schema.user_version: 0 (number)",
        "sqlite_schema.application_id: 0 (number)",
        "sqlite_schema.table e: CREATE TABLE e (a) (string)",
        "sqlite_schema.table t: CREATE TABLE t (a, b, c) (string)",
        "e: [] (list)",
        r"t.a: \xff\\ (blob)",
        r"t.b: \xfe (string)",
        "t.c: null (null)",
    ]


UNREADABLE = {
    "cut short": (database(NOTES)[:5000], "SQLite cannot read it"),
    "no header": (sqlite.MAGIC, "SQLite cannot read it: file is not a database"),
    "a page that nothing uses": (
        database(
            NOTES
            + "CREATE TABLE t (a); PRAGMA writable_schema = ON; DELETE FROM sqlite_master WHERE name = 't'"
        ),
        "never used",
    ),
    "too large": (database(NOTES).ljust(MAX_BYTES["sqlite"] + 1), "over the 32,768 KiB"),
    "an index without its text": (
        database("CREATE VIRTUAL TABLE s USING fts5(a, CONTENT = '')"),
        "s keeps no text",
    ),
}


@pytest.mark.parametrize(("content", "reason"), **rows(UNREADABLE))
def test_an_unreadable_database_is_unknown(content, reason):
    diff = compared(database(NOTES), content)
    assert not diff.differs
    assert reason in diff.unknown
    assert parse_error("db", content) == ""  # its journal may yet mend it


def test_a_database_with_too_many_values_is_unknown(monkeypatch):
    monkeypatch.setattr(sqlite, "MAX_VALUES", 4)
    assert compared(database(NOTES), database(NOTES + "ANALYZE")) == SAME
    assert "over 4 values" in compared(database(NOTES), database(NOTES + SEARCH)).unknown


@pytest.fixture
def connection(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a-db", isolation_level=None)) as opened:
        opened.execute("PRAGMA synchronous = OFF")
        opened.executescript(NOTES)
        yield opened


def snapshot(folder):
    """As a workspace is recorded, with a placeholder for its path."""
    real, placeholder = bytes(folder), WORKSPACE.encode()
    files = {path.name: path.read_bytes().replace(real, placeholder) for path in folder.iterdir()}
    return world(files, pinned=folder)


def test_a_commit_that_is_only_in_the_log_changes_the_database(connection, tmp_path):
    connection.execute("PRAGMA journal_mode = WAL")
    before = snapshot(tmp_path)
    connection.execute("INSERT INTO notes VALUES ('new', 3)")
    after = snapshot(tmp_path)
    entries = dict(after.entries)
    assert before.entries["a-db"] == after.entries["a-db"]

    [change] = changes_between(layout(), before, after)
    assert (change.path, change.how, change.effective, change.unknown) == ("a-db", "changed", True, "")
    assert change.before == change.after == after.entries["a-db"].facts
    assert "\n+notes.title: new\n" in change.diff
    assert diff_states(layout(), before, after).kinds == ("*",)
    assert after.entries == entries == snapshot(tmp_path).entries

    connection.close()
    checkpointed = snapshot(tmp_path)
    assert list(checkpointed.entries) == ["a-db"]
    assert changes_between(layout(), after, checkpointed) == ()
    assert diff_states(layout(), after, checkpointed) == StateDiff()


def test_a_write_that_was_not_committed_is_rolled_back(connection, tmp_path):
    before = snapshot(tmp_path)
    connection.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE notes SET title = zeroblob(100000)")
    killed = snapshot(tmp_path)
    assert killed.entries["a-db"] != before.entries["a-db"]
    assert diff_states(layout(), before, killed) == StateDiff()


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_a_database_may_hold_the_path_of_its_workspace(connection, tmp_path, mode):
    connection.execute(f"PRAGMA journal_mode = {mode}")
    connection.execute("INSERT INTO notes VALUES (?, 3)", [f"{tmp_path}/a {tmp_path}"])
    lines = layout().substance("a-db", whole_file(snapshot(tmp_path), "a-db"))
    assert f"notes.title: {WORKSPACE}/a {WORKSPACE}" in [line.text for line in lines]


def test_a_log_that_is_not_whole_is_unknown(connection, tmp_path):
    connection.executescript("PRAGMA journal_mode = WAL; DELETE FROM notes")
    files = {name: entry.content for name, entry in snapshot(tmp_path).entries.items()}
    worlds = (world(files | {"a-db-wal": files["a-db-wal"][:end]}) for end in (-1, -2))
    diff = diff_states(layout(), *worlds)
    assert diff.kinds == ()
    assert diff.unknown.startswith("a-db: SQLite cannot read it")


def test_a_log_that_cannot_be_applied_says_why():
    with pytest.raises(ValueError, match=r"^its write-ahead log is not whole$"):
        sqlite.recovered(database(NOTES), {"-wal": bytes(33)})
    with pytest.raises(ValueError, match=r"not a database|unable to serialize"):
        sqlite.recovered(sqlite.MAGIC * 99, {"-journal": b"x"})


def test_an_empty_log_is_no_change():
    before = {"db": database(NOTES)}
    found = changes_between(layout(), world(before), world(before | {"db-wal": "", "other": ""}))
    assert [change.path for change in found] == ["other"]


def test_a_database_that_is_rewritten_alike_is_changed_without_effect():
    [change] = changes_between(layout(), *(world({"db": database(NOTES + more)}) for more in ("", "ANALYZE")))
    assert (change.how, change.effective) == ("changed", False)


def test_only_a_database_has_companions():
    before = world({"work": "a", "db": database(NOTES)})
    after = world({**before.entries, "work-journal": "b", "db-old": "c"})
    assert [change.path for change in changes_between(layout(), before, after)] == ["db-old", "work-journal"]
    assert whole_file(after, "work") == file("a")
