"""What the state machine generates, seen in the calls that a small engine gets."""

import json
import os
import re
import subprocess
import sys
import tomllib

import pytest
from hypothesis import currently_in_test_context, given, settings
from hypothesis import strategies as st

import planted
from loopwalk.errors import HarnessError
from loopwalk.explore import Budget, explore
from loopwalk.explore.strategies import values_like
from loopwalk.model.tracers import TRACER
from loopwalk.runner.bench import Bench
from loopwalk.runner.events import Busy

# One file for each item. `last` keeps an id from being given twice.
ITEMS = """
case $1 in
  add) id=$(( $(cat last 2>/dev/null || echo 10) + 1 )); echo $id > last; echo "$2" > $id.item; echo $id ;;
  list) for file in *.item; do [ -e "$file" ] && echo "${file%.item}"; done; true ;;
  mark) [ -e "$2.item" ] && echo marked >> "$2.item" ;;
  drop) [ -e "$2.item" ] && rm "$2.item" ;;
esac
"""
DECLARED = """
commands.add = { run = "add {text}", effect = "write", output = "scalar", mints = "$" }
commands.list = { effect = "read", output = "lines" }
commands.mark = { run = "mark {id}", effect = "write" }
commands.drop = { run = "drop {id}", effect = "write" }
types.text = { kind = "name", examples = ["Sow beans"] }
types.id = { kind = "id", ids = { read = "list" } }
oracles.lost-update = { severity = "off", reason = "it takes no lock" }
oracles.interrupt-safety = { severity = "off", reason = "it writes in place" }
oracles.fault-safety = { severity = "off", reason = "it checks no write" }
"""
QUICK = settings(max_examples=60, derandomize=True, database=None, deadline=None)


def target(folder, script=ITEMS, declared=DECLARED):
    logged = f'echo "$*" >> {folder}/calls.log\n{script}'
    (folder / "target.toml").write_text(f"command = {json.dumps(['sh', '-c', logged, 'sh'])}\n{declared}")
    return folder


def explored(folder, calls, listen=lambda _: None):
    return explore(Bench.open(str(folder)), Budget(calls=calls, seed=1, jobs=1), folder / "out", listen)


def calls_in(folder):
    return (folder / "calls.log").read_text().splitlines()


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = target(tmp_path_factory.mktemp("sound"))
    return explored(folder, 400), calls_in(folder)


def test_a_sound_engine_gets_no_violation(sound):
    run, calls = sound
    assert len(calls) > 350
    assert run.failed == ()


def test_ids_that_writes_create_are_given_to_later_commands(sound):
    _, calls = sound
    assert {"mark 11", "mark 12", "drop 12", "mark 13"} <= set(calls)


def test_texts_are_examples_or_new_values_like_them(sound):
    _, calls = sound
    texts = {call.removeprefix("add ") for call in calls if call.startswith("add Sow ")}
    texts = {text for text in texts if not TRACER.search(text) and "--place" not in text}
    texts -= {text for text in texts if TRACER.search(text + "x")}  # a name that begins another
    assert "Sow beans" in texts
    assert len(texts) > 3
    assert [text for text in texts if not re.fullmatch("Sow [a-z]{5}", text)] == []


def test_a_step_that_was_taken_at_the_same_point_is_not_judged_again(tmp_path):
    """There is only one state, and one call to make in it."""
    run = explored(target(tmp_path, "echo 1", 'commands.list = { effect = "read" }'), 100)
    assert 0 < run.exploration.actions < 20


def test_an_id_that_is_gone_is_tried_on_purpose(tmp_path):
    """`mark` refuses an id that never existed, so only a stale one shows the defect."""
    script = ITEMS.replace('rm "$2.item"', 'mv "$2.item" "$2.gone"').replace(
        "mark) ", 'mark) [ -e "$2.gone" ] && echo marked >> "$2.gone" && exit; '
    )
    [finding] = explored(target(tmp_path, script), 500).failed
    with open(finding.repro, "rb") as stream:
        steps = [step["run"][0] for step in tomllib.load(stream)["steps"] if "run" in step]
    assert finding.oracle == "honest-outcome"
    assert steps[-1] == "mark"


def test_a_slot_in_standard_input_is_generated_and_read_back(tmp_path):
    """Only notes after the third are cut, so it takes a generated sequence to show."""
    script = f"""
    case $1 in
      add) text=$(cat); echo "$text" >> {tmp_path}/inputs.log
           [ "$(cat notes 2>/dev/null | wc -l)" -ge 3 ] && text=${{text% *}}
           printf '%s\\n' "$text" >> notes ;;
      list) cat notes 2>/dev/null; true ;;
    esac"""
    declared = """
    types.text = { kind = "name", examples = ["Sow beans"] }
    oracles.lost-update = { severity = "off", reason = "it takes no lock" }
    commands.list = { effect = "read", output = "lines" }
    [commands.add]
    stdin = "{text}\\n"
    effect = "write"
    reads_back = [{ read = "list", select = "$[-1]", value = "{text}" }]
    """
    run = explored(target(tmp_path, script, declared), 300)
    inputs = set((tmp_path / "inputs.log").read_text().splitlines())
    assert len({text for text in inputs if re.fullmatch("Sow [a-z]{5}", text)}) > 2
    assert {finding.oracle for finding in run.failed} == {"round-trip"}
    replayed = planted.run(tmp_path, run.failed[0].repro)
    assert [finding.fingerprint for finding in replayed.failed] == [run.failed[0].fingerprint]


