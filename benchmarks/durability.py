"""Are known unsafe saves found in every run, and what do the kill states of a write cost?

    python benchmarks/durability.py OUT [--runs 10]

Each tool gets `init` on its commands in benchmarks/unsafe-saves, and then `explore` with a new seed for each
run. npm and Taskwarrior 2.6.2 must be on PATH. The cost is the CPU time of the engine and of loopwalk for all
the states of a write, divided by that for a plain call. The two take turns.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from lab import ENV, LOOPWALK

from loopwalk.model.finding import Finding
from loopwalk.properties import AtPoint
from loopwalk.runner.bench import Bench, Stopwatch
from loopwalk.store.record import load_run
from loopwalk.walk.script import transitions

COMMANDS = Path(__file__).absolute().with_name("unsafe-saves")
TORN = {"emptied by a kill": r"interrupt-safety .* is empty"}
# For each tool: its package, the calls of a run, and for each defect a pattern that a violation must match.
TOOLS = {
    "codespell": ("pypi:codespell@2.4.1", 100, TORN),
    "pyupgrade": ("pypi:pyupgrade@3.21.0", 100, TORN),
    "tombi": ("pypi:tombi@1.5.6", 100, TORN),
    "npm": (None, 100, {"emptied by a kill": r"interrupt-safety .*`pkg set`.* is empty"}),
    "task": (
        None,
        1000,
        {
            "all tasks lost on a kill": r"interrupt-safety .*pending.data is empty",
            "exit 0 after a failed write": r"fault-safety .* reported as a success",
            "lost update between two tasks": r"lost-update .* not all take effect.* 1 \w+ .*& 2 \w+",
        },
    ),
}
ROUNDS = 20


def loopwalk(folder: Path, *words: object) -> None:
    argv = [LOOPWALK, *map(str, words)]
    ended = subprocess.run(
        argv, cwd=folder, env=ENV, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if ended.returncode > 1:
        sys.exit(f"{folder.name}: {words[0]} ended with status {ended.returncode}:\n{ended.stderr}")


def violations(folder: Path, seed: int, calls: int) -> list[str]:
    loopwalk(
        folder, "explore", "target", "--calls", calls, "--seed", seed, "--json", "run.json", "--out", seed
    )
    run = load_run(folder / "run.json")

    def told(finding: Finding) -> str:
        raced = " & ".join(map(" ".join, run.history(finding)[-1].step.parallel or ()))
        return f"{finding.oracle} {finding.title} {finding.seen} {raced}"

    return [told(finding) for finding in run.failed]


def costs(target: str, scenario: str) -> list[tuple[float, int]]:
    """For each write: the ratio, and its points."""
    bench, found = Bench.open(target), []
    [walked] = bench.scenarios([scenario])
    with bench.calling(share=False) as executor:
        taken = transitions(executor, walked.steps, walked.file.vars)
        writes = {
            step.record.result.command: step
            for step in taken
            if step.record.result and step.record.changed_state
        }
        for step in list(writes.values())[:3]:
            spent, points = {None: 0.0, AtPoint("watch"): 0.0}, 0
            for fault in [*spent] * ROUNDS:
                stopwatch, call = Stopwatch(), step.record.result.invocation.with_fault(fault)
                course = executor.call(step.before.world, call).course
                points = len(course.worlds) if course and not course.unexplained else points
                totals = stopwatch.totals(executor.counter)
                spent[fault] += totals.engine_cpu + totals.harness_cpu
            found.append((spent[AtPoint("watch")] / spent[None], points))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path, help="a folder for the targets and the reports")
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    targets = {"git": ("git", "full-loop"), "gsd": ("gsd", "greenfield")}
    for name, (package, calls, defects) in TOOLS.items():
        shutil.rmtree(folder := arguments.out.absolute() / name, ignore_errors=True)
        folder.mkdir(parents=True)
        install = ["--package", package] if package else []
        loopwalk(folder, "init", name, *install, "-c", COMMANDS / f"{name}.txt", "-o", "target")
        runs = [violations(folder, seed, calls) for seed in range(1, arguments.runs + 1)]
        for defect, pattern in defects.items():
            found = sum(any(re.search(pattern, text) for text in run) for run in runs)
            print(f"{name}, {defect}: found in {found} of {len(runs)} runs", flush=True)
        targets[name] = (str(folder / "target"), "first-walk")
    for name, (target, scenario) in targets.items():
        ratios, points = zip(*costs(target, scenario), strict=True)
        most = f"at most {max(ratios):.2f}, for up to {max(points)} points"
        print(f"{name}: {median(ratios):.2f} times the CPU, {most}")


if __name__ == "__main__":
    main()
