import json
import os
import re
import signal
import socket
from itertools import pairwise

import attrs
import pytest

from discover.tools import BOX, DIARY, PINS, SHELF, discovered, of, tool_in
from loopwalk.errors import InputError

SUBCOMMANDS = ["add", "index disable", "index enable", "join", "list", "load", "remove"]


@pytest.fixture(scope="module")
def shelf_tool(tmp_path_factory):
    return tool_in(tmp_path_factory.mktemp("shelf"), "shelf.py", SHELF)


@pytest.fixture(scope="module")
def shelf(shelf_tool):
    return discovered(shelf_tool)


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    folder = tmp_path_factory.mktemp("box")
    (log := folder / "log").mkdir()
    tool = tool_in(folder, "box", BOX, timeout=3, writable=[str(log)])
    return discovered(tool, f"export CALLS={log}/calls\nbox put colour red\n"), folder


def labels(discovery):
    return sorted({" ".join(found.subcommand) for found in discovery.found})


def test_every_subcommand_of_a_click_tool_is_found_with_no_commands(shelf):
    assert labels(shelf) == SUBCOMMANDS
    assert (shelf.left_out, shelf.untried) == ((), ())
    assert all(found.call.ok and not found.idle and not found.given for found in shelf.found)


def test_a_read_is_found_where_it_shows_a_write(shelf):
    listing = of(shelf, "list")[0]
    assert listing.aliases == ("ls",)
    titles = json.loads(listing.call.before.text("shelf.json"))["books"].values()
    assert listing.call.stdout.splitlines() == list(titles)


def test_random_ids_come_from_the_answers_on_the_path(shelf):
    [join] = of(shelf, "join")
    assert join.names == {1: "first_id", 2: "second_id"}
    assert set(join.call.argv[1:]) == {call.stdout.split()[1] for call in join.path}


def test_a_subcommand_goes_on_from_the_state_that_another_makes(shelf):
    assert of(shelf, "index disable")[0].path[-1].argv == ("index", "enable")


def test_an_input_file_is_written_on_the_path(shelf):
    [load] = of(shelf, "load")
    assert load.path[-1].step.write == load.call.argv[1]


def test_json_and_dry_run_forms_are_found_apart_and_other_options_on_the_call(shelf):
    add, rehearsal = of(shelf, "add")
    assert (add.dry_run, rehearsal.dry_run, rehearsal.call.changes) == (False, True, [])
    assert (rehearsal.call.argv[1], rehearsal.names) == ("--rehearse", {2: "title"})
    assert [(option.words, option.choices) for option in add.options] == [
        (("--pages", "2"), ()),
        (("--cover", "soft"), ("soft", "hard")),
    ]
    for option in add.options:
        assert option.call.before is add.call.before
        assert option.call.argv[option.at : option.at + 2] == option.words
    as_json = of(shelf, "list")[1]
    assert as_json.call.argv == ("list", "--format", "json")
    assert as_json.call.data


def test_paths_and_the_walk_are_unbroken(shelf):
    for line in (shelf.walk, *((*found.path, found.call) for found in shelf.found)):
        assert not line[0].before.files
        assert all(first.after is second.before for first, second in pairwise(line))
    assert all(call.ok for call in shelf.walk if call.runs_tool)
    assert {call.argv[0] for call in shelf.walk if call.runs_tool} >= {"add", "index", "join", "list", "load"}


def test_neither_jobs_nor_random_ids_change_the_result(shelf_tool, shelf):
    def spelt(discovery):
        lines = [discovery.walk, *((*f.path, f.call, *(o.call for o in f.options)) for f in discovery.found)]
        return [[re.sub("[0-9a-f]{8}", "ID", " ".join(call.argv)) for call in line] for line in lines]

    assert spelt(discovered(shelf_tool, jobs=1)) == spelt(shelf)


def test_a_budget_is_spent_on_breadth_and_what_is_left_is_listed(shelf_tool):
    stopped = discovered(shelf_tool, jobs=1, calls=18)
    assert {"add", "index enable"} <= set(labels(stopped))
    assert "join" in stopped.untried
    assert not stopped.left_out
    assert set(SUBCOMMANDS) <= {*labels(stopped), *stopped.untried}
    assert not any(found.options for found in stopped.found)


def test_a_budget_that_ends_before_the_help_blames_no_subcommand(shelf_tool):
    stopped = discovered(shelf_tool, calls=0)
    assert (stopped.found, stopped.left_out, stopped.untried) == ((), (), ("the tool's help",))


