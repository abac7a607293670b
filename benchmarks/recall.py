"""How many known defects do the oracles find, given each case's files and commands but not its check?

    python benchmarks/recall.py CASES [ID...] [--target gsd] [--clean FILE] [--all-families]

A case is a JSON file with `id`, `kind`, `affected`, `fixed`, `files` and `steps`. It is found when a
violation of the right oracle fires on its newest affected release, and is gone on the one that fixed it.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from loopwalk.documents.convert import structure
from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Finding
from loopwalk.model.run import Run
from loopwalk.model.schedule import EVERY_FAMILY
from loopwalk.model.step import Step
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options, run_scenarios
from loopwalk.scenario.plan import Scenario

ORACLES = {
    "agreement": {"agreement"},
    "collateral": {"collateral"},
    "concurrency": {"lost-update"},
    "crash": {"crash"},
    "equivalence": {"equivalence"},
    "honest-outcome": {"honest-outcome"},
    "idempotence": {"write-idempotence"},
    "monotonic": {"monotonic-progress"},
    "read-only": {"read-only-idempotence", "honest-outcome"},  # the second is the one that judges dry runs
    "round-trip": {"round-trip"},
    "routing": {"routing-validity"},
    "value": {"value-hygiene"},
}
# To save calls, a case gets only the families that feed its oracle, and only if a plain run finds nothing.
FEEDS = {
    "agreement": ("relations",),
    "collateral": ("canaries",),
    "concurrency": ("races",),
    "equivalence": ("spellings", "twins"),
    "honest-outcome": ("relations",),
    "monotonic": ("relations",),
    "routing": ("relations",),
}


def scenario_of(case: dict[str, Any], bench: Bench, clean: Path) -> Scenario:
    """A case of equivalence starts from clean files, where `clean` has a list of edits for it."""
    files = dict(case["files"])
    for edit in json.loads(clean.read_text()).get(case["id"], ()) if clean.is_file() else ():
        assert edit["old"] in files[edit["file"]], f"{clean}: {case['id']}: the text to replace is not there"
        files[edit["file"]] = files[edit["file"]].replace(edit["old"], edit["new"], 1)
    steps = [*bench.engine.spec.setup, *(Step(write=path, text=text) for path, text in files.items())]
    for step in case["steps"]:
        if "write" in step:
            steps += [Step(write=path, text=text) for path, text in step["write"].items()]
        else:
            steps.append(structure({**step, "outcome": "any"}, Step))
    return Scenario.of(case["id"], tuple(steps))


def gone(run: Run, finding: Finding, fixed: Bench | None) -> bool:
    if fixed is None:
        return True
    repro = Scenario.of("repro", repro_of(finding, run.history(finding)).steps)
    return all(again.group != finding.group for again in run_scenarios(fixed, [repro], Options()).findings)


def found(
    case: dict[str, Any], benches: dict[str, Bench], arguments: argparse.Namespace
) -> Iterator[Finding]:
    bench = benches[case["affected"][-1]]
    fixed = benches[case["fixed"][0]] if case["fixed"] else None
    scenario = scenario_of(case, bench, arguments.clean)
    families = (EVERY_FAMILY,) if arguments.all_families else FEEDS.get(case["kind"], ())
    for perturb in dict.fromkeys([(), families]):
        run = run_scenarios(bench, [scenario], attrs.evolve(Options(), perturb=perturb))
        examples = [group.example for group in run.groups if group.example.fails]
        if hits := [
            found for found in examples if found.oracle in ORACLES[case["kind"]] and gone(run, found, fixed)
        ]:
            yield from hits
            return
    yield from (
        found for found in examples if found.oracle not in ORACLES[case["kind"]] and gone(run, found, fixed)
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path)
    parser.add_argument("ids", nargs="*", help="only cases whose ids hold one of these")
    parser.add_argument("--target", default="gsd")
    parser.add_argument("--clean", type=Path, default=Path(__file__).with_name("clean-files.json"))
    parser.add_argument("--all-families", action="store_true")
    arguments = parser.parse_args()
    cases = [json.loads(path.read_text()) for path in sorted(arguments.cases.glob("*.json"))]
    cases = [
        case for case in cases if not arguments.ids or any(wanted in case["id"] for wanted in arguments.ids)
    ]
    if not cases:
        sys.exit(f"{arguments.cases}: there are no such cases here")
    releases = {release for case in cases for release in (case["affected"][-1], *case["fixed"][:1])}
    benches = {release: Bench.open(f"{arguments.target}@{release}") for release in releases}
    misses = []
    for case in cases:
        findings = list(found(case, benches, arguments))
        hit = any(found.oracle in ORACLES[case["kind"]] for found in findings)
        misses += [] if hit else [case["id"]]
        print(f"{'found ' if hit else 'MISSED'} {case['id']}", flush=True)
        for finding in findings:
            print(f"         {finding.oracle}: {finding.title}", flush=True)
    print(f"{len(cases) - len(misses)} of {len(cases)} found. Missed: {', '.join(misses) or 'none'}")


if __name__ == "__main__":
    main()
