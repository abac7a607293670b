"""Rules about the diff."""

import pytest

from validate.checkout import check

IDLE = check("idle", paths=["nothing"])
TESTS = "def test_a():\n    assert 1\n\ndef test_b():\n    assert 2\n"


def start(repo, *rules, files=None):
    repo.start(IDLE, files=files, rules=list(rules), prove=[])


@pytest.mark.parametrize(("level", "code", "status"), [("warning", 0, "warn"), ("failure", 1, "fail")])
def test_x_changed_without_y(repo, level, code, status):
    start(repo, {"kind": "together", "paths": ["app.py"], "with": ["CHANGES.md"], "level": level})
    repo.write({"app.py": "two\n"})
    ran = repo.validate()
    assert (ran.code, ran.statuses["together"], ran.lines("together")) == (code, status, ["app.py"])
    repo.write({"CHANGES.md": "Two."})
    assert repo.validate().statuses["together"] == "pass"


def test_each_name_added_here_appears_there(repo):
    rule = {"kind": "listed", "paths": ["app.py"], "in": ["*.md"], "pattern": r"flag\('(.+)'\)"}
    start(repo, rule, files={"app.py": "flag('old')\n", "README.md": "Use --fast or --dry-run."})
    repo.write({"app.py": "flag('old')\nflag('fast')\nflag('dry')\n"})
    assert repo.validate().lines("listed") == ["dry (added in app.py)"]


def test_without_a_pattern_the_names_are_those_of_new_files(repo):
    files = {"oracles/old.py": "x", "README.md": "known"}
    start(repo, {"kind": "listed", "paths": ["oracles/*"], "in": ["README.md"]}, files=files)
    repo.write(dict.fromkeys(["oracles/old.py", "oracles/known.py", "oracles/fresh.py"], "y"))
    assert repo.validate().lines("listed") == ["fresh (added in oracles/fresh.py)"]


def test_an_added_line_matches_a_pattern_but_an_old_or_moved_one_does_not(repo):
    start(repo, {"kind": "added-line", "pattern": "debug.*;$"}, files={"app.py": "debug(1);\ndebug(2);\n"})
    repo.write({"app.py": "debug(1);\n", "new.py": "debug(2);\r\nfine\r\ndebug(3);\r\n"})
    assert repo.validate().lines("added-line") == ["new.py:3: debug(3);"]


@pytest.mark.parametrize(
    ("path", "kept", "lost", "name"),
    [
        ("tests/test_a.py", "def test_a():\n    assert 1\n", "def test_b():\n    assert 2\n", "test_b"),
        ("a_test.go", "func TestA(t) { a() }\n", "func TestB(t) { b() }\n", "TestB"),
        ("a.test.ts", "it('adds', () => a())\n", "it('takes away', () => b())\n", "takes away"),
        ("src/lib.rs", "#[test]\nfn a() { a() }\n", "#[test]\nfn b() { b() }\n", "b"),
    ],
    ids=["python", "go", "javascript", "rust"],
)
def test_a_removed_test_is_named(repo, path, kept, lost, name):
    start(repo, files={path: kept + lost})
    repo.write({path: kept})
    assert repo.validate().lines("removed") == [f"test {path}::{name}"]


def test_a_moved_or_renamed_test_was_not_removed_unless_pytest_cannot_find_it(repo):
    start(repo, files={"tests/test_old.py": TESTS})
    (repo.root / "tests/test_old.py").unlink()
    repo.write({"other/tests/test_new.py": TESTS.replace("test_b", "test_c").replace("1", "3")})
    assert "removed" not in repo.validate().statuses
    (repo.root / "other/tests/test_new.py").unlink()
    repo.write({"tests/parked.py": TESTS})
    assert len(repo.validate().lines("removed")) == 2


def test_a_removed_scenario_or_check_is_named_but_a_moved_one_is_not(repo):
    files = {"qa/target.toml": "", "qa/lost.toml": "a = 1", "qa/moved.toml": "a = 2", "other.toml": ""}
    rule = {"kind": "removed", "level": "failure"}
    repo.start(IDLE, check("lint", "exit"), files=files, rules=[rule])
    repo.git("rm", "qa/lost.toml", "qa/moved.toml", "other.toml")
    repo.write({"qa/renamed.json": '{"a": 2}'})
    repo.configure({**IDLE, "name": "renamed"}, rules=[rule])
    ran = repo.validate()
    assert (ran.code, ran.lines("removed")) == (1, ["scenario qa/lost.toml", "check lint"])


def test_the_settings_and_the_baseline_are_protected_by_default(repo):
    start(repo, files={"qa/target.toml": ""})
    repo.configure(IDLE, jobs=2)
    repo.write({"qa/held/finding.toml": "", "other/held/x": ""})
    ran = repo.validate()
    assert (ran.code, ran.lines("protected")) == (0, ["loopwalk.toml", "qa/held/finding.toml"])


def test_of_pyproject_only_our_table_is_protected(repo):
    ours = '[[tool.loopwalk.validate.checks]]\nname = "tests"\nrun = ["true"]\n'
    repo.commit({"pyproject.toml": ours})
    repo.write({"pyproject.toml": ours + "[tool.ruff]\n"})
    assert repo.validate().statuses == {"tests": "pass"}
    repo.write({"pyproject.toml": ours + "optional = true\n"})
    assert repo.validate().lines("protected") == ["pyproject.toml"]


def test_a_change_cannot_lift_a_protection_that_it_breaks(repo):
    start(repo, {"kind": "protected", "name": "api", "paths": ["app.py"], "level": "failure"})
    repo.configure(IDLE, rules=[{"kind": "protected", "level": "off"}])
    repo.write({"app.py": "two\n"})
    ran = repo.validate()
    assert (ran.statuses["api"], ran.statuses["protected"]) == ("fail", "warn")


def test_a_file_that_a_walk_passes_over_is_no_removed_scenario(repo):
    start(repo, files={"qa/target.toml": "", "qa/_draft.toml": "a = 1", "qa/Cargo.toml": "a = 2"})
    repo.git("rm", "qa/_draft.toml", "qa/Cargo.toml")
    assert "removed" not in repo.validate().statuses
