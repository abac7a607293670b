"""A hold covers one defect, on the commands and inputs where it was seen."""

import shutil
from pathlib import Path

import pytest

from loopwalk.triage.entries import read_entry
from triage.front import latest_run, loopwalk
from triage.tiny import failing, hold_all, run, target, tool

SEGFAULT = "import signal\nif {}: os.kill(os.getpid(), signal.SIGSEGV)\nprint(1)\n"
GET = 'commands.get = { run = "get {key}", effect = "read" }\n'


def entries():
    return [read_entry(path) for path in sorted(Path("qa/held").glob("*.toml"))]


def expecting(call, value):
    return {"run": call.split(), "expect": {"stdout | trim": value}}


def test_a_held_crash_does_not_hide_another_of_its_type():
    source = (
        'row = {{"id": 1}}\nif verb == "show": print(row["title"])\nif verb == "export": print(row["{}"])\n'
    )
    tool(source.format("id"))
    target(show=["show"], export=["export"])
    hold_all()
    tool(source.format("owner"))
    [finding] = failing()
    assert (finding.command, finding.resembles) == ("export", "")


def test_a_hold_is_for_its_commands_until_one_step_extends_it():
    tool(SEGFAULT.format('verb == "old"'))
    target(walk=["old", "add", "list"])
    hold_all()
    tool(SEGFAULT.format("True"))
    ended, [entry] = run(), entries()
    assert {finding.command for finding in latest_run().failed} == {"add", "list"}
    said = " ".join(ended.out.split())
    assert f'resembles the hold {entry.group}, "known". That covers `old` on a plain call' in said
    assert "resembles the hold" in loopwalk("triage", "--list").out

    suggested = said.partition("run `loopwalk ")[2].partition("`")[0]
    assert "Extended the hold" in loopwalk(*suggested.split()).out
    [entry] = entries()
    assert (entry.reason, [cover.command for cover in entry.covers]) == ("known", ["old", "add", "list"])
    assert run().status == 0


def test_holding_all_keeps_the_reason_of_an_entry_that_it_extends():
    tool(SEGFAULT.format('verb == "old"'))
    target(walk=["old", "add"])
    hold_all()
    tool(SEGFAULT.format("True"))
    run()
    loopwalk("triage", "--hold-all", "--reason", "later")
    assert [(entry.reason, len(entry.covers)) for entry in entries()] == [("known", 2)]


@pytest.mark.parametrize(
    ("condition", "inputs"),
    [("True", ()), ('rest in ([""], ["007"])', ("number-like",))],
    ids=["plain", "other"],
)
def test_a_hold_for_an_edge_case_value_covers_no_other_input(condition, inputs):
    tool(SEGFAULT.format('rest == [""]'))
    target(GET, walk=["get a"])
    hold_all("--only", "values")
    tool(SEGFAULT.format(condition))
    assert [(finding.inputs, bool(finding.resembles)) for finding in failing("--only", "values")] == [
        (inputs, True)
    ]


@pytest.mark.parametrize(
    "step",
    [
        *({"run": ["get", value]} for value in ("a|b", "-1", "../x")),
        {"run": ["get", "zz"], "outcome": "error"},
    ],
    ids=["pipe", "leading dash", "path outside", "meant to be refused"],
)
def test_a_hold_for_edge_case_input_in_a_scenario_covers_no_plain_call(step):
    tool(SEGFAULT.format('rest != ["a"]'))
    target(GET, walk=[step, "get a"])
    hold_all()
    tool(SEGFAULT.format("True"))
    assert [finding.argv for finding in failing()] == [("get", "a")]


def test_a_hold_for_a_plain_call_covers_edge_cases():
    tool(SEGFAULT.format('verb == "get" and os.path.exists("a")'))
    target(GET, walk=[{"write": "a", "text": ""}, "get a"])
    hold_all()
    target(GET, more=[{"write": "a", "text": ""}, {"run": ["get", ""]}])
    assert run().status == 0 and len(latest_run().findings) == 2


def test_a_held_expectation_hides_no_other():
    tool('print({"colour": "green", "size": 10}[rest[0]])')
    target(GET, colour=[expecting("get colour", "Green")], size=[expecting("get size", "10")])
    hold_all()
    tool('print({"colour": "Green"}.get(rest[0], "wrong"))')
    assert [finding.argv for finding in failing()] == [("get", "size")]
    assert len(latest_run().stale) == 1


