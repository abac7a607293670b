"""The tutorial's tool with its bugs mended: it escapes what it stores, locks, and saves by renaming."""

import fcntl
import json
import os
import sys
import time
from urllib.parse import unquote

STORE = os.path.expanduser("~/.notes/notes.txt")
FIELDS = ("id", "added", "status", "text")


def load():
    if not os.path.exists(STORE):
        return []
    with open(STORE, encoding="utf-8-sig", errors="replace") as file:
        rows = [line.rstrip("\n").split("|") for line in file if line.strip()]
    if any(len(row) != len(FIELDS) for row in rows):
        sys.exit("the store is damaged")
    return [dict(zip(FIELDS, map(unquote, row), strict=True)) for row in rows]


def escaped(text):
    return "".join(f"%{ord(character):02x}" if character in "%|\r\n" else character for character in text)


def save(notes):
    os.makedirs(os.path.dirname(STORE), exist_ok=True)
    with open(f"{STORE}.new", "w", encoding="utf-8") as file:
        file.writelines("|".join(map(escaped, note.values())) + "\n" for note in notes)
    os.replace(f"{STORE}.new", STORE)


def main(verb="", *rest):
    fcntl.flock(os.open(os.path.expanduser("~"), os.O_RDONLY), fcntl.LOCK_EX)
    notes = load()
    if len(rest) != {"add": 1, "edit": 2, "done": 1, "rm": 1, "show": 1, "list": 1, "count": 0}.get(verb):
        print("usage: notes", file=sys.stderr)
        sys.exit(2)
    if verb in ("list", "count"):
        return print(json.dumps(notes if verb == "list" else len(notes)))
    if verb == "add":
        values = os.urandom(4).hex(), time.strftime("%Y-%m-%dT%H:%M:%S"), "open", rest[0]
        save([*notes, dict(zip(FIELDS, values, strict=True))])
        return print(f"Added note {values[0]}.")
    note = next((note for note in notes if note["id"] == rest[0]), None) or sys.exit(f"no note {rest[0]}")
    if verb == "show":
        return print(json.dumps(note))
    note |= {"edit": {"text": rest[-1]}, "done": {"status": "done"}}.get(verb, {})
    return save([other for other in notes if verb != "rm" or other is not note])


main(*sys.argv[1:])
