"""What each front end says and runs when calls are not contained, and what init does with a block."""

import os
import subprocess
import sys
import tomllib

import pytest

from hostile.contained import CANNOT_CONTAIN, USERS, connecting
from lane.projects import Project


def test_an_older_target_runs_as_before_with_one_line_of_advice(shell, sentinel):
    for setting, lines in (("", 1), ("contain = false", 0)):
        shell.declare(setting)
        shell.scenario(f"echo {lines} > {sentinel}/file")
        status, printed = shell.cli()
        assert (status, printed.count("`contain = true`")) == (0, lines)
        assert (sentinel / "file").read_text() == f"{lines}\n"


@pytest.mark.parametrize(
    "words",
    [("run", "--perturb"), ("explore", "--calls", "20")],
    ids=["perturb", "explore"],
)
def test_with_no_containment_nothing_is_generated_unless_the_user_says_so(shell, sentinel, words):
    command = f'commands.log = {{ run = "\'echo $0 >> {sentinel}/log\' {{text}}", effect = "write" }}'
    shell.declare(f"contain = true\n{command}")
    shell.scenario({"run": [f"echo $0 >> {sentinel}/log", "given"]})
    status, printed = shell.cli(*words, shell.folder, under=CANNOT_CONTAIN)
    assert (status, "--no-contain" in printed, (sentinel / "log").exists()) == (3, True, False)

    status, printed = shell.cli(under=CANNOT_CONTAIN)
    assert (status, "cannot contain" in printed.partition("\n")[0]) == (0, True)
    assert set((sentinel / "log").read_text().split()) == {"given"}

    shell.cli(*words, shell.folder, "--no-contain", under=CANNOT_CONTAIN)
    assert len(set((sentinel / "log").read_text().split())) > 1


def failing(shell, sentinel, setting):
    """Gives the file of a scenario whose one call fails its expectation, and leaves a mark if it can."""
    shell.declare(setting)
    return shell.scenario({"run": [f"echo ran >> {sentinel}/log"], "expect": {"stdout": "else"}})


@pytest.mark.parametrize("command", ["compare", "replay", "shrink", "triage"])
def test_the_other_commands_say_that_calls_are_not_contained(shell, sentinel, command):
    file = failing(shell, sentinel, "")
    words = {
        "compare": (shell.folder, shell.folder),
        "replay": (file, shell.folder),
        "shrink": (file, "--target", shell.folder, "--out", "small.toml"),
        "triage": (shell.folder, "--bug-report", file),
    }[command]
    assert shell.cli(command, *words)[1].count("set `contain = true`") == 1
    failing(shell, sentinel, "contain = true")
    (sentinel / "log").unlink()
    assert "cannot contain" in shell.cli(command, *words, under=CANNOT_CONTAIN)[1].partition("\n")[0]
    assert (sentinel / "log").exists() == (command != "shrink")
    (sentinel / "log").write_text("")
    shell.cli(command, *words, "--no-contain")
    assert "ran" in (sentinel / "log").read_text()


WALKS = """
import sys, loopwalk
for _ in range(2):
    with loopwalk.Walk(sys.argv[1], contain=sys.argv[2] == "True") as walk:
        walk.run(sys.argv[3])
"""


def test_a_walk_in_python_says_it_once_and_can_waive_containment(shell, sentinel):
    def said(setting, contain=True, under=()):
        shell.declare(setting)
        argv = [*under, sys.executable, "-c", WALKS, shell.folder, str(contain), f"touch {sentinel}/new"]
        return subprocess.run(argv, capture_output=True, text=True).stderr

    assert "Containment blocked" in said("contain = true")
    assert (said("contain = true", contain=False), (sentinel / "new").exists()) == ("", True)
    assert said("").count("set `contain = true`") == 1
    assert said("contain = true", under=CANNOT_CONTAIN).count("cannot contain") == 1


def test_the_lane_says_it_before_its_first_item(shell, sentinel):
    project = Project(shell.root)
    project.write("loopwalk.toml", f'[run]\ntarget = "{shell.folder}"\n')
    shell.scenario(f"touch {sentinel}/new")
    argv = project.argv("-q", "loopwalk.toml")
    assert "cannot contain" in project.run([*CANNOT_CONTAIN, *argv]).text.partition("\n")[0]
    shell.declare()
    status, printed = project.run(argv)
    assert (status, "set `contain = true`" in printed.partition("\n")[0]) == (0, True)


NOTES = """case $1 in
add) echo "$2" >> "$DB";;
list) cat "$DB" 2>/dev/null; true;;
export) cat "$DB" > "$2";;
esac
"""


def init(shell, commands, *options, store="db", first="", under=()):
    (shell.root / "tool.sh").write_text(f'DB="{store}"\n{first}\n{NOTES}')
    (shell.root / "commands.txt").write_text(commands)
    status, printed = shell.cli("init", "-c", "commands.txt", *options, "--", "sh", "tool.sh", under=under)
    manifest = shell.root / "qa" / "target.toml"
    return status, printed, tomllib.loads(manifest.read_text()) if manifest.exists() else None


@USERS
def test_init_leaves_a_real_store_alone_and_writes_no_target(shell, sentinel, under):
    status, printed, target = init(shell, "add milk\nlist\n", store=sentinel / "file", under=under)
    assert (status, target, (sentinel / "file").read_text()) == (2, None, "precious")
    assert f"commands.txt:1: left out. Containment blocked a write to {sentinel}/file" in printed


def test_init_leaves_out_the_one_line_that_is_blocked(shell, sentinel):
    status, _, target = init(shell, f"add milk\nexport {sentinel}/file\nlist\n")
    assert (status, target["contain"], sorted(target["commands"])) == (0, True, ["add", "list"])
    assert (sentinel / "file").read_text() == "precious"


def test_init_can_be_given_a_folder_or_no_containment(shell, sentinel):
    logs = f"echo ran >> {sentinel}/log"
    _, _, target = init(shell, "add milk\nlist\n", "--writable", sentinel, first=logs)
    assert (target["contain"], target["writable"]) == (True, [str(sentinel)])
    assert shell.cli("run", "qa")[0] == 0
    os.rename("qa", "contained")
    status, _, target = init(shell, "add milk\nlist\n", "--no-contain", first=logs)
    assert (status, "contain" in target) == (0, False)


def test_init_notes_a_connection_that_the_tool_does_without(shell, server):
    _, printed, target = init(shell, "add milk\nlist\n", first=connecting(server.getsockname()[1]))
    assert (target["may_block"], "It tried to reach 127.0.0.1" in printed) == (["network"], True)
    assert shell.cli("run", "qa")[0] == 0
