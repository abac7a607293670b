"""Two releases side by side."""

import json
import sys
from pathlib import Path

import attrs

import planted
from loopwalk.report.page import as_html
from loopwalk.runner.bench import Bench
from loopwalk.store.comparison import save_comparison
from loopwalk.triage.compare_runs import compare
from loopwalk.triage.cross_check import Release
from triage.front import loopwalk

ENGINE = """
import json, os, random, sys
new, word = os.environ["SIDE"] == "new", sys.argv[1]
if word == "show":
    own = {"added": 1, "size": "3", "colour": "red"} if new else {"removed": 1, "size": 3, "colour": "blue"}
    print(json.dumps({**own, "same": [1], "at": random.random(), "dice": random.random()}))
if word == "save":
    open("notes.txt", "w").write(f"kept\\n{'new' if new else 'old'} line\\nid{random.getrandbits(60)}\\n")
if word == "cat":
    print(json.dumps(open("notes.txt").read()))
if word == "wipe" and new:
    sys.exit("this needs --confirm")
"""
MANIFEST = """
name = "tiny"
command = [{python}, "-I", "-S", "{{target}}/tool.py"]
env = {{ SIDE = "{side}" }}
masks.at = {{ select = "$.at", reason = "a time" }}
masks.ids = {{ pattern = 'id\\d+', reason = "random" }}
"""


def tiny(tmp_path: Path, side: str) -> Path:
    folder = tmp_path / side
    folder.mkdir()
    (folder / "tool.py").write_text(ENGINE)
    (folder / "target.toml").write_text(MANIFEST.format(python=json.dumps(sys.executable), side=side))
    extra = {"run": ["extra"], "when": "true" if side == "new" else "false"}
    planted.scenario(folder, "walk", extra, "show", "show", "wipe", "save", "cat")
    return folder


def checked(folder, old, new):
    bench = Bench.open(str(folder))
    return compare(old, new, (Release(bench, bench.scenarios()),) * 2)


def test_changes_are_grouped_by_command_and_what_varies_is_left_out(tmp_path):
    old, new = (planted.run(tiny(tmp_path, side)) for side in ("old", "new"))
    comparison = compare(old, new)
    told = {
        command: {(change.aspect, change.where, change.count, change.downstream) for change in changes}
        for command, changes in comparison.changes.items()
    }
    assert told == {
        "show": {
            ("key added", "$.added", 2, False),
            ("key removed", "$.removed", 2, False),
            ("key retyped", "$.size", 2, False),
            ("value", "$.colour", 2, False),
        },
        "wipe": {("exit code", "", 1, False), ("result kind", "", 1, False)},
        "save": {("file", "*.txt", 1, False)},
        "cat": {("value", "$", 1, True)},
    }
    assert "--confirm" in comparison.changes["wipe"][1].new
    assert comparison.changes["save"][0].diff == "-old line\n+new line"
    assert (comparison.compared, comparison.status) == (5, 0)
    assert not compare(new, planted.run(tmp_path / "new")).differs


def test_findings_are_new_fixed_or_unchanged(tmp_path):
    old = planted.run(planted.target(tmp_path, "lowers-values", "prose"), "settings")
    new = planted.run(planted.target(tmp_path, "needs-empty-folder", "prose"), "settings", perturb=["clones"])
    comparison = compare(old, new)
    groups = comparison.new_groups, comparison.fixed_groups, comparison.unchanged_groups
    assert [{group.example.oracle for group in some} for some in groups] == [
        {"fresh-checkout"},
        {"round-trip"},
        {"untyped-success"},
    ]
    assert comparison.status == 1
    backwards = compare(new, old)
    assert not backwards.fixed_groups
    assert {group.example.oracle for group in backwards.unchecked_groups} == {"fresh-checkout"}


def test_what_one_release_met_only_by_searching_is_tried_on_the_other(tmp_path):
    folder = planted.target(tmp_path, "needs-empty-folder")
    missed, met = planted.run(folder, "settings"), planted.run(folder, "settings", perturb=["clones"])
    assert compare(missed, met).new_groups
    comparison = checked(folder, missed, met)
    assert comparison.unchanged_groups and not comparison.differs
    backwards = checked(folder, met, missed)
    assert backwards.unchanged_groups and not backwards.unchecked_groups and not backwards.differs
    assert backwards.unchanged_groups[0].id in as_html(save_comparison(backwards, tmp_path))
    assert compare(attrs.evolve(missed, traces=(), findings=()), missed).status == 3


def test_a_release_against_itself_shows_nothing(tmp_path):
    folder = planted.target(tmp_path, "lowers-values", "random-answer", "no-lock")
    race = {"parallel": [["set", "owner", "Ash"], ["set", "place", "Shed"]], "outcome": "any"}
    scenario = planted.scenario(folder, "short", "about", "set owner Elm", race)
    old, new = (planted.run(folder, scenario) for _ in range(2))
    assert {finding.oracle for finding in old.findings} == {"round-trip", "determinism", "lost-update"}
    comparison = checked(folder, old, new)
    assert (comparison.differs, comparison.status, comparison.compared) == (False, 0, 4)


def test_only_a_new_violation_that_is_not_held_fails(tmp_path):
    good, bad = planted.target(tmp_path), planted.target(tmp_path, "lowers-values")
    assert loopwalk("compare", bad, good, "settings").status == 0
    assert loopwalk("compare", good, bad, "settings").status == 1
    assert loopwalk("triage", "--hold-all", "--reason", "known").status == 0
    assert loopwalk("compare", good, bad, "settings").status == 0
    assert loopwalk("compare", good, bad, "settings", "--no-baseline").status == 1
    assert "different targets" in loopwalk("compare", good, "git").err


def test_a_scenario_that_a_release_cannot_run_is_listed(tmp_path):
    folder = planted.target(tmp_path)
    (folder / "later.toml").write_text('releases = ">=2"\n[[steps]]\nrun = ["list"]\n')
    builds = ["--old-engine", folder / "todo.py", "--engine", folder / "todo.py"]
    ended = loopwalk("compare", f"{folder}@1.0", f"{folder}@2.0", "later", "settings", *builds)
    assert ended.status == 0 and "it needs a release in >=2" in ended.out
    (folder / "typo.toml").write_text('[[steps]]\nrnu = ["list"]\n')
    assert loopwalk("compare", folder, folder, "typo").status == 2


def test_a_mask_for_one_command_hides_that_command_alone(tmp_path):
    mask = 'commands.show = {}\nmasks.own = { select = "$", commands = ["show"] }\n'
    folders = [tiny(tmp_path, side) for side in ("old", "new")]
    for manifest in (folder / "target.toml" for folder in folders):
        manifest.write_text(manifest.read_text() + mask)
    assert compare(*map(planted.run, folders)).changes.keys() == {"wipe", "save", "cat"}
