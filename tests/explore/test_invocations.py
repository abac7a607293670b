"""Standard input, the folder and the environment of a call, through perturbing, shrinking and the corpus."""

import json
import tomllib

import pytest

import planted
from loopwalk.explore import Budget, explore
from loopwalk.runner.bench import Bench

# It takes all three to lose text: a pipe in standard input, the folder `sub`, and MODE.
SCRIPT = """
case $1 in
  add) text=$(cat)
       [ "$MODE/${PWD##*/}" = fast/sub ] && text=$(printf %s "$text" | tr -d '|')
       printf %s "$text" > note ;;
  show) cat note 2>/dev/null; true ;;
esac"""
DECLARED = """
commands.show = { effect = "read", output = "text" }
[commands.add]
stdin = "{text}\\n"
effect = "write"
reads_back = [{ read = "show", value = "{text}" }]
"""
CALL = {"run": ["add"], "stdin": "Sow the broad beans\n", "cwd": "sub", "env": {"MODE": "fast"}}


def explored(folder, out, calls, seed):
    return explore(Bench.open(str(folder)), Budget(calls=calls, seed=seed, jobs=1), out)


def losing_a_pipe(run):
    """Each such finding, with the steps of its repro."""
    for finding in run.failed:
        with open(finding.repro, "rb") as stream:
            steps = tomllib.load(stream)["steps"]
        if finding.oracle == "round-trip" and "|" in steps[-1].get("stdin", ""):
            yield finding, steps


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    (folder / "target.toml").write_text(f"command = {json.dumps(['sh', '-c', SCRIPT, 'sh'])}\n{DECLARED}")
    planted.scenario(folder, "notes", {"mkdir": "sub"}, {"write": "other.txt", "text": "x"}, CALL)
    run = explored(folder, folder / "out", calls=200, seed=1)
    (folder / "notes.json").unlink()
    finding, steps = next(losing_a_pipe(run))
    return folder, finding, steps


def test_standard_input_is_perturbed_and_shrunk_while_the_folder_and_environment_stay(found):
    folder, finding, [mkdir, call] = found
    assert mkdir == {"mkdir": "sub"}
    assert (call["cwd"], call["env"]) == ("sub", {"MODE": "fast"})
    assert len(call["stdin"].split()) <= 2
    assert call["stdin"].endswith("\n")
    assert finding.fingerprint in {again.fingerprint for again in planted.run(folder, finding.repro).failed}


def test_the_corpus_keeps_standard_input_the_folder_and_the_environment(found):
    """The scenario is gone, and no generated call has that folder or environment."""
    folder, finding, steps = found
    again = losing_a_pipe(explored(folder, folder / "out", calls=40, seed=2))
    assert (finding.fingerprint, steps) in [(shown.fingerprint, repro) for shown, repro in again]
