"""Fixed is said only when the failing call did its real work, and its check was made and passed."""

import tomllib
from pathlib import Path

import attrs
import pytest

from loopwalk.model.step import Step
from loopwalk.runner.bench import Bench
from loopwalk.triage.lookup import read_repro
from loopwalk.triage.replay import Answer, replay
from triage.front import loopwalk
from triage.tiny import NOTES_TARGET, failing, notes, target, tool

ADD = {"run": ["add", "kale"], "capture": {"id": "stdout | match 'Added (\\w+)'"}}
EDIT = {"run": ["edit", "{{ id }}", "leek|pea"]}


def replayed(finding):
    ended = loopwalk("replay", finding.fingerprint)
    return ended.status, ended.out.partition("\n")[0]


AFTER_A_CRASH = {
    "it works": ("", 0, "reached and checked"),
    "it refuses": ('if verb == "edit": sys.exit("no")\n', 3, "no longer gets that far"),
    "it refuses this value": ('if verb == "edit" and "|" in rest[1]: sys.exit("no")\n', 3, "may be meant"),
    "it does nothing": ('if verb == "edit": sys.exit()\n', 3, "changes nothing"),
    "nothing starts": ("sys.exit(127)\n", 3, "could not be judged"),
    "it crashes otherwise": ('if verb == "edit": None.value\n', 3, "fails in another way"),
    "the crash has moved": ('def moved(): return 1 // 0\nif verb == "edit": moved()\n', 1, "crashes"),
}


@pytest.mark.parametrize("name", AFTER_A_CRASH)
def test_a_crash_on_a_call_that_should_work(name):
    first, status, why = AFTER_A_CRASH[name]
    notes(bug="1 // 0")
    target(NOTES_TARGET, walk=[ADD, EDIT])
    [finding] = failing()
    notes(bug="rest[1]", first=first)
    answer = replayed(finding)
    assert (answer[0], why in answer[1]) == (status, True), answer


@pytest.mark.parametrize(
    ("refused", "status"),
    [
        pytest.param('rest == ["ffffffff"]', 0, id="refuses the absent id"),
        pytest.param('verb == "show"', 3, id="refuses the whole command"),
    ],
)
def test_to_refuse_invalid_input_is_a_fix_while_the_command_works(refused, status):
    notes(first='if rest == ["ffffffff"]: None.value\n')
    target(NOTES_TARGET, walk=["add kale", {"run": ["show", "ffffffff"], "outcome": "error"}])
    [finding] = failing()
    notes(first=f'if {refused}: sys.exit("no")\n')
    assert replayed(finding)[0] == status


def test_the_same_symptom_under_another_id_is_no_fix():
    notes(bug='rest[1].replace("|", "")')
    target(NOTES_TARGET, walk=[ADD, EDIT])
    [finding] = failing()
    notes(bug='""')
    assert replayed(finding)[0] == 3 and failing()[0].group != finding.group


def test_another_defect_that_was_there_before_does_not_hide_a_fix():
    tool('print(json.dumps({"a": 1, "b": 1}))')
    target(walk=[{"run": ["get"], "expect": {"$.a": 2, "$.b": 2}}])
    first, second = failing()
    tool('print(json.dumps({"a": 2, "b": 1}))')
    assert (replayed(first)[0], replayed(second)[0]) == (0, 1)


def test_a_step_on_the_way_that_does_nothing_now_hides_no_defect():
    source = 'if verb == "add": {}\nelse: print(1 // (not os.path.exists("a")))'
    tool(source.format('open("a", "w")'))
    target('commands.add.effect = "write"', walk=["add", "list"])
    [finding] = failing()
    tool(source.format("pass"))
    assert replayed(finding) == (
        3,
        "Could not tell: the failing step was not reached: in step 1, `add` no longer changes anything",
    )


