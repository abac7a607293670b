import pytest

from budget.shelf import untried
from loopwalk.execute.budget import BudgetTracker, Limits
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options, run_scenarios
from loopwalk.store.comparison import comparison_data
from loopwalk.store.record import json_text
from loopwalk.triage.compare_runs import compare
from loopwalk.triage.cross_check import Release
from triage.front import loopwalk


def sorts(report):
    return {sort for sort in ("new", "fixed", "unchanged") if report["comparison"][sort]}


@pytest.mark.parametrize(
    ("old", "new", "truth"),
    [
        (["crash"], ["crash"], "unchanged"),
        (["odd"], ["odd"], "unchanged"),
        (["crash"], ["odd"], "unchanged"),  # one group, which the new release shows only when perturbed
        (["odd"], [], "fixed"),
        ([], ["odd"], "new"),
    ],
)
def test_no_budget_gives_a_false_fixed_or_a_false_new(shelf, old, new, truth):
    shelf.build(*old, folder="old")
    shelf.build(*new, folder="new")
    whole = shelf.compare("--only", "values")[1]
    assert truth in sorts(whole)
    for limit in (17, 23, 35, 47, 500):
        ended, report = shelf.compare("--only", "values", "--calls", limit)
        assert len(shelf.calls) == report["totals"]["calls"] <= limit
        assert sorts(report) <= sorts(whole), limit
        left = [side for run in (report, report["comparison"]["old"]) for side in untried(run).values()]
        assert ended.status != 0 or not any("steps" in side for side in left)
    assert (sorts(report), left) == (sorts(whole), [])


def test_both_releases_get_the_same_work(shelf):
    for folder in ("old", "new"):
        shelf.build(folder=folder)
    ended, report = shelf.compare("--calls", 12)
    assert ended.status == 3
    assert untried(report) == untried(report["comparison"]["old"]) != {}
    assert "Left untried on both releases" in ended.err


def test_a_violation_that_was_not_tried_on_the_old_release_is_no_pass(shelf, tmp_path):
    shelf.build(folder="old")
    shelf.build("odd", folder="new")
    benches = [Bench.open(folder) for folder in ("old", "new")]
    releases = tuple(Release(bench, bench.scenarios()) for bench in benches)
    runs = [run_scenarios(*release, Options(("values",), jobs=1)) for release in releases]
    cut = compare(*runs, releases, BudgetTracker(Limits(calls=0)))
    assert (cut.verdict, cut.new_groups, len(cut.unchecked_groups)) == ("inconclusive", (), 1)
    (tmp_path / "cut.json").write_text(json_text(comparison_data(cut)))
    again = loopwalk("report", tmp_path / "cut.json")
    assert (again.status, "whether the old release has" in again.out) == (3, True)


def test_a_step_that_only_the_new_release_reached_is_replayed_on_the_old(shelf):
    for folder in ("old", "new"):
        shelf.build("crash", folder=folder)
    old, new = (Release(bench, bench.scenarios()) for bench in map(Bench.open, ("old", "new")))
    behind = run_scenarios(*old, Options(jobs=1, cache=False, limits=Limits(calls=4)))
    both = compare(behind, run_scenarios(*new, Options(jobs=1, cache=False)), (old, new))
    assert (both.verdict, both.new_groups, len(both.unchanged_groups)) == ("inconclusive", (), 1)
