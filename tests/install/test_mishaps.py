"""Installs that go wrong. A script stands in for npm, so that each mishap comes at a known moment."""

import signal

import pytest

from loopwalk.errors import HarnessError, InputError
from loopwalk.runner.bench import Bench
from loopwalk.target.install import installed
from target.shell import alive, eventually, pids_in

NPM = """#!/bin/sh
echo $$ >> {root}/pids
mkdir -p node_modules/tool && echo 'echo half' >> node_modules/tool/main.sh
while test -f {root}/hold; do sleep 0.02; done
test -f {root}/complaint && cat {root}/complaint >&2 && exit 1
echo 'echo whole' >> node_modules/tool/main.sh
"""


@pytest.fixture(autouse=True)
def _npm(shell, monkeypatch):
    shell.put("../bin/npm", NPM.format(root=shell.root), 0o755)
    shell.put("../bin/node", "#!/bin/sh\necho v22.0.0", 0o755)
    monkeypatch.setenv("PATH", f"{shell.root}/bin", prepend=":")
    shell.declare('engine = { npm = "tool", release = "1.0.0" }', ["sh", "{engine}/main.sh"])
    shell.scenario("call")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["SIGINT", "SIGKILL"])
def test_an_interrupted_install_is_never_used(shell, number):
    hold = shell.put("../hold", "")
    with shell.start(under=("env", "--default-signal")) as run:
        eventually(lambda: list(shell.cache.rglob("main.sh")))
        run.send_signal(number)
        run.communicate()
    eventually(lambda: not alive(*pids_in(shell.root / "pids")))
    assert not installed()
    hold.unlink()
    assert shell.answers() == ["half\nwhole\n"]


def test_two_runs_install_once(shell):
    hold, notices = shell.put("../hold", ""), []

    def listen(notice):
        notices.append(notice.text)
        hold.unlink()

    with shell.start() as first:
        eventually(lambda: pids_in(shell.root / "pids"))
        Bench.open(str(shell.folder), listen=listen)
        assert "Installing tool@1.0.0 from npm" in first.communicate()[0]
    assert notices == ["Waiting for another loopwalk to install tool@1.0.0"]
    assert (first.returncode, len(pids_in(shell.root / "pids"))) == (0, 1)


@pytest.mark.parametrize(
    ("complaint", "raised", "said"),
    [
        pytest.param("npm error code ETARGET", InputError, "(?s)tool@1.0.0.*ETARGET", id="no such release"),
        pytest.param(
            "npm error code ENOTFOUND",
            HarnessError,
            "(?s)ENOTFOUND.*--engine",
            id="no network",
        ),
        pytest.param(
            "npm error nospc ENOSPC: no space left on device, write",
            HarnessError,
            "(?s)no space left on device.* LOOPWALK_CACHE_DIR",
            id="a full disk",
        ),
    ],
)
def test_a_failed_install_says_why_and_leaves_nothing(shell, complaint, raised, said):
    shell.put("../complaint", complaint)
    with pytest.raises(raised, match=said):
        shell.bench()
    assert not list(shell.cache.rglob("main.sh"))


def test_a_cache_that_cannot_be_written_is_named(shell):
    shell.cache.write_text("in the way")
    with pytest.raises(HarnessError, match="set LOOPWALK_CACHE_DIR"):
        shell.bench()


def test_engines_are_listed_and_cleared_only_when_asked(shell):
    shell.run()
    assert "tool@1.0.0 (npm)" in shell.cli("cache")[1]
    assert shell.cli("cache", "clear")[0] == 0 and installed()
    assert shell.cli("cache", "clear", "--engines") == (0, "Removed 0 results and 1 install.\n")
    assert not list(shell.cache.rglob("main.sh"))
