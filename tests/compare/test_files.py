"""When two files are the same, when they differ, and when that cannot be told."""

import json

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compare.worlds import FOLDER, STAMP, file, layout, link, rows
from loopwalk.compare.content import MAX_BYTES, MAX_OTHER_BYTES, Line
from loopwalk.compare.layout import DIFFERENT, SAME, parse_error, within
from loopwalk.model.commands import Region
from loopwalk.model.comparisons import same

TARGET = f"""{STAMP}
files.cache = {{ glob = "cache.*", derived = true }}
files.log = {{ glob = "log.*", bookkeeping = {{ lines = ['^seen\\b'], sections = ["^Log$"] }} }}
"""
DIFFERING = {
    "a value moved to another record": ("a.json", [{"t": ["a"]}, {"t": []}], [{"t": []}, {"t": ["a"]}]),
    "list order": ("a.json", [1, 2], [2, 1]),
    "nesting of lists": ("a.json", [[1], [2]], [[1, 2]]),
    "a dotted key": ("a.json", {"a": {"b.c": 1}}, {"a.b": {"c": 1}}),
    "number and string": ("a.json", {"n": 1}, {"n": "1"}),
    "number and boolean": ("a.json", {"n": 1}, {"n": True}),
    "null and its spelling": ("a.json", {"n": None}, {"n": "null"}),
    "fractions": ("a.json", [1.5], [1.25]),
    "a duplicate": ("a.json", ["a"], ["a", "a"]),
    "an empty list": ("a.json", {"a": 1}, {"a": 1, "b": []}),
    "an empty mapping": ("a.json", [{}], [{}, {}]),
    "two sorts of empty": ("a.json", {}, []),
    "YAML type": ("a.yaml", "n: 1\n", "n: '1'\n"),
    "YAML position": ("a.yml", "- {a: 1, b: 2}\n- {c: 3}\n", "- {a: 1}\n- {b: 2, c: 3}\n"),
    "YAML comment": ("a.yaml", "a:\n  # why\n  n: 1\n", "a:\n  n: 1\n"),
    "TOML type": ("a.toml", "n = true\n", 'n = "true"\n'),
    "TOML empty table": ("a.toml", "n = 1\n", "n = 1\n[more]\n"),
    "front matter type": ("a.md", "---\nn: 1\n---\n", "---\nn: '1'\n---\n"),
    "front matter comment": ("a.md", "---\n# why\nn: 1\n---\n", "---\nn: 1\n---\n"),
    "Markdown line order": ("a.md", "- a\n- b\n", "- b\n- a\n"),
    "text indentation": ("a.txt", "a\n", " a\n"),
    "a doubled line": ("a.txt", "a\n", "a\na\n"),
    "bytes that are no UTF-8": ("a.txt", b"\xff", b"\xfe"),
    "binary": ("a.bin", b"\0a", b"\0b"),
    "emptied binary": ("a.bin", b"\0", b""),
    "filled with binary": ("a.bin", b"", b"\0"),
    "link target": ("a", link("b"), link("c")),
    "mode": ("a.txt", "a", attrs.evolve(file("a"), mode=0o755)),
    "kind": ("a", attrs.evolve(file(""), mode=0o755), FOLDER),
    "added": ("a.txt", None, ""),
    "removed": ("a.txt", "", None),
    "no longer valid": ("a.json", "[1]", "[1"),
    "invalid, with other words": ("a.json", "[1,", "[2,"),
    "beside bookkeeping": ("log.json", {"seen": 1, "n": 1}, {"seen": 2, "n": 2}),
    "under masked keys": ("a.json", {"T1": 1, "T2": 2}, {"T3": 1, "T4": "2"}),
    "one more masked key": ("a.json", {"T1": 1}, {"T2": 1, "T3": 1}),
    "a Markdown body with a NUL": ("a.md", "---\nn: 1\n---\na\0", "---\nn: 1\n---\nb\0"),
    "NULs after front matter": ("a.md", "---\nn: 1\n---\n", "---\nn: 1\n---\n\0\0"),
    "a byte and its escape": ("a.txt", b"caf\xe9", rb"caf\xe9"),
    "masked keys and a list": ("a.json", {"T1": 1, "T2": 2}, {"T3": [1, 2]}),
}
ALIKE = {
    "key order and spacing": ("a.json", '{"a":1,"b":[2]}', '{\n "b": [2],\n "a": 1\n}\n'),
    "one number": ("a.json", "[1]", "[1.0]"),
    "YAML style": ("a.yaml", "a: [x]\n", 'a:\n  - "x"\n'),
    "TOML style": ("a.toml", "a.b = 1\n", "[a]\nb = 1\n"),
    "front matter style": ("a.md", "---\na: x\nb: y\n---\n# T\n", "---\nb: 'y'\na: x\n---\n\n# T\n"),
    "empty front matter": ("a.md", "---\n---\nx\n", "x\n"),
    "line ends": ("a.txt", "a\nb\n", "\ufeffa  \r\n\r\nb"),
    "CRLF in front matter": ("a.md", "---\na: x\n---\n", "---\r\na: x\r\n---\r\n"),
    "masked text": ("a.md", "# T1\nat T1\n", "# T2\nat T2\n"),
    "masked keys": (
        "a.json",
        {"T1": {"a": 1, "b": 2}, "T2": {"a": 2}},
        {"T3": {"a": 2}, "T4": {"b": 2, "a": 1}},
    ),
    "masked keys in a list": ("a.json", [{"T1": 1}], [{"T2": 1}]),
    "derived": ("cache.json", [1], None),
    "bookkeeping values": ("log.json", {"n": 1}, {"n": 1, "seen": [{"at": 1}]}),
    "a bookkeeping section": ("log.md", "# Log\na\n# Rest\n", "# Log\nb\n# Rest\n"),
    "equal bytes that do not parse": ("a.json", "[1,", "[1,"),
    "neither is there": ("a.txt", None, None),
    "line ends beside a byte that is no UTF-8": ("a.txt", b"caf\xe9\n", b"caf\xe9\r\n"),
}
LARGE = " " * MAX_BYTES["json"]
UNKNOWN = {
    "large JSON": ("a.json", f"[1]{LARGE}", f'["1"]{LARGE}', "over the 2,048 KiB"),
    "grown large": ("a.yaml", "a: 1", "a: 1" + " " * MAX_OTHER_BYTES, "over the 256 KiB"),
    "invalid": ("a.json", "[1,", '["1",', "not valid JSON"),
    "invalid, with masked words": ("a.json", "[T1,", "[T2,", "not valid JSON"),
    "a duplicate key": ("a.json", '{"a":1,"a":2}', '{"a":2,"a":1}', "given twice"),
    "invalid, with bookkeeping": ("log.json", '{"seen": 1,', '{"seen": 2,', "not valid JSON"),
    "no UTF-8": ("a.yaml", b"a: \xff", b"a:  \xff", "can't decode"),
    "binary under a known suffix": ("a.json", b"\0a", b"b,", "not valid JSON"),
}


