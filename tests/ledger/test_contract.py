"""The rules of a ledger, held on a folder, a real Gitea, and doubles of GitHub and GitLab."""

import httpx
import pytest

from ledger.places import header, run_body, unsealed
from loopwalk.stamp import Stamp

STAMP = {"source": "release", "version": "1.0"}


def fill(cli, place, count):
    return [cli.posted(place, {"n": number})["comment_id"] for number in range(1, count + 1)]


def test_an_empty_ledger_reads_as_empty_and_starts_at_one(cli, place):
    assert cli.read(place) == (0, "[]\n", "")
    posted = cli.posted(place, {"status": "done"})
    [comment] = place.texts()
    body = {"status": "done", "suite": STAMP}
    assert posted == {"id": f"PO-{place.issue}-1", "ordinal": 1, "comment_id": comment, "body": body}
    assert cli.records(place) == [posted]


def test_each_kind_counts_for_itself(cli, place):
    for number, kind in enumerate(["qa-report", "phase-outcome", "qa-report", "decision-resolution"]):
        cli.posted(place, {"n": number}, kind=kind)
    ids = [record["id"].replace(f"-{place.issue}-", " ") for record in cli.records(place)]
    assert ids == ["QR 1", "PO 1", "QR 2", "DR 1"]
    assert cli.ordinals(place, "--kind", "qa-report") == [1, 2]
    assert cli.ordinals(place, "--kind", "qa-report", "--latest") == [2]


def test_filters_match_whole_values(cli, place):
    cli.posted(place, {}, "--attr", "phase=1", skill="qa")
    cli.posted(place, {}, "--attr", "phase=12", skill="qa-deep")
    assert cli.ordinals(place, "--skill", "qa") == [1]
    assert cli.ordinals(place, "--attr", "phase=12") == [2]
    assert cli.ordinals(place, "--skill", "qa", "--attr", "phase=12") == []


def test_plain_comments_are_silent(cli, place):
    for text in ["Looks good.", f"See:\n{unsealed(7)}", f"\n{unsealed(7)}", "pushed app:v1"]:
        place.add(text)
    assert cli.post(place, {}).err == ""
    assert cli.read(place).err == ""
    assert cli.ordinals(place) == [1]


def test_a_first_line_may_end_in_cr(cli, place):
    place.add(unsealed(1).replace("\n", "\r\n"))
    assert cli.post(place, {}).err == ""
    assert cli.ordinals(place) == [1, 2]


def test_near_misses_are_left_out_and_named_once_on_every_read_and_post(cli, place):
    lines = [f" {header(5)}", f"{header(5)} thanks", f"> {header(5)}", "<!--phase-outcome:v1 id=PO-57-5-->"]
    strays = [place.add(unsealed(5).replace(header(5), line)) for line in lines]
    for outcome in (cli.post(place, {}), cli.read(place), cli.post(place, {})):
        assert outcome.code == 0
        assert [outcome.err.count(f"comment {stray} is a near miss") for stray in strays] == [1] * 4
    assert cli.ordinals(place) == [1]


def test_a_record_edited_into_a_near_miss_is_louder_than_a_quoted_one(cli, place):
    first, second = fill(cli, place, 2)
    quoted = place.add(f"> {place.texts()[first]}")
    place.edit(second, f"Note: {place.texts()[second]}")
    warnings = cli.read(place).err
    assert f"comment {second} is an EDITED near miss" in warnings
    assert f"comment {quoted} is a near miss" in warnings


def test_posting_continues_past_a_gap_that_reading_refuses(cli, place):
    place.add(unsealed(1))
    after = place.add(unsealed(4))
    posted = cli.post(place, {})
    assert (posted.code, f"PO-{place.issue or 57}-5" in posted.out) == (0, True)
    assert "reads will refuse this ledger: gap" in posted.err
    read = cli.read(place)
    assert (read.code, read.out) == (1, "")
    assert f"gap: PO-57-2 to PO-57-3 are missing before PO-57-4 (comment {after})" in read.err


