"""Worlds, targets and databases made in memory, so that the comparison is tested with no engine."""

import json
import sqlite3
import tomllib
from contextlib import closing

from loopwalk.compare.changes import changes_between
from loopwalk.compare.layout import Layout
from loopwalk.documents.convert import structure
from loopwalk.model.invocation import Invocation
from loopwalk.model.target import TargetSpec
from loopwalk.state.world import Entry, World
from loopwalk.target.grammar import Grammar

FOLDER = Entry("folder", 0o755, 1)
STAMP = "masks.stamp.pattern = 'T\\d+'\n"


def spec(target=""):
    return structure(tomllib.loads(target), TargetSpec)


def layout(target=""):
    return Layout(spec(target))


def file(content):
    """A list or a mapping is stored as JSON."""
    if content is None or isinstance(content, Entry):
        return content
    text = json.dumps(content) if isinstance(content, dict | list) else content
    return Entry("file", 0o644, 1, text.encode() if isinstance(text, str) else text)


def link(target):
    return Entry("link", 0o777, 1, target.encode())


def world(files, **fields):
    return World({name: file(content) for name, content in files.items() if content is not None}, **fields)


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


def rows(table):
    """For `parametrize`: the rows of a table, whose keys are their ids."""
    return {"argvalues": table.values(), "ids": table.keys()}


def changes(before, after, owns="{}", argument="9", canaries=(), target=""):
    """Of the call `put ARGUMENT`. With `owns` None, the command declares none."""
    target += 'types.n.canonical = "unpad"\ncommands.put.run = "put {id}"\ncommands.put.slots.id = "n"\n'
    target += f"commands.put.owns = {owns}" if owns else ""
    argv = ("put", argument)
    match = Grammar(spec(target)).match(Invocation(argv))
    return changes_between(layout(target), world(before, canaries=canaries), world(after), match, argv)


def task(id, title, owner="ann", **more):
    return {"id": id, "title": title, **({"owner": owner} if owner else {}), **more}


A, B, C = task(1, "kale"), task(2, "leek"), task(3, "beet")
