"""The write points of real programs, and the states that one run gives for them."""

import re
from pathlib import Path

import pytest

from loopwalk import Invocation
from loopwalk.process.syscalls import SYSCALLS
from loopwalk.properties import AtPoint
from target.shell import PYTHON

SQLITE = "import sqlite3; c = sqlite3.connect('a.db'); c.execute('create table t (x)'); c.commit()"
THREADS = """
from threading import Thread
for name in 'xy':
    (thread := Thread(target=lambda: open(name, 'w').write(name))).start()
    thread.join()
"""
WRITES = {
    "shell": "mkdir -p d/e; echo 1 >d/e/f; cp d/e/f g; mv d h; ln -s g l; ln g k; "
    "chmod 600 a; echo 2 >>a; rm -r h",
    "git": "git add a && git -c user.name=a -c user.email=a@b commit -qm one",
    "sqlite": f'{PYTHON} -IS -c "{SQLITE}"',
    "threads": f'{PYTHON} -IS -c "{THREADS}"',
}
START = Invocation(["echo old >a; git init -q --template="])
DATE = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2020-01-01T00:00:00Z")
VARYING = re.compile(r"tmp_obj_\w+|index|journal")  # by name, or by the inode numbers or the salt in them


def files(world):
    return sorted(
        (VARYING.sub("", name), entry.kind, entry.mode, entry.size if VARYING.search(name) else entry.content)
        for name, entry in world.entries.items()
    )


@pytest.mark.parametrize("name", WRITES)
def test_the_state_at_each_point_is_what_a_real_kill_there_leaves(shell, name):
    with shell.bench().calling() as executor:
        world, call = executor.call(executor.start, START).world, Invocation([WRITES[name]], DATE)
        watched = executor.call(world, call.with_fault(AtPoint("watch")))
        assert (watched.result.ok, watched.course.unexplained) == (True, [])
        assert len({id(state) for state in watched.course.worlds.values()}) > 3
        for point, derived in watched.course.worlds.items():
            killed = executor.call(world, call.with_fault(AtPoint("kill", point)))
            assert (killed.result.exit_code, files(killed.world)) == (-9, files(derived)), point


def test_a_point_has_the_same_name_although_its_file_has_a_random_one(shell):
    call = Invocation(['f=$(mktemp ./XXXXXXXX); echo new >"$f"; mv "$f" a'], fault=AtPoint("watch"))
    with shell.bench().calling() as executor:
        runs = [executor.uncached(turn).call(executor.start, call).course.points for turn in "12"]
    assert [point.name for point in runs[0]] == [point.name for point in runs[1]]
    assert runs[0][0].name == "create <new 1> #1" and runs[0][0].path != runs[1][0].path


@pytest.mark.parametrize(
    ("fault", "left", "error"),
    [
        (AtPoint("full-disk", "write <new 1> #1"), ("", "2345\n"), ""),
        (AtPoint("full-disk", "write <new 1> #1", onward=True), ("", None), "No space left"),
        (AtPoint("no-permission", "create <new 2> #1"), ("2345\n", None), "Permission denied"),
        (AtPoint("io-error", "write <new 2> #1"), ("2345\n", ""), "Input/output error"),
        (AtPoint("short-write", "write <new 1> #1", onward=True), ("23", None), "No space left"),
    ],
    ids=str,
)
def test_a_failure_strikes_at_its_point_and_lasts_only_if_asked(shell, fault, left, error):
    with shell.bench().calling() as executor:
        failed = executor.call(
            executor.start, Invocation(["env echo 2345 >a; env echo 2345 >b"], fault=fault)
        )
    assert (failed.world.text("a"), failed.world.text("b")) == left and error in failed.result.stderr


def test_a_slow_call_is_not_taken_for_one_that_waits(shell):
    first = Invocation(["flock . sh -c 'echo 1 >>a'"], fault=AtPoint("pause", "write <new 1> #1"))
    others = {"sleep 0.3; echo 2 >>a": "2\n1\n", "flock . sh -c 'echo 2 >>a'": "1\n2\n"}
    with shell.bench().calling() as executor:
        for other, expected in others.items():
            _, second = executor.race(executor.start, [first, Invocation([other], fault=AtPoint("pause"))])
            assert (second.world.text("a"), second.course.waited) == (expected, "flock" in other)


def test_a_call_that_was_paused_before_its_lock_waits_for_it_afterwards(shell):
    pauses = {"1": "lock . #1", "2": "write <new 1> #1"}
    script = "flock . sh -c 'echo $0 >>a' $0"
    calls = [Invocation([script, word], fault=AtPoint("pause", point)) for word, point in pauses.items()]
    with shell.bench().calling() as executor:
        first, _ = executor.race(executor.start, calls)
    assert (first.world.text("a"), first.course.waited) == ("2\n1\n", True)


def test_a_call_that_polls_for_a_lock_file_gives_up_its_turn(shell):
    script = "while [ -e lock ]; do sleep 0.01; done; : >lock; echo $0 >>a; rm lock"
    calls = [
        Invocation([script, word], fault=AtPoint("pause", point))
        for word, point in (("1", "write <new 2> #1"), ("2", ""))
    ]
    with shell.bench().calling() as executor:
        _, second = executor.race(executor.start, calls)
    assert (second.world.text("a"), second.course.waited) == ("1\n2\n", True)


def test_containment_still_blocks_an_intercepted_call(shell):
    shell.declare("contain = true")
    shell.scenario(
        {"parallel": [["echo 1 >a"], [f"echo 2 >{shell.root}/outside"]], "pauses": ["create <new 1> #1"]}
    )
    assert "blocked a write" in shell.run().traces[0].steps[0].fault
    assert not (shell.root / "outside").exists()


def test_the_numbers_for_arm_are_those_of_the_kernel_headers():
    header = Path("/usr/include/asm-generic/unistd.h").read_text()
    known = {name: int(number) for name, number in re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", header)}
    ours = {name: call.aarch64 for name, call in SYSCALLS.items() if name in known}
    assert len(ours) > 40 and ours == {name: known[name] for name in ours}
