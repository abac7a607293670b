"""Interrupts, a full disk, secrets, and users and paths unlike the usual ones."""

import json
import os
import re
import shutil
import signal
import zlib

import pytest

from loopwalk import Invocation
from target.shell import Shell, alive, eventually, on_small_disk, pids_in

SECRET = "hunter2-0123456789"
# In a namespace of its own, root owns the same files but has lost its privileges.
AS_USER = ("unshare", "--user", "--map-user=1000", "--map-group=1000") if os.getuid() == 0 else ()


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_an_interrupted_run_leaves_nothing_running_and_the_next_one_works(shell, number, status):
    pids = shell.root / "pids"
    stay = f"echo $$ >> {pids}; exec sleep 600"
    shell.declare('engine.files = ["target.toml"]')
    shell.scenario("echo 1", "echo 2", name="first")
    shell.scenario(f"test -f {pids} && exit; trap '' TERM; (setsid env -i sh -c '{stay}' &); {stay}")
    # A shell gives its background jobs an ignored SIGINT, and these tests may be one.
    with shell.start("run", shell.folder, "-j1", under=("env", "--default-signal")) as run:
        eventually(lambda: len(pids_in(pids)) == 2)
        run.send_signal(number)
        printed = run.communicate()[0]
    assert run.returncode == status and "Traceback" not in printed
    if number == signal.SIGKILL:
        eventually(lambda: not any(map(alive, pids_in(pids))))
    assert not any(map(alive, pids_in(pids)))
    assert bool(os.listdir(shell.temporary)) == (number == signal.SIGKILL)
    again = shell.run()
    assert again.verdict == "passed" and not again.traces[1].reused
    assert not os.listdir(shell.temporary)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_the_clean_up_leaks_no_workspace(shell, number):
    shell.scenario({"exec": ["sh", "-c", "seq 3000 | xargs mkdir"]}, "echo 1")
    with shell.start("run", shell.folder, "-j1") as run:
        project = eventually(lambda: next(shell.temporary.glob("*/w001/project/3000"), None)).parent
        sample = [project / str(name) for name in range(1, 3001, 30)]
        while all(map(os.path.isdir, sample)):
            pass
        run.send_signal(number)
        printed = run.communicate()[0]
    if number == signal.SIGTERM:
        assert "1 scenario, 2 steps" in printed and not os.listdir(shell.temporary)
    shell.scenario("echo 1")
    shell.run()
    assert not os.listdir(shell.temporary)


def test_the_workspaces_of_a_live_run_are_left_alone(shell):
    with shell.bench().calling() as executor:
        world = executor.call(executor.start, Invocation(("echo kept > a",))).world
        shell.walk("true")
        assert executor.call(world, Invocation(("cat a",))).result.value == "kept\n"


@pytest.mark.qa
@pytest.mark.parametrize(
    "step",
    [
        {"run": ["head -c 9000000 /dev/zero > big"]},
        {"run": ["head -c 9000000 /dev/zero > big || { rm big; exit 1; }"]},
        {"write": "big", "template": "{{ 'x' * 9000000 }}"},
    ],
)
def test_a_full_disk_is_never_blamed_on_the_engine(shell, step):
    shell.scenario("echo 1", step, "echo 2")
    status, printed = shell.cli(under=on_small_disk(shell.temporary))
    assert status == 3 and re.search(r"is\s+full|No\s+space", printed), printed


@pytest.mark.qa
def test_a_full_cache_costs_only_time(shell):
    shell.declare('engine.files = ["target.toml"]')
    shell.scenario("seq 20000")
    assert shell.cli(under=on_small_disk(shell.cache, "4k"))[0] == 0


def test_a_secret_reaches_no_engine_report_or_cache(shell, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", SECRET)
    monkeypatch.setenv("PASSED_TOKEN", SECRET[::-1])
    shell.declare(
        'engine.files = ["target.toml"]\npass_env = ["PASSED_TOKEN"]\nfacts.env.run = ["echo $DEPLOY_TOKEN"]'
    )
    works = {
        "run": ["env | tee all; grep -c $PASSED_TOKEN all; exit 1"],
        "expect": {"stdout": {"matches": "^1$"}},
    }
    shell.scenario(works)
    reports = [
        word for kind in ("json", "html", "junit", "markdown") for word in (f"--{kind}", f"report.{kind}")
    ]
    status, printed = shell.cli("run", shell.folder, *reports)
    stored = [path.read_bytes() for path in shell.root.rglob("*") if path.is_file()]
    stored += [zlib.decompress(path.read_bytes()) for path in shell.cache.glob("results/*")]
    everything = b"".join([printed.encode(), *stored]).decode(errors="replace")
    assert status == 1 and "PASSED_TOKEN=<@PASSED_TOKEN>" in everything
    assert SECRET not in everything and SECRET[::-1] not in everything


def test_a_user_other_than_root_in_a_path_with_spaces_and_accents(shell, monkeypatch):
    (home := shell.root / "José's café").mkdir()
    there = Shell(home)
    monkeypatch.chdir(home)
    monkeypatch.setenv("TMPDIR", str(there.temporary))
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(there.cache))
    there.declare(command=["sh", "{engine}/main.sh"])
    shutil.move(there.put("build/main.sh", 'eval "$1"').parent, home)
    escaped = json.dumps(json.dumps(f"{home}/build/main.sh")).replace("\\\\", "\\\\\\\\")
    there.scenario(
        {"run": ["id -u"], "expect": {"$": {"gt": 0}}},
        {"run": [f"printf {escaped}"], "expect": {"$": "/@engine/main.sh"}},
        {"run": ["pwd -P | tr -d ' '"], "expect": {"stdout": "/@workspace/project\n"}},
        {"run": ["mkdir -p a/b; echo 1 > a/b/c; chmod 0 a/b/c a/b; chmod 500 a; chmod 0 $PWD ${PWD%/*}"]},
        {"run": ["cat a/b/c"], "outcome": "error", "expect": {"file:a/b/c": "1\n"}},
        {"write": "a/b/né", "text": "2"},
        {"run": ["chmod 700 a/b; cat a/b/né; chmod 0 a/b"], "expect": {"$": 2}},
    )
    status, printed = there.cli("run", "tool", "--engine", "build", under=AS_USER)
    assert status == 0, printed
    assert list(there.cache.glob("results/*")) and not os.listdir(there.temporary)
