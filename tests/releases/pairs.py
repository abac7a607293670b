"""Two releases of the planted engine, compared as a user would."""

import json
from pathlib import Path

import planted
from loopwalk.store.comparison import comparison_from
from triage.front import loopwalk

MIGRATES = '[upgrade]\nmigrate = ["migrate"]\n'


def releases(tmp_path, changes, more=""):
    return planted.target(tmp_path), planted.target(tmp_path, *changes.split(), more=more)


def compared(*words):
    """What it printed, and the comparison as its JSON report has it."""
    ended = loopwalk("compare", *words, "--jobs", 1, "--json", report := Path("compare.json"))
    assert report.exists(), ended.err
    return ended, comparison_from(json.loads(report.read_text()), report)


def calls_in(steps):
    return sum(step.run is not None for step in steps)