def test_a_deleted_record_is_a_gap_until_its_text_is_added_again(cli, place):
    first, _ = fill(cli, place, 2)
    text = place.texts()[first]
    place.delete(first)
    assert f"gap: PO-{place.issue}-1 is missing" in cli.read(place).err
    place.add(text)
    assert cli.ordinals(place) == [1, 2]


def test_reading_refuses_a_duplicate_by_name(cli, place):
    first, second = place.add(unsealed(1)), place.add(unsealed(1, {"other": 1}))
    read = cli.read(place)
    assert (read.code, read.out) == (1, "")
    assert (
        f"duplicate: PO-57-1 (comment {second}) has the same ordinal as PO-57-1 (comment {first})" in read.err
    )
    assert cli.posted(place, {})["ordinal"] == 2
    place.delete(second)
    assert cli.ordinals(place) == [1, 2]


@pytest.mark.parametrize(
    ("text", "element"),
    [(f"{header(2)}\n```json\n{{oops\n```", "its body"), (unsealed("two"), "its attribute id=PO-57-two")],
    ids=["body", "attribute"],
)
def test_a_record_that_does_not_parse_stops_reader_and_writer(cli, place, text, element):
    broken = place.add(text)
    for outcome in (cli.read(place), cli.post(place, {})):
        assert (outcome.code, outcome.out) == (1, "")
        assert f"comment {broken} claims phase-outcome:v1, but {element}" in outcome.err
        assert "Delete the comment, or change its first line so that it claims no schema" in outcome.err
        assert "Do not edit it into a record" in outcome.err
    assert list(place.texts()) == [broken]
    place.edit(broken, f"Withdrawn.\n{text}")
    assert cli.posted(place, {})["ordinal"] == 1


def test_a_failed_scan_is_not_an_empty_ledger(cli, place):
    place.spoil()
    for outcome in (cli.read(place), cli.post(place, {})):
        assert (outcome.code, outcome.out) == (3, "")
        assert "cannot read" in outcome.err or "cannot list comments" in outcome.err


def test_an_edit_stops_a_read_until_it_is_undone(cli, place):
    [comment] = fill(cli, place, 1)
    text = place.texts()[comment]
    for old, new in [('"n": 1', '"n": 2'), ("n: 1", "n: 2"), ("skill=qa", "skill=me")]:
        place.edit(comment, text.replace(old, new))
        read = cli.read(place)
        assert (read.code, read.out) == (1, "")
        assert f"edited: PO-{place.issue}-1 (comment {comment}) no longer matches its digest" in read.err
    cli.posted(place, {"n": 2})
    place.edit(comment, text)
    assert cli.ordinals(place) == [1, 2]


def test_the_chain_shows_an_edit_to_an_older_record_without_a_digest(cli, place):
    old = place.add(unsealed(1))
    fill(cli, place, 1)
    place.edit(old, unsealed(1, {"old": "rewritten"}))
    read = cli.read(place)
    assert read.code == 1
    assert f"edited: PO-57-1 (comment {old}) is not the record that" in read.err


def test_a_retry_is_not_posted_whatever_its_stamp_and_times(cli, place, monkeypatch):
    first = cli.posted(place, run_body())
    monkeypatch.setattr("loopwalk.ledger.draft.harness_stamp", lambda: Stamp("unknown"))
    again = run_body(started="2026-03-02T11:00:00Z", seconds=9)
    assert cli.posted(place, again) == first
    assert cli.post(place, again).out.startswith("Nothing posted")
    assert len(place.texts()) == 1


def test_only_the_latest_record_makes_a_post_a_retry(cli, place):
    assert [cli.posted(place, {"ok": ok})["ordinal"] for ok in (True, False, True, 1)] == [1, 2, 3, 4]


