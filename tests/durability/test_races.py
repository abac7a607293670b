"""Two calls that take turns at their write points."""

import re
import tomllib
from pathlib import Path

import pytest

import planted
from durability.cellars import ADD, DRINK, STOCK, bench, cellar, perturbed, saved_repro
from loopwalk import InputError
from loopwalk.triage.replay import Answer, replay


def losses(run):
    return [found for found in run.findings if found.oracle == "lost-update" and found.harm == "data-loss"]


@pytest.mark.parametrize(
    ("ways", "pauses"),
    [
        ("reads-before-locking", 1),
        ("no-lock-in-add", 1),
        ("lock-file steals-empty", 2),
        ("no-lock-in-add slow", 1),
    ],
)
def test_a_tool_that_locks_and_still_loses_an_update_fails_every_time(tmp_path, ways, pauses):
    run = perturbed(folder := cellar(tmp_path, ways), "races")
    finding = losses(run)[0]
    assert finding.fails and not finding.intermittent
    assert len(run.history(finding)[-1].step.pauses) == pauses
    assert any(line.endswith("<- paused here") for line in finding.evidence["system calls"])

    repro = saved_repro(tmp_path, run, finding)
    assert {(found := replay(bench(folder), repro)).answer for _ in range(3)} == {Answer.STILL_FAILS}
    assert found.tries == 1
    assert replay(bench(cellar(tmp_path, "")), repro).answer is Answer.FIXED


def test_a_held_race_goes_stale_like_any_other_finding(shell):
    folder = cellar(shell.root, "reads-before-locking")
    words = ("run", folder, planted.scenario(folder, "short", STOCK, ADD), "--perturb", "--only", "races")
    assert shell.cli(*words)[0] == 1
    assert shell.cli("triage", "--hold-all", "--reason", "It reads too soon")[0] == 0
    assert shell.cli(*words)[0] == 0

    (target := folder / "target.toml").write_text(target.read_text().replace("reads-before-locking", ""))
    assert "Held, but no longer seen" in shell.cli(*words)[1]


def test_the_race_in_the_manual_loses_a_note(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "durability.md").read_text()
    [race] = tomllib.loads(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])["steps"]
    script = 'old=$(cat notes.txt); printf "%s\\n" "$old" "$2" >notes.txt'
    declared = 'commands.add = { run = "add {text}", effect = "write" }'
    run = planted.walk_script(tmp_path, script, declared, {"write": "notes.txt", "text": "Dig\n"}, race)
    assert "gate" in losses(run)[0].seen


def test_with_no_lock_anywhere_it_is_a_smell_unless_the_target_says_otherwise(tmp_path):
    smell = losses(perturbed(cellar(tmp_path, "no-lock"), "races"))[0]
    promise = 'oracles.lost-update = { severity = "violation", reason = "It is used from scripts" }'
    violation = losses(perturbed(cellar(tmp_path, "no-lock", promise), "races"))[0]
    assert (smell.severity, "takes no lock" in smell.reason, violation.fails) == ("smell", True, True)
    assert smell.group == violation.group


@pytest.mark.parametrize("ways", ["", "lock-file", "lock-file refuses", "slow"])
def test_a_call_that_waits_or_refuses_passes(tmp_path, ways):
    run = perturbed(cellar(tmp_path, ways), "races")
    assert (run.findings, run.doubts) == ((), ())
    assert run.oracles["lost-update"].checked


def test_other_commands_and_other_entities_are_paired_too(tmp_path):
    run = perturbed(cellar(tmp_path, "no-lock-in-drink"), "races", DRINK)
    raced = [run.history(found)[-1].step.parallel for found in losses(run)]
    assert [[call[0] for call in pair] for pair in raced] == [["drink", "drink"], ["drink", "add"]]
    assert raced[0][0] != raced[0][1]


def test_a_read_that_meets_a_half_saved_file_is_found(tmp_path):
    [finding] = perturbed(cellar(tmp_path, "in-place lenient no-lock-in-list"), "races").failed
    assert finding.title == "`list` shows a half-saved state while `add` runs"
    assert 'it lacks "Chablis", "Rioja"' in finding.seen


def test_a_repro_whose_pause_has_gone_is_not_fixed_while_another_loses(tmp_path):
    run = perturbed(cellar(tmp_path, "reads-before-locking"), "races")
    repro = saved_repro(tmp_path, run, losses(run)[0])
    assert replay(bench(cellar(tmp_path, "no-lock-in-add")), repro).answer is Answer.STILL_FAILS


@pytest.mark.parametrize("step", [{"run": ADD.split()}, {"parallel": [ADD.split()] * 3}])
def test_pauses_go_with_two_racing_calls(tmp_path, step):
    folder = cellar(tmp_path, "")
    with pytest.raises(InputError, match=r"steps\[1\].pauses: .*parallel"):
        planted.run(folder, planted.scenario(folder, "short", STOCK, {**step, "pauses": ["lock . #1"]}))


def test_a_pause_that_is_misspelt_or_never_reached_is_no_pass(tmp_path):
    def raced(point):
        race = {"parallel": [ADD.split(), DRINK.split()], "pauses": [point]}
        return planted.run(folder, planted.scenario(folder, "short", STOCK, race))

    folder = cellar(tmp_path, "no-lock")
    with pytest.raises(InputError, match="its file and its turn"):
        raced("cellar.json")
    run = raced("write celar.json #1")
    assert run.oracles["lost-update"].checked == 0 and "celar.json" in run.doubts[0].message
