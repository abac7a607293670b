"""Retries, the digest chain, and posts that go wrong halfway."""

import re

import pytest

from ledger.doubles import HANG_UP
from ledger.places import header, unsealed
from loopwalk import ledger
from loopwalk.errors import InputError
from loopwalk.ledger.record import digest_of
from loopwalk.stamp import Stamp

BROKEN = (500, {"message": "boom"}, {})


@pytest.mark.parametrize(
    ("key", "first", "second", "records"),
    [
        pytest.param("when", "2026-03-01T10:00:00Z", "2026-03-01 10:05:00+01:00", 1, id="a timestamp"),
        pytest.param("seconds", 1.5, 2, 1, id="seconds"),
        pytest.param("duration_ms", 10, 20, 1, id="milliseconds"),
        pytest.param("elapsed", "3s", "4s", 1, id="a duration as text"),
        pytest.param("finishedAt", 1_772_000_000, 1_772_000_009, 1, id="an epoch time"),
        pytest.param("steps", [{"seconds": 1}], [{"seconds": 2}], 1, id="a nested time"),
        pytest.param("timeout_seconds", 30, 60, 2, id="a timeout is no time"),
        pytest.param("failed_at", 3, 4, 2, id="a small number is no time"),
        pytest.param("finished", 11, 12, 2, id="a count of finished"),
        pytest.param("time", True, False, 2, id="a boolean is no time"),
        pytest.param("due", "2026-03-01", "2026-03-02", 2, id="a date is no time"),
        pytest.param("inner", {"suite": "a"}, {"suite": "b"}, 2, id="an inner suite is no stamp"),
    ],
)
def test_only_times_are_ignored_in_a_retry(cli, folder, key, first, second, records):
    cli.posted(folder, {key: first})
    assert cli.posted(folder, {key: second})["ordinal"] == records


def test_the_same_body_from_another_skill_is_news(cli, folder):
    assert [cli.posted(folder, {}, skill=skill)["ordinal"] for skill in ("a", "a", "b")] == [1, 1, 2]


def test_the_python_api_posts_and_filters(folder):
    warnings = []
    folder.add(f" {header(1)}")
    arguments = (folder.address, "qa-report", "run", "All well", {"n": 1}, Stamp("unknown"), warnings.append)
    first, again = ledger.post(*arguments), ledger.post(*arguments)
    assert (first.new, again.new, again.record) == (True, False, first.record)
    assert first.record.body == {"n": 1, "suite": {"source": "unknown"}}
    assert "\nAll well\n" in folder.texts()[2]
    assert ledger.read(folder.address, where={"skill": "run"}, warn=warnings.append) == [first.record]
    assert ledger.read(folder.address, warn=warnings.append) == [first.record]
    assert len(warnings) == 4


def test_a_record_that_was_sealed_again_breaks_the_chain(cli, folder):
    cli.posted(folder, {"n": 1}), cli.posted(folder, {"n": 2})
    text = folder.texts()[1].replace('"n": 1', '"n": 7')
    folder.edit(1, re.sub(r"digest=\w+", f"digest={digest_of(text)}", text))
    read = cli.read(folder)
    assert read.code == 1
    assert "PO-0-1 (comment 1) is not the record that PO-0-2 (comment 2) was chained to" in read.err


def test_removing_the_digest_does_not_hide_an_edit(cli, folder):
    cli.posted(folder, {"n": 1}), cli.posted(folder, {"n": 2})
    folder.edit(2, re.sub(r" digest=\w+", "", folder.texts()[2]))
    read = cli.read(folder)
    assert read.code == 1
    assert "PO-0-2 (comment 2) is chained, but its digest was removed" in read.err


def test_renumbering_does_not_hide_a_deleted_first_record(cli, folder):
    cli.posted(folder, {"n": 1}), cli.posted(folder, {"n": 2})
    folder.delete(1)
    text = folder.texts()[2].replace("PO-0-2", "PO-0-1")
    folder.edit(2, re.sub(r"digest=\w+", f"digest={digest_of(text)}", text))
    assert "PO-0-1 (comment 2) is first, yet it is chained" in cli.read(folder).err


