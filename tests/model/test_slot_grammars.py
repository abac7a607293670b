"""The ordinary and edge-case values of types with a pattern or a form."""

import re
from random import Random

import pytest
from hypothesis import given, settings

from loopwalk.explore.strategies import values_like
from loopwalk.model.commands import SlotType
from loopwalk.model.value_forms import parts_of
from loopwalk.perturb.edge_values import mixtures, whole_values
from loopwalk.perturb.expression_values import varied

MIXED = {"replacement", "quotes", "colon", "pipe", "backslash", "brackets", "non-latin"}
MIXED |= {"double-backslash", "control", "separators"}


def classes(pattern, ordinary, kind="name"):
    """Those that are tried in a value that fits, and those tried in one that does not."""
    declared, found = SlotType(kind=kind, pattern=pattern), {True: set(), False: set()}
    for mixture in mixtures(declared, (), ordinary):
        found[declared.fits(mixture.value(mixture.parts))] |= mixture.parts.keys()
    return found[True], found[False]


@pytest.mark.parametrize(
    ("pattern", "ordinary", "inside", "outside"),
    [
        (None, "beans", MIXED, set()),
        (r"\S+", "beans", MIXED, MIXED),
        (r"\+\S+", "+beans", MIXED, MIXED),
        (r"\S{1,14}", "beans", MIXED, MIXED),
        (r"[^|]+", "beans", MIXED - {"pipe"}, {"pipe"}),
        (r"[a-z':]+", "beans", {"quotes", "colon"}, MIXED),
        (r"[a-z]+", "beans", set(), MIXED),
    ],
)
def test_each_class_is_tried_within_the_pattern_where_it_can_be(pattern, ordinary, inside, outside):
    assert classes(pattern, ordinary) == (inside, outside)


def test_whole_values_fit_where_they_can_and_are_tried_where_they_cannot():
    values = whole_values(SlotType(kind="text", pattern=r"[a-z0-9]+"), "beans")
    assert (values["digit-leading"], len(values["long"]), values["padded"]) == ("4trays", 305, " Okra pod ")


def test_a_pair_keeps_its_key_when_its_value_is_mixed():
    [mixture] = mixtures(SlotType(kind="key-value"), (), "crop=beans")
    assert mixture.value(["pipe"]) == "crop=Okra a | b end"


@pytest.mark.parametrize(
    ("kind", "ordinary", "expected"),
    [
        ("date", "2031-05-14", {"leap-day": "2028-02-29", "year-end": "2031-12-31", "invalid": "2031-02-30"}),
        ("date", "14 May 2031", {"leap-day": "29 Feb 2028", "month-end": "31 Jan 2031"}),
        ("date", "tomorrow", {"year-start": "2031-01-01"}),
        ("time", "9:30pm", {"midnight": "12:00am", "day-end": "11:59pm"}),
        (
            "time",
            "2031-05-14T09:30:10",
            {"midnight": "2031-05-14T00:00:00", "leap-day": "2028-02-29T09:30:10"},
        ),
        ("duration", "1h30m", {"zero": "0m", "negative": "-1m", "no-unit": "30"}),
        ("duration", "PT2H", {"zero": "PT0H"}),
        ("version", "v1.2.3", {"zero": "v0.0.0", "pre-release": "v1.2.3-rc.1", "two-digit": "v1.2.10"}),
        ("key-value", "a=b", {"second-separator": "a=b=b", "empty-key": "=b", "empty-value": "a="}),
        ("key-value", "due:today", {"no-separator": "due", "empty-value": "due:"}),
        ("expression", "n > 3 or m = 'a'", {"zero": "n > 0 or m = 'a'", "quotes": "n > 3 or m = 'it''s'"}),
        ("expression", "", {"unclosed-quote": " '"}),
    ],
)
def test_edge_cases_are_written_as_the_ordinary_value_is(kind, ordinary, expected):
    assert whole_values(SlotType(kind=kind), ordinary).items() >= expected.items()


@pytest.mark.parametrize(
    ("kind", "example", "pattern", "form"),
    [
        ("date", "14/05/2031", None, r"\d\d/\d\d/2031"),
        ("time", "09:30", None, r"09:\d\d"),
        ("duration", "2h", r"\dh", r"\dh"),
        ("version", "v1.2.3", None, r"v1\.2\.\d+"),
        ("key-value", "crop=beans", None, "crop=[a-z]{5}"),
        ("key-value", "rows=2", None, r"rows=\d+"),
        ("name", "kale", "[a-p]+", "[a-p]+"),
    ],
)
def test_ordinary_values_are_new_in_the_same_form_and_fit(kind, example, pattern, form):
    seen = set()

    @settings(max_examples=150, derandomize=True, database=None, deadline=None)
    @given(values_like(kind, (example,), pattern))
    def collect(value):
        seen.add(value)

    collect()
    assert seen > {example}
    assert [value for value in seen if not re.fullmatch(form, value)] == []
    assert kind in ("key-value", "name") or all(parts_of(value, kind) for value in seen)


def variations(examples, names=()):
    return {varied(examples, names, "kapok", Random(seed)) for seed in range(400)}


def test_queries_get_other_names_and_literals_and_are_combined():
    examples = ["select * from dogs where name = 'Cleo'", "select * from dogs order by age limit 3"]
    assert variations(examples, [["dogs", "cats"], ["name", "age"]]) >= {
        "select * from cats where name = 'Cleo'",
        "select * from dogs where age = 'Cleo'",
        "select * from dogs where name = 'Kapok'",
        "select * from dogs order by age limit 4",
        "select * from dogs where name = 'Cleo' order by age limit 3",
    }


def test_requirements_are_combined_but_name_no_other_package():
    found = variations(["left-pad>=1.2", "six==2.0.1"])
    assert {"left-pad==2.0.1", "six>=1.2", "six==2.0.2"} <= found
    assert {re.split("[>=]", text)[0] for text in found} == {"left-pad", "six"}
