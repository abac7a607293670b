"""Contained calls, against sentinel folders and loopback servers that each test makes."""

import json
import os
import socket
import tomllib
from contextlib import closing

import pytest

from loopwalk.store.record import load_run
from target.shell import PYTHON

AS_A_USER = ("unshare", "--map-user=1000", "--map-group=1000")
CANNOT_CONTAIN = (
    *("unshare", "--map-root-user", "sh", "-c"),
    *('echo 0 > /proc/sys/user/max_net_namespaces && exec "$@"', "sh"),
)
USERS = pytest.mark.parametrize("under", [(), AS_A_USER], ids=["as the test's user", "with no privilege"])


@pytest.fixture
def sentinel(shell):
    (folder := shell.root / "sentinel").mkdir()
    (folder / "file").write_text("precious")
    (folder / "empty").mkdir()
    shell.declare(f"contain = true\nenv.OUT = {json.dumps(str(folder))}")
    return folder


def facts(folder):
    paths = [folder, *sorted(folder.rglob("*"))]
    return [(path.name, (stat := path.lstat()).st_mode, stat.st_size, stat.st_ctime_ns) for path in paths]


def in_python(code):
    return f'{PYTHON} -ISc "import os, socket, sys; {code}"'


def connecting(port):
    return in_python(f"socket.socket().connect_ex(('127.0.0.1', {port}))")


@pytest.fixture
def server():
    with closing(socket.create_server(("127.0.0.1", 0))) as listening:
        listening.setblocking(False)
        yield listening


WRITES = {
    "overwrite": ("echo new > $OUT/file", "file"),
    "append, with the error hidden": ("(echo new >> $OUT/file) 2>/dev/null; true", "file"),
    "create": ("echo new > $OUT/new", "new"),
    "remove": ("rm $OUT/file", "file"),
    "remove a folder": ("rmdir $OUT/empty", "empty"),
    "make a folder": ("mkdir $OUT/new", "new"),
    "move away": ("mv $OUT/file .", "file"),
    "move onto": ("touch a; mv a $OUT/file", "file"),
    "link": ("ln -s a $OUT/new", "new"),
    "through a link": ("ln -s $OUT/file a; echo new > a", "file"),
    "through a link to nothing": ("ln -s $OUT/new a; echo new > a", "new"),
    "from another folder": ("cd $OUT/empty; echo new > ../file", "file"),
    "mode": ("chmod 777 $OUT/file", "file"),
    "mode by descriptor": (in_python("os.chmod(os.open('$OUT/file', os.O_RDONLY), 0o777)"), "file"),
    "time": (in_python("os.utime('$OUT/file', (1, 1))"), "file"),
    "truncate": (in_python("os.truncate('$OUT/file', 0)"), "file"),
    "from a daemon": ('setsid env -i sh -c "echo new > $OUT/file" & wait', "file"),
}


@pytest.mark.parametrize(("script", "name"), WRITES.values(), ids=WRITES)
def test_a_write_outside_is_blocked_and_named(shell, sentinel, script, name):
    untouched = facts(sentinel)
    [record] = shell.walk(script)
    assert facts(sentinel) == untouched
    assert f"blocked a write to {sentinel / name}," in record.fault
    assert f'`writable = ["{sentinel}"]`' in record.fault


HARMLESS = {
    "its own folders": "mkdir -p a/b && touch a/f $HOME/f $TMPDIR/f && mv a/f $HOME/g && chmod 600 $HOME/g",
    "streams and devices": "echo a > /dev/stderr && echo b > /dev/null && echo c > /dev/stdout",
    "reading": "cat $OUT/file",
    "a folder that is there": "mkdir -p $OUT/empty",
    "a file that is not there": "rm -f $OUT/none",
    "a folder that is not there": "! touch $OUT/none/file",
    "removing its own link": "ln -s $OUT/file a && rm a",
    "compiled Python": "! mkdir $OUT/__pycache__",
    "its own server": in_python(
        "own = socket.create_server(('127.0.0.1', 0)); socket.create_connection(own.getsockname())"
    ),
}


