"""Which scenarios a run takes, and which commands each one perturbs."""

from collections.abc import Sequence

import attrs

from loopwalk.errors import InputError
from loopwalk.expressions import evaluate
from loopwalk.scenario.plan import Scenario
from loopwalk.scenario.templates import TemplateError
from loopwalk.target.grammar import Grammar


def matching(scenarios: Sequence[Scenario], expression: str) -> list[Scenario]:
    """`expression` is as pytest's -k: parts of names, with and, or, not and brackets."""

    def chosen(name: str) -> bool:
        try:
            return evaluate(expression, lambda word: word.lower() in name.lower())
        except ValueError as error:
            raise InputError(f"-k {expression!r}: {error}. Write it like 'ship and not gate'.") from None

    if not (found := [scenario for scenario in scenarios if chosen(scenario.name)]):
        raise InputError(f"-k {expression!r} matches no scenario. `loopwalk list` shows them.")
    return found


def longest_first(scenarios: Sequence[Scenario]) -> list[Scenario]:
    return sorted(scenarios, key=lambda scenario: (-len(scenario.steps), scenario.name))


def perturbed_elsewhere(
    grammar: Grammar, scenarios: Sequence[Scenario], release: str | None
) -> dict[str, frozenset[str]]:
    """For each scenario, the commands that it may call and need not perturb.

    Each goes to the longest scenario that is sure to call it and expects it to work. That takes no result,
    so shards agree. A command that none is sure of is perturbed wherever it comes up.
    """
    calls = {scenario.name: _Calls.of(grammar, scenario, release) for scenario in longest_first(scenarios)}
    owners: dict[str, str] = {}
    for name, own in calls.items():
        owners = dict.fromkeys(own.sure, name) | owners
    return {
        name: frozenset(
            command
            for command, owner in owners.items()
            if owner != name and (own.any or command in own.possible)
        )
        for name, own in calls.items()
    }


@attrs.define
class _Calls:
    """The commands of a scenario, as far as they can be told before it is walked."""

    sure: set[str] = attrs.field(factory=set)
    possible: set[str] = attrs.field(factory=set)
    any: bool = False  # an answer names a command

    @classmethod
    def of(cls, grammar: Grammar, scenario: Scenario, release: str | None) -> "_Calls":
        calls = cls()
        for planned in scenario.steps:
            if planned.step.run is None:
                continue
            try:
                step, certain = planned.concrete({"release": release, **scenario.file.vars}), True
            except TemplateError:
                step, certain = planned.step, not planned.conditions
            if step is None:
                continue
            command = grammar.match(*step.invocations).name
            calls.possible.add(command)
            calls.any |= "{{" in command
            if certain and step.outcome != "error":
                calls.sure.add(command)
        return calls
