"""Running loopwalk's commands in this process, as from a folder."""

import contextlib
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

from click.testing import CliRunner

from loopwalk.cli.group import loopwalk
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options, run_scenarios

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"
EXAMPLE = DOCS / "example"


class Made(NamedTuple):
    folder: Path
    printed: str

    @property
    def text(self):
        return (self.folder / "target.toml").read_text()

    @property
    def target(self):
        return tomllib.loads(self.text)

    @property
    def commands(self):
        return self.target["commands"]

    @property
    def steps(self):
        return tomllib.loads((self.folder / "first-walk.toml").read_text())["steps"]

    def run(self, *families):
        bench = Bench.open(str(self.folder))
        return run_scenarios(bench, bench.scenarios(), Options(families, cache=False))

    def violations(self, *families):
        run = self.run(*families)
        assert not [doubt for doubt in run.doubts if doubt.blocking]
        return {finding.title for finding in run.findings if finding.fails}


def python(script):
    return sys.executable, "-IS", str(script)


def invoke(*words):
    """What it printed. An expected failure is raised."""
    result = CliRunner().invoke(loopwalk, words, standalone_mode=False, catch_exceptions=False)
    assert not result.return_value, result.output
    return result.output


def init(folder, commands, *words):
    (folder / "commands.txt").write_text(commands)
    with contextlib.chdir(folder):
        return Made(folder / "qa", invoke("init", "--commands", "commands.txt", *words))
