"""Two different crashes are two groups, and one crash is one whatever it was given."""

import pytest

from triage.front import latest_run
from triage.tiny import run, target, tool

VALUES = ["a", "kale", "Two words", "it's 7", "x|y", "line\nbreak", "Полив", "null", "many", "w " * 200]
ONE = {
    "a quoted value": "int(rest[0])",
    "a key": "{}[rest[0]]",
    "a key in lower case": "{}[rest[0].lower()]",
    "a slug": '{}["-".join(rest[0].lower().split())[:30]]',
    "an unquoted value": 'raise RuntimeError(f"cannot file {rest[0]} under this name")',
    "a path": 'open("no/" + rest[0][:99])',
    "a value of varying type": '[1, None, "s", [], 2.5][len(rest[0]) % 5].items()',
    "a random id": "{}[os.urandom(4).hex()]",
    "a row of varying length": 'row = rest[0].split(" ")[:2]; row[1], row[2]',
}
HELPERS = "def need(key): return {}[key]\ndef fail(why): raise RuntimeError(why)\nrows, tags = [], []\n"
TWO = {
    "two keys": ('{}["title"]', '{}["owner"]'),
    "two keys in one helper": ('need("title")', 'need("owner")'),
    "two short keys in one helper": ('need("id")', 'need("at")'),
    "two messages in one helper": ('fail("bad row")', 'fail("bad tag")'),
    "two lists": ("rows[0]", "tags[0]"),
    "two settings": ('int("many")', 'int("auto")'),
    "two types": ("None.value", "1 / 0"),
}


def crash_groups():
    run()
    return [group for group in latest_run().groups if group.example.oracle == "crash"]


@pytest.mark.parametrize("name", ONE)
def test_one_crash_is_one_group_whatever_its_argument(name):
    tool(ONE[name])
    target(walk=[{"run": ["put", value], "probes": []} for value in VALUES])
    assert [len(group.findings) for group in crash_groups()] == [len(VALUES)]


def test_one_crash_on_stored_values_is_one_group():
    tool('open("db", "w").write(rest[0]) if rest else {}[open("db").read()]')
    target(walk=[step for value in VALUES[:4] for step in ({"run": ["put", value]}, "list")])
    assert [len(group.findings) for group in crash_groups()] == [4]


@pytest.mark.parametrize("name", TWO)
def test_two_crashes_of_one_command_are_two_groups(name):
    tool(HELPERS + '{} if rest == ["1"] else {}'.format(*TWO[name]))
    target(walk=[{"write": "rows.txt", "text": "title owner"}, "get 1", "get 2"])
    assert len(crash_groups()) == 2


def test_an_id_does_not_depend_on_lines_or_on_other_code():
    tool('def show(): print({}["title"], 1)\nshow()')
    target(walk=["show"])
    [before] = crash_groups()
    tool('# a comment\n\ndef show(): print({}["title"], 2)\n\nshow()')
    assert [group.id for group in crash_groups()] == [before.id]
