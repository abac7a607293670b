"""The triage command."""

import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import planted
from loopwalk.triage.entries import read_entry
from triage.front import LOOPWALK, found, loopwalk, sh


@pytest.fixture
def folder(tmp_path):
    return planted.target(tmp_path, "lowers-values", "prose")


def entries(folder):
    return [read_entry(path) for path in sorted(folder.glob("held/*.toml"))]


def test_bad_decisions_are_refused_and_write_nothing(folder):
    assert "there is no run" in loopwalk("triage").err
    group = found(folder, "settings").group
    for words, fix in [
        (["--hold", group], "--reason"),
        (["--reason", "r"], "go with --hold"),
        (["--hold", group, "--hold", "0123456789ab", "--reason", "r"], "no saved run"),
        (["--hold", "nonsense", "--reason", "r"], "not a fingerprint"),
        (["--hold", group, "--reason", "r", "--releases", "soon"], "not a range"),
        (["--hold", group, "--reason", "r", "--releases", "<1"], "leaves out"),
        (["--run", "missing.json"], "cannot read"),
    ]:
        ended = loopwalk("triage", *words)
        assert (ended.status, fix in ended.err) == (2, True), ended
    assert not (folder / "held").exists()


def test_holding_again_changes_the_entry_and_keeps_its_comments(folder):
    group = found(folder, "settings").group
    loopwalk("triage", "--hold", group, "--reason", "first", "--issue", "#1", "--releases", ">=1")
    [path] = folder.glob("held/*.toml")
    path.write_text("# ask upstream\n" + path.read_text())
    loopwalk("triage", "--hold", group, "--reason", 'say "hi"\nand \\ go', "--releases", "")
    [entry] = entries(folder)
    assert (entry.reason, entry.issue, entry.releases) == ('say "hi"\nand \\ go', "#1", None)
    assert path.read_text().startswith("# ask upstream\n")

    path.write_text("half an edit")
    assert loopwalk("triage", "--hold", group, "--reason", "again").status == 2
    assert path.read_text() == "half an edit"


def test_a_repro_file_is_held_only_if_it_shows_something(folder):
    shows = planted.scenario(folder, "short", "set colour Green")
    assert loopwalk("triage", "--hold", shows, "--reason", "r").status == 0
    [entry] = entries(folder)
    assert (entry.oracle, entry.seen) == ("round-trip", ())
    assert (folder / "held" / entry.repro).read_text() == Path(shows).read_text()
    ended = loopwalk(
        "triage", "--hold", planted.scenario(folder, "fine", "set colour green"), "--reason", "r"
    )
    assert ended.status == 3 and "does not show it" in ended.err


def test_a_terminal_is_asked_about_each_group(folder):
    finding = found(folder, "settings")
    ours, theirs = pty.openpty()
    try:
        os.write(ours, b"b\nh\nvalues are folded\n#12\n\ns\n")
        done = subprocess.run([*LOOPWALK, "triage"], stdin=theirs, stdout=theirs, timeout=120)
        shown = os.read(ours, 65536).decode()
    finally:
        os.close(ours)
        os.close(theirs)
    assert done.returncode == 0
    assert "[1 of 2] violation" in shown and "[2 of 2] smell" in shown
    assert [(entry.group, entry.reason, entry.issue) for entry in entries(folder)] == [
        (finding.group, "values are folded", "#12")
    ]
    assert Path(f"bug-{finding.group}.md").read_text().startswith("# What `set` writes")


def test_a_bug_report_keeps_text_as_text_and_its_script_works(folder):
    planted.scenario(folder, "odd", {"run": ["set", "colour", "A\n```\n</details><script>\x1b[2J"]})
    report = loopwalk("triage", "--bug-report", found(folder, "odd", oracle="round-trip").group).out
    tokens = MarkdownIt().parse(report)
    assert "\x1b" not in report and str(folder) not in report
    assert [token.content.strip() for token in tokens if token.type == "html_block"] == [
        "<details><summary>repro.sh</summary>",
        "</details>",
    ]
    assert re.search(r"(?m)^planted get colour$", report)
    [script] = [token.content for token in tokens if token.info == "sh"]
    assert sh(script).status == 3
    assert sh(script, ENGINE=str(folder / "todo.py")).status == 1
