"""A target whose engine is `sh -c`, so that a test can say in one line what the engine does."""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import HealthCheck, settings

from loopwalk.errors import InputError
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options, run_scenarios
from loopwalk.walk.script import transitions

LOOPWALK = [sys.executable, "-m", "loopwalk"]
PYTHON = shlex.quote(sys.executable)  # for a script
SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


class Shell:
    def __init__(self, root):
        self.root, self.folder = root, root / "tool"
        self.temporary, self.cache = root / "tmp", root / "cache"
        self.temporary.mkdir()
        self.declare()

    def declare(self, more="", command=("sh", "-c")):
        self.put("target.toml", f"command = {json.dumps(command)}\n{more}")

    def put(self, name, content, mode=0o644):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(mode)
        return path

    def scenario(self, *steps, name="walk", **top):
        """A string is a script for the engine, which may fail."""
        tables = [{"run": [step], "outcome": "any"} if isinstance(step, str) else step for step in steps]
        return self.put(f"{name}.json", json.dumps({**top, "steps": tables}))

    def bench(self, local=None):
        return Bench.open(str(self.folder), local)

    def errors(self):
        with pytest.raises(InputError) as caught:
            self.bench().scenarios()
        return [message.replace(f"{self.folder}/", "") for message in caught.value.errors]

    def transitions(self, *steps, **top):
        """The steps alone, with no probes. With none given, those of the one scenario that is there."""
        bench = self.bench()
        [scenario] = bench.scenarios([str(self.scenario(*steps, **top))] if steps else [])
        with bench.calling() as executor:
            return list(transitions(executor, scenario.steps, scenario.file.vars))

    def walk(self, *steps, **top):
        return [transition.record for transition in self.transitions(*steps, **top)]

    def answers(self, *steps, **top):
        return [record.result.value for record in self.walk(*steps, **top) if record.result]

    def run(self, local=None, **options):
        bench = self.bench(local)
        return run_scenarios(bench, bench.scenarios(), Options(**{"jobs": 1, **options}))

    def start(self, *arguments, under=()):
        argv = [*under, *LOOPWALK, *map(str, arguments or ("run", self.folder))]
        return subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def cli(self, *arguments, under=()):
        """The exit status, and all that it printed."""
        with self.start(*arguments, under=under) as process:
            printed = process.communicate()[0]
        assert "Traceback" not in printed and "internal error" not in printed, printed
        return process.returncode, printed


@pytest.fixture(autouse=True)
def shell(tmp_path, monkeypatch):
    """Also keeps every test out of the checkout, the user's cache and the shared temporary folder."""
    made = Shell(tmp_path)
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(made.cache))
    monkeypatch.setenv("TMPDIR", str(made.temporary))
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.chdir(tmp_path)
    return made


def eventually(condition):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def on_small_disk(folder, size="4m"):
    """A prefix for a command that alone sees a small disk at `folder`."""
    folder.mkdir(exist_ok=True)
    mount = f'mount -t tmpfs -o size={size} small "$0" && exec "$@"'
    return ("unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(folder))


def pids_in(path: Path):
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
