"""A list of jars, kept in pantry.ini. PANTRY_FAULT names one fault to switch on.

It imports nothing but `os` and `sys`, since tests start it thousands of times.
"""

import os
import sys

FAULT = os.environ.get("PANTRY_FAULT", "")
ROOT = os.getcwd().partition("/project")[0] + "/project"
FILE, UNDO, BIN = f"{ROOT}/pantry.ini", f"{ROOT}/.undo", f"{ROOT}/bin.ini"


def refuse(why):
    sys.exit(f"error: {why}")


def text_of(path):
    if not os.path.exists(path):
        return ""
    with open(path, encoding="utf-8-sig") as file:
        return file.read()


def load(path=FILE):
    jars = {}
    for line in text_of(path).split("\n"):
        key, equals, value = line.partition("=")
        name, dot, field = key.partition(".")
        if equals and dot and not line.startswith("#"):
            jar = jars.setdefault(name, {})
            jar[field] = jar.get(field, value) if FAULT == "first-wins" else value
    return jars


def put(changes, path=FILE, undoable=True):
    """Each key gets its value, or goes for None. Other lines stay as they are."""
    old = text_of(path)
    lines = old.removesuffix("\n").split("\n") if old else []
    for key, value in changes.items():
        places = [at for at, line in enumerate(lines) if line.startswith(f"{key}=")]
        if places and not (FAULT == "first-wins" and value is not None):
            lines[places[0] : places[0] + 1] = (
                [""] * (FAULT == "blank-left") if value is None else [f"{key}={value}"]
            )
        elif value is not None:
            lines.append(f"{key}={value}")
    new = "".join(f"{line}\n" for line in lines)
    if FAULT == "glues" and old and not old.endswith("\n") and new.startswith(old):
        new = old + new[len(old) + 1 :]
    if FAULT == "expands":
        new = "\n".join(line.replace("${HOME}", "/home") if line in old else line for line in new.split("\n"))
    if undoable and path == FILE:
        save(UNDO, old)
    save(path, new)


def save(path, text):
    path = path if FAULT == "replaces-link" else os.path.realpath(path)
    with open(f"{path}.new", "w", encoding="utf-8") as file:
        file.write(text)
    if os.path.exists(path) and FAULT != "resets-mode":
        os.chmod(f"{path}.new", os.stat(path).st_mode)
    os.replace(f"{path}.new", path)


def checked(text, *, is_name=False):
    is_fit = text.isascii() and text.replace("_", "").isalnum() if is_name else text.isprintable()
    if not is_fit or not text or text != text.strip():
        refuse("that is not allowed")
    return text.partition("#")[0] if FAULT == "cuts-at-hash" else text


def jar(name, path=FILE):
    return load(path).get(name) or refuse(f"there is no {name}")


def without(name):
    return {f"{name}.{field}": None for field in jar(name)}


def add(name, text, *options):
    given = dict(zip(options[::2], options[1::2], strict=False))
    if len(options) % 2 or given.keys() - {"--shelf", "--day"}:
        refuse("unknown option")
    name = checked(name, is_name=True)
    name = name.replace("_", "") if FAULT == "respells" else name
    if FAULT == "ignores-second" and name in load():
        return f"saved {name}: {text}"
    if FAULT == "day-beats-shelf" and "--day" in given:
        given.pop("--shelf", None)
    if FAULT == "stores-null":
        given.setdefault("--shelf", "null")
    if FAULT == "day-shifts" and "--day" in given and "America" in os.environ.get("TZ", ""):
        given["--day"] = given["--day"][:-2] + "00"
    put(
        {
            f"{name}.text": checked(text),
            **{f"{name}.{key[2:]}": checked(value) for key, value in given.items()},
        }
    )
    return f"saved {name}: {text}"


def note(name, text):
    jar(name)
    lost = {f"{name}.text": None} if FAULT == "note-drops-text" else {}
    if FAULT == "undo-skips-note":
        save(UNDO, "")
    put({f"{name}.note": checked(text), **lost}, undoable=FAULT != "undo-skips-note")
    if FAULT == "note-renumbers":
        save(FILE, text_of(FILE).replace(".text=", "x.text=").replace(".note=", "x.note="))


