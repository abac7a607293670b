"""A failure is excused only if the real base has it too, whatever the log or the export leaves out."""

import json
import sys

import pytest

from loopwalk.validate.matching import Failures
from validate.checkout import LOOPWALK, check

OLD = ["already-failing"]
# The same words whatever went wrong, so that the log cannot tell the two failures apart.
OR_FAIL = " || { echo the check broke; exit 1; }"
GOOD = "grep -q one app.py"
BREAK = {"app.py": "two\n"}
SUBTESTS = """\
from lib import good

def test_all(subtests):
    for i in range(3):
        with subtests.test(i=i):
            assert good(i)
"""


def test_pytest_subtests_are_matched_one_by_one(repo):
    tests = {"name": "tests", "run": [sys.executable, "-B", "-m", "pytest"], "tolerate": OLD}
    files = {"lib.py": "def good(i): return i > 1\n", "test_lib.py": SUBTESTS}
    repo.start(tests, files=files, prove=[])
    fewer = {"lib.py": "def good(i): return i > 0\n", "test_lib.py": f"def test_new(): pass\n{SUBTESTS}"}
    repo.write(fewer)
    assert repo.validate().last == "PASS: 1 warning, certified"
    repo.write({"lib.py": "def good(i): return i == 0\n"})
    ran = repo.validate()
    assert ran.code == 1 and ran.lines("tests")[0].startswith("SUBFAILED(i=2) test_lib.py::test_all")


@pytest.mark.parametrize(
    ("before", "after", "excused"),
    [
        ("FAILED t.py::a - FileNotFoundError", "FAILED t.py::a - assert False", False),
        ("FAILED t.py::a[1] - no", "FAILED t.py::a[2] - no", False),
        ("FAILED t.py::a", "FAILED t.py::a\nb.py:3: error: bad type", False),
        ("FAILED t.py::a", "FAILED t.py::a\nWould reformat: b.py", False),
        ("FAILED t.py::a\n1 failed", "FAILED t.py::a\n2 failed", False),
        ("coverage is 79%", "coverage is 12%", False),
        ("case 1 is wrong", "case 2 is wrong", False),
        ("F.\n1 failed", ".F\n1 failed", False),
        ("make: *** [Makefile:2: test] Error 1",) * 2 + (False,),
        ("FAILED t.py::a\n!!! stopping after 1 failures !!!",) * 2 + (False,),
        ("", "", False),
        ("New violation: crash (id 61fe27cdb6e4)", "New violation: crash (id 0a1b2c3d4e5f)", False),
        ("--- FAIL: TestA (0.01s)\nok  \tb\t0.2s", "--- FAIL: TestA (0.03s)\nok  \tc\t0.1s", True),
        ("t.py::a FAILED [100%]\nFAILED t.py::a", "t.py::a FAILED  [ 50%]\nFAILED t.py::a", True),
        ("not ok 1 - a\n# fail 1", "ok 1 - new\nnot ok 2 - a\n# fail 1", True),
        ("a.py:1: x\nb.py:2: y\nFound 2 errors in 2 files", "a.py:7: x\nFound 1 error in 1 file", True),
    ],
    ids=repr,
)
def test_a_log_is_excused_only_if_the_bases_log_accounts_for_all_of_it(tmp_path, before, after, excused):
    (tmp_path / "before").write_text(before)
    (tmp_path / "after").write_text(after)
    old, new = (Failures(tmp_path / name, {}) for name in ("before", "after"))
    assert (not new.unclear and not new.absent_from(old)) is excused


def test_an_old_violation_is_excused_when_a_passing_scenario_is_added(repo):
    walk = {"name": "walk", "run": [*LOOPWALK, "run", "./qa"], "tolerate": OLD}
    failing = 'steps = [{ run = ["1"], expect = { exit = 3 } }]'
    files = {".gitignore": ".loopwalk", "qa/target.toml": 'command = ["echo"]', "qa/old.toml": failing}
    repo.start(walk, files=files, prove=[])
    repo.write({"qa/new.toml": 'steps = [{ run = ["2"] }]'})
    assert repo.validate().result("walk")["sorted_as"] == "already-failing"


def test_the_base_has_its_submodules_and_excuses_nothing_without_them(repo):
    repo.commit({"lib.py": "x"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(repo.root), "inner")
    repo.start(check("tests", f"test -e inner/lib.py && {GOOD}{OR_FAIL}", tolerate=OLD))
    repo.write(BREAK)
    assert repo.validate().result("tests")["detail"] == "exit status 1; it passes on the base"
    repo.git("rm", "--quiet", "--force", "inner")
    ran = repo.validate()
    assert ran.code == 1 and "submodule inner" in ran.result("tests")["detail"]


def test_the_base_has_what_lies_outside_its_commit_and_does_not_read_the_checkout(repo, monkeypatch):
    needs = {
        "ignored": f"test -e build/data && {GOOD}",
        "secret": f"test -e .env && {GOOD}",
        "tag": f"git describe --tags >/dev/null 2>&1 && {GOOD}",
        "variable": 'grep -q one "$WORKSPACE/app.py"',
        "path": f"cd '{repo.root}' && {GOOD}",
    }
    checks = [check(name, script + OR_FAIL, tolerate=OLD) for name, script in needs.items()]
    make = {"name": "make", "run": ["make", "-s"], "tolerate": OLD}
    files = {".gitignore": "build\n", "Makefile": f'all:\n\tgrep -q one "$(PWD)/app.py"{OR_FAIL}\n'}
    repo.start(*checks, make, check("old", "false" + OR_FAIL, tolerate=OLD), files=files)
    repo.git("tag", "v1")
    repo.write({**BREAK, "build/data": "x", ".env": "x"})
    for name in ("WORKSPACE", "PWD"):
        monkeypatch.setenv(name, str(repo.root))
    assert repo.validate().statuses == {**dict.fromkeys([*needs, "make"], "fail"), "old": "warn"}


@pytest.mark.parametrize("way", ["package-lock.json", "node_modules/app", "app-1.dist-info"])
def test_a_shared_folder_that_holds_the_change_excuses_nothing(repo, way):
    files = {".gitignore": "node_modules\n.venv\n", "app/index.js": "good"}
    repo.start(check("tests", "false" + OR_FAIL, tolerate=OLD), files=files)
    repo.write({"app/index.js": "bad", "node_modules/other": "x"})
    if way == "node_modules/app":
        (repo.root / way).symlink_to("../app")
    elif way == "package-lock.json":
        repo.write({way: "{}"})
    else:
        origin = json.dumps({"url": repo.root.as_uri(), "dir_info": {}})
        repo.write({f".venv/lib/python3/site-packages/{way}/direct_url.json": origin})
    ran = repo.validate()
    assert ran.code == 1 and way in ran.result("tests")["detail"]


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_a_partial_and_sparse_clone_fetches_the_whole_base(repo, left_out):
    repo.git("config", "uploadpack.allowFilter", "true")
    script = f"{GOOD} && test -e deep/file{OR_FAIL}"
    repo.start(check("tests", script, tolerate=OLD), files={"deep/file": "y"})
    repo.commit(BREAK)
    repo.git("switch", "main")
    clone = repo.beside("clone", "clone", f"--filter={left_out}", "--sparse", "-bfeature", repo.root.as_uri())
    assert "?" in clone.git("rev-list", "--objects", "--missing=print", "origin/main")
    assert clone.validate().result("tests")["detail"] == "exit status 1; it passes on the base"
    assert clone.git("status", "--porcelain") == "" and not (clone.root / "deep").exists()
