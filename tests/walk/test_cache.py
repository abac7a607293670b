import os
import shutil
from pathlib import Path

import pytest

import loopwalk
from loopwalk.runner import cache
from loopwalk.runner.cache import ResultCache, stored_results
from loopwalk.runner.run import Options, run_scenarios

DECLARED = 'pass_env = ["MODE"]\nengine.files = ["../lib"]\n'


@pytest.fixture(autouse=True)
def _cacheable(shell, monkeypatch):
    shell.declare(DECLARED)
    shell.put("../lib/code", "one")
    shell.put("fixtures/a", "one")
    shell.put("../bin/runtime", "one", 0o755)
    monkeypatch.setenv("PATH", f"{shell.root}/bin:/bin")
    shell.scenario({"write": "a", "fixture": "a"}, {"run": ["cat a"], "expect": {"stdout": "other"}})


def rewrite(path):
    """In place, with the same size and time."""
    facts = path.stat()
    path.write_text("two")
    os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))


def test_a_second_run_makes_no_call_and_finds_the_same(shell, monkeypatch):
    first = shell.run()
    monkeypatch.setenv("UNRELATED", "1")
    second = shell.run()
    assert (second.totals.calls, second.totals.reused, first.totals.reused) == (0, 1, 0)
    assert first.failed and (second.findings, second.traces[0].steps) == (
        first.findings,
        first.traces[0].steps,
    )
    assert shell.run(cache=False).totals.calls == first.totals.calls


CHANGES = {
    "engine": lambda shell, _: rewrite(shell.root / "lib/code"),
    "runtime": lambda shell, _: rewrite(shell.root / "bin/runtime"),
    "fixture": lambda shell, _: rewrite(shell.folder / "fixtures/a"),
    "target": lambda shell, _: shell.declare(f"{DECLARED}timeout = 9"),
    "scenario": lambda shell, _: shell.scenario({"write": "a", "fixture": "a"}, "cat ./a"),
    "environment": lambda _, patch: patch.setenv("MODE", "other"),
    "library": lambda _, patch: patch.setattr(cache, "_libraries", lambda: ["jinja2-9.dist-info"]),
}


@pytest.mark.parametrize("what", CHANGES)
def test_any_change_misses(shell, monkeypatch, what):
    shell.run()
    CHANGES[what](shell, monkeypatch)
    assert shell.run().totals.reused == 0


def test_a_change_beside_a_targets_own_code_misses(shell):
    shell.declare(f'{DECLARED}env.HELPERS = "{{target}}/helpers"')
    helper = shell.put("helpers/a", "one")
    assert [shell.run().totals.reused for _ in range(2)] == [0, 1]
    rewrite(helper)
    assert shell.run().totals.reused == 0


@pytest.mark.qa
def test_a_change_to_the_harness_misses(shell, monkeypatch):
    copy = shutil.copytree(Path(loopwalk.__file__).parent, shell.root / "source/loopwalk")
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    counts = []
    for addition in ("", "", "# changed\n"):
        with open(copy / "text.py", "a") as stream:
            stream.write(addition)
        shell.cli()
        counts.append(len(stored_results()))
    assert 0 < counts[0] == counts[1] < counts[2]


def test_an_engine_with_no_digest_is_never_cached(shell):
    shell.declare()
    assert shell.run().totals.calls and not stored_results()


def test_an_engine_that_changes_during_the_run_is_not_cached(shell):
    shell.scenario(f"echo two > {shell.root}/lib/code")
    shell.run()
    shell.put("../lib/code", "one")
    assert shell.run().totals.reused == 0


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda path, _: path.write_bytes(path.read_bytes()[:-3]), id="truncated"),
        pytest.param(lambda path, _: path.write_bytes(b""), id="empty"),
        pytest.param(lambda path, other: shutil.copy(other, path), id="other-entry"),
        pytest.param(lambda path, _: (path.unlink(), path.mkdir()), id="folder"),
        pytest.param(lambda path, _: (path.unlink(), os.mkfifo(path)), id="fifo"),
    ],
)
def test_damage_reads_as_a_miss_and_heals(shell, damage):
    results = ResultCache(shell.bench().engine)
    results.put("mine", "key")
    [(path, _)] = stored_results()
    results.put("another's", "other key")
    damage(path, next(other for other, _ in stored_results() if other != path))
    assert results.get("key") is None
    results.put("mine", "key")
    assert results.get("key") == "mine"


def test_a_cache_that_cannot_be_written_costs_only_time(shell):
    shell.cache.write_text("in the way")
    assert shell.run().verdict == "failed"


def test_what_was_used_longest_ago_goes_first(shell, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 2 * 4096)
    results = ResultCache(shell.bench().engine)
    for key in "abc":
        results.put(key, key)
        os.utime(stored_results()[0][0], (ord(key), ord(key)))
    results.get("a")
    results.trim()
    assert [results.get(key) for key in "abc"] == ["a", None, "c"]


