"""What only an experiment can tell."""

import contextlib
import re
import tomllib
from random import Random

import pytest

from loopwalk.init.random_ids import id_patterns
from loopwalk.model.selectors import select
from onboarding.driving import EXAMPLE, HERE, init, invoke, python

DEPOT = """
printf 'kind,weight\\nbean,3\\npea,4\\n' > seeds.csv
depot show Dried broad beans
depot show Split peas
depot add
depot rank 2 3
depot raise oats 3
depot sums
depot load seeds.csv
depot rows
echo "Mind the step" | depot note
depot notes
depot set owner=Green
depot get owner
depot sweep
"""


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    return init(tmp_path_factory.mktemp("depot"), DEPOT, "--", *python(HERE / "depot.py"))


def test_a_commands_name_does_not_decide_its_effect(depot):
    effects = {name: depot.commands[name]["effect"] for name in ("show", "add", "rank", "sweep")}
    assert effects == {"show": "write", "add": "read", "rank": "write", "sweep": "unknown"}


def test_words_typed_without_quotes_are_one_slot(depot):
    assert depot.commands["show"]["run"] == "show {label}"
    assert depot.steps[0]["run"] == ["show", "Dried broad beans"]
    [claim] = depot.commands["show"]["reads_back"]
    assert (claim["read"], claim["select"]) == ("add", "$[*].label")


def test_numbers_are_ids_choices_or_amounts(depot):
    types = depot.target["types"]
    assert depot.commands["rank"]["run"] == "rank {id} {choice}"
    assert types["id"]["ids"] == {"read": "add", "select": "$[*].id"}
    assert (types["choice"]["examples"], types["number"]["kind"]) == (["1", "2", "3"], "number")
    assert depot.commands["show"]["mints"] == r"stdout | match 'Crate (\d+)'"


TABLE = """
import pathlib, sys
store = pathlib.Path("rows.txt")
rows = store.read_text().splitlines() if store.exists() else []
if sys.argv[1] == "put":
    rows.append(sys.argv[2])
elif sys.argv[1] == "mark":
    if not sys.argv[2].isdigit() or not 0 < int(sys.argv[2]) <= len(rows):
        sys.exit("No such row")
    rows[int(sys.argv[2]) - 1] += "!"
if sys.argv[1] != "rows":
    store.write_text("".join(f"{row}\\n" for row in rows))
print(*(f"{number} {row}" for number, row in enumerate(rows, 1)), f"0/{len(rows)}", sep="\\n")
"""


def learn_table(folder, source):
    (tool := folder / "table.py").write_text(source)
    commands = "table put Beans\ntable put Peas\ntable rows\ntable mark 1\n"
    return init(folder, commands, "--", *python(tool))


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_value_that_looks_like_an_id_is_not_taken_for_the_new_id(tmp_path, stream):
    learnt = learn_table(tmp_path, TABLE.replace("sep=", f"file=sys.{stream}, sep="))
    assert select(learnt.commands["put"]["mints"], {stream: "1 007\n0/1\n"}) == "1"


def test_an_id_that_no_selector_tells_from_an_echo_is_a_guess(tmp_path):
    answer = 'print(*(rows if sys.argv[1] == "rows" else [rows[-1], len(rows), rows[-1]]))\n'
    learnt = learn_table(tmp_path, TABLE[: TABLE.index("print(")] + answer)
    assert "a value that looks like an id" in learnt.text


def test_a_claim_does_not_apply_to_a_refusal_that_exits_0(depot):
    assert depot.commands["rank"]["reads_back"][0]["given"] == "stderr | trim | not"


def test_a_sum_that_first_equals_its_argument_is_no_read_back(depot):
    assert [claim["select"] for claim in depot.commands["raise"]["reads_back"]] == ["$ | keys"]


def test_an_input_file_is_read_back_from_the_rows(depot):
    [claim] = depot.commands["load"]["reads_back"]
    assert (claim["read"], claim["test"], claim["content"]) == ("rows", "includes", "{path}")


def test_what_prose_escapes_is_decoded_and_what_it_cuts_is_not_judged(depot):
    assert depot.commands["note"]["stdin"] == "{input}\n"
    assert depot.commands["note"]["reads_back"][0]["select"] == "stdout | unescape 'json'"
    pattern = depot.target["types"]["input"]["pattern"]
    assert re.fullmatch(pattern, 'a "b" \\ c') and not re.fullmatch(pattern, "long " * 20)


