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
        pytest.param(losing(), ["pass"], id="no-loss"),
        pytest.param(losing(Loss("x", "remnant", "y")), ["put/remnant"], id="remnant"),
        pytest.param(losing(canary("a")), ["canary-a/dropped"], id="canary-dropped"),
        pytest.param(losing(canary("a", promised=False)), ["canary-a/dropped?"], id="not-promised"),
        pytest.param(losing(canary("a", "rewritten", became="y")), ["put/rewritten"], id="line-rewritten"),
        pytest.param(
            losing(canary("a", "rewritten", "x\ny", became="y")), ["canary-a/rewritten"], id="block-rewritten"
        ),
        pytest.param(
            losing(*map(canary, "abc")),
            ["canary-a/dropped", "canary-b/dropped", "canary-c/dropped"],
            id="three-dropped",
        ),
        pytest.param(
            losing(*map(canary, "abcd")), ["put/dropped"] * 4, id="file-replaced"
        ),  # the file was replaced, which is one defect
        pytest.param(losing(canary("a"), damaged=True), [], id="damaged-files"),
        pytest.param(losing(canary("a"), mutated=(mutated(),)), [], id="mutated-files"),
        pytest.param(
            step(write(changes=(change(how="added"), change(how="touched")))), [], id="added-or-touched"
        ),
    ],
)
def test_collateral_blames_the_command_or_the_code_that_saves(record, expected):
    assert causes(built_in.collateral, record, target="commands.put.owns = {}") == expected


@pytest.mark.parametrize(
    ("family", "expected"),
    [pytest.param("canary", ["pass"], id="canary"), pytest.param("style", [], id="no-canary")],
)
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
        pytest.param(step(write(**REFUSED)), ["put/although it refuses"], id="refusal-writes"),
        pytest.param(step(write(kind=Kind.NEGATIVE)), ["put/although it refuses"], id="negative-writes"),
        pytest.param(
            step(write(declared=False, **REFUSED)), ["put/although it refuses"], id="undeclared-write"
        ),
        pytest.param(
            step(write("other", declared=False, effect="unknown", **REFUSED)),
            ["other/although it refuses?"],
            id="unknown-effect",
        ),
        pytest.param(step(write("merge", **REFUSED)), [], id="exempt-command"),
        pytest.param(step(write(effect="tidy", **REFUSED)), [], id="tidy"),
        pytest.param(step(write(**REFUSED), damaged=True), [], id="damaged-files"),
        pytest.param(
            step(write(changes=(change(how="added", after=FOLDER), change(effective=False)), **REFUSED)),
            ["pass"],
            id="refusal-without-real-change",
        ),
        pytest.param(
            step(write(changes=(change(how="added"),), **REFUSED)),
            ["put/although it refuses"],
            id="refusal-adds-file",
        ),
        pytest.param(
            step(write(claims_change=True, changes=(change(how="touched"),))),
            ["put/no effect"],
            id="claim-only-touches",
        ),
        pytest.param(
            step(write(claims_change=True, changes=(change(effective=False),))),
            ["pass"],
            id="claim-with-masked-change",
        ),
        pytest.param(step(write(effect="read", **REFUSED)), [], id="read"),
        pytest.param(step(write("bump", claims_change=True, changes=())), ["bump/no effect"], id="idle-bump"),
        pytest.param(step(write("set", claims_change=True, changes=())), [], id="idle-set"),
        pytest.param(step(write(claims_change=True, effect="dry-run", changes=())), ["pass"], id="dry-run"),
        pytest.param(step(write(), seen("id", ["1"], expected="1")), ["pass"], id="known-id"),
        pytest.param(
            step(write(), seen("id", ["1"], expected="2")), ["put/for an unknown n"], id="unknown-id"
        ),
        pytest.param(
            step(write(), seen("ensures", 1, expected=1), seen("ensures", 1, expected=2)),
            ["pass", "put/n"],
            id="broken-ensures",
        ),
    ],
)
def test_an_outcome_must_fit_its_effect(record, expected):
    assert causes(built_in.honest_outcome, record, target=HONEST) == expected


def test_a_write_to_an_unknown_id_asks_for_the_list_of_ids_again():
    [found] = verdicts(built_in.honest_outcome, step(write(), seen("id", ["1"], expected="2")))
    assert found.needs == ("p/a",)


@pytest.mark.parametrize(
    ("hows", "expected"),
    [
        pytest.param(["dropped"] * 2, ["keys/dropped"] * 2, id="all-dropped"),
        pytest.param(["dropped", "rewritten"], ["put/dropped", "put/rewritten"], id="one-rewritten"),
    ],
)
def test_keys_that_are_only_dropped_are_one_defect_of_the_code_that_saves_them(hows, expected):
    assert causes(built_in.collateral, losing(*(Loss("x", how, is_key=True) for how in hows))) == expected


@pytest.mark.parametrize(
    ("loss", "title", "told"),
    [
        pytest.param(
            canary("code-block"), "`put` drops a user's code block in a.md", "it is dropped", id="dropped"
        ),
        pytest.param(
            Loss("x", "rewritten", "y"),
            "`put` rewrites a user's line in a.md",
            'it became "y"',
            id="rewritten",
        ),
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
        pytest.param([], ["put/no effect"], id="unchecked"),
        pytest.param([seen("read-back", 1, expected=1)], [], id="read-back"),
        pytest.param([seen("ensures", 1, expected=1)], ["pass"], id="ensures"),
    ],
)
def test_a_repeatable_write_may_claim_an_idle_update_if_its_result_is_checked(claims, expected):
    record = step(write(claims_change=True, changes=()), *claims)
    assert causes(built_in.honest_outcome, record, target='commands.put.repeatable = "at-once"') == expected


def test_a_broken_promise_shows_both_values_and_asks_for_the_reading_again():
    found = objection(built_in.honest_outcome, step(write(), seen("ensures", 1, expected=2)))
    assert (found.expected, found.seen, found.needs) == ("2 from n", "1", ("p/a",))
    assert found.evidence == {"diff": "a.md\n+x"}
