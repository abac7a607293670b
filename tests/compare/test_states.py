"""Comparing whole worlds: after two equal calls, after a call and its twin, and after a race."""

import attrs
import pytest

from compare.worlds import FOLDER, STAMP, database, file, layout, link, rows, world
from loopwalk.compare.content import MAX_OTHER_BYTES
from loopwalk.compare.states import StateDiff, diff_states, diff_twins, net_changes

TARGET = f"""{STAMP}
masks.size = {{ pattern = 'S\\d+', twins_only = true }}
state.ignore = ["*.tmp"]
files.blob = {{ glob = "*.zip", volatile = true }}
files.log = {{ glob = "log.md", bookkeeping.lines = ['^seen'] }}
"""
LARGE = " " * MAX_OTHER_BYTES
STATES = {
    "a list reordered": ({"a.json": [1, 2]}, {"a.json": [2, 1]}, ("*.json",)),
    "several kinds": ({"a.txt": "a", "b.md": "a"}, {"c.md": "a"}, ("*.md", "*.txt")),
    "ignored": ({"a.tmp": "a", "b.txt": "a"}, {"a.tmp": "b", "b.txt": "b"}, ("*.txt",)),
    "volatile": ({"a.zip": "a", "T1.zip": "a"}, {"a.zip": "b", "T2.zip": "b"}, ()),
    "volatile and gone": ({"a.zip": "a"}, {}, ("blob",)),
    "volatile and new": ({}, {"a.zip": "a"}, ("blob",)),
    "masked names": ({"T1.txt": "a T2", "T2.txt": "a T1 b"}, {"T3.txt": "a T1 b", "T4.txt": "a T2"}, ()),
    "masked names and key order": (
        {"T1.json": {"a": 1, "T1": 2}, "T2.json": {"a": 2, "T2": 1}},
        {"T3.json": {"T4": 1, "a": 2}, "T4.json": {"T3": 2, "a": 1}},
        (),
    ),
    "masked names of binary files": ({"T1": b"\0a", "T2": b"\0b"}, {"T3": b"\0b", "T4": b"\0a"}, ()),
    "masked names with other content": ({"T1.txt": "a"}, {"T2.txt": "b"}, ("*.txt",)),
    "one masked name more": ({"T1.txt": "a"}, {"T2.txt": "a", "T3.txt": "a"}, ("*.txt",)),
    "masked names in another order of bytes": (
        {"T1.txt": "T1 a", "T2.txt": "T2 b"},
        {"T3.txt": "T1 b", "T4.txt": "T2 a"},
        (),
    ),
    "masked names in another order of values": (
        {"T1.json": ["T1", 1], "T2.json": ["T2", 2]},
        {"T3.json": ["T1", 2], "T4.json": ["T2", 1]},
        (),
    ),
}


@pytest.mark.parametrize(("old", "new", "kinds"), **rows(STATES))
def test_two_ends_differ_in_kinds_of_file(old, new, kinds):
    diff = diff_states(layout(TARGET), world(old), world(new))
    assert (diff.kinds, diff.unknown, bool(diff.diff)) == (kinds, "", bool(kinds))


def test_the_first_file_that_differs_is_shown_and_an_unknown_one_is_named():
    old, new = world({"a.json": "[1,", "b": "x", "c": "x"}), world({"a.json": "[1,,", "c": "y"})
    diff = diff_states(layout(), old, new)
    assert diff.diff == "b\n@@ -1 +0,0 @@\n-x"
    assert diff.unknown.startswith("a.json: not valid JSON")


def twins(starts, ends, canonical=str):
    return diff_twins(layout(TARGET), tuple(map(world, starts)), tuple(map(world, ends)), canonical)


def in_file(name, *versions):
    return tuple({name: version} for version in versions)


def beside(starts, name, *versions):
    """The write leaves the mutated files alone, and makes another."""
    return starts, tuple(start | {name: version} for start, version in zip(starts, versions, strict=True))


def edited(name, *versions):
    return in_file(name, *versions[:2]), in_file(name, *versions[2:])