def test_a_command_waits_until_there_is_an_id_for_it(tmp_path):
    declared = DECLARED.replace("commands.add = { ", "commands.add = { generate = false, ")
    run = explored(target(tmp_path, declared=declared), 100)
    assert set(calls_in(tmp_path)) == {"list"}
    assert run.exploration.never_succeeded == ("mark", "drop")


@pytest.mark.parametrize(
    "listed", [pytest.param(r"a\u0000b", id="NUL"), pytest.param(r"a\ud800b", id="lone surrogate")]
)
def test_a_listed_id_that_no_argument_can_carry_is_left_out(tmp_path, listed):
    script = f"""case $1 in list) printf %s '["{listed}", "good"]' ;; *) echo "$2" >> marks ;; esac"""
    declared = """
    commands.list = { effect = "read", output = "json" }
    commands.mark = { run = "mark {id}", effect = "write" }
    types.id = { kind = "id", ids = { read = "list" } }
    """
    run = explored(target(tmp_path, script, declared), 120)
    assert calls_in(tmp_path).count("mark good") > 10
    assert run.doubts == ()


def test_nothing_of_hypothesis_reaches_the_user_when_the_engine_is_random(tmp_path):
    script = ITEMS.replace("list) ", "list) [ $(($$ % 3)) = 0 ] && exit; ")
    (project := tmp_path / "project").mkdir()
    argv = [sys.executable, "-m", "loopwalk", "explore", str(target(tmp_path, script)), "--calls", "400"]
    ended = subprocess.run([*argv, "--jobs", "2", "--seed", "1"], cwd=project, capture_output=True, text=True)
    assert len(calls_in(tmp_path)) > 300
    assert ended.returncode in (0, 1)
    assert not re.search("(?i)hypothesis[. ]|flaky|traceback", ended.stdout + ended.stderr)
    assert list(tmp_path.rglob(".hypothesis")) == []


def test_a_seed_draws_the_same_values_in_another_process(sound, tmp_path):
    """That process hashes strings in another way, and has other modules loaded."""
    _, calls = sound
    argv = [sys.executable, "-m", "loopwalk", "explore", str(target(tmp_path)), "--calls", "400"]
    env = {**os.environ, "PYTHONHASHSEED": "random"}
    subprocess.run([*argv, "--jobs", "1", "--seed", "1"], cwd=tmp_path, env=env, check=True)

    def drawn(log):
        """Not all calls, since those of a race come in any order, and their number moves the end."""
        return [call for call in dict.fromkeys(log) if re.fullmatch("add Sow [a-z]{5}", call)][:4]

    assert len(drawn(calls)) == 4
    assert drawn(calls_in(tmp_path)) == drawn(calls)


def test_an_error_that_comes_once_in_a_walk_is_not_taken_for_flakiness(tmp_path):
    raised = []

    def fail_once_in_a_generated_walk(event):
        if isinstance(event, Busy) and not raised and currently_in_test_context():
            raised.append(event)
            raise HarnessError("the disk is full")

    with pytest.raises(HarnessError, match="the disk is full"):
        explored(target(tmp_path), 400, fail_once_in_a_generated_walk)


@pytest.mark.parametrize(
    ("kind", "examples", "form"),
    [
        pytest.param("text", ["Buy milk!"], "Buy (milk|[a-z]{5})!", id="only the last word changes"),
        pytest.param("text", ["Green"], "[A-Z][a-z]{4}", id="a capital stays"),
        pytest.param("name", ["KEY_NAME"], "KEY_[A-Z]{4,5}", id="upper case stays"),
        pytest.param("name", ["add-watering-2"], "add-[a-z]+-2", id="punctuation and digits stay"),
        pytest.param("number", ["02", "11"], "0[2-9]|1[01]", id="numbers keep their range and padding"),
    ],
)
def test_new_values_have_the_form_of_the_examples(kind, examples, form):
    seen = set()

    @QUICK
    @given(values_like(kind, tuple(examples)))
    def collect(value):
        seen.add(value)

    collect()
    assert seen > set(examples)
    assert [value for value in seen if not re.fullmatch(form, value)] == []


@pytest.mark.parametrize(
    ("kind", "examples"),
    [
        pytest.param("choice", ["high", "medium"], id="a choice"),
        pytest.param("json", ['{"crop":"beans"}'], id="JSON"),
        pytest.param("number", ["1.5", "-3"], id="numbers that are not whole"),
        pytest.param("name", ["v1", "café", "deadbeef42"], id="names with no plain word"),
    ],
)
@QUICK
@given(data=st.data())
def test_values_with_no_safe_variation_are_the_examples(kind, examples, data):
    assert data.draw(values_like(kind, tuple(examples))) in examples