def test_a_held_expectation_covers_one_wrong_answer_in_one_scenario():
    tool('print("green" if not os.path.exists("a") else "Green")')
    again = [{"write": "a", "text": ""}, expecting("get colour", "Green")]
    target(GET, first=again[1:], second=again)
    hold_all()
    tool('print("green")')
    assert [finding.scenario for finding in failing()] == ["second"]
    tool('print("red" if not os.path.exists("a") else "Green")')
    assert [finding.seen for finding in failing()] == ['"red"']
    tool('print("green" if not os.path.exists("a") else "Green")')
    Path("qa/first.json").rename("qa/renamed.json")
    assert run().status == 0


def test_a_held_expectation_stays_held_while_its_ids_change():
    tool('print("id" + os.urandom(3).hex() if verb == "add" else f"no {rest[0]}")')
    add = {"run": ["add"], "capture": {"id": "stdout | trim"}}
    show = {"run": ["show", "{{ id }}"], "expect": {"stdout | trim": "note {{ id }}"}}
    target(walk=[add | {"probes": []}, show])
    hold_all()
    assert loopwalk("replay", entries()[0].group, "qa").status == 1


def test_explore_does_not_let_a_held_command_hide_another():
    declared = "".join(
        f'commands.{name} = {{ run = "{name} {{text}}", effect = "write" }}\n' for name in "ab"
    )
    tool(SEGFAULT.format('verb == "a" and "|" in rest[0]'))
    target(declared)

    def explore(seed):
        return loopwalk("explore", "qa", "--calls", 100, "--seed", seed, "--jobs", 1).status

    assert explore(1) == 1
    loopwalk("triage", "--hold-all", "--reason", "known")
    assert (explore(1), explore(2)) == (0, 0)
    tool(SEGFAULT.format('"|" in rest[0]'))
    assert (explore(3), {finding.command for finding in latest_run().failed}) == (1, {"b"})


@pytest.mark.parametrize(
    "wrong",
    [
        pytest.param('raise RuntimeError("changed size")', id="crash"),
        pytest.param("print(2); sys.exit()", id="wrong answer"),
        pytest.param("sys.exit(9)", id="wrong exit code"),
    ],
)
def test_a_scripted_step_that_goes_wrong_once_fails_the_run(tmp_path, wrong):
    flag = str(tmp_path / "flag")
    tool(f'if rest == ["b"] and not os.path.exists({flag!r}):\n    open({flag!r}, "w"); {wrong}\nprint(1)')
    target(f"{GET}exits.error = [1]", walk=["get a", {"run": ["get", "b"], "expect": {"$": 1}}])
    ended = run()
    assert ended.status == 1 and "did not recur in 2 tries" in ended.out and "showed again" not in ended.out
    replayed = loopwalk("replay", latest_run().failed[0].fingerprint)
    assert replayed.status == 3 and "neither did its reruns" in replayed.out


STORE = """
if verb == "get": sys.exit(print(json.dumps(open("store.txt").read().partition("|")[0])))
open("store.txt", "w").write("".join(rest))
"""
SET = """
commands.{set}.run = "set {{text}}"
commands.{set}.effect = "write"
commands.{set}.reads_back = [{{ read = "{get}", value = "{{text}}" }}]
commands.{get} = {{ run = "get", effect = "read", output = "json" }}
"""
PLAIN = SET.format(set="set", get="get")
NAMED = f'{PLAIN}files.store.glob = "store.txt"'
SEVERAL = f'{NAMED}\nfiles.other.glob = "other.txt"'
EDITS = {
    "a kind is named": (PLAIN, NAMED, True),
    "a kind is renamed": (NAMED, NAMED.replace("files.store", "files.data"), True),
    "one of several kinds is renamed": (SEVERAL, SEVERAL.replace("files.store", "files.data"), True),
    "a kind is removed": (NAMED, PLAIN, True),
    "a glob is widened": (NAMED, NAMED.replace('"store.txt"', '"*.txt"'), True),
    "kinds are told apart": (PLAIN, SEVERAL, False),
    "kinds are told apart no more": (SEVERAL, PLAIN, False),
    "commands are renamed": (PLAIN, SET.format(set="put", get="fetch"), False),
    "the target is renamed": (PLAIN, f'name = "store"\n{PLAIN}', False),
}


