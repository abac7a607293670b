"""What a write did, beside what it was asked to do and what it said."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Kind, StepRecord
from loopwalk.model.result import Loss
from loopwalk.model.step import Step
from oracles.scenes import (
    FOLDER,
    REFUSED,
    causes,
    change,
    mutated,
    seen,
    step,
    verdicts,
    write,
)


def losing(*losses, **fields):
    return step(write(changes=(change(losses=losses),)), **fields)


def canary(name, how="dropped", text="x", **fields):
    return Loss(text, how, canary=f"canary-{name}", **fields)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (losing(), ["pass"]),
        (losing(Loss("x", "remnant", "y")), ["put/remnant"]),
        (losing(canary("a")), ["canary-a/dropped"]),
        (losing(canary("a", promised=False)), ["canary-a/dropped?"]),
        (losing(canary("a", "rewritten", became="y")), ["put/rewritten"]),
        (losing(canary("a", "rewritten", "x\ny", became="y")), ["canary-a/rewritten"]),
        (losing(*map(canary, "abc")), ["canary-a/dropped", "canary-b/dropped", "canary-c/dropped"]),
        (losing(*map(canary, "abcd")), ["put/dropped"] * 4),  # the file was replaced, which is one defect
        (losing(canary("a"), damaged=True), []),
        (losing(canary("a"), mutated=(mutated(),)), []),
        (step(write(changes=(change(how="added"), change(how="touched")))), []),
    ],
)
def test_collateral_blames_the_command_or_the_code_that_saves(record, expected):
    assert causes(built_in.collateral, record, target="commands.put.owns = {}") == expected


@pytest.mark.parametrize(("family", "expected"), [("canary", ["pass"]), ("style", [])])
def test_collateral_checks_nothing_with_no_canary_and_no_owns(family, expected):
    planting = StepRecord(Step(mutate="m", files="*"), mutated=(mutated(family),))
    assert causes(built_in.collateral, planting, losing()) == expected


HONEST = """
commands.put = {}
commands.bump.ensures = [{ read = "get" }]
commands.merge.partial = "It writes conflicts"
commands.set = { repeatable = "at-once", ensures = [{ read = "get" }] }
"""


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (step(write(**REFUSED)), ["put/although it refuses"]),
        (step(write(kind=Kind.NEGATIVE)), ["put/although it refuses"]),
        (step(write(declared=False, **REFUSED)), ["put/although it refuses"]),
        (step(write("other", declared=False, effect="unknown", **REFUSED)), ["other/although it refuses?"]),
        (step(write("merge", **REFUSED)), []),
        (step(write(effect="tidy", **REFUSED)), []),
        (step(write(**REFUSED), damaged=True), []),
        (
            step(write(changes=(change(how="added", after=FOLDER), change(effective=False)), **REFUSED)),
            ["pass"],
        ),
        (step(write(changes=(change(how="added"),), **REFUSED)), ["put/although it refuses"]),
        (step(write(claims_change=True, changes=(change(how="touched"),))), ["put/no effect"]),
        (step(write(claims_change=True, changes=(change(effective=False),))), ["pass"]),
        (step(write(effect="read", **REFUSED)), []),
        (step(write("bump", claims_change=True, changes=())), ["bump/no effect"]),
        (step(write("set", claims_change=True, changes=())), []),
        (step(write(claims_change=True, effect="dry-run", changes=())), ["pass"]),
        (step(write(), seen("id", ["1"], expected="1")), ["pass"]),
        (step(write(), seen("id", ["1"], expected="2")), ["put/for an unknown n"]),
        (step(write(), seen("ensures", 1, expected=1), seen("ensures", 1, expected=2)), ["pass", "put/n"]),
    ],
)
def test_an_outcome_must_fit_its_effect(record, expected):
    assert causes(built_in.honest_outcome, record, target=HONEST) == expected


def test_a_write_to_an_unknown_id_asks_for_the_list_of_ids_again():
    [found] = verdicts(built_in.honest_outcome, step(write(), seen("id", ["1"], expected="2")))
    assert found.needs == ("p/a",)
