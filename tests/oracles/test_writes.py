"""What a write did, beside what it was asked to do and what it said."""

import attrs
import pytest

import loopwalk_oracles as built_in
from loopwalk import Kind, StepRecord
from loopwalk.model.result import Loss
from loopwalk.model.step import Step
from oracles.scenes import (
    FILE,
    FOLDER,
    REFUSED,
    causes,
    change,
    mutated,
    objection,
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


@pytest.mark.parametrize(
    ("hows", "expected"),
    [(["dropped"] * 2, ["keys/dropped"] * 2), (["dropped", "rewritten"], ["put/dropped", "put/rewritten"])],
)
def test_keys_that_are_only_dropped_are_one_defect_of_the_code_that_saves_them(hows, expected):
    assert causes(built_in.collateral, losing(*(Loss("x", how, is_key=True) for how in hows))) == expected


@pytest.mark.parametrize(
    ("loss", "title", "told"),
    [
        (canary("code-block"), "`put` drops a user's code block in notes", "it is dropped"),
        (Loss("x", "rewritten", "y"), "`put` rewrites a user's line in notes", 'it became "y"'),
    ],
)
def test_a_loss_says_what_was_there_and_what_became_of_it(loss, title, told):
    found = objection(built_in.collateral, losing(loss))
    assert (found.title, found.expected, found.seen) == (title, '"x" is kept', told)
    assert found.evidence == {"diff": "a.md\n+x"}


def test_a_dry_run_that_writes_is_shown_with_its_changes():
    found = objection(built_in.honest_outcome, step(write(effect="dry-run")))
    assert (found.cause, found.seen) == (("put", "as a dry run"), "a.md changed; json, exit 0")
    assert found.evidence == {"diff": "a.md\n+x"}


@pytest.mark.parametrize(("how", "smell"), [("added", True), ("changed", False)])
def test_a_refusal_that_only_adds_an_empty_file_is_a_smell(how, smell):
    result = write(changes=(change(how=how, after=attrs.evolve(FILE, size=0)),), **REFUSED)
    assert objection(built_in.honest_outcome, step(result)).smell is smell


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ([], ["put/no effect"]),
        ([seen("read-back", 1, expected=1)], []),
        ([seen("ensures", 1, expected=1)], ["pass"]),
    ],
)
def test_a_repeatable_write_may_claim_an_idle_update_if_its_result_is_checked(claims, expected):
    record = step(write(claims_change=True, changes=()), *claims)
    assert causes(built_in.honest_outcome, record, target='commands.put.repeatable = "at-once"') == expected


def test_a_broken_promise_shows_both_values_and_asks_for_the_reading_again():
    found = objection(built_in.honest_outcome, step(write(), seen("ensures", 1, expected=2)))
    assert (found.expected, found.seen, found.needs) == ("2 from n", "1", ("p/a",))
    assert found.evidence == {"diff": "a.md\n+x"}
