"""A ledger on an issue of GitHub, GitLab, Gitea or Forgejo."""

from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from typing import Any

import attrs
import httpx

from loopwalk.errors import HarnessError
from loopwalk.ledger.adapters.rest import Rest, json_of
from loopwalk.ledger.adapters.tokens import find_token, token_advice
from loopwalk.ledger.address import Issue
from loopwalk.ledger.comment import Comment
from loopwalk.text import Warn

MAX_PAGES = 1000
_LISTINGS = 3


@attrs.frozen
class _Dialect:
    collection: str
    query: str
    max_characters: int
    headers: dict[str, str] = attrs.field(factory=dict)


_DIALECTS = {
    "github": _Dialect(
        "comments",
        "?per_page=100",
        65_536,
        {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
    ),
    # Oldest first, so that a note added during the listing does not shift the pages.
    "gitlab": _Dialect("notes", "?per_page=100&order_by=created_at&sort=asc", 1_000_000),
    "gitea": _Dialect("comments", "", 1_000_000),
}


class IssueComments:
    excludes_writers = False

    def __init__(self, issue: Issue, max_wait: float, warn: Warn) -> None:
        self._issue = issue
        self._dialect = _DIALECTS[issue.forge]
        self._url = f"{issue.api}/{self._dialect.collection}"
        self._token = find_token(issue)
        self._rest = Rest(issue.api, issue.url, self._dialect.headers, self._token, max_wait, warn)
        self.max_characters = self._dialect.max_characters

    def close(self) -> None:
        self._rest.close()

    def writing(self) -> AbstractContextManager[None]:
        return nullcontext()

    def comments(self) -> list[Comment]:
        try:
            by_id = {int(item["id"]): _comment(item) for item in self._items() if not item.get("system")}
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            raise self._not_a_listing() from None
        return [by_id[number] for number in sorted(by_id)]

    def add(self, text: str) -> int:
        response = self._rest.post(self._url, {"body": text})
        created = json_of(response)
        if response.status_code == 201 and isinstance(created, dict) and type(created.get("id")) is int:
            return int(created["id"])
        if response.is_success or response.is_server_error or response.status_code == 408:
            raise self._rest.unconfirmed(f"the post was not confirmed: {self._rest.answer(response)}.")
        raise self._refusal("nothing was posted", response)

    def _items(self) -> list[Any]:
        # A comment that is added during a listing can be counted without being listed.
        for _ in range(_LISTINGS):
            items, stated = self._listing()
            if len(items) >= stated:
                return items
        raise self._rest.failure(f"the server listed only {len(items):,} of {stated:,} comments.")

    def _listing(self) -> tuple[list[Any], int]:
        """Every page's items, and the number that Gitea says there are."""
        url: str | None = self._url + self._dialect.query
        visited: set[str] = set()
        items: list[Any] = []
        while url:
            if url in visited or len(visited) == MAX_PAGES:
                raise self._rest.failure(f"the pages of comments loop, or number more than {MAX_PAGES:,}.")
            visited.add(url)
            response = self._rest.get(url)
            if response.status_code != 200:
                raise self._refusal("cannot list comments", self._explained(response))
            if not isinstance(page := json_of(response), list):
                raise self._not_a_listing()
            items += page
            url = self._next_page(response)
        return items, int(response.headers.get("x-total-count", 0))

    def _next_page(self, response: httpx.Response) -> str | None:
        """A page's length says nothing: GitLab hides notes after paging, and Gitea does not page."""
        if link := response.links.get("next"):
            return self._rest.within_origin(response, link["url"])
        if number := response.headers.get("x-next-page"):
            return str(response.url.copy_set_param("page", number))
        return None

    def _explained(self, response: httpx.Response) -> httpx.Response:
        """Gitea answers 500 for the comments of a missing issue, and 404 only for the issue itself."""
        if self._issue.forge == "gitea" and response.status_code == 500:
            issue = self._rest.get(self._issue.api)
            return issue if issue.status_code == 404 else response
        return response

    def _not_a_listing(self) -> HarnessError:
        return self._rest.failure(f"the answer is not a list of comments. {self._forge_advice()}")

    def _refusal(self, outcome: str, response: httpx.Response) -> HarnessError:
        access = (
            f"Check that the token from {self._token.source} is valid and covers this project's issues."
            if self._token
            else f"No token was found. {token_advice(self._issue)}"
        )
        moved = "The project has moved or was renamed. Give the issue's present URL."
        advice = {
            401: access,
            403: f"The issue may be locked. {access}",
            404: f"There is no such issue, or it is private. {access} {self._forge_advice()}",
            405: moved,
            410: "The issue was deleted, or the project has issues turned off.",
            423: "The project is archived.",
        }.get(response.status_code, moved if response.is_redirect else "")
        return self._rest.failure(f"{outcome}: {self._rest.answer(response)}. {advice}".strip())

    def _forge_advice(self) -> str:
        if self._issue.forge == "gitea":
            return "If this server is not Gitea or Forgejo, put github+ or gitlab+ before the URL."
        return ""


def _comment(item: dict[str, Any]) -> Comment:
    text = item.get("body") or ""
    if not isinstance(text, str):
        raise TypeError
    return Comment(int(item["id"]), text, _moment(item.get("created_at")), _moment(item.get("updated_at")))


def _moment(text: str | None) -> datetime | None:
    if not text:
        return None
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
