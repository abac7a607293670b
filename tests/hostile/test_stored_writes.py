"""Ctrl-C, SIGKILL and a full disk while a baseline entry or a ledger record is being written."""

import json
import shlex
import signal
import subprocess
import sys

import pytest

from loopwalk.triage.entries import entries_in
from target.shell import LOOPWALK, on_small_disk
from triage.front import loopwalk

# The signal comes when the file that matters is drafted and about to be put in place.
SIGNALLED = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
number, folder, rename = int(sys.argv.pop(1)), sys.argv.pop(1), os.replace
def replace(draft, path):
    if os.path.dirname(path) == folder:
        os.kill(os.getpid(), number)
    rename(draft, path)
os.replace = replace
import loopwalk.__main__
"""


class Baseline:
    def __init__(self, shell):
        self.folder = shell.folder / "held"
        shell.scenario({"run": ["exit 1"]})
        self._group = shell.run().groups[0].id
        assert loopwalk("run", shell.folder).status == 1

    def writing(self, text):
        return ["triage", "--hold", self._group, "--reason", text]

    def latest(self, folder):
        baseline = entries_in(folder)
        assert not baseline.errors
        [entry] = baseline.entries.values()
        return entry.reason


class Ledger:
    def __init__(self, shell):
        self.folder = shell.root / "ledger"

    def writing(self, text):
        (body := self.folder.with_name(f"{text}.json")).write_text(json.dumps({"text": text}))
        return ["ledger", "post", str(self.folder), "--kind=outcome", "--skill=qa", f"--body={body}"]

    def latest(self, folder):
        read = loopwalk("ledger", "read", folder, "--json")
        assert (read.status, read.err) == (0, "")
        return json.loads(read.out)[-1]["body"]["text"]


@pytest.fixture(params=[Baseline, Ledger])
def store(request, shell):
    made = request.param(shell)
    assert loopwalk(*made.writing("old")).status == 0
    return made


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_signal_keeps_what_was_stored_and_the_next_write_works(store, number, status):
    argv = [sys.executable, "-c", SIGNALLED, str(number.value), store.folder, *store.writing("new")]
    ended = subprocess.run(argv, capture_output=True, text=True, timeout=120)
    assert ended.returncode == status and "Traceback" not in ended.stderr
    assert store.latest(store.folder) == "old"
    assert loopwalk(*store.writing("new")).status == 0
    assert store.latest(store.folder) == "new"


@pytest.mark.qa
def test_a_full_disk_keeps_what_was_stored_and_the_next_write_works(shell, store):
    """The small disk is gone with its namespace, so its files are copied out after each write."""
    store.folder.rename(shell.root / "old")
    write = shlex.join([*LOOPWALK, *store.writing("new")])
    script = f"""
        cp -R old/. "$0"; cat /dev/zero >"$0/filler" 2>/dev/null
        {write}; echo "status $?"; rm "$0/filler"; cp -R "$0" when-full
        {write} && cp -R "$0" with-room
    """
    argv = [*on_small_disk(store.folder, "64k"), "sh", "-c", script, store.folder]
    ended = subprocess.run(argv, capture_output=True, text=True, timeout=120)
    assert "status 3" in ended.stdout and "No space left on device" in ended.stderr
    assert [store.latest(shell.root / name) for name in ("when-full", "with-room")] == ["old", "new"]
    assert not list((shell.root / "when-full").rglob("*.tmp"))
