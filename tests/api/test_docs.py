import json
import re
import shlex
import shutil
import sys
import tomllib

import attrs
import pytest

import loopwalk
import planted
from api.pages import DOCS, blocks, first_cells, oracle_rows, page, run_commands
from lane.projects import Project
from loopwalk.model.target import TargetSpec
from loopwalk.runner.settings import RunSettings
from loopwalk.store.record import load_run
from loopwalk.store.saved import saved_runs
from loopwalk.target.plugins import ENTRY_POINTS
from planted import FAMILIES


def test_the_table_of_oracles_is_the_registry():
    rows = re.findall(r"^\| `[\w-]+` \| (?:violation|smell) \|.*", page("oracles.md"), re.MULTILINE)
    assert rows == list(oracle_rows())


def test_every_family_is_described():
    assert sorted(first_cells("oracles.md", "Family")) == sorted(FAMILIES)


def test_the_regrade_and_the_provoking_step_work(tmp_path):
    regrade, step = blocks("oracles.md", "toml")
    folder = planted.target(tmp_path, "prose", "plain-error", more=regrade)
    (folder / "example.toml").write_text(f'{step}[[steps]]\nrun = ["about"]')
    found = [(finding.oracle, finding.fails) for finding in planted.run(folder, "example").findings]
    assert found == [("json-contract", False), ("untyped-success", True)]


@pytest.mark.parametrize("code", blocks("python.md", "python"), ids=["walk", "oracle", "mutation"])
def test_the_python_examples_run(code):
    assert "assert" in code
    exec(compile(code, "python.md", "exec"), {})


def test_the_example_of_a_mutation_runs():
    [code] = blocks("mutations.md", "python")
    assert "assert" in code
    exec(compile(code, "mutations.md", "exec"), {})


def test_the_command_for_one_family_tries_it(tmp_path):
    planted.target(tmp_path).rename(tmp_path / "qa")
    run_commands("oracles.md", tmp_path)
    [saved] = saved_runs(tmp_path)
    assert load_run(saved).oracles["fresh-checkout"].checked


def test_the_commands_for_writing_a_target_run(tmp_path):
    shutil.copy(DOCS / "example/notes.py", tmp_path)
    (tmp_path / "qa").mkdir()
    (tmp_path / "qa/target.toml").write_text("".join(blocks("targets.md", "toml")))
    listed, _ = run_commands("targets.md", tmp_path)
    assert "[inverses.NAME]" in listed
    assert "command" in json.loads((tmp_path / "target.schema.json").read_text())["properties"]


def test_the_examples_of_a_target_describe_the_example_tool(tmp_path):
    shutil.copy(DOCS / "example/notes.py", tmp_path)
    (folder := tmp_path / "qa").mkdir()
    target = "".join(blocks("targets.md", "toml"))
    (folder / "target.toml").write_text(target.replace('"python3"', f'"{sys.executable}", "-IS"'))
    with loopwalk.Walk(str(folder), seed="one-note") as walk:
        [note] = walk.run("list", "--json").value
        assert walk.run("rm", "00000000").refused and walk.run("no-such-command").refused
        assert walk.run("done", note["id"]).ok and walk.run("rm", note["id"]).ok
    assert not walk.failed


def test_the_command_for_the_schema_writes_the_published_file(tmp_path):
    (written := tmp_path / "docs/schemas/target.schema.json").parent.mkdir(parents=True)
    run_commands("architecture.md", tmp_path)
    assert json.loads(written.read_text()) == json.loads(page("schemas/target.schema.json"))


def test_the_python_page_names_the_whole_api_and_nothing_else():
    text = page("python.md")
    assert [name for name in loopwalk.__all__ if not re.search(rf"\b{name}\b", text)] == []
    for heading, cls in [("A `RunResult` has", loopwalk.RunResult), ("A `Scene` has", loopwalk.Scene)]:
        assert set(first_cells("python.md", heading)) - set(dir(cls)) == set()
    members = {name for name in vars(loopwalk.Walk) if not name.startswith("_")}
    assert set(first_cells("python.md", "Member")) == {"Walk", *members}
    target, package = map(tomllib.loads, blocks("python.md", "toml"))
    assert target.keys() <= attrs.fields_dict(TargetSpec).keys()
    assert list(package["project"]["entry-points"]) == [ENTRY_POINTS]


def test_the_pytest_page_lists_every_setting_and_option(pytestconfig):
    assert sorted(first_cells("pytest.md", "Key")) == sorted(attrs.fields_dict(RunSettings))
    options = (f"--{name}".replace("_", "-") for name in vars(pytestconfig.option) if "loopwalk_" in name)
    assert sorted(first_cells("pytest.md", "Option")) == sorted(options)


def test_the_pytest_commands_run(tmp_path):
    project = Project(tmp_path)
    project.write("loopwalk.toml", blocks("pytest.md", "toml")[0])
    for line in blocks("pytest.md", "sh")[0].splitlines():
        outcome = project.pytest(*shlex.split(line)[1:])
        assert (outcome.status, "PASSED: no new violation" in outcome.text) == (0, True), outcome.text
    assert (project.root / "qa.json").is_file() and (project.root / "qa.html").is_file()
