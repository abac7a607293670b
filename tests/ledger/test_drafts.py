"""What a record's text becomes, and what cannot become a record."""

import pytest

from ledger.places import run_body
from loopwalk.errors import InputError
from loopwalk.ledger import Draft, stamped_draft
from loopwalk.ledger.draft import MAX_NAME, MAX_SUMMARY
from loopwalk.stamp import Stamp


def composed(summary="", body=None, limit=65_536):
    return Draft("k", {}, summary, body or {}).compose(None, None, limit)


def prose(summary):
    """The lines of the text fence, after the title."""
    return composed(summary).partition("\n\n```json")[0].split("\n")[3:-1]


def test_no_line_of_a_summary_starts_a_command_or_a_fence():
    assert prose("/close\r\n`code` \n  indented") == [" /close", " `code`", "  indented"]


def test_a_long_summary_is_cut_and_the_cut_is_marked():
    [line] = prose("x" * 2 * MAX_SUMMARY)
    assert line.endswith("x…") and len(line) < MAX_SUMMARY


def test_a_body_keeps_its_accents_and_is_squeezed_only_to_fit():
    body = {"who": ["Zoë", "Ash"]}
    roomy = composed(body=body)
    assert '"who": [\n    "Zoë",' in composed(body=body, limit=len(roomy))
    assert '{"who":["Zoë","Ash"]}' in composed(body=body, limit=len(roomy) - 1)


def test_a_name_may_be_as_long_as_the_advice_says():
    name = "x" * MAX_NAME
    assert Draft(name, {name: name}, "", {}).kind == name


def test_a_kind_with_no_initials_still_gets_an_id(cli, folder):
    assert cli.posted(folder, {}, kind="-")["id"] == "R-0-1"


def test_a_run_with_no_summary_is_summed_up_by_its_engine_and_counts():
    body = run_body(totals={"violations": 1, "smells": 2, "held": 3})
    draft = stamped_draft("k", "qa", "", body, Stamp("unknown"))
    assert draft.summary == "gsd 1.8.0 passed\n1 violation, 2 smells, 3 held"


def test_a_suite_may_be_given_by_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("loopwalk.ledger.draft.stamp", lambda suite: Stamp("release", version=suite.name))
    draft = stamped_draft("k", "qa", "", {}, tmp_path / "2.0")
    assert draft.body["suite"] == {"source": "release", "version": "2.0"}


def test_a_body_that_is_no_json_is_refused_with_the_reason():
    with pytest.raises(InputError, match=r"cannot be written as JSON: .* set"):
        stamped_draft("k", "qa", "", {"tags": {"a"}}, Stamp("unknown"))
