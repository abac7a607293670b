"""Reads that show a value or an item in their own way, which is no defect."""

import re

import pytest

from onboarding.driving import init, python

COMMANDS = """
add "Buy milk" 2031-05-14
add "Sow peas" 2031-06-02 urgent
recent
show 1
close 1
close 2
remark "Dry day"
remarks
tag "Back yard"
tags
"""
DIARY = """
import datetime, json, os, sys
data = json.load(open("d.json")) if os.path.exists("d.json") else {"jobs": [], "remarks": [], "tags": []}
jobs = {str(number): job for number, job in enumerate(data["jobs"], 1)}
match sys.argv[1:]:
    case ["add", text, day] | ["add", text, day, "urgent"] if day[:1].isdigit():
        data["jobs"].append({"Text": text, "Due": day, "Status": "open"})
        print("Added", len(data["jobs"]))
    case ["show", number] if number in jobs:
        sys.exit(print(*(f"{key}: {value}" for key, value in jobs[number].items()), sep="\\n"))
    case ["close", number] if number in jobs:
        jobs[number]["Status"] = "closed"
    case ["recent"]:
        sys.exit(print(json.dumps([job["Text"] for job in data["jobs"][:5]])))
    case ["remark", text]:
        data["remarks"].append(text)
    case ["remarks"]:
        sys.exit(print(*(f"- {text[:20]}" for text in data["remarks"]), sep="\\n"))
    case ["tag", text]:
        data["tags"].append(" ".join(text.split()))
    case ["tags"]:
        sys.exit(print(json.dumps([{"tag": tag} for tag in data["tags"]])))
    case _:
        sys.exit("cannot do that")
json.dump(data, open("d.json", "w"))
"""


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("diary")).joinpath("diary.py").write_text(DIARY)
    return init(folder, COMMANDS, "--", *python("diary.py"))


def test_a_read_of_the_first_few_items_is_no_read_back(diary):
    assert {claim["read"] for claim in diary.commands["add"]["reads_back"]} == {"show"}


def test_where_it_is_the_only_read_the_claim_is_a_guess(tmp_path):
    (tmp_path / "jot.sh").write_text('case $1 in add) echo "$2" >> db ;; next) head -n 5 db ;; esac')
    [claim] = init(tmp_path, "add dentist\nnext", "sh", "jot.sh").commands["add"]["reads_back"]
    assert "only some items" in claim["guessed"]["read"]


def test_a_date_and_a_status_are_found_in_prose(diary):
    assert "{date}" in [claim["value"] for claim in diary.commands["add"]["reads_back"]]
    assert diary.commands["close"]["ensures"][0]["value"] == "Status: closed"


def test_the_width_of_a_column_is_measured_and_excludes_no_character(diary):
    pattern = diary.target["types"]["text"]["pattern"]
    assert re.fullmatch(pattern, '"é" (b)'.ljust(20, "x")) and not re.fullmatch(pattern, "x" * 21)


def test_a_habit_of_collapsing_spaces_is_learnt_and_told(diary):
    assert diary.commands["tag"]["reads_back"][0]["normalize"] == "trim | squeeze"
    assert "gives what `tag` wrote with its spaces collapsed" in diary.printed


SETTINGS = """
case $1 in
set) mkdir -p keys; echo "$3" > "keys/$2" ;;
get) cat "keys/$2" 2>/dev/null || echo null ;;
unset) rm "keys/$2" ;;
esac
"""


def test_a_removed_name_must_read_like_one_that_was_never_stored(tmp_path):
    (tmp_path / "settings.sh").write_text(SETTINGS)
    commands = "set colour green\nset size large\nget colour\nunset size"
    [claim] = init(tmp_path, commands, "sh", "settings.sh").commands["unset"]["ensures"]
    assert (claim["read"], claim["value"]) == ("get", "null")


DRAWERS = """
case $1 in
make) mkdir -p all; echo x > "all/$2"; echo "$2" > newest ;;
open) test -f "all/$2" && echo "$2" > opened ;;
list) ls all ;;
which) test -f opened || exit 0; echo "$(cat opened)$(cmp -s opened newest && echo ' (newest)')" ;;
esac
"""


def test_prose_may_put_a_remark_beside_the_name_of_an_item(tmp_path):
    (tmp_path / "drawers.sh").write_text(DRAWERS)
    learnt = init(tmp_path, "make socks\nmake shirts\nlist\nopen socks\nwhich", "sh", "drawers.sh")
    [claim] = learnt.commands["open"]["reads_back"]
    assert (claim["read"], claim.get("test")) == ("which", "contains")


@pytest.mark.parametrize(("read", "run"), [("list", "list"), ("garden", "{name}")])
def test_a_first_word_is_a_value_only_if_another_name_works_in_its_place(tmp_path, read, run):
    script = 'case $1 in add) echo "$3" > "$2.txt" ;; list) cat *.txt ;; *) cat "$1.txt" ;; esac'
    (tmp_path / "pad.sh").write_text(script)
    learnt = init(tmp_path, f'add garden "Make a list"\n{read}', "sh", "pad.sh")
    assert [command["run"] for command in learnt.commands.values() if command["effect"] == "read"] == [run]
