"""A list of bottles in cellar.json. CELLAR names the ways in which it saves and locks.

With none, it locks with flock and replaces its files whole.
"""

import fcntl
import json
import mmap
import os
import sys
import threading
import time
from contextlib import contextmanager, suppress

WAYS = os.environ.get("CELLAR", "").split()
FILE, DRUNK, LOCK, JOURNAL = "cellar.json", "drunk.json", "busy", "journal"


def load(path=FILE):
    if path == FILE and os.path.exists(JOURNAL):
        os.replace(JOURNAL, FILE)
    if "tidies" in WAYS and os.path.exists(path) and not os.path.getsize(path):
        os.remove(path)
    if "lenient" in WAYS and not (os.path.exists(path) and os.path.getsize(path)):
        return []
    if path == DRUNK and not os.path.exists(path):
        return []
    with open(path) as file:
        return json.load(file)


def in_place(path, text):
    with open(path, "w") as file:
        file.write(text)


def replace(path, text):
    draft = f".{os.urandom(4).hex()}.tmp"
    if "ignores-count" in WAYS:
        os.write(os.open(draft, os.O_WRONLY | os.O_CREAT), text.encode())
    else:
        in_place(draft, text)
    if "removes-first" in WAYS and os.path.exists(path):
        os.remove(path)
    os.replace(draft, path)


def save(bottles, path=FILE):
    text = json.dumps(bottles).ljust(200)
    if "in-place" in WAYS:
        in_place(path, text)
    elif "in-a-thread" in WAYS:
        (thread := threading.Thread(target=in_place, args=(path, text))).start()
        thread.join()
    elif "in-a-child" in WAYS:
        os.system(f"printf '%s' '{text}' >{path}")
    elif "mapped" in WAYS:
        with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
            memory[:] = text.encode()[: len(memory)]
    elif "journal" in WAYS:
        with open(FILE) as file:
            replace(JOURNAL, file.read())
        in_place(path, text)
        os.remove(JOURNAL)
    else:
        try:
            replace(path, text)
        except OSError:
            if "falls-back" in WAYS:
                in_place(path, text)
            elif "ignores-errors" not in WAYS:
                raise


@contextmanager
def lock_file():
    while True:
        try:
            handle = os.open(LOCK, os.O_CREAT | os.O_EXCL | os.O_WRONLY)
            break
        except FileExistsError:
            if "refuses" in WAYS:
                sys.exit("error: another call is at work")
            with suppress(OSError), open(LOCK) as file:
                if "steals-empty" in WAYS and not file.read():
                    os.remove(LOCK)
            threading.Event().wait(0.005)  # no system call that sleeps
    try:
        os.write(handle, b"taken")
        yield
    finally:
        with suppress(FileNotFoundError):
            os.remove(LOCK)


@contextmanager
def locked(command):
    if "lock-file" in WAYS and command != "list":
        with lock_file():
            yield
        return
    if not {"no-lock", "lock-file", f"no-lock-in-{command}"} & {*WAYS}:
        fcntl.flock(os.open(".", os.O_RDONLY), fcntl.LOCK_EX)
    yield


def add(name, early):
    for _ in range(5 * ("slow" in WAYS)):
        time.sleep(0.01)
    if "scratch" in WAYS:
        in_place("draft.txt", f"last added: {name}\n")
    if "racks" in WAYS:
        os.makedirs("racks", exist_ok=True)
        replace(f"racks/{name}", name)
    save([*(load() if early is None else early), name])


def racks():
    return [f"racks/{name}" for name in os.listdir("racks")] if os.path.isdir("racks") else ["no racks"]


def drink(name, _):
    if name not in (bottles := load()):
        sys.exit("error: there is no such bottle")
    files = [([other for other in bottles if other != name], FILE), ([*load(DRUNK), name], DRUNK)]
    for items, path in files[:: 1 if "removes-before-adding" in WAYS else -1]:
        save(items, path)


def main(command, *names):
    early = load() if "reads-before-locking" in WAYS else None
    with locked(command):
        if command == "list":
            print(
                json.dumps(
                    {"bottles": load(), "drunk": load(DRUNK)} | ({"in": racks()} if "racks" in WAYS else {})
                )
            )
        else:
            {"add": add, "drink": drink}[command](*names, early)


try:
    main(*sys.argv[1:])
except (OSError, ValueError) as error:
    sys.exit(f"error: {getattr(error, 'strerror', 'the file is damaged')}")
