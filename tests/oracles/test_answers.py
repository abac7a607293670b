"""The edges of the oracles that judge answers."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Kind, Observation, Reading, StepRecord
from loopwalk.model.result import Junk
from loopwalk.model.step import Step
from loopwalk.model.trace import Probe, Written
from oracles.scenes import REFUSED, call, causes, change, mutated, seen, step, verdicts, write


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((), []),
        ((1,), []),
        ((1, 1.0, 1), ["pass"]),
        ((1, 2), ["n/b/higher"]),
        ((1, "1"), ["n/b/other"]),
        ((1, 2, 2), ["n/a/lower"]),  # the reference stands alone against two
        ((1, 1, 2, 2, 2), ["n/c/higher"]),
        ((2, 1, 3), ["n/b/lower", "n/c/higher"]),
    ],
)
def test_agreement_blames_the_source_that_dissents(values, expected):
    assert causes(built_in.agreement, step(call(), seen("quantity", *values))) == expected


def test_agreement_names_the_entity_and_the_readings_that_show_it():
    [found] = verdicts(built_in.agreement, step(call(), seen("quantity", 1, 1, 1, 2, 2, key="7")))
    assert (found.expected, found.seen) == ("1 for 7, as from a, b, c", "2 from d, e")
    assert found.needs == ("p/a", "p/b", "p/d")
    assert found.evidence == {"entity": "7", "readings": {"a": 1, "b": 1, "c": 1, "d": 2, "e": 2}}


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
        (call(output="jsonl"), ["pass"]),
        (call(**REFUSED), ["pass"]),
        (call(output="text"), []),
        (call(kind=Kind.UNSTRUCTURED_ERROR, output="json"), []),
        (call(kind=Kind.UNEXPECTED_EXIT, output="json", malformed="too much"), []),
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
    ("result", "keys", "expected"),
    [
        (call(), {"outcome": "error"}, ["put/accepted"]),
        (call(**REFUSED), {}, ["put/refused"]),
        (call(**REFUSED), {"outcome": "any"}, ["put/n/equals"]),
        (call(**REFUSED), {"provokes": "crash"}, ["put/n/equals"]),
        (call(), {"provokes": "crash", "outcome": "error"}, ["put/accepted"]),
        (call(kind=Kind.NEGATIVE), {}, ["pass", "put/n/equals"]),
        (call(kind=Kind.SOFT_ERROR, effect="read"), {}, ["pass", "put/n/equals"]),
        (call(kind=Kind.SOFT_ERROR, effect="write"), {}, ["put/refused"]),
        (call(kind=Kind.CRASH), {}, []),
    ],
)
def test_a_wrong_outcome_is_one_finding_and_not_one_for_each_expectation(result, keys, expected):
    assert (
        causes(built_in.expectation, step(result, seen("expectation", 1, expected=2), keys=keys)) == expected
    )


RANGES = """
outside_paths = ["$.tool"]
values.share = { each = "$.rows[*]", select = "$.done", min = 1, max = 9, at_most = "$.all" }
values.date = { select = "$.date", matches = '\\d+', commands = ["put"] }
"""


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"done": 1, "all": 1}, None),
        ({"done": 9}, None),
        ({"done": "many", "all": 1}, None),
        ({"done": 0}, "at least 1"),
        ({"done": 10}, "at most 9"),
        ({"done": 3, "all": 2}, "at most $.all, which is 2"),
    ],
)
def test_ranges_include_their_ends(row, expected):
    result = call(value={"rows": [{"done": None}, {}, row]})
    _, found = verdicts(built_in.value_hygiene, step(result), target=RANGES)
    assert getattr(found, "expected", None) == expected


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (step(call(value={"date": "1x"})), ["pass", "date"]),
        (step(call("get", value={"date": "1x"})), ["pass"]),
        (step(call(value={"date": "1x"}, args={"day": "1x"})), ["pass"]),
        (step(call(value={"date": "1x"}), damaged=True), ["pass"]),
        (step(call(value={"date": "1x"}, **REFUSED)), []),
        (step(call(value={"a": {"at": ["/etc/x"]}})), ["outside/at?"]),
        (step(call("put /etc/x", value=["/etc/x", "/help", "/@workspace/project/a"])), ["pass"]),
        (step(call(value={"tool": "/usr/bin/x"})), ["pass"]),
        (step(call(value="NaN\n", junk=(Junk("$", "NaN"),))), ["NaN/$"]),
        (
            step(write(junk=(Junk("$.a", "NaN"), Junk("$.b", "NaN")), changes=(change(junk=("NaN",)),))),
            ["NaN/put"],
        ),
    ],
)
def test_value_hygiene_blames_only_the_engine_and_only_once(record, expected):
    assert causes(built_in.value_hygiene, record, target=RANGES) == expected


def count(*values, line="put", key=""):
    return step(call(line), seen("counter", *values, key=key))


def edit(path, existed):
    return StepRecord(Step(write=path, text=""), written=(Written(path, "", existed=existed),))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([count(2)], []),
        ([count(2), count(2)], ["pass"]),
        ([count(2), count(None)], []),
        ([count(9), count(1, 2)], ["pass"]),
        ([count(2, 1)], ["n"]),
        ([count(2), count(0, key="other"), count(1)], ["n"]),
        ([count(2), count(1, key="other")], []),
        ([count(2), count(1, line="reset")], []),
        ([count(2), step(call("reset")), count(1)], []),
        ([count(2), edit("a.md", True), count(1)], []),
        ([count(2), edit("a.plan", False), count(1)], []),
        ([count(2), edit("a.md", False), count(1)], ["n"]),
        ([count(2), StepRecord(Step(exec=("rm",)), results=(write(),)), count(1)], []),
        ([count(2), StepRecord(Step(exec=("ls",)), results=(call(),)), count(1)], ["n"]),
    ],
)
def test_a_counter_may_fall_only_for_a_declared_reason(steps, expected):
    target = 'counters.n = { read = "put", lowered_by = ["reset"], lowered_by_files = ["*.plan"] }'
    assert causes(built_in.monotonic_progress, *steps, target=target) == expected


def test_a_fall_points_back_to_the_reading_before():
    steps = count(2), step(call()), count(1)
    [found] = verdicts(built_in.monotonic_progress, *steps, target='counters.n.read = "put"')
    assert (found.since, found.needs) == (2, ("counters/n",))
    assert found.evidence == {"before": 2, "after": 1, "scope": ""}


@pytest.mark.parametrize(
    ("resolved", "expected"),
    [
        (Reading("resolved", False), "n/is malformed or resolves to nothing"),
        (Reading("resolved", True, "go", argv=("try", "go"), refused=True), "n/is refused"),
        (Reading("resolved", True, "go"), "pass"),
    ],
)
def test_a_route_must_resolve_and_be_accepted(resolved, expected):
    route = Observation("route", "n", (Reading("next", True, "go"), resolved))
    assert causes(built_in.routing_validity, step(call(), route)) == [expected]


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


def twin(clean, dirty, *changes, **fields):
    clean, dirty = (one if hasattr(one, "argv") else call(value=one) for one in (clean, dirty))
    return step(dirty, Probe("clean", clean, "other"), *changes, **fields)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (twin(1, 2, mutated()), ["m/notes"]),
        (twin(1, 2, mutated(), mutated(id="k", promised=False, file_kind="list")), ["k and m/list, notes?"]),
        (twin(1, 2, mutated(), damaged=True), []),
        (twin(1, call(kind=Kind.CRASH), mutated()), []),
        (twin(call(value=1, **REFUSED), call(value=2, **REFUSED), mutated()), ["pass"]),
        (twin(1, call(kind=Kind.NEGATIVE, value=1), mutated()), ["m/notes"]),
        (twin("*a* b", "_A_ b", mutated()), ["pass"]),
        (twin("*a* b", "_a_ b", mutated("grammar")), ["pass"]),
        (twin("a b", "a", mutated()), ["m/notes"]),
        (twin("a", "a\r", mutated("encoding")), ["m/notes"]),
        (twin("a\nb", "a\nnew\nb", mutated("addition")), ["pass"]),
        (twin("a\nb", "a\n", mutated("addition")), ["m/notes"]),
        (twin({}, {"new": 1}, mutated("addition")), ["pass"]),
        (twin({}, {"new": 1}, mutated()), ["m/notes"]),
        (twin({"size": 1}, {"size": 2}, mutated()), ["pass"]),
        (step(write(), Probe("clean", write(), "other", ("notes",), "+y"), mutated()), ["m/notes"]),
    ],
)
def test_a_twin_may_echo_its_file_and_no_more(record, expected):
    target = 'masks.size = { select = "$.size", twins_only = true }'
    assert causes(built_in.equivalence, record, target=target) == expected


@pytest.mark.parametrize(("answer", "passes"), [("01", True), ("02", False)])
def test_an_id_may_be_echoed_as_it_was_spelt(answer, passes):
    clean, spelt = call(args={"id": "1"}, value={"id": 1}), call(args={"id": "01"}, value={"id": answer})
    record = twin(clean, spelt, keys={"same_as": clean.argv})
    assert (causes(built_in.equivalence, record, target='types.id.canonical = "unpad"') == ["pass"]) is passes


@pytest.mark.parametrize(
    ("clean", "damaged", "expected"),
    [
        (1, 1, "pass"),
        (1, call(**REFUSED), "pass"),
        (1, call(value=2, warnings=("odd",)), "pass"),
        (call(value=1, warnings=("old",)), call(value=2, warnings=("old",)), "notes"),
    ],
)
def test_damage_is_silent_without_a_new_warning(clean, damaged, expected):
    assert causes(built_in.silent_damage, twin(clean, damaged, mutated(keeps=False))) == [expected]
    assert causes(built_in.silent_damage, twin(clean, damaged, mutated())) == []


@pytest.mark.parametrize(
    ("oracle", "probed", "cause"),
    [
        (built_in.crash, call("get", Kind.CRASH, 1, crash="KeyError"), ("KeyError",)),
        (built_in.json_contract, call("get", Kind.PROSE, malformed="no"), ("malformed", "get")),
        (built_in.json_contract, call("get", envelope_promised=True), ("plain error", "get")),
        (built_in.read_only_idempotence, write("get", effect="read"), ("get",)),
        (built_in.value_hygiene, call("get", junk=(Junk("$.a", "NaN"),)), ("NaN", "get")),
    ],
)
def test_a_fault_in_a_probe_blames_that_call_and_asks_for_it_again(oracle, probed, cause):
    found = verdicts(oracle, step(call(), Probe("ensures/0", probed, "after")))[-1]
    assert (found.cause, found.call, found.needs) == (cause, probed, ("ensures/0",))
    assert isinstance(found.evidence, dict)


def test_a_spelling_is_grouped_by_the_type_that_was_respelt():
    clean, spelt = (call(args={"id": id, "text": "a"}, value=len(id), effect="read") for id in ("1", "01"))
    assert causes(built_in.equivalence, twin(clean, spelt, keys={"same_as": clean.argv})) == [
        "spelling/id/read"
    ]


@pytest.mark.parametrize(("outcome", "expected"), [("any", []), ("ok", ["prose"])])
def test_prose_from_a_generated_misuse_is_no_smell(outcome, expected):
    record = step(call(kind=Kind.PROSE, declared=False), keys={"outcome": outcome})
    assert causes(built_in.untyped_success, record, target="commands.put = {}") == expected


def test_a_crash_fails_its_step_once_the_crash_oracle_no_longer_does():
    regrade = 'oracles.crash.severity = "smell"'
    assert causes(built_in.expectation, step(call(kind=Kind.CRASH)), target=regrade) == ["put/refused"]
