"""Where warm engines are used, and what keeps their mistakes out of a report."""

import json
import sys
import tomllib
from pathlib import Path

import pytest

from loopwalk.execute.warm import WarmEngine
from loopwalk.model.invocation import Invocation, KillOnChange
from loopwalk.target.blocks import BlockedError
from triage.front import latest_run, loopwalk
from warm.tools import tool, warmed

# It tells a warm call by its parent, as a stand-in for any way in which the two might differ.
NOTES = """
import json, os, sys, time
warm = "fork.py" in open(f"/proc/{{os.getppid()}}/cmdline").read()
with open(os.environ.get("LOG", os.devnull), "a") as log: print(warm, file=log)
rows = json.load(open("db.json")) if os.path.exists("db.json") else []
if sys.argv[1] == "add": text = sys.argv[2]; json.dump([*rows, {stored}], open("db.json", "w")); print({said})
else: print(json.dumps(rows))
"""
TARGET = """
env.LOG = "{target}/../log"
writable = ["{target}/../log"]
oracles.interrupt-safety = { severity = "off", reason = "it writes in place" }
oracles.fault-safety = { severity = "off", reason = "it writes in place" }
commands.list = { effect = "read", output = "json" }
commands.add.run = "add {text}"
commands.add.effect = "write"
commands.add.reads_back = [{ read = "list", select = "$[*]", test = "contains", value = "{text}" }]
"""


def notes(stored="text", said="'Added'"):
    tool({"notes.py": NOTES.format(stored=stored, said=said)}, TARGET)
    Path("log").write_text("")


def logged():
    lines = Path("log").read_text().split()
    return lines.count("True"), lines.count("False")


def explored(*words, calls=70):
    return loopwalk("explore", "qa", "--calls", calls, "--seed", 1, "--jobs", 1, *words), latest_run()


def test_explore_is_warm_by_itself_and_counts_both_kinds_of_call():
    notes("text.replace('|', '')")
    ended, run = explored(calls=200)
    warm, real = logged()
    assert (run.totals.warm_calls, run.totals.calls) == (warm, warm + real)
    assert real < warm < warm + real <= 200
    assert f"({warm} warm, {real} real)" in " ".join(ended.out.split())
    [lost] = (finding for finding in run.failed if finding.oracle == "round-trip")
    assert loopwalk("replay", lost.fingerprint).status == 1


def test_no_warm_and_scripted_walks_start_a_process_for_each_call():
    notes()
    Path("qa/walk.toml").write_text('steps = [{ run = ["add", "a"] }, { run = ["list"] }]')
    assert explored("--no-warm", calls=12)[1].totals.warm_calls == 0
    assert loopwalk("run", "qa").status == 0
    assert logged()[0] == 0 < logged()[1]


def test_kills_races_and_calls_with_their_own_variables_are_real():
    notes()
    add = Invocation(["add", "a"])
    with warmed() as executor:
        executor.race(executor.start, [add, add])
        executor.call(executor.start, add.with_env({"TZ": "Asia/Tokyo"}))
        executor.call(executor.start, add.with_fault(KillOnChange((".",))))
    assert logged() == (0, 4)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"said": "'Added', warm"}, 'is "Added True'),
        ({"stored": "text * (1 + warm)"}, "it writes *.json unlike a real process"),
        ({"said": "time.time_ns(), 'a warm one' * warm"}, "a warm one"),
    ],
)
def test_the_first_difference_turns_it_off_and_says_why(change, why):
    notes(**change)
    with warmed() as executor:
        first = executor.call(executor.start, Invocation(["add", "a"]))
        assert executor.warm.off.startswith("in `add a`, ")
        assert why in executor.warm.off
        assert json.loads(first.world.text("db.json")) == ["a"]
        before = executor.counter.warm
        executor.call(first.world, Invocation(["list"]))
        assert executor.counter.warm == before


def test_an_order_that_depends_on_the_hash_seed_is_still_found():
    notes(said="*set('abcdefghijkl')")
    assert "determinism" in {finding.oracle for finding in explored(calls=30)[1].failed}


def test_times_and_random_ids_are_no_difference():
    notes("[text, time.time_ns()]", "'Added', os.urandom(6).hex()")
    with warmed() as executor:
        executor.call(executor.start, Invocation(["add", "a"]))
        assert executor.warm.is_on


