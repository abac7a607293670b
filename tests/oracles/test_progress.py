"""Counters and routes."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Observation, Reading, StepRecord
from loopwalk.model.step import Step
from loopwalk.model.trace import Written
from oracles.scenes import call, causes, objection, seen, step, verdicts, write


def count(*values, line="put", key=""):
    return step(call(line), seen("counter", *values, key=key))


def edit(path, existed):
    return StepRecord(Step(write=path, text=""), written=(Written(path, "", existed=existed),))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        pytest.param([count(2)], [], id="first-reading"),
        pytest.param([count(2), count(2)], ["pass"], id="steady"),
        pytest.param([count(2), count(None)], [], id="unreadable"),
        pytest.param([count(9), count(1, 2)], ["pass"], id="rises-within-step"),
        pytest.param([count(2, 1)], ["n"], id="falls-within-step"),
        pytest.param([count(2), count(0, key="other"), count(1)], ["n"], id="falls-across-other-key"),
        pytest.param([count(2), count(1, key="other")], [], id="other-key"),
        pytest.param([count(2), count(1, line="reset")], [], id="reset-in-same-step"),
        pytest.param([count(2), step(call("reset")), count(1)], [], id="reset-between"),
        pytest.param([count(2), edit("a.md", True), count(1)], [], id="file-overwritten"),
        pytest.param([count(2), edit("a.plan", False), count(1)], [], id="plan-created"),
        pytest.param([count(2), edit("a.md", False), count(1)], ["n"], id="other-file-created"),
        pytest.param(
            [count(2), StepRecord(Step(exec=("rm",)), results=(write(),)), count(1)],
            [],
            id="exec-that-writes",
        ),
        pytest.param(
            [count(2), StepRecord(Step(exec=("ls",)), results=(call(),)), count(1)],
            ["n"],
            id="exec-that-reads",
        ),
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
        pytest.param(Reading("resolved", False), "n/is malformed or resolves to nothing", id="unresolved"),
        pytest.param(
            Reading("resolved", True, "go", argv=("try", "go"), refused=True), "n/is refused", id="refused"
        ),
        pytest.param(Reading("resolved", True, "go"), "pass", id="accepted"),
    ],
)
def test_a_route_must_resolve_and_be_accepted(resolved, expected):
    route = Observation("route", "n", (Reading("next", True, "go"), resolved))
    assert causes(built_in.routing_validity, step(call(), route)) == [expected]


@pytest.mark.parametrize(
    ("source", "before", "expected"),
    [
        pytest.param("file", "reset", [], id="stored-after-reset"),
        pytest.param("file", "get", ["n"], id="stored-after-read"),
        pytest.param("read", "reset", ["n"], id="read-after-reset"),
    ],
)
def test_only_a_stored_count_may_fall_a_step_after_its_cause(source, before, expected):
    target = f'counters.n = {{ {source} = "a", lowered_by = ["reset"] }}'
    assert causes(built_in.monotonic_progress, step(call(before)), count(2, 1), target=target) == expected


def test_a_fall_within_one_step_needs_no_earlier_one():
    found = objection(built_in.monotonic_progress, count(9), count(2, 1), target='counters.n.read = "put"')
    assert (found.since, found.expected, found.seen) == (0, "at least 2", "1")


@pytest.mark.parametrize(
    "values", [(1, None), (1,), (1, 2)], ids=["unread", "read for the first time", "risen"]
)
def test_one_counter_does_not_hide_the_fall_of_the_next(values):
    record = step(call(), seen("counter", *values, name="m"), seen("counter", 2, 1))
    target = 'counters = { m.read = "put", n.read = "put" }'
    assert objection(built_in.monotonic_progress, record, target=target).cause == ("n",)


def route(resolved, **fields):
    return Observation("route", "n", (Reading("next", True, "/go", "routes/n"), resolved), **fields)


def test_a_route_must_be_one_of_the_valid_ones():
    routes = (route(Reading("resolved", True, "go"), expected=valid) for valid in (["go"], ["stay"]))
    found = objection(built_in.routing_validity, step(call(), *routes))
    assert (found.cause, found.expected, found.seen) == (
        ("n", "is not a valid one"),
        'one of ["stay"]',
        '"/go"',
    )
    assert (found.evidence, found.needs) == ({"resolved": "go"}, ("routes/n",))


def test_a_refused_route_names_the_call_that_refused_it():
    refused = route(Reading("resolved", True, "go", argv=("try", "go"), refused=True))
    assert "`try go`" in objection(built_in.routing_validity, step(call(), refused)).expected
