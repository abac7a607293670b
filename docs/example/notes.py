#!/usr/bin/env python3
"""A to-do list for the tutorial. It has bugs on purpose, of kinds that real tools have."""

import json
import os
import sys
import time

STORE = os.path.expanduser("~/.notes/notes.txt")
USAGE = "usage: notes add TEXT | edit ID TEXT | done ID | rm ID | show ID | list [--json] | count"


def load():
    if not os.path.exists(STORE):
        return []
    with open(STORE, encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("|") for line in file]
    return [{"id": row[0], "added": row[1], "status": row[2], "text": row[3]} for row in rows]


def save(notes):
    os.makedirs(os.path.dirname(STORE), exist_ok=True)
    with open(STORE, "w", encoding="utf-8") as file:
        file.writelines("|".join(note.values()) + "\n" for note in notes)


def find(notes, wanted):
    return next((note for note in notes if note["id"] == wanted), None) or sys.exit(f"no note {wanted}")


def main(arguments):
    notes = load()
    match arguments:
        case ["add", text]:
            new = os.urandom(4).hex()
            added = time.strftime("%Y-%m-%dT%H:%M:%S")
            save([*notes, {"id": new, "added": added, "status": "open", "text": text}])
            print(f"Added note {new}.")
        case ["edit", wanted, text]:
            find(notes, wanted)["text"] = text
            save(notes)
        case ["done", wanted]:
            find(notes, wanted)["status"] = "done"
            save(notes)
        case ["rm", wanted]:
            notes.remove(find(notes, wanted))
            save(notes)
        case ["show", wanted]:
            print(json.dumps(find(notes, wanted)))
        case ["list", "--json"]:
            print(json.dumps(notes))
        case ["list"]:
            for note in notes:
                print(note["id"], note["status"], note["text"])
        case ["count"]:
            print(len({note["text"] for note in notes}))
        case _:
            print(USAGE, file=sys.stderr)
            sys.exit(2)


if __name__ == "__main__":
    main(sys.argv[1:])
