"""Doing the same thing twice."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import StepRecord
from loopwalk.model.step import Step
from loopwalk.model.trace import Probe, Written
from oracles.scenes import REFUSED, call, causes, objection, step, verdicts, write


@pytest.mark.parametrize(
    ("again", "expected"),
    [
        pytest.param(call(value={"at": 2, "n": 1}), "pass", id="masked-field"),
        pytest.param(call(value={"at": 1, "n": 2}), "answer/n", id="other-value"),
        pytest.param(call(value=[]), "answer/put", id="other-type"),
        pytest.param(call(value={"at": 1, "n": 1}, error={"why": 1}), "answer/put", id="other-error"),
        pytest.param(call(value={"at": 1, "n": 1}, exit_code=3), "answer/put", id="other-exit"),
    ],
)
def test_determinism_compares_whole_answers_under_the_masks(again, expected):
    record = step(call(value={"at": 1, "n": 1}), Probe("again", again, "before"))
    assert causes(built_in.determinism, record, target='masks.time.select = "$.at"') == [expected]


def test_a_read_that_changes_its_own_next_answer():
    record = step(call(effect="read", value=1), Probe("repeat", call(effect="read", value=2), "after"))
    [found] = verdicts(built_in.read_only_idempotence, record)
    assert (found.expected, found.seen, found.needs) == ("1", "2", ("repeat",))
    assert "changes its own next answer" in found.title
    assert causes(built_in.read_only_idempotence, step(write(effect="tidy"))) == []


def edit(path):
    return StepRecord(Step(write=path, text=""), written=(Written(path, ""),), changed_state=True)


@pytest.mark.parametrize(
    ("repeatable", "between", "expected"),
    [
        pytest.param("no", [], [], id="not-repeatable"),
        pytest.param("at-once", [step(call("get"))], ["put/at once"], id="at-once-after-read"),
        pytest.param("at-once", [step(write("put b", args={"id": "b"}))], [], id="at-once-after-write"),
        pytest.param("always", [step(write("put b", args={"id": "b"}))], ["put/later"], id="other-id"),
        pytest.param("always", [step(write("put a --force"))], [], id="same-id-forced"),
        pytest.param("always", [step(write("undo"))], [], id="undone"),
        pytest.param("always", [step(call("undo", **REFUSED))], ["put/at once"], id="undo-refused"),
        pytest.param("always", [step(write("other", declared=False))], [], id="undeclared-write"),
        pytest.param("always", [edit("a.md")], [], id="same-file-edited"),
        pytest.param("always", [edit("b.md")], ["put/later"], id="other-file-edited"),
        pytest.param("always", [StepRecord(Step(checkout=True))], [], id="checkout"),
        pytest.param(
            "always", [StepRecord(Step(exec=("rm",)), results=(write("rm"),))], [], id="exec-that-writes"
        ),
        pytest.param(
            "always",
            [StepRecord(Step(exec=("ls",)), results=(call("ls"),))],
            ["put/at once"],
            id="exec-that-reads",
        ),
    ],
)
def test_a_repeat_may_work_again_once_something_undid_it(repeatable, between, expected):
    target = f'commands.put = {{ repeatable = "{repeatable}", undone_by = ["undo"] }}'
    steps = step(write()), *between, step(write())
    assert causes(built_in.write_idempotence, *steps, target=target) == expected
    assert all(
        verdict.since == len(steps) - 1
        for verdict in verdicts(built_in.write_idempotence, *steps, target=target)
    )


def test_a_refusal_or_a_dry_run_is_not_the_first_of_two_writes():
    target = 'commands.put.repeatable = "always"'
    for first in (call(effect="write", **REFUSED), call(effect="dry-run")):
        assert causes(built_in.write_idempotence, step(first), step(write()), target=target) == []


def test_a_call_that_was_not_made_again_is_not_judged():
    assert causes(built_in.determinism, step(call())) == []


def test_an_answer_that_varies_is_grouped_by_its_last_key_and_shows_both_values():
    first, again = (call(value={"row": {"n": number}}) for number in (1, 2))
    found = objection(built_in.determinism, step(first, Probe("again", again, "before")))
    assert (found.cause, found.expected, found.seen, found.needs) == (("answer", "n"), "1", "2", ("again",))
    assert found.evidence["where"] == "$.row.n"


def test_files_that_vary_are_grouped_by_their_kind():
    found = objection(
        built_in.determinism, step(write(), Probe("again", write(), "before", ("notes",), "+y"))
    )
    assert (found.cause, found.seen, found.needs) == (("files", "notes"), "+y", ("again",))


@pytest.mark.parametrize(("command", "expected"), [("put", "pass"), ("get", "answer/at")])
def test_a_mask_may_be_for_one_command(command, expected):
    record = step(call(command, value={"at": 1}), Probe("again", call(command, value={"at": 2}), "before"))
    target = 'masks.time = { select = "$.at", commands = ["put"] }'
    assert causes(built_in.determinism, record, target=target) == [expected]


def test_only_the_read_itself_is_compared_with_its_repeat():
    first, second, other = (
        call(line, effect="read", value={"n": n}) for n, line in enumerate(["get", "get", "ls"])
    )
    record = step(first, Probe("repeat", second, "after"), Probe("ensures/0", other, "after"))
    found = objection(built_in.read_only_idempotence, record)
    assert (found.cause, found.title.endswith("in $.n")) == (("get",), True)


def test_a_read_that_mends_a_damaged_file_is_only_a_smell():
    assert causes(built_in.read_only_idempotence, step(write(effect="read"), damaged=True)) == ["put?"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param("plain words", ("put", "at once"), id="plain"),
        pytest.param("a\nb", ("line break", "notes"), id="line-break"),
        pytest.param("a $& b", ("pattern", "notes"), id="pattern"),
        pytest.param("a ", ("padding", "notes"), id="padding"),
    ],
)
def test_a_repeat_that_does_more_is_blamed_on_an_edge_case_value_before_the_command(text, cause):
    result = write(args={"text": text})
    found = objection(built_in.write_idempotence, step(result, Probe("repeat", result, "after")))
    assert (found.cause, found.needs, found.since) == (cause, ("repeat",), 0)
    assert (found.seen, found.evidence) == ("a.md changed", {"diff": "a.md\n+x"})


@pytest.mark.parametrize(
    ("result", "damaged"),
    [
        pytest.param(write(**REFUSED), False, id="refused"),
        pytest.param(write(effect="tidy"), False, id="tidy"),
        pytest.param(write(), True, id="damaged-files"),
    ],
)
def test_only_a_successful_write_on_sound_files_must_be_repeatable(result, damaged):
    record = step(result, Probe("repeat", result, "after"), damaged=damaged)
    assert causes(built_in.write_idempotence, record) == []


@pytest.mark.parametrize(
    ("undone", "expected"),
    [pytest.param("a", [], id="same-id"), pytest.param("b", ["put/later"], id="other-id")],
)
def test_an_undo_that_another_call_made_up_for_excuses_only_its_own_id(undone, expected):
    calls = [("put", "a"), ("undo", undone), ("put", "b"), ("put", "a")]
    steps = (step(write(f"{command} {id}", args={"id": id})) for command, id in calls)
    target = 'commands.put = { repeatable = "always", undone_by = ["undo"] }'
    assert causes(built_in.write_idempotence, *steps, target=target) == expected
