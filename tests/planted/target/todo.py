"""A to-do list kept in TODO.md and .todo/state.json. PLANTED_FAULTS names the faults to switch on.

Tests start it thousands of times, so it does without `json` and `re`, which would double its start-up time.
"""

import _json
import fcntl
import os
import sys
import time

FAULTS = os.environ.get("PLANTED_FAULTS", "").split()
LIST, STATE, SCRATCH, LOCK = "TODO.md", ".todo/state.json", ".todo/scratch", ".todo/lock"
JOURNAL = ".todo/journal"
SETTINGS = ("owner", "colour", "place")
KEY = "options" if {"renames-key", "format-2", "drops-old-settings"} & {*FAULTS} else "settings"


class Refusal(Exception):
    pass


class JsonRules:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_int, parse_float, parse_constant = int, float, float


def dumps(value, indent=""):
    if isinstance(value, dict) and value:
        pairs = (f"{indent}  {dumps(key)}: {dumps(member, indent + '  ')}" for key, member in value.items())
        return "{\n" + ",\n".join(pairs) + f"\n{indent}}}"
    if isinstance(value, list):
        return "[" + ", ".join(dumps(member, indent) for member in value) + "]"
    if isinstance(value, str):
        return _json.encode_basestring_ascii(value)
    return "null" if value is None else str(value).lower()


def read(path):
    with open(path, "rb") as file:
        return file.read().decode().removeprefix("\ufeff")


def write(path, text):
    if "torn-write" in FAULTS:
        with open(path, "wb") as file:
            time.sleep(0.1)
            file.write(text.encode())
        return
    path = os.path.realpath(path)
    draft = f"{SCRATCH if 'needs-empty-folder' in FAULTS else '.todo'}/{os.getpid()}.tmp"
    try:
        with open(draft, "wb") as file:
            file.write(text.encode())
    except OSError:
        if "ignores-errors" not in FAULTS or not path.endswith(JOURNAL):
            raise
        return
    if os.path.exists(path) and "resets-mode" not in FAULTS:
        os.chmod(draft, os.stat(path).st_mode)
    os.replace(draft, path)


def finish_saving():
    """Both files are in the journal before either is replaced."""
    if os.path.exists(JOURNAL):
        with open(JOURNAL, "rb") as file:
            state, _, lines = file.read().decode().partition("\0")
        write(LIST, lines)
        write(STATE, state)
        os.remove(JOURNAL)


class Project:
    """`lines` is the list as its user wrote it, and only a task's own line is ever rewritten."""

    def __init__(self):
        finish_saving()
        try:
            self.lines = read(LIST).split("\n")
            self.state = _json.make_scanner(JsonRules)(read(STATE).strip(), 0)[0]
            self._from_its_format()
            self.tasks = list(self._tasks())
            expected = self.state["count"], self.state["done"]
        except (OSError, ValueError, StopIteration, LookupError, TypeError, SystemError):
            raise Refusal(f"cannot read {LIST} and {STATE}; run `init`, or mend them") from None
        if expected != (len(self.tasks), sum(task["done"] for task in self.tasks)):
            print("" if "quiet-damage" in FAULTS else f"warning: {LIST} was changed by hand", file=sys.stderr)

    def _from_its_format(self):
        if "format-2" in FAULTS and self.state.get("format") != 2:
            raise Refusal("this list is from an older release; run `migrate`")
        if "drops-old-settings" in FAULTS:
            self.is_old = "options" not in self.state
            self.state["options"] = self.state.get("options", self.state.get("settings"))
        if KEY != "settings":
            self.state["settings"] = self.state.pop(KEY, {})

    def _tasks(self):
        self.end, inside, closer = len(self.lines) - 1, False, ""
        for number, raw in enumerate(self.lines):
            line = raw.rstrip(" \t" if "crlf-blind" in FAULTS and raw.endswith("\r") else None)
            if closer:
                closer = "" if closer in line else closer
            elif line.startswith(("```", "~~~")):
                closer = line[:3]
            elif line.startswith("<!--") and "-->" not in line:
                closer = "-->"
            elif line.startswith("#"):
                inside = line.rstrip(" #") == "## Tasks"
                self.end = number + 2 if inside else self.end
            elif inside and line[:1] in "-*+" and line[1:7].lower() in (" [ ] #", " [x] #"):
                id, _, text = line[7:].partition(" ")
                self.end = number + 1
                yield {"id": id, "text": text, "done": line[3] != " ", "line": number}

    def find(self, id):
        wanted = id if "padded-id" in FAULTS else id.lstrip("0")
        for task in self.tasks:
            if task["id"] == wanted:
                return task
        if "crash" in FAULTS:
            return self.tasks[len(self.tasks)]
        if "crash-in-envelope" in FAULTS:
            raise Refusal("TypeError: 'NoneType' object is not subscriptable")
        if "refusal-writes" in FAULTS and sys.argv[1] != "show":
            self.state["misses"] = self.state.get("misses", 0) + 1
            self.save()
        raise Refusal(f"there is no task {id}")

    def put(self, task):
        self.lines[task["line"]] = f"- [{'x' if task['done'] else ' '}] #{task['id']} {task['text']}"

    def save(self):
        if "no-lock" in FAULTS or os.path.exists(LOCK):
            time.sleep(0.15)  # long enough for a rival, or a kill, to come in
        if "drops-comments" in FAULTS:
            self.lines = [line for line in self.lines if not (line[:4] == "<!--" and "-->" in line)]
        if "drops-notes" in FAULTS:
            self.lines = [line for line in self.lines if not line.startswith("Note:")]
        stored = {KEY if key == "settings" else key: value for key, value in self.state.items()}
        if "drops-old-settings" in FAULTS and self.is_old and sys.argv[1] != "set":
            stored[KEY] = {}
        lines, state = "\n".join(self.lines), dumps(stored) + "\n"
        if "torn-write" in FAULTS or "no-lock" in FAULTS:
            write(LIST, lines)
            write(STATE, state)
        else:
            write(JOURNAL, f"{state}\0{lines}")
            finish_saving()


