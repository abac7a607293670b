"""The examples in docs/pytest.md and docs/ci.md that the tests of whole recipes leave out."""

import re
import shlex
import sys

import planted
from api.pages import blocks


def test_the_failing_scenario_prints_what_is_shown(project):
    project.write("qa/target.toml", 'command = ["echo"]')
    project.write("qa/numbers.toml", blocks("pytest.md", "toml")[1])
    project.write("loopwalk.toml", '[run]\ntarget = "qa"')
    [transcript] = blocks("pytest.md", "console")
    command, _, shown = transcript.partition("\n")
    printed = project.pytest(*shlex.split(command)[2:]).text
    assert re.fullmatch(".*?".join(map(re.escape, shown.split("..."))), printed, re.DOTALL), printed


def test_the_ci_recipes_for_exploring_and_sharding_run(project):
    planted.target(project.root).rename(project.root / "qa")
    for line in "".join(blocks("ci.md", "console")).splitlines():
        budget = ["--calls", "30", "--seed", "1"] if "explore" in line else []  # or it takes half an hour
        outcome = project.run([sys.executable, "-m", *shlex.split(line)[1:], *budget])
        assert outcome.status == 0, outcome.text
    assert (project.root / "found").is_dir()
    assert (project.root / "reports/qa.html").is_file()
