"""The form of one answer: its exit status, its format, and how it reports failure."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Kind
from loopwalk.model.result import Junk
from loopwalk.model.trace import Probe
from oracles.scenes import REFUSED, call, causes, objection, race, step, verdicts, write


def test_a_flood_is_told_from_an_odd_exit_and_a_probe_is_judged_too():
    flood = call("dump", Kind.UNEXPECTED_EXIT, -9, malformed="too much")
    probes = Probe("again", flood, "before"), Probe("ensures/0", flood, "after")
    _, found = verdicts(built_in.exit_contract, step(call(), *probes))
    assert (found.cause, found.seen, found.needs, found.call) == (
        ("flood", "dump"),
        "too much",
        ("ensures/0",),
        flood,
    )


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        pytest.param(call(output="jsonl"), ["pass"], id="jsonl"),
        pytest.param(call(**REFUSED), ["pass"], id="refusal"),
        pytest.param(call(output="text"), [], id="text"),
        pytest.param(call(kind=Kind.UNSTRUCTURED_ERROR, output="json"), [], id="plain-error"),
        pytest.param(
            call(kind=Kind.UNEXPECTED_EXIT, output="json", malformed="too much"), [], id="unexpected-exit"
        ),
    ],
)
def test_json_contract_counts_only_what_promised_json(result, expected):
    assert causes(built_in.json_contract, step(result)) == expected


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("KeyError: 'a' in /x/y.py line 3", 'KeyError: "b" in /z.py line 40', True),
        ("no trellis here", "no compost here", True),
        ("Cannot read (reading 'a')", "Cannot read (reading 'b')", False),
        ("'NoneType' has no attribute 'a'", "'NoneType' has no attribute 'b'", False),
        ("KeyError: 1", "IndexError: 1", False),
    ],
)
def test_crashes_are_grouped_without_their_particulars(one, other, alike):
    first, second = (
        causes(built_in.crash, step(call(line, Kind.CRASH, 1, crash=message)))
        for line, message in (("put trellis", one), ("get compost", other))
    )
    assert (first == second) is alike


def test_smells_of_form_spare_what_was_declared():
    soft = 'errors.soft = ["$.error"]'
    assert causes(
        built_in.soft_error_exit_zero, step(call(kind=Kind.SOFT_ERROR, exit_code=80)), target=soft
    ) == ["pass"]
    assert causes(built_in.soft_error_exit_zero, step(call(**REFUSED)), target=soft) == ["pass"]
    assert causes(built_in.soft_error_exit_zero, step(call())) == []
    assert causes(built_in.untyped_success, step(call(kind=Kind.PROSE, output="lines"))) == ["pass"]
    assert causes(built_in.untyped_success, step(call(**REFUSED))) == []


@pytest.mark.parametrize(("code", "expected"), [(1, "c"), (2, "pass")])
def test_a_conflict_needs_all_its_marks(code, expected):
    target = """[conflicts.c]
    when = { "error.code" = "x", exit = 1, kind = "structured-error" }
    statements = [{ says = "a", source = "b" }, { says = "c", source = "d" }]"""
    result = call(kind=Kind.STRUCTURED_ERROR, exit_code=code, error={"code": "x"})
    assert causes(built_in.contract_conflict, step(result), target=target) == [expected]


@pytest.mark.parametrize(
    ("oracle", "probed", "cause"),
    [
        pytest.param(built_in.crash, call("get", Kind.CRASH, 1, crash="KeyError"), ("KeyError",), id="crash"),
        pytest.param(
            built_in.json_contract,
            call("get", Kind.PROSE, malformed="no"),
            ("malformed", "get"),
            id="malformed",
        ),
        pytest.param(
            built_in.json_contract,
            call("get", envelope_promised=True),
            ("plain error", "get"),
            id="plain-error",
        ),
        pytest.param(
            built_in.read_only_idempotence, write("get", effect="read"), ("get",), id="read-that-writes"
        ),
        pytest.param(
            built_in.value_hygiene, call("get", junk=(Junk("$.a", "NaN"),)), ("NaN", "get"), id="leaked-value"
        ),
    ],
)
def test_a_fault_in_a_probe_blames_that_call_and_asks_for_it_again(oracle, probed, cause):
    found = verdicts(oracle, step(call(), Probe("ensures/0", probed, "after")))[-1]
    assert (found.cause, found.call, found.needs) == (cause, probed, ("ensures/0",))
    assert isinstance(found.evidence, dict)


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [pytest.param("any", [], id="any-outcome"), pytest.param("ok", ["prose"], id="success-expected")],
)
def test_prose_from_a_generated_misuse_is_no_smell(outcome, expected):
    record = step(call(kind=Kind.PROSE, declared=False), keys={"outcome": outcome})
    assert causes(built_in.untyped_success, record, target="commands.put = {}") == expected


@pytest.mark.parametrize(
    ("result", "cause", "told"),
    [
        pytest.param(call(kind=Kind.TIMEOUT, exit_code=-9), "timeout", "timeout, exit -9", id="timeout"),
        pytest.param(
            call(kind=Kind.UNEXPECTED_EXIT, exit_code=7),
            "exit 7",
            "unexpected-exit, exit 7",
            id="unexpected-exit",
        ),
        pytest.param(
            call(error={"code": 1}),
            "error with success",
            'json, exit 0: {"code": 1}',
            id="error-with-success",
        ),
    ],
)
def test_each_way_to_end_badly_has_its_own_cause(result, cause, told):
    found = objection(built_in.exit_contract, step(result))
    assert (found.cause, found.seen, found.evidence) == ((cause, "put"), told, {"exit": result.exit_code})


@pytest.mark.parametrize(
    "result",
    [
        pytest.param(call(malformed="no JSON"), id="malformed"),
        pytest.param(call(error={"code": 1}, **REFUSED), id="refusal"),
    ],
)
def test_a_malformed_answer_or_a_refusal_still_ends_well(result):
    assert causes(built_in.exit_contract, step(result)) == ["pass"]


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        pytest.param({"crash": "a", "error": "b", "stderr": "c", "value": "d"}, ': "a"', id="crash"),
        pytest.param({"error": "b", "stderr": "c", "value": "d"}, ': "b"', id="error"),
        pytest.param({"stderr": " c\n", "value": "d"}, ': "c"', id="stderr"),
        pytest.param({"stderr": "\n", "value": "d"}, ': "d"', id="value"),
        pytest.param({}, "", id="nothing"),
    ],
)
def test_a_finding_quotes_the_most_telling_thing_that_the_call_said(fields, told):
    found = objection(built_in.exit_contract, step(call(kind=Kind.UNEXPECTED_EXIT, exit_code=7, **fields)))
    assert found.seen == f"unexpected-exit, exit 7{told}"


@pytest.mark.parametrize(
    ("line", "message", "cause"),
    [
        pytest.param("put", "KeyError: 'a' at 0x1f", "KeyError: … at …", id="quoted-text-and-address"),
        pytest.param(
            "put okra", "cannot put okra", "cannot put …", id="short-word-kept"
        ),  # a short word may be there by chance
        pytest.param("put okra-pods pods", "no okra-pods", "no …", id="overlapping-arguments"),
        pytest.param("put", "x" * 200, "x" * 80, id="long-message"),
    ],
)
def test_the_cause_of_a_crash_is_the_start_of_its_message_without_the_arguments(line, message, cause):
    found = objection(built_in.crash, step(call(line, Kind.CRASH, 1, crash=message)))
    assert (found.cause, found.seen) == ((cause,), message)


def test_a_soft_error_that_exits_0_is_one_smell_for_all_commands():
    soft, result = 'errors.soft = ["$.error"]', call(kind=Kind.SOFT_ERROR, error="gone")
    found = objection(built_in.soft_error_exit_zero, step(result), target=soft)
    assert (found.cause, found.call, found.seen) == (("soft error",), result, 'soft-error, exit 0: "gone"')
    assert causes(built_in.soft_error_exit_zero, step(call()), target=soft) == ["pass"]
    assert causes(built_in.soft_error_exit_zero, step(call(kind=Kind.CRASH, exit_code=1)), target=soft) == []


def test_prose_is_a_smell_unless_it_is_declared_as_text():
    misuse, prose = call(kind=Kind.PROSE, declared=False), call("get", Kind.PROSE)
    record = race(misuse, call("get", Kind.PROSE, output="text"), prose, keys={"outcome": "any"})
    found = objection(built_in.untyped_success, record, target="commands.put = {}")
    assert (found.cause, found.call) == (("prose",), prose)


def test_each_conflict_is_tried_and_the_one_that_fits_quotes_both_statements():
    target = """
    conflicts.other = { when = { exit = 1 } }
    [conflicts.c]
    when = { "$.n" = 1, error = { absent = true } }
    statements = [{ says = "Up", source = "help" }, { says = "Down", source = "manual" }]"""
    result = call(value={"n": 1})
    found = objection(built_in.contract_conflict, step(result), target=target)
    assert (found.cause, found.expected, found.seen, found.call) == (
        ("c",),
        "Up (help)",
        "Down (manual)",
        result,
    )
    assert found.evidence == {"statements": ["Up (help)", "Down (manual)"], "call": 'json, exit 0: {"n": 1}'}
