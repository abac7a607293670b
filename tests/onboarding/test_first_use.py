"""A tool with no `init`, whose arguments are times and whose ids are positions."""

import pytest

from onboarding.driving import HERE, init, python

DIARY = ("sh", str(HERE / "diary.sh"))
BOOKINGS = """
book 2024-03-01T09:00 2024-03-01T10:00 attic
book 2024-03-01T11:00 2024-03-01T12:00 cellar
book 2024-03-02T09:00 2024-03-02T09:30 porch
export
"""


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    return init(tmp_path_factory.mktemp("diary"), f"{BOOKINGS}get entries.count\nrooms\ndelete 3\n", *DIARY)


def test_a_read_in_prose_makes_the_store_so_that_the_others_stay_reads(diary):
    assert diary.target["setup"] == [{"run": ["rooms"]}]
    assert diary.steps[0]["run"][0] == "book"
    assert diary.commands["export"] == {"run": "export", "effect": "read", "output": "json"}
    assert diary.commands["rooms"]["effect"] == "tidy" and "generate" not in diary.commands["rooms"]
    assert "`rooms` is in the set-up" in diary.printed and "yet changed files" not in diary.printed
    assert not diary.violations()


def test_a_lone_read_that_loses_its_format_to_the_set_up_is_told(tmp_path):
    made = init(tmp_path, BOOKINGS, *DIARY)
    assert "As a first call, `export` does not answer in JSON" in made.printed
    assert not made.violations()


def test_a_tool_whose_reads_make_nothing_gets_no_set_up(notes):
    assert "setup" not in notes.target


def test_random_ids_survive_the_walk_with_a_set_up(tmp_path):
    (tmp_path / "box.sh").write_text(
        "[ -e ids ] || : > ids\n"
        "case $1 in\n"
        """add) id="7$(od -An -N5 -tx1 /dev/urandom | tr -d ' ')c"; echo $id >> ids; echo "Added $id" ;;\n"""
        "list) cat ids ;;\n"
        'show) grep -x "$2" ids ;;\n'
        "esac"
    )
    made = init(tmp_path, "add\nadd\nshow $ID1\nlist\n", "sh", "box.sh")
    assert made.target["setup"] == [{"run": ["list"]}]
    assert made.steps[2] == {"run": ["show", "{{ id1 }}"]}
    assert not made.violations()


def test_times_are_slots_and_a_start_is_kept_apart_from_an_end(diary):
    assert diary.commands["book"]["run"] == "book {time} {time_2} {room}"
    assert diary.target["types"]["time_2"] == {
        "kind": "time",
        "examples": ["2024-03-01T10:00", "2024-03-01T12:00", "2024-03-02T09:30"],
    }


def test_removing_the_highest_position_does_not_show_that_ids_are_kept(diary):
    assert diary.target["types"]["id"]["ids"] == {"read": "export", "select": "$[*].id"}
    assert "ensures" not in diary.commands["delete"]


def test_one_word_from_a_write_is_prose(diary):
    assert diary.commands["delete"]["output"] == "text"


def test_a_quantity_is_named_for_what_is_read(diary):
    assert list(diary.target["quantities"]) == ["count"]


def test_a_count_is_no_listing_of_ids(tmp_path):
    made = init(tmp_path, BOOKINGS.replace("export", "rooms\nget entries.count\ndelete 3"), *DIARY)
    assert "ids" not in made.target["types"]["id"]


def test_export_is_the_tools_own_unless_it_names_variables(tmp_path):
    made = init(tmp_path, "B=2\nexport A=1 B\nbook 9:00 9:30 attic\nexport\nexport --all\n", *DIARY)
    assert made.target["env"] == {"A": "1", "B": "2"}
    assert [step["run"] for step in made.steps[1:]] == [["export"], ["export", "--all"]]


@pytest.mark.parametrize(
    ("store", "excused"),
    [
        pytest.param(
            "import sqlite3; sqlite3.connect('db').execute(f'create table {word} (a)')", False, id="SQLite"
        ),
        pytest.param("open('db', 'a').write(word + chr(0))", True, id="another binary file"),
    ],
)
def test_a_refusal_may_change_only_bytes_that_cannot_be_compared(tmp_path, store, excused):
    (tmp_path / "tool.py").write_text(f"import sys\nword = sys.argv[2]\n{store}\nsys.exit(word == 'weeds')")
    made = init(
        tmp_path, "tool add beans\ntool add peas\ntool add weeds\n", "--", *python(tmp_path / "tool.py")
    )
    assert ("partial" in made.commands["add"]) is excused
