"""What fails a comparison, and what is no difference."""

import json
from pathlib import Path

import pytest

import planted
from triage.front import latest_run, loopwalk
from triage.tiny import NOTES_TARGET, hold_all, notes, run, target, tool

RACY = """
import fcntl, time
if {locked}: fcntl.flock(os.open(".", os.O_RDONLY), fcntl.LOCK_EX)
old = open("a").read()
if not {locked}: time.sleep(0.1)  # so that both calls read before either writes, on a busy machine too
open("a", "w").write(old + rest[0] + "\\n")
"""
ADD = 'commands.add = { run = "add {text}", effect = "write" }\n'
START = {"write": "a", "text": "start\n"}


def compared(*words):
    ended = loopwalk("compare", "qa", "qa", "--old-engine", "old/build.py", "--json", "-", *words)
    return ended.status, json.loads(ended.out)["comparison"]


def titles(groups):
    return [group["title"] for group in groups]


def test_a_crash_elsewhere_in_the_old_build_excuses_no_new_one():
    source = 'print(int("many") if verb == "log" else {})'
    tool(source.format("1"), "old/build.py")
    tool(source.format('int("auto")'))
    target(walk=["log", "stats"])
    status, found = compared()
    assert (status, titles(found["new"]), found["fixed"]) == (1, ["`stats` crashes with ValueError"], [])
    assert titles(found["unchanged"]) == ["`log` crashes with ValueError"]


def test_a_step_that_worked_and_now_crashes_fails_even_if_that_crash_is_held():
    source = "bad = {}\nprint(1 // (rest[0] not in bad))"
    tool(source.format('"a"'), "old/build.py")
    tool(source.format('"a"'))
    target(walk=["get a", "get b"])
    hold_all()
    tool(source.format('"ab"'))
    assert compared()[0] == 1
    assert [finding.argv for finding in latest_run().failed] == [("get", "b")]


def test_paths_and_line_numbers_are_no_change():
    source = (
        'print(json.dumps(sys.argv[0])) if verb == "where" else sys.exit(sys.argv[0]) if rest else {}["a"]'
    )
    tool(f"\n\n\n{source}", "old/build.py")
    tool(source)
    target(walk=["where", "crash", {"run": ["usage", "x"], "outcome": "error"}])
    status, found = compared()
    assert (status, found["new"], found["fixed"], found["changes"]) == (0, [], [], {})


def test_identical_builds_with_random_ids_do_not_differ_even_with_no_mask():
    notes()
    Path("old").mkdir()
    Path("old/build.py").write_text(Path("tool.py").read_text())
    add = {"run": ["add", "kale"], "capture": {"id": "stdout | match 'Added (\\w+)'"}}
    target(
        NOTES_TARGET.replace("masks.id", "# masks.id"), walk=[add, "list", {"run": ["edit", "{{ id }}", "a"]}]
    )
    status, found = compared("--only", "kills", "--only", "mixed-values")
    assert (status, found["new"], found["fixed"], found["changes"]) == (0, [], [], {})
    assert len(found["unchanged"]) > 2


def test_a_refusal_is_not_listed_as_fixed():
    notes()
    Path("old").mkdir()
    Path("tool.py").rename("old/build.py")
    notes(first='if verb == "edit": sys.exit("gone")\n')
    add = {"run": ["add", "kale"], "capture": {"id": "stdout | match 'Added (\\w+)'"}}
    target(NOTES_TARGET, walk=[add, {"run": ["edit", "{{ id }}", "a"], "outcome": "any"}])
    _, found = compared()
    assert (found["fixed"], len(found["unchecked"])) == ([], 1)


@pytest.mark.parametrize(
    ("old", "walk", "status"),
    [
        ("import a_lost_dependency", ["log", "stats"], 3),
        ("import a_lost_dependency", ["log"], 3),
        ("import sys; print(1 // (sys.argv[1] != 'log'))", ["log", "stats"], 0),
    ],
)
def test_an_old_build_that_cannot_start_is_no_pass_but_one_mended_command_is(old, walk, status):
    tool(old, "old/build.py")
    tool("print(1)")
    target(walk=walk)
    ended = loopwalk("compare", "qa", "qa", "--old-engine", "old/build.py")
    assert (ended.status, "every call of the old release crashed" in ended.out) == (status, status == 3)


def test_two_builds_that_never_work_are_no_pass():
    for path in ("old/build.py", "tool.py"):
        tool("import missing", path)
    target(walk=["add"])
    assert compared()[0] == 3


