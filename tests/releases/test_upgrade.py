"""The new release on the old one's files."""

import re
import tomllib
from pathlib import Path

import pytest

import planted
from api.pages import blocks
from loopwalk.triage.lookup import read_repro
from releases.pairs import MIGRATES, calls_in, compared, releases
from triage.front import loopwalk, sh

LOST = "`get` no longer shows what `set` stored"
# The change, its declarations, the release that mends it, and words of the title.
DEFECTS = {
    "renames-key": ("", "", LOST),
    "format-2 migration-loses-colour": (MIGRATES, "format-2", LOST),
    "format-2 migrates-again": (MIGRATES, "format-2", "the migration is not safe to repeat"),
    "format-2 migrates-in-place": (MIGRATES, "format-2", "`migrate` leaves state.json half written"),
    "drops-old-settings": ("", "", "`add` loses what the other release stored"),
    "format-2": ("upgrade.reads_old = true", "", "refuses the other release's files"),
}


def short(tmp_path, changes, more=""):
    pair = releases(tmp_path, changes, re.sub(r"^upgrade\.", "[upgrade]\n", more))
    for folder in pair:
        planted.scenario(folder, "short", "add Sow", "set colour Green")
    return (*pair, "short")


@pytest.mark.parametrize("changes", DEFECTS)
def test_a_defect_is_one_violation_whose_short_repro_needs_only_the_new_release(tmp_path, changes):
    more, mended, title = DEFECTS[changes]
    old, new, name = short(tmp_path, changes, more)
    ended, comparison = compared(old, new, name)
    [group] = comparison.failed
    assert ended.status == 1 and title in group.example.title and group.example.shown

    (old / "todo.pyc").unlink()
    assert calls_in(read_repro(repro := Path(group.example.repro)).steps) <= 3
    assert loopwalk("replay", group.example.fingerprint, "--export", "repro.sh").status == 1
    assert sh(Path("repro.sh").read_text()).status == 1
    planted.switch(new, *mended.split())
    assert loopwalk("replay", repro, new).status == 0


@pytest.mark.parametrize(("changes", "more"), [("format-2", MIGRATES), ("format-2 reshapes-get", MIGRATES)])
def test_a_correct_migration_is_no_finding_even_with_a_new_shape_of_answer(tmp_path, changes, more):
    _, comparison = compared(*short(tmp_path, changes, more))
    assert [group for group in comparison.new_groups if group.example.oracle == "upgrade"] == []
    assert comparison.handovers == comparison.new.oracles["upgrade"].checked == 3


def test_lost_data_is_told_from_a_new_shape_of_answer(tmp_path):
    _, comparison = compared(*short(tmp_path, "renames-key reshapes-get"))
    [finding] = [group.example for group in comparison.failed if group.example.oracle == "upgrade"]
    assert finding.expected == '$.setting.text = "Green"'


def test_a_loud_refusal_and_going_back_are_smells(tmp_path):
    ended, comparison = compared(*short(tmp_path, "format-2"))
    [refusal], [back] = comparison.new_groups, comparison.going_back
    assert (ended.status, refusal.example.severity, back.example.severity) == (0, "smell", "smell")
    assert "reads_old" in refusal.example.reason and "After going back" in ended.out
    assert loopwalk("replay", back.example.fingerprint).status == 1


def test_a_harmless_rebuild_passes_with_no_further_call(tmp_path):
    pair = short(tmp_path, "")
    ended, comparison = compared(*pair)
    assert (ended.status, comparison.differs, comparison.checking.calls) == (0, False, 0)


def test_it_can_be_turned_off_or_held(tmp_path):
    pair = short(tmp_path, "renames-key")
    ended, comparison = compared(*pair, "--no-upgrade")
    assert (ended.status, comparison.handovers, comparison.going_back) == (0, None, ())
    [group] = compared(*pair)[1].failed
    assert loopwalk("triage", "--hold", group.id, "--reason", "Settings start afresh").status == 0
    assert compared(*pair)[0].status == 0


def test_a_budget_that_ends_before_the_upgrade_is_no_pass(tmp_path):
    pair = short(tmp_path, "renames-key")
    calls = compared(*pair, "--no-upgrade", "--no-cache")[1].new.totals.calls * 2 + 4
    ended, comparison = compared(*pair, "--no-cache", "--calls", calls)
    assert (ended.status, "upgrade untried" in ended.out, comparison.failed) == (3, True, ())


def test_shrink_leaves_the_old_files_alone(tmp_path):
    [group] = compared(*short(tmp_path, "renames-key"))[1].failed
    assert loopwalk("shrink", group.example.repro, "--out", "small.toml").status == 0
    assert read_repro(Path("small.toml")).steps == read_repro(Path(group.example.repro)).steps


TICKETS = """
[ "$1" != init ] || : >db
[ "$1" != new ] || { id=t$(od -An -N4 -tx4 /dev/urandom | tr -d ' '); echo "$id $2" >>db; echo $id; }
[ "$1" != close ] || { grep -q "^$2 " db || exit 1; echo "$2" >>$STORE; }
[ "$1" != show ] || { grep -qs "$2" $STORE && echo "$CLOSED" || echo "$OPEN"; }
"""
DECLARED = """
name = "tickets"
command = ["sh", "{target}/tool.sh"]
masks.ids = { pattern = 't[0-9a-f]{8}', rename = true, reason = "random" }
commands.new = { run = "new {text}", effect = "write", output = "scalar", mints = "$" }
commands.close = { run = "close {id}", effect = "write" }
commands.show = { run = "show {id}", effect = "read" }
types.id.kind = "id"
"""


def tickets(folder, store, closed="closed", opened="open"):
    folder.mkdir()
    (folder / "tool.sh").write_text(TICKETS)
    env = f'env = {{ STORE = "{store}", CLOSED = "{closed}", OPEN = "{opened}" }}'
    (folder / "target.toml").write_text(DECLARED + env)
    made = {"run": ["new", "Leak"], "capture": {"id": "$"}}
    planted.scenario(folder, "walk", "init", made, {"run": ["close", "{{ id }}"]})
    return folder


@pytest.mark.parametrize("words", [("closed", "open"), ("finished", "waiting")], ids=["alike", "reworded"])
def test_a_finished_ticket_that_reads_as_open_is_found_despite_random_ids(tmp_path, words):
    old = tickets(tmp_path / "old", "closed.txt")
    [group] = compared(old, tickets(tmp_path / "new", "done.txt", *words))[1].failed
    assert "`show` no longer shows what `close` stored" in group.example.title
    _, harmless = compared(old, tickets(tmp_path / "same", "closed.txt", *words))
    assert (harmless.new_groups, harmless.going_back, bool(harmless.handovers)) == ((), (), True)


def test_the_examples_in_the_manual_work(tmp_path):
    declared, step = blocks("upgrades.md", "toml")
    folder = planted.target(tmp_path, "format-2", more=declared)
    for colour, oracles in (("Green", []), ("Red", ["upgrade"])):
        path = planted.scenario(folder, "short", f"set colour {colour}", *tomllib.loads(step)["steps"])
        assert [finding.oracle for finding in planted.run(folder, path).failed] == oracles
