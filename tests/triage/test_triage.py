"""The triage command."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import planted
from loopwalk.triage.entries import read_entry
from triage.front import found, loopwalk, sh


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
        (["--hold", "nonsense", "--reason", "r"], "not the id of a finding"),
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
    _, script = [token.content for token in tokens if token.info == "sh"]
    assert sh(script).status == 3
    assert sh(script, ENGINE=str(folder / "todo.py")).status == 1


def test_a_bug_report_names_the_version_and_has_only_the_steps_that_it_needs(folder):
    finding = found(folder, planted.scenario(folder, "long", "add one", "add two", "set colour Green"))
    report = loopwalk("triage", "--bug-report", finding.group).out
    assert (
        re.search(r"Version: planted, release unknown .* digest [0-9a-f]{7}", report)
        and f"id {finding.group}" in report
    )
    assert re.findall(r"(?m)^planted (\w+)", report) == ["init", "set", "get"]


def test_a_run_says_how_many_held_findings_it_did_not_reach(folder):
    loopwalk("triage", "--hold", found(folder, "settings").group, "--reason", "known")
    assert "nothing of" not in loopwalk("run", folder, "settings").out
    assert (
        "not check 1 held finding" in loopwalk("run", folder, planted.scenario(folder, "other", "list")).out
    )
