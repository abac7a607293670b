import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopwalk import Invocation
from loopwalk.documents.convert import structure
from loopwalk.documents.slots import fill, literal, slots_in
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
        "note": {"run": "note {title}", "stdin": "{body}\n", "effect": "write"},
        "upstream": {"run": "name @{upstream!} {id}", "effect": "read"},
        "stamp": {"run": "stamp {id}", "effect": "read"},
        "stamp -w": {"run": "stamp -w {id} {day}", "effect": "write"},
        "stage": {"run": "stage -- {paths...}", "effect": "write"},
    },
}
GRAMMAR = Grammar(structure(DECLARATIONS, TargetSpec))


def match(text):
    return GRAMMAR.match(Invocation(shlex.split(text)))


@pytest.mark.parametrize(
    ("text", "name", "args", "effect"),
    [
        pytest.param("task add milk", "task add", {"title": "milk"}, "write", id="a slot"),
        pytest.param(
            "task add --due=1 --tag a milk",
            "task add",
            {"title": "milk", "day": "1", "tag": "a"},
            "write",
            id="options",
        ),
        pytest.param("task add -w", "task add", {"title": "-w"}, "write", id="a flag of another command"),
        pytest.param("query task.show 1", "task show", {"id": "1"}, "read", id="an alias"),
        pytest.param("task show all", "task show all", {}, "read", id="a literal before a slot"),
        pytest.param("task list --whatever 3", "task list", {}, "read", id="an open command"),
        pytest.param("task add milk --dry-run", "task add", {"title": "milk"}, "dry-run", id="a flag"),
        pytest.param("stage -- --dry-run b", "stage", {"paths": "--dry-run"}, "write", id="a flag after --"),
    ],
)
def test_a_call_that_fits_gets_its_declaration(text, name, args, effect):
    found = match(text)
    assert (found.declared, found.name, found.args, found.effect) == (True, name, args, effect)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        pytest.param("task add", "task add", id="a missing argument"),
        pytest.param("task show 1 --delete", "task show", id="an unknown option"),
        pytest.param("stamp -w", "stamp", id="a flag of another form of the command"),
        pytest.param("task drop 7", "task drop", id="an unknown subcommand"),
        pytest.param("purge task list", "purge", id="an unknown first word"),
        pytest.param("--version", "--version", id="only a flag"),
        pytest.param("", "(no arguments)", id="no arguments"),
    ],
)
def test_any_other_call_promises_nothing(text, name):
    found = match(text)
    assert (found.declared, found.name, found.effect, found.output) == (False, name, "unknown", "auto")


def test_flags_for_any_command():
    found = match("--in home task list --raw")
    assert (found.carried, found.output, found.reshaped) == (("--in", "home"), "text", True)


def test_a_value_can_be_left_out():
    call = Invocation(["task", "add", "--tag", "a", "milk"])
    assert with_value(call, GRAMMAR.match(call), "tag", None).argv == ("task", "add", "milk")
    assert GRAMMAR.invocation("task add", {"tag": "a"}) is None


WORDS = st.text("ab {}.=\n'é", max_size=6)


@SEEDED
@given(st.fixed_dictionaries({"title": WORDS}, optional={"tag": WORDS, "day": WORDS}), WORDS)
def test_a_built_call_matches_back(values, other):
    call = GRAMMAR.invocation("task add", values)
    assert GRAMMAR.match(call).args == values
    for slot in values:
        assert GRAMMAR.match(with_value(call, GRAMMAR.match(call), slot, other)).args == values | {
            slot: other
        }


@SEEDED
@given(st.fixed_dictionaries({"title": WORDS, "body": WORDS}), WORDS)
def test_a_slot_in_standard_input_matches_back_and_can_be_replaced(values, other):
    call = GRAMMAR.invocation("note", values)
    assert (call.stdin, GRAMMAR.match(call).args) == (values["body"] + "\n", values)
    assert with_value(call, GRAMMAR.match(call), "body", other) == Invocation(call.argv, stdin=f"{other}\n")


@pytest.mark.parametrize("stdin", [None, "no line break"], ids=["none", "another shape"])
def test_a_call_without_the_declared_standard_input_promises_nothing(stdin):
    found = GRAMMAR.match(Invocation(["note", "a"], stdin=stdin))
    assert (found.name, found.declared) == ("note", False)


def test_a_word_in_braces_can_be_literal():
    assert GRAMMAR.slots("upstream") == ["id"]
    assert GRAMMAR.invocation("upstream", {"id": "1"}).argv == ("name", "@{upstream}", "1")
    assert match("name @{upstream} 1").args == {"id": "1"}
    assert not match("name @other 1").declared


@SEEDED
@given(st.text("a{}!"))
def test_any_text_has_a_template_with_no_slot(text):
    assert (slots_in(literal(text)), fill(literal(text), {"a": "x"})) == ([], text)
