"""What needs no declaration, and how findings are grouped and ordered."""

import pytest

from loopwalk.model.finding import HARMS
from planted import walk_script as walk

CRASH = """printf "TypeError: $1 is not a function\n    at $1 (/x/$1.js:1:1)\n" >&2; exit 1"""


@pytest.mark.parametrize(
    ("flag", "value", "is_false"),
    [("updated", "kale", False), ("updated", "leek", True), ("removed", "kale", True)],
)
def test_a_field_that_claims_a_change_is_judged_with_no_declaration(tmp_path, flag, value, is_false):
    run = walk(
        tmp_path, f"echo '{{\"{flag}\": true}}'", "", {"write": "crop", "text": "kale"}, f"set {value}"
    )
    assert [found.title for found in run.failed] == ["`set` reports a change, but makes none"] * is_false


@pytest.mark.parametrize(
    ("pattern", "groups", "harms"), [("0?", 1, {"crash"}), ("0?|9", 2, {"crash", "minor"})]
)
def test_crashes_on_a_padded_id_are_one_group_unless_any_unknown_id_does_it(tmp_path, pattern, groups, harms):
    declarations = "".join(f'commands.{name}.run = "{name} {{id}}"\n' for name in ("show", "tick"))
    declarations += 'types.id = { kind = "id", absent = "9" }'
    run = walk(
        tmp_path,
        f"case $2 in {pattern}) {CRASH};; esac",
        declarations,
        "show 1",
        "tick 1",
        perturb=["values"],
    )
    assert len([group for group in run.groups if group.example.fails]) == groups
    assert [found.harm for found in run.findings] == sorted(
        (found.harm for found in run.findings), key=HARMS.index
    )
    assert {found.harm for found in run.failed} == harms


def crash_groups(run):
    return len({found.group for found in run.findings if found.oracle == "crash"})


def test_racing_calls_that_die_of_one_file_error_are_one_group(tmp_path):
    script = CRASH.replace("is not a function", "ENOENT")
    assert crash_groups(walk(tmp_path, script, "", {"parallel": [["sow"], ["reap"]]})) == 1


@pytest.mark.parametrize(
    ("other", "fails"), [("tr -d '\\r' <A.md | grep -c 'a$'", True), ("grep -c 'a$' A.md", False)]
)
def test_with_no_kind_of_file_another_read_tells_what_is_promised(tmp_path, other, fails):
    script = f"case $1 in count) grep -c 'a$' A.md;; *) {other};; esac; true"
    declarations = 'commands.count.effect = "read"\ncommands.other.effect = "read"'
    run = walk(
        tmp_path, script, declarations, {"write": "A.md", "text": "# a\nb\n"}, "count", perturb=["twins"]
    )
    assert [found.fails for found in run.findings if "CRLF" in found.title] == [fails]


@pytest.mark.parametrize(("path", "groups"), [("$2", 1), ("own.db", 2)])
def test_errors_of_the_file_system_on_a_given_path_are_one_group(tmp_path, path, groups):
    trace = f"""Traceback (most recent call last):
  File "/x/$1.py", line 1, in $1
    open_for_$1()
OSError: [Errno 2] No such file: '{path}'"""
    script = f"cat >&2 <<END\n{trace}\nEND\nexit 1"
    assert crash_groups(walk(tmp_path, script, "", "sow a", "reap .")) == groups


@pytest.mark.parametrize(("prompt", "groups"), [("Pick from 1 to $2, or quit", 1), ("Now $1 again", 2)])
def test_commands_that_repeat_one_prompt_without_end_are_one_group(tmp_path, prompt, groups):
    run = walk(tmp_path, f'yes "{prompt}"', "", "sow 2", "reap 3")
    assert len({found.group for found in run.failed}) == groups
