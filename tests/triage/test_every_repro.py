"""Each planted fault's repro and script show it again, and stop once it is mended."""

import pytest

import planted
from loopwalk.judge.repro import repro_of
from loopwalk.runner.bench import Bench
from loopwalk.triage.replay import Answer, replay
from loopwalk.triage.shell import export
from oracles.test_faults import CASES, SHOWN_BY_THE_STEPS
from triage.front import mended, sh

GSD_SCENARIO = """
seed = "started"
steps = [{ run = ["state", "add-blocker", "--text", "No seed has come"] }]
"""
QUICK = ("lowers-values", "odd-exit", "prose", "random-answer", "needs-empty-folder")
# On their shortest walks, the answer for these would be "could not tell".
NEED_MORE_STEPS = (
    "crash",
    "crash-in-envelope",
    "refusal-writes",
    "plain-error",
    "soft-error",
    "ignores-errors",
)
ON_THE_WHOLE_SCENARIO = {*QUICK, *SHOWN_BY_THE_STEPS, *NEED_MORE_STEPS}
SHOWN_BY_A_SCENARIO = [
    pytest.param(name, marks=() if name in QUICK else pytest.mark.qa)
    for name, fault in planted.FAULTS.items()
    if fault.scenario
]


@pytest.mark.parametrize("name", SHOWN_BY_A_SCENARIO)
def test_a_repro_and_its_script_follow_the_fault(tmp_path, name):
    fault, folder = planted.FAULTS[name], planted.target(tmp_path, name)
    short = planted.scenario(folder, "short", *CASES[name][0])
    scenario = fault.scenario if name in ON_THE_WHOLE_SCENARIO else short
    run = planted.run(folder, scenario, perturb=filter(None, [fault.family]))
    finding = next(group.example for group in run.groups if group.example.oracle == fault.oracle)
    repro, bench = repro_of(finding, run.history(finding)), Bench.open(str(folder))

    shown = replay(bench, repro)
    assert shown.answer is Answer.STILL_FAILS, shown.why
    assert shown.finding.fingerprint == finding.fingerprint

    script = export(bench, repro, shown.finding, shown.transitions)
    ended = sh(script.text)
    assert ended.err == ""
    assert "Expected: " in ended.out
    assert name not in QUICK or "cksum" not in script.text or "answered_alike" in script.text
    if fault.oracle == "left-running":
        assert (script.decides, ended.status) == (False, 3)
    else:
        assert ended.status == 1, script.text + ended.out
        is_timed = finding.exact and "rounds=25" in script.text  # then a miss is no sign of a fix
        assert sh(mended(script.text).replace("rounds=25", "rounds=3")).status == (3 if is_timed else 0)

    planted.switch(folder)
    fixed = replay(Bench.open(str(folder)), repro, tries=3)
    assert fixed.answer is Answer.FIXED, fixed.why


@pytest.mark.qa
def test_every_repro_of_a_real_run_and_its_script_show_the_finding_again(tmp_path):
    scenario = tmp_path / "short.toml"
    scenario.write_text(GSD_SCENARIO)
    bench = Bench.open("gsd@1.14.0")
    run = planted.run("gsd@1.14.0", str(scenario), perturb=["canaries"])
    assert run.failed
    for finding in {finding.fingerprint: finding for finding in run.findings}.values():
        repro = repro_of(finding, run.history(finding))
        shown = replay(bench, repro)
        assert shown.answer is Answer.STILL_FAILS, (finding.title, shown.why)
        script = export(bench, repro, shown.finding, shown.transitions)
        assert sh(script.text).status == 1, script.text
