"""A kill at each write point, judged by the files and by the tool's own reads."""

import pytest

from durability.cellars import ADD, DRINK, bench, cellar, perturbed, saved_repro
from loopwalk.triage.replay import Answer, replay
from loopwalk.triage.shell import export
from triage.front import sh

UNSAFE = {
    "in-place": (ADD, "leaves cellar.json half written", "cellar.json is empty"),
    "in-place lenient": (ADD, "leaves cellar.json half written", 'lost: "Chablis", "Rioja"'),
    "in-place lenient tidies": (ADD, "leaves cellar.json half written", "cellar.json is empty"),
    "in-a-thread": (ADD, "leaves cellar.json half written", "no other file has that"),
    "in-a-child": (ADD, "leaves cellar.json half written", "killed before `write cellar.json`"),
    "removes-first": (ADD, "removed before it is replaced", ".tmp still has that"),
    "removes-before-adding": (DRINK, "neither the old nor the new", 'lost: "Rioja"'),
    "lock-file refuses": (ADD, "block the next call", "busy is left behind"),
}


@pytest.mark.parametrize("ways", UNSAFE)
def test_an_unsafe_save_is_one_violation_that_replays_until_it_is_mended(tmp_path, ways):
    step, title, seen = UNSAFE[ways]
    run = perturbed(folder := cellar(tmp_path, ways), "kills", step)
    [finding] = run.failed
    assert title in finding.title and seen in finding.seen
    assert any(line.endswith("<- killed here") for line in finding.evidence["system calls"])
    assert (finding.intermittent, finding.shown, finding.tries) == (False, 1, 1)

    repro = saved_repro(tmp_path, run, finding)
    shown = replay(bench(folder), repro)
    [real] = [probe.result for probe in shown.transitions[-1].record.probes if probe.result.is_sabotaged]
    assert (shown.answer, shown.tries, real.exit_code, bool(real.changes)) == (
        Answer.STILL_FAILS,
        1,
        -9,
        True,
    )
    if step == ADD:
        mended = replay(bench(cellar(tmp_path, "")), repro)
        assert (mended.answer, mended.tries) == (Answer.FIXED, 1)


@pytest.mark.parametrize("ways", ["", "journal", "scratch"])
def test_a_journal_or_a_scratch_file_is_no_finding(tmp_path, ways):
    run = perturbed(
        cellar(tmp_path, ways), "kills", {"write": "draft.txt", "text": "last added: Port\n"}, ADD
    )
    assert (run.findings, run.doubts, run.oracles["interrupt-safety"].checked) == ((), (), 1)


def test_a_state_that_is_neither_old_nor_new_and_has_lost_nothing_is_a_smell(tmp_path):
    [finding] = perturbed(cellar(tmp_path, ""), "kills", DRINK).findings
    assert (finding.severity, finding.title) == ("smell", "A kill during `drink` leaves it half done")


def test_a_word_that_no_file_held_before_the_write_is_not_lost(tmp_path):
    [finding] = perturbed(cellar(tmp_path, "racks"), "kills").findings
    assert (finding.severity, finding.title) == ("smell", "A kill during `add` leaves it half done")


def test_one_way_of_saving_is_one_group_for_all_commands(tmp_path):
    run = perturbed(cellar(tmp_path, "in-place"), "kills", {"write": "drunk.json", "text": "[]"}, ADD, DRINK)
    [group] = [group for group in run.groups if group.example.fails]
    assert sorted(group.commands) == ["add", "drink"]


def test_a_repro_whose_point_has_gone_still_finds_the_defect_at_another(tmp_path):
    run = perturbed(cellar(tmp_path, "in-place"), "kills")
    repro = saved_repro(tmp_path, run, run.failed[0])
    repro.write_text(text := repro.read_text().replace("cellar.json #1", "cellar.json #7"))
    assert "#7" in text and replay(bench(cellar(tmp_path, "in-place")), repro).answer is Answer.STILL_FAILS


def test_a_change_that_no_point_explains_is_unknown(tmp_path):
    run = perturbed(cellar(tmp_path, "mapped"), "kills")
    tally = run.oracles["interrupt-safety"]
    assert (tally.checked, tally.unknown) == (0, 1)
    assert "changed cellar.json, and no write point explains it" in run.doubts[0].message


def test_it_works_in_containment(tmp_path):
    run = perturbed(cellar(tmp_path, "in-place", "contain = true"), "kills")
    assert [finding.cause[0] for finding in run.failed] == ["torn"]


@pytest.mark.parametrize(
    ("ways", "step", "status"), [("in-place", ADD, 1), ("removes-before-adding", DRINK, 3)]
)
def test_a_script_uses_a_limit_on_size_or_says_that_it_cannot(tmp_path, monkeypatch, ways, step, status):
    monkeypatch.chdir(tmp_path)
    run = perturbed(folder := cellar(tmp_path, ways), "kills", step)
    shown = replay(opened := bench(folder), repro := saved_repro(tmp_path, run, run.failed[0]))
    script = export(opened, repro, shown.finding, shown.transitions).text
    assert sh(script).status == status
    assert ("ulimit -f 0" if status == 1 else "ordinary tools cannot") in script