def test_a_gap_in_one_kind_leaves_the_others_readable(cli, folder):
    folder.add(unsealed(2)), folder.add(unsealed(1, kind="qa-report"))
    assert cli.ordinals(folder, "--kind", "qa-report") == [1]
    assert cli.read(folder).err.startswith("loopwalk: runs: the ledger is damaged, so it cannot be read.\n")


def test_a_filter_does_not_hide_damage(cli, folder):
    folder.add(unsealed(1, skill="other")), folder.add(unsealed(1, skill="other")), folder.add(unsealed(2))
    assert cli.read(folder, "--skill", "qa", "--latest").code == 1


def test_every_error_is_reported_up_to_a_limit(cli, folder):
    for _ in range(23):
        folder.add(unsealed(1))
    report = cli.read(folder).err
    assert (report.count("duplicate:"), report.count("as PO-57-1 (comment 1)")) == (20, 20)
    assert report.endswith("... and 2 more.\n")


def test_an_unparsed_record_stops_only_what_needs_its_kind(cli, folder):
    folder.add(header(1, kind="other"))
    for read in (cli.read(folder), cli.read(folder, "--kind", "other")):
        assert read.err.startswith(
            "loopwalk: runs: the ledger is damaged, so it cannot be read.\n  comment 1"
        )
    post = cli.post(folder, {}, kind="other")
    assert post.err.startswith("loopwalk: runs: the ledger is damaged, so nothing was posted.\n  comment 1")
    for outcome in (cli.post(folder, {}), cli.read(folder, "--kind", "phase-outcome")):
        assert outcome.code == 0 and "PO-0-1" in outcome.out
        assert outcome.err.count("a record of another kind is damaged: comment 1 claims other:v1") == 1


UNNUMBERED = '<!-- decision-resolution:v1 ref=D-1 -->\n```json\n{"decision": "drop"}\n```'


def test_a_record_with_no_id_is_read_in_its_place_and_takes_no_ordinal(cli, folder):
    for _ in range(2):
        folder.add(UNNUMBERED)
        cli.posted(folder, {"decision": "hold"}, kind="decision-resolution")
    cli.posted(folder, {})
    assert [record["id"] for record in cli.records(folder)] == [None, "DR-0-1", None, "DR-0-2", "PO-0-1"]
    assert cli.ordinals(folder, "--attr", "ref=D-1") == [None, None]
    assert cli("read", folder.address).out.count("decision-resolution") == 2


def test_a_record_with_no_id_is_still_checked_for_edits(cli, github):
    github.touch(comment := github.add(UNNUMBERED))
    read = cli.read(github)
    assert read.code == 1 and f"edited: decision-resolution (comment {comment})" in read.err


def test_a_sealed_record_that_lost_its_id_is_damage(cli, folder):
    cli.posted(folder, {}, kind="decision-resolution")
    folder.edit(1, folder.texts()[1].replace(" id=DR-0-1", ""))
    post = cli.post(folder, {}, kind="decision-resolution")
    assert post.code == 1 and "its attribute id is missing" in post.err


def test_a_record_that_could_not_be_read_back_is_not_sent(cli, folder):
    folder.add(unsealed("9" * 18))
    outcome = cli.post(folder, {})
    assert (outcome.code, len(folder.texts())) == (2, 1)
    assert "nothing was posted, as it could not be read back:\ncomment to be posted claims" in outcome.err


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(HANG_UP, id="hung up"),
        pytest.param(BROKEN, id="a server error"),
        pytest.param((202, {}, {}), id="accepted with no id"),
        pytest.param((200, [], {}), id="a list"),
        pytest.param((201, {"id": "x"}, {}), id="an id that is text"),
    ],
)
def test_a_post_that_is_never_confirmed_is_tried_three_times(cli, github, answer):
    github.script["POST"] = [answer] * 9
    outcome = cli.post(github, {})
    assert [request.method for request in github.requests] == ["GET", "POST"] * 3 + ["GET"]
    assert outcome.code == 3
    assert outcome.err.startswith(f"loopwalk: {github.origin}/acme/tool/issues/57: ")
    assert "not listed after 3 attempts" in outcome.err