def test_records_without_a_stamp_or_digest_read_silently(cli, place):
    comment = place.add(unsealed(1, {"later": "field"}).replace(" -->", " new=attribute -->"))
    assert cli.read(place).err == ""
    body = {"later": "field", "suite": None}
    assert cli.records(place) == [{"id": "PO-57-1", "ordinal": 1, "comment_id": comment, "body": body}]


def test_text_stays_text(cli, place):
    text = f'```\n/close\r\n```json\n{{}}\n````\n{header(9)}\n@all <b> \x1b[2J \0 \u202e é 🙂 \ud800 "  '
    cli.posted(place, {text: text}, "--summary", text)
    [record] = cli.records(place)
    assert record["body"] == {text: text, "suite": STAMP}
    assert getattr(place, "executed", []) == []
    shown = cli("read", place.address).out + "".join(place.texts().values())
    assert not set(shown) & set("\x1b\0\u202e\r")


def test_a_record_too_large_is_refused_before_it_is_sent(cli, place):
    outcome = cli.post(place, {"log": "x" * 1_000_000})
    assert (outcome.code, place.texts()) == (2, {})
    assert "this ledger's limit is" in outcome.err


def test_timestamps_judge_only_comments_without_a_digest(cli, forge):
    old, stray = forge.add(unsealed(1, kind="qa-report")), forge.add(f"{header(1)} oops")
    [sealed] = fill(cli, forge, 1)
    forge.touch(sealed)
    assert cli.ordinals(forge) == [1, 1]
    forge.edit(stray, f"{header(1)} fixed")
    forge.edit(old, unsealed(1, {"old": "rewritten"}, kind="qa-report"))
    read = cli.read(forge)
    assert read.code == 1
    assert f"edited: PO-57-1 (comment {old}) has no digest and was updated" in read.err
    assert f"comment {stray} is an EDITED near miss" in read.err


@pytest.mark.parametrize("arrives", [True, False])
def test_a_post_of_unknown_outcome_is_made_exactly_once(cli, forge, at_next_post, arrives):
    def lose_the_answer(send):
        if arrives:
            send().close()
        raise httpx.ReadTimeout("timed out")

    at_next_post(lose_the_answer)
    outcome = cli.post(forge, {})
    [comment] = forge.texts()
    assert (outcome.code, outcome.err) == (0, "")
    assert outcome.out.startswith(f"Posted PO-{forge.issue}-1 (comment {comment})")


def test_the_loser_of_a_collision_is_told_what_to_delete(cli, forge, at_next_post):
    at_next_post(lambda send: (forge.add(unsealed(1)), send())[1])
    outcome = cli.post(forge, {})
    rival, ours = forge.texts()
    assert (outcome.code, outcome.out) == (3, "")
    assert f"collision: PO-57-1 (comment {rival}) took that ordinal first" in outcome.err
    assert f"delete comment {ours} and post again" in outcome.err
    forge.delete(ours)
    assert cli.posted(forge, {})["ordinal"] == 2


def test_the_winner_of_a_collision_is_warned(cli, forge, at_next_post):
    at_next_post(lambda send: (send(), forge.add(unsealed(1)))[0])
    outcome = cli.post(forge, {})
    ours, rival = forge.texts()
    assert outcome.code == 0
    assert f"(comment {ours}) stands, but PO-57-1 (comment {rival}) duplicates it" in outcome.err


def test_a_refused_token_is_named_by_its_variable_only(cli, forge, monkeypatch):
    monkeypatch.setenv(forge.token_variable, "wrong-token")
    outcome = cli.post(forge, {})
    assert (outcome.code, forge.texts()) == (3, {})
    assert "HTTP 401" in outcome.err
    assert f"token from {forge.token_variable}" in outcome.err
    assert "wrong-token" not in outcome.err


def test_records_are_found_beyond_a_default_page(cli, place):
    for number in range(51):
        place.add(unsealed(number // 50 + 1) if number % 50 == 0 else "chat")
    assert cli.posted(place, {})["ordinal"] == 3
