"""The command line, and exported scripts, as a user runs them."""

import contextlib
import io
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from loopwalk.cli.main import main
from loopwalk.store.record import load_run
from loopwalk.store.saved import saved_runs

LOOPWALK = [sys.executable, "-m", "loopwalk"]


class Ended(NamedTuple):
    status: int
    out: str
    err: str


def loopwalk(*words) -> Ended:
    """In this process, which spares each call the imports."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        mock.patch.object(sys, "argv", ["loopwalk", *map(str, words)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as ending:
            return Ended(int(ending.code), out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def latest_run():
    return load_run(saved_runs(Path.cwd())[0])


def found(folder, *words, oracle=None):
    """The example of the first group, or of that oracle's, in a new run."""
    loopwalk("run", folder, *words)
    return next(group.example for group in latest_run().groups if oracle in (None, group.example.oracle))


def sh(script: str, **env) -> Ended:
    Path("script.sh").write_bytes(script.encode())
    done = subprocess.run(["sh", "script.sh"], capture_output=True, env=os.environ | env, timeout=300)
    return Ended(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace"))


def mended(script: str) -> str:
    """The script for a planted engine whose faults are all off."""
    changed, count = re.subn(r"'PLANTED_FAULTS=[^']*'|PLANTED_FAULTS=\S*", "PLANTED_FAULTS=", script)
    assert count == 1
    return changed