ORCHARD = """
import json, pathlib, sys
store = pathlib.Path("tree.json")
tree = json.loads(store.read_text()) if store.exists() else {}
if sys.argv[1] == "graft":
    branch = tree
    for part in sys.argv[2].split("."):
        branch = branch.setdefault(part, {})
    store.write_text(json.dumps(tree))
else:
    print("Tree", SHOWN)
"""


@pytest.mark.parametrize(
    ("shown", "is_judged"),
    [("tree", True), (r"str(tree).replace(r'\n', 'X')", False)],
    ids=["escaped", "replaced"],
)
def test_a_line_break_between_words_that_are_read_back_is_decoded_or_not_judged(tmp_path, shown, is_judged):
    (tool := tmp_path / "tree.py").write_text(ORCHARD.replace("SHOWN", shown))
    commands = "tree graft pear.conference\ntree graft plum.victoria\ntree draw\n"
    learnt = init(tmp_path, commands, "--", *python(tool))
    [claim] = learnt.commands["graft"]["reads_back"]
    assert (claim["normalize"], "unescape" in claim["select"]) == ("words", is_judged)
    assert (
        bool(re.fullmatch(learnt.target["types"]["name"].get("pattern", "(?s).*"), "ash\nelm")) == is_judged
    )


def test_a_key_is_shared_by_its_write_and_its_read(depot):
    assert [depot.commands[name]["run"] for name in ("set", "get")] == ["set {key}={value}", "get {key}"]
    [claim] = depot.commands["set"]["reads_back"]
    assert (claim["read"], claim["select"], claim["value"], claim.get("test")) == (
        "get",
        "stdout",
        "{value}",
        None,
    )
    assert not re.fullmatch(depot.target["types"]["key"]["pattern"], "two words")


def test_a_store_is_told_from_settings_and_logs(depot):
    kinds = {kind.pop("glob"): kind for kind in depot.target["files"].values()}
    assert kinds[".depot/store"] == {"format": "json", "private": True}
    assert kinds["depot.conf"] == {"keeps": ["crlf", "no-final-newline"]}
    assert depot.target["state"] == {"ignore": ["~/.depot/"]}


def test_init_and_list_say_what_was_weakened(depot):
    line = "It is not known whether files should change on `sweep`."
    assert line in depot.printed and line in invoke("list", str(depot.folder))
    assert "Learning the files (" in depot.printed


def test_odd_values_raise_only_the_depots_own_defects(depot):
    assert {re.sub("`.*?`", "", title).split()[0] for title in depot.violations("values")} <= {"crashes"}


def test_the_target_does_not_depend_on_the_random_ids(tmp_path):
    """Hexadecimal ids may happen to be all digits, or all letters."""
    source = (EXAMPLE / "notes.py").read_text()
    call = "os.urandom(4).hex()"
    assert call in source
    texts = []
    for jobs, letters in (("1", "0123456789"), ("3", "abcdef")):
        (folder := tmp_path / jobs).mkdir()
        odd = f"''.join(__import__('random').choices({letters!r}, k=8))"
        (folder / "notes.py").write_text(
            source.replace(call, f"({odd} if 'Water the beans' in sys.argv else {call})")
        )
        made = init(folder, (EXAMPLE / "commands.txt").read_text(), "-j", jobs, "--", *python("notes.py"))
        texts.append([(made.folder / name).read_text() for name in ("target.toml", "first-walk.toml")])
    assert texts[0] == texts[1]
    assert tomllib.loads(texts[0][0])["commands"]["rm"]["ensures"][0]["test"] == "lacks"


@pytest.mark.parametrize(
    ("letters", "last", "size", "is_masked"),
    [
        ("0123456789abcdef", "0123456789abcdef", 6, True),
        ("0123456789abcdef", "0123456789abcdef", 7, True),
        ("ghjkmnpqrstvwxyz", "23456789", 6, True),
        ("0123456789abcdefghijklmnopqrstuvwxyz", "0123456789abcdefghijklmnopqrstuvwxyz", 6, False),
        ("0123456789", "0123456789", 6, False),
    ],
)
def test_a_mask_for_ids_matches_no_ordinary_word(letters, last, size, is_masked):
    random = Random(1)
    ids = ["".join(random.choices(letters, k=size - 1)) + random.choice(last) for _ in range(200)]
    patterns = list(id_patterns([{"Added", one} for one in ids[:16]]))
    assert len(patterns) == is_masked
    for pattern in patterns:
        assert all(re.fullmatch(pattern, one) for one in ids)
        assert not re.search(pattern, "The active decade defaced a facade, and nobody minded it")


