"""Which API a LEDGER names, and which token may go there. Only our own Gitea is contacted."""

import os
import subprocess
from pathlib import Path

import pytest

from loopwalk.errors import InputError
from loopwalk.ledger import check_ledger
from loopwalk.ledger.adapters.tokens import find_token
from loopwalk.target.install import install_conda

GITHUB = "https://github.com/o/r/issues/5"
ENTERPRISE = "github+https://code.test/o/r/issues/5"
GITLAB = "https://code.test/g/o/r/-/issues/5"
GITEA = "https://code.test/o/r/issues/5"


@pytest.fixture
def environment(monkeypatch):
    def put(text):
        for pair in text.split():
            monkeypatch.setenv(*pair.split("=", 1))

    return put


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, so that no real client is asked."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def add(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return add


def secret_for(url):
    token = find_token(check_ledger(url).place)
    return token and token.secret


@pytest.mark.parametrize(
    ("url", "variables", "api"),
    [
        pytest.param(
            f"{GITHUB}#issuecomment-1", "", "https://api.github.com/repos/o/r", id="a link to a comment"
        ),
        pytest.param(
            "https://www.github.com/o/r/pull/5/",
            "",
            "https://api.github.com/repos/o/r",
            id="a pull request on www",
        ),
        pytest.param(
            "https://github.com/o/r/pull/5/files",
            "",
            "https://api.github.com/repos/o/r",
            id="a pull request's files",
        ),
        pytest.param(ENTERPRISE, "", "https://code.test/api/v3/repos/o/r", id="GitHub Enterprise"),
        pytest.param(
            GITEA, "GH_HOST=code.test", "https://code.test/api/v3/repos/o/r", id="GH_HOST names the host"
        ),
        pytest.param(
            GITEA,
            "GITHUB_SERVER_URL=https://code.test GITEA_ACTIONS=1",
            "https://code.test/api/v1/repos/o/r",
            id="Gitea Actions",
        ),
        pytest.param(GITLAB, "", "https://code.test/api/v4/projects/g%2Fo%2Fr", id="GitLab with a subgroup"),
        pytest.param(
            GITLAB,
            "GITLAB_HOST=https://code.test/g",
            "https://code.test/g/api/v4/projects/o%2Fr",
            id="GitLab under a path",
        ),
        pytest.param(
            "forgejo+http://code.test:3000/git/o/r/issues/5",
            "",
            "http://code.test:3000/git/api/v1/repos/o/r",
            id="a forge in the scheme",
        ),
    ],
)
def test_an_issue_url_names_its_api(environment, url, variables, api):
    environment(variables)
    ledger = check_ledger(url)
    assert (ledger.place.api, ledger.folder) == (f"{api}/issues/5", None)
    assert check_ledger(ledger.argument) == ledger


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        pytest.param("", "LEDGER is not a name", id="empty"),
        pytest.param("https://code.test/o/r", "not an issue's URL", id="a repository"),
        pytest.param("ftp://code.test/o/r/issues/5", "not an issue's URL", id="ftp"),
        pytest.param("https://code.test:port/o/r/issues/5", "bad host or port", id="a bad port"),
        pytest.param(
            "https://ann:hunter2@code.test/o/r/issues/5", "put the token in a variable", id="a password"
        ),
        pytest.param(f"githib+{GITEA}", "did you mean 'github'", id="a misspelt forge"),
        pytest.param("code.test/o/r/issues/5", "Give its whole URL", id="no scheme"),
        pytest.param("https://code.test/groups/g/-/work_items/3", "a group's work item", id="a group"),
        pytest.param("gitea+https://code.test/o/r/merge_requests/3", "only GitLab has", id="a merge request"),
        pytest.param("o/r#5", "Give its whole URL", id="a short reference"),
        pytest.param(f"{__file__}/inside", "not a folder", id="inside a file"),
    ],
)
def test_a_bad_address_is_refused_with_advice(text, advice):
    with pytest.raises(InputError, match=advice) as caught:
        check_ledger(text)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "page", ["-/merge_requests/57", "-/merge_requests/57/diffs#note_1", "merge_requests/57"]
)
def test_a_merge_request_is_a_ledger(cli, gitlab, page):
    gitlab.path = gitlab.path.replace("issues", "merge_requests")
    address = f"{gitlab.origin}/acme/team/tool/{page}"
    assert cli.posted(address, {})["id"] == "PO-57-1"
    assert cli.ordinals(check_ledger(address).argument) == [1]


def test_the_default_folder_belongs_to_the_project(cli, monkeypatch):
    assert cli("read") == (0, "No records in .loopwalk/ledger.\n", "")
    Path("loopwalk.toml").write_text('[ledger]\nfolder = "qa/runs"\n')
    Path("deep").mkdir()
    monkeypatch.chdir("deep")
    cli.posted("default", {})
    assert (check_ledger().folder / "1.md").samefile("../qa/runs/1.md")


@pytest.mark.parametrize(
    "line",
    [
        pytest.param("max_wait = -1", id="a negative wait"),
        pytest.param('max_wait = "2m"', id="a wait as text"),
        pytest.param(f'folder = "{GITEA}"', id="a URL as the folder"),
        pytest.param('foldr = "x"', id="a misspelt key"),
    ],
)
def test_bad_settings_are_named_by_file_and_line(cli, line):
    Path("loopwalk.toml").write_text(f"[ledger]\n{line}\n")
    outcome = cli("read")
    assert outcome.code == 2
    assert "loopwalk.toml:" in outcome.err
    assert ": ledger" in outcome.err
    assert line.split()[0] in outcome.err


