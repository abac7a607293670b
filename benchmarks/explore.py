"""Measure an exploration from its JSON report: do its repros replay, how small are they, which are fixed?

    loopwalk explore gsd@1.6.1 --time 10m --seed 1 --out found --json found.json
    python benchmarks/explore.py found.json --later 1.14.0

Whether a group is a real defect takes reading it, which this cannot do.
"""

import argparse
import math
import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Finding, Severity
from loopwalk.model.run import Run
from loopwalk.runner.bench import Bench, all_cores
from loopwalk.store.record import load_run
from loopwalk.triage.replay import Answer, replay


def measured(
    run: Run, finding: Finding, bench: Bench, later: Bench | None, replays: int
) -> dict[str, object]:
    history = run.history(finding)
    repro = repro_of(finding, history)
    calls = [
        call for record in history if record.needed_later or record is history[-1] for call in record.calls
    ]
    tries = 0 if finding.intermittent else replays
    return {
        "calls": len(calls),
        "writes": sum(bool(call.effects) for call in calls),
        "replays": all(replay(bench, repro).answer is Answer.STILL_FAILS for _ in range(tries))
        if tries
        else None,
        "later": replay(later, repro).answer.value if later else "",
    }


def lengths(findings: Sequence[Finding]) -> str:
    lines = sorted(Path(finding.repro).read_text().count("\n") for finding in findings if finding.repro) or [
        0
    ]
    return (
        f"median {statistics.median(lines):g}, nine in ten at most {lines[math.ceil(0.9 * len(lines)) - 1]}"
    )


def by_kind(run: Run) -> dict[str, list[Finding]]:
    cases = [found for found in run.findings if Path(found.repro or "").parent.name == "cases"]
    groups = [found for found in run.findings if found not in cases]
    return {
        "violation groups": [found for found in groups if found.severity is Severity.VIOLATION],
        "smells": [found for found in groups if found.severity is Severity.SMELL],
        "all groups": groups,
        "further cases": cases,
        "all findings": list(run.findings),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("report", type=Path)
    parser.add_argument("--later", metavar="RELEASE", help="replay each repro on this release too")
    parser.add_argument("--replays", type=int, default=3)
    arguments = parser.parse_args()
    run = load_run(arguments.report)
    assert run.exploration, f"{arguments.report} is not the report of an exploration"
    engine, totals, curve = run.provenance.engine, run.totals, run.exploration.curve
    bench = Bench.open(f"{engine.location}@{engine.release}")
    later = Bench.open(f"{engine.location}@{arguments.later}") if arguments.later else None
    findings = sorted(by_kind(run)["violation groups"], key=lambda found: curve[found.group])
    with ThreadPoolExecutor(all_cores()) as executor:
        rows = list(
            executor.map(lambda found: measured(run, found, bench, later, arguments.replays), findings)
        )
    for finding, row in zip(findings, rows, strict=True):
        print(f"{finding.group} at call {curve[finding.group]:>5} {row} {finding.oracle}: {finding.title}")
    steady = [row["replays"] for row in rows if row["replays"] is not None]
    print(f"{len(rows)} violation groups in {totals.calls} calls and {totals.seconds:.0f} s")
    print(f"engine's share of CPU time: {totals.engine_cpu / (totals.engine_cpu + totals.harness_cpu):.0%}")
    print(f"replay {arguments.replays} times in {arguments.replays}: {sum(steady)} of {len(steady)}")
    print(f"median engine calls in a repro: {statistics.median(row['calls'] for row in rows) if rows else 0}")
    for name, found in by_kind(run).items():
        print(f"lines in {len(found)} repros of {name}: {lengths(found)}")
    print(
        f"fixed on {arguments.later}: {sum(row['later'] == Answer.FIXED.value for row in rows)}" * bool(later)
    )
    for calls in range(500, totals.calls + 500, 500):
        print(f"groups by call {calls}: {sum(curve[found.group] <= calls for found in findings)}")


if __name__ == "__main__":
    main()