LIST = "- [ ] a\n- [ ] b\n"
CRLF, NOTED = in_file("a.md", LIST, LIST.replace("\n", "\r\n")), in_file("a.md", LIST, LIST + "\nnote\n")
TWINS_ALIKE = {
    "restyled": edited("a.md", "- a\n", "* a\n", "- [x] a\n- b\n", "* [X] a\n- b\n"),
    "the addition kept": edited("a.md", "a\n", "note\n\na\n", "a\nb\n", "note\n\na\nb\n"),
    "the addition dropped": edited("a.md", "a\n", "note\n\na\n", "a\nb\n", "a\nb\n"),
    "a word replaced": edited("a.md", "a Done b", "a Over b", "a Done b c", "a Over b c"),
    "words moved": edited("a.md", "a\nb\n", "b\na\n", "a\nb\nc\n", "b\na\nc\n"),
    "moved words copied": beside(in_file("a.md", "a\nb\n", "b\na\n"), "b.txt", "a\nb\n", "b\na\n"),
    "the addition copied": beside(NOTED, "b.txt", "a\n", "a\nnote\n"),
    "two additions copied": beside(({"a": "", "b": ""}, {"a": "x", "b": "y"}), "c", "", "x y"),
    "two removals copied": beside(({"a": "x", "b": "y"}, {"a": "", "b": ""}), "c", "x y", ""),
    "added bookkeeping copied": beside(in_file("log.md", "a\n", "a\nseen\n"), "b.txt", "a\n", "a\nseen\n"),
    "a masked addition copied": beside(in_file("a.md", "a\n", "a\nT1\n"), "b.txt", "a\n", "a\nT1\n"),
    "the addition quoted in a string": beside(NOTED, "b.json", {"k": "a"}, {"k": "a\nnote"}),
    "masked for twins": beside(CRLF, "b.json", {"S1": "S1"}, {"S2": "S2"}),
    "an added key kept": edited("a.json", {"n": 1}, {"n": 1, "x": [2]}, {"n": 3}, {"n": 3, "x": [2]}),
    "an added key restyled": edited("a.json", {"n": 1}, {"n": 1, "x": 2}, {"n": 3}, {"n": 3, "x": "2"}),
    "added front matter": edited("a.md", "a", "---\nx: 1\n---\na", "b", "---\nx: 1\n---\nb"),
    "a type that the mutation changed": edited(
        "a.json", {"n": 1}, {"n": "1"}, {"n": 1, "m": 2}, {"n": "1", "m": 2}
    ),
    "a list that the mutation grew": edited("a.json", ["a"], ["a", "x"], ["a", "b"], ["a", "x", "b"]),
    "not written": (in_file("a.json", "[1]", "[1] // x"),) * 2,
    "a stray that moves with its folder": (({}, {"d/a.bak": "x"}), ({}, {"e/a.bak": "x"})),
    "a stray in the way of a backup": (({}, {"a.bak": "x"}), ({"a.bak": "y"}, {"a.bak": "x"})),
    "types changed in two files": (
        ({"a.json": {"n": 1}, "b.json": {"m": 1}}, {"a.json": {"n": "1"}, "b.json": {"m": "1"}}),
        in_file("a.json", {"n": 1, "k": 2}, {"n": "1", "k": 2}),
    ),
    "an added list that the write extends": edited(
        "a.json", {"n": 1}, {"n": 1, "x": ["a"]}, {"n": 1, "x": ["b"]}, {"n": 1, "x": ["a", "b"]}
    ),
}
TWINS_UNLIKE = {
    "the wrong box ticked": (CRLF, in_file("a.md", "- [x] a\n- [ ] b\n", "- [ ] a\n- [x] b\n")),
    "a line doubled": (NOTED, in_file("a.md", LIST + "c\n", LIST + "c\nc\nnote\n")),
    "the addition doubled": (NOTED, in_file("a.md", LIST + "c\n", LIST + "c\nnote\nnote\n")),
    "a line lost": (NOTED, in_file("a.md", LIST + "c\n", LIST + "note\n")),
    "a word lost where words moved": edited("a.md", "a\nb\n", "b\na\n", "a\nb\nc\n", "b\na\n"),
    "another file's addition": (({"a": "", "b": ""}, {"a": "x", "b": "y"}), ({"a": "z"}, {"a": "z x y"})),
    "only the twin's write has no effect": (CRLF, ({"a.md": LIST + "c"}, CRLF[1])),
    "list order": beside(CRLF, "b.json", [1, 2], [2, 1]),
    "a type": beside(CRLF, "b.json", [1], ["1"]),
    "a sign": beside(CRLF, "b.json", [1], [-1]),
    "a string": beside(CRLF, "b.json", ["a"], ["b"]),
    "an empty list": beside(CRLF, "b.json", {"n": 1}, {"n": 1, "t": []}),
    "a key lost": beside(CRLF, "b.json", {"n": 1, "t": 1}, {"n": 1}),
    "an added word as a record": beside(NOTED, "b.json", ["a"], ["a", "note"]),
    "a mutated list with more": edited("a.json", ["a"], ["a", "x"], ["a", "b"], ["a", "x", "b", "b"]),
    "front matter made body": beside(CRLF, "b.md", "---\nk: v\n---\n", "\n---\nk: v\n---\n"),
    "no longer valid": beside(CRLF, "b.json", "[1]", "[1"),
    "invalid, with other words": beside(CRLF, "b.json", "[1", "[2"),
    "a file missing": beside(CRLF, "b.txt", "", None),
    "a file more": beside(CRLF, "b.txt", None, ""),
    "a mode": beside(CRLF, "b.txt", "a", attrs.evolve(file("a"), mode=0o600)),
    "a link": beside(CRLF, "b", link("a"), link("c")),
    "a folder for a file": beside(CRLF, "b", attrs.evolve(file(""), mode=FOLDER.mode), FOLDER),
    "a row": beside(CRLF, "db", *(database(f"CREATE TABLE t AS SELECT {n} AS n") for n in (1, 2))),
    "a file with the name of a stray": beside(({}, {"d/a.bak": "x"}), "e/a.bak", "y", "z"),
    "a lost file with the name of a stray": beside(({}, {"d/a.bak": "x"}), "e/a.bak", "y", None),
    "an old line doubled": (NOTED, in_file("a.md", LIST + "c\n", LIST + "c\na\nnote\n")),
}
TWINS_UNKNOWN = {
    "large": beside(CRLF, "b.yaml", "a: 1" + LARGE, "a: 2" + LARGE),
    "binary": beside(CRLF, "b.bin", b"\0a", b"\0b"),
    "binary on one side": beside(CRLF, "b.bin", b"", b"\0"),
    "invalid, with the same words": beside(CRLF, "b.json", "[1", "[1,"),
    "made invalid by the mutation": edited("b.json", "[1]", "[1] // x", "[2]", "[2] // x"),
    "made invalid by the first of two mutations": (
        ({"b.json": "[1]", "c": ""}, {"b.json": "[1] // x", "c": "x"}),
        in_file("b.json", "[2]", "[2] // x"),
    ),
}


