"""What a reader of the history sees in each cell."""

import io
import re
import time
from datetime import UTC, datetime, timedelta

import pytest

from ledger.places import group, run_body, unsealed
from loopwalk.ledger.comment import Comment
from loopwalk.ledger.describe import changes, headline, suite_label
from loopwalk.ledger.history import Row, print_table, rows
from loopwalk.ledger.scan import scan


def rows_of(*texts):
    return list(rows(scan([Comment(1, text) for text in texts]).records))


def test_a_record_is_compared_with_the_last_of_its_own_skill():
    bodies = [("qa", {"a": 1, "b": 1}), ("other", {}), ("qa", {"a": 2, "b": 2}), ("qa", {"a": 2, "b": 2})]
    shown = rows_of(*(unsealed(1, body, skill=skill) for skill, body in bodies))
    assert [row.changed for row in shown] == ["(first)", "(first)", "a 1 → 2\nb 1 → 2", "nothing"]


def test_a_record_from_another_tool_needs_no_skill_time_or_stamp():
    [row] = rows_of(unsealed(1).replace(" skill=qa", ""))
    assert (row.record, row.posted) == ("PO-57-1", "-\n-")


@pytest.fixture
def far_east():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EAST-12")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("posted", "shown"),
    [("2026-03-01T10:00:00+01:00", "2026-03-01 09:00"), ("0001-01-01T00:00:00+01:00", "-")],
)
def test_a_row_gives_the_time_in_utc_and_the_suite(far_east, posted, shown):
    text = unsealed(1, {"suite": {"source": "release", "version": "1.0"}}, skill=f"qa posted={posted}")
    assert rows_of(text)[0].posted == f"{shown}\n1.0"


def test_a_record_is_dated_in_utc(far_east, cli, folder):
    cli.posted(folder, {})
    posted = re.search(r"posted=(\S+)", folder.texts()[1])[1]
    assert abs(datetime.fromisoformat(posted) - datetime.now(UTC)) < timedelta(hours=1)


def test_a_narrow_table_folds_its_cells_and_cuts_nothing(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    print_table([Row("PO-0-1\nqa", "2" * 30, "y" * 90, "z" * 90)])
    table = capsys.readouterr().out
    assert [table.count(character) for character in "2yz"] == [30, 90, 90]
    assert max(map(len, table.splitlines())) == 60
    assert table.startswith("Record") and " \n" not in table


def test_a_terminal_that_cannot_show_a_character_gets_it_spelt_out(monkeypatch):
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    print_table([Row("PO-0-1", "-", "Zoë", "")])
    terminal.seek(0)
    assert "Zo\\xeb" in terminal.read()


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param(
            run_body(group("a"), group("b")),
            run_body(group("c", severity="smell"), group("d")),
            ["new violation: d", "new smell: c", "gone violation: a", "gone violation: b"],
            id="violations before smells",
        ),
        pytest.param(
            run_body(group("a", held=True)),
            run_body(group("a")),
            ["no longer held violation: a"],
            id="no longer held",
        ),
        pytest.param(
            run_body(group("a", title=""), group("b", title="", oracle="")),
            run_body(group("c"), group("d")),
            ["new violation: c", "new violation: d", "gone violation: crash", "gone violation: b"],
            id="no title",
        ),
        pytest.param({"log": "x" * 99 + "a"}, {"log": "x" * 99 + "b"}, ["log changed"], id="a long value"),
        pytest.param({"who": []}, {"who": ["Zoë"]}, ['who [] → ["Zoë"]'], id="an accent"),
    ],
)
def test_a_change_is_put_in_words_that_tell_it_apart(before, after, expected):
    assert changes(before, after) == expected


def test_a_run_may_follow_a_body_of_another_shape():
    assert changes({}, run_body())[0] == "target added: gsd"


def test_a_list_is_not_cut_to_save_a_single_line():
    assert headline(dict.fromkeys("abcdef", 1)).endswith("\nf: 1")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        pytest.param({"phase": 1, "status": "done"}, "status: done\nphase: 1", id="a status"),
        pytest.param({"verdict": "passed", "groups": []}, "verdict: passed\ngroups: []", id="no totals"),
        pytest.param({"totals": {}, "groups": []}, "totals: {}\ngroups: []", id="no verdict"),
        pytest.param({}, "(empty)", id="empty"),
    ],
)
def test_a_body_that_is_no_run_is_listed_with_its_outcome_first(body, expected):
    assert headline(body) == expected


@pytest.mark.parametrize(
    ("suite", "label"),
    [
        pytest.param({"source": "git", "sha": "a" * 40, "dirty": True}, "aaaaaaa+dirty", id="dirty"),
        pytest.param({"source": "unknown"}, "unknown", id="unknown"),
    ],
)
def test_a_suite_that_cannot_be_checked_out_again_says_so(suite, label):
    assert suite_label(suite) == label
