"""Triage at a real terminal."""

import os
import pty
import re
import subprocess
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

import planted
from triage.front import LOOPWALK, found, loopwalk
from triage.test_triage import entries


@pytest.fixture
def folder(tmp_path):
    return planted.target(tmp_path, "lowers-values", "prose")


def typed(keys, *words):
    ours, theirs = pty.openpty()
    os.write(ours, keys)
    with subprocess.Popen(
        [*LOOPWALK, "triage", *words], stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal so
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0
    return re.sub(r"\x1b\[[\d;]*m", "", shown.decode())


def test_one_pass_replays_shrinks_files_and_holds(folder):
    finding = found(folder, planted.scenario(folder, "long", "add one", "about", "set colour Green"))
    shown = typed(b"?\nr\nk\nb\nh\nvalues are folded\n#12\n\nq\n")
    assert "Go back to the previous" in shown and "Still fails: `set` succeeds, but" in shown
    assert "[1 of 2] New violation" in shown and "[shrunk]" in shown and "[2 of 2] Smell" in shown
    [entry] = entries(folder)
    assert (entry.group, entry.reason, entry.issue) == (finding.group, "values are folded", "#12")
    steps = tomllib.loads((folder / "held" / entry.repro).read_text())["steps"]
    assert [step["run"][0] for step in steps] == ["init", "set"]
    assert Path(f"bug-{finding.group}.md").read_text().startswith("# `set` succeeds, but")
    assert loopwalk("run", folder, "long").status == 0


def test_a_typo_and_going_back_lose_no_answer(folder):
    found(folder, "settings")
    shown = typed(b"x\nh\n\nfolded\n#12\nsoon\n\np\nh\n\n#13\n\nq\n")
    assert "Say why it is held" in shown and "not a range" in shown and "Reason [folded]" in shown
    assert [(entry.reason, entry.issue, entry.releases) for entry in entries(folder)] == [
        ("folded", "#13", None)
    ]


@pytest.mark.parametrize("at_a_terminal", [True, False])
def test_a_pruned_repro_can_stay_as_a_scenario_that_catches_the_defect_again(folder, at_a_terminal):
    group = found(folder, "settings").group
    loopwalk("triage", "--hold", group, "--reason", "known")
    planted.switch(folder)
    loopwalk("run", folder, "settings")
    shown = typed(b"y\n", "--prune") if at_a_terminal else loopwalk("triage", "--prune", "--keep-repros").out
    assert f"regression-{group}.toml as a scenario" in shown and not entries(folder)
    assert loopwalk("run", folder, f"regression-{group}").status == 0
    planted.switch(folder, "lowers-values")
    assert loopwalk("run", folder, f"regression-{group}").status == 1
