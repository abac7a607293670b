"""The table, and what it says has changed."""

import pytest

from ledger.places import group, run_body, unsealed
from loopwalk.ledger.describe import changes, headline


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param(
            run_body(), run_body(seconds=9, suite={"source": "unknown"}), [], id="only times and stamp"
        ),
        pytest.param(
            run_body(),
            run_body(group("a")),
            ["verdict passed → failed", "new violation: a", "violations 0 → 1"],
            id="a new violation",
        ),
        pytest.param(
            run_body(group("a")),
            run_body(group("b")),
            ["new violation: b", "gone violation: a"],
            id="another violation",
        ),
        pytest.param(
            run_body(group("a")), run_body(group("a", held=True)), ["now held violation: a"], id="now held"
        ),
        pytest.param(
            run_body(group("a")), run_body(group("a", severity="smell")), ["now a smell: a"], id="now a smell"
        ),
        pytest.param(
            run_body(group("a")),
            run_body(verdict="inconclusive"),
            ["verdict failed → inconclusive", "not seen violation: a", "violations 1 → 0"],
            id="an inconclusive run",
        ),
        pytest.param(
            {"a": {"b": 1}, "c": 1},
            {"a": {"b": True}, "d": []},
            ["a.b 1 → true", "d added: []", "c removed"],
            id="plain fields",
        ),
        pytest.param(
            {},
            dict.fromkeys("abcdefg", 1),
            [*(f"{key} added: 1" for key in "abcde"), "and 2 more"],
            id="many fields",
        ),
    ],
)
def test_changes_between_bodies(before, after, expected):
    assert changes(before, after) == expected


def test_a_body_that_only_resembles_a_run_is_still_described():
    odd = {"verdict": None, "totals": {"violations": "many"}, "groups": [1, {}]}
    assert headline(odd) == "null"
    assert "gone finding: null" in changes(odd, run_body())


def test_a_run_is_compared_with_the_last_of_its_own_target(cli, folder):
    for body in (run_body(), run_body(target="other"), run_body(group("[red]Lost[/] text"))):
        cli.posted(folder, body, kind="qa-report")
    assert cli("read", "runs").out.count("(first)") == 2
    latest = cli("read", "runs", "--latest").out
    assert ("QR-0-3" in latest, "QR-0-1" in latest) == (True, False)
    assert "new violation: [red]Lost[/] text" in latest


def test_a_long_history_has_one_heading_and_every_row(cli, folder):
    for ordinal in range(1, 203):
        folder.add(unsealed(ordinal))
    table = cli("read", "runs").out
    assert (table.count("Changed"), table.count("PO-57-")) == (1, 202)
    assert "old 201 → 202" in table
