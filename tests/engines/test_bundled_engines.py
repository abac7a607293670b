"""OpenSpec and Backlog.md, for real. A call costs up to half a second, so each test takes the short way."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pytest

from loopwalk.model.run import Group, Run
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options, run_scenarios
from loopwalk.triage.baseline import held
from loopwalk.triage.compare_runs import compare
from loopwalk.triage.entries import load_baseline
from loopwalk.triage.replay import Answer, replay

pytestmark = pytest.mark.qa

OLD_OPENSPEC, OPENSPEC, BACKLOG = "openspec@1.1.1", "openspec@1.13.2", "backlog@1.52.0"

# Each by its oracle, and by words of its title.
OPENSPEC_DEFECTS = [
    ("equivalence", "tasks.md starts with a byte-order mark"),
    ("json-contract", "`list specs`"),
]
BACKLOG_DEFECTS = [
    ("collateral", "`task archive`"),
    ("crash", "crashes"),
    ("fresh-checkout", "fresh clone"),
    ("honest-outcome", "`init`"),
    ("lost-update", "`decision create`"),
    ("round-trip", "`config set`"),
    ("round-trip", "line breaks"),
]


@cache
def bench(target: str) -> Bench:
    return Bench.open(target)


def walked(target: str, *scenarios: str) -> Run:
    return run_scenarios(bench(target), bench(target).scenarios(scenarios), Options(cache=False))


def violations(groups: Iterable[Group]) -> set[tuple[str, str]]:
    return {(group.example.scenario, group.example.oracle) for group in groups if group.example.fails}


def held_repro(target: str, oracle: str, words: str) -> Path:
    baseline = load_baseline(bench(target).engine.target)
    entries = baseline.in_force(bench(target).engine.release).values()
    [entry] = [entry for entry in entries if entry.oracle == oracle and words in entry.title]
    return baseline.folder / (entry.repro or "")


def assert_still_fails(target: str, oracle: str, words: str) -> None:
    result = replay(bench(target), held_repro(target, oracle, words))
    assert result.answer is Answer.STILL_FAILS, result.why
    assert result.finding and result.finding.oracle == oracle
    assert not any(transition.record.step.expect for transition in result.transitions)


@pytest.mark.parametrize("target", [OLD_OPENSPEC, OPENSPEC, BACKLOG])
def test_every_scenario_seed_move_and_held_finding_loads(target: str) -> None:
    opened = bench(target)
    spec, loader = opened.engine.spec, opened.loader()
    assert [scenario.name for scenario in opened.scenarios() if scenario.not_run] == []
    assert spec.seeds and all(loader.recipe("seeds", name) for name in spec.seeds)
    assert spec.moves and all(loader.recipe("moves", name) for name in spec.moves)
    assert load_baseline(opened.engine.target).errors == ()


@pytest.mark.parametrize("target", [OPENSPEC, BACKLOG])
def test_the_full_loop_passes_and_reaches_every_point(target: str) -> None:
    run = held(walked(target, "full-loop"), bench(target).engine.target)
    assert (violations(run.groups), run.verdict) == (set(), "passed")
    assert {record.at for record in run.traces[0].steps} >= {
        point for step in run.loop for point in step.points
    }


def test_comparing_openspec_releases_shows_defects_that_no_step_expects_as_fixed() -> None:
    scenarios = ("by-hand", "refusals", "reused-name")
    old, new = walked(OLD_OPENSPEC, *scenarios), walked(OPENSPEC, *scenarios)
    comparison = compare(old, new)
    assert violations(comparison.fixed_groups) == {
        ("by-hand", "routing-validity"),
        ("refusals", "honest-outcome"),
        ("reused-name", "honest-outcome"),
    }
    assert comparison.verdict == "passed"
    assert held(old, bench(OLD_OPENSPEC).engine.target).verdict == "passed"


@pytest.mark.parametrize(("oracle", "words"), OPENSPEC_DEFECTS)
def test_an_openspec_defect_shows_on_the_old_release_alone(oracle: str, words: str) -> None:
    assert_still_fails(OLD_OPENSPEC, oracle, words)
    result = replay(bench(OPENSPEC), held_repro(OLD_OPENSPEC, oracle, words))
    assert result.answer is Answer.FIXED, result.why


@pytest.mark.parametrize(("oracle", "words"), BACKLOG_DEFECTS)
def test_a_backlog_defect_shows(oracle: str, words: str) -> None:
    assert_still_fails(BACKLOG, oracle, words)


def test_openspec_reports_to_nobody() -> None:
    environment = bench(OPENSPEC).engine.environment("")
    assert (environment["OPENSPEC_TELEMETRY"], environment["OPENSPEC_NO_UPDATE_CHECK"]) == ("0", "1")
