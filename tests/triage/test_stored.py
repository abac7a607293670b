"""Entries and ids that the last release stored keep working. Its own `triage` wrote frozen/project-1."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from loopwalk.triage.decisions import entry_text
from loopwalk.triage.entries import entries_in
from loopwalk.triage.lookup import read_repro
from triage.front import latest_run, loopwalk
from triage.tiny import failing, run

FROZEN = Path(__file__).parent / "frozen"
VALUES = ("--only", "values")


@pytest.fixture(autouse=True)
def project(monkeypatch, elsewhere):
    shutil.copytree(FROZEN / "project-1", ".", dirs_exist_ok=True)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def stored_ids():
    entries = entries_in(Path("qa/held")).entries.values()
    return [
        stored_id
        for entry in entries
        for stored_id in (entry.group, read_repro(Path("qa/held", entry.repro)).shows)
    ]


def test_each_entry_still_holds_its_defect():
    assert run(*VALUES).status == 0
    assert len({finding.group for finding in latest_run().findings if finding.held}) == 4
    assert loopwalk("triage", "--check").status == 0


def test_each_id_still_resolves_from_an_entry_and_from_a_new_run():
    ids = stored_ids()
    assert [loopwalk("replay", stored_id, "qa").status for stored_id in ids] == [1] * 8
    run(*VALUES)
    shutil.rmtree("qa/held")
    assert [loopwalk("replay", stored_id).status for stored_id in ids] == [1] * 8


def test_an_entry_still_holds_after_its_files_are_told_apart():
    with open("qa/target.toml", "a") as manifest:
        manifest.write('files.other.glob = "other.txt"\n')
    assert run().status == 0


@pytest.mark.parametrize(
    ("broken", "calls"),
    [
        pytest.param("export", {("export",)}, id="another crash that had the same id"),
        pytest.param("size", {("get", "size")}, id="another expectation that had the same id"),
        pytest.param("every-find", {("find", "kale")}, id="a plain call where an edge case was held"),
        pytest.param(
            "every", {("export",), ("find", "kale"), ("get", "size")}, id="a signal on other commands"
        ),
    ],
)
def test_an_entry_holds_no_other_defect(monkeypatch, broken, calls):
    monkeypatch.setenv("BROKEN", broken)
    found = failing()
    assert calls <= {finding.argv for finding in found} and all(finding.resembles for finding in found)


def test_an_entry_is_extended_in_place_and_loses_nothing(monkeypatch):
    monkeypatch.setenv("BROKEN", "every-find")
    [finding], ids = failing(), stored_ids()
    assert loopwalk("triage", "--hold", finding.fingerprint).status == 0
    assert run(*VALUES).status == 0 and stored_ids() == ids


def test_a_regrade_of_a_crash_by_its_cause_still_applies():
    with open("qa/target.toml", "a") as manifest:
        manifest.write('oracles.crash = { cause = "KeyError: …", reason = "By design" }\n')
    assert {finding.command for finding in failing("--no-baseline") if finding.oracle == "crash"} == {"old"}


def test_the_frozen_entries_of_format_2_hold_the_same_defects():
    shutil.rmtree("qa/held")
    shutil.copytree(FROZEN / "held-2", "qa/held")
    assert run(*VALUES).status == 0 and loopwalk("triage", "--check").status == 0
    assert [loopwalk("replay", path).status for path in Path("qa/held/repros").iterdir()] == [1] * 4
    for path, entry in entries_in(Path("qa/held")).entries.items():
        assert (entry.format, entry_text(entry)) == (2, path.read_text())
