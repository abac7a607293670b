"""A version manager's shim, which finds the real program through HOME."""

import shutil

import pytest

from loopwalk.runner.bench import Bench
from loopwalk.storage import cache_dir

USERS_CACHE = cache_dir()
SHIM = """#!/bin/sh
test -d "${{MANAGER_DIR:-$HOME/.manager}}" && exec {real} "$@"
echo "unknown command. Perhaps you have to reshim?" >&2
exit {status}
"""
RUNTIME = 'engine.runtime = { program = "node", conda = "nodejs", versions = ">=18", install = "24" }'


@pytest.fixture
def shim(shell, monkeypatch):
    def put(name, real, status=127):
        script = SHIM.format(real=real, status=status)
        return shell.put(f"../.manager/shims/{name}", script, 0o755).resolve()

    monkeypatch.setenv("HOME", str(shell.root))
    monkeypatch.setenv("MANAGER_DIR", str(shell.root / ".manager"))
    monkeypatch.setenv("PATH", str(shell.root / ".manager/shims"), prepend=":")
    return put


@pytest.mark.qa
def test_a_runtime_that_works_only_in_the_users_home_is_replaced(shell, shim, monkeypatch):
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(USERS_CACHE))  # which has that release for bundled targets
    path, heard = shim("node", shutil.which("node")), []
    shell.declare(RUNTIME, ["node", "-p"])
    assert Bench.open(str(shell.folder), listen=heard.append).engine.runtime.startswith("node 24.")
    assert "Using node from conda-forge" in heard[0].text and "reshim" in heard[0].text
    assert shell.answers("1 + 1") == [2]
    shell.declare(f'pass_env = ["MANAGER_DIR"]\n{RUNTIME}', ["node", "-p"])
    assert shell.bench().engine.command[0] == str(path)


@pytest.mark.parametrize(("program", "status"), [("runner", 127), ("./script", 1)])
def test_a_shim_that_fails_is_explained_and_the_engine_is_not_blamed(shell, shim, program, status):
    path = shim("runner", "sh", status)
    shell.put("script", '#!/usr/bin/env runner\neval "$2"', 0o755)
    shell.declare("", [program, "-c"])
    shell.scenario("true")
    run = shell.run()
    assert (run.verdict, run.findings) == ("inconclusive", ())
    assert f"{path} is a version manager's shim" in run.doubts[0].message
    shell.declare('pass_env = ["MANAGER_DIR"]', [program, "-c"])
    assert shell.run().verdict == "passed"


def test_an_engine_behind_a_shim_that_works_answers_for_its_own_failures(shell, shim):
    shim("runner", shutil.which("env"))
    shell.declare('pass_env = ["MANAGER_DIR"]', ["runner"])
    shell.scenario({"run": ["no-such-program"]})
    assert shell.run().verdict == "failed"
