"""What init concludes from watching, and that it holds up."""

import re
import shlex
import subprocess
import tomllib

import pytest

import planted
from loopwalk.execute.budget import BudgetTracker, Limits
from loopwalk.init.lab import Lab
from loopwalk.init.learn import learn
from loopwalk.init.prompt import play
from loopwalk.init.recording import Recorder
from loopwalk.init.script import parse
from loopwalk.init.tool import Tool
from loopwalk.init.trial import try_out
from loopwalk.model.selectors import select
from onboarding.driving import HERE, init, python
from planted import FAMILIES

PLANTED = """
init
add "Sow beans"
add "Mend the gate"
add "Turn the heap"
list
show 1
done 1
stats
remove 2
set owner Green
get owner
show 99
"""


@pytest.mark.parametrize(
    ("name", "run", "effect", "output"),
    [
        ("add", "add {text}", "write", "text"),
        ("show", "show {id}", "read", "text"),
        ("list", "list", "read", "lines"),
        ("names", "names", "read", "nul"),
        ("export", "export", "read", "jsonl"),
        ("stats", "stats", "read", "json"),
        ("status", "status", "tidy", "text"),
        ("shake", "shake", "unknown", None),
    ],
)
def test_commands_get_their_slots_effect_and_format(jar, name, run, effect, output):
    command = jar.commands[name]
    assert (command["run"], command["effect"], command.get("output")) == (run, effect, output)


def test_only_the_given_commands_are_run(jar):
    lines = (shlex.split(line) for line in (HERE / "jar.txt").read_text().splitlines())
    given = {f"{words[1]} {len(words) - 1}" for words in lines if words[0] == "jar"}
    assert set((jar.folder.parent / "calls").read_text().splitlines()) == given


def test_state_outside_the_project_is_told_from_a_cache(jar):
    assert jar.target["state"] == {"roots": ["~/.jarrc", "~/.local/share/jar/"], "ignore": ["~/.cache/"]}
    assert jar.target["files"]["index"]["volatile"]


def test_exit_codes_get_their_meanings(jar):
    assert jar.commands["empty"]["exits"] == {"negative": [1]}
    assert jar.target["exits"] == {"usage": [64]}
    assert jar.target["errors"]["soft"] == [r"stdout | match '\AError:.*'"]
    assert {"run": ["shake"], "outcome": "error", "expect": {"exit": 64}} in jar.steps


def test_an_id_is_told_from_a_count_in_the_same_sentence(jar):
    assert jar.steps[2]["capture"] == {"id1": jar.commands["add"]["mints"]}
    assert select(jar.commands["add"]["mints"], {"stdout": "2 lids checked. Stored bean #17"}) == "17"
    assert jar.target["types"]["id"]["ids"] == {"read": "export", "select": "$[*].id"}


def test_only_a_write_that_settles_is_repeatable(jar):
    assert [jar.commands[name].get("repeatable") for name in ("label", "tally", "add")] == [
        "at-once",
        None,
        None,
    ]


def test_what_varies_is_masked_and_nothing_else(jar):
    masks = jar.target["masks"]
    assert masks["nonce"] == {"select": "$.nonce"}
    assert masks["whole-answer"] == {"commands": ["fortune"], "select": "$"}
    assert sum("select" in mask for mask in masks.values()) == 2


def test_counts_that_moved_together_become_a_quantity(jar):
    [quantity] = jar.target["quantities"].values()
    sources = {source["read"]: source["select"] for source in quantity["sources"]}
    assert sources == {"names": "$ | length", "export": "$ | length", "stats": "$.total"}


def test_the_start_becomes_the_set_up_and_later_edits_become_moves(jar):
    assert jar.target["setup"] == [{"write": "~/.jarrc", "text": "lid = on\n"}, {"run": ["init"]}]
    assert jar.commands["init"]["generate"] is False
    assert [move["steps"] for move in jar.target["moves"].values()] == [
        [{"append": "packet.txt", "text": "seed\n"}]
    ]


def test_a_crash_in_the_given_commands_is_told_and_the_scenario_still_passes(jar):
    assert "Found already: `peek` crashes" in jar.printed
    run = jar.run()
    assert [
        (finding.oracle, finding.provoked) for finding in run.findings if finding.severity == "violation"
    ] == [("crash", True)]
    assert ("add", "Runner {{ bean }}") in [
        record.result.argv for record in run.traces[0].steps if record.result
    ]


def test_only_what_was_not_confirmed_is_marked_as_a_guess(notes, jar):
    assert "guessed" not in notes.target["commands"]["add"]
    assert list(jar.commands["empty"]["guessed"]) == ["effect"]


def test_suggestions_are_off_and_can_be_turned_on(notes):
    assert "exits" not in notes.target
    turned_on = re.sub(r"^# (\[.*\]|\w+ = .*)$", r"\1", notes.text, flags=re.MULTILINE)
    assert tomllib.loads(turned_on)["exits"] == {"error": [1]}


def test_random_ids_are_captured_and_masked(notes):
    assert ["edit", "{{ id1 }}", "Buy oat milk"] in [step["run"] for step in notes.steps]
    assert notes.target["masks"]["id"] == {"pattern": r"\b[0-9a-f]{8}\b", "rename": True}
    assert "timestamp" in notes.target["masks"]
    assert not notes.violations()


