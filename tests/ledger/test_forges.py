"""Paging, order, redirects, rate limits and refusals."""

import socket
import time
from contextlib import closing
from email.utils import formatdate
from pathlib import Path

import pytest

from ledger.doubles import HANG_UP, TOKEN, Server
from ledger.gitea import GiteaIssue
from ledger.places import unsealed


@pytest.fixture
def elsewhere():
    with closing(Server()) as server:
        yield server


def test_every_page_is_read_in_order(cli, double):
    for number in range(1, 251):
        double.add(unsealed(number))
    assert cli.ordinals(double) == list(range(1, 251))
    assert len(double.requests) == 3


def test_comments_are_sorted_by_id_and_counted_once(cli, github):
    github.add(unsealed(1)), github.add(unsealed(1, kind="qa-report"))
    first, second = github.comments.values()
    github.script["GET"] = [(200, [second, first, second], {})]
    assert [record["comment_id"] for record in cli.records(github)] == [first["id"], second["id"]]


def test_github_gets_its_headers_and_may_leave_out_a_body(cli, github):
    del github.comments[github.add("gone")]["body"]
    assert cli.records(github) == []
    assert github.requests[0].headers["accept"] == "application/vnd.github+json"
    assert "x-github-api-version" in github.requests[0].headers


def test_gitlab_system_notes_and_empty_pages_are_passed_over(cli, gitlab):
    gitlab.add(unsealed(9), system=True)
    for _ in range(120):
        gitlab.add("hidden", internal=True)
    gitlab.add(unsealed(1))
    assert cli.ordinals(gitlab) == [1]


def test_gitlab_pages_are_followed_without_a_link_header(cli, gitlab):
    gitlab.script["GET"] = [(200, [], {"x-next-page": 2})]
    assert cli.records(gitlab) == []
    assert gitlab.requests[1].query == {**gitlab.requests[0].query, "page": "2"}


def test_the_gitlab_double_does_run_a_bare_quick_action(gitlab):
    assert gitlab.texts() == {}
    comment = gitlab.add("Hi\r\n/close\n```\n/lock\n```  \n")
    assert (gitlab.texts()[comment], gitlab.executed) == ("Hi\n```\n/lock\n```", ["/close"])


def test_a_failure_on_a_later_page_fails_the_scan(cli, double):
    for _ in range(101):
        double.add("chat")
    double.script["GET"] = [double.serve, (500, b"", {})]
    assert (cli.post(double, {}).code, double.sent("POST")) == (3, [])


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(b"<html>Sign in</html>", id="a sign-in page"),
        pytest.param({"a": 1}, id="an object"),
        pytest.param([1], id="a list of numbers"),
        pytest.param([{"body": "x"}], id="a comment with no id"),
        pytest.param([{"id": 1, "body": 2}], id="a body that is no text"),
    ],
)
def test_an_answer_that_is_no_listing_fails_the_scan(cli, github, page):
    github.script["GET"] = [(200, page, {})]
    outcome = cli.read(github)
    assert outcome.code == 3
    assert "the answer is not a list of comments" in outcome.err


def test_a_listing_shorter_than_its_count_is_asked_for_again_then_refused(cli, github):
    short = (200, [], {"X-Total-Count": 1})
    github.script["GET"] = [short]
    assert cli.records(github) == []
    github.script["GET"] = [short] * 3
    assert "listed only 0 of 1 comments" in cli.read(github).err


def test_pages_and_redirects_that_loop_are_refused(cli, github):
    github.script["GET"] = [(200, [], {"Link": f'<{github.path}>; rel="next"'})] * 2
    assert "the pages of comments loop" in cli.read(github).err
    github.script["GET"] = [(302, b"", {"Location": github.path})] * 6
    assert "more than 5 redirects" in cli.read(github).err


def test_a_read_follows_a_redirect_on_the_same_origin(cli, double):
    double.add(unsealed(1))
    double.script["GET"] = [(301, b"", {"Location": double.path})]
    assert cli.ordinals(double) == [1]


@pytest.mark.parametrize(
    ("status", "name", "value"), [(302, "Location", "{}"), (200, "Link", '<{}>; rel="next"')]
)
def test_another_origin_is_never_contacted(cli, double, elsewhere, status, name, value):
    double.script["GET"] = [(status, [], {name: value.format(elsewhere.origin)})]
    outcome = cli.read(double)
    assert (outcome.code, elsewhere.requests) == (3, [])
    assert f"another origin, {elsewhere.origin}" in outcome.err


