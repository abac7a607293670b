"""Each gives a typed result, leaves nothing behind, and lets the walk go on."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from loopwalk import Invocation
from target.shell import PYTHON, alive, pids_in

STAY = 'echo $$ >> "$PIDS"; exec sleep 600'
STARTED = 'until test -s "$PIDS"; do sleep 0.01; done'
NESTED = "for b in [ ]; do head -c 100000 /dev/zero | tr '\\0' $b; done"


@pytest.fixture
def hostile(shell):
    def declare(timeout=30):
        env = f'env = {{ PIDS = "{shell.root}/pids", OUTSIDE = "{shell.folder}" }}'
        shell.declare(f"timeout = {timeout}\n{env}")

    declare()
    yield declare
    assert not any(map(alive, pids_in(shell.root / "pids")))
    assert not os.listdir(shell.temporary) and (shell.folder / "target.toml").exists()


@pytest.mark.parametrize(
    "script", [STAY, f"trap '' TERM; {STAY}", f"setsid env -i PIDS=$PIDS sh -c '{STAY}' & kill -STOP $$"]
)
def test_an_engine_that_does_not_end(shell, hostile, script):
    hostile(timeout=0.3)
    [record] = shell.walk(script)
    assert record.result.kind == "timeout"


@pytest.mark.parametrize(
    ("script", "kind", "left_running"),
    [
        pytest.param(f"sh -c '{STAY}' & {STARTED}; echo {{}}", "json", 1, id="holds its output open"),
        pytest.param(f"(setsid env -i PIDS=$PIDS sh -c '{STAY}' &); {STARTED}", "empty", 1, id="daemonises"),
        pytest.param("read answer || read answer < /dev/tty", "unstructured-error", 0, id="prompts"),
        pytest.param(
            "trap '' TERM; head -c 1000000000 /dev/zero", "unexpected-exit", 0, id="prints a gigabyte"
        ),
        pytest.param("yes >&2", "unexpected-exit", 0, id="floods stderr"),
        pytest.param(r"printf '\377\376'; printf '\200' >&2", "prose", 0, id="prints invalid UTF-8"),
        pytest.param(NESTED, "prose", 0, id="nests JSON"),
        pytest.param("mkfifo pipe ~/pipe", "empty", 0, id="makes FIFOs"),
        pytest.param("ln -s a b; ln -s b a; ln -s . self", "empty", 0, id="makes link loops"),
        pytest.param(
            "mkdir -p a/b; touch a/b/c; chmod 0 a/b/c a/b a $PWD ${PWD%/*}", "empty", 0, id="locks folders"
        ),
        pytest.param(r"touch $(printf 'a\377\033')", "empty", 0, id="makes odd names"),
        pytest.param('ln -s "$OUTSIDE" out; ln -s /dev/zero zero', "empty", 0, id="links outside"),
        pytest.param('cd ..; rm -r project; ln -s "$OUTSIDE" project', "empty", 0, id="relinks its folder"),
        pytest.param('rm -r "$PWD"', "empty", 0, id="deletes its folder"),
        pytest.param("cd ../..; rm -r w001", "empty", 0, id="deletes its workspace"),
        pytest.param("kill -KILL 0", "unexpected-exit", 0, id="kills its group"),
        pytest.param("kill -SEGV $$", "crash", 0, id="dies"),
    ],
)
def test_an_engine_that_misbehaves(shell, hostile, script, kind, left_running):
    shell.scenario(script, {"write": "a.txt", "text": "on"}, "cat a.txt")
    run = shell.run()
    first, _, later = run.traces[0].steps
    assert (first.result.kind, first.result.left_running, first.fault) == (kind, left_running, "")
    assert len(first.result.stdout + first.result.stderr) < 5000
    assert later.result.value == "on" and not (shell.folder / "a.txt").exists()


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (f"echo $$ > $PIDS; kill -KILL $PPID; {STAY}", "its supervisor was stopped"),
        (
            f'{PYTHON} -S -c \'import os\nfor _ in range(2100): os.mkdir("d"); os.chdir("d")\'',
            "cannot record the workspace: File name too long",
        ),
    ],
    ids=["kills its parent", "nests folders past the longest path"],
)
def test_an_engine_that_defeats_the_harness_is_a_fault(shell, hostile, script, said):
    first, later = shell.walk(script, "echo on")
    assert said in first.fault and later.result.value == "on\n"


@pytest.mark.parametrize("depth", [900, 5000])
def test_deep_json_stays_text_for_a_filter_and_a_fact(shell, depth):
    script = NESTED.replace("100000", str(depth))
    shell.declare(f"facts.deep.run = [{json.dumps(script)}]")
    shell.scenario({"run": [script], "expect": {"stdout | json": {"type": "string"}}})
    assert shell.cli()[0] == 0
    assert shell.bench().engine.facts["deep"] == "[" * depth + "]" * depth


def test_no_file_grows_past_a_gibibyte(shell, hostile):
    assert not shell.walk("truncate -s 2G big")[0].result.ok


def test_a_daemon_is_blamed_on_its_own_call_and_no_other_is_swept(shell, hostile):
    """The innocent call has an orphan too, and needs it until the other call has been swept."""
    os.mkfifo(swept := shell.root / "swept")
    orphan = f"(setsid env -i head -c1 {swept} > got &)"
    innocent = f"{orphan}; touch {shell.root}/up; until test -s got; do sleep 0.01; done"
    guilty = (
        f"until test -f {shell.root}/up; do sleep 0.01; done; (setsid env -i PIDS=$PIDS sh -c '{STAY}' &)"
    )
    with shell.bench().calling(jobs=2) as executor, ThreadPoolExecutor(1) as threads:
        executor.call(executor.start, Invocation(("true",)))
        waiting = threads.submit(executor.call, executor.start, Invocation((innocent,)))
        assert executor.call(executor.start, Invocation((f"{guilty}; {STARTED}",))).result.left_running == 1
        with open(swept, "r+b", buffering=0) as pipe:
            pipe.write(b"x")
            assert (waiting.result().result.kind, waiting.result().result.left_running) == ("empty", 0)
