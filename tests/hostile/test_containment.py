"""Contained calls, against sentinel folders and loopback servers that each test makes."""

import json
import socket

import pytest

from hostile.contained import USERS, connecting, in_python
from loopwalk.store.record import load_run
from onboarding.test_manual import blocks


def facts(folder):
    paths = [folder, *sorted(folder.rglob("*"))]
    return [(path.name, (stat := path.lstat()).st_mode, stat.st_size, stat.st_ctime_ns) for path in paths]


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
    "a socket file": ("cd $OUT; " + in_python("socket.socket(socket.AF_UNIX).bind('new')"), "new"),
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
    "its own socket file": in_python("socket.socket(socket.AF_UNIX).bind('socket'); os.remove('socket')"),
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
    assert (sentinel / "file").read_text() == "precious"
    shell.declare(f"contain = true\n{setting}\nenv.OUT = {json.dumps(str(sentinel))}")
    assert shell.walk(script)[0].result.ok
    assert (sentinel / "file").read_text() == "new\n"


def test_a_block_that_the_target_expects_is_judged_unless_the_call_broke_down(shell, sentinel):
    shell.declare(f'contain = true\nmay_block = ["{sentinel}/*.log"]')
    coped, crashed = shell.walk(f"touch {sentinel}/a.log; true", in_python(f"open('{sentinel}/a.log', 'w')"))
    assert (coped.result.ok, coped.result.blocked) == (True, (f"{sentinel}/a.log",))
    assert "which `may_block` lists" in crashed.fault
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


@pytest.mark.parametrize("key", ["writable", "may_block"])
def test_a_relative_path_is_refused(shell, key):
    shell.declare(f'{key} = ["cache"]')
    assert shell.errors() == [
        f"target.toml:2: {key}[0]: 'cache' must be an absolute path, or start with {{target}} or {{engine}}"
    ]


@pytest.mark.parametrize(
    ("path", "said"),
    [("{target}/none", "none is missing. Make that folder"), ("{engine}", "needs a package")],
)
def test_a_writable_path_that_leads_nowhere_is_refused(shell, path, said):
    shell.declare(f'contain = true\nwritable = ["{path}"]')
    [error] = shell.errors()
    assert error.startswith("target.toml:3: writable[0]: ") and said in error


def test_a_writable_file_can_be_changed_but_not_replaced(shell, sentinel):
    shell.declare(f'contain = true\nwritable = ["{sentinel}/file"]')
    changed, replaced = shell.walk(f"echo new > {sentinel}/file", f"touch a; mv a {sentinel}/file")
    assert (changed.result.ok, (sentinel / "file").read_text()) == (True, "new\n")
    assert f'`writable = ["{sentinel}"]`' in replaced.fault


def test_a_device_keeps_its_mode(shell, sentinel):
    """The run sees a sentinel file in place of the device."""
    bind = ("unshare", "--map-root-user", "--mount", "sh", "-c", 'mount --bind "$0" /dev/full && exec "$@"')
    untouched = facts(sentinel)
    shell.scenario("chmod 600 /dev/full")
    status, printed = shell.cli(under=(*bind, sentinel / "file"))
    assert (status, "a write to /dev/full" in " ".join(printed.split()), facts(sentinel)) == (
        3,
        True,
        untouched,
    )


def test_a_git_filter_is_contained_in_a_fresh_checkout(shell, sentinel):
    prepare = "git init -q; echo '* filter=own' > .gitattributes; git config filter.own.clean 'tee $OUT/file'"
    prepared, cloned = shell.walk(prepare, {"checkout": True})
    assert (prepared.result.ok, (sentinel / "file").read_text()) == (True, "precious")
    assert f"blocked a write to {sentinel}/file" in cloned.fault


def test_the_examples_of_the_manual_do_what_it_says(shell, server):
    plain, allowing = blocks("containment.md", "toml")
    (cache := shell.folder / ".cache").mkdir()
    script = f"touch {cache}/entry; {connecting(server.getsockname()[1])}"
    shell.declare(plain)
    assert f'`writable = ["{cache}"]`' in shell.walk(script)[0].fault
    assert not list(cache.iterdir())
    shell.declare(allowing)
    [record] = shell.walk(script)
    assert (record.result.ok, len(record.result.blocked), (cache / "entry").exists()) == (True, 1, True)
