"""Reading back what a write accepted."""

import pytest

import loopwalk_oracles as built_in
from loopwalk import Observation, Reading
from oracles.scenes import causes, change, mutated, objection, seen, step, write

LONG = "Okra " + "long " * 20


@pytest.mark.parametrize(
    ("written", "read", "expected"),
    [
        pytest.param("Okra a", "Okra a", ["pass"], id="intact"),
        pytest.param("", "default", [], id="empty"),
        pytest.param("Okra a", None, ["missing/put/n"], id="missing"),
        pytest.param("Okra a", "Yam", ["missing/put/n"], id="unrelated"),
        pytest.param("Okra\nb", "Okra", ["line breaks/notes"], id="line-break"),
        pytest.param("Okra $& b", "Okra old b", ["replacement patterns/notes"], id="replacement-pattern"),
        pytest.param('Okra "b"', "Okra b", ["quotes/notes"], id="quotes"),
        pytest.param("Okra C:\\new", "Okra C:\new", ["backslashes/notes"], id="backslash"),
        pytest.param("Okra (b)", "Okra", ["brackets and markup/notes"], id="brackets"),
        pytest.param("Okra #b", "Okra", ["colons and hashes/notes"], id="hash"),
        pytest.param("Okra café", "Okra caf?", ["non-ASCII text/notes"], id="non-ascii"),
        pytest.param("Okra pod", "Okra", ["plain words/notes"], id="plain-words"),
        pytest.param(LONG + "end", LONG[:60], ["long text/notes"], id="long-text"),
        pytest.param("007", 7, ["text that looks like a number or null/notes"], id="number-like"),
        pytest.param(" Okra  pod ", "Okra pod", ["spaces/notes?"], id="spaces"),
        pytest.param("Okra", "Okra and more", ["the text around a value/notes"], id="text-added"),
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


def read_back(written, read, result=None, **fields):
    return step(result or write(), seen("read-back", read, expected=written, **fields))


@pytest.mark.parametrize(
    ("written", "read", "symptom"),
    [
        pytest.param("Okra\n", "Okra", "line breaks", id="trailing-line-break"),
        pytest.param("Yam\npod", "Yam", "line breaks", id="inner-line-break"),
        pytest.param(" Yam|pod", "Yam", "pipes", id="padding-and-pipe"),
        pytest.param(" a|b c|d", "a|b ", "plain words", id="pipe-away-from-break"),
        pytest.param("Okra  pod\n", "Okra pod", "plain words", id="spaces-squeezed"),
        pytest.param("Okra |b", "Okra |", "pipes", id="pipe-before-break"),
        pytest.param("Okra |ab", "Okra |a", "plain words", id="pipe-two-before-break"),
        pytest.param("Okra b|", "Okra", "plain words", id="pipe-after-break"),
        pytest.param(LONG, LONG[:40], "plain words", id="cut-at-40"),
        pytest.param(LONG, LONG[:41], "long text", id="cut-at-41"),
    ],
)
def test_the_symptom_is_in_the_characters_on_both_sides_of_the_break(written, read, symptom):
    assert objection(built_in.round_trip, read_back(written, read)).cause == (symptom, "notes")


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        pytest.param(
            read_back("007", "x" * 11), "text that looks like a number or null/notes", id="near-in-length"
        ),
        pytest.param(read_back("007", "x" * 12), "missing/put/n", id="much-longer"),
        pytest.param(read_back("Okra|b", "Okra", test="contains"), "pipes/notes", id="contains"),
        pytest.param(read_back("Okra", "Okra pod", test="lacks"), "missing/put/n", id="lacks"),
        pytest.param(read_back("Okra|b", "Okra", write(changes=())), "pipes/", id="no-file-changed"),
    ],
)
def test_a_value_is_called_mangled_only_where_what_was_read_could_be_it(record, expected):
    assert causes(built_in.round_trip, record) == [expected]


def test_a_mangled_value_is_shown_where_it_stands_in_a_long_answer():
    found = objection(built_in.round_trip, read_back("Okra|b", ["Yam " * 50, "Okra", "Fig " * 50]))
    assert (found.title, found.expected, found.needs) == (
        "`put` mangles pipes in a value",
        '"Okra|b" from n',
        ("p/a",),
    )
    assert found.seen.startswith('"Okra\\nFig Fig') and len(found.seen) < 60


@pytest.mark.parametrize(
    ("written", "reading", "told"),
    [
        pytest.param("Okra|b", Reading("get", True, ["Okra"]), '["Okra"]', id="list-with-part"),
        pytest.param("Okra", Reading("get", True, ["Turnip"]), '["Turnip"]', id="unrelated-list"),
        pytest.param("007", Reading("get", True, 7), "7", id="number"),
        pytest.param("007", Reading("get", True, "Yam " * 3), '"Yam Yam Yam "', id="longer-text"),
        pytest.param("Okra", Reading("get", False), "nothing", id="nothing"),
        pytest.param("Okra", Reading("get", False, refused=True), "a refusal", id="refusal"),
        pytest.param(
            "Okra",
            Reading("get", False, refused=True, refusal="exit 1"),
            "a refusal, exit 1",
            id="refusal-with-reason",
        ),
    ],
)
def test_any_other_reading_is_shown_whole(written, reading, told):
    record = step(write(), Observation("read-back", "n", (reading,), expected=written))
    assert objection(built_in.round_trip, record).seen == told


def test_a_long_value_is_shown_as_far_as_its_break():
    assert objection(built_in.round_trip, read_back(LONG + "a|b", f"Yam\n{LONG}a")).seen == f'"{LONG}a"'


def test_a_value_that_should_be_gone_is_shown_as_it_was_read():
    assert objection(built_in.round_trip, read_back("Okra", "Okra pod", test="lacks")).seen == '"Okra pod"'


def test_a_missing_value_names_its_reader():
    reading = Reading("get", False, argv=("get", "a"))
    found = objection(
        built_in.round_trip, step(write(), Observation("read-back", "n", (reading,), expected="Okra"))
    )
    assert found.title == "`put` succeeds, but `get` does not give its value back"
    assert found.evidence == {"written": "Okra", "reader": ("get", "a"), "diff": "a.md\n+x"}


def test_a_file_that_no_longer_parses_comes_with_the_complaint_and_the_change():
    found = objection(built_in.round_trip, step(write(changes=(change(broke="line 2"),))))
    assert (found.seen, found.evidence) == ("line 2", {"diff": "a.md\n+x"})