@pytest.mark.parametrize(("name", "old", "new"), **rows(DIFFERING))
def test_a_difference_is_seen(name, old, new):
    assert layout(TARGET).compare(name, file(old), file(new)) == DIFFERENT
    assert not layout(TARGET).same_substance(name, file(old), file(new))


@pytest.mark.parametrize(("name", "old", "new"), **rows(ALIKE))
def test_layout_masks_and_bookkeeping_are_no_difference(name, old, new):
    assert layout(TARGET).compare(name, file(old), file(new)) == SAME
    assert layout(TARGET).same_substance(name, file(old), file(new))


@pytest.mark.parametrize(("name", "old", "new", "reason"), **rows(UNKNOWN))
def test_what_is_not_parsed_is_unknown(name, old, new, reason):
    diff = layout(TARGET).compare(name, file(old), file(new))
    assert not diff.differs
    assert diff.unknown.startswith(f"{name}: ")
    assert reason in diff.unknown
    assert not layout(TARGET).same_substance(name, file(old), file(new))


def test_a_file_at_the_limit_is_parsed():
    padded = "a: 1".ljust(MAX_OTHER_BYTES)
    assert layout().compare("a.yaml", file(padded), file("a: 1")) == SAME


def test_plain_text_has_no_limit():
    assert layout().compare("a.txt", file("a"), file("a" + " " * MAX_OTHER_BYTES)) == SAME


