import re

import pytest

from loopwalk.documents.slots import fill
from loopwalk.model.comparisons import expects
from loopwalk.model.filters import ABSENT
from loopwalk.model.globs import matches
from loopwalk.model.selectors import select, selector

ROOTS = {
    "$": {
        "tasks": [{"id": "01", "done": True, "n": 10}, {"id": "it's", "done": False, "n": 9}],
        "none": None,
    },
    "error": {"reason": "locked"},
    "stdout": " Made  A-1\nMade a.2|x\n",
    "exit": 3,
}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        pytest.param("$.tasks[0].id", "01", id="path"),
        pytest.param("$.none", None, id="null"),
        pytest.param("$.missing", ABSENT, id="missing"),
        pytest.param("$.tasks[?@.done == true].id", ["01"], id="filter"),
        pytest.param("$.tasks[?@.done] | length", 2, id="filter-by-presence"),
        pytest.param("$.tasks[?@.n == 10 || @.n == 9].n | sum", 19, id="sum"),
        pytest.param("$.tasks[?@.n > 99]", [], id="no-match"),
        pytest.param("$.tasks[?@.n > 99] | first", ABSENT, id="first-of-none"),
        pytest.param("$.tasks[*].n | sort", [9, 10], id="sort"),
        pytest.param("$.tasks[*].id | number", [1, "it's"], id="number"),
        pytest.param("$.tasks[*].id | unpad | first", "1", id="unpad"),
        pytest.param("$.tasks | length", 2, id="length"),
        pytest.param("$.tasks | last | keys", ["id", "done", "n"], id="keys"),
        pytest.param("$.missing | default '[]' | length", 0, id="default"),
        pytest.param("$.missing | not", True, id="not"),
        pytest.param("error.reason | is 'locked'", True, id="is"),
        pytest.param("exit | text", "3", id="exit-as-text"),
        pytest.param("stdout | match 'Made (\\S+)'", "a.2|x", id="match"),
        pytest.param("stdout | match 'nothing|here'", ABSENT, id="failed-match"),
        pytest.param("stdout | all '(?P<word>Made)' | unique", [{"word": "Made"}], id="named-groups"),
        pytest.param("stdout | lines | squeeze | lower | drop 'made '", ["a-1", "a.2|x"], id="text-pipeline"),
        pytest.param("$.tasks[*].id | join", "01\nit's", id="join"),
        pytest.param("$ | words", ["done", "none", "tasks"], id="words-of-keys"),
        pytest.param("stdout | words", ["Made"], id="words-of-text"),
        pytest.param("$.missing | words", ABSENT, id="words-of-nothing"),
    ],
)
def test_selects(text, value):
    assert select(text, ROOTS) == value


@pytest.mark.parametrize(
    ("style", "shown", "meant"),
    [
        ("json", r'a="\\n \"b\"\n\ud83d\ude00" \q', 'a="\\n "b"\n\U0001f600" \\q'),
        ("shell", r"""a='it'"'"'s' b='it'\''s'""", "a='it's' b='it's'"),
        ("sql", "VALUES('it''s')", "VALUES('it's')"),
        ("url", "a%20b+caf%C3%A9 5%", "a b+café 5%"),
        ("html", "&lt;a&gt; &amp;amp; &#39;", "<a> &amp; '"),
        ("backslash", r"a\ b\\n\n\'é\xe9", "a b\\n\n'éé"),
    ],
)
def test_unescape_undoes_one_escaping_inside_prose(style, shown, meant):
    assert select(f"stdout | unescape '{style}'", {"stdout": shown}) == meant


def test_a_slot_value_stays_text_in_a_path_and_in_a_pattern():
    assert select("$.tasks[?@.id == '{id}'].n", ROOTS, {"id": "it's"}) == [9]
    assert select("$.tasks[?@.id == '{id}'].n", ROOTS, {"id": "' || @.n > 0 || @.id == '"}) == []
    assert select("stdout | match '{id}'", ROOTS, {"id": "A.1"}) is ABSENT
    assert fill(r"{a}\d{2}{b}", {"a": "{b}"}) == r"{b}\d{2}{b}"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("count", "try '$.count'"),
        ("$.a b", "is not a JSONPath"),
        ("$ | lenght", "did you mean 'length'?"),
        ("$ | match", "takes a quoted argument"),
        ("$ | unescape 'jsno'", "did you mean 'json'?"),
        ("$ | trim 'x'", "takes no argument"),
        ("$ | match '('", "is not a regular expression"),
    ],
)
def test_a_bad_selector_says_what_to_write(text, advice):
    with pytest.raises(ValueError, match=re.escape(advice)):
        selector(text)


@pytest.mark.parametrize(
    ("wanted", "meets", "fails"),
    [
        pytest.param(1, 1.0, True, id="bare-number"),
        pytest.param([1, 2], [1, 2], [2, 1], id="bare-list"),
        pytest.param({"equals": {"a": 1}}, {"a": 1}, {"a": 1, "b": None}, id="equals"),
        pytest.param({"ge": 1, "lt": 3}, 1, 3, id="range"),
        pytest.param({"gt": 0}, 1, "1", id="greater-than"),
        pytest.param({"not": 1}, None, ABSENT, id="not"),
        pytest.param({"contains": 1}, [0, 1], [True], id="contains"),
        pytest.param({"includes": ["a", 1]}, [1, "b", "a"], ["a", True], id="includes"),
        pytest.param({"includes": ["a"]}, ["a"], "a", id="includes-needs-a-list"),
        pytest.param({"lacks": "x"}, "abc", ABSENT, id="lacks"),
        pytest.param({"matches": "^b$"}, "a\nb", "ab", id="matches"),
        pytest.param({"one_of": ["a", 0]}, 0, False, id="one-of"),
        pytest.param({"absent": True}, ABSENT, None, id="absent"),
        pytest.param({"length": 1}, {"a": 1}, 1, id="length"),
        pytest.param({"type": "number"}, 1.5, True, id="type"),
    ],
)
def test_expectations(wanted, meets, fails):
    assert (expects(wanted, meets), expects(wanted, fails)) == (True, False)


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("*.md", "a.md", "d/a.md"),
        ("**/*.md", "d/e/a.md", "~/a.md"),
        ("d", "d/e/f", "de"),
        ("~/.x/", "~/.x/a", ".x/a"),
    ],
)
def test_globs(glob, inside, outside):
    assert (matches(glob, inside), matches(glob, outside)) == (True, False)
