"""What one call changed, leaked and broke."""

import attrs
import pytest

from compare.worlds import FOLDER, STAMP, A, B, changes, file, layout, link, rows, world
from loopwalk.compare.changes import changes_between, diff_of, supplied
from loopwalk.compare.content import MAX_OTHER_BYTES
from loopwalk.model.result import FileChange

LARGE = " " * MAX_OTHER_BYTES


def test_each_change_is_described():
    old, new = file("a\n"), file("b\n")
    touched = attrs.evolve(old, mtime_ns=2)
    before = {"changed.txt": old, "removed": old, "touched": old, "x.tmp": old, "~/x": old}
    after = {"added": FOLDER, "changed.txt": new, "touched": touched, "x.tmp": new, "~/x": "NaN"}
    found = changes(before, after, None, target='state.ignore = ["*.tmp"]\n')
    diff = "@@ -1 +1 @@\n-a\n+b"
    assert found == (
        FileChange("added", "added", "*", None, FOLDER.facts),
        FileChange("changed.txt", "changed", "*.txt", old.facts, new.facts, diff=diff, edits=("-a", "+b")),
        FileChange("removed", "removed", "*", old.facts, None, diff="@@ -1 +0,0 @@\n-a", edits=("-a",)),
        FileChange("touched", "touched", "*", old.facts, touched.facts, effective=False),
        FileChange("~/x", "changed", "~/**/*", old.facts, file("NaN").facts, in_state=False),
    )


def test_edits_give_the_place_and_type_of_a_value():
    before, after = [A | {"t": ["x"]}, B | {"t": []}], [A | {"t": []}, B | {"t": ["x"], "n": "T1"}, 5]
    [change] = changes({"a.json": before}, {"a.json": after}, None, target=STAMP)
    assert change.edits == (
        "-t: x (string) at 0.t",
        "+t: x (string) at 1.t",
        "+n: <masked> (string) at 1",
        "+: 5 (number)",
    )


def test_a_change_without_effect_has_no_edits():
    [change] = changes({"a.json": {"T1": 1}}, {"a.json": {"T2": 1}}, None, target=STAMP)
    assert (change.effective, change.edits) == (False, ())


def test_edits_are_cut():
    [change] = changes({}, {"a.txt": "x" * 1001 + "\ny" * 101})
    assert (len(change.edits[0]), change.edits[99:]) == (1000, ("+y", "and 2 more"))
    assert changes({}, {"a.txt": "y\n" * 100})[0].edits == ("+y",) * 100


BROKEN = {
    "broken": ("a.json", "[]", "[", "not valid JSON", ""),
    "broken before": ("a.json", "[1,", "[2,", "", ""),
    "new": ("a.json", None, "[", "", ""),
    "a link": ("a.json", "[]", link("["), "", ""),
    "too large to tell": ("a.yaml", "a: 1", "a: [" + LARGE, "", "a.yaml: it is over"),
    "too large before": ("a.yaml", "a: 1" + LARGE, "a: [", "", "a.yaml: it is over"),
    "large and new": ("a.yaml", None, "a: 1" + LARGE, "", ""),
    "odd in the same words": ("a.json", "[1,", "[1,,", "", "a.json: not valid JSON"),
}


@pytest.mark.parametrize(("name", "before", "after", "broke", "unknown"), **rows(BROKEN))
def test_a_write_breaks_a_file_that_parsed(name, before, after, broke, unknown):
    [change] = changes({name: before}, {name: after}, None)
    assert change.effective
    for said, start in ((change.broke, broke), (change.unread or change.unknown, unknown)):
        assert said.startswith(start) if start else said == ""


def test_only_a_calls_own_work_is_judged():
    [change] = changes_between(layout(), world({"a.json": "[]"}), world({"a.json": "[NaN"}))
    assert (change.broke, change.junk) == ("", ())


def test_a_leaked_token_is_junk_unless_it_was_supplied():
    stored = {"a.txt": "NaN <nil> NaN"}
    assert changes({}, stored)[0].junk == ("NaN", "<nil>")
    assert changes({}, stored, argument="a NaN")[0].junk == ("<nil>",)
    assert changes({"b": "NaN"}, stored | {"b": "NaN"})[0].junk == ("<nil>",)
    assert supplied(layout(), world({"NaN.txt": ""}), (), "NaN")
    assert not supplied(layout(), world({"~/cache": "NaN"}), (), "NaN")


def test_a_diff_has_two_lines_of_context_and_is_cut():
    assert diff_of(file("1\n2\n3\n4"), file("1\n2\n3\n5")) == "@@ -2,3 +2,3 @@\n 2\n 3\n-4\n+5"
    assert diff_of(None, file("x" * 2985)).endswith("x")
    assert diff_of(None, file("x" * 2986))[2998:] == "xx\n[...]"
    assert diff_of(None, file("x" * 200_000)).endswith("[...]")
    assert diff_of(None, file("x" * 200_001)) == "(too long to compare line by line)"
    assert diff_of(file(b"\0a"), file(b"\0b")) == ""
