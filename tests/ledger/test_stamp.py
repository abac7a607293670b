"""The provenance probe: clean, dirty, released and unknown."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import loopwalk
from loopwalk.stamp import Stamp, stamp

UNKNOWN = Stamp("unknown")


def git(folder, *arguments):
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path.parent


def commit(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", folder.name)
    return git(folder, "rev-parse", "HEAD")


def install(site, package, version):
    write(site / f"{package}-{version}.dist-info/METADATA", f"Name: {package}\nVersion: {version}\n")
    write(site / f"{package}-{version}.dist-info/RECORD", f"{package}/__init__.py,,\n")


@pytest.fixture
def suite(tmp_path):
    return write(tmp_path / "project/qa/target.toml", 'command = ["tool"]\n')


@pytest.mark.parametrize(
    ("file", "dirty"),
    [
        ("qa/target.toml", True),
        ("qa/new.toml", True),
        ("src/new.py", True),
        (".loopwalk/ledger/1.md", False),
        ("qa/oracles/__pycache__/a.pyc", False),
    ],
)
def test_a_checkout_is_clean_until_something_but_our_own_output_changes(suite, file, dirty):
    sha = commit(suite.parent)
    assert stamp(suite) == Stamp("git", sha, dirty=False)
    write(suite.parent / file, "# changed")
    assert stamp(suite) == Stamp("git", sha, dirty=dirty)


def test_the_callers_repository_is_never_stamped(suite, tmp_path, monkeypatch):
    other = write(tmp_path / "other/file")
    commit(other)
    (other / "link").symlink_to(suite)
    monkeypatch.chdir(other)
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    assert stamp(other / "link") == UNKNOWN


def test_a_suite_outside_git_is_stamped_from_its_manifest(suite):
    assert stamp(suite) == UNKNOWN
    write(suite / "target.toml", 'suite_version = "2.1"\n')
    assert stamp(suite) == Stamp("release", version="2.1")
    sha = commit(suite.parent)
    assert stamp(suite / "target.toml") == Stamp("git", sha, dirty=False)


def test_a_suite_unpacked_in_someone_elses_repository_is_a_release(suite):
    commit(suite.parent)
    unpacked = write(suite.parent / "downloads/target.toml", 'suite_version = "3"\n')
    assert stamp(unpacked) == Stamp("release", version="3")


def test_a_source_release_installed_in_place_is_a_release(suite, tmp_path, monkeypatch):
    install(tmp_path / "site", "their_qa", "4.2")
    origin = {"url": suite.parent.as_uri(), "dir_info": {"editable": True}}
    write(tmp_path / "site/their_qa-4.2.dist-info/direct_url.json", json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert stamp(suite) == Stamp("release", version="4.2")


def test_the_probe_never_raises(suite, monkeypatch):
    assert stamp(suite / "missing") == UNKNOWN
    git(suite.parent, "init", "-q")
    git(suite.parent, "add", "-A")
    assert stamp(suite) == UNKNOWN  # no commit yet
    write(suite / "target.toml", "not = = toml")
    commit(suite.parent)
    monkeypatch.setenv("PATH", "")
    assert stamp(suite) == UNKNOWN


def test_a_copy_of_loopwalk_stamps_its_records_by_where_it_lives(cli, tmp_path):
    elsewhere = write(tmp_path / "theirs/body.json", "{}")
    commit(elsewhere)

    def stamp_from(root, skill):
        command = [
            "-m",
            "loopwalk",
            "ledger",
            "post",
            "--kind=k",
            f"--skill={skill}",
            "--body=body.json",
            "--json",
        ]
        env = {**os.environ, "PYTHONPATH": str(root)}
        output = subprocess.check_output([sys.executable, *command], cwd=elsewhere, env=env, timeout=120)
        return json.loads(output)["body"]["suite"]

    copy = tmp_path / "copy"
    shutil.copytree(Path(loopwalk.__file__).parent, copy / "loopwalk")
    assert stamp_from(copy, "unknown") == {"source": "unknown"}
    sha = commit(copy)
    assert stamp_from(copy, "clean") == {"source": "git", "sha": sha, "dirty": False}
    write(copy / "loopwalk/extra.py")
    assert stamp_from(copy, "dirty") == {"source": "git", "sha": sha, "dirty": True}
    site = elsewhere / ".venv/lib/python3/site-packages"
    install(site, "loopwalk", "7.7")
    (copy / "loopwalk").rename(site / "loopwalk")
    commit(elsewhere)  # even a virtual environment that they committed is not their code
    assert stamp_from(site, "released") == {"source": "release", "version": "7.7"}


@pytest.mark.parametrize(
    ("file", "content"),
    [
        pytest.param("direct_url.json", b"{", id="origin is not JSON"),
        pytest.param("direct_url.json", b"[1]", id="origin is a list"),
        pytest.param("RECORD", b"\xff", id="file list is not UTF-8"),
    ],
)
def test_another_packages_damaged_metadata_is_ignored(suite, tmp_path, monkeypatch, file, content):
    install(tmp_path, "damaged", "1")
    (tmp_path / "damaged-1.dist-info" / file).write_bytes(content)
    monkeypatch.syspath_prepend(tmp_path)
    assert stamp(suite) == UNKNOWN


def test_the_callers_git_variables_hide_neither_the_commit_nor_a_change(suite, monkeypatch):
    sha = commit(suite.parent)
    write(suite / "new.toml")
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(suite.parent))
    assert stamp(suite) == Stamp("git", sha, dirty=True)
