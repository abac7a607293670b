from types import SimpleNamespace

import pytest

from loopwalk.errors import InputError
from loopwalk.expressions import evaluate
from loopwalk.runner.selection import matching

SCENARIOS = [SimpleNamespace(name=name) for name in ("ship", "ship-gate", "Gate.2", "import")]


@pytest.mark.parametrize(
    ("expression", "names"),
    [
        pytest.param("GATE", ["ship-gate", "Gate.2"], id="part of a name in any case"),
        pytest.param("p-g or e.2", ["ship-gate", "Gate.2"], id="punctuation"),
        pytest.param("import", ["import"], id="a keyword of Python"),
        pytest.param("not gate and ship", ["ship"], id="not binds before and"),
        pytest.param("import or ship and gate", ["ship-gate", "import"], id="and binds before or"),
        pytest.param(" not(ship or gate) ", ["import"], id="brackets"),
    ],
)
def test_an_expression_selects_by_name(expression, names):
    assert [scenario.name for scenario in matching(SCENARIOS, expression)] == names


@pytest.mark.parametrize(
    "expression",
    ["ship gate", "ship and", "(ship", "()", "ship (gate)", "ship or ()", "not " * 100_000 + "ship"],
    ids=["no operator", "no operand", "unclosed", "empty brackets", "a call", "bad last operand", "too deep"],
)
def test_a_malformed_expression_is_bad_input(expression):
    with pytest.raises(InputError, match="Write it like"):
        matching(SCENARIOS, expression)


def test_an_expression_that_matches_nothing_is_bad_input():
    with pytest.raises(InputError, match="matches no scenario"):
        matching(SCENARIOS, "ship and import")


def test_the_keyword_arguments_of_a_mark_are_skipped():
    assert evaluate("qa and not slow(on='a) or', level=2)", lambda mark: mark == "qa")
    assert not evaluate("qa and slow(level=2)", lambda mark: mark == "qa")