def remove(*names):
    if FAULT == "removes-makes" and names[0] not in load():
        return put({f"{names[0]}.text": ""})
    stored, changes = list(load()), {}
    for name in names[-1:] if FAULT == "removes-last-named" else names:
        changes |= without(name)
        others = {
            "removes-next": stored[stored.index(name) + 1 :][:1],
            "removes-longer": [other for other in stored if other.startswith(name)],
            "removes-first": stored[:1],
        }
        for other in others.get(FAULT, ()):
            changes |= without(other)
    return put(changes)


def rename(old, new):
    if checked(new, is_name=True) in load():
        refuse(f"there is a {new}")
    moved = {f"{new}.{field}": value for field, value in jar(old).items()}
    put(without(old) | moved | ({f"{new}.note": None} if FAULT == "rename-drops-note" else {}))


def throw(name):
    put({f"{name}.{field}": value for field, value in jar(name).items()}, BIN)
    put(without(name))


def restore(name):
    fields = jar(name, BIN)
    put(
        {
            f"{name}.{key}": value
            for key, value in fields.items()
            if (FAULT, key) != ("restore-drops-note", "note")
        }
    )
    put({f"{name}.{field}": None for field in fields}, BIN)


def lines(jars):
    mark = "?" if FAULT == "marks-in-subfolder" and os.getcwd() != ROOT else "*"
    return "\n".join(f"{mark} {name}: {' / '.join(fields.values())}" for name, fields in jars.items())


def listing(*options):
    jars = load()
    if FAULT == "trips-on-foreign" and any(name.startswith(".") for name in os.listdir(f"{ROOT}/lists")):
        refuse("a list is damaged")
    if options not in ((), ("--csv",)):
        refuse("unknown option")
    rows = [",".join([name, *fields.values()]) for name, fields in jars.items()]
    return "\n".join(rows[: -1 if FAULT == "csv-drops-last" else None]) if options else lines(jars)


def find(*terms):
    def matches(text, term):
        return term in text.lower() if FAULT == "finds-lower" else term.lower() in text.lower()

    jars = load()
    hits = [[name for name in jars if matches(" ".join(jars[name].values()), term)] for term in terms]
    names = [name for found in (hits[-1:] if FAULT == "finds-last" else hits) for name in found]
    if FAULT == "finds-all" and names:
        names = list(jars)
    return "" if FAULT == "needs-all" and not all(hits) else lines({name: jars[name] for name in names})


def export():
    return "\n".join(["name,text", *(f"{name},{fields.get('text', '')}" for name, fields in load().items())])


def import_(path, *options):
    if not os.path.isfile(path) or not text_of(path).startswith("name,text\n"):
        refuse("it is no list")
    if FAULT == "ascii-paths":
        path.encode("ascii")
    rows = [line.partition(",") for line in text_of(path).split("\n")[1:] if line]
    if FAULT == "needs-a-row" and options:
        rows[0]
    rows = rows[:2] if FAULT == "imports-two" else rows
    put({f"{checked(name, is_name=True)}.text": text for name, _, text in rows})


COMMANDS = {
    "add": add,
    "note": note,
    "remove": remove,
    "rename": rename,
    "throw": throw,
    "restore": restore,
    "eat": lambda name: note(name, "gone"),
    "fill": lambda name: note(name, "crisp again"),
    "undo": lambda: save(FILE, text_of(UNDO)),
    "import": import_,
    "list": listing,
    "names": lambda: "\n".join(load()),
    "thrown": lambda: "\n".join(load(BIN)),
    "get": lambda name: jar(name).get("text", ""),
    "find": find,
    "export": export,
}

if __name__ == "__main__":
    try:
        answer = COMMANDS[sys.argv[1]](*sys.argv[2:])
    except TypeError:
        refuse("wrong arguments")
    print(answer or "", end="\n" * bool(answer), flush=True)
    os._exit(0)  # a sixth of its time would go on tidying up