@pytest.mark.parametrize(("starts", "ends"), **rows(TWINS_ALIKE))
def test_a_twin_may_differ_by_the_mutation(starts, ends):
    assert twins(starts, ends) == StateDiff()


@pytest.mark.parametrize(("starts", "ends"), **rows(TWINS_UNLIKE))
def test_a_twin_may_differ_by_nothing_else(starts, ends):
    assert twins(starts, ends).kinds


@pytest.mark.parametrize(("starts", "ends"), **rows(TWINS_UNKNOWN))
def test_a_twin_that_cannot_be_read_is_unknown(starts, ends):
    diff = twins(starts, ends)
    assert diff.kinds == ()
    assert diff.unknown.startswith("b.")


SPELLINGS = {
    "in text": ("a.txt", "id 1", "id 01", True),
    "as a string": ("a.json", {"id": 1}, {"id": "01"}, True),
    "as a key": ("a.json", {"1": "a"}, {"01": "a"}, True),
    "another id": ("a.json", {"id": 1}, {"id": "02"}, False),
    "only another type": ("a.json", {"id": 1}, {"id": "1"}, False),
    "a sign": ("a.json", {"n": 1}, {"n": -1}, False),
    "a fraction": ("a.json", {"n": 1.5}, {"n": 1.05}, False),
}


