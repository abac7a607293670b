"""Writes that race, are killed, or meet a fresh clone."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Kind
from loopwalk.model.trace import Interruption, Probe
from oracles.scenes import REFUSED, call, causes, change, objection, race, seen, step, verdicts, write


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        pytest.param(write(minted="1"), "1 was given out more than once", id="same-id"),
        pytest.param(write(minted="2"), None, id="other-id"),
        pytest.param(write("other", minted="1"), None, id="other-command"),
        pytest.param(write(minted="1", **REFUSED), None, id="refused"),
    ],
)
def test_two_acknowledged_racers_may_not_get_one_id(second, expected):
    [found] = verdicts(
        built_in.lost_update, race(write(minted="1"), second, observations=(seen("race", []),))
    )
    assert getattr(found, "seen", None) == expected


@pytest.mark.parametrize(
    ("cleared", "expected"),
    [
        pytest.param(call(), "stale lock", id="removal-helps"),
        pytest.param(call(**REFUSED), "pass", id="still-refused"),
    ],
)
def test_leftovers_are_blamed_only_if_removing_them_helps(cleared, expected):
    probes = Probe("kill", call(**REFUSED), "other"), Probe("kill/cleared", cleared, "other")
    record = step(write(), *probes, interruption=Interruption((), ("lock",)))
    assert causes(built_in.interrupt_safety, record) == [expected]


@pytest.mark.parametrize(
    ("result", "clone", "expected"),
    [
        pytest.param(write(), call(kind=Kind.NEGATIVE), "pass", id="negative"),
        pytest.param(write(), call(**REFUSED), "fails in a clone", id="write-refused"),
        pytest.param(call("get"), call(**REFUSED), "get", id="read-refused"),
    ],
)
def test_a_clone_may_say_no_but_not_refuse(result, clone, expected):
    assert causes(built_in.fresh_checkout, step(result, Probe("clone", clone, "other"))) == [expected]


@pytest.mark.parametrize(
    ("killed", "retry", "cause"),
    [
        pytest.param(Interruption(("notes",), ()), call(), "torn", id="torn-file"),
        pytest.param(Interruption((), ()), call(kind=Kind.CRASH), "crash after", id="crash-on-retry"),
    ],
)
def test_a_finding_from_a_kill_asks_for_the_kill_again(killed, retry, cause):
    [found] = verdicts(
        built_in.interrupt_safety, step(write(), Probe("kill", retry, "other"), interruption=killed)
    )
    assert (found.cause[0], found.needs) == (cause, ("kill",))


@pytest.mark.parametrize(
    "oracle",
    [
        pytest.param(built_in.interrupt_safety, id="interrupt-safety"),
        pytest.param(built_in.fresh_checkout, id="fresh-checkout"),
    ],
)
def test_a_write_that_was_neither_killed_nor_cloned_is_not_judged(oracle):
    assert causes(oracle, step(write())) == []


def test_a_stale_lock_names_the_leftovers_and_asks_for_the_kill_again():
    probes = Probe("kill", call(**REFUSED), "other"), Probe("kill/cleared", call(), "other")
    found = objection(
        built_in.interrupt_safety, step(write(), *probes, interruption=Interruption((), ("lock",)))
    )
    assert (found.evidence, found.needs) == ({"leftovers": ("lock",)}, ("kill",))


def test_a_failure_in_a_clone_asks_for_the_clone_again():
    found = objection(built_in.fresh_checkout, step(write(), Probe("clone", call(**REFUSED), "other")))
    assert (found.seen, found.needs) == ("structured-error, exit 1", ("clone",))


def test_a_lost_update_is_blamed_on_the_first_write_that_was_acknowledged():
    racers = (
        call("get", effect="read"),
        call("try", effect="dry-run"),
        write(changes=()),
        write("set", changes=()),
    )
    found = objection(built_in.lost_update, race(*racers, observations=(seen("race", ["x"]),)))
    assert (found.cause, found.call, found.needs) == (("put",), racers[2], ("serial",))
    assert "all 2" in found.expected


def test_a_lost_update_is_grouped_by_the_file_that_the_racers_rewrite():
    changes = change("new.md", "added", file_kind="entry"), change("a.md"), change("z.md", file_kind="totals")
    racers = write(changes=()), write(changes=()), write(changes=changes)  # the last holds the changes of all
    found = objection(built_in.lost_update, race(*racers, observations=(seen("race", ["x"]),)))
    assert (found.cause, found.evidence) == (("notes",), {"diff": "new.md\n+x\na.md\n+x"})


@pytest.mark.parametrize(
    ("missing", "told"),
    [
        pytest.param(["'-'", "'Okra'", "'Yam'"], "'Okra'; 'Yam'", id="own-words"),
        pytest.param(list("abcdef"), "a; b; c; d", id="first-four"),
    ],
)
def test_a_lost_update_quotes_the_racers_own_words_if_any_went_missing(missing, told):
    racers = (write(args={"text": text}) for text in ("Okra", "Yam"))
    found = objection(built_in.lost_update, race(*racers, observations=(seen("race", missing),)))
    assert found.seen == f"missing: {told}"
