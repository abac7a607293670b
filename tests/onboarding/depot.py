"""A depot of crates, with the habits that mislead a guess from names and shapes."""

import csv
import json
import os
import sys
import textwrap
import time
from pathlib import Path

STORE, SETTINGS, LOGS = Path(".depot/store"), Path("depot.conf"), Path.home() / ".depot/logs"
LOGS.mkdir(parents=True, exist_ok=True)
(LOGS / f"{time.time_ns()}.txt").write_text(" ".join(sys.argv[1:]))
data = (
    json.loads(STORE.read_text()) if STORE.exists() else {"crates": [], "sums": {}, "rows": [], "notes": []}
)
crates = {str(number): crate for number, crate in enumerate(data["crates"], 1)}
lines = SETTINGS.read_text().splitlines() if SETTINGS.exists() else []
settings = dict(line.split("=", 1) for line in lines if "=" in line and line[0] != "#")
before = json.dumps(data)

match sys.argv[1:]:
    case ["show", *words] if words:  # a write, whatever its name
        data["crates"].append({"label": " ".join(words), "rank": "1"})
        print(f"3 shelves checked. Crate {len(data['crates'])} is in")
    case ["add"]:  # a read, whatever its name
        print(json.dumps([{"id": int(number), **crate} for number, crate in crates.items()]))
    case ["rank", number, rank] if number not in crates or rank not in ("1", "2", "3"):
        print("Cannot rank that", file=sys.stderr)  # with exit status 0
    case ["rank", number, rank]:
        crates[number]["rank"] = rank
    case ["raise", name, amount]:
        data["sums"][name] = data["sums"].get(name, 0) + int(amount) if amount.isdecimal() else sys.exit("no")
    case ["sums"]:
        print(json.dumps(data["sums"]))
    case ["load", path]:
        data["rows"] += list(csv.DictReader(Path(path).read_text().splitlines()))
    case ["rows"]:
        print(json.dumps(data["rows"]))
    case ["note"]:
        data["notes"].append(sys.stdin.read().strip())
    case ["notes"]:
        for note in data["notes"]:
            print("-", json.dumps(textwrap.shorten(note, 60)))
    case ["set", pair] if "=" in pair and " " not in pair.partition("=")[0] and "\n" not in pair:
        SETTINGS.write_text("".join(f"{line}\n" for line in [*lines, pair]))
    case ["get", key]:
        print(settings[key] if key in settings else sys.exit("no such setting"))
    case ["sweep"]:  # a write that never has anything to do
        print("Swept nothing")
    case _:
        sys.exit("usage: depot COMMAND")

if json.dumps(data) != before:
    os.makedirs(STORE.parent, exist_ok=True)
    STORE.write_text(json.dumps(data))
