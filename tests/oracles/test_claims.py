"""Claims on the words of a value, on the text of a file and on standard input."""

import pytest

from loopwalk.errors import InputError
from oracles import shelf

WORDS = 'read = "sorted", select = "stdout", test = "includes", normalize = "words"'
WHOLE = 'read = "show", select = "stdout"'
ORACLES = {"reads_back": "round-trip", "ensures": "honest-outcome"}
LOSSY = "sed s/beans//"


def declared(run, claim, key="reads_back", more=""):
    return f'[commands.{run.split()[0]}]\nrun = "{run}"\neffect = "write"\n{key} = [{{ {claim} }}]\n{more}'


def counts(run, oracle="round-trip"):
    assert not run.doubts
    return run.oracles[oracle].checked, run.oracles[oracle].fired


@pytest.mark.parametrize("key", ORACLES)
@pytest.mark.parametrize("source", ["argument", "file", "stdin"])
def test_every_word_must_turn_up_in_any_order(tmp_path, key, source):
    text = "sow the beans"
    target, steps = {
        "argument": (declared("add {text}", f'{WORDS}, value = "{{text}}"', key), [{"run": ["add", text]}]),
        "file": (
            declared("load {path}", f'{WORDS}, content = "{{path}}"', key),
            [{"write": "in.csv", "text": text}, "load in.csv"],
        ),
        "stdin": (
            declared("pipe", f'{WORDS}, value = "{{text}}"', key, 'stdin = "{text}\\n"'),
            [{"run": ["pipe"], "stdin": f"{text}\n"}],
        ),
    }[source]
    assert counts(shelf.walk(shelf.target(tmp_path, target), *steps), ORACLES[key]) == (1, 0)
    [finding] = shelf.walk(shelf.target(tmp_path, target, LOSSY), *steps).failed
    assert (finding.oracle, finding.seen) == (ORACLES[key], 'a list without ["beans"]')


@pytest.mark.parametrize("text", ["peas\nbeans\n", "\ufeffpeas\r\nbeans\r\n"])
def test_a_file_is_found_from_the_calls_folder_however_it_was_saved(tmp_path, text):
    target = declared("load {path}", f'{WHOLE}, content = "{{path}}"')
    steps = {"write": "sub/in.txt", "text": text}, {"run": ["load", "in.txt"], "cwd": "sub"}
    assert counts(shelf.walk(shelf.target(tmp_path, target), *steps)) == (1, 0)
    assert counts(shelf.walk(shelf.target(tmp_path, target, LOSSY), *steps)) == (1, 1)


@pytest.mark.parametrize("steps", [["load absent.txt"], [{"write": "in", "text": "1 2"}, "load in"]])
def test_nothing_to_look_for_is_no_check(tmp_path, steps):
    folder = shelf.target(tmp_path, declared("load {path}", f'{WORDS}, content = "{{path}}"'))
    assert counts(shelf.walk(folder, "add x", *steps)) == (0, 0)


def test_slots_are_filled_in_a_list(tmp_path):
    claim = 'read = "show", select = "stdout | lines", test = "includes", value = ["{text}"]'
    assert counts(shelf.walk(shelf.target(tmp_path, declared("add {text}", claim)), "add peas")) == (1, 0)


def test_includes_on_a_text_is_refused_with_the_fix(tmp_path):
    folder = shelf.target(tmp_path, declared("add {text}", f'{WHOLE}, test = "includes", value = "{{text}}"'))
    with pytest.raises(InputError, match=r'reads_back.*normalize = "words"'):
        shelf.walk(folder, "add peas")
