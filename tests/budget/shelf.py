"""A shell tool that logs each call, with faults that a step or a perturbation shows."""

import json
from pathlib import Path

from triage.front import loopwalk

TOOL = """\
#!/bin/sh
set -f
{{ printf "%s " $* && echo; }} >> "{log}"
case "{faults} $1 $2" in
  *" crash "*"put last" | *" odd "*"put 007") kill -SEGV $$ ;;
  *" hang "*"put last") exec sleep 600 ;;
esac
case "$1" in
  put) printf %s "$2" > new && mv new item ;;
  mark) printf %s "$2" > new && mv new mark ;;
  get) cat item 2>/dev/null || true ;;
  *) exit 2 ;;
esac
"""
TARGET = """\
name = "shelf"
command = ["{target}/tool.sh"]
timeout = 300
engine.files = ["tool.sh"]
commands.put = { run = "put {name}", effect = "write", output = "none" }
commands.mark = { run = "mark {name}", effect = "write", output = "none" }
commands.get = { effect = "read", output = "scalar" }
"""
SCENARIOS = {"long": ["put a", "get", "put b", "get", "put last"], "short": ["mark x", "mark y"]}


class Shelf:
    def __init__(self, root):
        self.log = root / "calls.log"

    def build(self, *faults, folder="qa"):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "tool.sh").write_text(TOOL.format(log=self.log, faults=f" {'  '.join(faults)} "))
        Path(folder, "tool.sh").chmod(0o755)
        Path(folder, "target.toml").write_text(TARGET)
        for name, steps in SCENARIOS.items():
            tables = [{"run": step.split()} for step in steps]
            Path(folder, f"{name}.json").write_text(json.dumps({"steps": tables}))

    def ask(self, *words):
        """How loopwalk ended, and its JSON report. `calls` is then what the tool itself logged."""
        self.log.write_text("")
        ended = loopwalk(*words, "--json", "-")
        return ended, json.loads(ended.out)

    def run(self, *words, jobs=1):
        return self.ask("run", "qa", "--jobs", jobs, *words)

    def compare(self, *words):
        return self.ask("compare", "old", "new", "--jobs", 1, "--no-cache", *words)

    @property
    def calls(self):
        return [line.strip() for line in self.log.read_text().splitlines()]


def untried(report):
    return {
        scenario["name"]: scenario["untried"] for scenario in report["scenarios"] if "untried" in scenario
    }
