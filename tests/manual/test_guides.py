"""The commands in init.md, discover.md, warm.md, budgets.md and releases.md that no feature's tests run."""

import os
import re
import sys
import tomllib
from pathlib import Path

import pytest

import planted
from api.pages import DOCS, blocks
from triage.front import sh

NOTES = (DOCS / "example" / "notes.py").read_text()
TODO = """\
import argparse, pathlib

parser = argparse.ArgumentParser(prog="todo")
commands = parser.add_subparsers(dest="command", required=True)
commands.add_parser("add").add_argument("text")
commands.add_parser("list")
given, store = parser.parse_args(), pathlib.Path("todo.txt")
stored = store.read_text() if store.exists() else ""
if given.command == "add":
    store.write_text(f"{stored}{given.text}\\n")
else:
    print(stored, end="")
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """A working directory, whose `build` folder is on PATH."""
    (build := tmp_path / "cwd" / "build").mkdir(parents=True)
    monkeypatch.chdir(build.parent)
    monkeypatch.setenv("PATH", f"{build}:{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


def install(name, source):
    (program := Path("build", name)).write_text(f"#!{sys.executable}\n{source}")
    program.chmod(0o755)


def output(command, status=0):
    """With each run of white space as one space, since the summary wraps its lines."""
    ended = sh(f"exec </dev/null\n{command}")
    assert ended.status == status, ended
    return " ".join(ended.out.split())


def declared_commands():
    return tomllib.loads(Path("qa/target.toml").read_text())["commands"]


@pytest.mark.parametrize("command", blocks("init.md", "sh")[0].splitlines())
def test_each_way_to_name_the_tool_learns_that_list_shows_what_add_stored(command):
    install("notes", NOTES)
    Path("notes.py").write_text(NOTES)
    Path("commands.txt").write_text(*blocks("init.md", "text"))
    output(command)
    [claim] = declared_commands()["add"]["reads_back"]
    assert claim["read"].startswith("list") and "text" in claim["select"]


def test_discovery_declares_both_subcommands():
    install("todo", TODO)
    output(*blocks("discover.md", "sh"))
    effects = {name: command["effect"] for name, command in declared_commands().items()}
    assert effects == {"add": "write", "list": "read"}


def test_only_the_first_search_makes_warm_calls():
    Path("qa").mkdir()
    install("todo", TODO)
    Path("qa/target.toml").write_text(
        f'command = ["{Path("build/todo").resolve()}"]\ncontain = true\n'
        '[commands.add]\nrun = "add {text}"\neffect = "write"\n'
        '[commands.list]\nrun = "list"\neffect = "read"\n'
    )
    [searches], [summary] = blocks("warm.md", "sh"), blocks("warm.md", "text")
    form = re.sub(r"\d+", r"\\d+", re.escape(summary.strip()))
    assert [bool(re.search(form, output(search))) for search in searches.splitlines()] == [True, False]


def test_the_budget_fits_the_written_steps_and_leaves_perturbations_untried():
    printed = output(*blocks("budgets.md", "sh"))
    heading, _, advice = blocks("budgets.md", "text")[0].splitlines()
    assert heading in printed and advice.strip() in printed and "(begun)" in printed
    assert int(re.search(r"(\d+) engine calls", printed)[1]) <= 60


def test_a_local_build_is_compared_with_the_options_of_run(tmp_path):
    folder = planted.target(tmp_path).rename("qa")
    faulty = "import os\nos.environ['PLANTED_FAULTS'] = 'lowers-values'\n"
    Path("new.py").write_text(faulty + (folder / "todo.py").read_text())
    [command] = blocks("releases.md", "console")
    assert "FAILED" in output(command.removeprefix("$ "), status=1)
    assert Path("changes.html").stat().st_size
