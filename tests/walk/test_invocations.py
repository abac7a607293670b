"""A call is its arguments, its environment, its standard input and its folder."""

import subprocess

import pytest

from loopwalk import Invocation

ODD = "-a 'b' \"c\" $HOME %s \\n `d`\n\te\x01 é\r\n"
STORE = '''
command = ["sh", "-c", """case $1 in put) %s > "$2" ;; get) cat "$2" ;; esac""", "sh"]
[commands.put]
run = "put {key}"
stdin = "{text}"
effect = "write"
repeatable = "always"
reads_back = [{ read = "get", select = "stdout", value = "{text}" }]
[commands.get]
run = "get {key}"
effect = "read"
[types.key]
kind = "choice"
examples = ["a"]
'''


def test_a_step_feeds_standard_input_and_runs_in_a_folder(shell):
    steps = (
        {"mkdir": "sub/a b"},
        {"run": ["cat; pwd"], "stdin": "{{ 1 + 1 }} é\n", "cwd": "sub/a b"},
        {"run": ["cat; pwd"], "cwd": "~/"},
    )
    assert shell.answers(*steps) == ["2 é\n/@workspace/project/sub/a b\n", "/@workspace/home\n"]


@pytest.mark.parametrize(
    "other",
    [{"stdin": "b"}, {"stdin": ""}, {"cwd": "sub"}, {"env": {"A": "1"}}],
    ids=["stdin", "empty stdin", "cwd", "env"],
)
def test_calls_that_differ_in_more_than_their_arguments_are_not_shared(shell, other):
    shell.declare('commands.read = { run = "{script}", effect = "read" }')
    read = {"run": ['cat; pwd; echo "$A"; [ -c /dev/stdin ] || echo fed']}
    first, second, third = shell.answers({"mkdir": "sub"}, read, read | other, read)
    assert first == third != second


def test_each_call_of_a_race_may_have_its_own_input(shell):
    [record] = shell.walk({"parallel": [["cat"], ["cat"]], "stdin": ["a", "b"]})
    assert [result.value for result in record.results] == ["a", "b"]


def test_a_missing_folder_is_no_finding_about_the_engine(shell):
    shell.scenario({"run": ["true"], "cwd": "nowhere"})
    run = shell.run()
    assert (run.verdict, run.findings) == ("inconclusive", ())
    assert "cannot run in nowhere: there is no such folder" in run.doubts[0].message


@pytest.mark.parametrize(
    ("step", "message"),
    [
        pytest.param({"run": ["a"], "cwd": "../out"}, "is not inside the project", id="outside"),
        pytest.param({"mkdir": "a", "stdin": "x"}, "stdin goes with run or parallel or exec", id="no call"),
        pytest.param({"run": ["a"], "stdin": ["x"]}, "give one string", id="a list for one call"),
        pytest.param({"parallel": [["a"], ["b"]], "stdin": ["x"]}, "a string for each call", id="too few"),
    ],
)
def test_a_bad_step_is_refused_before_the_walk(shell, step, message):
    shell.scenario(step)
    [error] = shell.errors()
    assert message in error


@pytest.mark.parametrize("other", [{"stdin": "two"}, {"cwd": "sub"}], ids=["stdin", "cwd"])
def test_the_same_arguments_with_another_input_or_folder_are_no_repeat(shell, other):
    shell.put("target.toml", STORE % "cat")
    put = {"run": ["put", "a"], "stdin": "one"}
    shell.scenario({"mkdir": "sub"}, put, put | other)
    run = shell.run()
    assert (run.failed, run.oracles["round-trip"].checked) == ((), 2)


def test_standard_input_is_perturbed_and_read_back_like_an_argument(shell):
    shell.put("target.toml", STORE % "tr -d '|'")
    shell.scenario({"run": ["put", "a"], "stdin": "one"})
    [finding] = shell.run(perturb=("mixed-values",)).failed
    assert (finding.oracle, finding.argv, finding.inputs) == ("round-trip", ("put", "a"), ("pipe",))
    assert "|" in finding.stdin


def test_a_cached_scenario_is_walked_again_when_its_input_changes(shell):
    shell.declare('engine.files = ["/bin/sh"]')
    answers = []
    for text in ("a", "a", "b"):
        shell.scenario({"run": ["cat"], "stdin": text})
        [trace] = shell.run().traces
        answers.append((trace.steps[0].result.value, trace.reused))
    assert answers == [("a", False), ("a", True), ("b", False)]


@pytest.mark.parametrize("folder", ["a 'b", "-c", "~/d e"], ids=["quote", "dash", "home"])
def test_the_printed_line_makes_the_same_call(tmp_path, folder):
    (place := tmp_path / folder.removeprefix("~/")).mkdir()
    call = Invocation(["-c", 'pwd; printf %s "$A"; cat'], {"A": "x $y"}, ODD, folder)
    line = call.shell("sh")
    env = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    printed = subprocess.run(["sh", "-c", line], cwd=tmp_path, env=env, capture_output=True).stdout
    assert printed.decode() == f"{place}\nx $y{ODD}"
    assert "\n" not in line
