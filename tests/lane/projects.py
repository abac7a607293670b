"""A user's project, in which a real pytest runs."""

import json
import os
import subprocess
import sys
from typing import NamedTuple

import planted

OWN_TESTS = """\
import pytest

def test_quick(): pass

@pytest.mark.qa
def test_slow(): pass
"""


class Outcome(NamedTuple):
    status: int
    text: str

    @property
    def last_line(self):
        return self.text.strip().splitlines()[-1]

    @property
    def collected(self):
        return [line for line in self.text.splitlines() if "::" in line]


class Project:
    def __init__(self, tmp_path):
        self.root, self.cache = tmp_path / "a projéct", tmp_path / "cache"
        (self.root / ".git").mkdir(parents=True)
        self.write("tests/test_own.py", OWN_TESTS)
        self.write("pytest.ini", "[pytest]\n")
        # With CI or BUILD_NUMBER set, pytest repeats each whole failure in its short summary.
        names = ("PYTEST_", "GITHUB_", "FORCE_COLOR", "PY_COLORS", "CI", "BUILD_NUMBER")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(names)}
        self.env |= {"LOOPWALK_CACHE_DIR": str(self.cache), "COLUMNS": "120"}

    def write(self, name, text):
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(text)

    def configure(self, *faults, settings="", more=""):
        """The planted engine, with two short scenarios: `settings` and `tasks`."""
        self.target = planted.target(self.root, *faults, more=more)
        (self.target / "tasks.toml").unlink()
        planted.scenario(self.target, "tasks", "add Sow", "get owner")
        self.write("loopwalk.toml", f'[run]\ntarget = "planted"\n{settings}')

    def argv(self, *arguments):
        return [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", *arguments]

    def run(self, argv, cwd="."):
        done = subprocess.run(
            argv, cwd=self.root / cwd, env=self.env, capture_output=True, text=True, timeout=300
        )
        return Outcome(done.returncode, done.stdout + done.stderr)

    def pytest(self, *arguments, cwd="."):
        return self.run(self.argv(*arguments), cwd)

    def report(self):
        return json.loads((self.root / "out.json").read_text())
