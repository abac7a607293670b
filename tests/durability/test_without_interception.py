"""On a kernel that refuses a listener, kills and races are made by timing."""

import sys

import planted
from durability.cellars import ADD, STOCK, cellar

# A process with a listener of its own above it is what loopwalk meets under WSL2.
UNDER_A_LISTENER = """
import os, subprocess, sys, threading
from loopwalk.process import linux, seccomp
def run():
    global child, listener
    linux.forgo_privileges()
    listener = seccomp.intercept()
    child = subprocess.Popen(sys.argv[1:], stdin=sys.stdin)
(thread := threading.Thread(target=run)).start()
thread.join()
threading.Thread(target=seccomp.listen, args=(listener, lambda stop: 0), daemon=True).start()
os._exit(child.wait())
"""


def test_it_is_said_once_and_a_torn_file_is_still_found(shell):
    folder = cellar(shell.root, "in-place")
    scenario = planted.scenario(folder, "short", STOCK, ADD, "add Port")
    words = ("run", folder, scenario, "--perturb", "--only", "kills", "--only", "faults", "--only", "races")
    status, printed = shell.cli(*words, under=(sys.executable, "-c", UNDER_A_LISTENER))
    assert (status, printed.count("cannot intercept")) == (1, 1)
    assert "half written" in printed and "it is nondeterministic" in printed
    assert "cannot make a write fail" in printed
