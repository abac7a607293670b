"""The lines under a finding are pasted into a real shell."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import planted
from loopwalk.report.blocks import card
from loopwalk.store.saved import save_run
from report.runs import loopwalk, parrot

RANDOM_IDS = """case $1 in
add) id=$(od -An -N4 -tx1 /dev/urandom | tr -d ' ')1a
  echo "$2" | cut -d'|' -f1 > "$HOME/$id"; echo "Added $id." ;;
show) cat "$HOME/$2" ;;
esac
"""
WITH_IDS = """[state]
roots = ["~/"]
[commands.add]
run = "add {text}"
effect = "write"
mints = "stdout | match 'Added (\\\\w+)'"
reads_back = [{ read = "show", with = { id = "{minted}" }, value = "{text}", normalize = "trim" }]
[commands.show]
run = "show {id}"
effect = "read"
"""


def pasted(lines, shell="sh", **env):
    done = subprocess.run(
        [shell], input=lines + "\n", capture_output=True, text=True, env=os.environ | env, timeout=120
    )
    return done.stdout + done.stderr


def card_of(run, oracle):
    return card(run, next(group for group in run.groups if group.example.oracle == oracle))


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_the_control_and_the_failing_case_both_run(tmp_path, shell):
    folder = planted.target(tmp_path, "crlf-blind")
    steps = "add kale", {"mutate": "crlf", "files": "TODO.md"}, "add leek"
    before = set(Path.cwd().iterdir())
    shown = card_of(planted.run(folder, planted.scenario(folder, "short", *steps)), "equivalence")
    control, _, failing = pasted(shown.shell, shell).partition("== the failing case")
    control = control.partition("== the control")[2]
    assert control.count("kale") == failing.count("kale") == 1 and "leek" in control and "leek" in failing
    assert control.split() != failing.split()
    assert dict(shown.rows)["control"] == "the same call succeeds without the mutation"
    assert set(Path.cwd().iterdir()) <= before | {tmp_path / "cache"}


def test_a_random_id_is_taken_from_the_call_that_makes_it_and_the_real_home_is_left_alone(tmp_path):
    run = planted.walk_script(tmp_path, RANDOM_IDS, WITH_IDS, {"run": ["add", "kale|leek"]})
    (home := tmp_path / "real-home").mkdir()
    assert pasted(card_of(run, "round-trip").shell, HOME=str(home)) == "kale\nkale\n"  # file and read
    assert not list(home.iterdir())


def test_lines_for_other_machines_name_no_folder_and_ask_for_the_engine(tmp_path):
    folder = planted.target(tmp_path, "lowers-values")
    lines = card_of(planted.run(folder, planted.scenario(folder, "short", "set colour Green")), "round-trip")
    assert str(folder) in lines.shell and str(tmp_path) not in lines.public_shell
    assert "set it to the path of todo.pyc" in pasted(lines.public_shell)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    assert '"green"' in pasted(lines.public_shell, ENGINE=str(folder / "todo.pyc"), PATH=path)


@pytest.mark.parametrize(
    "text", ["a\nEND\ntouch $HOME/../../no\nEOF\n`id` $(id)\n", "'\\ %s \t\x1b[2J \r\n", "- [ ] a\n", ""]
)
def test_any_text_stays_text(tmp_path, text):
    (tmp_path / "target.toml").write_text(
        'command = ["sh", "-c", \'printf %s "$1" | cmp - f && echo same\', "-"]'
    )
    first = {"write": "f", "text": "replaced"}
    steps = first, {"write": "f", "text": text}, {"run": [text], "expect": {"stdout": "other"}}
    lines = card_of(planted.run(tmp_path, planted.scenario(tmp_path, "odd", *steps)), "expectation").shell
    assert pasted(lines) == "same\n" and "\x1b" not in lines


def test_a_long_walk_points_to_shrinking_and_show_prints_one_finding(tmp_path):
    files = [{"write": f"f{number}", "text": "x"} for number in range(50)]
    run = planted.run(parrot(tmp_path, long=[*files, {"run": ["refuse", "no"]}]))
    [finding] = save_run(run, tmp_path).failed
    shown = loopwalk("show", finding.group)
    assert shown.code == 0 and f"`loopwalk shrink {finding.group}`" in shown.out and "mktemp" not in shown.out
    assert "mktemp" in loopwalk("shrink", finding.group).out
    unknown = loopwalk("show", "0123456789ab").err
    assert "no saved run" in unknown and "`loopwalk changes`" in unknown
