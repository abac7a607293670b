"""Finding the token that belongs to an issue's host, and to no other."""

import os
import re
from pathlib import Path
from tempfile import gettempdir

import attrs

from loopwalk.errors import HarnessError, InputError
from loopwalk.ledger.address import GITLAB_HOSTS, Issue, host_of, is_github_cloud
from loopwalk.process import run_helper

_CLIENT_SECONDS = 10
_NO_HOST = "none.invalid"  # only looked up in a client's settings
_GITHUB = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_GITLAB = ("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN")
_GITEA = ("GITEA_TOKEN", "FORGEJO_TOKEN", "GITEA_SERVER_TOKEN")
# For each forge: its token variables, those that tie them to one host, and its client.
_SOURCES = {
    "github": (_ENTERPRISE, ("GH_HOST",), "gh"),
    "gitlab": (_GITLAB, GITLAB_HOSTS, "glab"),
    "gitea": (_GITEA, ("GITEA_SERVER_URL", "FORGEJO_SERVER_URL"), "tea"),
}
_QUIET_CLIENTS = {
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GLAB_CHECK_UPDATE": "false",
    "GLAB_SEND_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
}


@attrs.frozen
class Token:
    secret: str = attrs.field(repr=False)
    source: str


def find_token(issue: Issue) -> Token | None:
    for name in _variables(issue):
        if secret := os.environ.get(name, "").strip():
            # An HTTP library would quote a bad header value in its error.
            if not _fits_a_header(secret):
                raise InputError(f"{name} holds spaces or characters that no token has. Set it again.")
            return Token(secret, name)
    secret = _stored(issue)
    return Token(secret, _SOURCES[issue.forge][2]) if _fits_a_header(secret) else None


def token_advice(issue: Issue) -> str:
    _, ties, client = _SOURCES[issue.forge]
    if names := _variables(issue):
        return f"Set {names[0]}, or log in with {client}."
    return (
        f"{_tie(issue)} names another host, so no token variable was used. "
        f"Set {ties[0]} to {host_of(issue.url)} if the token is for it, or log in with {client}."
    )


def _tie(issue: Issue) -> str:
    """The first that is set counts."""
    ties = _SOURCES[issue.forge][1]
    return next(filter(os.environ.get, ties), ties[0])


def _variables(issue: Issue) -> tuple[str, ...]:
    host = host_of(issue.url)
    if issue.forge == "github" and is_github_cloud(host):
        # In a workflow on an Enterprise Server, GITHUB_TOKEN is that server's.
        return _GITHUB if host_of(os.environ.get("GITHUB_SERVER_URL") or host) == host else _GITHUB[:1]
    found = _SOURCES[issue.forge][0] if host_of(os.environ.get(_tie(issue)) or host) == host else ()
    in_its_workflow = issue.forge != "gitlab" and host_of(os.environ.get("GITHUB_SERVER_URL", "")) == host
    return (*found, "GITHUB_TOKEN") if in_its_workflow else found


def _stored(issue: Issue) -> str:
    """What the forge's own client has saved for this host."""
    host = host_of(issue.url)
    try:
        if issue.forge == "github":
            return _ask("gh", "auth", "token", "--hostname", host)
        if issue.forge == "gitlab":
            return _stored_by_glab(host)
        question = f"protocol={issue.url.partition(':')[0]}\nhost={host}\n\n"
        lines = _ask("tea", "login", "helper", "get", stdin=question).splitlines()
    except HarnessError:  # not installed, or stuck
        return ""
    answer = dict(line.partition("=")[::2] for line in lines)
    return answer.get("password", "") if answer.get("host") == host else ""


def _stored_by_glab(host: str) -> str:
    """For a host that it has no token for, glab gives its global one, which is for its default host."""
    get = ("glab", "config", "get")
    secret = _ask(*get, "token", "--host", host)
    if not secret or secret != _ask(*get, "token", "--host", _NO_HOST):
        return secret
    return secret if host_of(_ask(*get, "host") or "gitlab.com") == host else ""


def _ask(*argv: str, stdin: str = "") -> str:
    """Empty if the client refuses. Raises HarnessError."""
    # The clients hand back a token variable whichever host they are asked about.
    withheld = {*_GITHUB, *_ENTERPRISE, *_GITLAB, *_GITEA}
    env = {name: value for name, value in os.environ.items() if name not in withheld} | _QUIET_CLIENTS
    output = run_helper(argv, cwd=Path(gettempdir()), env=env, stdin=stdin.encode(), timeout=_CLIENT_SECONDS)
    return "" if output.code else output.text


def _fits_a_header(secret: str) -> bool:
    return bool(re.fullmatch("[!-~]+", secret))
