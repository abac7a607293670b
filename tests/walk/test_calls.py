import os
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

from loopwalk import Invocation
from loopwalk.errors import HarnessError
from loopwalk.execute.sharing import Memo, Stopped
from loopwalk.process import stop_all
from loopwalk.process.child import RSS_UNIT
from target.shell import PYTHON

READ = '[commands.ls]\neffect = "read"\n'


def test_the_environment_is_built_from_nothing(shell, monkeypatch):
    monkeypatch.setenv("GIT_DIR", "/elsewhere")
    monkeypatch.setenv("WANTED", "yes")
    monkeypatch.setenv("PATH", ".", prepend=os.pathsep)
    shell.declare('pass_env = ["WANTED", "UNSET"]\nenv = { DATA = "{home}/data" }')
    stop_all()  # so that the next supervisor is started with this umask
    old = os.umask(0o077)
    try:
        [listed, umask] = shell.answers({"run": ["env"], "env": {"OWN": "1"}}, "umask")
    finally:
        os.umask(old)
    env = dict(line.split("=", 1) for line in listed.splitlines())
    wanted = {
        "WANTED": "yes",
        "DATA": "/@workspace/home/data",
        "OWN": "1",
        "TZ": "UTC",
        "TMPDIR": "/@workspace/tmp",
    }
    assert env.items() >= wanted.items() and not env.keys() & {"GIT_DIR", "UNSET", "LOOPWALK_CACHE_DIR"}
    assert "." not in env["PATH"].split(os.pathsep) and umask == "0022\n"


def test_a_project_above_the_workspace_is_refused(shell):
    shell.declare('state.markers = [".notes"]')
    (shell.root / ".notes").mkdir()
    with pytest.raises(HarnessError, match="set TMPDIR elsewhere"):
        shell.walk("true")


def test_a_pointer_is_followed_only_inside_the_workspace(shell):
    shell.declare('pointer = "@file:"')
    outside = shell.put("_outside", "[2]")
    scripts = ("echo [1] > $TMPDIR/a; echo @file:$TMPDIR/a", "ln -s $TMPDIR l; echo @file:./l/a")
    *inside, lost = shell.walk(*scripts, f"echo @file:{outside}")
    assert [record.result.value for record in inside] == [[1], [1]]
    assert "not in the workspace" in lost.result.malformed


@pytest.mark.parametrize(("share", "calls", "shared"), [(True, 3, 2), (False, 5, 0)])
def test_only_a_read_is_shared_after_a_call_that_changed_nothing(shell, share, calls, shared):
    shell.declare(READ)
    with shell.bench().calling(share=share) as executor:
        later = executor.call(executor.start, Invocation(("true",))).world
        for world in (executor.start, later):
            executor.call(world, Invocation(("ls",)))
            executor.call(world, Invocation(("true",)))
        assert (executor.counter.calls, executor.counter.shared) == (calls, shared)


def test_a_read_runs_again_on_other_files_or_afresh(shell):
    shell.declare(READ)
    with shell.bench().calling() as executor:
        changed = executor.call(executor.start, Invocation(("touch a",))).world
        assert [
            executor.call(world, Invocation(("ls",))).result.value for world in (executor.start, changed)
        ] == [
            None,
            "a\n",
        ]
        executor.uncached("again").call(changed, Invocation(("ls",)))
        executor.call(changed, Invocation(["ls"], {"A": "1"}))
        executor.counter.max_calls = 5
        with pytest.raises(Stopped):
            executor.call(changed, Invocation(("true",)))


def test_the_memo_is_bounded_by_weight_and_keeps_no_failure():
    memo = Memo(10)
    known = [memo.get(key, str, lambda _: 4)[1] for key in "abacab"]
    assert known == [False, False, True, False, True, False]
    with pytest.raises(ZeroDivisionError):
        memo.get("d", lambda: 1 / 0)
    assert memo.get("d", lambda: 1) == (1, False)


def test_calls_run_side_by_side_within_the_budget(shell):
    os.mkfifo(meeting := shell.root / "meeting")
    with shell.bench().calling(jobs=2, memory=2**40) as executor, ThreadPoolExecutor(2) as threads:
        executor.call(executor.start, Invocation(("true",)))
        scripts = (f"cat {meeting}", f"echo met > {meeting}")
        reader, _ = threads.map(
            lambda script: executor.call(executor.start, Invocation((script,))).result, scripts
        )
    assert reader.value == "met\n"


def test_large_calls_run_one_at_a_time(shell):
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT
    alone = f"mkdir {shell.root}/busy && {PYTHON} -S -c 'b\"x\" * 2**26' && rmdir {shell.root}/busy"
    with shell.bench().calling(jobs=3, memory=own + 2**27) as executor, ThreadPoolExecutor(3) as threads:
        results = threads.map(
            lambda name: executor.call(executor.start, Invocation((alone, name))).result.ok, "abcd"
        )
        assert list(results) == [True] * 4


def test_a_skipped_mutation_is_not_promised_with_its_family(shell):
    shell.declare('files.notes = { glob = "a.txt", keeps = ["encoding"], skip = ["bom"] }')
    mutations = ({"mutate": name, "files": "a.txt"} for name in ("crlf", "bom"))
    _, *records = shell.walk({"write": "a.txt", "text": "a\n"}, *mutations)
    assert [record.mutated[0].promised for record in records] == [True, False]


def test_a_read_with_no_arguments_is_called_for_a_read_back(shell):
    shell.put("tool.sh", 'if [ "$1" ]; then touch note; else echo nothing; fi')
    declared = """
    commands.show = { run = "", effect = "read" }
    [commands.put]
    run = "put {text}"
    effect = "write"
    reads_back = [{ read = "show", value = "{text}" }]
    """
    shell.declare(declared, command=["sh", "{target}/tool.sh"])
    shell.scenario({"run": ["put", "okra"]})
    assert [finding.oracle for finding in shell.run().failed] == ["round-trip"]


def test_a_rule_for_values_sees_them_as_json_spells_them(shell):
    shell.declare('values.flag = { select = "$.on", matches = "true|false" }')
    shell.scenario("""echo '{"on": true}'""", """echo '{"on": 1}'""")
    assert [finding.seen for finding in shell.run().failed] == ["1"]
