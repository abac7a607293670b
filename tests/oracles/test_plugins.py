import json
import os
import subprocess
import sys

import pytest

import planted
from loopwalk import InputError
from loopwalk.runner.bench import Bench

SHOUTING = """\
from loopwalk import PASS, Objection, oracle

@oracle("no-shouting", "No argument is in capitals")
def no_shouting(scene):
    for call in scene.step.calls:
        loud = [word for word in call.argv if word.isupper()]
        yield Objection(("loud",), "It shouts", "lower case", loud[0]) if loud else PASS
"""
SWAP = """\
from loopwalk import Edit, Mutation

swap = Mutation("swap", "Swaps case", lambda one: Edit({one.path: one.content.swapcase()}), False, "damage")
"""


def with_plugin(tmp_path, source):
    folder = planted.target(tmp_path)
    manifest = folder / "target.toml"
    manifest.write_text(f'plugins = ["mine.py"]\n{manifest.read_text()}')
    if source is not None:
        (folder / "mine.py").write_text(source)
    return folder


def test_a_targets_own_file_adds_oracles_and_mutations(tmp_path):
    folder = with_plugin(tmp_path, SHOUTING + SWAP)
    swap = {"mutate": "swap", "files": "TODO.md", "expect": {"file:TODO.md": {"contains": "tASKS"}}}
    run = planted.run(folder, planted.scenario(folder, "loud", "set owner ASH", swap))
    assert [(finding.oracle, finding.seen, finding.shown) for finding in run.findings] == [
        ("no-shouting", "ASH", 1)
    ]
    assert run.oracles["no-shouting"].checked == 2


@pytest.mark.parametrize(
    ("source", "message"),
    [
        pytest.param(None, r"target\.toml:1.*there is no 'mine\.py'", id="missing-file"),
        pytest.param("x = 1", r"mine\.py: it defines no oracle or mutation", id="defines-nothing"),
        pytest.param("\ndef (", r"mine\.py:2: .*SyntaxError", id="syntax-error"),
        pytest.param("\n\nimport nowhere", r"mine\.py:3: .*nowhere", id="import-error"),
        pytest.param("raise SystemExit(0)", r"mine\.py:1: .*SystemExit", id="exits"),
        pytest.param(
            SHOUTING.replace("no-shouting", "crash"),
            r"mine\.py: the oracle 'crash' has an id that is taken",
            id="oracle-id-taken",
        ),
        pytest.param(
            SHOUTING.replace("no-shouting", "No Shouting"),
            r"mine\.py: the oracle 'No Shouting' needs an id",
            id="bad-id",
        ),
        pytest.param(
            SHOUTING.replace("(scene)", "(scene, more)"),
            r"'no-shouting' must be a function of one argument",
            id="two-arguments",
        ),
        pytest.param(
            SHOUTING.replace('capitals"', 'capitals", severity="grave"'),
            r"mine\.py:3: .*'grave'",
            id="bad-severity",
        ),
        pytest.param(
            SWAP.replace('"swap"', '"crlf"'),
            r"the mutation 'crlf' has an id that is taken",
            id="mutation-id-taken",
        ),
    ],
)
def test_a_bad_plugin_is_refused_by_name(tmp_path, source, message):
    with pytest.raises(InputError, match=message):
        Bench.open(str(with_plugin(tmp_path, source)))


def run_with_installed(tmp_path, source):
    site = tmp_path / "site"
    (info := site / "quiet-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: quiet\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[loopwalk.plugins]\nhush = quiet\n")
    (site / "quiet.py").write_text(source)
    folder = planted.target(tmp_path)
    argv = ["run", str(folder), planted.scenario(folder, "loud", "get OWNER"), "--json", "-"]
    env = os.environ | {"PYTHONPATH": str(site), "GITHUB_STEP_SUMMARY": ""}
    return subprocess.run(
        [sys.executable, "-m", "loopwalk", *argv], cwd=tmp_path, env=env, capture_output=True, text=True
    )


def test_an_installed_package_adds_an_oracle_by_entry_point(tmp_path):
    done = run_with_installed(tmp_path, SHOUTING)
    assert done.returncode == 1, done.stderr
    assert [finding["oracle"] for finding in json.loads(done.stdout)["findings"]] == ["no-shouting"]


def test_an_installed_package_that_is_broken_is_named(tmp_path):
    done = run_with_installed(tmp_path, "import nowhere")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "the plugin 'hush' (quiet) cannot be loaded" in done.stderr


@pytest.mark.parametrize(("is_on", "status", "checked"), [("True", 1, 2), ("False", 0, 0)])
def test_an_oracle_that_is_not_on_judges_nothing(tmp_path, is_on, status, checked):
    folder = with_plugin(tmp_path, SHOUTING.replace('capitals")', f'capitals", is_on=lambda spec: {is_on})'))
    run = planted.run(folder, planted.scenario(folder, "loud", "set owner ASH"))
    assert (run.status, run.oracles["no-shouting"].checked) == (status, checked)
