"""The inverse property, on a tool of a few lines. It is one file, which also works as a plugin."""

import shutil
from pathlib import Path

import pytest

import loopwalk_oracles
from triage import tiny
from triage.front import latest_run, loopwalk, sh

SOURCE = Path(loopwalk_oracles.__file__).with_name("inverse.py")
TAGS = """
tags = json.load(open("db.json")) if os.path.exists("db.json") else {{}}
if verb == "list": sys.exit({listing})
if verb == "tag": tags[rest[0]] = rest[1]
elif rest[0] not in tags: sys.exit("no such tag")
else: {untag}
json.dump(tags, open("db.json", "w"))
"""
COMMANDS = """
commands.tag = { run = "tag {name} {text}", effect = "write" }
commands.untag = { run = "untag {name}", effect = "write" }
commands.list = { effect = "read", output = "json" }
"""
INVERSE = 'inverses.tags = { do = "tag", undo = "untag", reads = ["list"] }\n'
BY_PREFIX = "tags = {name: text for name, text in tags.items() if not name.startswith(rest[0])}"
LEAVES_NULL = "tags[rest[0]] = None"


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tool(untag="del tags[rest[0]]", listing="print(json.dumps(tags))"):
    tiny.tool(TAGS.format(untag=untag, listing=listing))


def judged(*steps, declarations=COMMANDS + INVERSE, name="inverse"):
    tiny.target(declarations, walk=steps)
    tiny.run("--no-cache")
    run = latest_run()
    tally = run.oracles[name]
    return [finding.title for finding in run.findings if finding.oracle == name], tally.checked, tally.unknown


def test_a_sound_pair_passes_at_each_write():
    tool()
    assert judged("tag a one", "tag b two") == ([], 2, 0)


def test_a_write_that_replaces_an_entry_is_not_judged():
    tool()
    assert judged("tag a one", "tag a two") == ([], 1, 0)


def test_an_inverse_that_takes_a_neighbour_too_is_found():
    tool(BY_PREFIX)
    assert judged("tag ab one", "tag a two") == (["`tag` and then `untag` change `list` in $.ab"], 2, 0)


def careless(undo, listing="print(open('db').read())"):
    """Its `untag` takes any name."""
    tiny.tool(
        "open('db', 'a').write(rest[0] + '\\n' if verb == 'tag' else '')\n"
        f"if verb == 'untag': {undo}\nif verb == 'list': {listing}"
    )
    return COMMANDS.replace(', output = "json"', "") + INVERSE


WIPES = "open('db', 'w')"


def test_an_inverse_that_wipes_the_store_is_found():
    titles, *_ = judged("tag a one", "tag b two", declarations=careless(WIPES))
    assert titles == ["`tag` and then `untag` change `list` in its outcome"]


def test_a_write_that_no_read_names_may_have_replaced_something():
    declarations = careless(WIPES, listing="print(len(open('db').read()))")
    assert judged("tag a one", "tag b two", declarations=declarations) == ([], 1, 1)


def test_a_read_that_crashes_after_the_inverse_is_found():
    declarations = careless("open('db', 'w').write('!')", listing="assert '!' not in open('db').read()")
    titles, *_ = judged("tag a one", declarations=declarations)
    assert titles == ["`tag` and then `untag` change `list` in its outcome"]


def test_an_inverse_that_refuses_is_found():
    tool('sys.exit("in use")')
    assert judged("tag a one") == (["`untag` refuses to undo `tag`"], 1, 0)


def test_a_read_that_varies_by_itself_is_unknown():
    tool(listing="print(json.dumps([tags, os.urandom(4).hex()]))")
    assert judged("tag a one") == ([], 0, 1)


def test_a_read_that_had_no_store_to_answer_from_promises_nothing():
    tool(listing='print(json.dumps(tags)) if os.path.exists("db.json") else "no store"')
    assert judged("tag a one", "tag b two") == ([], 1, 0)


@pytest.mark.parametrize("name", ["inverse", "restores"], ids=["built in", "as a plugin under another id"])
def test_a_finding_has_a_repro_a_script_and_a_place_in_every_report(name):
    tool(LEAVES_NULL)
    declarations = COMMANDS + INVERSE
    if name != "inverse":
        tiny.target()
        Path("qa/mine.py").write_text(
            SOURCE.read_text()
            .replace('"inverse"', f'"{name}"')
            .replace('"inverse/', f'"{name}/')
            .replace('"inverses"', '"pairs"')
        )
        declarations = 'plugins = ["mine.py"]\n' + declarations.replace("inverses.", "pairs.")
    [title], *_ = judged("tag a one", declarations=declarations, name=name)
    [finding] = latest_run().failed

    reports = {"--junit": "j.xml", "--markdown": "m.md", "--html": "h.html", "--json": "r.json"}
    shown = loopwalk("report", *(word for option in reports.items() for word in option))
    for text in (shown.out, *(Path(file).read_text() for file in reports.values())):
        assert finding.fingerprint[:8] in text or finding.group[:8] in text
    assert title in shown.out

    replayed = loopwalk("replay", finding.fingerprint, "--export", "repro.sh")
    assert replayed.status == 1
    assert "untag a" in loopwalk("triage", "--bug-report", finding.fingerprint).out
    script = Path("repro.sh").read_text()
    assert sh(script).status == 1
    tool()
    assert sh(script).status == 0
    assert loopwalk("replay", finding.fingerprint).status == 0


def test_the_very_same_file_works_as_a_plugin():
    tool(LEAVES_NULL)
    tiny.target()
    shutil.copy(SOURCE, "qa/mine.py")
    declarations = f'plugins = ["mine.py"]\n{COMMANDS}{INVERSE}'
    assert judged("tag a one", declarations=declarations)[0] == [
        "`tag` and then `untag` change `list` in $.a"
    ]
    Path("qa/mine.py").write_text(SOURCE.read_text().replace("and then `{", "before `{"))
    assert judged("tag a one", declarations=declarations)[0] == ["`tag` before `untag` change `list` in $.a"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        pytest.param('do = "tag", undo = "untag"', "in `reads`", id="no reads"),
        pytest.param('undo = "untag", reads = ["list"]', "unknown command ''", id="no write"),
        pytest.param('do = "tag", undo = "untg", reads = ["list"]', "did you mean 'untag'", id="a typo"),
        pytest.param(
            'do = "tag", undo = "untag", reads = ["untag"]', "is not a read", id="a write as a read"
        ),
        pytest.param(
            'do = "untag", undo = "tag", reads = ["list"]', "a value for {text}", id="an empty slot"
        ),
        pytest.param(
            'do = "tag", undo = "untag", reads = ["list"], with.name = "{minted}"',
            "`tag` has no `mints`",
            id="no new id",
        ),
    ],
)
def test_a_declaration_that_cannot_work_is_refused_at_its_line(keys, message):
    tool()
    tiny.target(f"{COMMANDS}inverses.tags = {{ {keys} }}", walk=["list"])
    ended = tiny.run()
    assert ended.status == 2
    assert "target.toml:6" in ended.err
    assert message in " ".join(ended.err.split())
