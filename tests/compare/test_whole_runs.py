"""Defects that only a structural comparison sees, in small real tools, through the command line."""

import json

import pytest

from compare.worlds import rows
from triage.front import latest_run
from triage.tiny import run, target, tool


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(tmp_path / "cache"))


def violations(*words):
    status, failed = run(*words).status, latest_run().failed
    assert status == (1 if failed else 0)
    return [(finding.oracle, finding.command) for finding in failed]


def json_tool(edit):
    tool(f'rows = json.load(open("db.json"))\n{edit}\njson.dump(rows, open("db.json", "w"))\nprint("{{}}")')


RECORDS = [{"id": 1, "owner": "ann", "tags": ["a"]}, {"id": 2, "owner": "ann", "tags": []}]
SEED = {"write": "db.json", "text": json.dumps(RECORDS, indent=2)}
DRY_RUNS = {
    "moves a tag": ('rows[1]["tags"].append(rows[0]["tags"].pop())', [("honest-outcome", "preview")]),
    "changes a type": ('rows[0]["id"] = "1"', [("honest-outcome", "preview")]),
    "only saves": ("", []),
}


@pytest.mark.parametrize(("edit", "expected"), **rows(DRY_RUNS))
def test_a_dry_run_may_not_change_the_structure(edit, expected):
    json_tool(edit)
    target('commands.preview.effect = "dry-run"', walk=[SEED, "preview"])
    assert violations() == expected


ADDITIONS = {
    "drops an owner": ('del rows[1]["owner"]', [("collateral", "add")]),
    "renumbers": ('for number, row in enumerate(rows, 1): row["id"] = number', []),
}


@pytest.mark.parametrize(("edit", "expected"), **rows(ADDITIONS))
def test_a_dropped_field_is_seen_although_other_records_have_its_value(edit, expected):
    json_tool(f'rows.insert(0, {{"id": 3, "owner": "ann", "tags": ["new"]}})\n{edit}')
    target('commands.add = { effect = "write", owns = {} }', walk=[SEED, "add"])
    assert violations() == expected


LISTINGS = {
    "doubles its rows": (
        "crlf",
        'rows * 2 + ["- phantom"] if "\\r" in text else rows',
        [("equivalence", "list")],
    ),
    "quotes an addition": ("extra-section", "rows", []),
    "quotes keys in another order": ("key-order", "rows", []),
    "reads a stray file": (
        "stray-file",
        "[open(name).read() for name in sorted(os.listdir())]",
        [("equivalence", "list")],
    ),
    "names a stray file": ("stray-file", "rows + sorted(os.listdir())", []),
}


@pytest.mark.parametrize(("mutation", "listed", "expected"), **rows(LISTINGS))
def test_a_listing_may_gain_only_what_the_mutation_added(mutation, listed, expected):
    tool(f'text = open("l.md", newline="").read()\nrows = text.splitlines()\nprint("\\n".join({listed}))')
    seed = {"write": "l.md", "text": "---\na: x\nb: y\n---\n- kale\n- leek\n"}
    declared = 'commands.list = { effect = "read", output = "text" }\n'
    declared += f'files.l = {{ glob = "l.md", keeps = ["{mutation}"] }}'
    target(declared, walk=[seed, {"mutate": mutation, "files": "l.md"}, "list"])
    assert violations() == expected
    assert latest_run().oracles["equivalence"].checked == 1


SQLITE_TOOL = """
import sqlite3
db = sqlite3.connect("notes.db", isolation_level=None)
db.executescript('''
    PRAGMA synchronous = OFF; PRAGMA journal_mode = {mode};
    CREATE TABLE IF NOT EXISTS notes (title, owner, folder)
''')
if verb == "add": db.execute("INSERT INTO notes VALUES (?, 'ann', ?)", [rest[0], os.getcwd()])
if verb == "preview": db.executescript("CREATE TABLE scratch (a); DROP TABLE scratch")
if verb == {verb!r}: db.execute({statement!r})
print(json.dumps(db.execute("SELECT title FROM notes").fetchall()), flush=True)
if {mode!r} == "WAL": os._exit(0)  # so that all stays in the log
"""
SQLITE_TARGET = """
commands.add = { run = "add {title}", effect = "write", owns = {} }
commands.preview.effect = "dry-run"
commands.list.effect = "read"
"""
STATEMENTS = {
    "sound": ("", "", []),
    "a dry run writes": ("preview", "UPDATE notes SET owner = 1", [("honest-outcome", "preview")]),
    "a read writes": ("list", "UPDATE notes SET owner = 1", [("read-only-idempotence", "list")]),
    "a field is lost": (
        "add",
        "UPDATE notes SET owner = NULL WHERE rowid = 1 AND last_insert_rowid() = 3",
        [("collateral", "add")],
    ),
}


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
@pytest.mark.parametrize(("verb", "statement", "expected"), **rows(STATEMENTS))
def test_a_database_is_judged_by_its_rows(mode, verb, statement, expected):
    tool(SQLITE_TOOL.format(mode=mode, verb=verb, statement=statement))
    target(SQLITE_TARGET, walk=["add kale", "add leek", "add beet", "preview", "list"])
    assert violations() == expected
    assert latest_run().doubts == ()


def test_answers_whose_keys_mask_alike_are_still_compared():
    tool('print(json.dumps({"T1": 1, "T2": 2} if verb == "list" else {"T3": 2}))')
    step = {"run": ["ls"], "same_as": ["list"]}
    target("masks.time = { pattern = 'T\\d' }", walk=[step])
    assert violations() == [("equivalence", "ls")]


def test_a_filter_for_ids_does_not_make_other_words_equal():
    tool('open("log.txt", "w").write(rest[0] + (" open" if rest[0] == "1" else " done"))')
    declared = """
commands.mark = { run = "mark {id}", effect = "write" }
types.id = { kind = "id", canonical = "match '^0*(\\\\d+)$'" }
"""
    target(declared, walk=[{"run": ["mark", "01"], "same_as": ["mark", "1"]}])
    assert violations() == [("equivalence", "mark")]


@pytest.mark.parametrize(("end", "tally"), [("chr(10)", (1, 0)), ("chr(0)", (0, 1))], ids=["text", "binary"])
def test_a_race_on_a_store_that_cannot_be_read_is_unknown(end, tally):
    tool(f'open("db", "a").write(rest[0] + {end})')
    target(walk=[{"parallel": [["add", "beans"], ["add", "peas"]]}])
    assert violations() == []
    judged = latest_run().oracles["lost-update"]
    assert (judged.checked, judged.unknown) == tally
