import copy
import shutil
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopwalk.documents.write import toml_lines
from loopwalk.errors import InputError
from loopwalk.model.comparisons import leaves
from loopwalk.target.load import bundled_names, load_target
from target.shell import SEEDED

FROZEN = Path(__file__).parent / "frozen" / "target-1"
SLIPS = [True, -1, 1.5, "", "(", "don't", "{x}", "{{", "$[", "/", "**x", "\0", [], [""], [1], {}, {"x": {}}]


def test_format_1_of_targets_and_scenarios_is_still_walked(shell):
    shutil.copytree(FROZEN, shell.folder, dirs_exist_ok=True)
    run = shell.run()
    [trace] = run.traces
    assert (run.verdict, run.provenance.engine.release, len(trace.steps)) == ("passed", "2.1.0", 16)
    assert not any(record.skipped or record.fault for record in trace.steps)
    assert all(run.oracles[name].checked for name in ("expectation", "agreement", "round-trip"))


def test_errors_of_shape_and_of_meaning_come_at_once_from_every_file(shell):
    shell.declare('include = ["more/*.toml"]\n[commands.list]\nefect = "read"\n[counters.n]\nread = "lst"\n')
    shell.put("more/a.toml", '[commands.add]\neffect = "writes"\n\n[masks.id]\npattern = "("\n')
    *messages, pattern, name = shell.errors()
    assert messages == [
        "target.toml:4: commands.list.efect: unknown key 'efect'; did you mean 'effect'?",
        "more/a.toml:2: commands.add.effect: unknown value 'writes'; did you mean 'write'?",
    ]
    assert pattern.startswith("more/a.toml:5: masks.id.pattern: '(' is not a regular expression")
    assert name == "target.toml:6: counters.n.read: unknown command 'lst'; did you mean 'list'?"


@pytest.mark.parametrize(
    ("more", "said"),
    [
        pytest.param(
            '[comands.a]\n[counters.n]\nread = "a"', "did you mean 'commands'?", id="a misspelt table"
        ),
        pytest.param("format = 2\nnovel = 1", "Upgrade loopwalk", id="a later format"),
        pytest.param("timeout = 0", "positive number", id="a zero timeout"),
        pytest.param('include = ["nowhere/*.toml"]', "no file in", id="an empty include"),
        pytest.param('env = { A = "{projct}" }', "did you mean 'project'?", id="a misspelt placeholder"),
        pytest.param('env = { "A=B" = "" }', "a name without `=`", id="a bad variable name"),
        pytest.param('[commands."don\'t"]', "cannot split", id="an open quote"),
        pytest.param('[commands.a]\noptions = [""]', "this is empty", id="an empty option"),
        pytest.param(
            '[commands.a]\nrun = "a {text}"\nowns.lines = ["{txt}"]',
            "did you mean 'text'?",
            id="a misspelt slot",
        ),
        pytest.param('[commands.a]\nreleases = "old"', "not a range of releases", id="a bad range"),
        pytest.param(
            "[commands.a]\nensures = [{ value = 2026-01-01 }]",
            'put it in quotes: "2026-01-01"',
            id="a bare date",
        ),
        pytest.param(
            '[files.plan]\nglob = "a"\nlike = "plans"', "did you mean 'plan'?", id="a misspelt kind of file"
        ),
        pytest.param(
            '[[overrides]]\nreleases = "<2"\ntimout = 1',
            "overrides[0].timout: unknown key",
            id="a misspelt key in an override",
        ),
        pytest.param("[[overrides]]\ntimeout = 1", "say which releases", id="an override for no release"),
        pytest.param('[oracles.crash]\nseverity = "off"', "say why", id="off with no reason"),
        pytest.param("state.ignore = ['cache\\']", "is not a glob", id="a trailing backslash"),
        pytest.param('[files.plan]\nglob = "[z-a].md"', "is not a glob", id="a reversed range in a glob"),
    ],
)
def test_one_slip_gives_one_error(shell, more, said):
    shell.declare(more)
    [message] = shell.errors()
    assert message.startswith("target.toml:") and said in message


