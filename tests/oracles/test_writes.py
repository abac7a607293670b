"""The edges of the oracles that judge writes."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Kind, StepRecord
from loopwalk.model.result import Loss
from loopwalk.model.step import Step
from loopwalk.model.trace import Interruption, Probe, Written
from oracles.scenes import FOLDER, REFUSED, call, causes, change, mutated, seen, step, verdicts, write

LONG = "Okra " + "long " * 20


@pytest.mark.parametrize(
    ("written", "read", "expected"),
    [
        ("Okra a", "Okra a", ["pass"]),
        ("", "default", []),
        ("Okra a", None, ["missing/put/n"]),
        ("Okra a", "Yam", ["missing/put/n"]),
        ("Okra\nb", "Okra", ["line breaks/notes"]),
        ("Okra $& b", "Okra old b", ["replacement patterns/notes"]),
        ('Okra "b"', "Okra b", ["quotes/notes"]),
        ("Okra C:\\new", "Okra C:\new", ["backslashes/notes"]),
        ("Okra (b)", "Okra", ["brackets and markup/notes"]),
        ("Okra #b", "Okra", ["colons and hashes/notes"]),
        ("Okra café", "Okra caf?", ["non-ASCII text/notes"]),
        ("Okra pod", "Okra", ["plain words/notes"]),
        (LONG + "end", LONG[:60], ["long text/notes"]),
        ("007", 7, ["text that looks like a number or null/notes"]),
        (" Okra  pod ", "Okra pod", ["spaces/notes?"]),
        ("Okra", "Okra and more", ["the text around a value/notes"]),
    ],
)
def test_a_failed_round_trip_is_grouped_by_what_was_mangled(written, read, expected):
    result = write(changes=(change(file_kind="index"), change(diff=f"+{written}")))
    assert causes(built_in.round_trip, step(result, seen("read-back", read, expected=written))) == expected


def test_a_write_must_leave_a_sound_file_parsable():
    result = write(changes=(change(broke="line 2"),))
    assert causes(built_in.round_trip, step(result, seen("read-back", 1, expected=2))) == ["unparsable/notes"]
    assert causes(built_in.round_trip, step(result, mutated())) == []
    assert causes(built_in.round_trip, step(result, damaged=True)) == []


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


def test_only_files_outside_the_state_are_strays():
    harmless = (
        change(),
        change("~/a", "added", FOLDER, in_state=False),
        change("~/b", "removed", in_state=False),
    )
    strays = change("~/c/d", "added", in_state=False), change("$TMPDIR/e", in_state=False)
    assert causes(built_in.stray_write, step(write(changes=harmless))) == ["pass"]
    assert causes(built_in.stray_write, step(write(changes=strays))) == ["$TMPDIR", "~"]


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


def test_a_write_to_an_unknown_id_asks_for_the_list_of_ids_again():
    [found] = verdicts(built_in.honest_outcome, step(write(), seen("id", ["1"], expected="2")))
    assert found.needs == ("p/a",)
