"""Each style of help, printed by a real program and read back as a surface."""

import shlex

import pytest

from discover.tools import tool_in
from loopwalk.init.discover.calls import Caller
from loopwalk.init.discover.help_text import read_page
from loopwalk.init.discover.reading import read_surface
from loopwalk.init.discover.states import is_usable
from loopwalk.init.discover.surface import positionals

# Every style describes one tool: `add NAME [TAGS...]` with `--size VALUE` and `--loud`, and `shelf clear`.
STYLES = {
    "cobra": {
        "--help": """\
Keeps jars

Usage:
  jar [command]

Available Commands:
  add         Add a jar
  help        Help about any command
  shelf       Manage shelves

Flags:
  -h, --help   help for jar
""",
        "add --help": """\
Add a jar

Usage:
  jar add name [tags]... [flags]

Aliases:
  add, a

Flags:
      --loud          say more
  -s, --size string   its size (small|big)
""",
        "shelf --help": """\
Usage:
  jar shelf [command]

Available Commands:
  clear       Clear it
""",
    },
    "clap": {
        "--help": """\
Usage: jar <COMMAND>

Commands:
  add    Add a jar [aliases: a]
  shelf  Manage shelves
""",
        "add --help": """\
Usage: jar add [OPTIONS] <NAME> [TAGS]...

Arguments:
  <NAME>  Its name

Options:
  -s, --size <SIZE>
          Its size

          [possible values: small, big]

      --loud
          Say more
""",
        "shelf --help": """\
Usage: jar shelf <COMMAND>

Commands:
  clear  Clear it
""",
    },
    "commander": {
        "--help": """\
Usage: jar [options] [command]

Commands:
  add|a [options] <name> [tags...]  Add a jar, with a
                                    long summary
  shelf                             Manage shelves
""",
        "add --help": """\
Usage: jar add|a [options] <name> [tags...]

Options:
  -s, --size <size>  its size (choices: "small", "big")
  --loud             say more
""",
        "shelf --help": """\
Usage: jar shelf [options] [command]

Commands:
  clear   Clear it
""",
    },
    "yargs": {
        "--help": """\
jar <command>

Commands:
  jar add <name> [tags..]  Add a jar    [aliases: a]
  jar shelf                Manage shelves
""",
        "add --help": """\
jar add <name> [tags..]

Add a jar

Options:
  -s, --size  its size   [string] [choices: "small", "big"]
      --loud  say more   [boolean]
""",
        "shelf --help": """\
jar shelf

Commands:
  jar shelf clear  Clear it
""",
    },
    "docopt": {
        "--help": """\
Jars.

Usage:
  jar add <name> [<tags>...] [--size=<size>] [--loud]
  jar shelf clear
  jar (-h | --help)

Options:
  --size=<size>  One of small, big.
  --loud         Say more.
""",
    },
    "argparse": {
        "--help": """\
usage: jar [-h] {add,a,shelf} ...

positional arguments:
  {add,a,shelf}
    add (a)      Add a jar
    shelf        Manage shelves
""",
        "add --help": """\
usage: jar add [-h] [--size {small,big}] [--loud]
               name [tags ...]

options:
  --size {small,big}
  --loud
""",
        "shelf --help": """\
usage: jar shelf [-h] {clear} ...

positional arguments:
  {clear}
    clear  Clear it
""",
    },
    "manual": {
        "help": """\
Synopsis: jar subcommand [args]\r
\r
\x1b[1mAvailable commands:\x1b[0m\r
\r
* add (a)\r
* shelf\r
""",
        "help add": """\
jar add <name> [<tags>...]

Options
-------

--size=<small|big>:
-s <size>:
  Its size.
--loud:
  Say more.
""",
        "help shelf": """\
Synopsis:
  shelf clear [<NUMBER>]
""",
    },
}


@pytest.mark.parametrize("style", STYLES)
def test_a_style_gives_subcommands_aliases_arguments_and_options(style, tmp_path):
    cases = (
        f"{shlex.quote(words)}) printf %s {shlex.quote(page)} ;;" for words, page in STYLES[style].items()
    )
    tool = tool_in(tmp_path, "jar", "\n".join(["#!/bin/sh", 'case "$*" in', *cases, "*) exit 2 ;;", "esac"]))
    with tool.bench({}).calling() as executor:
        add, *groups, clear = read_surface(Caller(executor, 1, {}, print), "jar", executor.start).subcommands
    assert (add.words, clear.words) == (("add",), ("shelf", "clear"))
    assert add.aliases == (() if style == "docopt" else ("a",))
    assert [group.words for group in groups] == ([("shelf",)] if style == "yargs" else [])
    [form] = add.forms
    assert [(p.name, p.required, p.many) for p in positionals(form)] == [
        ("name", True, False),
        ("tags", False, True),
    ]
    assert (add.option("--size").arity, add.option("--size").choices) == (1, ("small", "big"))
    assert add.option("--loud").arity == 0


def test_no_known_value_leads_to_a_host_or_out_of_the_workspace():
    outside = [
        "https://example.invalid",
        "me@example.invalid:x",
        "example.invalid:80",
        "/srv/x",
        "../x",
        "--all",
    ]
    inside = ["me@example.invalid", "/@workspace/home/.rc", "two words"]
    assert [text for text in outside + inside if is_usable(text)] == inside


def test_one_usage_line_may_list_several_subcommands():
    page = read_page("usage: jar add TEXT | edit ID TEXT | list [--json] | count", "jar", [])
    assert [each.name for each in page.listed] == ["add", "edit", "list", "count"]
