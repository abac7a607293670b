"""A whole benchmark takes up to an hour, so each command of the page is run with one tool and a few calls."""

import re
import shlex
import subprocess
import sys

import pytest

from api.pages import DOCS, blocks, page

COMMANDS = [shlex.split(line) for block in blocks("benchmarks.md", "sh") for line in block.splitlines()]
SCRIPTS = DOCS.parent / "benchmarks"


def script(name):
    [words] = [words for words in COMMANDS if words[1] == f"benchmarks/{name}"]
    return [SCRIPTS / name, *words[2:]]


def printed(folder, *words, statuses=(0,)):
    ended = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
    assert ended.returncode in statuses, ended.stdout + ended.stderr
    return ended.stdout


@pytest.mark.qa
def test_reported_bugs_and_their_fixes_are_counted(tmp_path):
    found = printed(tmp_path, *script("field.py"), "dotenv", "--calls", "150")
    assert re.search(r"(?m)^[0-4] of 4 found", found)
    program, out, *tools = script("fixes.py")
    assert all((SCRIPTS / "tools" / name).is_dir() for name in tools)
    shown = printed(tmp_path, program, out, "dotenv", "--calls", "80")
    assert re.search(r"(?m)^[0-4] of 4 fixes shown", shown)


@pytest.mark.qa
def test_an_exploration_is_measured(tmp_path):
    [words] = [words for words in COMMANDS if words[0] == "loopwalk"]
    # So few calls may end before a finding is confirmed, which is inconclusive.
    printed(tmp_path, "-m", *words, "--calls", "60", statuses=(0, 1, 3))
    measured = printed(tmp_path, *script("explore.py"), "--replays", "1")
    assert re.search(r"(?m)^\d+ violation groups in \d+ calls", measured)
    assert "repros of further cases: median" in measured


def test_the_page_names_every_script_and_gives_no_other_command():
    scripts = {path.name for path in SCRIPTS.glob("*.py") if "__main__" in path.read_text()}
    assert set(re.findall(r"benchmarks/(\w+\.py)", page("benchmarks.md"))) == scripts
    run_here = ["benchmarks/field.py", "benchmarks/fixes.py", "explore", "benchmarks/explore.py"]
    assert [words[1] for words in COMMANDS] == run_here
