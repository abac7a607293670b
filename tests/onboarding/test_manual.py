"""The reference leaves out no key, and the examples of three pages are run as they are written."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from loopwalk.documents.schema import schema_of
from loopwalk.model.comparisons import TESTS
from loopwalk.model.filters import FILTERS
from loopwalk.model.step import ScenarioFile
from loopwalk.runner.bench import Bench
from loopwalk.store.record import load_run
from loopwalk.store.saved import saved_runs
from loopwalk.target.plugins import spec_class_with
from loopwalk.triage.replay import replay
from onboarding.driving import DOCS, EXAMPLE, invoke

REFERENCE = (DOCS / "targets.md").read_text()
SCENARIOS = (DOCS / "scenarios.md").read_text()
RECORDS = {
    "TargetSpec": schema_of(spec_class_with()),
    "ScenarioFile": schema_of(ScenarioFile),
    **schema_of(spec_class_with())["definitions"],
}
# These are described once, for all the records that have them.
SHARED = {"releases", "reason", "guessed"}
SOURCES = ("Claim", "Reporter", "Counter", "Route")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


def named_in(text):
    return set(re.findall(r"`(\w+)(?: [^`]*)?`", re.sub(r"```.*?```", "", text, flags=re.DOTALL)))


@pytest.mark.parametrize("record", RECORDS)
def test_one_section_of_the_reference_has_every_key_of_a_record(record):
    keys = RECORDS[record]["properties"].keys() - SHARED
    keys -= RECORDS["Source"]["properties"].keys() if record in SOURCES else set()
    sections = [SCENARIOS] if record in ("ScenarioFile", "Step") else REFERENCE.split("\n## ")
    sections += [(DOCS / "upgrades.md").read_text()] if record in ("Takeover", "Upgrade") else []
    assert not min((keys - named_in(section) for section in sections), key=len)


def test_the_reference_has_every_filter_and_test():
    assert not {*FILTERS, *TESTS, *SHARED} - named_in(REFERENCE + SCENARIOS)


def test_the_references_examples_work_together(tmp_path):
    targets = blocks("targets.md", "toml")
    shutil.copy(EXAMPLE / "notes.py", tmp_path)
    (folder := tmp_path / "qa").mkdir()
    target = "".join(targets).replace('"python3"', f'"{sys.executable}", "-IS"')
    (folder / "target.toml").write_text(target)
    (folder / "finish.toml").write_text(
        'steps = [{ run = ["add", "Buy milk"] }, { run = ["list", "--json"] }]'
    )
    invoke("run", "qa", "--json", "run.json")
    tallies = json.loads((tmp_path / "run.json").read_text())["oracles"]
    assert all(tallies[oracle]["checked"] for oracle in ("round-trip", "agreement"))


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs a command in a copy of the example."""
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("COLUMNS", "110")
    return lambda command: subprocess.run(
        command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def shows(shown, printed):
    return re.fullmatch(
        ".*".join(re.escape(part.strip("\n")) for part in shown.split("...")), printed.strip("\n"), re.DOTALL
    )


def follow_the_tutorial(shell, folder, left_out="", shortened=None):
    """The command that has the words `shortened` gets few calls, so what it finds is not checked."""
    for step in re.split(r"^\$ ", "".join(blocks("tutorial.md", "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        if shortened and shortened in command:
            ended = shell(f"{command} --calls 150")
            assert ended.returncode in (0, 1), ended.stdout
            continue
        ended = shell(command)
        assert shows(shown.replace(left_out, ""), ended.stdout), ended.stdout
        assert ended.returncode == ("FAILED" in shown)
    assert shows(f"...{blocks('tutorial.md', 'toml')[0]}...", (folder / "qa/target.toml").read_text())


@pytest.mark.qa
def test_the_tutorial_holds_without_what_only_linux_has(shell, tmp_path, monkeypatch):
    [advice] = re.findall(r"(?s)add\s+`--no-contain`\s+to(.*?)\.", (DOCS / "tutorial.md").read_text())
    uncontained = re.compile(f"^loopwalk ({'|'.join(re.findall(r'`(.*?)`', advice))})")
    # No call is warm here, so each is spared the search for installed packages.
    (quick := tmp_path / "bin").mkdir()
    (quick / "python3").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -IS "$@"\n')
    (quick / "python3").chmod(0o755)
    monkeypatch.setenv("PATH", str(quick), prepend=os.pathsep)
    monkeypatch.setenv("LOOPWALK_PORTABLE", "1")
    by_timing = "  A kill during ... leaves notes.txt half written\n...\n"  # as the tutorial warns
    follow_the_tutorial(
        lambda line: shell(uncontained.sub(r"\g<0> --no-contain", line)), tmp_path, by_timing, "explore"
    )
    assert "init could not see whether the tool takes a lock" in (tmp_path / "qa/target.toml").read_text()


@pytest.mark.qa
def test_the_tutorial_prints_what_it_shows_and_its_repros_follow_the_bugs(shell, tmp_path):
    follow_the_tutorial(shell, tmp_path)
    mended = Path(__file__).with_name("mended_notes.py")
    benches = Bench.open(str(tmp_path / "qa")), Bench.open(str(tmp_path / "qa"), mended)
    groups = (group for path in saved_runs(tmp_path) for group in load_run(path).groups)
    findings = {group.example.repro: group.example for group in groups if group.example.fails}
    assert {finding.oracle for finding in findings.values()} >= {"crash", "interrupt-safety", "round-trip"}
    for repro, finding in findings.items():
        live, fixed = (replay(bench, Path(repro)) for bench in benches)
        assert (live.answer, fixed.answer) == ("still fails", "fixed"), (finding.title, live.why, fixed.why)


@pytest.mark.qa
def test_the_ci_recipes_pass_once_known_findings_are_held(shell, tmp_path):
    (tmp_path / "short.txt").write_text('add "Buy milk"\nlist --json\n')
    assert shell("loopwalk init python3 notes.py --commands short.txt").returncode == 0
    commit = "git -c user.name=a -c user.email=a@example.invalid commit -qm notes --allow-empty"
    assert shell(f"git init -q && git add notes.py && {commit} && {commit}").returncode == 0
    (tmp_path / "loopwalk.toml").write_text(blocks("ci.md", "toml")[0])
    recipes = [block.strip() for block in blocks("ci.md", "sh")]
    for recipe in recipes:
        ended = shell(recipe)
        assert ended.returncode == 0, ended.stdout
    assert list((tmp_path / "qa/held").iterdir())
    assert {path.name for path in (tmp_path / "reports").iterdir()} >= {"qa.xml", "lane.html", "compare.md"}
    in_workflow = re.findall(r"(?:run: | {4})(loopwalk .*)", blocks("ci.md", "yaml")[0])
    assert len(in_workflow) == 2 and set(in_workflow) <= set(recipes)


@pytest.mark.qa
def test_the_readme_leads_from_a_tool_to_a_hold_a_lane_and_a_comparison(shell):
    setup, first, then = (block.strip().split("\n") for block in blocks("../README.md", "sh"))
    # The demo and the installation have tests of their own, and `make test` is running now.
    assert [line.split("#")[0].strip() for line in setup] == ["make demo", "make test", "pip install ."]
    shown = blocks("../README.md", "text")[0].splitlines()
    assert set(shown) <= set((EXAMPLE / "commands.txt").read_text().splitlines())
    learnt, explored = map(shell, first)
    assert (learnt.returncode, explored.returncode) == (0, 1) and "mangles pipes" in explored.stdout
    for command in then:
        ended = shell(command)
        assert ended.returncode == 0, ended.stdout
