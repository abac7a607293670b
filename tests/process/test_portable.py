"""With LOOPWALK_PORTABLE, Linux runs the code that other systems do. It is read as loopwalk starts."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import loopwalk
from target.shell import LOOPWALK, alive

ONLY_LINUX = (
    r"\"/proc/(?!\", |\*/core)|prctl|pidfd|memfd|inotify_|F_SETLEASE|sched_|O_PATH|ctypes|sys\.platform"
)
# What a call can see of its own process, its supervisor and loopwalk.
WITNESS = """
import os, pathlib, subprocess, sys
def parent(pid):
    return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1]
def opened(pid):
    return subprocess.run(["ls", "-l", f"/proc/{pid}/fd/"], capture_output=True, text=True).stdout
orphan = subprocess.check_output("sleep 600 >/dev/null & echo $!", shell=True, text=True).strip()
supervisor = str(os.getppid())
descriptors = opened(supervisor) + opened(parent(supervisor))
used = [name for name in ("memfd", "inotify", "pidfd") if name in descriptors]
used += ["subreaper"] * (parent(orphan) == supervisor)
pathlib.Path(sys.argv[1]).write_text(" ".join([orphan, *used]))
"""
AS_ON_MACOS = """
import json, os, pathlib, subprocess, psutil
from loopwalk.process import Child

def environ(process):
    asked.append(process.pid)
    if process.pid == raising.pid:
        raise SystemError
    return real(process) if process.pid == stray else {}

def bystander():
    return subprocess.Popen(["cat"], stdin=subprocess.PIPE)

older, asked, real, status = bystander(), [], psutil.Process.environ, psutil.Process.status
psutil.Process.environ = environ
psutil.Process.status = lambda process: "zombie" if status(process) == "zombie" else "running"
for script in ("true", "setsid sh -c 'echo $$; exec >&-; read x <fifo' &"):
    reading, writing = os.pipe()
    with open(reading) as printed, open(writing, "wb") as out, open(os.devnull, "wb") as void:
        child = Child(["sh", "-c", script], cwd=pathlib.Path(), env=os.environ, stdout=out, stderr=void)
        out.close()
        stray, hidden, raising = int(printed.read() or 0), bystander(), bystander()
        left = child.wait(60).left_running
    print(json.dumps([left, asked.count(older.pid), asked.count(hidden.pid), hidden.poll(), raising.poll()]))
"""


def test_only_the_package_for_processes_names_what_only_linux_has():
    sources = Path(loopwalk.__file__).parent.rglob("*.py")
    naming = [path for path in sources if re.search(ONLY_LINUX, path.read_text())]
    assert naming and [path for path in naming if "process" not in path.parts[-3:]] == []


@pytest.mark.parametrize("switch", ["1", "0"])
def test_the_switch_reaches_loopwalk_and_its_supervisor_and_a_stray_is_still_ended(shell, switch):
    shell.declare(command=(sys.executable, "-IS", str(shell.put("witness.py", WITNESS))))
    shell.scenario({"run": [str(seen := shell.root / "seen")], "probes": []})
    env = os.environ | {"LOOPWALK_PORTABLE": switch}
    ended = subprocess.run([*LOOPWALK, "run", shell.folder], env=env, capture_output=True, text=True)
    assert ended.returncode == 0, ended
    orphan, *used = seen.read_text().split()
    assert not alive(int(orphan))
    assert used == [] if switch == "1" else {"memfd", "subreaper"} <= set(used)


def test_a_sweep_neither_waits_for_nor_fails_on_processes_that_the_system_hides():
    """macOS gives its own programs an empty environment, and calls every process running."""
    os.mkfifo("fifo")
    env = os.environ | {"LOOPWALK_PORTABLE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", AS_ON_MACOS], env=env, text=True)
    quiet, leaking = map(json.loads, printed.splitlines())
    assert quiet == [0, 0, 1, None, None]
    assert (leaking[:2], leaking[3:]) == ([1, 0], [None, None])
