"""Sources that report one quantity."""

import pytest

import loopwalk_oracles as built_in
from oracles.scenes import call, causes, objection, seen, step, verdicts


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        pytest.param((), [], id="no-source"),
        pytest.param((1,), [], id="one-source"),
        pytest.param((1, 1.0, 1), ["pass"], id="all-agree"),
        pytest.param((1, 2), ["n/b/higher"], id="second-higher"),
        pytest.param((1, "1"), ["n/b/other"], id="other-type"),
        pytest.param(
            (1, 2, 2), ["n/a/lower"], id="reference-outvoted"
        ),  # the reference stands alone against two
        pytest.param((1, 1, 2, 2, 2), ["n/c/higher"], id="reference-has-support"),
        pytest.param((2, 1, 3), ["n/b/lower", "n/c/higher"], id="all-differ"),
    ],
)
def test_agreement_blames_the_source_that_dissents(values, expected):
    assert causes(built_in.agreement, step(call(), seen("quantity", *values))) == expected


def test_agreement_names_the_entity_and_the_readings_that_show_it():
    [found] = verdicts(built_in.agreement, step(call(), seen("quantity", 1, 1, 1, 2, 2, key="7")))
    assert (found.expected, found.seen) == ("1 for 7, as from a, b, c", "2 from d, e")
    assert found.needs == ("p/a", "p/b", "p/d")
    assert found.evidence == {"entity": "7", "readings": {"a": 1, "b": 1, "c": 1, "d": 2, "e": 2}}


def test_two_sources_are_enough_to_agree_and_a_quantity_needs_no_entity():
    assert causes(built_in.agreement, step(call(), seen("quantity", 1, 1))) == ["pass"]
    found = objection(built_in.agreement, step(call(), seen("quantity", 1, 2)))
    assert (found.title, found.expected) == ("`b` and `a` disagree on n", "1, as from a")
