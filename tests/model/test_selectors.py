import re

import pytest

from loopwalk.model.comparisons import expects
from loopwalk.model.filters import ABSENT
from loopwalk.model.globs import matches
from loopwalk.model.selectors import fill, select, selector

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
        ("$.tasks[0].id", "01"),
        ("$.none", None),
        ("$.missing", ABSENT),
        ("$.tasks[?@.done == true].id", ["01"]),
        ("$.tasks[?@.done] | length", 2),
        ("$.tasks[?@.n == 10 || @.n == 9].n | sum", 19),
        ("$.tasks[?@.n > 99]", []),
        ("$.tasks[?@.n > 99] | first", ABSENT),
        ("$.tasks[*].n | sort", [9, 10]),
        ("$.tasks[*].id | number", [1, "it's"]),
        ("$.tasks[*].id | unpad | first", "1"),
        ("$.tasks | length", 2),
        ("$.tasks | last | keys", ["id", "done", "n"]),
        ("$.missing | default '[]' | length", 0),
        ("$.missing | not", True),
        ("error.reason | is 'locked'", True),
        ("exit | text", "3"),
        ("stdout | match 'Made (\\S+)'", "a.2|x"),
        ("stdout | match 'nothing|here'", ABSENT),
        ("stdout | all '(?P<word>Made)' | unique", [{"word": "Made"}]),
        ("stdout | lines | squeeze | lower | drop 'made '", ["a-1", "a.2|x"]),
    ],
)
def test_selects(text, value):
    assert select(text, ROOTS) == value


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
        (1, 1.0, True),
        ([1, 2], [1, 2], [2, 1]),
        ({"equals": {"a": 1}}, {"a": 1}, {"a": 1, "b": None}),
        ({"ge": 1, "lt": 3}, 1, 3),
        ({"gt": 0}, 1, "1"),
        ({"not": 1}, None, ABSENT),
        ({"contains": 1}, [0, 1], [True]),
        ({"lacks": "x"}, "abc", ABSENT),
        ({"matches": "^b$"}, "a\nb", "ab"),
        ({"one_of": ["a", 0]}, 0, False),
        ({"absent": True}, ABSENT, None),
        ({"length": 1}, {"a": 1}, 1),
        ({"type": "number"}, 1.5, True),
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
