"""A block is no finding, no pass and no fix, whichever command meets it."""

import json

import attrs
import pytest

from loopwalk.explore import Budget, explore
from loopwalk.judge.repro import repro_of
from loopwalk.runner.run import Options, run_scenarios
from loopwalk.triage.compare_runs import compare
from loopwalk.triage.cross_check import Release
from loopwalk.triage.finding_locations import VisitedLocations, location_of
from loopwalk.triage.replay import Answer, replay

COMMANDS = """
engine.files = ["tool.sh"]
commands.add = { run = "add {text}", effect = "write" }
commands.list = { run = "list", effect = "read" }
oracles.fault-safety = { severity = "off", reason = "it checks no write" }
"""
CRASH = "kill -SEGV $$"
WRITE = 'echo new > "$OUT/file" || exit 1'


@pytest.fixture
def tool(shell, sentinel):
    """Makes an engine that keeps a list, and runs `first` before each command."""

    def make(first, more="", steps=(("add", "milk"), ("list",))):
        shell.put(
            "tool.sh", f'{first}\nif [ "$1" = add ]; then printf "%s\\n" "$2" >> db; else cat db; fi; true'
        )
        declared = f"contain = true\nenv.OUT = {json.dumps(str(sentinel))}\n{COMMANDS}{more}"
        shell.declare(declared, ("sh", "{target}/tool.sh"))
        shell.scenario(*({"run": words} for words in steps))
        return shell.bench()

    yield make
    assert (sentinel / "file").read_text() == "precious"


def walked(bench, *families):
    return run_scenarios(bench, bench.scenarios(), Options(families, jobs=1))


def explored(bench, calls=60):
    return explore(bench, Budget(calls=calls, seed=1, jobs=1))


def said(run):
    return "\n".join(doubt.message for doubt in run.doubts)


def first_repro(run):
    return repro_of(run.failed[0], run.history(run.failed[0]))


def test_a_blocked_value_is_named_and_the_rest_of_its_mixture_is_tried(tool):
    run = walked(tool(f'case $2 in *"|"*) {WRITE};; *"[d]"*) {CRASH};; esac'), "mixed-values")
    assert "Containment blocked a write to" in said(run)
    assert ["brackets" in finding.inputs for finding in run.failed] == [True]


@pytest.mark.parametrize("absolute", [True, False])
def test_a_path_that_the_call_was_given_is_named_as_such(tool, sentinel, absolute):
    path = f"{sentinel}/file" if absolute else "../../beside"
    run = walked(tool('echo > "$2"', steps=[("add", path)]))
    assert f"The call was given {path}. Use a path in the workspace" in said(run)
    assert ("`writable" in said(run), run.findings) == (absolute, ())


LISTED = """
commands.drop = { run = "drop {item}", effect = "write" }
types.item = { kind = "id", ids = { read = "list", select = "stdout | lines" } }
"""


def test_a_blocked_listing_of_ids_ends_no_run(tool):
    bench = tool(
        f"case $1 in list) {WRITE};; drop) : > db; exit;; esac", LISTED, [("add", "a1"), ("drop", "a1")]
    )
    for run in (walked(bench, "races"), explored(bench)):
        assert ("`list` was not judged. Containment blocked" in said(run), run.failed) == (True, ())


def test_explore_tells_of_a_blocked_step_of_a_scenario(tool):
    run = explored(tool(f'[ "$1" != backup ] || {WRITE}', steps=[("add", "milk"), ("backup",)]), 20)
    assert "`backup` was not judged" in said(run)


def test_a_crash_after_a_block_that_the_target_expects_rules_out_a_pass(tool, sentinel):
    excused = f'may_block = ["{sentinel}/log"]'
    bench = tool(f'touch "$OUT/log"; [ "$1 $2" != "add " ] || {CRASH}', excused)
    for run in (walked(bench, "values"), explored(bench, 150)):
        assert (run.verdict, run.failed, "which `may_block` lists" in said(run)) == ("inconclusive", (), True)
    assert walked(bench, "kills").doubts == ()


def test_a_refusal_after_a_block_that_the_target_expects_fails_no_step(tool, sentinel):
    run = walked(tool(WRITE, f'may_block = ["{sentinel}"]'))
    assert (run.verdict, run.findings) == ("inconclusive", ())


@pytest.mark.parametrize("blocked", ["add", "list"], ids=["on the way", "at the failing step"])
def test_a_block_is_no_fix(tool, blocked):
    old = walked(old_bench := tool(f'[ "$1" != list ] || {CRASH}'))
    new = walked(bench := tool(f'[ "$1" != {blocked} ] || {WRITE}'))
    result = replay(bench, first_repro(old))
    assert (result.answer, "Containment blocked" in result.why) == (Answer.COULD_NOT_TELL, True)
    comparison = compare(old, new, (Release(old_bench, []), Release(bench, [])))
    assert (comparison.fixed_groups, comparison.verdict) == ((), "inconclusive")


def test_one_blocked_try_is_not_outweighed_by_clean_ones(tool, shell):
    repro = attrs.evolve(first_repro(walked(tool(f'[ "$1" != list ] || {CRASH}'))), recurs="sometimes")
    tries = shell.cache / "scratch" / "tries"
    bench = tool(f'[ "$1" != list ] || {{ echo >> {tries}; [ $(wc -l < {tries}) != 3 ] || {WRITE}; }}')
    assert replay(bench, repro, tries=4).answer is Answer.COULD_NOT_TELL
    assert replay(bench, repro, tries=4).answer is Answer.FIXED


def test_a_control_that_is_blocked_or_cannot_be_contained_shows_no_fix(tool):
    steps = [("add", "milk"), ("add", "")]
    repro = first_repro(walked(tool(f'[ "$1 $2" != "add " ] || {CRASH}', steps=steps)))
    refusing = '[ "$1 $2" != "add " ] || exit 1'
    result = replay(tool(f'{refusing}; [ "$2" != Okra ] || {WRITE}', steps=steps), repro)
    assert (result.answer, "Containment blocked" in result.why) == (Answer.COULD_NOT_TELL, True)
    bench = tool(refusing, steps=steps)
    result = replay(attrs.evolve(bench, engine=attrs.evolve(bench.engine, cannot_contain="no")), repro)
    assert (result.answer, "--no-contain" in result.why) == (Answer.COULD_NOT_TELL, True)


def test_a_hold_is_not_stale_while_its_branch_is_blocked(tool):
    old = walked(tool(f'[ "$2" != null ] || {CRASH}'), "values")
    location = location_of(old, old.failed[0])
    for then, looked in ((WRITE, False), ("true", True)):
        new = walked(tool(f'[ "$2" != null ] || {then}'), "values")
        assert VisitedLocations(new).could_see("crash", location) == looked


def test_a_blocked_walk_is_not_cached_and_takes_no_result_of_an_uncontained_one(tool, shell):
    bench = tool('touch "$OUT/log"')
    waived = attrs.evolve(bench, engine=attrs.evolve(bench.engine, contained=False))
    runs = [walked(each) for each in (bench, bench, waived, waived, bench)]
    assert [run.totals.reused for run in runs] == [0, 0, 0, 1, 0]
    assert runs[-1].verdict == "inconclusive"


def test_a_blocked_round_of_a_race_is_told(tool, shell):
    once = shell.cache / "scratch" / "once"
    run = walked(tool(f'case $2 in ""|milk) ;; *) ! mkdir {once} || {WRITE};; esac'), "races")
    assert "Containment blocked" in said(run)
