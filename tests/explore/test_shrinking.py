import json
import tomllib

import pytest
from click.testing import CliRunner
from hypothesis import given, settings, strategies

import planted
from loopwalk.cli.explore import command as explore_command
from loopwalk.cli.shrink import command
from loopwalk.errors import InputError
from loopwalk.perturb.reduce import bisect_changes, minimise
from loopwalk.store.saved import save_run

subsets = strategies.sets(strategies.integers(0, 19), max_size=4)


@settings(derandomize=True, database=None, max_examples=60, deadline=None)
@given(subsets)
def test_minimise_keeps_exactly_what_is_needed(needed):
    assert minimise(list(range(20)), lambda parts: needed <= set(parts)) == sorted(needed)


@settings(derandomize=True, database=None, max_examples=60, deadline=None)
@given(subsets)
def test_each_change_that_matters_is_found_alone(relevant):
    found = list(bisect_changes(list(range(20)), lambda parts: bool(relevant & set(parts))))
    assert found == [[change] for change in sorted(relevant)]


def test_changes_that_matter_only_together_are_found_together():
    assert list(bisect_changes(list(range(20)), lambda parts: {3, 17} <= set(parts))) == [[3, 17]]


def test_harmless_changes_cost_one_try():
    tries = []
    assert not list(bisect_changes(list(range(20)), tries.append))
    assert len(tries) == 1


def shrink(*arguments):
    return CliRunner().invoke(
        command, list(map(str, arguments)), standalone_mode=False, catch_exceptions=False
    )


def test_steps_and_words_that_do_not_matter_go(tmp_path):
    folder = planted.target(tmp_path, "cuts-at-pipe")
    noise = [{"write": "other.txt", "text": "x"}, "add one", "set colour green", "list"]
    path = planted.scenario(folder, "long", *noise, {"run": ["add", "beans and peas | kale too"]}, "stats")
    before = (folder / "long.json").read_bytes()
    result = shrink(path)
    steps = tomllib.loads((folder / "long.min.toml").read_text())["steps"]
    assert [step["run"] for step in steps] == [["init"], ["add", "beans|"]]
    assert "to 2 steps with 2 engine calls" in result.output
    assert (folder / "long.json").read_bytes() == before
    assert [finding.oracle for finding in planted.run(folder, str(folder / "long.min.toml")).failed] == [
        "round-trip"
    ]


def test_lines_that_do_not_matter_go(tmp_path):
    (tmp_path / "target.toml").write_text('command = ["grep"]\n')
    text = "# One\n\nfine\n\n# Two\n\nfine\nweed\nfine\n"
    expect = {"run": ["weed", "bed.md"], "outcome": "any", "expect": {"exit": {"not": 0}}}
    path = planted.scenario(tmp_path, "weeds", {"write": "bed.md", "text": text}, expect)
    shrink(path, "--out", tmp_path / "small.toml")
    assert tomllib.loads((tmp_path / "small.toml").read_text())["steps"][0]["text"] == "weed\n"


def test_what_toml_cannot_hold_is_not_written_to_a_toml_file(tmp_path):
    (tmp_path / "target.toml").write_text('command = ["echo"]\n')
    path = planted.scenario(tmp_path, "none", {"run": ["1"], "expect": {"$": None}})
    result = shrink(path, "--out", tmp_path / "small.toml")
    assert not (tmp_path / "small.toml").exists() and "small.toml.json" in result.output
    assert json.loads((tmp_path / "small.toml.json").read_text())["steps"][0]["expect"] == {"$": None}


def test_the_start_of_an_id_picks_a_finding(tmp_path):
    (tmp_path / "target.toml").write_text('command = ["echo"]\n')
    path = planted.scenario(tmp_path, "prose", "hello")
    [smell] = planted.run(tmp_path, path).smells
    assert shrink(path, "--finding", smell.fingerprint[:4]).output.count(f"Smell: {smell.oracle} ") == 1


def test_a_passing_scenario_is_refused(tmp_path):
    with pytest.raises(InputError, match="shows no violation"):
        shrink(planted.scenario(planted.target(tmp_path), "fine", "add one"))


@pytest.mark.parametrize(
    "text", ["soon", "0", "-5m", "1.2.3s"], ids=["a word", "zero", "negative", "two points"]
)
def test_a_bad_time_is_refused_with_an_example(text):
    result = CliRunner().invoke(explore_command, ["git", "--time", text])
    assert result.exit_code == 2
    assert "like 90s" in result.output


def test_a_finding_is_shrunk_by_its_fingerprint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = planted.target(tmp_path, "lowers-values")
    run = planted.run(folder, planted.scenario(folder, "two", "add one", "set colour Green"))
    [finding] = save_run(run, tmp_path).failed
    shrink(finding.fingerprint)
    steps = tomllib.loads((tmp_path / f"{finding.fingerprint}.min.toml").read_text())["steps"]
    assert [step["run"][0] for step in steps] == ["init", "set"]
