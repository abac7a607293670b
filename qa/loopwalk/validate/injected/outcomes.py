"""A pytest plugin for the run on the base: keeps only the changed tests, and notes how each ends."""

from __future__ import annotations

import json
import os
from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))
_tests: dict[str, str] = {}


def pytest_collection_modifyitems(config: Any, items: list[Any]) -> None:
    with open(os.path.join(_HERE, "wanted.json"), encoding="utf-8") as stream:
        wanted = set(json.load(stream))
    for item in items:
        file = os.path.relpath(str(getattr(item, "path", None) or item.fspath), config.invocation_params.dir)
        test = file + "::" + item.nodeid.partition("::")[2].partition("[")[0]
        if test in wanted:
            _tests[item.nodeid] = test
    items[:] = [item for item in items if item.nodeid in _tests]


def pytest_runtest_logreport(report: Any) -> None:
    if report.when != "call" or report.skipped or report.nodeid not in _tests:
        return
    crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
    if not crash.startswith(("ImportError", "ModuleNotFoundError")):
        with open(os.path.join(_HERE, "outcomes.jsonl"), "a", encoding="utf-8") as stream:
            stream.write(json.dumps([_tests[report.nodeid], report.outcome]) + "\n")