@pytest.mark.parametrize("status", [301, 307, 405])
def test_a_write_follows_no_redirect(cli, double, status):
    double.script["POST"] = [(status, b"", {"Location": double.path})]
    outcome = cli.post(double, {})
    assert (outcome.code, len(double.requests)) == (3, 2)
    assert "has moved or was renamed" in outcome.err


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        pytest.param((429, {}, {"Retry-After": 7}), 7, id="Retry-After in seconds"),
        pytest.param(
            (403, {}, {"Retry-After": 7, "x-ratelimit-remaining": 0, "x-ratelimit-reset": 1}),
            7,
            id="Retry-After before the reset",
        ),
        pytest.param(
            (429, {}, {"Retry-After": formatdate(2_000_000_020, usegmt=True)}), 20, id="Retry-After as a date"
        ),
        pytest.param(
            (403, {}, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 2_000_000_030}),
            30,
            id="the reset time",
        ),
        pytest.param((403, {"message": "You hit a secondary rate limit"}, {}), 60, id="a secondary limit"),
        pytest.param((429, b"Retry later", {}), 60, id="no hint"),
    ],
)
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_rate_limit_is_waited_out(cli, github, pauses, monkeypatch, method, answer, seconds):
    monkeypatch.setattr(time, "time", lambda: 2_000_000_000)
    github.script[method] = [answer]
    outcome = cli.post(github, {})
    assert (outcome.code, pauses, len(github.texts())) == (0, [seconds], 1)
    assert f"rate limited; waiting {seconds} s" in outcome.err


def test_the_ordinal_is_picked_again_after_a_wait(cli, gitlab):
    gitlab.script["POST"] = [lambda _: (gitlab.add(unsealed(1)), (429, {}, {}))[1]]
    assert cli.posted(gitlab, {})["ordinal"] == 2


def test_waits_add_up_to_no_more_than_max_wait(cli, github, pauses):
    Path("loopwalk.toml").write_text("[ledger]\nmax_wait = 100\n")
    github.script["GET"] = [(429, {}, {})] * 9
    outcome = cli.read(github)
    assert (outcome.code, pauses) == (3, [60])
    assert "raise max_wait" in outcome.err


def test_a_read_outlasts_two_hiccups_but_not_three(cli, github):
    github.script["GET"] = [HANG_UP, (502, b"", {})]
    assert cli.records(github) == []
    github.script["GET"] = [(503, b"", {})] * 3
    assert "HTTP 503" in cli.read(github).err


@pytest.mark.parametrize(("status", "advice"), [(403, "may be locked"), (410, "deleted"), (422, "HTTP 422")])
def test_a_refused_post_is_not_repeated_and_does_not_echo_the_token(cli, github, status, advice):
    github.script["POST"] = [(status, {"message": f"no, {TOKEN}"}, {})]
    outcome = cli.post(github, {})
    assert (outcome.code, len(github.sent("POST"))) == (3, 1)
    assert advice in outcome.err
    assert "(no, [token])" in outcome.err


def test_github_gets_compact_json_before_a_refusal_for_size(cli, github):
    assert cli.posted(github, {"list": [1] * 20_000})["body"]["list"] == [1] * 20_000
    assert "limit is 65,536" in cli.post(github, {"list": [1] * 40_000}).err


def test_a_server_that_is_down_is_an_error(cli, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", TOKEN)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = cli.read(f"http://127.0.0.1:{deaf.getsockname()[1]}/ann/r/issues/1")
    assert (outcome.code, outcome.out) == (3, "")
    assert "cannot list comments" in outcome.err


@pytest.mark.qa
@pytest.mark.xdist_group("gitea")
class TestRealGitea:
    def test_a_missing_issue_is_called_missing(self, cli, gitea):
        assert "There is no such issue" in cli.read(gitea.address + "999").err

    def test_a_renamed_repository_is_read_but_not_posted_to(self, cli, gitea, gitea_api):
        gitea_api.post("/user/repos", json={"name": "before"}).raise_for_status()
        issue = GiteaIssue(gitea_api, "before")
        cli.posted(issue, {"n": 1})
        gitea_api.patch("/repos/ann/before", json={"name": "after"}).raise_for_status()
        assert "has moved or was renamed" in cli.post(issue, {"n": 2}).err
        assert cli.ordinals(issue) == [1]

    def test_an_archived_repository_is_called_archived(self, cli, gitea, gitea_api):
        gitea_api.post("/user/repos", json={"name": "shelved"}).raise_for_status()
        issue = GiteaIssue(gitea_api, "shelved")
        gitea_api.patch("/repos/ann/shelved", json={"archived": True}).raise_for_status()
        assert "The project is archived" in cli.post(issue, {}).err