@pytest.mark.parametrize(
    ("url", "variables", "secret"),
    [
        pytest.param(GITHUB, "GH_TOKEN=a GITHUB_TOKEN=b", "a", id="GH_TOKEN comes first"),
        pytest.param(GITHUB, "GITHUB_TOKEN=b", "b", id="GITHUB_TOKEN"),
        pytest.param(
            GITHUB,
            "GITHUB_TOKEN=b GITHUB_SERVER_URL=https://code.test",
            None,
            id="another server's workflow token",
        ),
        pytest.param(
            GITHUB,
            "GH_ENTERPRISE_TOKEN=a GITLAB_TOKEN=b GITEA_TOKEN=c",
            None,
            id="other forges' tokens on GitHub",
        ),
        pytest.param(ENTERPRISE, "GH_TOKEN=a GITHUB_TOKEN=b", None, id="public tokens on Enterprise"),
        pytest.param(ENTERPRISE, "GITHUB_ENTERPRISE_TOKEN=a", "a", id="the Enterprise token"),
        pytest.param(
            ENTERPRISE,
            "GITHUB_TOKEN=b GITHUB_SERVER_URL=https://code.test",
            "b",
            id="Enterprise's own workflow token",
        ),
        pytest.param(GITLAB, "GITLAB_ACCESS_TOKEN=a GITLAB_HOST=code.test", "a", id="GitLab's own host"),
        pytest.param(GITLAB, "GITLAB_TOKEN=a GITLAB_HOST=other.test", None, id="another GitLab host"),
        pytest.param(GITLAB, "GITLAB_TOKEN=a GITLAB_URI=https://other.test", None, id="GITLAB_URI"),
        pytest.param(GITLAB, "GITLAB_TOKEN=a GL_HOST=other.test", None, id="GL_HOST"),
        pytest.param(
            GITLAB, "GITLAB_TOKEN=a CI_SERVER_URL=https://other.test", None, id="another's pipeline"
        ),
        pytest.param(
            GITLAB,
            "GITLAB_TOKEN=a GL_HOST=code.test CI_SERVER_URL=https://other.test",
            "a",
            id="a host named in a pipeline",
        ),
        pytest.param(
            GITEA, "FORGEJO_TOKEN=a FORGEJO_SERVER_URL=https://other.test", None, id="another Forgejo"
        ),
        pytest.param(GITEA, "FORGEJO_TOKEN=a", "a", id="the Forgejo token"),
        pytest.param(
            GITEA, "GH_TOKEN=a GITHUB_TOKEN=b GITLAB_TOKEN=c", None, id="other forges' tokens on Gitea"
        ),
        pytest.param(
            GITEA, "GITEA_TOKEN=a GITEA_SERVER_URL=https://other.test", None, id="another Gitea host"
        ),
    ],
)
def test_a_variable_is_used_only_for_its_own_host(environment, programs, url, variables, secret):
    environment(variables)
    assert secret_for(url) == secret


def test_a_client_is_asked_about_the_host_and_shown_no_other_token(environment, programs):
    environment("GH_TOKEN=a GITLAB_TOKEN=b GITLAB_HOST=other.test")
    programs("gh", '[ "$*" = "auth token --hostname code.test" ] && echo "${GH_TOKEN:-from-gh}"')
    programs("glab", '[ "$*" = "config get token --host code.test" ] && echo "${GITLAB_TOKEN:-from-glab}"')
    assert (secret_for(ENTERPRISE), secret_for(GITLAB)) == ("from-gh", "from-glab")


def test_a_client_that_fails_or_answers_for_another_host_gives_no_token(programs):
    programs("gh", "echo nope; exit 1")
    programs("glab", "echo Please log in")
    programs("tea", "echo host=other.test; echo password=a")
    assert [secret_for(url) for url in (GITHUB, GITLAB, GITEA)] == [None] * 3


def test_a_malformed_token_is_not_shown(cli, gitlab, monkeypatch):
    monkeypatch.setenv("GITLAB_TOKEN", "hunter2\nmore")
    outcome = cli.read(gitlab)
    assert (outcome.code, gitlab.requests, "hunter2" in outcome.err) == (2, [], False)


def test_a_missing_token_gets_advice(cli, gitlab, programs, monkeypatch):
    monkeypatch.delenv("GITLAB_TOKEN")
    assert "No token was found. Set GITLAB_TOKEN, or log in with glab." in cli.post(gitlab, {}).err


@pytest.mark.qa
def test_a_real_glabs_global_token_goes_only_to_its_default_host(cli, gitlab, monkeypatch):
    monkeypatch.setenv("PATH", str(install_conda("glab 1.91.*", print) / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.delenv("GITLAB_TOKEN")
    (config := Path("config/glab-cli/config.yml")).parent.mkdir(parents=True)
    config.touch(0o600)

    def sent(settings):
        config.write_text(f"check_update: false\ntelemetry: false\ntoken: global\n{settings}\n")
        cli.read(gitlab)
        return gitlab.requests.pop().headers.get("authorization")

    assert sent("host: other.test") is None
    assert sent(f"host: {gitlab.host}") == "Bearer global"
    assert sent(f"hosts:\n  {gitlab.host}:\n    token: own") == "Bearer own"


@pytest.mark.qa
@pytest.mark.xdist_group("gitea")
def test_the_token_comes_from_a_real_tea_login(cli, gitea, monkeypatch):
    monkeypatch.setenv("PATH", str(install_conda("tea 0.12.*", print) / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.delenv("GITEA_TOKEN")
    assert "No token was found" in cli.read(gitea).err
    site = gitea.address.partition("/ann/")[0]
    subprocess.run(["tea", "login", "add", "--url", site, "--token", gitea.token], check=True, timeout=120)
    assert cli.posted(gitea, {})["ordinal"] == 1
