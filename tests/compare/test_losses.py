"""What one call lost of content that was none of its business."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compare.worlds import A, B, C, changes, database, rows, task
from loopwalk.compare.content import MAX_OTHER_BYTES
from loopwalk.model.result import Loss
from loopwalk.state.world import Canary

LARGE = " " * MAX_OTHER_BYTES


def lost(before, after, owns="{}", argument="9"):
    """Files are given by name, or else as the content of one JSON or Markdown file."""
    if not (isinstance(before, dict) and all("." in name for name in before)):
        name = "a.md" if isinstance(before, str) else "a.json"
        before, after = {name: before}, {name: after}
    found = (loss for change in changes(before, after, owns, argument) for loss in change.losses)
    return [f"{loss.text} -> {loss.became}" if loss.became else loss.text for loss in found]


BY_ID = "{ lines = ['^id: {id}$'] }"
TABLE = "CREATE TABLE t (id, owner); INSERT INTO t VALUES (1, 'ann'), (2, 'ann');"
LOSSES = {
    "a field that another record has": ([A, B], [A, task(2, "leek", None)], ["owner: ann"]),
    "the same while a record is added": ([A, B], [A, task(2, "leek", None), C], ["owner: ann"]),
    "the same while records move": ([A, B], [task(1, "leek", None), task(2, "kale")], ["owner: ann"]),
    "the same in records told apart by number alone": (
        [{"id": 1, "o": "x"}, {"id": 2, "o": "x"}],
        [{"id": 1}, {"id": 2, "o": "x"}],
        ["o: x"],
    ),
    "the same in a mapping": (
        {"r": {"x": A, "y": A}},
        {"r": {"x": A, "y": task(1, "kale", None)}},
        ["r.y.owner: ann"],
    ),
    "the same in another file": (
        {"1.json": A, "2.json": B},
        {"1.json": task(1, "kale", None), "2.json": B | {"n": 1}, "3.json": C},
        ["owner: ann"],
    ),
    "the same in a table": (
        {"a.db": database(TABLE)},
        {"a.db": database(TABLE + "UPDATE t SET owner = NULL WHERE id = 2")},
        ["t.owner: ann -> t.owner: null"],
    ),
    "a list item, while a new record has it": (
        [task(1, "kale", tags=["x"])],
        [task(1, "kale", tags=[]), task(2, "leek", tags=["x"])],
        ["tags: x"],
    ),
    "overwritten, while a new record has it": (
        [A, B],
        [A, task(2, "leek", "bob"), C],
        ["owner: ann -> owner: bob"],
    ),
    "made null, while a new record has it": ([A], [A | {"owner": None}, B], ["owner: ann -> owner: null"]),
    "a duplicate item": ({"t": ["x", "x"]}, {"t": ["x"]}, ["t: x"]),
    "a whole list": ({"t": ["x"], "n": 1}, {"n": 1}, ["t: x"]),
    "an empty list": ({"t": [], "n": 1}, {"n": 1}, ["t: []"]),
    "a type": ({"n": 1}, {"n": "1"}, ["n: 1 -> n: 1 (string)"]),
    "a value made a list": ({"key": "x"}, {"key": ["y"]}, ["key: x -> key: y"]),
    "an id that counts nothing": ([A, C], [A, task(4, "beet")], ["id: 3 -> id: 4"]),
    "numbers that all shift": ([A], [task(2, "kale")], ["id: 1 -> id: 2"]),
    "numbers made strings": ([A], [task("1", "kale")], ["id: 1 -> id: 1 (string)"]),
    "a whole record": ([A, B], [A], ["id: 2", "title: leek", "owner: ann"]),
    "two gone and one moved": (
        {"a.json": {"t": ["x", "x"]}, "b.json": {"t": []}},
        {"a.json": {"t": []}, "b.json": {"t": ["x"]}},
        ["t: x"],
    ),
    "a deleted file": ({"a.txt": "kale"}, {}, ["kale"]),
    "a deleted file that did not parse": ({"a.json": "kale"}, {}, ["kale"]),
    "a line of a file that never parsed": ({"a.json": "kale\nleek"}, {"a.json": "leek"}, ["kale"]),
    "a line that another section has": ("# A\n- x\n# B\n- x\n", "# A\n- x\n# B\n", ["- x"]),
    "a rewritten line": ("buy kale now\n", "buy kale soon\n", ["buy kale now -> buy kale soon"]),
    "a line like one that was there": ("buy kale now\nbuy kale soon\n", "buy kale soon\n", ["buy kale now"]),
    "a field like that of a new record": (
        [A],
        [task(1, "kale", None), task(2, "leek", "bob")],
        ["owner: ann"],
    ),
    "a record replaced": ([{"title": "kale"}], [{"title": "kales"}], ["title: kale -> title: kales"]),
    "a key moved down": ({"depth": "deep"}, {"a": {"depth": "deep"}}, ["depth: deep -> a.depth: deep"]),
    "a field whose value a new record has, under the old number": (
        [A, task(2, "leek", "bob")],
        [task(1, "new"), task(2, "leek", "bob"), task(3, "kale", None)],
        ["owner: ann"],
    ),
    "overwritten twice, while a new record has it": (
        [A, B],
        [A | {"owner": "bob"}, B | {"owner": "bob"}, C],
        ["owner: ann -> owner: bob"] * 2,
    ),
    "a line after lost punctuation": ("a\n\n***\nkale\n", "a\n", ["kale"]),
    "a field that is all of a new record": (
        [A, B],
        [task(1, "kale", None, n=7, m=9), B, {"owner": "ann", "id": 3}],
        ["owner: ann"],
    ),
    "a field with a colon, like that of a new record": (
        [task(1, "kale", "ann: x")],
        [task(1, "kale", None), task(2, "leek", "bob: x")],
        ["owner: ann: x"],
    ),
    "a list in a list": ({"t": [["x"], ["y"]]}, {"t": [["x"]]}, ["t: y"]),
}
NO_LOSSES = {
    "inserted first": ([A, B], [task(7, "new"), A, B]),
    "inserted first and renumbered": ([A, B], [task(1, "new"), task(2, "kale"), task(3, "leek")]),
    "reordered": ([A, B, C], [C, A, B]),
    "reordered and renumbered": ([A, B], [task(1, "leek"), task(2, "kale")]),
    "reordered while each gains a field": ([A, C], [C | {"n": 1}, A | {"n": 1}]),
    "ids handed on": ([task("x", "kale")], [task("x", "new", "bob"), task("y", "kale")]),
    "an empty list filled": ({"t": [], "m": {}}, {"t": ["x"], "m": {"k": 1}}),
    "a tag moved": ([A | {"t": ["x"]}, B | {"t": []}], [A | {"t": []}, B | {"t": ["x"]}]),
    "a record archived": ({"a.json": [A, B]}, {"a.json": [A], "old.json": [B]}),
    "a file renamed": ({"a.md": "---\nn: 1\n---\nx\n"}, {"b.md": "---\nn: 1\n---\nx\n"}),
    "lines moved and respaced": ("a  b\nc\n", "c\na b\n"),
    "punctuation": ("a\n\n---\n", "a\n"),
    "no longer valid": ({"a.json": [A]}, {"a.json": "["}),
    "mended": ({"a.json": "[kale"}, {"a.json": "[]"}),
    "too large": ({"a.yaml": "a: 1"}, {"a.yaml": "b: 1" + LARGE}),
    "a table padded": ("|a|b|\n", "| a | b |\n"),
}
OWNED = {
    "a record named by its id": ([A, B, C], [A, C], BY_ID, "2", []),
    "the id spelt another way": ([A, B, C], [A, C], BY_ID, "02", []),
    "removed and renumbered": ([A, B, C], [task(1, "leek"), task(2, "beet")], BY_ID, "1", []),
    "renumbered with a prefix": (
        [task("T-1", "kale"), task("T-2", "leek")],
        [task("T-1", "leek")],
        "{ lines = ['^id: {id}$'] }",
        "T-1",
        [],
    ),
    "removed among equals": ([A, task(2, "kale")], [A], BY_ID, "1", []),
    "in a nested list": (
        {"r": [{"s": [A, task(2, "kale")]}]},
        {"r": [{"s": [A]}]},
        "{ lines = ['id: {id}$'] }",
        "1",
        [],
    ),
    "named, but only edited": ([A, B], [A, task(2, "leek", None)], BY_ID, "2", ["owner: ann"]),
    "another record removed": ([A, B], [A], BY_ID, "1", ["title: leek -> title: kale"]),
    "a neighbour loses a field": ([A, B, C], [A, task(3, "beet", None)], BY_ID, "2", ["owner: ann"]),
    "common values go with an owned record": ([A, B], [A], "{ lines = ['^(id|title):'] }", "2", []),
    "one owned field is not the record": ([A, B], [A], "{ lines = ['^id:'] }", "2", ["title: leek"]),
    "a field owned by its name": ([A, B], [A], "{ lines = ['^{id}:'] }", "id", ["title: leek"]),
    "a whole file": ({"d/2.txt": "x", "d/3.txt": "y"}, {}, '{ files = ["d/{id}.txt"] }', "2", ["y"]),
    "the owned one of two lines": (
        "# 1\n- x\n# 2\n- x\n",
        "# 2\n- x\n",
        "{ sections = ['^{id}$'] }",
        "1",
        [],
    ),
    "the other of two lines": (
        "# 1\n- x\n# 2\n- x\n",
        "# 1\n- x\n# 2\n",
        "{ sections = ['^{id}$'] }",
        "1",
        ["- x"],
    ),
    "sections renamed too": (
        "# 1\n- x\n# 2\n- x\n",
        "# 3\n- x\n",
        "{ sections = ['^{id}$'], lines = ['^#'] }",
        "1",
        [],
    ),
    "a remnant": (
        "Plan: a long tail\n",
        "Plan: b\n  long tail\n",
        "{ lines = ['^Plan'] }",
        "9",
        ["Plan: a long tail -> long tail"],
    ),
    "a tail that was given": ("Plan: a tail\n", "tail\n", "{ lines = ['^Plan'] }", "tail", []),
    "a tail without letters": ("Plan: a 12\n", "12\n", "{ lines = ['^Plan'] }", "9", []),
    "nothing declared": ([A, B], [A], None, "9", []),
    "an id with a colon": ([A, task("a: b", "leek")], [A], BY_ID, "a: b", []),
}


@pytest.mark.parametrize(("before", "after", "expected"), **rows(LOSSES))
def test_a_loss_is_seen(before, after, expected):
    assert lost(before, after) == expected


@pytest.mark.parametrize(("before", "after"), **rows(NO_LOSSES))
def test_what_moves_or_grows_is_not_lost(before, after):
    assert lost(before, after) == []


@pytest.mark.parametrize(("before", "after", "owns", "argument", "expected"), **rows(OWNED))
def test_a_command_may_lose_what_it_owns(before, after, owns, argument, expected):
    assert lost(before, after, owns, argument) == expected


def numbered(records):
    return [{"id": number, **record} for number, record in enumerate(records, 1)]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["ann", "bob"]), min_size=2, max_size=6), st.data())
def test_any_shuffle_loses_just_the_field_that_was_dropped(owners, data):
    records = [{"title": f"t{'x' * index}", "owner": owner} for index, owner in enumerate(owners)]
    kept = [*records[1:], {"title": "new", "owner": "ann"}]
    moved = data.draw(st.permutations([records[0], *kept]))
    assert lost(numbered(records), numbered(moved)) == []
    moved = [{"title": "t"} if record is records[0] else record for record in moved]
    assert lost(numbered(records), numbered(moved)) == [f"owner: {owners[0]}"]


def test_a_long_list_is_matched_by_its_rare_values():
    records = [{"title": f"t{index}.", "done": False} for index in range(120)]
    after = numbered([{"title": "new", "done": False}, *records[:-1], {"title": "t119."}])
    assert lost(numbered(records), after) == ["done: false"]


def edits(before, after):
    return changes({"a.json": before}, {"a.json": after}, None)[0].edits


def test_equal_items_are_matched_however_common_they_are():
    assert edits(["x"] * 60, ["y", *["x"] * 60]) == ("+: y (string)",)


def test_a_value_that_over_a_hundred_records_have_matches_none_of_them():
    before, edited = [{"k": "x"}] * 50, {"k": "x", "n": 1}
    assert edits(before, [edited] * 50)[0] == "+n: 1 (number) at 0"
    assert edits(before, [edited] * 51)[0] == "-k: x (string)"


def test_a_file_reports_at_most_twelve_lines():
    assert len(lost("\n".join(f"line {number}" for number in range(20)), "")) == 12


def test_a_loss_says_how_and_whether_it_is_a_key():
    before = "---\n  # why\nn: 1\nm: 1\n---\nPlan: a tail\n"
    [change] = changes({"a.md": before}, {"a.md": "---\nm: 2\n---\ntail\n"}, "{ lines = ['^Plan'] }")
    assert change.losses == (
        Loss("n: 1", "dropped", is_key=True),
        Loss("m: 1", "rewritten", "m: 2", is_key=True),
        Loss("  # why", "dropped"),
        Loss("Plan: a tail", "remnant", "tail"),
    )


REMARK, CODE = Canary("ask Robin", "remark", False), Canary("first zq\n\nlast zq", "code", True)
CANARIES = {
    "kept": ("a ask Robin\n", "b ask Robin\n", None, []),
    "dropped": ("x\nask Robin\ny\n", "x\ny\n", None, [Loss("ask Robin", "dropped", "", "remark", False)]),
    "reported once with owns": (
        "x\n- ask Robin\n",
        "x\n",
        "{}",
        [Loss("ask Robin", "dropped", "", "remark", False)],
    ),
    "cut from its line": (
        "- [ ] 9 buy the kale ask Robin\n",
        "- [x] 9 buy the kale\n",
        None,
        [Loss("ask Robin", "rewritten", "- [x] 9 buy the kale", "remark", False)],
    ),
    "a key": (
        "---\nk: ask Robin\n---\n",
        "x",
        None,
        [Loss("ask Robin", "dropped", "", "remark", False, True)],
    ),
    "with the line that is named": ("x\n- 9 ask Robin\n", "x\n", None, []),
    "with a line that has a longer number": (
        "- 99 ask Robin\n",
        "x",
        None,
        [Loss("ask Robin", "dropped", "", "remark", False)],
    ),
    "with a named line that is not owned": (
        "- 9 ask Robin\n",
        "x",
        "{}",
        [Loss("ask Robin", "dropped", "", "remark", False)],
    ),
    "with an owned line": ("x\n- ask Robin\n", "x\n", "{ lines = ['^- '] }", []),
    "in an owned section": ("# 9\nfirst zq\n\nlast zq\n", "# 9\n", "{ sections = ['{id}'] }", []),
    "respaced": (
        "first zq\n\nlast zq\n",
        "first zq\nlast zq\n",
        "{}",
        [Loss(CODE.text, "rewritten", "", "code")],
    ),
    "a block is no remark": ("9 first zq\n\nlast zq\n", "x", None, [Loss(CODE.text, "dropped", "", "code")]),
    "CRLF": ("first zq\n\nlast zq\n", "first zq\r\n\r\nlast zq\r\n", None, []),
    "a deleted file": ("ask Robin\n", None, None, []),
    "a deleted file with owns": (
        "ask Robin\n",
        None,
        "{}",
        [Loss("ask Robin", "dropped", "", "remark", False)],
    ),
    "below a blank first line": ("\n- 9 ask Robin\n", "x", None, []),
    "a block after an owned remark": (
        "- ask Robin\nfirst zq\n\nlast zq\n",
        "x\n",
        "{ lines = ['^- '] }",
        [Loss(CODE.text, "dropped", "", "code")],
    ),
    "a block cut to its first line": (
        "first zq\n\nlast zq\n",
        "first zq",
        None,
        [Loss(CODE.text, "rewritten", "", "code")],
    ),
    "beside another lost line": (
        "ask Robin\nkale\n",
        "x\n",
        "{}",
        [Loss("ask Robin", "dropped", "", "remark", False), Loss("kale", "dropped")],
    ),
    "with a copy on an owned line": (
        "ask Robin\n- ask Robin\n",
        "x\n",
        "{ lines = ['^- '] }",
        [Loss("ask Robin", "dropped", "", "remark", False)],
    ),
}


@pytest.mark.parametrize(("before", "after", "owns", "expected"), **rows(CANARIES))
def test_a_canary_must_survive_unless_its_place_is_the_commands(before, after, owns, expected):
    [change] = changes({"a.md": before}, {"a.md": after}, owns, canaries=(REMARK, CODE))
    assert list(change.losses) == expected


def test_each_mutation_reports_one_canary_and_none_becomes_another():
    canaries = [Canary(f"remark {number}", mutation, True) for number, mutation in enumerate("aabc")]
    before = "remark 0\nremark 1\nremark 2\nremark 3\n"
    [change] = changes({"a.md": before}, {"a.md": "remark 3!\n"}, None, canaries=canaries)
    assert [(loss.text, loss.how) for loss in change.losses] == [
        ("remark 0", "dropped"),
        ("remark 2", "dropped"),
    ]


def test_a_derived_file_loses_nothing():
    derived = 'files.d = { glob = "a.md", derived = true }\n'
    [change] = changes({"a.md": "ask Robin"}, {"a.md": "x"}, canaries=[REMARK], target=derived)
    assert (change.losses, change.effective) == ((), False)
