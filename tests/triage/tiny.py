"""A tool of a few lines with its target, in the working directory, as a maintainer would have them."""

import json
import sys
from pathlib import Path

from triage.front import latest_run, loopwalk

PYTHON = json.dumps(sys.executable)
START = "import json, os, sys\nverb, *rest = sys.argv[1:]\n"
# Notes with random ids. `{bug}` is what `edit` stores.
NOTES = """
rows = json.load(open("db.json")) if os.path.exists("db.json") else {{}}
if verb == "add": key = {new_id}; rows[key] = rest[0]; {announce}
elif verb == "list": sys.exit(print(json.dumps(list(rows))))
elif len(rest) != {{"edit": 2, "show": 1}}[verb]: sys.exit("usage")
elif not (key := next((one for one in rows if one.startswith(rest[0].lower())), "")): sys.exit("no such row")
elif verb == "edit": rows[key] = {bug}
else: sys.exit(print(json.dumps(rows[key])))
json.dump(rows, open("db.json", "w"))
"""
NOTES_TARGET = """
masks.id = { pattern = '\\b[0-9a-f]{8}\\b', rename = true }
# The tool takes the start of an id for the whole, and a random one may start with 0.
types.id = { kind = "id", absent = "ffffffff", never = ["zero"], ids = { read = "list" } }
commands.add = { run = "add {text}", effect = "write", mints = "stdout | match 'Added (\\\\w+)'" }
commands.list = { effect = "read", output = "json" }
commands.show = { run = "show {id}", effect = "read", output = "json" }
commands.edit.run = "edit {id} {text}"
commands.edit.effect = "write"
commands.edit.reads_back = [{ read = "show", value = "{text}" }]
"""


def tool(source, path="tool.py"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(START + source)


def notes(bug="rest[1].upper()", announce='print("Added", key)', new_id="os.urandom(4).hex()", first=""):
    tool(first + NOTES.format(bug=bug, announce=announce, new_id=new_id))


def target(declarations="", **scenarios):
    """A step that is a string is a call that should work."""
    Path("qa").mkdir(exist_ok=True)
    Path("qa/target.toml").write_text(f'command = [{PYTHON}, "-IS", "{{target}}/../tool.py"]\n{declarations}')
    for name, steps in scenarios.items():
        tables = [{"run": step.split()} if isinstance(step, str) else step for step in steps]
        Path(f"qa/{name}.json").write_text(json.dumps({"steps": tables}))


def run(*words):
    return loopwalk("run", "qa", "--jobs", 1, *words)


def failing(*words):
    """The violations of a new run that are not held."""
    run(*words)
    return latest_run().failed


def hold_all(*words):
    assert run(*words).status == 1
    assert loopwalk("triage", "--hold-all", "--reason", "known").status == 0
    assert run(*words).status == 0
