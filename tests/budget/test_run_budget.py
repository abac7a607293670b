import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import planted
from budget.shelf import untried
from loopwalk.execute.budget import Limits
from loopwalk.report.posted import ledger_body
from loopwalk.store.record import load_run
from triage.front import loopwalk

VALUES = ("--only", "values", "--only", "mixed-values")


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_limit_holds_and_only_a_run_with_every_scripted_step_passes(shelf, jobs):
    shelf.build()
    needed = shelf.run("--no-cache")[1]["totals"]["calls"]
    for limit in (1, needed // 2, needed - 1, needed):
        ended, report = shelf.run("--no-cache", "--calls", limit, jobs=jobs)
        assert len(shelf.calls) == report["totals"]["calls"] == limit
        assert (ended.status, bool(untried(report))) == ((0, False) if limit == needed else (3, True))


def test_scenarios_advance_in_turn_and_before_any_perturbation(shelf):
    shelf.build()
    shelf.run("--no-cache", *VALUES, "--calls", 60)
    order = list(dict.fromkeys(shelf.calls))
    assert order[:6] == ["put a", "mark x", "get", "mark y", "put b", "put last"]
    assert len(order) > 8


def test_a_small_budget_meets_every_family_and_command(shelf):
    shelf.build()
    scripted = shelf.run("--no-cache")[1]["totals"]["calls"]
    ended, report = shelf.run("--no-cache", *VALUES, "--calls", scripted + 50)
    tried = {
        (branch["family"], step["argv"][0])
        for scenario in report["scenarios"]
        for step in scenario["steps"]
        for branch in step.get("branches", ())
    }
    assert tried == {(family, command) for family in VALUES[1::2] for command in ("put", "mark")}
    assert ended.status == 0
    assert untried(report) == {
        "long": {"perturbations": {"values": ["put"]}},
        "short": {"perturbations": {"values": ["mark"]}},
    }


def test_enough_budget_finds_what_no_budget_does(tmp_path):
    folder = planted.target(tmp_path, "lowers-values", "odd-exit")
    free, limited = (
        planted.run(folder, "settings", perturb=["twins", "mixed-values"], limits=limits)
        for limits in (Limits(), Limits(600, 5000))
    )
    assert len(free.failed) > 1
    assert limited.findings == free.findings
    assert not any(trace.untried for trace in limited.traces)


def test_a_finding_is_told_when_met_and_run_again_within_the_budget(shelf):
    shelf.build("odd")
    ended, report = shelf.run(*VALUES, "--calls", 64)
    assert (ended.status, len(shelf.calls) <= 64, bool(untried(report))) == (1, True, True)
    assert report["reruns"] == {report["groups"][0]["group"]: [1, 1]}
    told = next(line for line in ended.err.splitlines() if line.startswith("possible violation: "))
    assert "long, step 1, value name: number-like" in told


def test_a_violation_with_no_call_left_for_its_rerun_fails_and_says_so(shelf):
    shelf.build("crash")
    shelf.run("--no-cache", "--calls", 100)
    ended, report = shelf.run("--no-cache", "--calls", shelf.calls.index("put last") + 1)
    assert ended.status == 1
    assert report["unconfirmed"] == sorted({finding["fingerprint"] for finding in report["findings"]})
    assert "not confirmed: the budget ended first" in ended.err


def test_a_scenario_whose_commands_are_all_perturbed_elsewhere_ends(shelf):
    shelf.build()
    Path("qa/again.json").write_text('{"steps": [{"run": ["put", "a"]}]}')
    ended, report = shelf.run("--only", "twins")
    assert (ended.status, untried(report)) == (0, {})


def test_a_call_that_the_time_cuts_is_no_finding(shelf):
    shelf.build("hang")
    ended, report = shelf.run("--time", "2s")
    assert (ended.status, report["findings"], report.get("interrupted")) == (3, [], None)
    assert untried(report)["long"]["steps"] >= 1


def test_a_cut_scenario_is_not_cached_as_whole(shelf):
    shelf.build()
    for limit in (8, 20):
        shelf.run(*VALUES, "--calls", limit)
    assert shelf.run(*VALUES)[1]["totals"]["reused"] == 0
    ended, report = shelf.run(*VALUES, "--calls", 1)
    assert (ended.status, report["totals"]["reused"], untried(report)) == (0, 2, {})


@pytest.mark.parametrize(("fault", "limit"), [("crash", 8), ("odd", 23)])
def test_a_hold_in_what_was_left_untried_is_not_stale(shelf, fault, limit):
    shelf.build(fault)
    shelf.run(*VALUES)
    assert loopwalk("triage", "--hold-all", "--reason", "known").status == 0
    assert "like a held finding: " in shelf.run(*VALUES)[0].err
    assert "stale" not in shelf.run(*VALUES, "--no-cache", "--calls", limit)[1]
    shelf.build()
    assert shelf.run(*VALUES)[1]["stale"]


def test_every_report_says_what_was_left_also_after_a_merge(shelf):
    shelf.build()
    for shard, limit in (("1/2", 3), ("2/2", 12)):
        Path(f"{shard[0]}.json").write_text(shelf.run(*VALUES, "--shard", shard, "--calls", limit)[0].out)
    ended = loopwalk("merge", "1.json", "2.json", "--markdown=m", "--html=h", "--junit=j", "--json=r")
    assert ended.status == 3
    body = json.dumps(ledger_body(load_run(Path("r"))))
    for text in (ended.out, Path("m").read_text(), Path("h").read_text(), body):
        assert "of long" in text
        assert "`mark` (begun) in short" in text or "`mark` in short" in text
    cases = {case.get("name"): case for case in ElementTree.parse("j").iter("testcase")}
    assert cases["untried steps"].find("error") is not None
    assert "mark" in cases["untried: values"].find("skipped").get("message")


@pytest.mark.parametrize("command", ["run git", "compare git git", "init git"])
@pytest.mark.parametrize(
    ("words", "fix"), [("--calls 0", "from 1 up"), ("--calls many", "from 1 up"), ("--time -1", "like 90s")]
)
def test_a_bad_limit_is_refused_with_an_example(command, words, fix):
    ended = loopwalk(*command.split(), *words.split())
    assert (ended.status, fix in ended.err) == (2, True)