def test_included_files_add_up_but_may_not_disagree(shell):
    shell.declare('include = ["*.toml"]\nstate.ignore = ["a"]\ntimeout = 5')
    shell.put("more.toml", 'state.ignore = ["b"]')
    assert shell.bench().engine.spec.state.ignore == ("a", "b")
    shell.put("more.toml", "timeout = 6")
    shell.put("broken.toml", "=")
    broken, twice = shell.errors()
    assert broken.startswith("broken.toml:1: not valid TOML")
    assert twice.startswith("more.toml:1: timeout: an earlier file")


def test_a_release_gets_its_own_declarations(shell):
    shell.declare(
        '[commands.env]\nensures = [{ value = 1, releases = ">=2" }]\n[commands.new]\nreleases = ">=2"\n'
        '[[overrides]]\nreleases = "<1.10"\ntimeout = 5'
    )
    target = load_target(str(shell.folder))
    old, middle, unknown = map(target.spec_for, ("1.9.0", "1.10.0", None))
    assert (old.timeout, middle.timeout) == (5, 60)
    assert (list(old.commands), old.commands["env"].ensures) == (["env"], ())
    assert (list(unknown.commands), len(unknown.commands["env"].ensures)) == (["env", "new"], 1)


@pytest.mark.parametrize(
    ("reference", "said"),
    [
        pytest.param("gti", "did you mean 'git'", id="a misspelt name"),
        pytest.param("git@latest", "not a release", id="not a release"),
        pytest.param("tmp", "loopwalk init", id="a folder with no target"),
        pytest.param("x" * 300, "neither", id="a name too long"),
    ],
)
def test_a_target_that_is_not_there(reference, said):
    with pytest.raises(InputError, match=said):
        load_target(reference)


@pytest.mark.parametrize("name", bundled_names())
def test_bundled_targets_load(name):
    assert load_target(f"{name}@v1.0").asked_release == "1.0"


@st.composite
def slipped(draw, path):
    """A sound file with a few of its keys misspelt, left out or given another value, as TOML."""
    data = tomllib.loads(path.read_text())
    for _ in range(draw(st.integers(1, 3))):
        place = draw(st.sampled_from([place for place, _ in leaves(data)] or [("x",)]))
        *above, key = place[: draw(st.integers(1, len(place)))]
        table = data
        for part in above:
            table = table[part]
        if isinstance(table, dict) and draw(st.booleans()):
            table[draw(st.sampled_from([f"{key}s", "", "releases"]))] = table.pop(key, 0)
        else:
            table[key] = copy.deepcopy(draw(st.sampled_from(SLIPS)))
    return toml_lines(data)


@pytest.mark.parametrize("name", ["target.toml", "more/commands.toml", "every-action.toml"])
def test_any_slip_is_either_harmless_or_an_error_that_names_its_file(shell, name):
    shutil.copytree(FROZEN, shell.folder, dirs_exist_ok=True)
    bench, refused = shell.bench(), []

    @SEEDED
    @given(slipped(FROZEN / name))
    def load(text):
        shell.put(name, text)
        try:
            bench.scenarios() if name == "every-action.toml" else load_target(str(shell.folder)).spec_for("1")
        except InputError as error:
            refused.append(error)
            assert error.errors and all(message.startswith(str(shell.folder)) for message in error.errors)

    load()
    assert refused


def test_a_name_of_the_users_own_is_never_taken_for_a_range_of_releases(shell):
    shell.declare(
        '[commands.list]\nfields = { releases = "stdout | lines" }\n'
        '[files.env]\nglob = ".env"\nguards = [{ file = ".env", releases = "<2" }]\n'
    )
    spec = load_target(str(shell.folder)).spec_for("2.0")
    assert spec.commands["list"].fields == {"releases": "stdout | lines"}
    assert spec.files["env"].guards == ()