def test_a_large_file_with_other_words_differs():
    assert layout().compare("a.json", file(f"[1]{LARGE}"), file(f"[2]{LARGE}")) == DIFFERENT


VALUES = st.recursive(
    st.sampled_from([0, 1, "1", True, None, "a", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "b"]), inner),
    max_leaves=3,
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(VALUES, VALUES)
def test_any_two_json_files_are_the_same_just_when_their_values_are(old, new):
    files = file(json.dumps(old)), file(json.dumps(new, indent=1, sort_keys=True))
    assert layout().same_substance("a.json", *files) == same(old, new)


def test_values_are_shown_to_masks_and_regions_as_lines():
    text = "---\n# why\na:\n  b: [1, {c: T7}]\n---\n# T1\n\nbody\n"
    assert layout(STAMP).substance("a.md", file(text)) == [
        Line("a.b: 1", ("front matter",), "number"),
        Line("a.b.c: <masked>", ("front matter",), "string"),
        Line("# why", ("front matter",)),
        Line("# <masked>", ("<masked>",)),
        Line("body", ("<masked>",)),
    ]


def test_markdown_without_front_matter_has_no_value():
    assert layout().substance("a.md", file("x")) == [Line("x")]


WITHOUT_LINES = {
    "derived": ("cache.txt", "a"),
    "link": ("a", link("b")),
    "binary": ("a", b"a\0"),
    "binary under a known suffix": ("a.json", b"a\0"),
}


@pytest.mark.parametrize(("name", "content"), **rows(WITHOUT_LINES))
def test_some_files_have_no_lines(name, content):
    assert layout(TARGET).substance(name, file(content)) == []


def test_only_a_file_that_breaks_its_format_has_a_parse_error():
    assert parse_error("a.yaml", b"a: [\n").startswith("not valid YAML: while parsing")
    assert "\n" not in parse_error("a.yaml", b"a: [\n")
    assert len(parse_error("a.yaml", b"%s: 1\n%s: 2" % (b"k" * 300, b"k" * 300))) == 200
    assert parse_error("a.json", b"[1]") == parse_error("a.txt", b"[") == ""
    assert parse_error("a.json", f"[{LARGE}".encode()) == ""


def test_a_slot_in_a_region_stands_for_its_text():
    lines, sections = Region(lines=("^{id}$",)), Region(sections=("^{id}$",))
    assert within(lines, Line("1.2"), {"id": "1.2"})
    assert within(sections, Line("x", ("1.2",)), {"id": "1.2"})
    assert not within(lines, Line("1x2"), {"id": "1.2"})


def test_a_region_is_a_template_for_a_command_even_without_arguments():
    escaped = Region(lines=("^{id!}$",))
    assert within(escaped, Line("{id}"), {})
    assert within(escaped, Line("{id!}"))


def test_only_a_value_is_spelled_with_a_type():
    assert (Line("n: 1", type="number").spelled, Line("n: 1").spelled) == ("n: 1 (number)", "n: 1")


PATHS = {
    "in the project": ("a/b", True, True),
    "ignored": ("a.tmp", True, False),
    "in a root": ("~/.config/tool/a", True, True),
    "on the way to a root": ("~/.config", True, True),
    "elsewhere": ("~/.conf", False, False),
}


@pytest.mark.parametrize(("name", "in_state", "watched"), **rows(PATHS))
def test_which_paths_are_state(name, in_state, watched):
    paths = layout('state = { roots = ["~/.config/tool/"], ignore = ["*.tmp"] }')
    assert (paths.in_state(name), paths.watched(name)) == (in_state, watched)
