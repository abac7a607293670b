"""Telling a warm engine's mistake from what varies between any two calls."""

import pytest

from compare.worlds import layout, world
from loopwalk.execute.warm_check import how_it_differs
from oracles.scenes import call


@pytest.mark.parametrize(
    ("head", "is_a_mistake"),
    [pytest.param(b"\xff\xfe ", False, id="compressed"), pytest.param(b"", True, id="text")],
)
def test_words_that_two_real_calls_share_count_only_in_a_text_file(head, is_a_mistake):
    def made(words):
        return call(), world({"backup": head + words})

    real, later, warm = made(b"kept one"), made(b"kept two"), made(b"other three")
    why = how_it_differs(layout(), world({}), warm, real, lambda is_warm: warm if is_warm else later)
    assert bool(why) == is_a_mistake