def test_a_post_that_arrives_on_its_last_attempt_succeeds(cli, github):
    github.script["POST"] = [BROKEN, BROKEN, lambda request: (github.serve(request), BROKEN)[1]]
    assert cli.posted(github, {})["comment_id"] in github.texts()


def test_an_outcome_that_cannot_be_looked_up_is_called_unknown(cli, github):
    github.script["POST"] = [lambda request: (github.serve(request), github.spoil(), HANG_UP)[2]]
    outcome = cli.post(github, {})
    assert outcome.code == 3
    assert re.search("no answer to the post.*\nThe outcome is unknown: .*boom.*\nPost it again", outcome.err)
    github.script["GET"].clear()
    assert cli.post(github, {}).out.startswith("Nothing posted")


def test_a_failed_first_listing_sends_nothing(cli, github):
    github.spoil()
    assert "unknown" not in cli.post(github, {}).err
    assert github.sent("POST") == []


def test_a_failed_check_for_collisions_does_not_fail_the_post(cli, github):
    github.script["POST"] = [lambda request: (github.spoil(), github.serve(request))[1]]
    outcome = cli.post(github, {})
    assert outcome.code == 0
    assert "was posted, but the check for a collision failed" in outcome.err


def test_a_listing_that_lags_behind_the_post_is_no_collision(cli, github):
    github.script["GET"] = [(200, [], {})] * 2
    assert cli.post(github, {})[::2] == (0, "")


def test_an_attempt_that_arrives_late_needs_no_new_post(cli, github):
    def both_arrive(request):
        github.serve(github.sent("POST")[0])
        return github.serve(request)

    github.script["POST"] = [HANG_UP, both_arrive]
    outcome = cli.post(github, {})
    assert outcome.err.startswith(f"loopwalk: {github.origin}/acme/tool/issues/57: collision")
    assert outcome.err.endswith(f"delete comment {max(github.texts())}.\n")


def test_a_retry_on_a_forge_only_lists_once(cli, github):
    cli.posted(github, {})
    github.requests.clear()
    cli.posted(github, {})
    assert [request.method for request in github.requests] == ["GET"]


def test_a_near_miss_that_arrives_during_a_post_is_named(cli, github):
    github.script["POST"] = [lambda request: (github.add("see own:v1"), github.serve(request))[1]]
    github.script["GET"] = [github.serve, lambda _: (200, list(github.comments.values())[:1], {})]
    assert "is a near miss" in cli.post(github, {}, kind="own").err


def test_a_filter_may_name_every_attribute(cli, folder):
    folder.add(unsealed(1))
    assert cli.ordinals(folder, "--skill", "qa", "--attr", "id=PO-57-1") == [1]


def test_a_read_only_folder_is_read_but_refused_for_a_post(folder, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # modes do not stop root
    assert ledger.read(folder.address, warn=pytest.fail) == []
    with pytest.raises(InputError, match="cannot write here"):
        ledger.post(folder.address, "k", "qa", "", {}, None, pytest.fail)


def test_a_digest_leaves_out_only_itself_crs_and_trailing_whitespace():
    assert digest_of("a digest=1 b\r\nc\r\n ") == digest_of("a b\nc")
    assert digest_of("a\nb digest=1\nc") != digest_of("a\nb digest=2\nc")
    assert digest_of("a\n\udce9") != digest_of("a\n\udce8")  # bytes of a file that is not UTF-8


def test_each_kind_of_damage_comes_with_its_repair(cli, github):
    sealed = cli.posted(github, {"n": 1})["comment_id"]
    github.edit(sealed, github.texts()[sealed] + "PS")
    github.touch(github.add(unsealed(3)))
    assert [line.rpartition(". ")[2] for line in cli.read(github).err.splitlines()[1:]] == [
        "Records are immutable: restore its text from the comment's history, "
        "and post corrections as new records.",
        "If its text is right, add the same text as a new comment and delete this one.",
        "Add the exact text of what was deleted as a new comment, or start a new ledger.",
    ]
