"""Each planted fault's repro and script show it again, and stop once it is mended."""

import pytest

import planted
from loopwalk.judge.repro import repro_of
from loopwalk.runner.bench import Bench
from loopwalk.triage.replay import Answer, replay
from loopwalk.triage.shell import export
from triage.front import mended, sh

SHOWN_BY_A_SCENARIO = [name for name, fault in planted.FAULTS.items() if fault.scenario]


@pytest.mark.parametrize("name", SHOWN_BY_A_SCENARIO)
def test_a_repro_and_its_script_follow_the_fault(tmp_path, name):
    fault, folder = planted.FAULTS[name], planted.target(tmp_path, name)
    run = planted.run(folder, fault.scenario, perturb=filter(None, [fault.family]))
    finding = next(group.example for group in run.groups if group.example.oracle == fault.oracle)
    repro, bench = repro_of(finding, run.history(finding)), Bench.open(str(folder))

    shown = replay(bench, repro)
    assert shown.answer is Answer.STILL_FAILS, shown.why
    assert shown.finding.fingerprint == finding.fingerprint

    script = export(bench.engine, shown.finding, shown.moments)
    ended = sh(script.text)
    assert ended.err == ""
    assert "Expected: " in ended.out
    if fault.oracle == "left-running":
        assert (script.decides, ended.status) == (False, 3)
    else:
        assert ended.status == 1, script.text + ended.out
        assert sh(mended(script.text).replace("rounds=25", "rounds=3")).status == 0, script.text

    planted.switch(folder)
    fixed = replay(Bench.open(str(folder)), repro, tries=3)
    assert fixed.answer is Answer.FIXED, fixed.why
