"""Doing the same thing twice."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import StepRecord
from loopwalk.model.step import Step
from loopwalk.model.trace import Probe, Written
from oracles.scenes import REFUSED, call, causes, step, verdicts, write


@pytest.mark.parametrize(
    ("again", "expected"),
    [
        (call(value={"at": 2, "n": 1}), "pass"),
        (call(value={"at": 1, "n": 2}), "answer/n"),
        (call(value=[]), "answer/put"),
        (call(value={"at": 1, "n": 1}, error={"why": 1}), "answer/put"),
        (call(value={"at": 1, "n": 1}, exit_code=3), "answer/put"),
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
        ("no", [], []),
        ("at-once", [step(call("get"))], ["put/at once"]),
        ("at-once", [step(write("put b", args={"id": "b"}))], []),
        ("always", [step(write("put b", args={"id": "b"}))], ["put/later"]),
        ("always", [step(write("put a --force"))], []),
        ("always", [step(write("undo"))], []),
        ("always", [step(call("undo", **REFUSED))], ["put/at once"]),
        ("always", [step(write("other", declared=False))], []),
        ("always", [edit("a.md")], []),
        ("always", [edit("b.md")], ["put/later"]),
        ("always", [StepRecord(Step(checkout=True))], []),
        ("always", [StepRecord(Step(exec=("rm",)), results=(write("rm"),))], []),
        ("always", [StepRecord(Step(exec=("ls",)), results=(call("ls"),))], ["put/at once"]),
    ],
)
def test_a_repeat_may_work_again_once_something_undid_it(repeatable, between, expected):
    target = f'commands.put = {{ repeatable = "{repeatable}", undone_by = ["undo"] }}'
    steps = step(write()), *between, step(write())
    assert causes(built_in.write_idempotence, *steps, target=target) == expected
    assert all(
        one.since == len(steps) - 1 for one in verdicts(built_in.write_idempotence, *steps, target=target)
    )


def test_a_refusal_or_a_dry_run_is_not_the_first_of_two_writes():
    target = 'commands.put.repeatable = "always"'
    for first in (call(effect="write", **REFUSED), call(effect="dry-run")):
        assert causes(built_in.write_idempotence, step(first), step(write()), target=target) == []