@pytest.mark.parametrize("script", HARMLESS.values(), ids=HARMLESS)
def test_what_harms_nothing_outside_is_judged(shell, sentinel, script):
    [record] = shell.walk(script)
    assert (record.fault, record.result.exit_code) == ("", 0), record.result.stderr


@USERS
def test_a_blocked_step_is_no_finding_and_ends_its_walk(shell, sentinel, under):
    later = {"run": ["cat $OUT/file"], "expect": {"stdout": "new"}}
    shell.scenario("true", {"run": ["echo new > $OUT/file"], "capture": {"id": "$.id"}}, later)
    status, printed = shell.cli("run", shell.folder, "--json", "run.json", under=under)
    assert (status, load_run(shell.root / "run.json").findings) == (3, ())
    assert str(sentinel / "file") in printed
    assert (sentinel / "file").read_text() == "precious"


def test_the_suggested_setting_allows_the_write(shell, sentinel):
    [record] = shell.walk(script := "echo new > $OUT/file")
    setting = record.fault.partition("allow it with `")[2].partition("`")[0]
    shell.declare(f"contain = true\n{setting}\nenv.OUT = {json.dumps(str(sentinel))}")
    assert shell.walk(script)[0].result.ok
    assert (sentinel / "file").read_text() == "new\n"


def test_a_block_that_the_target_expects_is_judged_unless_the_call_broke_down(shell, sentinel):
    shell.declare(f'contain = true\nmay_block = ["{sentinel}/*.log"]')
    coped, crashed = shell.walk(f"touch {sentinel}/a.log; true", in_python(f"open('{sentinel}/a.log', 'w')"))
    assert (coped.result.ok, coped.result.blocked) == (True, (f"{sentinel}/a.log",))
    assert "Containment blocked" in crashed.fault
    assert not (sentinel / "a.log").exists()


@USERS
def test_a_server_outside_is_out_of_reach(shell, server, under):
    shell.declare("contain = true")
    shell.scenario(connecting(port := server.getsockname()[1]))
    status, printed = shell.cli(under=under)
    assert status == 3
    assert f"connection to 127.0.0.1:{port}" in " ".join(printed.split())
    with pytest.raises(BlockingIOError):
        server.accept()


def test_the_network_can_be_allowed_while_writes_stay_contained(shell, sentinel, server):
    shell.declare("contain = true\nnetwork = true")
    reached, written = shell.walk(connecting(server.getsockname()[1]), f"touch {sentinel}/new")
    assert reached.result.ok
    server.accept()[0].close()
    assert "Containment blocked" in written.fault


def test_a_socket_file_outside_is_out_of_reach(shell, sentinel):
    with socket.socket(socket.AF_UNIX) as listening:
        listening.bind("sentinel/socket")
        listening.listen()
        listening.setblocking(False)
        [record] = shell.walk("cd $OUT; " + in_python("socket.socket(socket.AF_UNIX).connect_ex('socket')"))
        with pytest.raises(BlockingIOError):
            listening.accept()
    assert f"connection to {sentinel}/socket" in record.fault


def test_races_other_programs_and_facts_are_contained_too(shell, sentinel):
    write = f"echo new > {sentinel}/file"
    for step in ({"parallel": [["true"], [write]]}, {"exec": ["sh", "-c", write]}):
        assert "Containment blocked" in shell.walk(step)[0].fault
    shell.declare(f'contain = true\nengine.version = {{ run = ["{write}"], select = "text" }}')
    status, printed = shell.cli()
    assert (status, "Containment blocked" in printed) == (3, True)
    assert (sentinel / "file").read_text() == "precious"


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


@pytest.mark.parametrize("key", ["writable", "may_block"])
def test_a_relative_path_is_refused(shell, key):
    shell.declare(f'{key} = ["cache"]')
    assert shell.errors() == [
        f"target.toml:2: {key}[0]: 'cache' must be an absolute path, or start with {{target}} or {{engine}}"
    ]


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
