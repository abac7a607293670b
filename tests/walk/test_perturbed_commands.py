"""Every command that a suite calls is perturbed, and in one scenario where that can be told beforehand."""

import pytest

TARGET = 'commands.touch = { run = "touch {name}", effect = "write" }'
LONGER = ["true", "true", "true"]


def perturbed(shell):
    shell.declare(TARGET, command=["env"])
    run = shell.run(perturb=("relations",))
    return {trace.name for trace in run.traces if any(record.branches for record in trace.steps)}


def test_a_command_goes_to_the_longest_scenario_however_it_is_spelt(shell):
    shell.scenario({"run": ["{{ verb }}", "a"]}, *LONGER, name="long", vars={"verb": "touch"})
    shell.scenario({"run": ["touch", "b"]}, name="short")
    assert perturbed(shell) == {"long"}


@pytest.mark.parametrize("when", ["false", "word == 'other'"])
def test_a_step_that_may_be_left_out_takes_its_command_from_no_other_scenario(shell, when):
    capturing = {"run": ["echo", "word"], "capture": {"word": "stdout | trim"}}
    shell.scenario(capturing, {"run": ["touch", "a"], "when": when}, *LONGER, name="long")
    shell.scenario({"run": ["touch", "b"]}, name="short")
    assert perturbed(shell) == {"short"}


def test_a_command_that_an_answer_names_is_perturbed(shell):
    shell.scenario(
        {"run": ["echo", "touch"], "capture": {"verb": "stdout | trim"}}, {"run": ["{{ verb }}", "a"]}
    )
    assert perturbed(shell) == {"walk"}
