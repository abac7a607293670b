"""docs/scenarios.md and docs/limits.md: their examples run, and their tables match the code."""

import re
import shutil
from pathlib import Path

import attrs
import pytest

from api.pages import run_commands
from loopwalk.documents.convert import key_of
from loopwalk.documents.read import MAX_DOCUMENT_BYTES
from loopwalk.execute.classify import MAX_OUTPUT_BYTES
from loopwalk.model.comparisons import TESTS
from loopwalk.model.filters import FILTERS
from loopwalk.model.result import Kind
from loopwalk.model.step import ScenarioFile, Step
from loopwalk.runner.cache import MAX_CACHE_BYTES
from loopwalk.runner.settings import run_settings
from loopwalk.scenario.checks import MAX_STEPS
from loopwalk.state.workspace import MAX_ENTRIES, MAX_FILE_BYTES, MAX_WORLD_BYTES
from loopwalk.target.load import bundled_root

DOCS = Path(__file__).parents[2] / "docs"
SCENARIOS, LIMITS = ((DOCS / name).read_text() for name in ("scenarios.md", "limits.md"))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def test_the_example_scenarios_pass_on_git(shell):
    shutil.copy(bundled_root() / "git/target.toml", shell.folder)
    for block in blocks(SCENARIOS, "toml"):
        shell.put(re.match(r"# ([\w/.]+)", block)[1], block)
    shell.put("fixtures/note.md", *blocks(SCENARIOS, "jinja"))
    run = shell.run()
    assert (run.verdict, [trace.name for trace in run.traces]) == ("passed", ["greeting", "notes"])


def test_the_commands_run_the_first_example_and_keep_its_workspace(tmp_path):
    (tmp_path / "greeting.toml").write_text(blocks(SCENARIOS, "toml")[0])
    _, keeping = run_commands("scenarios.md", tmp_path)
    [script] = tmp_path.rglob("engine")
    assert str(script.parent) in keeping.replace("\n", "")


def test_every_key_filter_test_and_kind_is_described():
    keys = [key_of(field) for record in (ScenarioFile, Step) for field in attrs.fields(record)]
    assert [
        name for name in (*keys, *FILTERS, *TESTS, *Kind) if not re.search(f"`{name}[` ]", SCENARIOS)
    ] == []


@pytest.mark.parametrize(
    ("row", "limit"),
    [
        pytest.param("fixture file", f"{MAX_DOCUMENT_BYTES >> 20} MiB", id="document size"),
        pytest.param("and repeats", f"{MAX_STEPS:,}", id="steps"),
        pytest.param("on each stream", f"{MAX_OUTPUT_BYTES >> 20} MiB", id="output"),
        pytest.param("One file in the workspace", f"{MAX_FILE_BYTES >> 20} MiB", id="file size"),
        pytest.param("The workspace", f"{MAX_WORLD_BYTES >> 20} MiB, {MAX_ENTRIES:,} files", id="workspace"),
        pytest.param("The result cache", f"{MAX_CACHE_BYTES >> 20} MiB", id="cache"),
    ],
)
def test_the_stated_limits_are_the_real_ones(row, limit):
    assert f"{row} | {limit} |" in LIMITS


def test_the_settings_and_commands_work_as_shown(shell):
    Path("loopwalk.toml").write_text(*blocks(LIMITS, "toml"))
    assert run_settings(shell.root).memory_mib == 2048
    for step in blocks(LIMITS, "console")[0].split("$ loopwalk ")[1:]:
        command, _, shown = step.partition("\n")
        assert shell.cli(*command.split()) == (0, shown.replace("...", str(shell.cache)))
