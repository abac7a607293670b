"""Each rule of the laws fires on its fault and on nothing else, with a target that makes no claim."""

import json
import py_compile
import sys
from pathlib import Path

import pytest

import planted
from loopwalk.judge.repro import repro_of
from loopwalk.scenario.write import scenario_text

HERE = Path(__file__).parent
ADD = {"run": ["add", "plum", "Sweet jam"]}
DATED = {"run": ["add", "plum", "Sweet jam", "--day", "2031-05-14"]}
IMPORT = "import lists/spring.csv"
FAMILIES = ("frame", "sequences", "reads", "arguments", "input-files", "surroundings", "by-hand")
ODD = ("mixed-values", "odd-values", "similar-names")

# For each fault: the step to perturb, the family, the oracle, the harm, and words of the title.
CASES = {
    "removes-next": (ADD, "frame", "frame", "data-loss", "`remove` loses another entry"),
    "note-drops-text": (ADD, "frame", "frame", "data-loss", "`note` sets one field and loses another"),
    "note-renumbers": (ADD, "frame", "frame", "wrong-answer", "`note` changes the ids"),
    "cuts-at-hash": (ADD, "mixed-values", "substitution", "data-loss", "With colons and hashes, `add` loses"),
    "expands": (ADD, "odd-values", "substitution", "data-loss", "alters the variable references"),
    "removes-longer": (ADD, "similar-names", "substitution", "data-loss", "With similar names, `remove`"),
    "respells": (ADD, "by-hand", "substitution", "wrong-answer", "a second entry for a name"),
    "stores-null": (ADD, "arguments", "arguments", "wrong-answer", "Without its shelf"),
    "needs-a-row": (IMPORT, "input-files", "crash", "crash", "`import` crashes"),
    "ascii-paths": (IMPORT, "input-files", "crash", "crash", "on an odd file name"),
    "removes-first": (ADD, "sequences", "sequences", "data-loss", "lose what was there before"),
    "removes-makes": (ADD, "sequences", "sequences", "wrong-answer", "a name that is not there"),
    "removes-last-named": (ADD, "sequences", "sequences", "wrong-answer", "with two entries"),
    "blank-left": (ADD, "sequences", "sequences", "minor", "makes a file longer"),
    "ignores-second": (ADD, "sequences", "sequences", "data-loss", "its value is not stored"),
    "first-wins": (ADD, "sequences", "sequences", "wrong-answer", "`get` still gives the first value"),
    "rename-drops-note": ("rename kale leek", "sequences", "sequences", "data-loss", "and back again"),
    "restore-drops-note": ("throw kale", "sequences", "sequences", "data-loss", "bring back only a part"),
    "undo-skips-note": ("note kale soft", "sequences", "sequences", "wrong-answer", "but not `note`"),
    "imports-two": (IMPORT, "sequences", "sequences", "data-loss", "What `export` prints"),
    "finds-lower": (ADD, "reads", "reads", "wrong-answer", "a stored word with capitals"),
    "finds-last": (ADD, "reads", "reads", "wrong-answer", "the order of its terms"),
    "finds-all": (ADD, "reads", "reads", "wrong-answer", "an entry that does not match"),
    "needs-all": (ADD, "reads", "reads", "wrong-answer", "when another has no match"),
    "csv-drops-last": (ADD, "reads", "reads", "wrong-answer", "leaves out an entry with --csv"),
    "glues": (ADD, "twins", "equivalence", "data-loss", "lacks its final newline"),
    "marks-in-subfolder": ("list", "surroundings", "surroundings", "wrong-answer", "from a subfolder"),
    "day-shifts": (DATED, "surroundings", "surroundings", "wrong-answer", "With another zone"),
    "trips-on-foreign": ("list", "surroundings", "surroundings", "wrong-answer", "A foreign file"),
    "resets-mode": (ADD, "surroundings", "surroundings", "data-loss", "resets the permissions"),
    "replaces-link": (ADD, "surroundings", "surroundings", "data-loss", "replaces a link"),
}


def pantry(tmp_path, fault="", *, edit=lambda text: text):
    folder = tmp_path / (fault or "clean")
    folder.mkdir(exist_ok=True)
    py_compile.compile(HERE / "pantry.py", folder / "pantry.pyc", "pantry.py", doraise=True)
    text = (HERE / "target.toml").read_text().replace('"python3"', json.dumps(sys.executable))
    (folder / "target.toml").write_text(edit(text.replace('FAULT = ""', f'FAULT = "{fault}"')))
    return folder


