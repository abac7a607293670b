"""What a LEDGER names, given the environment and the settings. Nothing is contacted."""

from pathlib import Path

import pytest

from loopwalk.errors import InputError
from loopwalk.ledger import check_ledger

SITE = "https://code.test"
WORKFLOW = {"GITHUB_SERVER_URL": SITE}


@pytest.mark.parametrize(
    ("project", "variables", "api"),
    [
        pytest.param(
            "https://gitlab.com/o/r", {}, "https://gitlab.com/api/v4/projects/o%2Fr", id="gitlab.com"
        ),
        pytest.param("https://acme.ghe.com/o/r", {}, "https://api.acme.ghe.com/repos/o/r", id="ghe.com"),
        pytest.param(
            "https://github.com:443/o/r", {}, "https://api.github.com/repos/o/r", id="an explicit port"
        ),
        pytest.param(f"{SITE}/o/r", WORKFLOW, f"{SITE}/api/v3/repos/o/r", id="a workflow"),
        pytest.param(
            f"{SITE}/o/r", {"GH_HOST": f"{SITE}/"}, f"{SITE}/api/v3/repos/o/r", id="GH_HOST with a slash"
        ),
        pytest.param(
            f"{SITE}/o/r",
            WORKFLOW | {"FORGEJO_ACTIONS": "true"},
            f"{SITE}/api/v1/repos/o/r",
            id="Forgejo Actions",
        ),
        pytest.param(
            f"{SITE}/lab/o/r/-",
            {"CI_SERVER_URL": f"{SITE}/lab/"},
            f"{SITE}/lab/api/v4/projects/o%2Fr",
            id="GitLab under a path",
        ),
        pytest.param(
            f"{SITE}/o/r/-",
            {"CI_SERVER_URL": f"{SITE}/lab"},
            f"{SITE}/api/v4/projects/o%2Fr",
            id="outside GitLab's path",
        ),
    ],
)
def test_the_host_or_the_environment_names_the_forge(monkeypatch, project, variables, api):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert check_ledger(f"{project}/issues/5").place.api == f"{api}/issues/5"


def test_a_trailing_slash_names_the_same_issue():
    assert check_ledger(f"{SITE}/o/r/issues/5/") == check_ledger(f"{SITE}/o/r/issues/5")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        pytest.param("https://code..test/o/r/issues/5", "bad host", id="an empty label"),
        pytest.param("ru\0ns", "not a name", id="NUL"),
    ],
)
def test_a_name_that_the_system_would_choke_on_is_refused(text, advice):
    with pytest.raises(InputError, match=advice):
        check_ledger(text)


def test_a_folder_outside_the_working_directory_is_named_in_full(folder, monkeypatch):
    ledger = check_ledger("runs")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert str(ledger) == ledger.argument == folder.address


def test_an_issue_may_be_waited_for_a_day_and_no_longer():
    Path("loopwalk.toml").write_text("[ledger]\nmax_wait = 86400\n")
    assert check_ledger(f"{SITE}/o/r/issues/5").max_wait == 86_400
    Path("loopwalk.toml").write_text("[ledger]\nmax_wait = 86401\n")
    with pytest.raises(InputError, match="between 0 and 86400"):
        check_ledger()


def test_a_default_folder_with_no_name_is_refused_at_its_setting():
    Path("loopwalk.toml").write_text('[ledger]\nfolder = ""\n')
    with pytest.raises(InputError, match=r"ledger\.folder: expected the path of a folder"):
        check_ledger()
