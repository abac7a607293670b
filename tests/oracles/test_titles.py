"""A title names the command, the harm and the trigger."""

import pytest

import planted
from loopwalk import oracle
from loopwalk.model.comparisons import describe
from loopwalk.mutations import BUILT_IN
from loopwalk.report.blocks import brief
from loopwalk_oracles.triggers import FILE_STATES

CRASHES = """crash() { printf 'Traceback (most recent call last):\\n  a\\nValueError: bad\\n' >&2; exit 1; }
case $1 in
add) case $2 in *'"'*) crash ;; esac; printf '%s\\n' "$2" >> list ;;
clear) : > list ;;
count) [ -s list ] && ! grep -q '|' list || crash; echo 1 ;;
esac
"""
DECLARED = """[commands.add]
run = "add {text}"
effect = "write"
reads_back = [{ read = "count", value = 1 }]
[commands.count]
effect = "read"
"""


def test_every_mutation_that_can_be_a_trigger_has_plain_words():
    assert set(FILE_STATES) == {mutation.id for mutation in BUILT_IN if mutation.family != "canary"}


def test_a_crash_names_the_odd_value_or_else_the_write_before_it(tmp_path):
    run = planted.walk_script(
        tmp_path, CRASHES, DECLARED, "add kale", "clear", "count", perturb=["mixed-values"]
    )
    assert {finding.title for finding in run.findings if finding.oracle == "crash"} >= {
        "`add` crashes with ValueError on a value with a quote",
        "`count` crashes with ValueError once a value with a pipe is stored",
        "`count` crashes with ValueError after `clear`",
    }


@pytest.mark.parametrize(
    ("seen", "said"),
    [(["Pay bills"], 'a list with an item that is exactly "Pay"'), ("x", 'text that contains "Pay"')],
)
def test_contains_says_what_it_means(seen, said):
    assert describe("contains", "Pay", seen) == said


def test_a_smell_says_why_it_matters_and_names_its_commands_but_not_one_declared_as_text(tmp_path):
    run = planted.walk_script(
        tmp_path, "echo some words", '[commands.help]\noutput = "text"', "help", "list", "show"
    )
    [group] = run.groups
    assert group.commands == ["list", "show"]
    assert "`list` answers only in prose" in brief(group)[1]
    assert "A script has to parse" in brief(group)[1] and "`show` too" in brief(group)[1]


def test_a_plugins_exception_has_its_file_and_line(tmp_path, monkeypatch, capsys):
    @oracle("broken", "It raises")
    def broken(scene):
        yield {}["gone"]

    monkeypatch.setenv("LOOPWALK_DEBUG", "1")
    [doubt, *_] = planted.run(planted.target(tmp_path), "settings", plugins=[broken]).doubts
    assert doubt.message.endswith(
        f"KeyError('gone') at {__file__}:{broken.check.__code__.co_firstlineno + 2}"
    )
    assert 'yield {}["gone"]' in capsys.readouterr().err
