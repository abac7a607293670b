"""Holding findings, and telling which entries are stale."""

import json
import shutil
from pathlib import Path

import attrs
import pytest

import planted
from loopwalk.model.finding import Doubt
from loopwalk.model.result import Kind
from loopwalk.model.run import Run
from loopwalk.target.load import load_target
from loopwalk.triage.baseline import held
from loopwalk.triage.decisions import entry_text
from loopwalk.triage.entries import HeldEntry, read_entry
from loopwalk.triage.finding_locations import Location, locations_of
from triage.front import found, latest_run, loopwalk

FROZEN = Path(__file__).parent / "frozen" / "entry-1.toml"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = planted.target(tmp_path_factory.mktemp("runs"), "lowers-values")
    broken = planted.run(folder, "settings")
    planted.switch(folder)
    return broken, planted.run(folder, "settings", perturb=["clones"])


def judged(tmp_path, run: Run, *entries: HeldEntry) -> Run:
    folder = planted.target(tmp_path)
    (folder / "held").mkdir()
    for number, entry in enumerate(entries):
        (folder / "held" / f"{number}.toml").write_text(entry_text(entry))
    return held(run, load_target(str(folder)))


def entry_for(run: Run, **changes) -> HeldEntry:
    [group] = run.groups
    entry = HeldEntry(
        group=group.id, oracle="round-trip", reason="known", issue="#7", seen=locations_of(run, group)
    )
    return attrs.evolve(entry, **changes)


def on_release(run: Run, release: str) -> Run:
    engine = attrs.evolve(run.provenance.engine, release=release)
    return attrs.evolve(run, provenance=attrs.evolve(run.provenance, engine=engine))


def test_fingerprints_survive_another_folder_a_rename_and_other_values(tmp_path):
    one, other = (planted.target(tmp_path, "lowers-values", "prose", "odd-exit") for _ in range(2))
    (other / "renamed.toml").write_text((other / "settings.toml").read_text().replace("Green", "Deep Red"))
    first, second = planted.run(one, "settings"), planted.run(other, "renamed")
    assert len(first.groups) >= 2
    assert {(f.fingerprint, f.group) for f in first.findings} == {
        (f.fingerprint, f.group) for f in second.findings
    }


def test_a_held_violation_is_an_expected_failure(tmp_path, runs):
    run = judged(tmp_path, runs[0], entry_for(runs[0]))
    assert (runs[0].verdict, run.verdict, run.stale) == ("failed", "passed", ())
    assert {finding.reason for finding in run.findings} == {"known (#7)"}
    assert judged(tmp_path, run).verdict == "failed"


@pytest.mark.parametrize(
    ("release", "inside"),
    [
        pytest.param("1.8.0", True, id="inside the range"),
        pytest.param("2.0.0", False, id="outside the range"),
    ],
)
def test_an_entry_counts_only_within_its_releases(tmp_path, runs, release, inside):
    entry = entry_for(runs[0], releases=">=1, <2")
    assert (judged(tmp_path, on_release(runs[0], release), entry).verdict == "passed") is inside
    assert bool(judged(tmp_path, on_release(runs[1], release), entry).stale) is inside


@pytest.mark.parametrize(
    ("seen", "stale"),
    [
        pytest.param([Location("settings", "set")], True, id="same scenario and command"),
        pytest.param([Location("settings", "set", "clones")], True, id="a family that was run"),
        pytest.param(
            [Location("settings", "set"), Location("deleted", "set")], True, id="one of two scenarios is gone"
        ),
        pytest.param([Location("settings", "set", "races")], False, id="a family that was not run"),
        pytest.param([Location("settings", "add")], False, id="a command that was not called"),
        pytest.param([Location("tasks", "set")], False, id="a scenario that was not run"),
        pytest.param(
            [Location("settings", "set"), Location("tasks", "add")],
            False,
            id="one of two scenarios was not run",
        ),
        pytest.param([Location("deleted", "set")], False, id="every scenario is gone"),
        pytest.param([Location(command="set", mode="explore")], False, id="found by explore"),
        pytest.param([], False, id="no location"),
    ],
)
def test_only_a_run_that_went_there_makes_an_entry_stale(tmp_path, runs, seen, stale):
    assert bool(judged(tmp_path, runs[1], entry_for(runs[0], seen=tuple(seen))).stale) is stale


