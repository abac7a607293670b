"""Engines that are built from commits, for a target that `init` wrote."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from api.pages import DOCS, blocks
from loopwalk.report.posted import ledger_body
from releases.pairs import compared
from triage.front import latest_run, loopwalk, sh

PATH = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
NOTES = (DOCS / "example" / "notes.py").read_text()
CRASHING = f"import sys\nassert 'list' not in sys.argv\n{NOTES}"


def git(*words):
    who = ["-c", "user.name=a", "-c", "user.email=a@example.invalid"]
    return subprocess.run(["git", *who, *words], check=True, capture_output=True, text=True).stdout.strip()


def commit(subject, **files):
    for name, text in files.items():
        Path(name.replace("_", ".")).write_text(text)
        git("add", name.replace("_", "."))
    git("commit", "-qm", subject, "--allow-empty")


@pytest.fixture
def notes():
    git("init", "-q")
    commit("first", notes_py=NOTES)
    git("tag", "v1.0")
    Path("commands.txt").write_text('notes add "Buy milk"\nnotes list\n')
    assert loopwalk("init", sys.executable, "notes.py", "-c", "commands.txt").status == 0


def history(*subjects):
    """The defect comes with the commit `guilty`. One that is `broken` lacks the program."""
    text = NOTES
    for subject in subjects:
        text = {"guilty": CRASHING, "mended": NOTES}.get(subject, text)
        commit(subject, notes_py=text)
        if subject == "broken":
            git("rm", "-q", "notes.py")
            git("commit", "-q", "--amend", "--no-edit", "--allow-empty")


def test_two_commits_are_compared_named_and_built_once(notes):
    history("guilty")
    Path("notes.py").write_text("raise SystemExit('not committed')")
    ended, comparison = compared("qa@git:v1.0", "qa@git:HEAD")
    old, new = git("rev-parse", "v1.0", "HEAD").split()
    assert ended.status == 1 and ended.out.startswith(f"notes at {old[:7]} → notes at {new[:7]}\n")
    assert [build["commit"] for build in ledger_body(comparison)["builds"].values()] == [old, new]
    assert "Installing" in ended.err and "Installing" not in compared("qa@git:v1.0", "qa@git:HEAD")[0].err

    fingerprint = comparison.failed[0].example.fingerprint
    assert loopwalk("replay", fingerprint).status == 1
    assert loopwalk("replay", fingerprint, "--release", "git:v1.0").status == 0
    assert git("status", "--porcelain", "-uno") == "M notes.py"


def test_the_examples_in_the_manual_find_the_guilty_commit(notes):
    with open("qa/target.toml", "a") as target:
        target.write("\n" + blocks("git-builds.md", "toml")[0])
    history("one", "broken", "two", "guilty", "three", "four")
    comparing, bisecting = blocks("git-builds.md", "sh")
    assert "PASSED: no difference" in sh(comparing, PATH=PATH).out
    shutil.copy(latest_run().failed[0].repro, "repro.toml")
    ended = sh(bisecting, PATH=PATH)
    assert (ended.status, ended.out.split()[-1], "brought it in" in ended.out) == (0, "guilty", True)

    git("bisect", "start", "--no-checkout", "HEAD", "HEAD~4")
    replay = ["replay", "repro.toml", "--release", "git:BISECT_HEAD", "--bisect"]
    git("bisect", "run", sys.executable, "-m", "loopwalk", *replay)
    assert git("log", "-1", "--format=%s", "bisect/bad") == "guilty"


def test_bisect_finds_a_fix_and_says_when_it_cannot_tell(notes):
    history("broken", "guilty", "one")
    loopwalk("run", "qa")
    fingerprint = latest_run().failed[0].fingerprint
    ended = loopwalk("bisect", fingerprint, "v1.0")
    assert ended.status == 3 and "guilty" in ended.out and "broken" in ended.out
    assert "nothing to bisect" in loopwalk("bisect", fingerprint, "HEAD^").out
    assert "older one first" in loopwalk("bisect", fingerprint, "HEAD", "v1.0").err

    history("mended", "two")
    ended = loopwalk("bisect", fingerprint, "HEAD~3")
    assert (ended.status, ended.out.split()[-1], "fixed it" in ended.out) == (0, "mended", True)


PYPROJECT = """
[project]
name = "greet"
version = "1"
scripts.greet = "greet:main"
"""
PACKAGES = {
    "pypi": {"pyproject_toml": PYPROJECT, "greet_py": "def main(): print('built')"},
    "npm": {
        "package_json": '{"name": "greet", "bin": "cli.js", "scripts": {"build": "cp source.js cli.js"}}',
        "source_js": "#!/usr/bin/env node\nconsole.log('built')",
    },
}


@pytest.mark.qa
@pytest.mark.parametrize("registry", PACKAGES)
def test_a_package_is_built_by_its_own_installer(registry):
    git("init", "-q")
    commit("first", **PACKAGES[registry])
    Path("qa").mkdir()
    Path("qa/target.toml").write_text(
        f'command = ["greet"]\nengine = {{ {registry} = "greet", release = "0" }}'
    )
    Path("qa/walk.toml").write_text('[[steps]]\nrun = ["x"]\nexpect.text.contains = "built"')
    ended = loopwalk("run", "qa@git:HEAD")
    assert ended.status == 0, ended.err


def test_a_shallow_checkout_of_a_merge_has_its_base(notes, tmp_path, monkeypatch):
    git("add", "qa")
    history("one", "two", "guilty")
    git("clone", "-q", "--depth", "2", f"file://{Path.cwd()}", clone := str(tmp_path / "shallow"))
    monkeypatch.chdir(clone)
    git("checkout", "-q", "--detach")
    git("branch", "-D", git("branch", "--format=%(refname:short)").split("\n")[-1])
    assert compared("qa@git:HEAD^", "qa@git:HEAD")[0].status == 1


@pytest.mark.parametrize(
    ("reference", "declared", "said"),
    [
        ("qa@git:nope", "", "has no such commit"),
        ("qa@git:", "", "name a commit"),
        ("qa@main", "", "qa@git:REF"),
        ("qa@git:--all", "", "has no such commit"),
        ("qa@git:HEAD", 'build = "echo no compiler >&2; false"', "no compiler"),
        ("qa@git:HEAD", 'built = "dist/notes"', "has no dist/notes"),
        ("qa@git:HEAD", 'repository = "/"', "is in no git checkout"),
    ],
)
def test_what_cannot_be_built_says_why(reference, declared, said):
    git("init", "-q")
    commit("first")
    Path("qa").mkdir()
    Path("qa/target.toml").write_text(f'command = ["true"]\n[engine]\n{declared}')
    ended = loopwalk("run", reference)
    assert ended.status == 2 and said in ended.err
