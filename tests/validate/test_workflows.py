"""This repository's workflow, and the workflows in docs/ci.md."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from api.pages import DOCS, blocks
from loopwalk.target.install import install_conda
from validate.checkout import check

RECIPES = blocks("ci.md", "yaml")
OWN = [path.read_text() for path in (DOCS.parent / ".github/workflows").iterdir()]
# The first major version of each action that runs on Node 24. actionlint does not object to Node 20.
OLDEST = {"checkout": 5, "setup-python": 6, "cache": 5, "upload-artifact": 6}


def steps(workflow):
    return [step for job in YAML(typ="safe").load(workflow)["jobs"].values() for step in job["steps"]]


@pytest.mark.qa
def test_actionlint_accepts_every_workflow_and_recipe(tmp_path):
    files = [tmp_path / f"{number}.yml" for number in range(len(OWN + RECIPES))]
    for file, text in zip(files, OWN + RECIPES, strict=True):
        file.write_text(text)
    actionlint = install_conda("actionlint 1.7.12.*", print) / "bin/actionlint"
    done = subprocess.run([actionlint, *files], cwd=tmp_path, capture_output=True, text=True)
    assert OWN and RECIPES and done.returncode == 0, done.stdout + done.stderr


def test_no_action_needs_node_20_and_the_cache_follows_the_exact_python():
    used = [step for workflow in OWN + RECIPES for step in steps(workflow) if "uses" in step]
    for step in used:
        name, version = step["uses"].removeprefix("actions/").split("@v")
        assert int(version) >= OLDEST[name], step
    [cache] = [step for step in used if "cache@" in step["uses"]]
    assert "steps.python.outputs.python-version" in cache["with"]["key"]


@pytest.mark.parametrize("event", ["pull_request", "push"])
def test_the_validate_recipe_fails_a_broken_commit(repo, monkeypatch, event):
    repo.start(check("tests", "grep one app.py", paths=["*.py"]))
    repo.commit({"app.py": "two\n"})
    repo.git("switch", "main")
    if event == "push":
        repo.git("merge", "feature")
    clone = repo.beside("clone", "clone", ".")
    if event == "pull_request":
        clone.git("switch", "--detach", "origin/feature")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    [step] = [step for step in steps(RECIPES[1]) if step.get("if") == f"github.event_name == '{event}'"]
    done = subprocess.run(step["run"], shell=True, cwd=clone.root, capture_output=True, text=True)
    assert done.stdout.endswith("FAIL: 1 failure, 0 warnings\n"), done.stdout + done.stderr
