"""init, into a folder that it wrote before."""

import random
import shutil
import tomllib
from pathlib import Path

import pytest

from loopwalk.documents.write import assignment
from loopwalk.errors import HarnessError, InputError
from loopwalk.init.draft import TargetDraft
from loopwalk.init.files import RECORD, Scenario, write_files
from loopwalk.init.merge import merge
from loopwalk.init.tool import Tool
from loopwalk.model.step import Step
from onboarding.driving import HERE, init, invoke
from onboarding.recorded import BOX

FOLDER = Path("qa")
TARGET = FOLDER / "target.toml"
FIRST = {
    "state": {"ignore": ["a.log", "b.log"]},
    "commands.add": {"run": "add {text}", "effect": "write", "repeatable": "at-once"},
    "commands.list": {"effect": "read", "output": "text"},
    "commands.count": {"effect": "read"},
}


def learn(tables=FIRST, *, untried=(), guessed=(), tool="sh", **walks):
    draft = TargetDraft(untried=list(untried))
    for table, values in tables.items():
        for key, value in values.items():
            declare = draft.guess if key in guessed else draft.seen
            declare(tuple(table.split(".")), key, value, f"{key} looked like {value}.")
    scenarios = {name: Scenario(name, [Step(run=(word,))]) for name, word in (walks or {"walk": "a"}).items()}
    return write_files(FOLDER, Tool.of([tool], None, (), 30), draft, scenarios)


def edit(*pairs):
    text = TARGET.read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    TARGET.write_text(text)


def target():
    return tomllib.loads(TARGET.read_text())


def contents():
    return {path.name: path.read_bytes() for path in FOLDER.iterdir() if path.is_file()}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_edits_win_and_the_rest_is_brought_up_to_date(newline):
    learn()
    edit(
        ('repeatable = "at-once"\n', ""),
        ('output = "text"', '# Never JSON.\noutput = "lines"  # one each'),
        ('effect = "write"', '# Ask first.\neffect = "write"  # for now'),
        ('["a.log", "b.log"]', '[\n  "a.log",\n  "mine",  # my notes\n]'),
        ("[state]", 'env.MODE = "plain"\n\n[state]'),
    )
    TARGET.write_bytes(TARGET.read_text().replace("\n", newline).rstrip().encode("utf-8-sig"))
    second = {
        "env": {"QUIET": "1"},
        "state": {"ignore": ["a.log", "b.log", "c.log"]},
        "commands.add": {"run": "add {text}", "effect": "tidy", "repeatable": "always"},
        "commands.list": {"effect": "read", "output": "json"},
        "commands.rm": {"effect": "write"},
    }
    [note] = learn(second).notes
    assert target()["commands"] == {
        "add": {"run": "add {text}", "effect": "tidy"},
        "list": {"effect": "read", "output": "lines"},
        "rm": {"effect": "write"},
    }
    assert target()["state"]["ignore"] == ["a.log", "mine", "c.log"]
    assert target()["env"] == {"MODE": "plain", "QUIET": "1"}
    text = TARGET.read_text()
    assert '# Never JSON.\noutput = "lines"  # one each\n' in text and '"mine",  # my notes' in text
    assert 'looked like tidy.\n# Ask first.\neffect = "tidy"  # for now\n' in text
    assert "[commands.rm]\n# effect looked like write.\n" in text and "count" not in text
    assert "commands.add.repeatable (deleted)" in note and "commands.list.output (changed)" in note
    assert TARGET.read_bytes().count(newline.encode()) == text.count("\n")
    before = contents()
    learn(second)
    assert contents() == before


def test_what_does_not_fit_the_edits_waits_until_it_does():
    learn()
    edit(("[commands.list]", "[commands.all]"))
    claim = {"read": "list", "select": "text", "test": "contains", "value": "{text}"}
    second = FIRST | {"commands.add": {"run": "add {text}", "effect": "write", "reads_back": [claim]}}
    assert "does not fit your edits: commands.add.reads_back." in learn(second).notes[-1]
    assert target()["commands"]["add"] == {"run": "add {text}", "effect": "write"}
    edit(("[commands.all]", "[commands.list]"))
    assert not learn(second).notes
    assert target()["commands"]["add"]["reads_back"] == [claim]


@pytest.mark.parametrize("has_record", [True, False])
def test_a_run_that_ended_early_only_adds_new_commands(has_record):
    learn()
    edit(('output = "text"', 'output = "lines"'))
    has_record or (FOLDER / RECORD).unlink()
    before, walk = target(), (FOLDER / "walk.toml").read_text()
    partial = {
        "commands.add": {"run": "add {text}", "effect": "unknown", "partial": "It logs."},
        "commands.milk": {"run": "add 'Buy milk'", "effect": "write"},
        "commands.tag": {"run": "tag {name}", "effect": "write"},
        "types.name": {"kind": "name"},
    }
    assert "only added any new commands" in learn(partial, untried=["the reads"], walk="b").notes[0]
    before["commands"]["tag"] = partial["commands.tag"]
    assert target() == before | {"types": {"name": {"kind": "name"}}}
    assert (FOLDER / "walk.toml").read_text() == walk
    learn()
    assert target()["commands"]["list"]["output"] == "lines"


def test_what_an_early_end_left_is_replaced():
    learn(untried=["the files"])
    learn({"commands.add": {"run": "add {name}"}}, untried=["the reads"])
    assert target()["commands"] == {"add": {"run": "add {name}"}}


