"""Which scenarios a run takes, and which commands each one perturbs."""

from collections.abc import Sequence

from loopwalk.errors import InputError
from loopwalk.scenario.plan import Scenario
from loopwalk.target.grammar import Grammar


def matching(scenarios: Sequence[Scenario], expression: str) -> list[Scenario]:
    """`expression` is as pytest's -k: parts of names, with and, or, not and brackets."""
    from _pytest.mark.expression import Expression

    try:
        compiled = Expression.compile(expression)
    except SyntaxError as error:
        raise InputError(f"-k {expression!r}: {error.msg}. Write it like 'ship and not gate'.") from None

    def chosen(name: str) -> bool:
        return compiled.evaluate(lambda word, /, **_: word.lower() in name.lower())

    if not (found := [scenario for scenario in scenarios if chosen(scenario.name)]):
        raise InputError(f"-k {expression!r} matches no scenario. `loopwalk list` shows them.")
    return found


def longest_first(scenarios: Sequence[Scenario]) -> list[Scenario]:
    return sorted(scenarios, key=lambda scenario: (-len(scenario.steps), scenario.name))


def commands_to_perturb(grammar: Grammar, scenarios: Sequence[Scenario]) -> dict[str, frozenset[str]]:
    """Each goes to the longest scenario that expects it to work. That takes no result, so shards agree."""
    taken: set[str] = set()
    assigned = {}
    for scenario in longest_first(scenarios):
        steps = (planned.step for planned in scenario.steps)
        own = {
            grammar.match(step.run).name for step in steps if step.run is not None and step.outcome != "error"
        }
        assigned[scenario.name] = frozenset(own - taken)
        taken |= own
    return assigned