def perturbed(folder, step, *families):
    """The stock is written as a file, so that only the step's own command is perturbed."""
    stock = {"write": "pantry.ini", "text": "# by hand\nkale.text=Salted leaves\nkale.note=crisp\n"}
    return planted.run(folder, planted.scenario(folder, "short", stock, step), perturb=families)


@pytest.mark.parametrize("fault", CASES)
def test_a_fault_is_one_group_whose_repro_shows_it_until_it_is_mended(tmp_path, fault):
    step, family, oracle, harm, words = CASES[fault]
    run = perturbed(pantry(tmp_path, fault), step, family)
    [group] = [group for group in run.groups if group.example.fails]
    finding = group.example
    assert (finding.oracle, finding.harm, run.doubts) == (oracle, harm, ())
    assert words in finding.title

    text, suffix = scenario_text(repro_of(finding, run.history(finding)))
    (repro := tmp_path / f"repro{suffix}").write_text(text)
    assert finding.group in {found.group for found in planted.run(tmp_path / fault, str(repro)).failed}
    assert planted.run(pantry(tmp_path), str(repro)).findings == ()


@pytest.mark.parametrize(
    "step", [DATED, IMPORT, "note kale soft", "rename kale leek", "throw kale", "list"], ids=str
)
def test_the_clean_tool_is_quiet(tmp_path, step):
    run = perturbed(pantry(tmp_path), step, *FAMILIES, *ODD, "canaries", "twins")
    assert (run.findings, run.doubts) == ((), ())
    assert run.oracles["surroundings"].checked


def test_a_write_whose_fixed_wording_has_a_removed_word_is_not_taken_to_restore(tmp_path):
    more = "".join(f'{name} = {{ run = "{name} {{jar}}", effect = "write" }}\n' for name in ("eat", "fill"))
    folder = pantry(tmp_path, edit=lambda text: text + more)
    stock = {"write": "pantry.ini", "text": "kale.text=Salted leaves\nkale.note=Crisp, green\n"}
    eat = {"run": ["eat", "kale"], "probes": ["sequences/restore/fill"]}
    run = planted.run(folder, planted.scenario(folder, "short", stock, eat))
    assert run.findings == ()
    assert "fill" in {probe.result.command for probe in run.traces[0].steps[-1].probes}


def test_two_options_that_each_store_a_value_must_do_so_together(tmp_path):
    folder = pantry(
        tmp_path, "day-beats-shelf", edit=lambda text: text.replace("--day {day}", "--day {when}")
    )
    [finding] = {found.fingerprint: found for found in perturbed(folder, ADD, "arguments").failed}.values()
    assert finding.title == "`add` stores its shelf alone, but not beside another option"


def test_a_mode_that_no_write_is_known_to_keep_is_a_smell_of_high_harm(tmp_path):
    folder = pantry(tmp_path, "resets-mode", edit=lambda text: text.replace('["mode", "link"]', "[]"))
    run = perturbed(folder, ADD, "surroundings")
    assert [(found.severity, found.harm) for found in run.findings] == [("smell", "data-loss")]


def test_a_declared_habit_takes_the_place_of_what_would_be_learnt(tmp_path):
    folder = pantry(tmp_path, "finds-last", edit=lambda text: f"{text}\n[habits.add]\nfound_by = ['get']\n")
    assert perturbed(folder, ADD, "reads").findings == ()


def test_a_scenario_may_give_the_plain_value_and_later_steps_are_compared_too(tmp_path):
    odd = {"run": ["add", "plum", "Sweet ${HOME} jam"], "plain": {"text": "Sweet jam"}}
    folder = pantry(tmp_path, "expands")
    [finding] = planted.run(folder, planted.scenario(folder, "odd", odd, "add fig Dried")).failed
    assert (finding.step, finding.title) == (2, "`add` alters the variable references that `add` stored")
    assert finding.evidence["control"] == ["`add plum 'Sweet jam'`", "`add fig Dried`"]


def test_what_one_odd_value_breaks_is_one_group_across_oracles(tmp_path):
    read = '{ read = "get", select = "stdout | trim", value = "{text}" }'
    claim = f'effect = "write", reads_back = [{read}] }}\nnote'
    folder = pantry(
        tmp_path, "cuts-at-hash", edit=lambda text: text.replace('effect = "write" }\nnote', claim)
    )
    claimed = perturbed(folder, ADD, "mixed-values", "odd-values").groups
    unclaimed = perturbed(pantry(tmp_path, "cuts-at-hash"), ADD, "mixed-values", "odd-values").groups
    assert [(group.id, group.example.oracle) for group in claimed] == [(unclaimed[0].id, "round-trip")]
    assert [group.example.oracle for group in unclaimed] == ["substitution"]
