"""Sound engines raise no alarm, and that is not for want of looking."""

import planted
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options, run_scenarios
from planted import FAMILIES


def test_the_clean_engine_meets_every_oracle_and_raises_nothing(tmp_path):
    folder = planted.target(tmp_path)
    run = planted.run(folder, perturb=FAMILIES, jobs=2)
    assert [finding.title for finding in run.findings] == []
    assert (run.status, run.doubts) == (0, ())
    assert [name for name, tally in run.oracles.items() if not tally.checked] == ["upgrade"]  # it takes two
    branches = (branch for trace in run.traces for record in trace.steps for branch in record.branches)
    assert {branch.family for branch in branches} == FAMILIES.keys() - {"input-files"}  # none takes a file
    assert all(oracle.is_on(run.declarations) for oracle in Bench.open(str(folder)).plugins.oracles.values())


def test_git_raises_no_violation():
    bench = Bench.open("git")
    run = run_scenarios(bench, bench.scenarios(), Options(tuple(FAMILIES), jobs=2, cache=False))
    # A violation that did not show again is a smell by now, and was a false alarm all the same.
    assert [
        finding.title for finding in run.findings if finding.severity == "violation" or finding.tries
    ] == []
    assert run.status == 0
    assert all(
        run.oracles[name].checked for name in ("agreement", "round-trip", "equivalence", "lost-update")
    )


def test_a_command_that_the_target_does_not_declare_can_be_perturbed(tmp_path):
    (tmp_path / "target.toml").write_text('command = ["sh", "-c"]\n[state]\ncommitted = true\n')
    steps = [{"write": "notes.md", "text": "# Notes\n"}, {"run": ["echo more >> notes.md"]}, {"run": ["ls"]}]
    run = planted.run(tmp_path, planted.scenario(tmp_path, "plain", *steps), perturb=FAMILIES)
    assert run.verdict == "passed"
    assert run.oracles["fresh-checkout"].checked == 2
