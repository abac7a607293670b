"""Repros fetch their ids anew: when they are replayed, shrunk, explored from and exported."""

import tomllib
from pathlib import Path

import pytest
from hypothesis import given, strategies

from loopwalk.judge.captures import templated
from loopwalk.model.references import references_in
from loopwalk.model.step import Step
from loopwalk.scenario.plan import Planned, filled_texts
from target.shell import SEEDED
from triage.front import latest_run, loopwalk, sh
from triage.tiny import NOTES_TARGET, failing, notes, target

ADD = {"run": ["add", "kale"], "capture": {"id": "stdout | match 'Added (\\w+)'"}}
LISTED = {"run": ["list"], "capture": {"ids": "$"}}


def edit(id):
    return {"run": ["edit", id, "leek {{ '{{' }} x"]}


def assert_it_follows_the_bug(what, **how):
    assert loopwalk("replay", what, "qa", "--export", "repro.sh").status == 1
    script = Path("repro.sh").read_text()
    assert sh(script).status == 1, script
    notes(bug="rest[1]", **how)
    ended = loopwalk("replay", what, "qa")
    assert ended.status == 0, ended.out
    assert sh(script).status == 0, script


WALKS = {
    "announced": [ADD, "add pea", edit("{{ id }}")],
    "captured twice": [ADD, ADD, edit("{{ id }}")],
    "from a read": ["add kale", "add pea", LISTED, edit("{{ ids[1] }}")],
    "cut short": [ADD, edit("{{ id[:6] }}")],
    "in capitals": [ADD, edit("{{ id | upper }}")],
    "through with": [ADD, edit("{{ row }}") | {"with": {"row": "{{ id }}"}}],
    "from a file": [
        {"run": ["add", "kale"], "capture": {"id": "file:db.json | match '\\w{8}'"}},
        edit("{{ id }}"),
    ],
}


@pytest.mark.parametrize("name", WALKS)
def test_a_repro_and_its_script_fetch_the_id_anew(name):
    notes()
    target(NOTES_TARGET, walk=WALKS[name])
    [finding] = failing()
    assert_it_follows_the_bug(finding.fingerprint)


def test_a_script_does_not_take_a_refusal_for_a_fix():
    notes()
    target(NOTES_TARGET, walk=WALKS["announced"])
    loopwalk("replay", failing()[0].fingerprint, "--export", "repro.sh")
    notes(first='if verb == "edit": sys.exit("gone")\n')
    assert sh(Path("repro.sh").read_text()).status == 3


def shrunk(finding):
    assert loopwalk("shrink", finding.fingerprint, "--out", "small.toml").status == 0
    return tomllib.loads(Path("small.toml").read_text())["steps"]


@pytest.mark.parametrize("others", [1, 6], ids=["by dropping calls", "by writing files"])
def test_shrinking_keeps_the_id_alive(others):
    notes()
    target(NOTES_TARGET, walk=[*["add pea"] * others, ADD, *["add yam"] * others, edit("{{ id }}")])
    assert len(shrunk(failing()[0])) == 2
    assert_it_follows_the_bug("small.toml")


def test_shrinking_drops_a_capture_whose_value_never_changes():
    notes(new_id='f"note{len(rows)}"')
    target(NOTES_TARGET, walk=["add kale", LISTED, edit("{{ ids[0] }}")])
    assert [step["run"][:2] for step in shrunk(failing()[0])] == [["add", "kale"], ["edit", "note0"]]


@pytest.mark.parametrize("announce", ['print("Added", key)', "pass"], ids=["announced", "only listed"])
def test_generated_steps_fetch_their_ids_anew(announce):
    notes(announce=announce)
    target(NOTES_TARGET, walk=["add kale"])
    loopwalk("explore", "qa", "--calls", 90, "--seed", 1, "--jobs", 1)
    finding = next(finding for finding in latest_run().failed if finding.command == "edit")
    assert_it_follows_the_bug(finding.repro, announce=announce)

    notes(announce=announce)
    loopwalk("explore", "qa", "--calls", 90, "--seed", 2, "--jobs", 1)
    assert latest_run().exploration.curve[finding.group] < 36
    assert not latest_run().doubts


pieces = strategies.sampled_from(
    ["{", "}", "{{", "}}", "{%", "{#", "\n", "\r", " ", "a", "7", "f00dfeed", "F00DFEED"]
)
texts = strategies.lists(pieces, max_size=6).map("".join)


@SEEDED
@given(texts, texts, strategies.sampled_from([7, "7", "f00dfeed", ["f00dfeed"]]))
def test_a_step_comes_back_whole_from_its_templates(word, content, value):
    captured = {"id": value}
    for step in (
        Step(run=("put", word), env={"A": word}, expect={"$": word, "exit": {"one_of": [7, content]}}),
        Step(write="a", text=content),
    ):
        references = references_in(filled_texts(step), captured)
        assert Planned(templated(step, references)).concrete(captured) == step
