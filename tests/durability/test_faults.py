"""Writes that meet a full disk, an I/O error, a refusal or a short write."""

import pytest

from durability.cellars import ADD, bench, cellar, perturbed, saved_repro
from loopwalk.triage.replay import Answer, replay
from loopwalk.triage.shell import export
from triage.front import sh

UNSAFE = {
    "in-place": ("leaves cellar.json half written", "a full disk at `write cellar.json` and from there on"),
    "falls-back": ("leaves cellar.json half written", "and from there on: cellar.json is empty"),
    "ignores-errors": ("is reported as a success", '"Merlot" was not stored'),
}


@pytest.mark.parametrize("ways", UNSAFE)
def test_a_loss_or_a_false_success_replays_and_exports_until_it_is_mended(tmp_path, monkeypatch, ways):
    monkeypatch.chdir(tmp_path)
    run = perturbed(folder := cellar(tmp_path, ways), "faults")
    [finding], (title, seen) = run.failed, UNSAFE[ways]
    assert (finding.oracle, finding.harm, finding.intermittent) == ("fault-safety", "data-loss", False)
    assert title in finding.title and seen in finding.seen

    shown = replay(opened := bench(folder), repro := saved_repro(tmp_path, run, finding))
    assert shown.answer is Answer.STILL_FAILS
    assert sh(export(opened, repro, shown.finding, shown.transitions).text).status == 1
    assert replay(bench(cellar(tmp_path, "")), repro).answer is Answer.FIXED


def test_a_short_write_whose_count_is_ignored_is_found(tmp_path):
    long = {"write": "cellar.json", "text": str([f"Wine{'s' * n}" for n in range(20)]).replace("'", '"')}
    run = perturbed(cellar(tmp_path, "ignores-count"), "faults", long, ADD)
    assert run.failed and all("a short write" in finding.seen for finding in run.failed)


@pytest.mark.parametrize("ways", ["", "journal", "lock-file"])
def test_a_clean_error_with_the_old_state_or_the_new_passes(tmp_path, ways):
    run = perturbed(cellar(tmp_path, ways), "faults")
    assert (run.findings, run.doubts, run.oracles["fault-safety"].checked) == ((), (), 1)
    [branch] = run.traces[0].steps[-1].branches
    failures = {probe.result.fault.action for probe in branch.steps[0].probes if probe.result.is_sabotaged}
    assert failures == {"full-disk", "io-error", "no-permission", "short-write"}


def test_a_tool_that_survives_every_kill_may_still_fail_on_a_lasting_error(tmp_path):
    assert perturbed(cellar(tmp_path, "falls-back"), "kills").findings == ()


def test_a_kill_and_a_failed_write_that_tear_one_save_are_one_group(tmp_path):
    folder = cellar(tmp_path, "in-place")
    [killed], [failed] = (perturbed(folder, family).failed for family in ("kills", "faults"))
    assert (killed.group, killed.oracle) == (failed.group, "interrupt-safety")