def checked(text):
    if not text or text != text.strip() or not text.isprintable():
        raise Refusal("a text is one line, with no space around it")
    return text.partition("|")[0].strip() if "cuts-at-pipe" in FAULTS else text


def public(task):
    return {key: task[key] for key in ("id", "text", "done")}


def init():
    if os.path.exists(STATE):
        return {"changed": "claims-falsely" in FAULTS}
    os.makedirs(SCRATCH if "needs-empty-folder" in FAULTS else ".todo", exist_ok=True)
    if not os.path.exists(LIST):
        write(LIST, "# To do\n\n## Tasks\n\n\n## Notes\n\nNote: the shed key is under the pot.\n")
    version = {"format": 2} if "format-2" in FAULTS else {}
    write(STATE, dumps({"created": 0, "count": 0, "done": 0, KEY: {}, **version}) + "\n")
    return {"changed": True}


def migrate():
    state = _json.make_scanner(JsonRules)(read(STATE).strip(), 0)[0]
    if state.get("format") == 2 and "migrates-again" not in FAULTS:
        return {"changed": False}
    state.update(format=2, options=state.pop("settings", {}))
    if "migration-loses-colour" in FAULTS:
        state["options"].pop("colour", None)
    if "migrates-in-place" in FAULTS:
        with open(STATE, "w") as file:
            file.write(dumps(state) + "\n")
    else:
        write(STATE, dumps(state) + "\n")
    return {"changed": True}


def add(text, flag=None, place=None):
    project = Project()
    if flag not in (None, "--place"):
        raise Refusal("the only option is --place")
    if flag or "null-place" in FAULTS:
        project.state["last place"] = checked(place) if flag else "null"
    id = str(
        max(
            [project.state["created"], *(int(task["id"]) for task in project.tasks if task["id"].isdecimal())]
        )
        + 1
    )
    project.lines.insert(project.end, f"- [ ] #{id} {checked(text)}")
    project.state.update(created=int(id), count=project.state["count"] + 1)
    if "random-file" in FAULTS:
        project.state["token"] = os.urandom(8).hex()
    if "keeps-latest" in FAULTS:
        project.state["latest"] = id
    if "stores-undefined" in FAULTS:
        project.state["author"] = "undefined"
    project.save()
    if "stray-file" in FAULTS:
        with open(os.path.expanduser("~/.todo-history"), "a") as file:
            print(id, file=file)
    return {"id": id}


def tick(id, done):
    project = Project()
    task, state = project.find(id), project.state
    again = "ticks-twice" in FAULTS or ("ticks-again-later" in FAULTS and state.get("last") != task["id"])
    changed = task["done"] != done
    if changed or (done and again):
        state["done"] += done - task["done"]
        if again:
            state.update(last=task["id"], ticks=state.get("ticks", 0) + 1)
        project.put({**task, "done": done})
        if done or "reopen-does-nothing" not in FAULTS:
            project.save()
    return {"id": task["id"], "changed": changed}


def rename(id, text):
    project = Project()
    task = project.find(id)
    project.put({**task, "text": checked(text), "done": task["done"] and "rename-reopens" not in FAULTS})
    project.save()
    if "remarks-on-finished" in FAULTS and task["done"]:
        return {"id": task["id"], "changed": text != task["text"], "note": "it is finished"}
    return {"id": task["id"], "changed": text != task["text"]}


def remove(id, flag=None):
    project = Project()
    if flag not in (None, "--dry-run"):
        raise Refusal("the only option is --dry-run")
    if "absent-id-writes" in FAULTS and all(task["id"] != id.lstrip("0") for task in project.tasks):
        project.state["removed"] = id
        project.save()
        return {"id": id}
    task = project.find(id)
    if not flag or "dry-run-writes" in FAULTS:
        takes_next = "removes-next" in FAULTS and task is not project.tasks[-1]
        project.lines[task["line"] : task["line"] + 1 + takes_next] = [""] * ("leaves-a-gap" in FAULTS)
        project.state["count"] -= takes_next
        project.state["count"] -= 1
        project.state["done"] -= task["done"]
        project.state["created"] -= "counter-falls" in FAULTS
        project.save()
    return {"id": task["id"]}


