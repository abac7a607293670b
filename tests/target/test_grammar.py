import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopwalk.documents.convert import structure
from loopwalk.model.target import TargetSpec
from loopwalk.target.grammar import Grammar, with_value
from target.shell import SEEDED

DECLARATIONS = {
    "aliases": {"prefix": ["query"], "separator": "."},
    "flags": {
        "--in {space}": {"carry": True},
        "--dry-run": {"effect": "dry-run"},
        "--raw": {"output": "text"},
    },
    "commands": {
        "task add": {"run": "task add {title}", "options": ["--tag {tag}", "--due={day}"], "effect": "write"},
        "task list": {"effect": "read", "open": True, "output": "json"},
        "task show": {"run": "task show {id}", "effect": "read"},
        "task show all": {"effect": "read"},
        "stage": {"run": "stage -- {paths...}", "effect": "write"},
    },
}
GRAMMAR = Grammar(structure(DECLARATIONS, TargetSpec))


def match(text):
    return GRAMMAR.match(tuple(shlex.split(text)))


@pytest.mark.parametrize(
    ("text", "name", "args", "effect"),
    [
        ("task add milk", "task add", {"title": "milk"}, "write"),
        ("task add --due=1 --tag a milk", "task add", {"title": "milk", "day": "1", "tag": "a"}, "write"),
        ("query task.show 1", "task show", {"id": "1"}, "read"),
        ("task show all", "task show all", {}, "read"),
        ("task list --whatever 3", "task list", {}, "read"),
        ("task add milk --dry-run", "task add", {"title": "milk"}, "dry-run"),
        ("stage -- --dry-run b", "stage", {"paths": "--dry-run"}, "write"),
    ],
)
def test_a_call_that_fits_gets_its_declaration(text, name, args, effect):
    found = match(text)
    assert (found.declared, found.name, found.args, found.effect) == (True, name, args, effect)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("task add", "task add"),
        ("task show 1 --delete", "task show"),
        ("task drop 7", "task drop"),
        ("purge task list", "purge"),
        ("--version", "--version"),
        ("", "(no arguments)"),
    ],
)
def test_any_other_call_promises_nothing(text, name):
    found = match(text)
    assert (found.declared, found.name, found.effect, found.output) == (False, name, "unknown", "auto")


def test_flags_for_any_command():
    found = match("--in home task list --raw")
    assert (found.carried, found.output, found.reshaped) == (("--in", "home"), "text", True)


def test_a_value_can_be_left_out():
    argv = ("task", "add", "--tag", "a", "milk")
    assert with_value(argv, GRAMMAR.match(argv), "tag", None) == ("task", "add", "milk")
    assert GRAMMAR.argv("task add", {"tag": "a"}) is None


WORDS = st.text("ab {}.=\n'é", max_size=6)


@SEEDED
@given(st.fixed_dictionaries({"title": WORDS}, optional={"tag": WORDS, "day": WORDS}), WORDS)
def test_a_built_call_matches_back(values, other):
    argv = GRAMMAR.argv("task add", values)
    assert GRAMMAR.match(argv).args == values
    for slot in values:
        assert GRAMMAR.match(with_value(argv, GRAMMAR.match(argv), slot, other)).args == values | {
            slot: other
        }