@pytest.mark.parametrize("edit", EDITS)
def test_holds_and_repros_survive_an_edit_to_the_target(edit):
    before, after, same_ids = EDITS[edit]
    tool(STORE)
    target(before, walk=["set abc|d", {"run": ["set", "|"]}])
    hold_all()
    old = [finding for finding in latest_run().findings if finding.oracle == "round-trip"]
    assert len({finding.group for finding in old}) == 2

    target(after)
    assert run().status == 0 and loopwalk("triage", "--check").status == 0
    ids = [
        (finding.group, finding.fingerprint)
        for finding in latest_run().findings
        if finding.oracle == "round-trip"
    ]
    assert not same_ids or ids == [(finding.group, finding.fingerprint) for finding in old]
    shutil.rmtree(".loopwalk")
    assert [loopwalk("replay", finding.fingerprint, "qa").status for finding in old] == [1, 1]


def agreeing(**keys):
    sources = '[{{ read = "list", select = "$.{0}" }}, {{ read = "stats", select = "$.{0}" }}]'
    quantities = (f"quantities.{name}.sources = {sources.format(key)}" for name, key in keys.items())
    return "\n".join(['commands.list.effect = "read"', 'commands.stats.effect = "read"', *quantities])


def test_a_renamed_quantity_stays_held_and_hides_no_other():
    tool('print(json.dumps({"a": verb == "stats", "b": verb == "stats" and os.path.exists("broken")}))')
    target(agreeing(tasks="a", notes="b"), walk=["list"])
    hold_all()
    target(agreeing(items="a", notes="b"))
    assert run().status == 0
    target(agreeing(tasks="a", notes="b"), walk=[{"write": "broken", "text": ""}, "list"])
    assert [finding.cause[0] for finding in failing()] == ["notes"]


def test_a_held_refusal_stays_held_in_another_checkout(tmp_path, monkeypatch):
    tool('sys.exit(f"{sys.argv[0]}: no")')
    target(walk=["add"])
    hold_all()
    assert str(tmp_path) not in next(Path("qa/held").glob("*.toml")).read_text()
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "other"))
    assert run().status == 0


def test_a_held_expectation_covers_one_of_two_steps_that_are_alike():
    source = 'if verb == "count": print(int(os.path.exists("a")))\n'
    source += 'elif verb in {}: open("a", "w")\nelse: os.remove("a")'
    count = expecting("count", "0")
    tool(source.format(("add", "undo")))
    target(walk=["add", "undo", count, "add", "clear", count])
    hold_all()
    tool(source.format(("add", "undo", "clear")))
    assert [finding.step for finding in failing()] == [5]


@pytest.mark.parametrize(
    ("held", "other"), [("12001", "99999"), ("w " * 200 + "a", "w " * 200 + "b")], ids=["number", "long"]
)
def test_a_held_expectation_covers_no_answer_that_is_only_similar(held, other):
    tool(f"print({held!r})")
    target(walk=[expecting("get", "1")])
    hold_all()
    tool(f"print({other!r})")
    assert len(failing()) == 1


def test_a_hold_for_a_file_that_does_not_parse_covers_no_healthy_one():
    tool(SEGFAULT.format('open("db.json").read() == "{"'))
    target(
        **{
            name: [{"write": "db.json", "text": text}, "list"]
            for name, text in (("bad", "{"), ("good", "{}"))
        }
    )
    hold_all()
    tool(SEGFAULT.format("True"))
    assert [finding.scenario for finding in failing()] == ["good"]


def test_a_held_crash_survives_a_renamed_command_and_an_earlier_read():
    tool('def fail(why): raise RuntimeError(why)\nif verb == "export": fail("\'export\' table is missing")')
    target("commands.export = {}", walk=["export"])
    hold_all()
    target('commands.dump.run = "export"', walk=["list --format table", "export"])
    assert run().status == 0


def test_an_entry_holds_by_its_id_whatever_its_oracle_is_called():
    tool('{}["title"]\n')
    target(show=["show"])
    hold_all()
    [path] = Path("qa/held").glob("*.toml")
    text = path.read_text()
    assert 'oracle = "crash"' in text
    path.write_text(text.replace('oracle = "crash"', 'oracle = "Crash"'))
    assert run().status == 0
