"""What keeps shrinking cheap, counted in calls."""

import planted
from loopwalk.explore.findings import Counterexample
from loopwalk.explore.shrink import Experience, Shrinker, trials
from loopwalk.model.invocation import Invocation
from loopwalk.model.result import Kind
from loopwalk.runner.bench import Bench

WORDS = [first + second for first in "abcdefghij" for second in "klmnopqrst"]
NOTES = {"write": "bed.md", "text": "".join(f"{word}: planted\n" for word in WORDS)}
CRASH = "echo 'KeyError: 1' >&2; exit 1"


def examples_in(run):
    return [
        Counterexample(found, tuple(run.history(found)), number=n) for n, found in enumerate(run.failed, 1)
    ]


def first_passes(folder, example, experience=None):
    """The files that are left, and the calls that it took."""
    bench = Bench.open(str(folder))
    with bench.calling(1) as executor:
        shrinker = Shrinker(executor, bench.judge, example, experience)
        for run_pass in shrinker.first_passes():
            run_pass()
        return "".join(step.text or "" for step in shrinker.best.repro.steps), executor.counter.calls


def test_a_further_case_is_cut_sooner_once_its_group_has_a_small_repro(tmp_path):
    script = f"if grep -q ^cm: bed.md && grep -q ^ht: bed.md; then {CRASH}; fi"
    first, second = examples_in(planted.walk_script(tmp_path, script, "", NOTES, "show", "list"))
    assert first.finding.group == second.finding.group
    experience = Experience()
    first_passes(tmp_path, first, experience)
    (text, calls), (_, alone) = (first_passes(tmp_path, second, known) for known in (experience, None))
    assert "cm:" in text and "ht:" in text and text.count("\n") < 20
    assert calls <= 5 and 3 * calls < alone


def test_a_kill_is_cut_with_plain_calls_and_then_tried_once(tmp_path, monkeypatch):
    script = 'grep -q ^cm: bed.md || exit 1; old=$(cat log.txt); echo "$old and more" > log.txt'
    declarations = '[files.log]\nglob = "log.txt"\n[commands.add]\neffect = "write"'
    steps = NOTES, {"write": "log.txt", "text": "kale\n"}, "add"
    [example] = examples_in(planted.walk_script(tmp_path, script, declarations, *steps, perturb=["kills"]))
    tried, attempts = [], trials.attempts
    monkeypatch.setattr(trials, "attempts", lambda *given: tried.append(given) or attempts(*given))
    text, _ = first_passes(tmp_path, example)
    assert "cm:" in text and text.count("\n") < 20
    assert len(tried) == 1


def test_a_try_that_hangs_is_given_up_early_and_leaves_no_result(tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "_LEAST_SECONDS", 0.2)
    script = f"test -e bed.md || {{ sleep 1; exit 0; }}; {CRASH}"
    [example] = examples_in(planted.walk_script(tmp_path, script, "", NOTES, "show"))
    monkeypatch.setattr(trials, "_SLOWER", 0)
    bench = Bench.open(str(tmp_path))
    with bench.calling(1) as executor:
        tried = trials.Trials(executor, bench.judge, example)
        assert not tried.shows(tried.steps[1:])
        assert executor.counter.calls == 1
        assert executor.call(executor.start, Invocation(("show",))).result.kind is not Kind.TIMEOUT
        assert executor.counter.calls == 2
