"""A step's outcome and its `expect`."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Kind, StepRecord
from loopwalk.model.step import Step
from oracles.scenes import REFUSED, call, causes, objection, race, seen, step


@pytest.mark.parametrize(
    ("result", "keys", "expected"),
    [
        pytest.param(call(), {"outcome": "error"}, ["put/accepted"], id="wrongly-accepted"),
        pytest.param(call(**REFUSED), {}, ["put/refused"], id="wrongly-refused"),
        pytest.param(call(**REFUSED), {"outcome": "any"}, ["put/n/equals"], id="any-outcome"),
        pytest.param(call(**REFUSED), {"provokes": "crash"}, ["put/n/equals"], id="provoked-refusal"),
        pytest.param(
            call(), {"provokes": "crash", "outcome": "error"}, ["put/accepted"], id="provoked-but-accepted"
        ),
        pytest.param(call(kind=Kind.NEGATIVE), {}, ["pass", "put/n/equals"], id="negative"),
        pytest.param(
            call(kind=Kind.SOFT_ERROR, effect="read"), {}, ["pass", "put/n/equals"], id="soft-error-of-read"
        ),
        pytest.param(
            call(kind=Kind.SOFT_ERROR, effect="write"), {}, ["put/refused"], id="soft-error-of-write"
        ),
        pytest.param(call(kind=Kind.CRASH), {}, [], id="crash"),
    ],
)
def test_a_wrong_outcome_is_one_finding_and_not_one_for_each_expectation(result, keys, expected):
    assert (
        causes(built_in.expectation, step(result, seen("expectation", 1, expected=2), keys=keys)) == expected
    )


def test_a_crash_fails_its_step_once_the_crash_oracle_no_longer_does():
    regrade = 'oracles.crash.severity = "smell"'
    assert causes(built_in.expectation, step(call(kind=Kind.CRASH)), target=regrade) == ["put/refused"]


def test_a_crash_that_is_still_a_violation_is_left_to_its_own_oracle():
    regrade = 'oracles.crash.severity = "violation"'
    assert causes(built_in.expectation, step(call(kind=Kind.CRASH)), target=regrade) == []


def test_the_racer_with_the_wrong_outcome_is_the_one_to_blame():
    refused = call("get", **REFUSED)
    found = objection(built_in.expectation, race(call(), refused, keys={"outcome": "ok"}))
    assert (found.cause, found.call, found.expected) == (("get", "refused"), refused, "success")


@pytest.mark.parametrize(("kind", "told"), [(Kind.JSON, "was accepted"), (Kind.NEGATIVE, 'answered "no"')])
def test_a_missing_refusal_says_what_came_instead(kind, told):
    found = objection(built_in.expectation, step(call(kind=kind), keys={"outcome": "error"}))
    assert (told in found.title, found.expected) == (True, "a refusal")


def test_each_expectation_is_tested_and_a_failed_one_shows_both_values():
    held, failed = (
        seen("expectation", 1, expected=1),
        seen("expectation", 5, name="$.n", test="lt", expected=2),
    )
    found = objection(built_in.expectation, step(call(), held, failed))
    assert (found.cause, found.expected, found.seen) == (("put", "$.n", "lt"), "less than 2", "5")
    assert found.evidence == {"selector": "$.n", "test": "lt", "expected": 2, "seen": 5}


def test_a_step_with_no_call_is_named_by_its_action():
    record = StepRecord(Step(exec=("ls",)), observations=(seen("expectation", 1, expected=2),))
    assert causes(built_in.expectation, record) == ["exec/n/equals"]
