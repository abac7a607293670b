import json
import os
import re
from contextlib import closing
from typing import NamedTuple

import httpx
import pytest
from click.testing import CliRunner

from ledger.doubles import TOKEN, GitHub, GitLab
from ledger.gitea import GiteaIssue, running_gitea
from ledger.places import FolderPlace
from loopwalk.cli.main import main
from loopwalk.stamp import Stamp

REAL_GITEA = pytest.param("gitea", marks=[pytest.mark.qa, pytest.mark.xdist_group("gitea")])


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


class Cli:
    """The real entry point, in this process."""

    def __call__(self, *arguments, stdin=None):
        with CliRunner().isolation(input=stdin) as (out, err, _), pytest.MonkeyPatch.context() as patch:
            patch.setattr("sys.argv", ["loopwalk", "ledger", *map(str, arguments)])
            with pytest.raises(SystemExit) as exited:
                main()
            print(end="", flush=True)
            return Outcome(exited.value.code, out.getvalue().decode(), err.getvalue().decode())

    def post(self, place, body, *more, kind="phase-outcome", skill="qa"):
        options = ["--kind", kind, "--skill", skill, "--body", "-", *more]
        return self("post", getattr(place, "address", place), *options, stdin=json.dumps(body))

    def posted(self, place, body, *more, **naming):
        outcome = self.post(place, body, "--json", *more, **naming)
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    def read(self, place, *more):
        return self("read", getattr(place, "address", place), "--json", *more)

    def records(self, place, *more):
        outcome = self.read(place, *more)
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    def ordinals(self, place, *more):
        return [record["ordinal"] for record in self.records(place, *more)]


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture(autouse=True)
def _own_world(tmp_path, monkeypatch):
    """No token, login or setting of whoever runs the tests, and a stamp that needs no git."""
    for name in filter(re.compile("GH_|GIT|GL_|GLAB_|FORGEJO_|OAUTH_|CI_SERVER").match, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("loopwalk.ledger.draft.harness_stamp", lambda: Stamp("release", version="1.0"))


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that loopwalk would have slept."""
    asked = []
    monkeypatch.setattr("loopwalk.ledger.adapters.rest.sleep", asked.append)
    return asked


@pytest.fixture
def folder(tmp_path):
    return FolderPlace(tmp_path / "runs")


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setenv(GitHub.token_variable, TOKEN)
    with closing(GitHub()) as server:
        yield server


@pytest.fixture
def gitlab(monkeypatch):
    monkeypatch.setenv(GitLab.token_variable, TOKEN)
    with closing(GitLab()) as server:
        yield server


@pytest.fixture(scope="session")
def gitea_api():
    with running_gitea() as api:
        yield api


@pytest.fixture
def gitea(gitea_api, monkeypatch):
    issue = GiteaIssue(gitea_api)
    monkeypatch.setenv(issue.token_variable, issue.token)
    return issue


@pytest.fixture(params=["folder", "github", "gitlab", REAL_GITEA])
def place(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["github", "gitlab", REAL_GITEA])
def forge(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["github", "gitlab"])
def double(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def at_next_post(monkeypatch):
    """Hands the next POST to `meddle(send)`, as a network or a rival writer would get between."""
    real = httpx.HTTPTransport.handle_request
    waiting = []

    def handle(transport, request):
        if request.method == "POST" and waiting:
            return waiting.pop(0)(lambda: real(transport, request))
        return real(transport, request)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", handle)
    return waiting.append