def test_runs_at_the_same_time_share_one_cache_which_can_be_shown_and_cleared(shell):
    runs = [shell.start() for _ in range(2)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [1, 1]
    assert shell.run().totals.calls == 0
    (shell.cache / "results/notes.txt").write_text("the user's own")
    assert "2 results: 0.0 MiB of at most 256 MiB" in shell.cli("cache")[1]
    assert shell.cli("cache", "clear") == (0, "Removed 2 results.\n")
    assert os.listdir(shell.cache / "results") == ["notes.txt"]


def test_the_script_that_the_command_names_is_in_the_key(shell):
    script = shell.put("../elsewhere/tool.sh", "one")
    shell.declare(DECLARED, command=["sh", "-c", "echo 1", "{target}/../elsewhere/tool.sh"])
    assert [shell.run().totals.reused for _ in range(2)] == [0, 1]
    rewrite(script)
    assert shell.run().totals.reused == 0


@pytest.mark.parametrize(
    "argv",
    [
        pytest.param(["cat", "{path}"], id="argument"),
        pytest.param(["sh", "-c", "true; cat '{path}' >a"], id="in-shell-script"),
        pytest.param(["sh", "-c", 'cat "$HELPERS/a b"'], id="through-variable"),
    ],
)
def test_a_file_that_an_exec_step_names_is_in_the_key(shell, argv):
    helper = shell.put("../helpers/a b", "one")
    words = [word.replace("{path}", str(helper.resolve())) for word in argv]
    shell.scenario({"exec": words, "env": {"HELPERS": str(helper.parent.resolve())}}, "echo 1")
    assert [shell.run().totals.reused for _ in range(2)] == [0, 1]
    rewrite(helper)
    assert shell.run().totals.reused == 0


@pytest.mark.parametrize(
    "options",
    [{"cache": False}, {"keep": True}, {"perturb": ("values",)}],
    ids=lambda options: next(iter(options)),
)
def test_a_fresh_result_that_contradicts_an_entry_removes_all_of_that_engine(shell, options):
    library = shell.put("../unknown/lib.sh", "V=1")
    for name in ("walk", "other"):
        shell.scenario({"run": [f". {library}; echo $V # {name}"], "expect": {"$": 1}}, name=name)
    assert shell.run().verdict == "passed"
    library.write_text("V=2")
    assert shell.run().verdict == "passed"
    bench = shell.bench()
    assert run_scenarios(bench, bench.scenarios(["walk"]), Options(jobs=1, **options)).verdict == "failed"
    assert {finding.scenario for finding in shell.run().failed} == {"walk", "other"}


def test_a_fresh_result_that_agrees_removes_nothing(shell):
    shell.run()
    shell.run(cache=False)
    assert shell.run().totals.calls == 0


@pytest.mark.parametrize(
    "step",
    [
        pytest.param({"parallel": [["echo 1"], ["echo 2"]]}, id="race"),
        pytest.param({"run": ["echo 1 >a"], "probes": ["kill"]}, id="kill"),
    ],
)
def test_a_scripted_race_or_kill_is_made_again(shell, step):
    shell.scenario(step)
    assert [shell.run().totals.reused for _ in range(2)] == [0, 0]


def test_only_the_races_and_kills_of_a_perturbed_scenario_are_made_again(shell):
    log = shell.root / "log"
    script = f'echo "$2" >> {log}; echo "$2" > "$(echo "$2" | cksum)"'
    shell.declare(
        f'{DECLARED}commands.add = {{ run = "add {{text}}", effect = "write" }}', ["sh", "-c", script, "sh"]
    )
    shell.scenario({"run": ["add", "kale"]})
    first = shell.run(perturb=("values", "races"))
    log.unlink()
    second = shell.run(perturb=("values", "races"))
    assert "Alder" in log.read_text() and "007" not in log.read_text()
    assert (second.verdict, second.oracles) == (first.verdict, first.oracles)


def test_a_fresh_timeout_contradicts_a_stored_pass(shell):
    library = shell.put("../unknown/lib.sh", "")
    shell.declare(f"{DECLARED}timeout = 1")
    shell.scenario(f". {library}")
    shell.run()
    library.write_text("sleep 30")
    assert stored_results() and shell.run(cache=False).verdict == "failed" and not stored_results()


@pytest.mark.parametrize("how", ["in the command's line", "on the step's PATH", "in a written script"])
def test_a_program_that_is_named_indirectly_is_in_the_key(shell, how):
    program = shell.put("../helpers/make", "#!/bin/sh\n", 0o755).resolve()
    if how == "in the command's line":
        shell.declare(
            DECLARED, ["sh", "-c", f"{program} >> {shell.root}/log; echo >> {shell.root}/log", "sh"]
        )
    elif how == "on the step's PATH":
        shell.scenario({"exec": ["make"], "env": {"PATH": str(program.parent)}}, "echo 1")
    else:
        shell.scenario({"write": "a.sh", "text": f"{program}\n"}, {"exec": ["sh", "a.sh"]}, "echo 1")
    assert [shell.run().totals.reused for _ in range(2)] == [0, 1]
    program.write_text("#!/bin/sh\n\n")
    assert shell.run().totals.reused == 0
