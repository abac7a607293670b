"""Commands with many options."""

import json
import tomllib

import pytest

from loopwalk.documents.convert import structure
from loopwalk.explore import Budget, explore
from loopwalk.model.invocation import Invocation
from loopwalk.model.target import TargetSpec
from loopwalk.runner.bench import Bench
from loopwalk.target.grammar import Grammar
from oracles import shelf


def declared(options):
    return f'[commands.add]\nrun = "add {{text}}"\neffect = "write"\noptions = {json.dumps(options)}'


def test_explore_gives_a_call_at_most_two_and_meets_them_all(tmp_path):
    options = ["--a {text}", "--b {text}", "--c {other}", "--d {other}", "--e", "--f", "--g={id}"]
    log, folder = tmp_path / "calls.log", tmp_path / "target"
    folder.mkdir()
    script = f'echo "$*" | tr -d "\\n" >> {log}; echo >> {log}{shelf.SCRIPT}'
    shelf.target(folder, declared(options) + '\n[types.id]\nkind = "id"', script=script)
    explore(Bench.open(str(folder)), Budget(calls=400, seed=1, jobs=1), tmp_path / "out")
    lines = [line for line in log.read_text().splitlines() if line.count("add") == 1]
    given = [[word[:3] for word in line.split() if word.startswith("--")] for line in lines]
    assert set(map(len, given)) == {0, 1, 2}
    assert {flag for flags in given for flag in flags} == {option[:3] for option in options}


def test_the_cost_of_perturbing_grows_with_the_options_that_the_step_has(tmp_path):
    def calls(declaring, giving):
        folder = shelf.target(tmp_path, declared([f"--o{n} {{slot{n}}}" for n in range(declaring)]))
        step = "add peas" + "".join(f" --o{n} kale" for n in range(giving))
        return shelf.walk(folder, step, perturb=["values", "mixed-values"]).totals.calls

    none, four, eight = (calls(40, giving) for giving in (0, 4, 8))
    assert calls(0, 0) == none
    assert eight - four == pytest.approx(four - none, rel=0.1)
    assert four > none


@pytest.mark.parametrize("names", [("a", "b"), ("b", "a")])
def test_of_two_commands_that_fit_equally_the_one_with_fewer_options_wins(names):
    few, many = names
    text = f"""
commands.{few} = {{ run = "list", options = ["--json"] }}
commands.{many} = {{ run = "list", options = ["--json", "--all"] }}"""
    grammar = Grammar(structure(tomllib.loads(text), TargetSpec))
    assert [grammar.match(Invocation(("list", flag))).name for flag in ("--json", "--all")] == [few, many]
