import os
import subprocess
import sys
from pathlib import Path

import pytest

from loopwalk.errors import HarnessError
from loopwalk.process import StartError, run_helper
from loopwalk.process.supervisor import SpawnRequest
from loopwalk.process.supervisor_client import cpu_spent, run_supervised
from target.shell import alive, eventually, pids_in


def order(*scripts, **more):
    env = {"PATH": os.environ["PATH"]}
    return SpawnRequest(
        [["sh", "-c", one] for one in scripts], Path.cwd(), env, 60, 2**20, Path.cwd()
    )._replace(**more)


def test_a_helper_gets_its_input_and_gives_both_streams():
    output = run_helper(["sh", "-c", "cat; echo no >&2; exit 4"], cwd=Path(), stdin=b"yes\n")
    assert (output.code, output.text, output.complaint) == (4, "yes", "no")


@pytest.mark.parametrize(
    ("argv", "limits", "said"),
    [
        (["sleep", "600"], {"timeout": 0.05}, "did not finish within"),
        (["yes"], {"max_output": 10}, "printed more than 10 bytes"),
        (["no-such-program"], {}, "cannot start no-such-program: No such file"),
    ],
)
def test_a_helper_that_does_not_end_well_is_a_harness_fault(argv, limits, said):
    with pytest.raises(HarnessError, match=said):
        run_helper(argv, cwd=Path(), **limits)


def test_a_helpers_strays_are_ended_and_a_bystander_is_not():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        script = "env -i sleep 600 & echo $!; setsid sleep 600 & echo $!"
        strays = run_helper(["sh", "-c", script], cwd=Path()).text.split()
        assert [alive(int(pid)) for pid in strays] == [False, False]
        assert bystander.poll() is None


def test_a_stray_is_not_missed_while_it_starts_another_program():
    again = 'test -e stop || exec sh -c "$0" "$0"'
    try:
        for _ in range(3):
            stray = run_helper(["sh", "-c", 'setsid sh -c "$0" "$0" & echo $!', again], cwd=Path()).text
            assert not alive(int(stray))
    finally:
        Path("stop").touch()


def test_threads_of_an_adopting_process_keep_their_own_exit_statuses():
    program = """if True:
        from concurrent.futures import ThreadPoolExecutor
        from loopwalk.process import run_helper, strays
        strays.adopt_orphans()
        def status(number):
            return run_helper(["sh", "-c", f"exit {number}"], cwd="/").code
        print(list(ThreadPoolExecutor(4).map(status, range(100))))
    """
    assert run_helper([sys.executable, "-c", program], cwd=Path()).text == str(list(range(100)))


def test_the_programs_of_one_order_run_at_once():
    os.mkfifo("meeting")
    reader, writer = run_supervised(order("cat meeting", "echo met > meeting; exit 3"))
    assert (reader.stdout, reader.ended.code, writer.ended.code) == (b"met\n", 0, 3)


def test_a_keeper_is_reused_and_outlives_a_program_that_cannot_start():
    [first] = run_supervised(order("echo $PPID"))
    with pytest.raises(StartError):
        run_supervised(order(argvs=[["no-such-program"]]))
    assert run_supervised(order("echo $PPID"))[0].stdout == first.stdout != f"{os.getpid()}\n".encode()


def test_a_cancelled_order_leaves_nothing_running():
    pids = Path("pids")
    with pytest.raises(HarnessError):
        run_supervised(order("trap '' TERM; echo $$ > pids; exec sleep 600"), lambda: bool(pids_in(pids)))
    assert not alive(*pids_in(pids))


def test_a_program_can_wait_for_its_own_daemon_to_vanish():
    [done] = run_supervised(
        order("pid=$(true & echo $!); while kill -0 $pid; do sleep 0.02; done", timeout=20)
    )
    assert (done.ended.timed_out, done.ended.left_running) == (False, 0)


def test_a_kill_comes_when_the_watched_file_changes():
    [done] = run_supervised(order("echo torn > state; sleep 600", kill_on=[str(Path("state").absolute())]))
    assert (done.ended.code, done.ended.timed_out, Path("state").exists()) == (-9, False, True)


def test_memory_and_cpu_are_those_of_each_program():
    before = cpu_spent()
    [large] = run_supervised(order(argvs=[[sys.executable, "-S", "-c", "b'x' * 2**27"]]))
    [small] = run_supervised(order("true"))
    assert small.peak_memory < 2**27 < large.peak_memory
    assert cpu_spent()[0] > before[0]


def test_a_forked_process_gets_keepers_of_its_own():
    program = """if True:
        import os
        from loopwalk.process.supervisor_client import Order, run_kept
        def keeper():
            return run_kept(Order([["/bin/sh", "-c", "echo $PPID"]], "/", {}, 60, 99, "."))[0].stdout
        first = keeper()
        if os.fork() == 0:
            raise SystemExit(keeper() == first)
        print(os.wait()[1], keeper() == first, int(first))
    """
    status, kept, pid = run_helper([sys.executable, "-c", program], cwd=Path()).text.split()
    assert (status, kept) == ("0", "True")
    eventually(lambda: not alive(int(pid)))
