"""What is said of a target's strength, by `describe` and by `loopwalk list`."""

import pytest

import planted
from loopwalk.properties.registry import load_plugins
from loopwalk.report.strength import describe
from loopwalk.target.load import load_target
from onboarding.driving import invoke
from onboarding.test_list import section

ADD = 'commands.list.effect = "read"\n[commands.add]\nrun = "add {text}"\neffect = "write"\n'
CLAIM = 'reads_back = [{ read = "list", test = "contains", value = "{text}" }]\n'
GUESS = CLAIM + 'guessed.reads_back = "seen once"\n'


def folder_with(tmp_path, declarations):
    (tmp_path / "target.toml").write_text(f'command = ["not-installed"]\n{declarations}')
    return tmp_path


def parts(folder):
    target, found = load_target(str(folder)), []
    for line in describe(target.everything, load_plugins(target, target.everything)):
        found[-1].append(line.strip()) if line.startswith(" ") else found.append([])
    return found


def test_the_planted_target_is_counted(tmp_path):
    checked, weakened, advice = parts(planted.target(tmp_path))
    assert checked == [
        "15 commands, with 7 writes and 8 reads. 33 of 33 oracles are fully on.",
        "6 writes are confirmed by reading back.",
        "5 writes are repeated to see that nothing more happens.",
        "2 kinds of file are edited as a user would.",
        "9 further rules are checked on answers.",
    ]
    assert weakened == ["Only scenarios call `init`."]
    assert advice[0].startswith("No command is known to be missing.")


@pytest.mark.parametrize(
    ("declaration", "line"),
    [
        ("", "Nothing."),
        (
            'guessed.effect = "a\\u001b[31m"',
            r"Only smells come from the guess at `commands.add.effect`: a\x1b[31m.",
        ),
        ('partial = "It logs."', "Files may change on a refusal by `add`: It logs."),
        ('[commands.gc]\neffect = "tidy"', "Files may change on a read by `gc`."),
        ("[commands.a]\n[commands.b]", "It is not known whether files should change on `a`, `b`."),
        ('[types.text]\nnever = ["long"]\nreason = "Slow"', "No long value is tried for `text`: Slow."),
        ('[files.db]\nglob = "db"\nvolatile = true', "Equal calls may write different bytes to `db`."),
        ('[masks.all]\nselect = "$"\ncommands = ["list"]', "A mask hides the whole answer of `list`."),
        ('[masks.all]\npattern = ".+"', "A mask hides the whole answer of `list`, `add`."),
        ('[masks.order]\nselect = "$"\nunordered = true', "Nothing."),
        ('[oracles.crash]\nreason = "Noisy"', "Only smells come from `crash`: Noisy."),
        ('[oracles.crash]\nseverity = "off"\nreason = "Noisy"', "Nothing is checked by `crash`: Noisy."),
        ('[oracles.stray-write]\nseverity = "violation"\nreason = "Strict"', "Nothing."),
    ],
)
def test_each_weakness_is_named_with_its_reason(tmp_path, declaration, line):
    assert parts(folder_with(tmp_path, ADD + CLAIM + declaration))[1] == [line]


@pytest.mark.parametrize(
    ("declarations", "first"),
    [
        ("", "changes something"),
        (ADD, "shows what is written by `add`"),
        (ADD + GUESS, "confirm"),
        (ADD + CLAIM, "JSON"),
        (ADD + CLAIM + '[commands.undo]\neffect = "write"', "JSON"),
    ],
)
def test_the_advice_starts_with_what_turns_on_most(tmp_path, declarations, first):
    advice = parts(folder_with(tmp_path, declarations))[2]
    assert first in advice[0] and len(advice) <= 2


@pytest.mark.parametrize(
    ("firm", "weak", "oracle"),
    [
        ("", 'partial = "It writes binary files"', "honest-outcome"),
        (CLAIM, GUESS, "round-trip"),
        ("", "generate = false", "interrupt-safety"),
        ("", '[masks.all]\nselect = "$"', "determinism"),
        ('[files.db]\nglob = "db"', '[files.db]\nglob = "db"\nprivate = true', "equivalence"),
        ('repeatable = "always"', 'repeatable = "always"\nguessed.repeatable = "x"', "write-idempotence"),
    ],
)
def test_list_does_not_call_an_oracle_on_that_is_weakened_for_every_command(tmp_path, firm, weak, oracle):
    assert oracle in section(invoke("list", str(folder_with(tmp_path, ADD + firm))), "Oracles that are on")
    printed = invoke("list", str(folder_with(tmp_path, ADD + weak)))
    assert oracle not in section(printed, "Oracles that are on")
    assert oracle in section(printed, "Oracles that a declaration weakens")
    assert "What was weakened, and why" in printed
