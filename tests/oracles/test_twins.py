"""A call on mutated files, beside the same call on clean ones."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Kind
from loopwalk.model.trace import Probe
from oracles.scenes import REFUSED, call, causes, mutated, step, write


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


def test_a_spelling_is_grouped_by_the_type_that_was_respelt():
    clean, spelt = (call(args={"id": id, "text": "a"}, value=len(id), effect="read") for id in ("1", "01"))
    assert causes(built_in.equivalence, twin(clean, spelt, keys={"same_as": clean.argv})) == [
        "spelling/id/read"
    ]
