"""Under pytest-xdist the lane gives one report, with the findings of a run in one process."""

import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from xml.etree import ElementTree

import pytest

import planted

REPORTS = ["--loopwalk-json=out.json", "--loopwalk-html=out.html", "--loopwalk-junit=out.xml"]
SERVER = """\
from execnet.script import socketserver
from execnet.gateway_base import get_execmodel
socketserver.execmodel = model = get_execmodel("thread")
listener = socketserver.bind_and_listen("127.0.0.1:0", model)
print("port", listener.getsockname()[1], flush=True)
socketserver.startserver(listener, loop=False)
"""


@contextmanager
def socket_worker(project):
    """It serves one session, on loopback."""
    argv = [sys.executable, "-c", SERVER]
    with subprocess.Popen(
        argv, cwd=project.root, env=project.env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            port = next(line.split()[1] for line in server.stdout if line.startswith("port "))
            yield ["--tx", f"socket=127.0.0.1:{port}//chdir={project.root}"]
        finally:
            server.kill()


@pytest.mark.parametrize("workers", ["local", "socket"])
def test_two_workers_give_one_report(project, workers):
    project.configure("lowers-values", "stores-undefined", "conflict")
    project.write("pytest.ini", "[pytest]\ntestpaths = tests")
    (project.root / "tests/test_own.py").unlink()
    with ExitStack() as stack:
        sockets = (word for _ in range(2) for word in stack.enter_context(socket_worker(project)))
        spread = ["-n", "2"] if workers == "local" else ["--dist", "load", *sockets]
        outcome = project.pytest("-v", "-m", "qa", *spread, *REPORTS)
    assert outcome.status == 1, outcome.text
    assert set(re.findall(r"\[(gw\d)\].* FAILED loopwalk", outcome.text)) == {"gw0", "gw1"}
    assert outcome.text.count("= loopwalk =") == 1

    alone, report = planted.run(project.target), project.report()
    assert [finding["fingerprint"] for finding in report["findings"]] == [
        finding.fingerprint for finding in alone.findings
    ]
    assert {name: tally["checked"] for name, tally in report["oracles"].items()} == {
        name: tally.checked for name, tally in alone.oracles.items()
    }
    assert all((project.root / finding["repro"]).is_file() for finding in report["findings"])
    assert len(list(project.root.glob(".loopwalk/runs/*.json"))) == 1
    suites = ElementTree.parse(project.root / "out.xml").getroot()
    assert [(suite.get("name"), suite.get("failures")) for suite in suites] == [
        ("planted.settings", "1"),
        ("planted.tasks", "1"),
    ]
    page = (project.root / "out.html").read_text()
    assert all(finding.group in page for finding in alone.failed)


def test_a_worker_that_dies_is_not_left_out_in_silence(project):
    project.configure()
    dying = "import os\ndef pytest_runtest_call(item):\n    if item.name == 'tasks':\n        os._exit(1)\n"
    project.write("conftest.py", dying)
    outcome = project.pytest("loopwalk.toml", "-n", "1", "--max-worker-restart=0", REPORTS[0])
    assert outcome.status != 0
    assert project.report()["verdict"] == "inconclusive"
    assert "loopwalk.toml::tasks failed before it gave a result" in outcome.text
