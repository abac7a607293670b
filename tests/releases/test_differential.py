"""Generated walks on two releases."""

import json
import sys
from pathlib import Path

import pytest

import planted
from loopwalk.triage.lookup import read_repro
from releases.pairs import calls_in, compared, releases
from triage.front import loopwalk

SCRIPT = """
import argparse, os, random, time
new, parser = os.environ["SIDE"] == "new", argparse.ArgumentParser(prog="shelf", allow_abbrev=False)
commands = parser.add_subparsers(dest="command")
add, _ = commands.add_parser("add"), commands.add_parser("list")
add.add_argument("text")
add.add_argument("--quiet", action="store_true", help=argparse.SUPPRESS if new else "say nothing")
if not new:
    add.add_argument("--pin", action="store_true")
    commands.add_parser("count")
given = parser.parse_args()
if given.command == "add":
    print(random.getrandbits(64), repr(given.text), file=open("db", "a"))
    print(time.time_ns(), random.choice("ab"))
elif os.path.exists("db"):
    print(open("db").read())
"""
DECLARED = """
name = "shelf"
commands.add = { run = "add {text}", options = ["--pin", "--quiet"], effect = "write" }
commands.list = { effect = "read" }
commands.count = { effect = "read" }
types.text.examples = ["peas"]
"""


def explored(old, new, calls, *words):
    return compared(old, new, "--explore", "--calls", calls, "--seed", 1, *words)


def shelf(tmp_path, side):
    (folder := tmp_path / side).mkdir()
    (folder / "tool.py").write_text(SCRIPT)
    command = json.dumps([sys.executable, "-I", "-S", "{target}/tool.py"])
    (folder / "target.toml").write_text(f'command = {command}\nenv.SIDE = "{side}"\n{DECLARED}')
    planted.scenario(folder, "walk", "add peas", "list")
    return folder


def test_a_change_off_the_scripted_path_is_shrunk_and_can_be_walked_again(tmp_path):
    pair = releases(tmp_path, "remarks-on-finished")
    assert not compared(*pair)[1].differs

    ended, comparison = explored(*pair, 1200)
    [change] = comparison.changes["rename"]
    assert (ended.status, [*comparison.changes], change.where) == (0, ["rename"], "$.note")
    assert calls_in(read_repro(Path(change.repro)).steps) <= 4 and comparison.checking.calls < 1200
    for _ in range(2):
        assert [again.where for again in compared(*pair, change.repro)[1].changes["rename"]] == ["$.note"]


def test_a_bug_off_the_scripted_path_is_new_and_the_other_way_round_fixed(tmp_path):
    old, new = releases(tmp_path, "rename-reopens")
    for folder in (old, new):
        (folder / "tasks.toml").unlink()
        (folder / "settings.toml").unlink()
        planted.scenario(folder, "short", "add Sow", "done 1")
    ended, comparison = explored(old, new, 1200)
    assert ended.status == 1 and {group.example.oracle for group in comparison.failed} == {"agreement"}
    assert all(calls_in(read_repro(Path(group.example.repro)).steps) <= 4 for group in comparison.failed)
    ended, comparison = explored(new, old, 1200)
    assert ended.status == 0 and {group.example.oracle for group in comparison.fixed_groups} == {"agreement"}


def test_a_release_with_random_ids_and_times_does_not_differ_from_itself(tmp_path):
    folder = shelf(tmp_path, "old")
    ended, comparison = explored(folder, folder, 300)
    assert (ended.status, comparison.differs) == (0, False) and comparison.walks > 10


def test_removed_commands_and_options_are_listed_and_hidden_ones_are_not(tmp_path):
    ended, comparison = explored(shelf(tmp_path, "old"), shelf(tmp_path, "new"), 500)
    changes = [(name, change) for name, found in comparison.changes.items() for change in found]
    removed = [(name, change.where) for name, change in changes if change.aspect == "removed"]
    assert removed == [("add", "--pin"), ("count", "")] and "the option --pin" in ended.out


@pytest.mark.parametrize(("words", "said"), [(["--seed", 1], "Add --explore"), (["--explore"], "declared")])
def test_it_says_what_is_missing(tmp_path, words, said):
    (tmp_path / "target.toml").write_text('command = ["true"]')
    planted.scenario(tmp_path, "walk", "x")
    ended = loopwalk("compare", tmp_path, tmp_path, *words)
    assert ended.status == 2 and said in ended.err
