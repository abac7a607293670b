"""What is collected. These sessions run in this process, since they start nothing."""

import os
import re
import shlex
import sys

import pytest

from api.pages import page
from lane.projects import Outcome

LANE = ["loopwalk.toml::settings", "loopwalk.toml::tasks"]
QUICK, SLOW = "tests/test_own.py::test_quick", "tests/test_own.py::test_slow"


@pytest.fixture
def collect(project, capsys, monkeypatch):
    def collect(*arguments, cwd="."):
        monkeypatch.chdir(project.root / cwd)
        monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(project.cache))
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        monkeypatch.setattr(sys, "path", list(sys.path))
        known = set(sys.modules)
        status = pytest.main(["--co", "-q", "-p", "loopwalk.pytest_plugin", "--assert=plain", *arguments])
        for name in {"test_own", "conftest"} - known:
            sys.modules.pop(name, None)
        return Outcome(status, "".join(capsys.readouterr()))

    return collect


@pytest.mark.parametrize(
    "ini", [pytest.param("", id="no testpaths"), pytest.param("testpaths = tests", id="testpaths")]
)
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        pytest.param([], [QUICK], id="no arguments"),
        pytest.param(["."], [QUICK], id="the root folder"),
        pytest.param(["-m", "not other"], [QUICK], id="another mark left out"),
        pytest.param(["-m", "not qa"], [QUICK], id="not qa"),
        pytest.param(["-m", "qa"], [*LANE, SLOW], id="qa"),
        pytest.param(["-m", "qa", "."], [*LANE, SLOW], id="qa in the root folder"),
        pytest.param(["-m", "qa or not qa"], [*LANE, QUICK, SLOW], id="everything"),
        pytest.param(["-m", "qa", "-k", "tasks"], LANE[1:], id="qa with -k"),
        pytest.param(["-m", "qa", "tests"], [SLOW], id="qa in the tests folder"),
        pytest.param(["loopwalk.toml"], LANE, id="the settings file"),
        pytest.param(LANE[:1], LANE[:1], id="one scenario"),
        pytest.param([SLOW], [SLOW], id="one marked test"),
    ],
)
def test_the_lane_runs_only_when_it_is_asked_for(project, collect, ini, arguments, expected):
    project.configure()
    project.write("pytest.ini", f"[pytest]\n{ini}\n")
    assert sorted(collect("--strict-markers", *arguments).collected) == expected


def test_each_command_in_the_docs_selects_what_they_say(project, collect):
    project.configure()
    selected = {
        command: set(collect(*shlex.split(command)[1:]).collected)
        for command in re.findall(r"(?m)^\| `(pytest\b.*?)` \|", page("pytest.md"))
    }
    assert selected == {
        "pytest": {QUICK},
        "pytest -m qa": {*LANE, SLOW},
        'pytest -m "qa or not qa"': {*LANE, QUICK, SLOW},
        "pytest -m qa tests/": {SLOW},
        "pytest loopwalk.toml": set(LANE),
        "pytest loopwalk.toml::settings": {LANE[0]},
        "pytest --lf": {QUICK},
    }


def test_it_is_found_from_a_folder_below_and_in_pyproject(project, collect):
    project.configure()
    (project.root / "loopwalk.toml").unlink()
    settings = 'target = "planted"\nscenarios = ["tasks", "extra.toml"]\nexplore_calls = 5\n'
    project.write("pyproject.toml", f"[tool.loopwalk.run]\n{settings}")
    project.write("extra.toml", "steps = [{ run = ['list'] }]")
    names = ["pyproject.toml::explore", "pyproject.toml::extra", "pyproject.toml::tasks", SLOW]
    assert sorted(collect("-m", "qa", cwd="tests").collected) == names


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_that_windows_saved_count(project, collect, encoding):
    project.configure()
    (project.root / "loopwalk.toml").write_text('[run]\r\ntarget = "planted"\r\n', encoding)
    assert collect("-m", "qa", "-k", "tasks").collected == LANE[1:]


def test_collecting_neither_installs_nor_starts_the_engine(project, collect):
    project.configure()
    project.write(
        "planted/target.toml", 'command = ["{engine}/x"]\nengine = { npm = "x", release = "1.0.0" }'
    )
    assert collect("loopwalk.toml").collected == LANE
    assert not project.cache.exists()


def test_a_broken_target_stops_the_lane_and_nothing_else(project, collect):
    project.configure(more="[quantitys.x]")
    broken = collect("-m", "qa")
    assert broken.status == 2
    assert "did you mean 'quantities'" in broken.text
    assert "Traceback" not in broken.text
    assert collect().collected == collect("-m", "not qa").collected == [QUICK]


@pytest.mark.parametrize(
    ("settings", "arguments", "status", "message"),
    [
        pytest.param("pertrub = true", [], 4, "did you mean 'perturb'", id="misspelt key"),
        pytest.param("perturb = yes", [], 4, "loopwalk.toml:3", id="invalid TOML"),
        pytest.param('scenarios = ["task"]', [], 2, "did you mean 'tasks'", id="misspelt scenario"),
        pytest.param("", ["--loopwalk-json", "tests"], 4, "this is a folder", id="report into a folder"),
        pytest.param(
            "", ["--loopwalk-html=-"], 4, "--loopwalk-html: pytest prints there", id="report to stdout"
        ),
        pytest.param("", ["-m", "qa and"], 4, "Wrong expression", id="bad mark expression"),
    ],
)
def test_bad_input_is_explained(project, collect, settings, arguments, status, message):
    project.configure(settings=settings)
    outcome = collect("-m", "qa", *arguments)
    assert (outcome.status, message in outcome.text) == (status, True), outcome.text


def test_a_target_with_no_scenario_is_no_pass(project, collect):
    project.configure()
    for name in ("settings.toml", "tasks.json"):
        os.remove(project.target / name)
    outcome = collect("-m", "qa")
    assert (outcome.status, "has no scenario" in outcome.text) == (2, True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param("pyproject.toml", '[project]\ndependencies = ["loopwalk"]', id="only a dependency"),
        pytest.param("loopwalk.toml", "[guard]\nunknown = 1", id="no run table"),
        pytest.param("loopwalk.toml", "[guard", id="invalid TOML"),
        pytest.param("loopwalk.toml", "[run]\nmemory_mib = 100", id="run table with no target"),
    ],
)
def test_without_a_target_no_test_is_left_out(project, collect, name, text):
    project.write(name, text)
    project.write("pytest.ini", "[pytest]\nmarkers = qa")
    assert collect().collected == [QUICK, SLOW]
    refused = collect("--loopwalk-perturb")
    assert (refused.status, "this project has no lane" in refused.text) == (4, True)


def test_an_unconfigured_project_pays_for_no_import(project):
    project.write("loopwalk.toml", "[guard]")
    project.write(
        "tests/test_own.py",
        "import sys\ndef test_imports():\n"
        "    ours = sorted(name for name in sys.modules if name.startswith(('loopwalk', 'cattrs')))\n"
        "    assert ours == ['loopwalk', 'loopwalk.pytest_plugin']\n",
    )
    outcome = project.pytest("-q")
    assert (outcome.status, "loopwalk" in outcome.text) == (0, False), outcome.text
