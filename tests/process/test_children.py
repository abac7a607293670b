import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from loopwalk.errors import HarnessError
from loopwalk.process import StartError, run_helper, stop_all, supervisor_client
from loopwalk.process.supervisor import SpawnRequest
from loopwalk.process.supervisor_client import cpu_spent, run_supervised
from target.shell import alive, eventually, pids_in


def request(*scripts, **more):
    env = {"PATH": os.environ["PATH"]}
    return SpawnRequest(
        [["sh", "-c", script] for script in scripts], Path.cwd(), env, 60, 2**20, Path.cwd()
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
    ids=["time limit", "output limit", "missing program"],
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


def test_the_programs_of_one_request_run_at_once():
    os.mkfifo("meeting")
    reader, writer = run_supervised(request("cat meeting", "echo met > meeting; exit 3"))
    assert (reader.stdout, reader.ended.code, writer.ended.code) == (b"met\n", 0, 3)


def test_a_supervisor_is_reused_and_outlives_a_program_that_cannot_start():
    [first] = run_supervised(request("echo $PPID"))
    with pytest.raises(StartError):
        run_supervised(request(argvs=[["no-such-program"]]))
    assert run_supervised(request("echo $PPID"))[0].stdout == first.stdout != f"{os.getpid()}\n".encode()


def test_a_cancelled_request_leaves_nothing_running():
    pids = Path("pids")
    with pytest.raises(HarnessError):
        run_supervised(request("trap '' TERM; echo $$ > pids; exec sleep 600"), lambda: bool(pids_in(pids)))
    assert not alive(*pids_in(pids))


def test_a_program_can_wait_for_its_own_daemon_to_vanish():
    [done] = run_supervised(
        request("pid=$(true & echo $!); while kill -0 $pid; do sleep 0.02; done", timeout=20)
    )
    assert (done.ended.timed_out, done.ended.left_running) == (False, 0)


def test_a_kill_comes_when_the_watched_file_changes():
    [done] = run_supervised(request("echo torn > state; sleep 600", kill_on=[str(Path("state").absolute())]))
    assert (done.ended.code, done.ended.timed_out, Path("state").exists()) == (-9, False, True)


def test_memory_and_cpu_are_those_of_each_program():
    before = cpu_spent()
    [large] = run_supervised(request(argvs=[[sys.executable, "-S", "-c", "b'x' * 2**27"]]))
    [small] = run_supervised(request("true"))
    assert small.peak_memory < 2**27 < large.peak_memory
    assert cpu_spent()[0] > before[0]


def test_a_forked_process_gets_supervisors_of_its_own():
    program = """if True:
        import os
        from loopwalk.process.supervisor_client import SpawnRequest, run_supervised
        def supervisor():
            request = SpawnRequest([["/bin/sh", "-c", "echo $PPID"]], "/", {}, 60, 99, ".")
            return run_supervised(request)[0].stdout
        first = supervisor()
        if os.fork() == 0:
            raise SystemExit(supervisor() == first)
        print(os.wait()[1], supervisor() == first, int(first))
    """
    status, reused, pid = run_helper([sys.executable, "-c", program], cwd=Path()).text.split()
    assert (status, reused) == ("0", "True")
    eventually(lambda: not alive(int(pid)))


LARGE = bytes(range(256)) * 2**15  # 8 MiB, far more than a pipe holds


@pytest.mark.parametrize("data", [b"", b"no newline", LARGE], ids=["empty", "short", "large"])
def test_each_program_reads_the_whole_input(data):
    finished = run_supervised(request("cat", "cat /dev/stdin", stdins=[data, data], max_output=2**24))
    assert [done.stdout == data for done in finished] == [True, True]


@pytest.mark.parametrize(
    ("data", "kind"),
    [(None, b"device\n"), (b"", b"pipe\n"), (b"x", b"pipe\n")],
    ids=["none", "empty", "text"],
)
def test_input_is_a_pipe_and_no_input_is_the_null_device(data, kind):
    script = "test -p /dev/stdin && echo pipe; test -c /dev/stdin && echo device"
    assert run_supervised(request(script, stdins=[data]))[0].stdout == kind


@pytest.mark.parametrize(
    "script",
    ["true", "head -c 1 >/dev/null", "exec <&-", "exec 3<&0; setsid sleep 600 <&3 &"],
    ids=["never read", "partly read", "closed", "left open in a daemon"],
)
def test_unread_input_blocks_nothing_and_does_not_reach_the_next_program(script):
    [done] = run_supervised(request(f"echo $PPID; {script}", stdins=[LARGE]))
    assert (done.ended.code, done.ended.timed_out) == (0, False)
    assert run_supervised(request("echo $PPID; cat"))[0].stdout == done.stdout
    eventually(lambda: psutil.Process(int(done.stdout)).num_threads() == 1)


def test_a_program_that_hangs_with_unread_input_times_out():
    [done] = run_supervised(request("sleep 600", stdins=[LARGE], timeout=0.1))
    assert done.ended.timed_out


def test_a_log_gets_both_streams_in_order():
    log = Path("log").absolute()
    [done] = run_supervised(request("echo 1; echo 2 >&2; echo 3", log=log))
    assert log.read_text() == "1\n2\n3\n"
    assert (done.stdout, done.stderr) == (b"", b"")


def test_a_log_has_the_output_limit():
    [done] = run_supervised(
        request("while echo flood; do :; done", log=Path("log").absolute(), max_output=99)
    )
    assert done.ended.overflowed


def test_only_a_trusted_program_keeps_the_users_umask_and_file_size_limit():
    stop_all()  # so that the next supervisor starts with this umask
    before, script = os.umask(0o077), "umask; ulimit -f"
    try:
        users = run_helper(["sh", "-c", script], cwd=Path()).stdout
        printed = [run_supervised(request(script, trusted=flag))[0].stdout for flag in (False, True, False)]
    finally:
        os.umask(before)
    assert printed == [b"0022\n2097152\n", users, b"0022\n2097152\n"]


@pytest.mark.parametrize("trusted", [True, False], ids=["trusted", "untrusted"])
def test_only_a_trusted_program_may_clean_up_when_it_is_cancelled(trusted):
    script = "trap 'touch cleaned' TERM; touch up; sleep 600 & wait"
    with pytest.raises(HarnessError):
        run_supervised(request(script, trusted=trusted), Path("up").exists)
    assert Path("cleaned").exists() == trusted


def test_programs_run_without_the_system_calls_that_only_linux_has(monkeypatch):
    stop_all()
    monkeypatch.setattr(
        supervisor_client,
        "_SERVE",
        f"import os; del os.pidfd_open, os.memfd_create; {supervisor_client._SERVE}",
    )
    try:
        [done] = run_supervised(request("readlink /proc/self/fd/1; sleep 0.05; exit 3"))
    finally:
        stop_all()
    assert done.ended.code == 3
    assert done.stdout.startswith(os.fsencode(Path.cwd()))
