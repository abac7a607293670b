"""The lane walks every scenario. These check that it can tell good from bad while it does."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import planted
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options, run_scenarios
from loopwalk.triage.baseline import held
from loopwalk.triage.compare_runs import compare
from loopwalk.triage.replay import Answer, replay

pytestmark = [pytest.mark.qa, pytest.mark.xdist_group("gsd")]

ROOT = Path(__file__).parents[2]
CONTRACT_ORACLES = (
    "exit-contract",
    "json-contract",
    "value-hygiene",
    "read-only-idempotence",
    "monotonic-progress",
    "routing-validity",
    "determinism",
    "soft-error-exit-zero",
    "untyped-success",
    "contract-conflict",
)


@pytest.fixture(scope="module")
def bench():
    return Bench.open("gsd")


@pytest.fixture(scope="module")
def run(bench):
    walked = run_scenarios(bench, bench.scenarios(["full-loop", "contracts"]), Options())
    return held(walked, bench.engine.target)


def test_the_walk_passes_through_every_point_of_the_engines_own_loop(run):
    assert [step.step for step in run.loop] == ["discuss", "plan", "execute", "verify", "ship"]
    assert all(run.points.values())
    assert run.verdict == "passed"


@pytest.mark.parametrize("oracle", CONTRACT_ORACLES)
def test_each_oracle_makes_a_real_check(run, oracle):
    assert run.oracles[oracle].checked > 0


def test_the_real_engine_gives_a_smell(run):
    assert run.smells


def test_two_releases_differ_and_one_does_not_differ_from_itself(run):
    old, again = (planted.run(f"gsd@{version}", "contracts") for version in ("1.11.0", "1.14.0"))
    new = planted.run("gsd@1.14.0", "contracts", cache=True)  # as `run` walked it
    changes = [change for some in compare(old, new).changes.values() for change in some]
    assert any(change.aspect == "result kind" and "--confirm" in change.new for change in changes)
    assert any(
        change.aspect == "exit code" and "--pick" in change.argv and change.old == "0" for change in changes
    )
    itself = compare(new, again)
    assert itself.compared and not itself.differs


def test_a_scenario_built_to_fail_fails(bench, tmp_path):
    path = tmp_path / "wrong.toml"
    path.write_text('[[steps]]\nrun = ["init", "new-project"]\nexpect = { "$.project_exists" = true }\n')
    wrong = run_scenarios(bench, bench.scenarios([str(path)]), Options(cache=False))
    assert ([finding.oracle for finding in wrong.failed], wrong.status) == (["expectation"], 1)


@pytest.mark.parametrize("group", ["c03fee9d249e", "439ce2f4b4a3", "85ce2471e4f3"])
def test_a_full_disk_and_each_race_show_at_the_first_try(bench, group):
    [repro] = ROOT.glob(f"scenarios/gsd/held/repros/*-{group}.toml")
    shown = replay(bench, repro)
    assert (shown.answer, shown.tries, shown.finding.exact) == (Answer.STILL_FAILS, 1, True)


def test_the_docs_list_exactly_the_held_findings():
    listed = set(re.findall(r"\]\(\.\./(scenarios/[^)]+)\)", (ROOT / "docs" / "findings.md").read_text()))
    repros = {str(path.relative_to(ROOT)) for path in ROOT.glob("scenarios/*/held/repros/*")}
    assert listed == repros


def test_the_demo_shows_the_loop_a_violation_a_smell_a_mutation_and_the_page(run, tmp_path):
    (tmp_path / "scenarios").symlink_to(ROOT / "scenarios")
    settings = f"BIN={Path(sys.executable).parent}", f"READY={ROOT / 'Makefile'}", "-o", ROOT / "Makefile"
    argv = ["make", "-f", ROOT / "Makefile", *settings, "demo"]
    printed = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    steps = r"\s+".join(
        rf"{step} +\d+ calls?: [^~]*?" for step in ("discuss", "plan", "execute", "verify", "ship")
    )
    assert re.search(rf"The loop\s+{steps}Smells [^~]*a violation under checkbox-case[^~]*PASSED", printed)
    assert re.search(
        r"Held violation: equivalence[^~]* expected +\d[^~]* seen +\d[^~]*== the control", printed
    )
    assert ".loopwalk/demo.html" in printed and (tmp_path / ".loopwalk" / "demo.html").is_file()
