import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from triage.front import loopwalk

NOTES = """\
echo "$*" >> "{log}"
case "$1" in
  add) echo "$2" >> notes; echo "Added note $(wc -l < notes)" ;;
  show) sed -n "$2p" notes 2>/dev/null | grep . ;;
  list) cat -n notes 2>/dev/null || true ;;
  count) cat notes 2>/dev/null | wc -l ;;
  wait) exec sleep 600 ;;
esac
"""
GIVEN = ["add 'Buy milk'", "add 'Walk far'", "add 'Sow beans'", "show 2", "list", "count"]


@pytest.fixture
def init(shelf, monkeypatch):
    monkeypatch.setattr("loopwalk.init.lab._TICK_SECONDS", 0)
    Path("notes.sh").write_text(NOTES.format(log=shelf.log))

    def run(out, *words, given=GIVEN):
        shelf.log.write_text("")
        Path("given").write_text("\n".join(given))
        return loopwalk("init", "sh", "notes.sh", "-c", "given", "-j", 1, "--no-contain", "-o", out, *words)

    return run


def declared(out):
    return tomllib.loads(Path(out, "target.toml").read_text())


@pytest.mark.parametrize("limit", [("--calls", 3), ("--time", "1s")])
def test_nothing_is_written_if_the_given_commands_do_not_fit(init, limit):
    ended = init("qa", *limit, given=[*GIVEN[:3], "wait"])
    assert (ended.status, Path("qa").exists()) == (3, False)
    assert "the budget ended here" in ended.err


def test_any_larger_budget_gives_a_target_that_passes_and_claims_no_more(init, shelf):
    assert init("whole").status == 0
    needed, whole = len(shelf.calls), declared("whole")
    assert whole["commands"]["add"].keys() >= {"reads_back", "mints"}
    for limit in (6, 14, 28, needed // 2, needed - 30):
        ended = init(f"qa{limit}", "--calls", limit)
        assert (ended.status, len(shelf.calls) <= limit) == (0, True)
        assert shelf.calls[:6] == [line.replace("'", "") for line in GIVEN]
        assert "Left untried" in ended.out
        assert "init ended early" in Path(f"qa{limit}/target.toml").read_text()
        for command in declared(f"qa{limit}")["commands"].values():
            confirmed = command.keys() - command.get("guessed", {}).keys()
            for key in confirmed & {"reads_back", "mints", "ensures", "repeatable"}:
                assert key in whole["commands"]["add"] and command["run"].startswith("add")
        assert loopwalk("run", f"qa{limit}", "-j", 1).status == 0
    assert not declared("qa6")["commands"]["add"].keys() & {"reads_back", "mints"}
    assert "Left untried" not in init("enough", "--calls", 2 * needed).out
    assert declared("enough") == whole


def test_random_ids_raise_no_alarm_when_the_budget_ends_before_the_masks(init):
    Path("notes.sh").write_text(
        "case $1 in add) id=a$(od -An -N4 -tx1 /dev/urandom | tr -d ' ')0\n"
        'echo "$2" > $id; echo Added $id ;;\n'
        'show) cat "$2" ;; esac'
    )
    ended = init("qa", "--calls", 3, given=["add 'Buy milk'", "show $ID"])
    assert "Run init again, and let it finish." in ended.out
    assert loopwalk("run", "qa", "-j", 1).status == 0


def test_ctrl_c_keeps_what_was_learnt(shelf):
    Path("notes.sh").write_text(NOTES.format(log=shelf.log))
    Path("given").write_text("\n".join(GIVEN))
    words = [sys.executable, "-m", "loopwalk", "init", "sh", "notes.sh", "-c", "given", "--no-contain"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        next(line for line in child.stderr if line.startswith("Learning what varies"))
        child.send_signal(signal.SIGINT)
        printed, _ = child.communicate()
    assert child.returncode == 130 and "Left untried" in printed
    assert declared("qa")["commands"]["add"]["effect"] == "write"
    assert loopwalk("run", "qa", "-j", 1).status == 0
