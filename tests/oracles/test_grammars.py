"""What is judged on values inside and outside a slot's grammar."""

import pytest

import planted
from loopwalk.errors import InputError
from loopwalk.explore import Budget, explore
from loopwalk.runner.bench import Bench
from oracles import shelf

FAMILIES = ["mixed-values", "values"]
ADD = """
[commands.add]
run = "add {tag}"
effect = "write"
changed = true
reads_back = [{ read = "show", select = "stdout", test = "contains", value = "{tag}" }]
[types.tag]
"""
WORD = "kind = 'name'\nexamples = ['peas']\npattern = '\\S+'"
FIRST_WORD = "sed s/[[:space:]].*//"


def failures(folder, step="add peas"):
    return {(found.oracle, *found.cause[:1]) for found in shelf.walk(folder, step, perturb=FAMILIES).failed}


def test_a_value_outside_the_pattern_is_not_read_back(tmp_path):
    assert failures(shelf.target(tmp_path, ADD + "kind = 'name'", FIRST_WORD))
    assert not failures(shelf.target(tmp_path, ADD + WORD, FIRST_WORD))


def test_a_class_is_still_tested_where_spaces_are_forbidden(tmp_path):
    assert failures(shelf.target(tmp_path, ADD + WORD, "tr -d |")) == {("round-trip", "pipes")}


@pytest.mark.parametrize(
    ("reaction", "oracle"),
    [("echo x >> notes; exit 1", "honest-outcome"), ("kill -SEGV $$", "crash"), ("exit 0", None)],
)
def test_a_value_outside_the_pattern_is_still_tried(tmp_path, reaction, oracle):
    script = f'case $2 in *" "*) {reaction} ;; esac{shelf.SCRIPT}'
    found = failures(shelf.target(tmp_path, ADD + WORD, script=script))
    assert {name for name, _ in found} == ({oracle} if oracle else set())


def test_racing_calls_get_values_that_fit(tmp_path):
    folder = shelf.target(tmp_path, ADD + "examples = ['peas']\npattern = '[a-z]+'")
    race, *_ = shelf.walk(folder, "add peas", perturb=["races"]).traces[0].steps[0].branches
    assert {call.args["tag"].islower() for call in race.steps[0].calls} == {True}


def test_a_leap_day_is_tried(tmp_path):
    folder = shelf.target(tmp_path, ADD + "kind = 'date'", "sed s/02-29/03-01/")
    [finding] = shelf.walk(folder, "add 2031-05-14", perturb=FAMILIES).failed
    assert (finding.argv, finding.inputs) == (("add", "2028-02-29"), ("leap-day",))


def test_explore_combines_expressions_with_other_types_and_reads_none_back(tmp_path):
    script = f"case $2 in *cats*where*order*) kill -SEGV $$ ;; *cats*) exit 0 ;; esac{shelf.SCRIPT}"
    types = """kind = "expression"
examples = ["from dogs where age", "from dogs order by age"]
[types.table]
examples = ["dogs", "cats"]"""
    folder = shelf.target(tmp_path, ADD + types, script=script)
    run = explore(Bench.open(str(folder)), Budget(calls=500, seed=1, jobs=1), tmp_path / "out")
    assert {finding.oracle for finding in run.failed} == {"crash"}


@pytest.mark.parametrize("declared", ["pattern = 'x+'", "kind = 'expression'"])
def test_a_grammar_needs_examples(tmp_path, declared):
    with pytest.raises(InputError, match=r"types\.tag.*`examples`"):
        planted.run(shelf.target(tmp_path, ADD + declared))
