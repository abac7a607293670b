import json
import shutil
import signal
import sys
import threading
import tomllib
from pathlib import Path
from random import Random

import pytest

import planted
from loopwalk import Unknown, oracle
from loopwalk.errors import InputError
from loopwalk.explore import Budget, explore
from loopwalk.explore.generate import Generator
from loopwalk.explore.prefix import Prefix
from loopwalk.runner.bench import Bench
from loopwalk.runner.events import Busy
from loopwalk.store.merge import merged
from loopwalk.walk.driver import WalkState


def explored(folder, out=None, listen=lambda _: None, **budget):
    return explore(Bench.open(str(folder)), Budget(**{"jobs": 1, **budget}), out, listen)


def engine_calls(path):
    with open(path, "rb") as stream:
        return [step["run"] for step in tomllib.load(stream)["steps"] if "run" in step]


def sequences_only(folder, *commands):
    """No scenario and few commands, so that a small budget gets as far as the sequences."""
    for path in folder.glob("*.toml"):
        if path.name != "target.toml":
            path.unlink()
    text = (folder / "target.toml").read_text().replace("generate = false\n", "")
    for name in set(tomllib.loads(text)["commands"]) - {*commands}:
        text = text.replace(f"[commands.{name}]\n", f"[commands.{name}]\ngenerate = false\n")
    (folder / "target.toml").write_text(text)
    return folder


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    base = tmp_path_factory.mktemp("faulty")
    folder = planted.target(base, "cuts-at-pipe", "lowers-values", "drops-comments")
    return folder, base / "out", explored(folder, base / "out", calls=260, seed=3)


def test_it_goes_on_after_a_finding_and_gives_each_case_once(faulty):
    _, out, run = faulty
    assert len(list(out.glob("*.toml"))) == len(run.groups)
    assert {finding.oracle for finding in run.failed} == {"round-trip", "collateral"}
    assert len({finding.case for finding in run.findings}) == len(run.findings) > len(run.groups)
    assert run.exploration.curve.keys() == {finding.group for finding in run.findings}
    assert run.status == 1


def test_the_calls_include_shrinking(faulty):
    assert 200 < faulty[2].totals.calls <= 260


def test_each_repro_is_small_and_shows_its_finding_as_a_plain_scenario(faulty):
    folder, _, run = faulty
    for finding in run.failed:
        assert len(engine_calls(finding.repro)) <= 4 or Path(finding.repro).parent.name == "cases"
        replayed = planted.run(folder, finding.repro)
        assert finding.fingerprint in {again.fingerprint for again in replayed.failed}


def test_the_next_run_starts_from_the_corpus(faulty):
    folder, out, first = faulty
    assert not explored(folder, calls=90, seed=4).exploration.curve.keys() >= {
        finding.group for finding in first.failed
    }
    again = explored(folder, out, calls=90, seed=4)
    assert {finding.group for finding in again.failed} >= {finding.group for finding in first.failed}


def test_a_small_budget_goes_to_earlier_repros_first_and_says_how_many_it_left(faulty, tmp_path):
    folder, out, _ = faulty
    shutil.copytree(out / "corpus", tmp_path / "corpus")
    short = explored(folder, tmp_path, calls=16, seed=5)
    assert short.status == 1
    [left] = [doubt for doubt in short.doubts if "from earlier runs" in doubt.message]
    assert not left.blocking
    assert not explored(folder, tmp_path, calls=150, seed=6).doubts


def test_a_damaged_corpus_is_passed_over(tmp_path):
    folder = sequences_only(planted.target(tmp_path, "lowers-values"), "add")
    (corpus := tmp_path / "out" / "corpus").mkdir(parents=True)
    (corpus / "repro-0-0.toml").write_text("[[steps")
    (corpus / "repro-0-1.toml").write_text('steps = [{ run = ["set", "owner", "Ash"], probes = ["usual"] }]')
    # `set` is never generated, so only the file after the damaged one can show this.
    assert [finding.command for finding in explored(folder, tmp_path / "out", calls=30).failed] == ["set"]


