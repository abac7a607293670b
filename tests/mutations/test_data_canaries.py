"""Canaries in lists, in files of settings and in databases, and what a write may do to them."""

import sqlite3
from contextlib import closing

import pytest

from loopwalk.compare.canaries import lost_canaries
from loopwalk.formats.sqlite import read_database
from loopwalk.state.world import Canary
from mutations.samples import BY_ID, OF_DATABASES, mutated, subject
from mutations.test_canaries import TAG

LIST = 'crops = ["kale", "peas"]\n'


@pytest.mark.parametrize(
    ("name", "path", "text", "expected"),
    [
        ("canary-remark", "a.toml", LIST, 'crops = [\n    "kale", # needed T\n    "peas", # needed T\n]\n'),
        ("canary-list-comment", "a.yaml", "crops:\n- kale\n", "crops:\n# why T\n- kale\n# more T\n"),
        ("canary-comment", "rc", "; mine\na=1\n", "; mine\n; set by hand T\na=1\n; set by hand T\n"),
        ("canary-key", ".env", "export A = 1\n", "export A = 1\nexport x_user_note = T\n"),
        ("canary-variable", "rc", "a=1\n", "a=1\nx_user_path=${HOME}/T\n"),
        ("canary-blank-line", "rc", "a=1\n", "a=1\n\n# apart T\n"),
        ("canary-comment", "todo.txt", "Sow a=1\n", "Sow a=1\n"),
        ("no-final-newline", "todo.txt", "Sow\n", "Sow"),
        ("bom", ".env", "# mine\nA=1\nB=2\n", "\ufeffA=1\n# mine\nB=2\n"),
    ],
)
def test_what_is_planted(name, path, text, expected):
    assert TAG.sub("T", mutated(name, text, path)) == expected


@pytest.mark.parametrize("name", OF_DATABASES)
def test_a_database_keeps_its_rows_and_gets_the_canary_in_its_schema(name):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript('CREATE TABLE "my beds" (crop); INSERT INTO "my beds" VALUES (7)')
        edit = BY_ID[name].apply(subject("garden.db", connection.serialize()))
    schema, tables = read_database(edit.files["garden.db"])
    [(canary, column)] = edit.anchors.items()
    assert tables == {"my beds": [{"crop": 7, column: None}]}
    assert canary in repr(schema)


BEFORE = '"kale", # on kale\n"peas", # on peas\n'


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        pytest.param('"kale", # on kale\n', [], id="gone with its item"),
        pytest.param('"kale",\n"kales", # on kale\n"peas", # on peas\n', [("moved", True)], id="moved"),
        pytest.param('"kale",\n"peas", # on peas\n', [("dropped", True)], id="one of several"),
        pytest.param('"kale",\n"peas",\n', [("dropped", False)], id="all, which is one smell"),
    ],
)
def test_a_comment_is_judged_by_its_item_and_by_the_others(after, expected):
    planted = [Canary("on kale", "one", False, '"kale"'), Canary("on peas", "other", False, '"peas"')]
    losses = lost_canaries(planted, BEFORE, after, [after], "toml", lambda *_: False)
    assert [(loss.how, loss.promised) for loss in losses] == expected


def test_a_comment_stays_beside_a_changed_value_that_another_file_still_has():
    before, after = 'crop = "kale" # on kale\n', 'crop = "peas" # on kale\n'
    planted, other_file = [Canary("on kale", "one", False, '"kale"')], 'last = "kale"\n'
    assert not list(lost_canaries(planted, before, after, [after, other_file], "toml", lambda *_: False))
