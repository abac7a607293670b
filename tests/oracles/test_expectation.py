"""A step's outcome and its `expect`."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Kind
from oracles.scenes import (
    REFUSED,
    call,
    causes,
    seen,
    step,
)


@pytest.mark.parametrize(
    ("result", "keys", "expected"),
    [
        (call(), {"outcome": "error"}, ["put/accepted"]),
        (call(**REFUSED), {}, ["put/refused"]),
        (call(**REFUSED), {"outcome": "any"}, ["put/n/equals"]),
        (call(**REFUSED), {"provokes": "crash"}, ["put/n/equals"]),
        (call(), {"provokes": "crash", "outcome": "error"}, ["put/accepted"]),
        (call(kind=Kind.NEGATIVE), {}, ["pass", "put/n/equals"]),
        (call(kind=Kind.SOFT_ERROR, effect="read"), {}, ["pass", "put/n/equals"]),
        (call(kind=Kind.SOFT_ERROR, effect="write"), {}, ["put/refused"]),
        (call(kind=Kind.CRASH), {}, []),
    ],
)
def test_a_wrong_outcome_is_one_finding_and_not_one_for_each_expectation(result, keys, expected):
    assert (
        causes(built_in.expectation, step(result, seen("expectation", 1, expected=2), keys=keys)) == expected
    )


def test_a_crash_fails_its_step_once_the_crash_oracle_no_longer_does():
    regrade = 'oracles.crash.severity = "smell"'
    assert causes(built_in.expectation, step(call(kind=Kind.CRASH)), target=regrade) == ["put/refused"]
