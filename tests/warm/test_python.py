"""A warm Python tool answers as a real process does."""

import contextlib
import py_compile
import sys
from pathlib import Path

import pytest

from loopwalk.process.resident import NotWarm
from loopwalk.process.servers import server_for
from warm.tools import assert_warm_is_real, tool, unchecked, warmed

ALIKE = {
    "module-state": "import own; own.seen.append(1); print(own.seen, own.arguments, __name__, __file__)",
    "patched-dependency": "import csv; print(hasattr(csv, 'mine')); csv.mine = 1",
    "folder": "os.mkdir('d'); os.chdir('d'); import own; print(own.folder)",
    "exit": "sys.exit(259)",
    "exit-with-text": "sys.exit('no such row')",
    "quick-exit": "os._exit(4)",
    "signal": "os.kill(os.getpid(), 15)",
    "traceback": "import own; own.fail()",
    "unclosed-file": "left = open('a', 'w'); left.write('x')",
    "finalizer": "import own; own.saver = own.Saver()",
    "atexit": "import atexit; atexit.register(print, 'bye')",
    "thread": "import threading; threading.Timer(0.02, print, ['late']).start()",
    "database": "import sqlite3; db = sqlite3.connect('d'); "
    "db.executescript('pragma journal_mode=wal; create table t(a)')",
    "input": "print(repr(sys.stdin.read()), sys.stdin.name, sys.stdin.isatty())",
}
OWN = """
import json, os, sys
seen, arguments, folder = [], sys.argv[1:], os.getcwd()
def fail(): json.loads("{")
class Saver:
    def __del__(self): os.mkdir("saved"); os.symlink("x", "saved/link")
"""


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    cases = "".join(f"if sys.argv[1] == {name!r}: {code}\n" for name, code in ALIKE.items())
    with contextlib.ExitStack() as stack:
        with contextlib.chdir(tmp_path_factory.mktemp("python")):
            tool({"main.py": f"import os, sys\n{cases}", "own.py": OWN})
            executor = stack.enter_context(warmed())
        yield executor


@pytest.mark.parametrize("case", ALIKE)
def test_a_call_starts_afresh_and_ends_as_a_process_does(executor, case):
    assert any(assert_warm_is_real(executor, case, "naïve ✓"))


def test_input_comes_through_a_pipe(executor):
    assert assert_warm_is_real(executor, "input", stdin="é\r\n")[1].startswith(r"'é\r\n'")


def test_a_compiled_script_is_warm_too():
    tool({"main.py": "print(__name__, type(__loader__))"}, command=[sys.executable, "{target}/main.pyc"])
    py_compile.compile("tool/main.py", "qa/main.pyc")
    with warmed() as executor:
        assert "__main__" in assert_warm_is_real(executor)[1]


def installed(files, command=None, launcher="import sys\nfrom mine import main\nsys.exit(main())"):
    packages = {f"site-packages/{name}": text for name, text in files.items()}
    tool({"run.py": launcher} | packages, 'env.PYTHONPATH = "{target}/../tool/site-packages"', command)


@pytest.mark.parametrize("command", [None, [sys.executable, "-u", "-m", "mine"]])
def test_dependencies_are_imported_once_and_the_tools_own_package_each_time(command):
    mine = "import os, needed, plugin\nPID = os.getpid()\n"
    mine += "def main(): print(PID == os.getpid(), plugin.PID == PID, needed.PID == PID)"
    files = {
        "mine/__init__.py": mine,
        "mine/__main__.py": "from mine import main; main()",
        "needed.py": "import os; PID = os.getpid()",
        "plugin.py": "import os; PID = os.getpid()\ntry: import mine\nexcept ImportError: PID = 0",
    }
    installed(files, command)
    with warmed() as executor:
        said = [unchecked(executor, executor.warm)[1] for _ in range(2)]
    assert said == ["True True True\n", "True True False\n"]


def test_a_dependency_that_prints_when_imported_is_not_kept():
    installed({"mine.py": "import loud\ndef main(): pass", "loud.py": "print('hello')"})
    with warmed() as executor, pytest.raises(NotWarm, match="a dependency prints"):
        unchecked(executor, executor.warm)


@pytest.mark.parametrize(
    ("first_lines", "runtime"),
    [
        ("#!/usr/bin/env -S node --no-warnings\n", ("node", "--no-warnings")),
        ("#!/opt/v/bin/python3.12 -E\n", ("/opt/v/bin/python3.12", "-E")),
        ("#!/bin/sh\n'''exec' \"/a b/python\" \"$0\" \"$@\"\n' '''\n", ("/a b/python",)),
        ("#!/bin/sh\nexec node x\n", None),
        ("\x7fELF", None),
    ],
)
def test_a_script_names_its_runtime(first_lines, runtime):
    (script := Path("script").absolute()).write_text(first_lines)
    server = server_for([str(script), "--json"], "/nowhere")
    assert (server and (server.argv[: len(runtime)], server.args)) == (runtime and (runtime, ("--json",)))


def test_a_command_with_no_script_says_why_it_is_not_warm():
    tool({"unused.py": ""}, command=[sys.executable, "-c", "print(1)"])
    with warmed() as executor:
        assert executor.warm.off == "its command has -c where a script should be"


@pytest.mark.parametrize(
    "line",
    [
        "",
        "from sys import argv",
        "import os; os.getcwd()",
        "import os; os.path.exists('settings')",
        "import datetime; datetime.datetime.now()",
        "import random; random.random()",
        "print(end='')",
    ],
)
def test_the_tools_own_package_is_kept_only_if_importing_it_depends_on_no_call(line):
    mine = f"""
import re
{line}
word = re.compile("a+")
def main():
    global left
    left = open("a", "w"); left.write("x")
    import sys; print(__name__ in sys.modules["__main__"].before)
"""
    launcher = "import sys\nbefore = set(sys.modules)\nfrom mine import main\nsys.exit(main())"
    installed({"mine.py": mine}, launcher=launcher)
    with warmed() as executor:
        _, (_, said, _, written) = (unchecked(executor, executor.warm) for _ in range(2))
    assert (said, written["a"][0]) == (f"{not line}\n", b"x")
