"""A step's `env`, `stdin` and `cwd` are part of its call, wherever that is shown or matched."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import attrs
import pytest
from markdown_it import MarkdownIt

from loopwalk.model.trace import Branch
from loopwalk.triage.compare_runs import compare
from triage import tiny
from triage.front import latest_run, loopwalk

TEXT = 'it\'s\n<b>"x"</b> `$(id)`\n'
LINE = r"""(cd sub && printf 'it'"'"'s\n<b>"x"</b> `$(id)`\n' | MODE='a b' put)"""
PUT = {"run": ["put"], "env": {"MODE": "a b"}, "stdin": TEXT, "cwd": "sub"}
FOLDER = {"write": "sub/file", "text": ""}
TELLS = "print(json.dumps([os.environ.get('MODE'), sys.stdin.read(), os.path.basename(os.getcwd())]))"


def fails_on(**keys):
    """The finding of a step that expects an answer which the tool never gives."""
    tiny.tool(TELLS)
    tiny.target(walk=[FOLDER, {"run": ["put"], "expect": {"$": "never"}, **keys}])
    [finding] = tiny.failing()
    return finding


def test_every_text_report_shows_the_whole_call():
    finding = fails_on(**PUT)
    shown = loopwalk("report", "--junit", "junit.xml", "--markdown", "summary.md")
    assert f"  call      {LINE}\n" in shown.out
    assert f"  step 2    {LINE}\n" in loopwalk("replay", finding.fingerprint).out

    [case] = ElementTree.parse("junit.xml").findall(".//testcase[failure]")
    assert case.get("name") == f"2 {LINE}"
    assert f"call: {LINE}\n" in case.find("failure").text

    tokens = MarkdownIt().parse(Path("summary.md").read_text())
    inline = [child for token in tokens for child in token.children or ()]
    assert LINE in [child.content for child in inline if child.type == "code_inline"]
    assert not [token for token in (*tokens, *inline) if token.type.startswith("html")]


def test_the_pytest_lane_shows_the_whole_call():
    fails_on(**PUT)
    Path("loopwalk.toml").write_text('[run]\ntarget = "qa"')
    done = subprocess.run([sys.executable, "-m", "pytest", "loopwalk.toml"], capture_output=True, text=True)
    assert f"SUBFAILED[2 {LINE}]" in done.stdout
    assert f"  call      {LINE}\n" in done.stdout.partition("= loopwalk =")[0]


def test_explore_shows_the_standard_input_that_it_generated():
    tiny.tool("open('note', 'w').write(sys.stdin.read()); None.text")
    tiny.target('commands.put = { run = "put", stdin = "{text}", effect = "write" }')
    shown = loopwalk("explore", "qa", "--calls", 30, "--seed", 1, "--jobs", 1)
    finding = latest_run().groups[0].example
    assert finding.stdin is not None
    assert f"  call      {finding.invocation.shell()}\n" in shown.out


def test_a_long_standard_input_does_not_hide_the_command():
    fails_on(stdin="word " * 1000)
    shown = loopwalk("report", "--junit", "junit.xml")
    assert "…' | put " in " ".join(shown.out.split())
    assert ElementTree.parse("junit.xml").find(".//testcase[failure]").get("name").endswith("…' | put")


def test_a_call_with_no_arguments_still_ends_in_a_command():
    fails_on(run=[], stdin="text")
    assert "  call      printf text | ENGINE\n" in loopwalk("report").out


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        pytest.param({}, [None, "", "project"], id="arguments alone"),
        pytest.param(PUT, ["a b", TEXT, "sub"], id="env, stdin and cwd"),
        pytest.param({"stdin": "%s\\" * 200}, [None, "%s\\" * 200, "project"], id="long stdin"),
        pytest.param({"env": {"MODE": "", "PATH": "/none"}}, ["", "", "project"], id="env with PATH"),
        pytest.param({"cwd": "~"}, [None, "", "home"], id="the home folder"),
    ],
)
def test_the_command_that_keep_prints_makes_the_same_call(keys, told, tmp_path, monkeypatch):
    monkeypatch.setenv("MODE", "of the user's shell")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    finding = fails_on(**keys)
    command = loopwalk("replay", finding.fingerprint, "--keep").out.partition("To take that step: ")[2]
    done = subprocess.run(["sh", "-c", command], cwd="/", input="", capture_output=True, text=True)
    assert json.loads(done.stdout) == told


def test_compare_shows_the_whole_call_of_a_change_and_saves_it():
    tiny.tool("print(1)", "old.py")
    tiny.tool("print(2)")
    tiny.target(walk=[FOLDER, PUT])
    compared = loopwalk("compare", "qa", "qa", "--old-engine", "old.py", "--json", "both.json")
    assert f"call {LINE} (walk, step 2)" in " ".join(compared.out.split())
    assert loopwalk("report", "both.json").out == compared.out


@pytest.mark.parametrize(
    ("keys", "changed"),
    [
        pytest.param({}, True, id="the same call"),
        pytest.param({"stdin": "two"}, False, id="another stdin"),
        pytest.param({"env": {"MODE": "two"}}, False, id="another env"),
        pytest.param({"cwd": "sub"}, False, id="another cwd"),
    ],
)
def test_branches_are_compared_only_if_they_make_the_same_call(keys, changed):
    def with_a_branch(answer, step):
        tiny.tool(f"print({answer} if verb == 'put' else 0)")
        tiny.target(walk=[FOLDER, "list", step])
        tiny.run()
        run = latest_run()
        folder, listed, put = run.traces[0].steps
        steps = (folder, attrs.evolve(listed, branches=(Branch("a value", (put,)),)))
        return attrs.evolve(run, traces=(attrs.evolve(run.traces[0], steps=steps),), findings=())

    old, new = with_a_branch(1, {"run": ["put"]}), with_a_branch(2, {"run": ["put"], **keys})
    assert ("put" in compare(old, new).changes) is changed


def test_a_held_expectation_survives_an_earlier_step_with_other_standard_input():
    tiny.tool("print(json.dumps(sys.stdin.read()))")
    wrong = {"run": ["put"], "stdin": "wrong", "expect": {"$": "right"}}
    tiny.target(walk=[wrong])
    tiny.hold_all()
    tiny.target(walk=[wrong | {"stdin": "right"}, wrong])
    assert not tiny.failing()
