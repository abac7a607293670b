"""The gate as a whole: hold one fault, plant another, and the run fails. Change nothing, and it passes."""

import shutil

import pytest
from hypothesis import Phase, assume, given, settings, strategies

import planted
from oracles.test_faults import CASES, SMELLS
from target.shell import SEEDED
from triage.front import latest_run, loopwalk

# Each pair is run four times, which these families would make take minutes.
SLOW = ("frame", "odd-values", "reads", "sequences", "surroundings")
VIOLATIONS = sorted(
    name
    for name, fault in planted.FAULTS.items()
    if fault.scenario and fault.family not in SLOW and name not in SMELLS
)
SAFE_TO_RACE = '[oracles.lost-update]\nseverity = "violation"\nreason = "with no lock it would be a smell"'
# With both planted, the engine does the same as with the first alone.
HIDDEN = {
    "crash": {"crash-in-envelope", "refusal-writes", "plain-error"},
    "crash-in-envelope": {"refusal-writes"},
    "hang": {"odd-exit", "error-exit-zero", "random-answer"},
    "odd-exit": {"error-exit-zero", "random-answer"},
}


def assert_the_gate_holds(folder, held, other):
    faults = planted.FAULTS[held], planted.FAULTS[other]
    families = [word for fault in faults if fault.family for word in ("--only", fault.family)]
    scenarios = [planted.scenario(folder, name, *CASES[name][0]) for name in (held, other)]

    def status(*names):
        planted.switch(folder, *names)
        return loopwalk("run", folder, *scenarios, *families, "--no-cache").status

    assert status(held) == 1
    assert loopwalk("triage", "--hold-all", "--reason", "known").status == 0
    assert status(held) == 0, latest_run().failed
    assert status(other) == 1
    assert other in HIDDEN.get(held, ()) or status(held, other) == 1


@pytest.mark.qa
def test_a_hold_on_one_fault_lets_no_other_pass(tmp_path):
    @settings(SEEDED, max_examples=6, phases=[Phase.generate])  # shrinking would take minutes
    @given(strategies.permutations(VIOLATIONS))
    def check(faults):
        held, other = faults[:2]
        assume("hang" not in (held, other))  # it only waits
        shutil.rmtree(tmp_path / "planted", ignore_errors=True)
        assert_the_gate_holds(planted.target(tmp_path, more=SAFE_TO_RACE), held, other)

    check()


@pytest.mark.parametrize(
    ("held", "other"),
    [
        pytest.param("odd-exit", "error-exit-zero", id="two wrong exit codes"),
        pytest.param("crash-in-envelope", "crash", id="two crashes"),
    ],
)
def test_a_hold_lets_no_other_fault_of_its_oracle_and_command_pass(tmp_path, held, other):
    assert_the_gate_holds(planted.target(tmp_path), held, other)
