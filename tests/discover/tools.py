"""Small real tools, one for each way in which a tool can describe itself, and how the tests run discovery."""

import sys

import attrs

from loopwalk.execute.budget import BudgetTracker, Limits
from loopwalk.init.discover import discover
from loopwalk.init.prompt import play
from loopwalk.init.recording import Recorder
from loopwalk.init.script import parse
from loopwalk.init.tool import Tool

SHELF = '''
import json, os, secrets
import click

def load():
    return json.load(open("shelf.json")) if os.path.exists("shelf.json") else {"books": {}, "index": False}

def save(data):
    json.dump(data, open("shelf.json", "w"))

def known(data, *ids):
    for id in ids:
        if id not in data["books"]:
            raise click.ClickException(f"no such book: {id}")

@click.group()
def cli():
    pass

@cli.command()
@click.argument("title")
@click.option("--pages", type=int)
@click.option("--cover", type=click.Choice(["soft", "hard"]))
@click.option("--lookup", is_flag=True, help="Download its details.")
@click.option("--broken", is_flag=True)
@click.option("--rehearse", is_flag=True, help="Say what it would do, without changing the shelf.")
def add(title, pages, cover, lookup, broken, rehearse):
    """Add a book."""
    if broken:
        raise click.ClickException("never")
    data, id = load(), secrets.token_hex(4)
    data["books"][id] = title
    rehearse or save(data)
    click.echo(f"Added {id}")

@cli.command("list")
@click.option("--format", type=click.Choice(["text", "json"]), default="text")
def list_(format):
    titles = list(load()["books"].values())
    click.echo(json.dumps(titles) if format == "json" else "\\n".join(titles) or "Empty.")

cli.add_command(list_, "ls")

@cli.command()
@click.argument("book_id")
def remove(book_id):
    known(data := load(), book_id)
    del data["books"][book_id]
    save(data)

@cli.command()
@click.argument("first_id")
@click.argument("second_id")
def join(first_id, second_id):
    known(data := load(), first_id, second_id)
    data["books"][first_id] += " " + data["books"].pop(second_id)
    save(data)

@cli.group()
def index():
    pass

@index.command()
def disable():
    if not (data := load())["index"]:
        raise click.ClickException("there is no index")
    save(data | {"index": False})

@index.command()
def enable():
    save(load() | {"index": True})

@cli.command("load")
@click.argument("source", type=click.File())
def load_(source):
    data = load()
    data["books"] |= {secrets.token_hex(4): row["name"] for row in json.load(source)}
    save(data)

cli()
'''

DIARY = """
import argparse, datetime, os, sys

parser = argparse.ArgumentParser()
parser.add_argument("--book", default="diary.txt")
commands = parser.add_subparsers(dest="command")
write = commands.add_parser("write", aliases=["w"], help="Write an entry")
write.add_argument("when")
write.add_argument("mood", choices=["good", "bad"])
write.add_argument("--place", required=True)
commands.add_parser("show").add_argument("mood")
commands.add_parser("weather")
args = parser.parse_args()
if not os.path.isdir(".git"):
    sys.exit("fatal: not a git repository")
if args.command in ("write", "w"):
    try:
        datetime.date.fromisoformat(args.when)
    except ValueError:
        sys.exit(f"{args.when} is no date")
    print(args.when, args.mood, args.place, file=open(args.book, "a"))
elif args.command == "show":
    print(*[line for line in open(args.book) if args.mood in line], end="")
else:
    print(os.environ.get("WEATHER", "unset"))
"""

# The first line notes every call in a file that the test may read.
BOX = """#!/bin/sh
[ -z "$CALLS" ] || echo "$*" >> "$CALLS"
case "$1 $2" in
"--help "*) cat <<END
Usage: box <command>

Commands:
  put <key> <value>   Store a value
  get                 Print a value
  stub                Tidy up
  push                Share the box
  mirror              Copy the box to a remote
  serve               Answer requests
  with <command>      Use the values
  amend               Change the values
  wipe                Forget everything
  wait                Take a moment
  beside              Make a copy
END
;;
*" --help") echo "box: no help" >&2; exit 1 ;;
help\\ *|*" -h") exit 1 ;;
put\\ *) echo "$3" > "$2.value" ;;
get\\ *) [ $# = 2 ] || { echo "usage: box get <key>" >&2; exit 2; }; cat "$2.value" ;;
stub\\ *) echo "Usage: box stub" ;;
amend\\ *) "$EDITOR" values || { echo "the editor failed" >&2; exit 1; } ;;
wipe\\ *) printf "Sure? [y/N] "; read -r answer || exit 1 ;;
wait\\ *) sleep 60 ;;
beside\\ *) echo copy > "$0.copy" ;;
esac
"""

PINS = """#!/bin/sh
case "$1" in
--help) cat <<END
  Usage
    \\$ pins [<options> ...]

  Options
      --pin, -p     Create a pin
      --drop, -d    Delete a pin
      --help, -h    Display help

  Examples
    \\$ pins --pin Water the plants
END
;;
--pin) [ -n "$2" ] || { echo "No text was given" >&2; exit 1; }
  echo "$2" >> pins; echo "Created pin $(grep -c '' pins)" ;;
--drop) case "$2" in [12]) sed -i "$2d" pins ;; *) echo "Unable to find a pin with id: $2" ;; esac ;;
"") cat pins 2>/dev/null || true ;;
esac
"""


def tool_in(folder, name, source, timeout=30, **containment):
    script = folder / name
    script.write_text(source)
    script.chmod(0o755)
    words = [str(script)] if source.startswith("#!") else [sys.executable, str(script)]
    return attrs.evolve(Tool.of(words, None, [], timeout), containment={"contain": True, **containment})


def discovered(tool, commands="", jobs=2, calls=None, say=lambda _: None):
    with tool.bench({}).calling(jobs, warm=True) as executor:
        recorder = Recorder(tool, executor.real())
        play(recorder, parse(commands, "commands"))
        BudgetTracker(Limits(calls=calls)).cover(executor.counter)
        return discover(executor, tool, recorder.recorded, jobs, say)


def of(discovery, subcommand):
    return [found for found in discovery.found if found.subcommand == tuple(subcommand.split())]
