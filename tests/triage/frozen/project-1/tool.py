"""A tool whose defects are held in format 1. BROKEN names more."""

import json
import os
import signal
import sys

verb, *rest = sys.argv[1:]
broken = os.environ.get("BROKEN", "").split()
if verb in ("show", "count") or verb in broken:
    row = {"id": 1}
    print(row["title"] if verb in ("show", "count") else row["owner"])
elif verb == "old" or (verb == "find" and (rest == [""] or "every-find" in broken)) or "every" in broken:
    os.kill(os.getpid(), signal.SIGSEGV)
elif verb == "get":
    print(json.dumps("wrong" if rest[0] in broken else {"colour": "green", "size": 10}.get(rest[0])))
elif verb == "set":
    with open("store.txt", "w") as file:
        file.write("".join(rest).partition("|")[0])
elif verb == "read":
    with open("store.txt") as file:
        print(json.dumps(file.read()))
else:
    print(1)
