import tempfile

import pytest

import loopwalk
import planted
from loopwalk import PASS, Edit, HarnessError, InputError, Kind, Mutation, Objection, Walk, oracle

SEED = """
[seeds.garden]
vary = { crop = ["beans", "peas"] }
steps = [{ run = ["add", "Sow {{ crop }}"] }]
"""


@pytest.fixture
def walk(tmp_path):
    with Walk(planted.target(tmp_path)) as walk:
        yield walk


def test_state_builds_up_and_results_are_typed(walk):
    added = walk.run("add", "Sow {{ beans }}")
    assert (added.kind, added.command, added.minted) == (Kind.JSON, "add", "1")
    assert {change.path for change in added.effects} == {"TODO.md", ".todo/state.json"}
    assert "- [ ] #1 Sow {{ beans }}\n" in walk.read("./TODO.md")
    walk.write("TODO.md", walk.read("TODO.md").replace("Sow", "Pick"))
    assert walk.run("show", "1").value["text"] == "Pick {{ beans }}"
    assert walk.read("missing.md") is None
    assert (len(walk.steps), walk.findings) == (4, [])


def test_a_refusal_is_a_result_unless_the_step_expects_success(walk):
    refused = walk.run("show", "9")
    assert (refused.refused, refused.error["error"], walk.failed) == (True, "there is no task 9", [])
    record = walk.step(run=["show", "9"])
    [finding] = walk.failed
    assert (finding.oracle, walk.steps[finding.step]) == ("expectation", record)


def test_probes_run_and_only_violations_fail(tmp_path):
    with Walk(planted.target(tmp_path, "lowers-values", "prose", "random-file")) as walk:
        walk.run("about")
        assert ([finding.oracle for finding in walk.findings], walk.failed) == (["untyped-success"], [])
        walk.run("set", "owner", "Ash")
        walk.run("add", "a")
    assert [finding.oracle for finding in walk.failed] == ["round-trip", "determinism"]


def test_a_walk_starts_from_a_seed(tmp_path):
    folder = planted.target(tmp_path, more=SEED)
    with Walk(folder, seed="garden") as walk:
        assert "#1 Sow beans" in walk.read("TODO.md")
    with pytest.raises(InputError, match="did you mean 'garden'"):
        Walk(folder, seed="gardn")


def test_a_test_brings_its_own_oracle_and_mutation(tmp_path):
    @oracle("few-tasks", "The list stays short")
    def few_tasks(scene):
        for call in scene.step.calls:
            yield Objection(("long",), "Too long", "1", call.minted) if call.minted == "2" else PASS

    shout = Mutation("shout", "Capitals", lambda file: Edit({file.path: file.content.upper()}), keeps=False)
    with Walk(planted.target(tmp_path), plugins=[few_tasks, shout]) as walk:
        walk.run("add", "a")
        walk.run("add", "b")
        walk.step(mutate="shout", files="TODO.md")
        assert "## TASKS" in walk.read("TODO.md")
        assert [(finding.oracle, finding.argv) for finding in walk.failed] == [("few-tasks", ("add", "b"))]
    with pytest.raises(InputError, match="neither an oracle nor a mutation"):
        Walk(tmp_path / "planted", plugins=[few_tasks.check])


def test_an_oracle_that_raises_is_not_taken_for_a_pass(tmp_path):
    broken = oracle("broken", "Raises")(lambda scene: 1 / 0)
    with Walk(planted.target(tmp_path), plugins=[broken]) as walk:
        pass
    with pytest.raises(HarnessError, match=r"broken could not judge step 1: .*ZeroDivisionError"):
        assert walk.failed


def test_a_bad_step_is_refused_and_the_walk_goes_on(walk):
    for keys, error, message in [
        ({"rum": ["list"]}, InputError, "did you mean 'run'"),
        ({"run": "list"}, InputError, "run: "),
        ({"run": ["list"], "write": "a", "text": ""}, InputError, "one thing"),
        ({"run": ["list"], "when": "false"}, InputError, "when: .* Python"),
        ({"mutate": "crfl", "files": "*"}, InputError, "did you mean 'crlf'"),
        ({"write": "../../outside", "text": ""}, (InputError, HarnessError), "outside"),
        ({"edit": "TODO.md", "old": "not there", "new": ""}, HarnessError, "TODO.md"),
    ]:
        with pytest.raises(error, match=message):
            walk.step(**keys)
    assert walk.run("list").ok
    assert (len(walk.steps), walk.findings) == (2, [])


def test_a_walk_leaves_nothing_behind_and_takes_no_step_afterwards(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with pytest.raises(KeyError), Walk(planted.target(tmp_path)) as walk:
        assert any(scratch.rglob("TODO.md"))
        raise KeyError
    assert not any(scratch.rglob("TODO.md"))
    with pytest.raises(InputError, match="has ended"):
        walk.run("list")


def test_every_public_name_is_there():
    assert all(getattr(loopwalk, name) is not None for name in loopwalk.__all__)
    assert not hasattr(loopwalk, "Runner")
