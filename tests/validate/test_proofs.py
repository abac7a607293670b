"""Running a change's own tests on the base."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from validate.checkout import check

# The sizes differ, or Python would keep bytecode from the same second.
BUGGY, FIXED = "def double(n):\n    return n + 2\n", "def double(n):\n    return n * 2 + 0\n"
OLD_TEST = "from calc import double\n\ndef test_old():\n    assert double(2) == 4\n"
NEW_TEST = "from calc import double\n\ndef test_new():\n    assert double(3) == 6\n"
PYTEST = [sys.executable, "-m", "pytest"]
IMPORT_HOOK = """\
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {!r}) if name == "calc" else None
sys.meta_path.append(Finder)
"""


def editable(repo, style):
    """An environment in the checkout that finds `calc` in src/, as an editable install does."""
    home = repo.root / ".venv"
    venv.create(home, symlinks=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "calc_finder.py").write_text(IMPORT_HOOK.format(str(repo.root / "src/calc.py")))
    line = repo.root / "src" if style == "path entry" else "import calc_finder"
    (packages / "calc.pth").write_text(f"{line}\n{sysconfig.get_path('purelib')}\n")
    repo.write({".gitignore": ".venv\n__pycache__\n"})
    return home / "bin/python"


def test_failing_there_is_proof_passing_a_warning_and_not_loading_says_nothing(repo):
    edited = "from calc import double\n\ndef test_edited():\n    assert double({}) == {}\n"
    files = {
        "calc.py": BUGGY,
        "tests/test_calc.py": OLD_TEST,
        "tests/test_edited.py": edited.format(2, 4),
        ".gitattributes": "calc.py export-ignore\n",
    }
    repo.start(files=files, pytest=PYTEST)
    repo.write({"stashed": "x"})
    repo.git("stash", "--include-untracked")
    idle = "def test_idle():\n    assert open('tests/data.txt').read() == 'new'\n"
    repo.write(
        {
            "calc.py": FIXED,
            "extra.py": "",
            "tests/data.txt": "new",
            "tests/test_calc.py": OLD_TEST + NEW_TEST + idle,
            "tests/test_edited.py": edited.format(5, 10),
            "tests/test_extra.py": "import extra\n\ndef test_extra():\n    assert extra\n",
            "tests/test_late.py": "def test_late():\n    import extra\n",
        }
    )
    before = repo.git("stash", "list"), repo.git("status", "--porcelain")
    ran = repo.validate()
    assert ran.lines("pytest on the base") == [
        "proves nothing: tests/test_calc.py::test_idle",
        "proof: tests/test_calc.py::test_new",
        "proof: tests/test_edited.py::test_edited",
        "says nothing: tests/test_extra.py::test_extra",
        "says nothing: tests/test_late.py::test_late",
    ]
    assert ran.last == "PASS: 1 warning, certified"
    assert (repo.git("stash", "list"), repo.git("status", "--porcelain")) == before


@pytest.mark.parametrize("style", ["path entry", "import hook"])
def test_the_base_is_imported_under_an_editable_install(repo, style):
    python = editable(repo, style)
    repo.start(files={"src/calc.py": BUGGY}, pytest=[str(python), "-m", "pytest"])
    repo.write({"src/calc.py": FIXED, "tests/test_calc.py": NEW_TEST})
    assert subprocess.check_output([python, "-c", "import calc; print(calc.double(3))"]) == b"6\n"
    assert repo.validate().lines("pytest on the base") == ["proof: tests/test_calc.py::test_new"]


def test_the_pytest_of_a_check_is_the_one_used(repo, tmp_path):
    script = 'case "$*" in *loopwalk_outcomes*) touch "$NOTES/used";; esac'
    repo.start({"name": "tests", "run": ["sh", "-c", script, "pytest", "-q"]})
    repo.write({"test_calc.py": NEW_TEST})
    assert repo.validate().statuses == {"tests": "pass", "pytest on the base": "skip"}
    assert (tmp_path / "used").exists()


def test_a_moved_or_reformatted_test_is_not_run_there(repo):
    repo.start(files={"calc.py": BUGGY, "tests/test_calc.py": OLD_TEST})
    (repo.root / "tests/test_calc.py").unlink()
    repo.write({"tests/test_moved.py": OLD_TEST.replace("== 4", "==  4  # four")})
    assert repo.validate().statuses == {"tests": "pass"}


@pytest.mark.parametrize(
    ("script", "status"),
    [
        pytest.param("grep -q two app.py", "pass", id="fails on the base"),
        pytest.param("test -e app.py", "warn", id="passes on the base"),
        pytest.param("echo 'Cannot find module x'; exit 1", "skip", id="a missing module"),
        pytest.param("no-such-program", "skip", id="a missing program"),
    ],
)
def test_other_frameworks_use_a_command_template(repo, script, status):
    repo.start(proofs=[{"name": "shell", "run": ["sh", "{file}"], "paths": ["cases/*.sh"]}])
    repo.write({"app.py": "two\n", "cases/a $(b).sh": script})
    ran = repo.validate()
    assert (ran.code, ran.statuses["shell on the base"]) == (0, status)


def test_a_template_is_given_the_files_and_the_names_of_changed_tests(repo):
    template = {"name": "go", "run": ["printf", "%s\n", "{names}", "{files}"], "paths": ["*_test.go"]}
    old = "func TestOld(t *testing.T) { a() }\n"
    repo.start(files={"a_test.go": old}, proofs=[template])
    repo.write({"a_test.go": old + "func TestA(t) { b() }\n", "-b_test.go": "func TestB(t) { c() }\n"})
    log = Path(repo.validate().result("go on the base")["log"])
    assert log.read_text().split() == ["TestB|TestA", "./-b_test.go", "./a_test.go"]


def test_a_link_in_the_base_does_not_carry_a_test_out_of_the_export(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.root / "cases").symlink_to(tmp_path / "outside")
    repo.start(proofs=[{"name": "shell", "run": ["sh", "{file}"], "paths": ["cases/*.sh"]}])
    (repo.root / "cases").unlink()
    repo.write({"cases/a.sh": "false"})
    assert repo.validate().statuses["shell on the base"] == "pass"
    assert list((tmp_path / "outside").iterdir()) == []


def test_a_base_run_inside_a_base_run_can_import(repo):
    """As when a project's own tests run validate."""
    nested = (
        'cp -r "${PYTHONPATH%%:*}" "$NOTES/outer"; PYTHONPATH="$PYTHONPATH:$NOTES/outer" "$0" -c "import csv"'
    )
    repo.start(proofs=[{"name": "nested", "run": ["sh", "-c", nested, sys.executable], "paths": ["case"]}])
    repo.write({"case": "x"})
    assert repo.validate().lines("nested on the base") == ["proves nothing: case"]