def test_a_write_is_paired_with_the_reads_that_show_it(notes):
    by_id, listed = notes.commands["add"]["reads_back"]
    assert (by_id["read"], by_id["with"], by_id["select"]) == ("show", {"id": "{minted}"}, "$.text")
    assert (listed["select"], listed["test"]) == ("$[*].text", "contains")
    assert notes.commands["done"]["ensures"] == [{"read": "show", "select": "$.status", "value": "done"}]
    assert notes.commands["rm"]["ensures"][0]["test"] == "lacks"


def test_a_target_from_a_sound_engine_is_quiet_and_then_finds_planted_faults(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTED_FAULTS", "")
    made = init(tmp_path, PLANTED, "--pass-env", "PLANTED_FAULTS", "--", *python(planted.SOURCE / "todo.py"))
    assert made.target["errors"]["envelope"] == {"stream": "stderr", "required": ["code", "error"]}
    assert made.target["files"]["todo"] == {"glob": "TODO.md", "keeps": ["crlf", "no-final-newline"]}
    assert not made.violations()
    monkeypatch.setenv("PLANTED_FAULTS", "lowers-values read-writes plain-error")
    oracles = {finding.oracle for finding in made.run().findings if finding.fails}
    assert oracles >= {"round-trip", "read-only-idempotence", "json-contract"}


@pytest.mark.qa
def test_no_perturbation_of_a_sound_engine_raises_a_false_alarm(tmp_path):
    made = init(tmp_path, PLANTED, "--", *python(planted.SOURCE / "todo.py"))
    assert not made.violations(*FAMILIES)


def test_git_raises_no_false_alarm(tmp_path):
    commands = """
        git init -b main
        echo one > a.txt
        git add a.txt && git commit -m "First line"
        echo two >> a.txt
        git diff --quiet
        last=$(git commit -a -m "Second line")
        git log --oneline
        git tag v1 $last
        git tag --list
        git --version
    """
    made = init(tmp_path, commands, "git")
    assert made.commands["add"]["run"] == "add {path}"
    assert made.commands["commit -m"]["reads_back"][0]["read"] == "log"
    assert ["tag", "v1", "{{ id1 }}"] in [step.get("run") for step in made.steps]
    run = made.run("values", "mixed-values")
    assert not [finding.title for finding in run.findings if finding.fails]
    assert run.provenance.engine.release in subprocess.check_output(["git", "--version"], text=True)


def test_a_claim_that_the_trial_breaks_is_withdrawn(tmp_path):
    """Between the observation and the trial, this tool stops listing what it stores."""
    (tmp_path / "box.sh").write_text(
        'case $1 in add) echo "$2" >> items ;; list) [ -e "$MUTE" ] || cat items ;; esac'
    )

    tool = Tool.of(["sh", "box.sh"], None, (), 30)
    with tool.bench({}).calling() as executor:
        recorder = Recorder(tool, executor)
        play(recorder, parse(f"export MUTE={tmp_path}/mute\nadd 'Red hat'\nlist", "test"))
        proposal = learn(Lab(executor, 1, print), recorder.recorded)
    assert proposal.draft.get(("commands", "add"), "reads_back")
    (tmp_path / "mute").touch()
    assert not try_out(tool, proposal, BudgetTracker(Limits())).failing
    assert re.search(r"SUGGESTION: init's own walk broke.*\n(# .*\n)*# reads_back = ", proposal.draft.text())


def test_an_id_that_only_a_listing_shows_is_captured_there(tmp_path):
    (tmp_path / "box.sh").write_text(
        "case $1 in\n"
        """add) echo "7$(od -An -N5 -tx1 /dev/urandom | tr -d ' ')c" >> ids ;;\n"""
        "list) cat ids ;;\n"
        'show) grep -x "$2" ids ;;\n'
        "esac"
    )
    made = init(tmp_path, "add\nfound=$(list)\nadd\nshow $found\n", "sh", "box.sh")
    assert list(made.steps[1]["capture"]) == ["id1"] and made.steps[3]["run"] == ["show", "{{ id1 }}"]
    assert made.target["types"]["id"]["ids"]["read"] == "list"
    assert not made.violations()


def test_braces_that_were_typed_are_not_taken_for_slots(tmp_path):
    (tmp_path / "box.sh").write_text(
        'case $2 in add) echo "$4" >> items ;; list) [ "$3$MARK" = "@{up}{mark}" ] && cat items ;; esac'
    )
    commands = "export MARK={mark}\nadd --format={id} 'Red hat'\nlist @{up}"
    made = init(tmp_path, commands, "sh", "box.sh", "{mode}")
    assert made.target["command"][-1] == "{mode!}"
    assert made.target["env"] == {"MARK": "{mark!}"}
    assert made.commands["add"]["run"] == "add '--format={id!}' {text}"
    assert made.commands["list"]["run"] == "list '@{up!}'"
    assert made.commands["add"]["reads_back"][0]["read"] == "list"
    assert not made.violations()


def test_random_words_that_no_write_stored_do_not_make_a_read(jar):
    assert jar.commands["fortune"]["effect"] == "unknown"
