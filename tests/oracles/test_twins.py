"""A call on mutated files, beside the same call on clean ones."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import PASS, Kind
from loopwalk.model.trace import Probe
from oracles.scenes import REFUSED, call, causes, mutated, objection, step, verdicts, write


def twin(clean, dirty, *changes, **fields):
    clean, dirty = (answer if hasattr(answer, "argv") else call(value=answer) for answer in (clean, dirty))
    return step(dirty, Probe("clean", clean, "other"), *changes, **fields)


TWINS = {
    "another value": (twin(1, 2, mutated()), ["m/notes"]),
    "a smell if not all is promised": (
        twin(1, 2, mutated(), mutated(id="k", promised=False, file_kind="list")),
        ["k and m/list, notes?"],
    ),
    "after damage": (twin(1, 2, mutated(), damaged=True), []),
    "a crash is another oracle's": (twin(1, call(kind=Kind.CRASH), mutated()), []),
    "two refusals": (twin(call(value=1, **REFUSED), call(value=2, **REFUSED), mutated()), ["pass"]),
    "yes against no": (twin(1, call(kind=Kind.NEGATIVE, value=1), mutated()), ["m/notes"]),
    "restyled": (twin("*a* b", "_A_ b", mutated()), ["pass"]),
    "restyled by the target's grammar": (twin("*a* b", "_a_ b", mutated("grammar")), ["pass"]),
    "a word lost": (twin("a b", "a", mutated()), ["m/notes"]),
    "a CR in a value": (twin("a", "a\r", mutated("encoding")), ["m/notes"]),
    "an added word quoted": (twin("a\nb", "a\nnew\nb", mutated("addition", added=("new",))), ["pass"]),
    "a word that was not added": (twin("a\nb", "a\nnew\nb", mutated("addition", added=("x",))), ["m/notes"]),
    "a line lost": (twin("a\nb", "a\n", mutated("addition")), ["m/notes"]),
    "an added key quoted": (twin({}, {"new": 1}, mutated("addition", added=("new", "1"))), ["pass"]),
    "a new key without an addition": (twin({}, {"new": 1}, mutated()), ["m/notes"]),
    "masked for twins": (twin({"size": 1}, {"size": 2}, mutated()), ["pass"]),
    "other files": (
        step(write(), Probe("clean", write(), "other", ("notes",), "+y"), mutated()),
        ["m/notes"],
    ),
}


@pytest.mark.parametrize(("record", "expected"), TWINS.values(), ids=TWINS)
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
        pytest.param(1, 1, "pass", id="same-answer"),
        pytest.param(1, call(**REFUSED), "pass", id="refusal"),
        pytest.param(1, call(value=2, warnings=("odd",)), "pass", id="new-warning"),
        pytest.param(
            call(value=1, warnings=("old",)), call(value=2, warnings=("old",)), "notes", id="old-warning"
        ),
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


@pytest.mark.parametrize(
    "oracle",
    [
        pytest.param(built_in.equivalence, id="equivalence"),
        pytest.param(built_in.silent_damage, id="silent-damage"),
    ],
)
def test_a_call_with_no_clean_twin_is_not_judged(oracle):
    assert causes(oracle, step(call(), mutated(keeps=False))) == []


@pytest.mark.parametrize(
    ("clean", "dirty", "expected"), [("a b", "a\nb", "pass"), ("a\nb", "a b", "pass"), ("1", 1, "m/notes")]
)
def test_quoted_text_may_be_wrapped_anew_but_must_stay_text(clean, dirty, expected):
    assert causes(built_in.equivalence, twin(clean, dirty, mutated("encoding"))) == [expected]


def test_damage_that_is_quoted_is_no_harmless_echo():
    assert causes(built_in.silent_damage, twin("a\nb", "a\nb\njunk", mutated(keeps=False))) == ["notes"]


def test_a_mask_for_one_command_holds_for_its_twins():
    target = 'masks.size = { select = "$.size", commands = ["put"] }'
    assert causes(built_in.equivalence, twin({"size": 1}, {"size": 2}, mutated()), target=target) == ["pass"]


def test_a_twin_that_differs_shows_where_and_asks_for_the_clean_call_again():
    found = objection(built_in.equivalence, twin({"n": 1}, {"n": 2}, mutated()))
    assert (found.title, found.expected, found.seen) == (
        "`put` gives another `n`",
        "1",
        "2",
    )
    assert found.trigger == "when a.md is changed by the mutation `m`"
    assert (found.evidence, found.needs) == ({"where": "$.n", "files": ["a.md"], "diff": ""}, ("clean",))


def test_silent_damage_shows_where_and_asks_for_the_clean_call_again():
    found = objection(built_in.silent_damage, twin({"n": 1}, {"n": 2}, mutated(keeps=False)))
    assert (found.expected.endswith("1 at $.n"), found.seen) == (True, "2 after m")
    assert (found.evidence, found.needs) == ({"mutations": "m"}, ("clean",))


def respelt(clean, spelt):
    """The slot is called `at`, and its type `phase`."""
    calls = (call(args={"at": at}, value=value, effect="read") for at, value in (("1", clean), ("01", spelt)))
    target = 'commands.put.slots.at = "phase"\ntypes.phase.canonical = "unpad"'
    return verdicts(built_in.equivalence, twin(*calls, keys={"same_as": ("put", "1")}), target=target)


@pytest.mark.parametrize(("clean", "spelt"), [("01", "1"), ('"1"', "01"), ("1", '"01"')])
def test_an_echoed_id_is_compared_as_its_type_says_and_without_quotes(clean, spelt):
    assert respelt(clean, spelt) == [PASS]


def test_a_spelling_is_named_by_its_type_and_not_by_its_slot():
    [found] = respelt("found", "none")
    assert (found.cause, "spelt in another way" in found.trigger) == (("spelling", "phase", "read"), True)