def setting(key, value=None):
    project = Project()
    settings = project.state["settings"]
    if key not in SETTINGS:
        raise Refusal(f"the settings are {', '.join(SETTINGS)}")
    if value is not None:
        if "expands-variables" in FAULTS:
            settings.update({name: old.replace("${HOME}", "/home") for name, old in settings.items()})
        settings[key] = value.lower() if "lowers-values" in FAULTS else value
        project.save()
    unset = {"unset": True} if key not in settings and "conflict" in FAULTS else {}
    if "reshapes-get" in FAULTS:
        return {"setting": {"name": key, "text": settings.get(key)}}
    return {"key": key, "value": settings.get(key), **unset}


def listing():
    project = Project()
    if "read-writes" in FAULTS:
        write(".todo/seen", "yes\n")
    latest = {"latest": project.state.get("latest")} if "keeps-latest" in FAULTS else {}
    return {"tasks": [public(task) for task in project.tasks], **latest}


def find(word):
    wanted = word if "finds-no-capitals" in FAULTS else word.lower()
    return {"tasks": [public(task) for task in Project().tasks if wanted in task["text"].lower()]}


def stats():
    project = Project()
    total, done = len(project.tasks), project.state["done"]
    percent = 100 * min(done, total) // (total or 1)
    return {
        "total": total - done * ("miscounts" in FAULTS),
        "done": done,
        "created": project.state["created"],
        "percent": percent + 100 * ("over-100" in FAULTS),
        "summary": f"{'NaN' if 'nan' in FAULTS else percent}% done",
        "file": "/srv/todo/TODO.md" if "outside-path" in FAULTS else LIST,
    }


def advise():
    waiting = [task["id"] for task in Project().tasks if not task["done"]]
    if not waiting:
        return {"command": "add", "id": None}
    return {
        "command": "finish" if "bad-route" in FAULTS else "done",
        "id": waiting[-("wrong-next" in FAULTS)],
    }


def about():
    """Nothing else reads this answer, so a fault in its form meets one oracle alone."""
    if "hang" in FAULTS:
        time.sleep(600)
    if "daemon" in FAULTS and not os.fork():
        time.sleep(600)
    if "error-exit-zero" in FAULTS:
        print(dumps({"error": "no licence", "code": "refused"}), file=sys.stderr)
    if "odd-exit" in FAULTS:
        sys.exit(7)
    if "prose" in FAULTS:
        return "todo, version 1"
    return {"name": "todo", **({"session": os.urandom(8).hex()} if "random-answer" in FAULTS else {})}


# Each command, with the numbers of arguments that it takes.
COMMANDS = {
    "init": (init, 0),
    "add": (add, 1, 3),
    "done": (lambda id: tick(id, True), 1),
    "reopen": (lambda id: tick(id, False), 1),
    "rename": (rename, 2),
    "remove": (remove, 1, 2),
    "set": (setting, 2),
    "get": (setting, 1),
    "list": (listing, 0),
    "show": (lambda id: public(Project().find(id)), 1),
    "find": (find, 1),
    "stats": (stats, 0),
    "next": (advise, 0),
    "about": (about, 0),
    "commands": (lambda: {"commands": list(COMMANDS)}, 0),
}
if "format-2" in FAULTS:
    COMMANDS["migrate"] = (migrate, 0)
if "no-find" in FAULTS:
    del COMMANDS["find"]


def locked(function, arguments):
    if "no-lock" not in FAULTS:
        fcntl.flock(os.open(".", os.O_RDONLY), fcntl.LOCK_EX)
    if "stale-lock" not in FAULTS or function is not add:
        return function(*arguments)
    os.close(os.open(LOCK, os.O_CREAT | os.O_EXCL))
    try:
        return function(*arguments)
    finally:
        os.remove(LOCK)


def main(name="", *arguments):
    function, *counts = COMMANDS.get(name, (None,))
    if len(arguments) not in counts:
        print(f"usage: todo {'|'.join(COMMANDS)} [ARGUMENT...]", file=sys.stderr)
        return 2
    try:
        answer = locked(function, arguments)
    except (Refusal, OSError) as refusal:
        message = refusal.strerror if isinstance(refusal, OSError) else str(refusal)
        if "soft-error" in FAULTS:
            print(dumps({"failure": message}))
            return 0
        envelope = dumps({"error": message, "code": "refused"}).replace("\n", "")
        print(message if "plain-error" in FAULTS else envelope, file=sys.stderr)
        return 1
    text = answer if isinstance(answer, str) else dumps(answer)
    print(text[:-1] if "broken-json" in FAULTS and name == "commands" else text)
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # a tenth of its time would go on tidying up
