"""Writes that race, are killed, or meet a fresh clone."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Kind, StepRecord
from loopwalk.model.step import Step
from loopwalk.model.trace import Interruption, Probe
from oracles.scenes import REFUSED, call, causes, seen, step, verdicts, write


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (write(minted="1"), "1 was given out more than once"),
        (write(minted="2"), None),
        (write("other", minted="1"), None),
        (write(minted="1", **REFUSED), None),
    ],
)
def test_two_acknowledged_racers_may_not_get_one_id(second, expected):
    race = StepRecord(
        Step(parallel=()), results=(write(minted="1"), second), observations=(seen("race", []),)
    )
    [found] = verdicts(built_in.lost_update, race)
    assert getattr(found, "seen", None) == expected


@pytest.mark.parametrize(("cleared", "expected"), [(call(), "stale lock"), (call(**REFUSED), "pass")])
def test_leftovers_are_blamed_only_if_removing_them_helps(cleared, expected):
    probes = Probe("kill", call(**REFUSED), "other"), Probe("kill/cleared", cleared, "other")
    record = step(write(), *probes, interruption=Interruption((), ("lock",)))
    assert causes(built_in.interrupt_safety, record) == [expected]


@pytest.mark.parametrize(
    ("result", "clone", "expected"),
    [
        (write(), call(kind=Kind.NEGATIVE), "pass"),
        (write(), call(**REFUSED), "fails in a clone"),
        (call("get"), call(**REFUSED), "get"),
    ],
)
def test_a_clone_may_say_no_but_not_refuse(result, clone, expected):
    assert causes(built_in.fresh_checkout, step(result, Probe("clone", clone, "other"))) == [expected]


@pytest.mark.parametrize(
    ("killed", "retry", "cause"),
    [
        (Interruption(("notes",), ()), call(), "torn"),
        (Interruption((), ()), call(kind=Kind.CRASH), "crash after"),
    ],
)
def test_a_finding_from_a_kill_asks_for_the_kill_again(killed, retry, cause):
    [found] = verdicts(
        built_in.interrupt_safety, step(write(), Probe("kill", retry, "other"), interruption=killed)
    )
    assert (found.cause[0], found.needs) == (cause, ("kill",))