@pytest.mark.parametrize(
    ("old_locks", "sort", "status"),
    [
        pytest.param(True, "new", 1, id="only the old build locks"),
        pytest.param(False, "fixed", 0, id="only the new build locks"),
    ],
)
def test_a_race_that_only_one_build_has_is_told(old_locks, sort, status):
    tool(RACY.format(locked=old_locks), "old/build.py")
    tool(RACY.format(locked=not old_locks))
    target(ADD, walk=[START, {"parallel": [["add", "kale"], ["add", "leek"]]}])
    ended, found = compared()
    assert (ended, [group["oracle"] for group in found[sort]]) == (status, ["lost-update"])


def test_a_race_that_never_shows_again_fails_nothing(tmp_path):
    flag = str(tmp_path / "flag")
    safe = RACY.format(locked=True)
    tool(safe, "old/build.py")
    tool(
        f'if rest == ["leek"] and not os.path.exists({flag!r}): sys.exit(open({flag!r}, "w").close())\n{safe}'
    )
    target(ADD, walk=[START, {"parallel": [["add", "kale"], ["add", "leek"]]}])
    assert run().status == 0
    assert [(finding.oracle, finding.shown) for finding in latest_run().smells] == [("lost-update", 0)]
    Path(flag).unlink()
    status, found = compared()
    assert (status, found["new"], [group["oracle"] for group in found["unchecked"]]) == (
        0,
        [],
        ["lost-update"],
    )


def test_a_crash_of_the_old_read_back_does_not_excuse_one_of_the_step_itself():
    source = "import signal\nif verb in {}: os.kill(os.getpid(), signal.SIGSEGV)"
    tool(source.format(["get"]), "old/build.py")
    tool(source.format(["get", "set"]))
    target(
        'commands.get.effect = "read"\ncommands.set.reads_back = [{ read = "get", value = "1" }]',
        walk=["set"],
    )
    assert compared()[0] == 1


def test_a_command_that_the_old_build_lacks_is_not_a_list_of_fixed_bugs(tmp_path):
    declared = """commands.view = { effect = "read", output = "text" }
[commands.add]
run = "add {text}"
effect = "write"
reads_back = [{ read = "view", value = "{text}", normalize = "trim" }]"""
    script = 'case $1 in add) echo "$2" > note ;; view) cat note ;; *) exit 2 ;; esac'
    planted.walk_script(tmp_path, script, declared, "add kale", "view")
    (tmp_path / "old.sh").write_text(script.replace("view)", "other)"))
    ended = loopwalk("compare", tmp_path, tmp_path, "--old-engine", tmp_path / "old.sh")
    assert ended.status == 0 and "Changed: `view`" in ended.out and "Fixed" not in ended.out, ended


def test_steps_that_need_a_write_which_the_old_build_lacks_are_not_fixed(tmp_path):
    declared = 'commands.view = { effect = "read", output = "text" }\ncommands.add.effect = "write"'
    script = "case $1 in add) echo kale > note ;; view) cat note ;; *) exit 2 ;; esac"
    planted.walk_script(tmp_path, script, declared, {"run": ["add"]}, {"run": ["view"]})
    (tmp_path / "old.sh").write_text(script.replace("add)", "other)"))
    ended = loopwalk("compare", tmp_path, tmp_path, "--old-engine", tmp_path / "old.sh")
    assert ended.status == 0 and "Changed: `add`" in ended.out and "Fixed" not in ended.out, ended
    assert "Could not tell (1)" in ended.out and "`add` was refused" not in ended.out, ended


def test_a_new_read_or_a_command_of_neither_build_hides_no_fix(tmp_path):
    declared = 'commands.view.effect = "read"\ncommands.count.effect = "read"'
    script = 'case $1 in count) echo 0 ;; view) echo 1 ;; *) echo "no such command" >&2; exit 2 ;; esac'
    steps = {"run": ["count"]}, {"run": ["nonsense"], "outcome": "error"}, {"run": ["view"]}
    planted.walk_script(tmp_path, script, declared, *steps)
    (tmp_path / "old.sh").write_text(
        script.replace("count)", "other)").replace("echo 1", "echo no >&2; exit 1")
    )
    ended = loopwalk("compare", tmp_path, tmp_path, "--old-engine", tmp_path / "old.sh")
    assert "Fixed (1)" in ended.out and "`view` was refused" in ended.out, ended
