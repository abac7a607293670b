"""Telling a failure that the change brought from a flaky or an old one, and the temporary index."""

import json

import pytest

from validate.checkout import check

BOTH = ["flaky", "already-failing"]
ONCE = 'test -e "$NOTES/ran" || { touch "$NOTES/ran"; exit 1; }'
REPORT = "cat failures; test ! -s failures"


def test_a_pass_on_the_second_run_is_flaky_and_the_certificate_records_it(repo):
    repo.start(check("tests", ONCE, tolerate=BOTH))
    repo.write({"app.py": "two\n"})
    assert repo.validate().last == "PASS: 1 warning, certified"
    (result,) = json.loads(repo.certificate.read_text())["results"]
    assert (result["status"], result["sorted_as"], result["tolerate"]) == ("warn", "flaky", BOTH)
    assert repo.validate().last == "PASS: 1 warning, certified"


def test_sorting_is_set_for_each_check(repo):
    repo.start(
        check("strict", ONCE),
        check("old", "echo no licence; false", tolerate=["already-failing"]),
        check("retried", "false", tolerate=["flaky"]),
    )
    repo.write({"app.py": "two\n"})
    assert repo.validate().statuses == {"strict": "fail", "old": "warn", "retried": "fail"}


@pytest.mark.parametrize(
    ("before", "after", "sorted_as"),
    [
        ("FAILED t.py::a - 1 != 2\n", "FAILED t.py::a - 1 != 3\n", "already-failing"),
        ("a.c:3: unused x\n", "a.c:9: unused x\n", "already-failing"),
        ("", "FAILED t.py::a\n", "brought"),
        ("FAILED t.py::a\n", "FAILED t.py::a\nFAILED t.py::b\n", "brought"),
        ("a.c:3: unused x\n", "a.c:3: unused x\na.c:9: unused x\n", "brought"),
    ],
    ids=["same-test", "moved-line", "green-base", "one-more-test", "one-more-line"],
)
def test_only_a_failure_that_the_change_brought_fails(repo, before, after, sorted_as):
    repo.start(check("tests", REPORT, tolerate=BOTH), files={"failures": before})
    repo.write({"failures": after})
    ran = repo.validate()
    assert (ran.code, ran.result("tests")["sorted_as"]) == (int(sorted_as == "brought"), sorted_as)


def test_a_base_that_breaks_in_another_way_excuses_nothing(repo):
    repo.start(check("tests", "test -e new && exit 1; exit 127", tolerate=["already-failing"]))
    repo.write({"new": "x"})
    assert repo.validate().statuses == {"tests": "fail"}


def git_folder(repo):
    files = [repo.root / ".git/index", *(repo.root / ".git/objects").rglob("*")]
    return {path: path.read_bytes() for path in files if path.is_file()}


def test_a_temporary_index_holds_what_a_commit_would_and_git_is_left_alone(repo, tmp_path):
    script = 'git ls-files >"$NOTES/staged"; cp app.py generated; git diff --exit-code && git write-tree'
    files = {"generated": "one\n", "gone": "x", ".gitignore": "ignored\n"}
    repo.start(check("generated", script, temporary_index=True), files=files, secrets=[".env"])
    repo.write({"app.py": "two\n", "generated": "two\n", "new": "y", "ignored": "y", ".env": "y"})
    (repo.root / "gone").unlink()
    before = git_folder(repo)
    assert repo.validate().statuses == {"generated": "pass"}
    staged = (tmp_path / "staged").read_text().split()
    assert staged == [".gitignore", "app.py", "generated", "loopwalk.toml", "new"]
    repo.write({"app.py": "three\n"})
    assert repo.validate().statuses["generated"] == "fail"
    assert git_folder(repo) == before