def test_a_number_that_only_a_removal_makes_known_is_an_id_of_its_own(tmp_path):
    (tmp_path / "shelf.py").write_text(BIN)
    made = init(tmp_path, "add 'Red hat'\nlist\ndrop 1\nbin\nrestore 1", "--", *python("shelf.py"))
    assert made.commands["restore"]["run"] == "restore {id_2}"
    assert [made.target["types"][name]["ids"]["read"] for name in ("id", "id_2")] == ["list", "bin"]


BIN = """
import json, os, sys
data = json.load(open("d.json")) if os.path.exists("d.json") else {"list": [], "bin": []}
verb, *rest = sys.argv[1:]
if verb in data:
    sys.exit(print(json.dumps([{"id": at, "text": text} for at, text in enumerate(data[verb], 1)])))
if verb == "add":
    data["list"].append(rest[0])
else:
    source, goal = ("list", "bin") if verb == "drop" else ("bin", "list")
    if rest[0] not in map(str, range(1, len(data[source]) + 1)):
        sys.exit("no such item")
    data[goal].append(data[source].pop(int(rest[0]) - 1))
json.dump(data, open("d.json", "w"))
"""


def test_a_name_is_a_slot_although_removing_an_unknown_one_writes(tmp_path):
    (tmp_path / "tree.py").write_text(TREE)
    made = init(tmp_path, "put garden.hat\nlist\ndrop garden.hat", "--", *python("tree.py"))
    assert made.commands["drop"]["run"] == "drop {name}"


TREE = """
import json, os, sys
data = json.load(open("d.json")) if os.path.exists("d.json") else {}
if sys.argv[1] == "list":
    sys.exit(print(json.dumps(data)))
branch, _, leaf = sys.argv[2].partition(".")
leaves = data.setdefault(branch, {})
leaves.update({leaf: True}) if sys.argv[1] == "put" else leaves.pop(leaf, None)
json.dump(data, open("d.json", "w"))
"""


def test_a_file_that_only_the_set_up_writes_is_the_users(tmp_path):
    (tmp_path / "app.sh").write_text(
        "case $1 in init) [ ! -f items ] && echo 'run()' > main.rb && : > items ;;\n"
        'add) echo "$2" >> items ;; list) cat items ;; esac'
    )
    made = init(tmp_path, "init\nadd 'Red hat'\nlist", "sh", "app.sh")
    assert made.target["files"]["main"] == {"glob": "main.rb"}


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("modules")).joinpath("mod.py").write_text(MODULES)
    commands = "need beans@v1\nneed peas@v2\njson\nprint\ndrop peas\nlogin\nlogout"
    return init(folder, commands, "--", *python("mod.py"))


MODULES = """
import json, os, sys
needs = dict(line.split() for line in open("needs")) if os.path.exists("needs") else {}
text = lambda: "".join(f"{name} {version}\\n" for name, version in needs.items())
match sys.argv[1:]:
    case ["json"]:
        sys.exit(print(json.dumps([{"needs": [{"name": name, "at": at} for name, at in needs.items()]}])))
    case ["print"]:
        sys.exit(print(text(), end=""))
    case ["need", need] if need.count("@") == 1 and len(need.replace("@", " ").split()) == 2:
        needs.update([need.split("@")])
    case ["drop", name] if name in needs:
        del needs[name]
    case _:
        sys.exit("cannot do that")
open("needs", "w").write(text())
"""


def test_a_value_that_is_taken_apart_is_read_back_by_its_words(modules):
    claim = modules.commands["need"]["reads_back"][0]
    assert (claim["read"], claim["test"], claim["normalize"]) == ("json", "includes", "words")


def test_names_in_nested_lists_are_a_listing(modules):
    assert modules.commands["drop"]["ensures"][0]["select"] == "$[*].needs[*].name"


def test_a_file_that_a_read_prints_is_one_that_users_edit(modules):
    assert "private" not in modules.target["files"]["needs"]


def test_commands_that_fail_alike_get_one_note_with_the_tools_words(modules):
    assert "`login`, `logout`, which never succeeded. The tool said: cannot do that" in modules.printed


def test_slots_share_a_type_by_their_field_and_by_their_place(tmp_path):
    (tmp_path / "jobs.py").write_text(JOBS)
    commands = "add build\nadd test --after build\nqueue deploy\nlist"
    made = init(tmp_path, commands, "--", *python("jobs.py"))
    runs = [command["run"] for command in made.commands.values()]
    assert runs == ["add {job}", "add {job} --after {after}", "queue {job}", "list"]