@pytest.mark.parametrize("bug", ["rest[1].upper()", "1 // 0"], ids=["wrong value", "crash"])
def test_an_older_repro_with_the_id_of_its_own_run_is_not_fixed(bug):
    notes(bug=bug)
    target(NOTES_TARGET, walk=[ADD, EDIT])
    repro = read_repro(Path(failing()[0].repro))
    last = attrs.evolve(repro.steps[-1], run=("edit", "0a1b2c3d", "leek|pea"), outcome="any")
    older = attrs.evolve(repro, symptom=None, inputs=(), steps=(Step(run=("add", "kale")), last))
    assert replay(Bench.open("qa"), older).answer is Answer.COULD_NOT_TELL


def test_a_repro_keeps_what_its_scenario_asked_of_the_failing_call():
    tool("None.value")
    target(walk=[{"run": ["show", "9"], "outcome": "error"}])
    [step] = tomllib.loads(Path(failing()[0].repro).read_text())["steps"]
    assert (step["outcome"], step["refused"]) == ("error", True)


@pytest.mark.parametrize(
    ("mended", "status"),
    [("print(1)", 0), ("", 3), ('print(json.dumps("KeyError"))', 3)],
    ids=["mended", "empty", "swallowed"],
)
def test_a_crash_that_is_only_silenced_is_not_fixed(mended, status):
    tool("{}['a']")
    target(walk=[{"run": ["stats"], "expect": {"$": 1}}])
    [finding] = failing()
    tool(mended)
    assert replayed(finding)[0] == status


@pytest.mark.parametrize(
    ("refused", "status"),
    [
        pytest.param('verb == "show"', 0, id="refuses one command"),
        pytest.param("True", 3, id="refuses everything"),
    ],
)
def test_an_engine_that_refuses_everything_has_fixed_nothing(refused, status):
    tool('if verb == "show": None.value')
    target(bad=[{"run": ["show", "9"], "outcome": "error"}], good=["list"])
    [finding] = failing()
    tool(f'if {refused}: sys.exit("no")')
    assert replayed(finding)[0] == status


@pytest.mark.parametrize(
    ("refused", "answer"),
    [
        pytest.param("b", Answer.FIXED, id="refuses the idle write"),
        pytest.param("ab", Answer.COULD_NOT_TELL, id="refuses every write"),
    ],
)
def test_to_refuse_a_write_that_did_nothing_is_a_fix_while_the_command_writes(refused, answer):
    works = 'if rest == ["a"]: open("db", "w").write("a")\nprint("saved")\n'
    tool(works)
    target(
        'commands.save = { run = "save {x}", effect = "write", generate = false }',
        good=["save a"],
        bad=[{"run": ["save", "b"], "outcome": "any"}],
    )
    Path("repro.toml").write_text(
        'oracle = "honest-outcome"\nshows = "0123456789ab"\n'
        'steps = [{ run = ["save", "b"], outcome = "any", idle = true }]\n'
    )
    tool(f'if rest[0] in "{refused}": sys.exit("cannot save that")\n{works}')
    assert replay(Bench.open("qa"), Path("repro.toml")).answer is answer


READS = """
commands.add = { run = "add {text}", effect = "write" }
commands.drop = { run = "drop {text}", effect = "write" }
commands.list = { effect = "read", output = "json" }
commands.one = { effect = "read", output = "json" }
commands.two = { effect = "read", output = "json" }
"""
SEVERAL_READS = {
    "agreement": 'quantities.n.sources = [{ read = "list" }, { read = "one" }, { read = "two" }]',
    "inverse": 'inverses.n = { do = "add", undo = "drop", reads = ["list", "one"] }',
}


@pytest.mark.parametrize("oracle", SEVERAL_READS)
def test_a_read_that_now_refuses_is_not_made_up_for_by_the_others(oracle):
    source = "open('db', 'a').write('xx' * (verb == 'add'))\nprint({} if verb == 'list' else 0)"
    tool(source.format("len(open('db').read())"))
    target(READS + SEVERAL_READS[oracle], walk=["add kale"])
    [finding] = failing()
    tool(source.format("sys.exit('broken')"))
    status, said = replayed(finding)
    assert (status, "a read that the check needs gives no answer" in said) == (3, True)
    tool(source.format("0"))
    assert replayed(finding)[0] == 0
