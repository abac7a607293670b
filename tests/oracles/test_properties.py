"""A property from a plugin, starting from the one that the manual shows."""

import inspect
import re
from pathlib import Path

import pytest

from api.pages import blocks, first_cells, page
from loopwalk import properties
from triage import tiny
from triage.front import latest_run, loopwalk, sh

[SOURCE], [DECLARED] = blocks("properties.md", "python"), blocks("properties.md", "toml")
LIST = 'commands.list = { effect = "read", output = "json" }\n'
SHOUTED = """
from loopwalk.properties import family

@family("shouted")
def shouted(point):
    yield point.walk("shouted", [point.step(call=point.result.invocation.with_argv(["LIST"]))])
"""


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def project(tool="print([1] if verb == 'ls' else [2])", source=SOURCE, declared=DECLARED, step="list"):
    tiny.tool(tool)
    tiny.target(declared + LIST, walk=[step])
    Path("qa/synonyms.py").write_text(source)


def test_the_page_names_the_whole_api_and_nothing_else():
    text = page("properties.md")
    assert [name for name in properties.__all__ if not re.search(rf"\b{name}\b", text)] == []
    source = inspect.getsource(properties.Experiment)
    members = first_cells("properties.md", "An `Experiment` has")
    assert [name for name in members if not re.search(rf"def {name}\(|self\.{name}\b", source)] == []
    for decorator in (properties.probe, properties.family):
        keywords = list(inspect.signature(decorator).parameters)[1:]
        assert first_cells("properties.md", f"`@{decorator.__name__}` takes") == keywords


def test_the_example_finds_its_defect_and_follows_the_fix():
    project()
    [finding] = tiny.failing()
    assert finding.title == "The synonym ls differs from `list` in $[*]"
    assert loopwalk("replay", finding.fingerprint, "--export", "repro.sh").status == 1
    script = Path("repro.sh").read_text()
    assert sh(script).status == 1

    tiny.tool("print([2])")
    assert sh(script).status == 0
    assert loopwalk("replay", finding.fingerprint).status == 0
    assert not tiny.failing()
    assert latest_run().oracles["synonym"].checked == 1


def test_a_script_gives_a_probe_the_whole_call():
    tool = (
        "print(json.dumps(verb == 'ls' and [os.environ['MODE'], sys.stdin.read(), os.listdir()] == WANTED))"
    )
    step = {"run": ["list"], "env": {"MODE": "a b"}, "stdin": "it's\n", "cwd": "sub"}
    project(f"""WANTED = ["a b", "it's\\n", ["file"]]\n{tool}""")
    tiny.target(DECLARED + LIST, walk=[{"write": "sub/file", "text": ""}, step])
    [finding] = tiny.failing()
    loopwalk("replay", finding.fingerprint, "--export", "repro.sh")
    ended = sh(Path("repro.sh").read_text())
    assert (ended.status, ended.err) == (1, "")
    assert "true" in ended.out
    assert "export 'MODE=a b'" in loopwalk("triage", "--bug-report", finding.fingerprint).out


def test_a_saved_run_keeps_the_table_and_opens_without_the_plugin():
    project()
    tiny.run("--json", "run.json")
    Path("qa/synonyms.py").unlink()
    shown = loopwalk("report", "run.json")
    assert "The synonym ls differs" in shown.out
    assert '"synonyms"' in loopwalk("report", "run.json", "--json", "-").out


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        pytest.param('command = "lst"', "did you mean 'list'", id="an unknown command"),
        pytest.param('command = "list", runs = []', "did you mean 'run'", id="an unknown key"),
        pytest.param('command = "list", run = 3', "list", id="a wrong type"),
    ],
)
def test_a_mistake_in_the_table_is_named_with_its_line(entry, message):
    project(declared=f'plugins = ["synonyms.py"]\nsynonyms.ls = {{ {entry} }}\n')
    ended = tiny.run()
    assert ended.status == 2
    assert "target.toml:3" in ended.err
    assert message in " ".join(ended.err.split())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        pytest.param("experiment.before,", "1 / 0,", "ZeroDivisionError", id="it raises"),
        pytest.param('label = f"synonym/', 'label = f"again/', "must be 'synonym'", id="a foreign label"),
    ],
)
def test_a_probe_that_fails_makes_the_run_inconclusive(old, new, message):
    project(source=SOURCE.replace(old, new))
    ended = tiny.run()
    assert (ended.status, latest_run().failed) == (3, ())
    assert message in " ".join(ended.out.split())


def test_a_family_of_a_plugin_is_picked_by_its_name():
    project("print([2] if verb.islower() else None.shouted)", SOURCE + SHOUTED)
    assert not tiny.failing()
    assert [(finding.oracle, finding.argv) for finding in tiny.failing("--only", "shouted")] == [
        ("crash", ("LIST",))
    ]
    mistyped = tiny.run("--only", "shoutd")
    assert (mistyped.status, "did you mean 'shouted'" in mistyped.err) == (2, True)


def test_a_table_may_not_take_a_key_of_the_target():
    project(
        source=SOURCE.replace('Table("synonyms"', 'Table("commands"'), declared='plugins = ["synonyms.py"]\n'
    )
    ended = tiny.run()
    assert ended.status == 2
    assert "'commands'" in ended.err