@pytest.mark.parametrize(("name", "plain", "respelt", "alike"), **rows(SPELLINGS))
def test_an_id_may_be_stored_as_it_was_spelt(name, plain, respelt, alike):
    diff = twins(({}, {}), in_file(name, plain, respelt), lambda word: word.lstrip("0"))
    assert (diff == StateDiff()) is alike


def test_twins_are_shown_by_the_edits_that_only_one_made():
    diff = twins(
        *edited("a.txt", "a\nz\n", "a\r\nz\r\nnote\r\n", "b\nc\n\nz\n", "a\r\nb\r\nd\r\nz\r\nnote\r\n")
    )
    assert diff.diff == "a.txt\nonly without the mutation:\n-a\n+c\nonly with the mutation:\n+d"
    many = twins(*edited("a.txt", "", "\n", "\n".join("abcdefgh"), "\n"))
    assert many.diff == "a.txt\nonly without the mutation:\n+a\n+b\n+c\n+d\n+e\n+f"


def test_equal_edits_in_other_places_are_shown_as_a_diff():
    diff = twins(*edited("a.txt", "a\n", "a\r\n", "a\nb\n", "b\r\na\r\n"))
    assert diff.diff == "a.txt\n@@ -1,2 +1,2 @@\n+b\n a\n-b"


def net(start, end):
    return net_changes(layout(TARGET), world(start), world(end))


def test_net_changes_count_words_of_text_wherever_they_are():
    start = {"a.txt": "old moved", "a.tmp": "x", "a.zip": "x"}
    end = {"a.txt": "new new T1", "b.txt": "moved", "a.tmp": "y", "a.zip": "y"}
    assert net(start, end) == {"the new text 'new'": 2, "the removal of 'old'": 1}


def test_net_changes_have_the_type_and_place_of_a_value():
    assert net({"a.json": {"r": [{"k": "x", "n": 1}]}}, {"a.json": {"r": [{"k": "x", "n": "1"}]}}) == {
        **{f"the new text {word!r} at a.json:r.0.n": 1 for word in "rn1"},
        **{f"the removal of {word!r} (number) at a.json:r.0.n": 1 for word in "rn1"},
    }


def tagged(*tags):
    return {"a.json": [{"title": title, "tags": list(own)} for title, own in zip("ab", tags, strict=True)]}


def test_a_value_that_moves_between_records_is_a_net_change():
    assert net(tagged("x", ""), tagged("", "x"))["the new text 'x' at a.json:1.tags"] == 1


def test_a_whole_record_has_no_place_in_net_changes():
    start = {"a.json": [{"k": "x"}]}
    assert net(start, {"a.json": [], "b.json": [{"k": "x"}]}) == {}
    assert net(start, {"a.json": []}) == {"the removal of 'k'": 1, "the removal of 'x'": 1}


ORDERS = {
    "a list": lambda *titles: [{"id": index, "title": title} for index, title in enumerate(titles)],
    "a mapping": lambda *titles: {str(index): {"title": title} for index, title in enumerate(titles)},
    "plain items": lambda *titles: list(titles),
}


@pytest.mark.parametrize("stored", **rows(ORDERS))
def test_net_changes_do_not_depend_on_the_order_of_additions(stored):
    start = {"a.json": stored("a")}
    both = net(start, {"a.json": stored("a", "b", "c")})
    assert both == net(start, {"a.json": stored("a", "c", "b")})
    assert any("'c'" in mark for mark in both - net(start, {"a.json": stored("a", "b")}))
