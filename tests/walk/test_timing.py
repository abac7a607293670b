"""Kills and races meet a moment that lasts microseconds."""

import pytest

from loopwalk import Invocation
from loopwalk.model.invocation import KillOnChange
from target.shell import PYTHON

TRIES = 10


@pytest.mark.parametrize(
    "script",
    ["echo new > a", f"""exec {PYTHON} -IS -c 'open("a", "w").write("new")'"""],
    ids=["as soon as it starts", "after another program has loaded"],
)
def test_a_kill_comes_between_emptying_a_file_and_writing_it(shell, script):
    with shell.bench().calling() as executor:
        world = executor.call(executor.start, Invocation(("echo old > a",))).world
        rewrite = Invocation([script], fault=KillOnChange(("a",)))
        left = [executor.call(world, rewrite) for _ in range(TRIES)]
    assert [(killed.result.exit_code, killed.world.text("a")) for killed in left] == [(-9, "")] * TRIES


def test_racers_all_read_a_file_before_one_rewrites_it(shell):
    # The first is held for as long as it took to arrive, which is ample for the second on a busy machine.
    racers = [Invocation([f"sleep {delay}; old=$(cat a); echo $old {delay} > a"]) for delay in (0.8, 0.9)]
    with shell.bench().calling() as executor:
        world = executor.call(executor.start, Invocation(("echo old > a",))).world
        end = executor.race(world, racers)[-1].world
    assert end.text("a") in ("old 0.8\n", "old 0.9\n")


def test_a_log_that_is_killed_between_two_lines_is_not_torn(shell):
    shell.declare('commands.log.effect = "write"', ["sh", "-c", "sleep 0.02; echo 1 >> a; echo 2 >> a", "sh"])
    shell.scenario({"write": "a", "text": "0\n"}, {"run": ["log"], "probes": ["kill"]})
    run = shell.run()
    assert (run.failed, run.oracles["interrupt-safety"].checked) == ((), 1)


def test_an_engine_that_opens_files_without_blocking_gets_no_error_from_the_race(shell):
    script = 'import os; os.write(os.open("a", os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK), b"x")'
    with shell.bench().calling() as executor:
        world = executor.call(executor.start, Invocation(("echo old > a",))).world
        outcomes = executor.race(world, [Invocation([f"{PYTHON} -IS -c '{script}'"])] * 2)
    assert [outcome.result.ok for outcome in outcomes] == [True, True]
    assert outcomes[-1].world.text("a") == "old\nxx"
