"""Reading back what a write accepted."""

import pytest

import loopwalk_oracles as built_in
from oracles.scenes import causes, change, mutated, seen, step, write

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