def test_a_run_that_could_not_have_seen_it_makes_nothing_stale(tmp_path, runs):
    entry, mended = entry_for(runs[0]), runs[1]
    [trace] = mended.traces
    faulty = attrs.evolve(trace, steps=(attrs.evolve(trace.steps[0], fault="disk full"), *trace.steps[1:]))
    results = (attrs.evolve(trace.steps[4].result, kind=Kind.UNSTRUCTURED_ERROR),)
    refused = attrs.evolve(trace, steps=(*trace.steps[:4], attrs.evolve(trace.steps[4], results=results)))
    for blind in (
        attrs.evolve(mended, traces=(refused,)),
        attrs.evolve(mended, mode="explore"),
        attrs.evolve(mended, traces=(faulty,)),
        attrs.evolve(mended, oracles={}),
        attrs.evolve(mended, doubts=(Doubt("settings", 4, "it failed", "round-trip"),)),
    ):
        assert not judged(tmp_path, blind, entry).stale
    assert not judged(tmp_path, mended, attrs.evolve(entry, by_chance=True)).stale


@pytest.mark.parametrize(
    ("changes", "fix"),
    [
        pytest.param({"reason": " "}, "reason: say why", id="blank reason"),
        pytest.param({"issue": None}, "give `issue`, or `repro`", id="no issue and no repro"),
        pytest.param(
            {"repro": "repros/gone.toml"}, "there is no file 'repros/gone.toml'", id="missing repro"
        ),
        pytest.param({"releases": "soon"}, "not a range of releases", id="bad range"),
        pytest.param({"group": "12"}, "12 hex digits", id="short id"),
        pytest.param({"format": 3}, "Upgrade loopwalk", id="later format"),
    ],
)
def test_a_malformed_entry_holds_nothing_and_says_why(tmp_path, runs, changes, fix):
    run = judged(tmp_path, runs[0], entry_for(runs[0], **changes))
    assert run.verdict == "failed"
    [doubt] = run.doubts
    assert "0.toml" in doubt.message and fix in doubt.message


def test_the_frozen_entry_is_read_and_written_as_it_is():
    entry = read_entry(FROZEN)
    assert (entry.releases, entry.seen[1].family, entry.seen[2].mode) == ("<2", "twins", "explore")
    assert entry_text(entry) == FROZEN.read_text()


def test_the_life_of_an_entry(tmp_path):
    folder = planted.target(tmp_path, "lowers-values", "prose")
    finding = found(folder, "settings")
    assert (
        loopwalk("triage", "--hold", finding.fingerprint[:6], "--reason", "soon", "--ledger", "log").status
        == 0
    )
    [record] = json.loads(loopwalk("ledger", "read", "log", "--kind", "decision-resolution", "--json").out)
    assert [(decision["decision"], decision["group"]) for decision in record["body"]["decisions"]] == [
        ("hold", finding.group)
    ]

    assert loopwalk("run", folder, "settings", "--no-baseline").status == 1
    assert loopwalk("run", folder, "settings").status == 0
    smell = loopwalk("triage", "--check")
    assert smell.status == 1 and "only in prose" in smell.out
    assert [finding["oracle"] for finding in json.loads(loopwalk("triage", "--json").out)] == [
        "untyped-success"
    ]
    loopwalk("triage", "--hold-all", "--reason", "meant for people", "--issue", "#3")
    assert loopwalk("triage", "--check").status == 0

    planted.switch(folder, "prose")
    assert loopwalk("run", folder, "settings").status == 0
    assert [entry.group for entry in latest_run().stale] == [finding.group]
    assert loopwalk("triage", "--check").status == 1
    assert loopwalk("triage", "--prune", "--check").status == 0
    assert {path.name.rpartition("-")[0] for path in (folder / "held").rglob("*.toml")} == {"untyped-success"}

    (folder / "held" / "bad.toml").write_text("reason = ")
    run = loopwalk("run", folder, "settings")
    assert run.status == 0 and "bad.toml" in run.out
    assert loopwalk("triage", "--check").status == 1
    shutil.rmtree(".loopwalk")
    assert loopwalk("triage", folder, "--check").status == 1