def test_ctrl_c_keeps_what_was_found(shelf_tool):
    def interrupt(text):
        if text.startswith("Trying the options"):
            os.kill(os.getpid(), signal.SIGINT)

    stopped = discovered(shelf_tool, say=interrupt)
    assert labels(stopped) == SUBCOMMANDS
    assert "options of add" in stopped.untried


def test_refusals_lead_to_a_repository_and_a_date(tmp_path):
    diary = discovered(tool_in(tmp_path, "diary.py", DIARY))
    [write] = of(diary, "write")
    assert write.path[0].step.exec[:2] == ("git", "init")
    assert (write.aliases, write.choices) == (("w",), {4: ("good", "bad")})
    assert write.names == {2: "place", 3: "when", 4: "mood"}
    assert write.call.argv[3] in of(diary, "show")[0].call.stdout


def test_the_users_calls_variables_and_leading_options_are_kept(tmp_path):
    commands = "export WEATHER=fair\ngit init -q\ndiary --book mine.txt w 2030-01-02 bad --place Oslo\n"
    diary = discovered(tool_in(tmp_path, "diary.py", DIARY), commands)
    [write], [show], [weather] = (of(diary, name) for name in ("write", "show", "weather"))
    assert write.given
    assert write.call is diary.walk[1]
    assert write.names == {1: "book", 3: "when", 4: "mood", 6: "place"}
    assert (show.call.argv, show.names[3]) == (("--book", "mine.txt", "show", "bad"), "mood")
    assert weather.call.stdout == "fair\n"


def test_arguments_that_the_help_lacks_are_learnt_from_refusals(box):
    [get] = of(box[0], "get")
    assert (get.call.argv, get.call.stdout) == (("get", "colour"), "red\n")


def test_what_is_left_out_says_why(box):
    discovery, folder = box
    assert dict(discovery.left_out) == {
        "stub": "no call worked",
        "push": "it wants a network",
        "mirror": "it wants a network",
        "serve": "it serves or watches",
        "with": "it runs a program that it is given",
        "amend": "it wants an editor",
        "wipe": "it wants a terminal",
        "wait": "it did not end in time",
        "beside": f"containment blocked a write to {folder}/box.copy, outside the workspace",
    }
    assert not (folder / "box.copy").exists()


def test_what_its_help_rules_out_is_never_called(box):
    called = (box[1] / "log" / "calls").read_text().split()
    assert not {"push", "mirror", "serve"} & set(called)
    assert "wait" in called


def test_a_blocked_connection_leaves_a_subcommand_out(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = (
            "import argparse, socket\n"
            "parser = argparse.ArgumentParser()\n"
            "parser.add_subparsers().add_parser('refresh')\n"
            "parser.parse_args()\n"
            f"socket.create_connection({server.getsockname()}, 2)\n"
        )
        assert discovered(tool_in(tmp_path, "feed.py", source)).left_out == (
            ("refresh", "it wants a network"),
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_commands_that_are_flags_and_refusals_that_exit_0(tmp_path):
    pins = discovered(tool_in(tmp_path, "pins", PINS))
    assert labels(pins) == ["", "--drop", "--pin"]
    [drop] = of(pins, "--drop")
    assert drop.call.changes
    assert drop.aliases == ("-d",)
    assert of(pins, "")[0].call.stdout


def test_refusals_lead_to_a_folder_and_to_standard_input(tmp_path):
    source = """#!/bin/sh
case "$1" in
--help) printf 'Commands:\\n  visit <place>  Note a visit\\n  feed           Take a line\\n' ;;
visit) [ -d "$2" ] || { echo "not a directory: $2" >&2; exit 1; }; echo "$2" >> visits ;;
feed) read -r line || { echo "nothing on stdin" >&2; exit 1; }; echo "$line" > lines ;;
esac
"""
    discovery = discovered(tool_in(tmp_path, "trip", source))
    [visit], [feed] = of(discovery, "visit"), of(discovery, "feed")
    assert visit.path[-1].step.mkdir == visit.call.argv[1]
    assert feed.call.after.text("lines") == feed.call.step.stdin


def test_a_tool_with_no_help_is_said_to_have_none(tmp_path):
    discovery = discovered(tool_in(tmp_path, "mute", "#!/bin/sh\nexit 1\n"))
    assert discovery.left_out == (("mute", "--help, help and -h give no usage text"),)


def test_nothing_is_called_without_containment(tmp_path):
    tool = tool_in(tmp_path, "touchy", '#!/bin/sh\ntouch "$0.called"\n')
    with pytest.raises(InputError, match="must be contained"):
        discovered(attrs.evolve(tool, containment={}))
    assert not (tmp_path / "touchy.called").exists()
