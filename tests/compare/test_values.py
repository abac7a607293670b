"""Where two plain values differ, and how a value or an expectation is put into words."""

from pathlib import PurePosixPath

import pytest

from compare.worlds import rows
from loopwalk.model.comparisons import describe, differences, expects, leaves, show
from loopwalk.model.filters import ABSENT


def test_a_difference_has_its_path_and_a_place_without_positions():
    [found] = differences({"a": [0, {"b": 1}]}, {"a": [0, {"b": 2}]})
    assert (found.path, found.where) == (("a", 1, "b"), "$.a[*].b")


def test_each_leaf_has_its_path():
    assert list(leaves({"a": [0, {"b": 1}]})) == [(("a", 0), 0), (("a", 1, "b"), 1)]


SHOWN = {
    "absent": (ABSENT, "nothing"),
    "not ASCII": ("é", '"é"'),
    "not JSON": (PurePosixPath("a"), '"a"'),
    "long": ("x" * 159, f'"{"x" * 158}…'),
}


@pytest.mark.parametrize(("value", "text"), **rows(SHOWN))
def test_a_value_is_shown_as_one_short_line_of_json(value, text):
    assert show(value) == text


DESCRIBED = {
    "equals": ("equals", "a", '"a"'),
    "a bound": ("le", 2, "at most 2"),
    "absent": ("absent", True, "nothing"),
    "present": ("absent", False, "a value"),
}


@pytest.mark.parametrize(("test", "wanted", "text"), **rows(DESCRIBED))
def test_an_expectation_is_described(test, wanted, text):
    assert describe(test, wanted) == text


def test_a_string_contains_the_text_of_a_value():
    assert expects({"contains": 1}, "a1")
    assert not expects({"contains": 1}, "null")


def test_no_value_has_a_type_of_its_own():
    assert expects({"type": "absent"}, ABSENT)