def test_a_guess_does_not_weaken_an_edit():
    learn()
    edit(('effect = "write"', 'effect = "tidy"'))
    learn(guessed=["effect", "repeatable"])
    assert list(target()["commands"]["add"]["guessed"]) == ["repeatable"]
    learn()
    assert "guessed" not in target()["commands"]["add"]


def test_with_no_record_it_only_adds():
    learn()
    (FOLDER / RECORD).unlink()
    saved = learn({"commands.list": {"output": "json", "generate": False}}, walk="b")
    assert target()["commands"]["list"] == {"effect": "read", "output": "text", "generate": False}
    assert "count" in target()["commands"] and saved.scenarios["walk"].name == "walk-2.toml"


def test_an_edited_scenario_stays_and_the_new_one_gets_another_name():
    learn(walk="a", other="a")
    mine = (FOLDER / "walk.toml").read_text() + "# mine\n"
    (FOLDER / "walk.toml").write_text(mine)
    for word, name in [("a", "walk.toml"), ("b", "walk-2.toml"), ("c", "walk-2.toml")]:
        saved = learn(walk=word, other=word)
        assert saved.scenarios == {"walk": FOLDER / name, "other": FOLDER / "other.toml"}
        assert all(f'["{word}"]' in path.read_text() for path in saved.scenarios.values())
        assert (FOLDER / "walk.toml").read_text() == mine


def test_all_files_are_written_or_none():
    learn()
    before = contents()
    with pytest.raises(HarnessError, match="cannot write"):
        learn(**{"walk": "b", "fresh": "b", "target.toml/inside": "b"})
    assert contents() == before


@pytest.mark.parametrize(
    ("name", "text", "tool", "message"),
    [
        ("target.toml", "command = [", "sh", r"target\.toml.*not valid TOML"),
        (RECORD, "<<<<<<< ours", "sh", "or delete it"),
        (RECORD, '{"format": 2}', "sh", "needs a later loopwalk"),
        ("notes.txt", "", "cat", "another tool"),
    ],
)
def test_a_folder_that_cannot_be_merged_is_left_alone(name, text, tool, message):
    learn()
    (FOLDER / name).write_text(text)
    before = contents()
    with pytest.raises(InputError, match=message):
        learn(tool=tool, walk="b")
    assert contents() == before


def test_the_frozen_record_still_tells_edits_from_drafts():
    shutil.copytree(HERE / "frozen" / "init-record-1", FOLDER)
    saved = learn(FIRST | {"commands.list": {"effect": "tidy", "output": "json"}}, walk="b")
    assert target()["commands"]["list"] == {"effect": "tidy", "output": "lines"}
    assert saved.notes == ["Kept your edits to target.toml: commands.list.output (changed)."]


def test_init_learns_a_new_command_and_the_edited_target_passes(tmp_path):
    (tmp_path / "box.sh").write_text(BOX)
    made = init(tmp_path, "add 'Red hat'\nadd 'Blue cap'", "sh", "box.sh")
    edit(('name = "box"', 'name = "box"\ntimeout = 90  # slow here'))
    made = init(tmp_path, "add 'Red hat'\nadd 'Blue cap'\nlist", "sh", "box.sh")
    assert "timeout = 90  # slow here" in made.text and "timeout (added)" in made.printed
    assert made.commands["list"]["effect"] == "read" and made.steps[-1]["run"] == ["list"]
    assert "PASSED" in invoke("run", "qa")


def spelt(data, chance):
    """As headers, dotted keys, inline tables or arrays of tables, with a comment on each value."""
    top, tables = [], []
    for group, inner in data.items():
        form = chance.choice(["headers", "dotted", "inline", "group"])
        if group == "setup" and form == "headers":
            tables.append("".join(f"[[setup]]\n{assignment('run', step['run'])}" for step in inner))
        elif group == "setup" or form == "inline":
            top.append(assignment(group, inner))
        elif form == "group":
            tables.append(f"[{group}]\n" + "".join(assignment(*item) for item in inner.items()))
        else:
            for name, table in inner.items():
                start = f'{group}."{name}".' if form == "dotted" else ""
                lines = "".join(
                    f"# on {group} {name} {key}\n{start}{assignment(key, table[key])}" for key in table
                )
                (top if start else tables).append(lines if start else f'[{group}."{name}"]\n{lines}')
    return "".join([*top, *chance.sample(tables, len(tables))])


def drawn(chance):
    def some(names):
        return chance.sample(names, chance.randint(1, len(names)))

    values = [1, "x", "a\n# b = c\n", [1], [1, 2], [{"k": 1}]]
    data = {
        group: {name: {key: chance.choice(values) for key in some("pq")} for name in some(["a", "b=.c"])}
        for group in some(["commands", "masks", "types"])
    }
    return data | ({"setup": [{"run": [word]} for word in some("ab")]} if chance.random() < 0.7 else {})


def test_any_spelling_of_the_users_file_takes_exactly_the_new_data_and_keeps_its_comments():
    chance = random.Random(1)
    for _ in range(300):
        old, new = drawn(chance), drawn(chance)
        base, mine, draft = spelt(old, chance), spelt(old, chance).replace("# on", "# my"), spelt(new, chance)
        merged = merge(base, mine, draft, lambda _: True)
        assert tomllib.loads(merged.text) == new and not merged.kept
        assert not {line for line in mine.split("\n") if line.startswith("# my")} - {*merged.text.split("\n")}