def test_a_later_difference_is_caught_by_the_running_sample():
    notes(said="warm and int(text) > 16")
    with warmed() as executor:
        for number in range(1, 40):
            executor.call(executor.start, Invocation(["add", str(number)]))
        assert executor.warm.off.startswith("in `add 32`")


def test_a_defect_that_only_the_warm_engine_has_is_never_reported(monkeypatch):
    monkeypatch.setattr(WarmEngine, "is_due", lambda *_: False)
    notes("text.replace('|', '') if warm else text")
    ended, run = explored("--out", "found", calls=110)
    assert "round-trip" not in {finding.oracle for finding in run.findings}
    assert "round-trip" not in ended.err
    assert not list(Path("found").glob("round-trip*"))
    assert run.exploration.not_warm.startswith("real processes do not show what it showed")
    assert "warm engine  off: real processes" in ended.out


def test_a_violation_that_the_budget_left_unconfirmed_is_no_pass(monkeypatch):
    monkeypatch.setattr(WarmEngine, "is_due", lambda *_: False)
    notes("'lost'")
    ended, run = explored("--json", "run.json", calls=4)
    assert (ended.status, run.failed) == (3, ())
    assert any("before real processes could confirm it" in doubt.message for doubt in run.doubts)


def test_a_tool_that_keeps_needing_real_processes_turns_it_off():
    tool({"main.py": "import subprocess; subprocess.Popen(['sleep', '9'])"})
    with warmed() as executor:
        results = [executor.call(executor.start, Invocation([str(number)])).result for number in range(5)]
        assert executor.warm.off.endswith("the last because it left a process running")
        assert (executor.counter.warm, {result.left_running for result in results}) == (4, {1})


@pytest.mark.parametrize("entry", ["main.py", "main.cjs"])
def test_a_warm_engine_is_contained(entry):
    (sentinel := Path("sentinel").absolute()).write_text("mine")
    source = {
        "main.py": "import sys; open(sys.argv[1], 'w')",
        "main.cjs": "try { require('fs').writeFileSync(process.argv[2], '') } catch {}",
    }
    tool({entry: source[entry]})
    with warmed() as executor, pytest.raises(BlockedError, match="sentinel"):
        executor.call(executor.start, Invocation([str(sentinel)]))
    assert (sentinel.read_text(), executor.counter.warm) == ("mine", 1)


@pytest.mark.parametrize("needs", ["len(rows) > 2", "warm or len(rows) > 2"])
def test_shrinking_is_warm_and_writes_only_what_real_processes_show(needs, monkeypatch):
    monkeypatch.setattr(WarmEngine, "is_due", lambda *_: False)
    notes(f"'lost' if text == 'last' and ({needs}) else text")
    steps = [{"run": ["add", text]} for text in ("a", "b", "c", "last")]
    Path("long.json").write_text(json.dumps({"steps": steps}))
    assert loopwalk("shrink", "long.json", "--target", "qa", "--out", "short.toml").status == 0
    assert logged()[0] > 0
    assert len(tomllib.loads(Path("short.toml").read_text())["steps"]) == 4
    assert loopwalk("run", "qa", "short.toml").status == 1


def test_init_learns_the_same_warm_and_real_and_trusts_no_engine_that_differed():
    Path("commands.txt").write_text("add milk\nadd eggs\nadd tea\nlist\n")
    targets, used = [], []
    for said, flags in (("'Added'", ["--no-warm"]), ("'Added'", []), ("'Added' + ' warm' * warm", [])):
        notes(said=said)
        Path("tool/notes.py").write_text(
            Path("tool/notes.py").read_text().replace("os.devnull", repr(str(Path("log").absolute())))
        )
        out = f"out{len(targets)}"
        ended = loopwalk(
            "init",
            "-c",
            "commands.txt",
            "-o",
            out,
            "--writable",
            "log",
            *flags,
            sys.executable,
            "tool/notes.py",
        )
        targets.append(tomllib.loads(Path(out, "target.toml").read_text()))
        used.append((logged()[0] > 0, "The warm engine is off" in ended.err))
    assert targets[0] == targets[1] == targets[2]
    assert used == [(False, False), (True, False), (True, True)]