@pytest.mark.parametrize(
    ("works", "commands", "untested"),
    [
        pytest.param("", "add list", "no write ever succeeded", id="dead"),
        pytest.param("list", "add list", "no write ever succeeded", id="only reads work"),
        pytest.param("init list", "init add list", "no write ever succeeded", id="only the set-up works"),
        pytest.param("", "list", "no call ever succeeded", id="dead, with no writes"),
        pytest.param("list", "list", "", id="a target with no writes"),
        pytest.param("add", "add list", "", id="a write works"),
    ],
)
def test_an_exploration_that_tested_nothing_is_no_pass(tmp_path, works, commands, untested):
    script = f'case " {works} " in *" $1 "*) echo 1 ;; *) echo "cannot load libfoo" >&2; exit 127 ;; esac'
    effects = (
        f'commands.{name}.effect = "{"read" if name == "list" else "write"}"' for name in commands.split()
    )
    setup = 'setup = [{ run = ["init"] }]' if "init" in commands else ""
    command = f"command = {json.dumps(['sh', '-c', script, 'sh'])}"
    (tmp_path / "target.toml").write_text("\n".join([command, setup, *effects]))
    run = explored(tmp_path, calls=12, seed=1)
    assert (run.exploration.untested, run.status) == (untested, 3 if untested else 0)
    assert Bench.open(str(tmp_path)).judge.again(run).exploration == run.exploration


def test_showed_again_is_said_only_after_a_real_rerun(tmp_path):
    """The crash comes once, so any shrinking that shows it again took it from memory."""
    flag = tmp_path / "crashed"
    crash = f"[ -e {flag} ] || [ ! -e a ] || {{ touch {flag}; kill -SEGV $$; }}"
    script = f'[ "$1" = add ] && echo "$2" >> a || {crash}'
    (tmp_path / "target.toml").write_text(
        f"command = {json.dumps(['sh', '-c', script, 'sh'])}\n"
        'commands.add = { run = "add {text}", effect = "write" }\ncommands.list.effect = "read"\n'
    )
    [crash] = [
        finding for finding in explored(tmp_path, calls=150, seed=1).findings if finding.oracle == "crash"
    ]
    assert (crash.shown, crash.tries, crash.fails) == (0, 2, False)


def test_a_seed_repeats_exactly_even_with_its_own_corpus(tmp_path):
    folder = sequences_only(planted.target(tmp_path, "lowers-values"), "add", "done", "set", "get")
    first, second = (explored(folder, tmp_path / "out", calls=120, seed=7) for _ in range(2))
    assert first.failed
    assert (first.exploration, first.oracles, first.findings) == (
        second.exploration,
        second.oracles,
        second.findings,
    )


def test_sequences_find_what_takes_a_history(tmp_path):
    folder = sequences_only(planted.target(tmp_path, "rename-reopens"), "add", "done", "rename")
    run = explored(folder, tmp_path / "out", calls=450, seed=1)
    repros = [[argv[0] for argv in engine_calls(finding.repro)] for finding in run.failed]
    assert any(words[-2:] == ["done", "rename"] for words in repros), repros


def test_commands_that_never_worked_are_named(tmp_path):
    folder = planted.target(tmp_path, more='[commands.vanished]\neffect = "write"\n')
    run = explored(folder, calls=150)
    assert "vanished" in run.exploration.never_succeeded
    assert "add" not in run.exploration.never_succeeded


