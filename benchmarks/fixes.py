"""How many publicly reported fixes does `compare --explore` show, given only a few ordinary commands?

    python benchmarks/fixes.py OUT [TOOL...] [--calls 3000] [--seed 1] [--score-only]

Each tool in benchmarks/tools gets `init --discover`, unless field.py has left its target in OUT. The release
with the bugs is then compared with each release that mends one. A fix is shown if a finding with its signs is
listed as fixed, or if a change of behaviour has the signs in changes.toml.
"""

import argparse
import json
import re
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from field import SIGNS, TOOLS, chosen, has_signs, later_target, learn, loopwalk

from loopwalk.model.release_comparison import Comparison
from loopwalk.report.comparison import steps_before
from loopwalk.store.comparison import comparison_from

CHANGE_SIGNS = tomllib.loads((TOOLS / "changes.toml").read_text())


def compare(name: str, tool: dict[str, Any], folder: Path, arguments: argparse.Namespace) -> None:
    if not (folder / "target").exists():
        learn(name, tool, folder)
    later, budget = later_target(tool, folder), ["--calls", arguments.calls, "--seed", arguments.seed]
    for release in dict.fromkeys(bug["passes_on"] for bug in tool["bugs"] if bug["passes_on"]):
        words = ["target", f"{later}@{release}", "--explore", *budget, "--json", f"{release}.json"]
        loopwalk(folder, release, "compare", *words)


def shown_by(comparison: Comparison, name: str, bug: str) -> str:
    for group in comparison.fixed_groups:
        if any(has_signs(finding, SIGNS[name][bug]) for finding in group.findings):
            return f"fixed: {group.example.title}"
    for changes in comparison.changes.values():
        for change in changes:
            parts = (*steps_before(change, comparison.new), *change.argv, change.old, change.new, change.diff)
            signs = CHANGE_SIGNS.get(name, {}).get(bug)
            if signs and all(re.search(sign, " ".join(parts), re.DOTALL) for sign in signs):
                return f"changed: {change.invocation.shell()}"
    return ""


def main() -> None:
    arguments, tools = chosen(__doc__)
    out, shown = arguments.out.absolute(), []
    if not arguments.score_only:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda name: compare(name, tools[name], out / name, arguments), tools))
    for name, tool in tools.items():
        for bug in (bug for bug in tool["bugs"] if bug["passes_on"]):
            report = out / name / f"{bug['passes_on']}.json"
            shown.append(
                how := shown_by(comparison_from(json.loads(report.read_text()), report), name, bug["id"])
            )
            print(f"{name} {bug['id']}: {how or 'MISSED'}")
    print(f"{sum(map(bool, shown))} of {len(shown)} fixes shown")


if __name__ == "__main__":
    main()
