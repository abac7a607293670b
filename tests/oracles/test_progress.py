"""Counters and routes."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Observation, Reading, StepRecord
from loopwalk.model.step import Step
from loopwalk.model.trace import Written
from oracles.scenes import call, causes, seen, step, verdicts, write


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