@pytest.fixture
def ctrl_c():
    """A shell starts its background jobs with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_loses_no_finding(tmp_path, ctrl_c):
    out, saved = tmp_path / "out", []

    def interrupt_after_the_first(event):
        if isinstance(event, Busy) and not saved and (found := list(out.glob("round-trip-*.toml"))):
            saved.extend(found)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    run = explored(planted.target(tmp_path, "lowers-values"), out, interrupt_after_the_first, calls=5000)
    assert run.status == 130
    assert [finding.repro for finding in run.failed] == [str(path) for path in saved]
    assert run.totals.calls < 500


def test_a_call_that_hangs_does_not_outlast_the_time(tmp_path):
    command = json.dumps([sys.executable, "-c", "import time; time.sleep(3000)"])
    (tmp_path / "target.toml").write_text(f"command = {command}\ntimeout = 3000\n[commands.wait]\n")
    run = explored(tmp_path, seconds=0.5)
    assert (run.verdict, run.exploration.never_succeeded) == ("inconclusive", ("wait",))


def test_shards_merge_to_the_findings_of_one_run(faulty):
    folder, _, whole = faulty
    parts = [explored(folder, calls=220, seed=3, shard=(index, 2)) for index in (1, 2)]
    groups = [{finding.group for finding in run.failed} for run in (*parts, merged(parts), whole)]
    assert parts[0].exploration.curve != parts[1].exploration.curve
    assert groups[2] >= groups[3]


def test_a_target_with_no_commands_is_told_what_to_add(tmp_path):
    (tmp_path / "target.toml").write_text('command = ["true"]\n')
    with pytest.raises(InputError, match=r"target\.toml.*needs declared commands"):
        explored(tmp_path, calls=5)


def test_a_command_that_may_not_be_generated_is_called_only_as_its_scenario_says(tmp_path):
    log = tmp_path / "calls.log"
    script = f'echo "$*" >> {log}; echo "$2" >> "$1.txt"'
    (tmp_path / "target.toml").write_text(
        f"command = {json.dumps(['sh', '-c', script, 'sh'])}\n"
        '[commands.push]\nrun = "push {text}"\neffect = "write"\ngenerate = false\n'
        '[commands.add]\nrun = "add {text}"\neffect = "write"\n'
    )
    planted.scenario(tmp_path, "pushes", "push one")
    explored(tmp_path, calls=400, seed=2)
    calls = log.read_text().splitlines()
    assert len(calls) > 200
    assert [call for call in calls if call.startswith("push")] == ["push one"]


@pytest.mark.parametrize(
    ("marked", "reported"),
    [pytest.param({"provokes": "crash"}, [], id="provoked"), pytest.param({}, ["crash"], id="not provoked")],
)
def test_what_a_scenario_provokes_on_purpose_is_left_to_run(tmp_path, marked, reported):
    script = f'[ "$1" = list ] || {{ touch {tmp_path}/reached; kill -SEGV $$; }}'
    (tmp_path / "target.toml").write_text(
        f'command = {json.dumps(["sh", "-c", script, "sh"])}\ncommands.list.effect = "read"\n'
    )
    planted.scenario(tmp_path, "known", {"run": ["break"], "outcome": "any", **marked})
    run = explored(tmp_path, calls=20)
    assert (tmp_path / "reached").exists()
    assert [finding.oracle for finding in run.findings if finding.oracle == "crash"] == reported


def test_a_generated_call_spells_its_options_as_they_were_declared(tmp_path):
    (tmp_path / "target.toml").write_text(
        'command = ["true"]\ntypes.paths.examples = ["a"]\n'
        "[commands.list]\noptions = [\"--sort 'by name'\", '{paths...}']\n"
    )
    with Bench.open(str(tmp_path)).calling() as executor:
        generator, prefix = Generator(executor), Prefix(WalkState(executor.start))
        calls = [generator.call(prefix, "list", Random(seed)).run for seed in range(20)]
    assert {word for argv in calls for word in argv} == {"list", "--sort", "by name", "a"}


def test_an_oracle_that_fails_is_not_lost_among_lesser_doubts(tmp_path):
    @oracle("vague", "Is never sure", severity="smell")
    def vague(scene):
        return [Unknown(f"reason {number}") for number in range(30)]

    @oracle("broken", "Always raises")
    def broken(scene):
        raise RuntimeError

    (tmp_path / "target.toml").write_text('command = ["true"]\ncommands.list.effect = "read"\n')
    run = explore(Bench.open(str(tmp_path), more=[vague, broken]), Budget(calls=4, jobs=1))
    assert run.verdict == "inconclusive"
