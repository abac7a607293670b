"""Standard input, redirections, folders and ids in a file of commands, and what is said when calls fail."""

import pytest

from loopwalk.errors import InputError
from loopwalk.init.refusals import reason
from onboarding.recorded import record, steps_of


@pytest.mark.parametrize(
    ("line", "stdin"),
    [
        ("echo a  b | box load", "a b\n"),
        ("echo a | load", "a\n"),
        (r"printf '%s=%d%%\n' a 1 b 2 | box load", "a=1%\nb=2%\n"),
        ("cat f f | box load", "kale\nkale\n"),
        ("box load < f", "kale\n"),
        ("<f box load", "kale\n"),
        ('box load <<< "$A z"', "x z\n"),
        ('cat <<END | box load\n$A \\$A "q" \'it\nEND', 'x $A "q" \'it\n'),
        ("box load <<'END'\n$A `b` \\$\nEND", "$A `b` \\$\n"),
        ("box load <<\\END\n$A\nEND", "$A\n"),
        ("box load <<-END && A=y\n\t$A\n\tEND", "x\n"),
        ("seq 2 |\n  box load", "1\n2\n"),
    ],
)
def test_input_becomes_the_steps_stdin(line, stdin):
    recorder = record(f"A=x\necho kale > f\n{line}")
    assert steps_of(recorder)[-1] == {"run": ["load"], "stdin": stdin}
    assert recorder.world.text("items") == stdin


def test_an_answer_goes_to_a_file_or_to_the_tool_and_to_nothing_else():
    recorder = record("box add a\nbox list > f\nbox list >> f\nbox list | box load\nbox list | head -1 > g")
    assert recorder.world.text("f") == recorder.world.text("items") == "a\na\n"
    assert steps_of(recorder)[-1] == {"run": ["list"]} and "g" not in recorder.world.entries
    assert recorder.notes == [
        "commands.txt:5: left out `| head -1 > g`, since loopwalk reads the whole answer."
    ]


def test_bytes_that_are_not_text_are_never_passed_on_damaged():
    with pytest.raises(InputError, match=r"commands\.txt:1: its answer is not UTF-8"):
        record("box dump > f", r"printf '\377'")


def test_cd_sets_the_folder_of_later_calls_and_edits():
    recorder = record(
        "mkdir -p x/y && cd x/y\necho a > ../f\nbox load < ../f\ncd ..\nbox add $PWD\n"
        "cd\necho b > g\nbox add c\ncd -\ncd ..\nbox add d"
    )
    assert steps_of(recorder)[1:] == [
        {"write": "x/f", "text": "a\n"},
        {"run": ["load"], "stdin": "a\n", "cwd": "x/y"},
        {"run": ["add", "/@workspace/project/x"], "cwd": "x"},
        {"write": "~/g", "text": "b\n"},
        {"run": ["add", "c"], "cwd": "~"},
        {"run": ["add", "d"]},
    ]
    assert recorder.world.find("**/items") == ["items", "x/items", "x/y/items"]


def test_a_subcommand_of_another_program_may_be_the_tool():
    assert steps_of(record("git init -q\ngit box add a", name="git-box")) == [
        {"exec": ["git", "init", "-q"]},
        {"run": ["add", "a"]},
    ]


def drawing(folder, answer, values):
    """A tool whose `add` announces the next of these values, as one that draws them at random would."""
    (folder / "values").write_text("\n".join(values) + "\n")
    return f"""[ $1 = add ] || exit 0
id=$(head -n 1 {folder}/values); sed -i 1d {folder}/values; echo "$id" >> ids; {answer}"""


@pytest.mark.parametrize(
    "values",
    [("fadcbe", "a1b2c3"), ("204518", "ffe0aa"), ("1234ms", "k2j3h4"), ("-x_Yz", "Q-abc"), ("to", "zq")],
)
@pytest.mark.parametrize(
    "answer",
    [
        'echo "Added to v2 list $id today"',
        'echo "$(date +%s%N) $(date +%T.%N): 1 Added $id"',
        'echo "v2: added $id" >&2',
        'echo "{\\"board_id\\": 1, \\"at\\": $(date +%s%N), \\"ref\\": \\"$id\\"}"',
    ],
)
def test_a_random_id_is_found_whatever_its_value(tmp_path, answer, values):
    recorder = record("add\nshow $ID", drawing(tmp_path, answer, values))
    assert recorder.recorded[-1].argv == ("show", values[0])


def test_a_short_id_that_is_drawn_twice_is_still_found(tmp_path):
    recorder = record("add\nshow $ID", drawing(tmp_path, 'echo "Added $id"', ["ab", "ab", "cd"]))
    assert recorder.recorded[-1].argv == ("show", "ab")


@pytest.mark.parametrize(
    "answer", ['echo "Added #7 in $id""ms at $(date +%s%N)"', 'echo "{\\"etag\\": \\"$id\\", \\"id\\": 7}"']
)
def test_a_counted_id_is_not_displaced_by_what_varies_beside_it(tmp_path, answer):
    recorder = record("add\nshow $ID", drawing(tmp_path, answer, ["12", "15"]))
    assert recorder.recorded[-1].argv == ("show", "7")


@pytest.mark.parametrize(
    "commands", ["box add a\nbox add b\nbox rm $ID2", "N=$(box add a)", "box add a", "box add a\ncd made"]
)
def test_a_tool_that_always_dies_has_its_own_error_shown_first(commands):
    with pytest.raises(InputError) as refusal:
        record(commands, "echo 'warning: old config' >&2; python3 -S -c 'import no_such_thing'")
    first = str(refusal.value).splitlines()[0]
    assert first.startswith("commands.txt:1: `box add a` failed: ") and "No module named" in first
    assert "$ID" not in str(refusal.value)


def test_an_id_that_a_failed_write_did_not_give_points_at_that_write():
    with pytest.raises(InputError, match=r"At commands\.txt:2, `box new` failed: no such command"):
        record("box add a\nbox new\nbox rm $ID")


@pytest.mark.parametrize(
    ("failing", "expected"),
    [
        ("echo 'No such item' >&2", "No such item"),
        ("echo 'No such item'", "No such item"),
        (r"printf 'warning: old\n  see the manual\nNo such item\n' >&2", "No such item"),
        (r"printf 'Usage: box rm ID\nTry box --help\n\nError: no such item\n' >&2", "Error: no such item"),
        (r"printf 'box ERR! code E1\nbox ERR! no such item\n' >&2", "box ERR! no such item"),
        ("""echo '{"error": {"message": "No such item"}}'""", "No such item"),
        (r"printf '╭─ Error ─╮\n│ No such │\n│ item │\n╰───╯\n' >&2", "Error No such item"),
        (":", ""),
    ],
)
def test_the_reason_for_a_refusal_is_not_a_notice(capsys, failing, expected):
    script = f'echo "Error reporting is on (process $$)" >&2; [ $1 = ok ] && exit; {failing}; exit 1'
    calls = record("ok\nbad", script).recorded
    assert reason(calls[1], calls) == expected
    assert f"(exit 1{expected and ': '}{expected})" in capsys.readouterr().err


@pytest.mark.parametrize(("line", "hints"), [("box ask", 1), ("echo n | box ask", 0), ("box refuse", 0)])
def test_an_unanswered_question_gets_a_hint(capsys, line, hints):
    script = '[ $1 = ok ] && exit; [ $1 = ask ] && printf "Delete all? [y/N] " && read answer; exit 1'
    record(f"box ok\n{line}", script)
    assert capsys.readouterr().err.count("echo y | box ask") == hints