def scenario(argument, answer):
    return f'[[steps]]\nrun = ["{argument}"]\nexpect = {{ "$.answer" = {answer} }}\n'


def test_scenarios_are_walked_on_the_bases_engine_even_an_editable_one(repo):
    python = editable(repo, "path entry")
    engine = "import calc, json, sys\nprint(json.dumps({'answer': calc.double(int(sys.argv[1]))}))\n"
    files = {
        "src/calc.py": BUGGY,
        "engine.py": engine,
        "qa/target.toml": f'command = ["{python}", "{{target}}/../engine.py"]\n',
        "qa/old.toml": scenario(2, 4) * 2,
    }
    walk = {"name": "walk", "run": [sys.executable, "-m", "loopwalk", "run", "./qa", "new"]}
    repo.start(walk, files=files)
    repo.write({"qa/new.toml": scenario(3, 6)})
    assert repo.validate().statuses == {"walk": "fail"}
    repo.write({"src/calc.py": FIXED, "qa/idle.toml": scenario(2, 4)})
    ran = repo.validate()
    assert ran.lines("scenarios on the base") == ["proves nothing: qa/idle.toml", "proof: qa/new.toml"]
    assert ran.last == "PASS: 1 warning, certified"


def test_a_scenario_whose_engine_the_base_lacks_says_nothing(repo):
    repo.start(check("tests"))
    target = 'command = ["sh", "{target}/engine.sh"]\n'
    repo.write({"qa/target.toml": target, "qa/engine.sh": "echo '{}'", "qa/new.toml": scenario(3, 6)})
    result = repo.validate().result("scenarios on the base")
    assert result["lines"] == ["says nothing: qa/new.toml"]
    assert "engine.sh is missing" in Path(result["log"]).read_text()
