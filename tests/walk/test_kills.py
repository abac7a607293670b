"""What a target can say about the call that follows a kill."""

import json
import sys

import pytest

import planted
from loopwalk import InputError
from loopwalk.judge.repro import repro_of
from loopwalk.runner.bench import Bench
from loopwalk.triage.replay import replay
from loopwalk.triage.shell import export
from triage.front import sh

# Its lock expires after a minute, by a clock that NOW pins.
ENGINE = """
import os, sys, time
now = float(os.environ["NOW"] or time.time())
if os.path.exists("lock") and now - os.stat("lock").st_mtime < 60:
    sys.exit("locked")
open("lock", "w").close()
time.sleep(0.1)
open("note", "w").close()
os.remove("lock")
"""
MANIFEST = f"""
command = [{json.dumps(sys.executable)}, "-I", "-S", "{{target}}/tool.py"]
env = {{ NOW = "0" }}
commands.save = {{ effect = "write" }}
"""
BY_DESIGN = '[oracles.interrupt-safety]\ncause = "stale lock"\nreason = "By design"\n'


def killed(folder, manifest):
    (folder / "tool.py").write_text(ENGINE)
    (folder / "target.toml").write_text(manifest)
    return planted.run(folder, planted.scenario(folder, "short", {"run": ["save"], "probes": ["kill"]}))


@pytest.mark.parametrize(
    ("more", "causes"),
    [
        pytest.param("", [("stale lock",)], id="pinned"),
        pytest.param('real_time = { NOW = "" }', [], id="released"),
    ],
)
def test_a_lock_expires_once_the_pinned_clock_is_released(tmp_path, more, causes):
    run = killed(tmp_path, MANIFEST + more)
    assert [finding.cause for finding in run.findings] == causes
    assert run.oracles["interrupt-safety"].checked == 1


def test_a_script_makes_the_call_after_a_kill_by_the_same_clock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Only under `real_time` does the lock look fresh.
    run = killed(tmp_path, MANIFEST.replace('"0"', '"1e12"') + 'real_time = { NOW = "0" }')
    [finding], bench = run.findings, Bench.open(str(tmp_path))
    repro = repro_of(finding, run.history(finding))
    shown = replay(bench, repro)
    assert sh(export(bench, repro, shown.finding, shown.transitions).text).status == 1


@pytest.mark.parametrize(
    ("fault", "call", "graded"),
    [
        pytest.param("stale-lock", "add a", ("smell", "By design"), id="regraded-cause"),
        pytest.param("torn-write", "set owner a", ("violation", ""), id="other-cause"),
    ],
)
def test_a_regrade_of_one_cause_leaves_the_others(tmp_path, fault, call, graded):
    folder = planted.target(tmp_path, fault, more=BY_DESIGN)
    run = planted.run(folder, planted.scenario(folder, "short", {"run": call.split(), "probes": ["kill"]}))
    assert [(finding.severity, finding.reason) for finding in run.findings] == [graded]


@pytest.mark.parametrize(
    ("table", "fix"),
    [(f'{BY_DESIGN}severity = "off"', 'use "smell"'), (BY_DESIGN.replace("stale lock", ""), "leave it out")],
)
def test_a_cause_cannot_be_turned_off_or_be_empty(tmp_path, table, fix):
    with pytest.raises(InputError, match=fix):
        Bench.open(str(planted.target(tmp_path, more=table)))
