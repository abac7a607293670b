"""A folder under racing writers, killed writers, a full disk and stray files."""

import errno
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from filelock import FileLock

from ledger.places import unsealed

PRELUDE = """
import os, resource, signal, sys
from loopwalk import ledger
from loopwalk.stamp import Stamp
def post(body): ledger.post("runs", "phase-outcome", "qa", "", body, Stamp("unknown"), sys.exit)
def die(*_): os.kill(os.getpid(), signal.SIGKILL)
"""
RACER = """
import filelock, markdown_it
print(flush=True)
sys.stdin.read()
for number in range(5): post({"writer": sys.argv[1], "n": number})
"""


def python(script, *arguments):
    return [sys.executable, "-c", PRELUDE + script, *arguments]


def files(folder):
    return sorted(set(os.listdir(folder.path)) - {".lock"})


def test_eight_writers_at_once_lose_nothing(cli, folder):
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        writers = [stack.enter_context(subprocess.Popen(python(RACER, name), **pipes)) for name in "abcdefgh"]
        for writer in writers:
            stack.callback(writer.kill)
            writer.stdout.readline()
        for writer in writers:
            writer.stdin.close()
        seen = []
        while any(writer.poll() is None for writer in writers):
            seen.append(len(cli.records(folder)))  # a reader takes no lock, and must never see a gap
    assert [writer.returncode for writer in writers] == [0] * 8
    assert seen == sorted(seen)
    records = cli.records(folder)
    assert [record["ordinal"] for record in records] == list(range(1, 41))
    posts = {(record["body"]["writer"], record["body"]["n"]) for record in records}
    assert posts == {(name, number) for name in "abcdefgh" for number in range(5)}


@pytest.mark.parametrize(
    ("trap", "survivors"),
    [
        ("os.fsync = lambda file: die(os.ftruncate(file, 100))", [1]),
        ("os.replace = die", [1]),
        ("rename = os.replace; os.replace = lambda *paths: die(rename(*paths))", [1, 2]),
    ],
    ids=["half written", "before the rename", "after the rename"],
)
def test_a_killed_writer_leaves_a_whole_record_or_none(cli, folder, trap, survivors):
    cli.posted(folder, {"n": 1})
    assert subprocess.run(python(f"{trap}\npost({{'n': 2}})"), timeout=120).returncode == -signal.SIGKILL
    assert cli.read(folder).err == ""
    assert cli.ordinals(folder) == survivors
    assert cli.posted(folder, {"n": 2})["ordinal"] == 2
    assert files(folder) == ["1.md", "2.md"]


def test_a_write_that_the_kernel_cuts_short_leaves_nothing(cli, folder):
    cli.posted(folder, {"n": 1})
    Path("body.json").write_text('{"log": "%s"}' % ("x" * 9000))
    # Python would keep a bytecode file that the limit cut short, and no later import would work.
    limit = "sys.dont_write_bytecode = True; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    script = f"{limit}\nimport loopwalk.__main__"
    command = python(
        script, "ledger", "post", "runs", "--kind=phase-outcome", "--skill=qa", "--body=body.json"
    )
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "2.md: cannot write: File too large" in done.stderr
    assert (files(folder), cli.ordinals(folder)) == (["1.md"], [1])


def test_a_full_disk_leaves_nothing(cli, folder, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    outcome = cli.post(folder, {})
    assert (outcome.code, files(folder)) == (3, [])
    assert "1.md: cannot write: No space left on device" in outcome.err


def test_a_held_lock_stops_a_writer_after_max_wait_and_no_reader(cli, folder):
    Path("loopwalk.toml").write_text("[ledger]\nmax_wait = 0\n")
    with FileLock(folder.path / ".lock"):
        outcome = cli.post(folder, {})
        assert cli.records(folder) == []
    assert outcome.code == 3
    assert "another writer has held the lock" in outcome.err


def test_stray_files_are_comments_or_nothing(cli, folder):
    (folder.path / "README.md").write_bytes(b"\xff\x00 not text")
    (folder.path / "notes.txt").write_text(unsealed(8))
    (folder.path / "4.md").mkdir()
    os.mkfifo(folder.path / "2.md")
    (folder.path / "imported.md").write_text(unsealed(1))
    assert cli.post(folder, {}).err == ""
    assert [record["comment_id"] for record in cli.records(folder)] == ["imported", 5]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_saved_again_on_windows_still_matches_its_digest(cli, folder, encoding):
    posted = cli.posted(folder, {"name": "Zoë"})
    (folder.path / "1.md").write_text(folder.texts()[1] + "\n", encoding, newline="\r\n")
    assert cli.records(folder) == [posted]


def test_a_body_in_a_legacy_encoding_is_refused_not_misread(cli, folder):
    (folder.path / "1.md").write_text(unsealed(1, {"name": "Zoe"}).replace("Zoe", "Zoë"), "cp1252")
    assert "its body is not UTF-8 text" in cli.read(folder).err


def test_a_mistyped_folder_is_not_an_empty_ledger(cli):
    outcome = cli.read("rnus")
    assert (outcome.code, outcome.out, Path("rnus").exists()) == (2, "", False)
    assert "rnus: no such folder" in outcome.err