JOBS = """
import argparse, json, os
parser = argparse.ArgumentParser()
parser.add_argument("verb"), parser.add_argument("job", nargs="?"), parser.add_argument("--after")
given = parser.parse_args()
jobs = json.load(open("d.json")) if os.path.exists("d.json") else []
if given.verb == "list":
    print(json.dumps(jobs))
else:
    json.dump([*jobs, {"job": given.job, "after": given.after}], open("d.json", "w"))
"""


def test_a_binary_store_that_a_read_only_makes_is_not_volatile(tmp_path):
    (tmp_path / "db.sh").write_text(
        '[ -f db ] || printf \'\\0\' > db\ncase $1 in add) echo "$2" >> db ;; list) tr -d "\\0" < db ;; esac'
    )
    made = init(tmp_path, "add hat\nlist", "sh", "db.sh")
    assert made.target["files"]["db"] == {"glob": "db", "private": True}


def test_forms_of_one_command_make_one_kind_of_id(tmp_path):
    (tmp_path / "ids.sh").write_text(
        "case $1 in add) id=a$(od -An -N4 -tx1 /dev/urandom | tr -d ' ')0\n"
        'echo "$2" > $id; echo Added $id ;; show) cat "$2" ;; drop) rm "$2" ;; esac'
    )
    made = init(tmp_path, "add hat\nadd scarf --warm\nshow $ID1\ndrop $ID2", "sh", "ids.sh")
    assert [made.commands[name]["run"] for name in ("show", "drop")] == ["show {id}", "drop {id}"]


def test_a_log_that_only_refusals_write_is_ignored(tmp_path):
    (tmp_path / "db.sh").write_text(
        'case $1 in add) mkdir -p .db; echo "$2" >> .db/items ;; list) cat .db/items ;;\n'
        '*) mkdir -p .db/logs; log=.db/logs/10$$.txt; echo "$*" > $log; echo "see $log" >&2; exit 1 ;; esac'
    )
    made = init(tmp_path, "add hat\nlist\nshake", "sh", "db.sh")
    assert made.target["state"]["ignore"] == [".db/logs/"]


def test_a_word_that_an_answer_lacks_by_chance_does_not_make_a_cache_state(tmp_path):
    """Only the second call of `luck` lacks the word, and that is the one without the cache."""
    (tmp_path / "db.sh").write_text(
        'case $1 in add) mkdir -p ~/.cache; echo x > ~/.cache/db; echo "$2" >> items ;; list) cat items ;;\n'
        f"luck) echo >> {tmp_path}/calls; [ $(wc -l < {tmp_path}/calls) = 2 ] || echo clover ;; esac"
    )
    made = init(tmp_path, "add hat\nlist\nluck", "--no-contain", "sh", "db.sh")
    assert made.target["state"]["ignore"] == ["~/.cache/"]


def test_discovery_needs_no_commands(tmp_path):
    (tmp_path / "kv.py").write_text(KEY_VALUE)
    with contextlib.chdir(tmp_path):
        printed = invoke("init", "--discover", "--", *python("kv.py"))
    commands = tomllib.loads((tmp_path / "qa/target.toml").read_text())["commands"]
    assert commands["put"]["run"] == "put {key} {value}" and commands["put"]["reads_back"][0]["read"] == "get"
    assert commands["put --dry-run"]["effect"] == "dry-run"
    assert (
        commands["put with options"]["options"] == ["--upper"]
        and "reads_back" not in commands["put with options"]
    )
    assert re.search(r"Left out:\n  login: ", printed)
    invoke("run", str(tmp_path / "qa"))


KEY_VALUE = """
import argparse, json, os, sys
parser = argparse.ArgumentParser()
commands = parser.add_subparsers(dest="command", required=True)
put, get = commands.add_parser("put"), commands.add_parser("get")
commands.add_parser("login", help="Log in to the server")
put.add_argument("key"), put.add_argument("value"), get.add_argument("key")
put.add_argument("--upper", action="store_true")
put.add_argument("--dry-run", action="store_true", help="Change nothing")
given = parser.parse_args()
data = json.load(open("kv.json")) if os.path.exists("kv.json") else {}
if given.command == "get":
    print(data[given.key] if given.key in data else sys.exit("no such key"))
elif given.command == "put" and not given.dry_run:
    json.dump(data | {given.key: given.value.upper() if given.upper else given.value}, open("kv.json", "w"))
"""
