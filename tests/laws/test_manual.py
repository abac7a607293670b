"""The examples on the page about laws."""

import re
import tomllib
from pathlib import Path

import planted

DECLARATIONS, SCENARIO = re.findall(
    r"(?s)```toml\n(.*?)```", (Path(__file__).parents[2] / "docs" / "laws.md").read_text()
)


def test_the_table_on_saving_is_the_one_that_the_planted_target_uses():
    declared = tomllib.loads((planted.SOURCE / "target.toml").read_text())
    assert tomllib.loads(DECLARATIONS)["saving"]["list"] == declared["saving"]["list"]


def test_the_habits_are_valid_and_the_scenario_compares_both_steps(tmp_path):
    folder = planted.target(tmp_path, more=DECLARATIONS.partition("[saving")[0])
    (folder / "example.toml").write_text(SCENARIO)
    run = planted.run(folder, "example")
    assert (run.findings, run.declarations.habits["add"].found_by) == ((), ("find",))
    assert [bool(record.observed("substitution")) for record in run.traces[0].steps] == [False, True, True]
