"""Still fails, fixed, or could not tell."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import planted
from loopwalk.model.step import ScenarioFile, Step
from loopwalk.runner.bench import Bench
from loopwalk.triage.replay import Answer, replay
from triage.front import LOOPWALK, found, loopwalk, sh

REFUSE = 'import sys\nif {}:\n    sys.exit(\'{{"error": "no", "code": "no"}}\')\n'


@pytest.fixture
def folder(tmp_path):
    return planted.target(tmp_path, "lowers-values")


def build(folder: Path, path: Path, first: str = "", *, mended: bool = False) -> Path:
    """Another build of the engine, which does `first` before anything else."""
    off = "import os\nos.environ['PLANTED_FAULTS'] = ''\n" * mended
    path.write_text(first + off + (folder / "todo.py").read_text())
    return path


def test_a_finding_is_found_by_fingerprint_group_file_and_held_entry(folder, tmp_path, monkeypatch):
    finding = found(folder, "settings")
    for name in (finding.fingerprint, finding.group.upper()):
        ended = loopwalk("replay", name)
        assert ended.status == 1 and ended.out.startswith("Still fails: ")
    assert loopwalk("run", folder, finding.repro).status == 1
    loopwalk("triage", "--hold", finding.group, "--reason", "known")

    monkeypatch.chdir(tmp_path)
    assert loopwalk("replay", finding.repro).status == 1
    assert loopwalk("replay", finding.group).status == 2
    assert loopwalk("replay", finding.group, folder).status == 1
    planted.switch(folder)
    ended = loopwalk("replay", next(folder.glob("held/repros/*")))
    assert ended.status == 0 and ended.out.startswith("Fixed: ")


@pytest.mark.parametrize(
    ("first", "status", "why"),
    [
        pytest.param(
            REFUSE.format("sys.argv[1] == 'init'"),
            3,
            "was not reached: in step 1",
            id="an earlier step is refused",
        ),
        pytest.param(
            REFUSE.format("sys.argv[1] == 'set'"), 3, "no longer gets that far", id="the command is refused"
        ),
        pytest.param(
            REFUSE.format("'Deep Red' in sys.argv"),
            3,
            "The command works on other input",
            id="only its value is refused",
        ),
        pytest.param(
            "import sys\nif sys.argv[1] == 'get':\n    None.value\n",
            3,
            "fails in another way",
            id="the read crashes",
        ),
    ],
)
def test_a_finding_that_is_absent_is_not_always_fixed(folder, tmp_path, first, status, why):
    planted.scenario(folder, "red", {"run": ["set", "colour", "Deep Red"]})
    repro = found(folder, "red").repro
    ended = loopwalk("replay", repro, "--engine", build(folder, tmp_path / "other.py", first))
    assert (ended.status, why in ended.out) == (status, True), ended


@pytest.mark.parametrize(
    ("oracle", "steps", "why"),
    [
        pytest.param(
            "equivalence",
            [Step(mutate="crlf", files="GONE.md"), Step(run=("list",))],
            "nothing to change",
            id="mutation finds no file",
        ),
        pytest.param(
            "crash",
            [Step(edit="GONE.md", old="a", new="b"), Step(run=("list",))],
            "could not be judged",
            id="edit finds no file",
        ),
        pytest.param(
            "crash",
            [Step(run=("list",), probes=("read-back/3",))],
            "could not be made",
            id="probe cannot be made",
        ),
        pytest.param(
            "lost-update",
            [Step(run=("list",), probes=())],
            "had nothing to check",
            id="oracle checks nothing",
        ),
    ],
)
def test_missing_evidence_is_not_a_fix(folder, oracle, steps, why):
    repro = ScenarioFile(shows="0" * 12, oracle=oracle, steps=(Step(run=("init",)), *steps))
    result = replay(Bench.open(str(folder)), repro)
    assert (result.answer, why in result.why) == (Answer.COULD_NOT_TELL, True), result.why


def test_what_shows_by_chance_gets_several_tries(folder, tmp_path):
    planted.switch(folder, "random-answer")
    repro = found(folder, "settings", oracle="determinism").repro
    count = tmp_path / "count"
    late = (
        f"import os\nopen({str(count)!r}, 'a').write('x')\n"
        f"if os.path.getsize({str(count)!r}) < 6:\n    os.environ['PLANTED_FAULTS'] = ''\n"
    )
    engine = build(folder, tmp_path / "late.py", late)
    assert loopwalk("replay", repro, "--engine", engine, "--tries", 1).status == 0
    count.unlink()
    ended = loopwalk("replay", repro, "--engine", engine)
    assert ended.status == 1 and ", on try " in ended.out


def test_git_bisect_finds_the_commit_and_skips_one_that_is_broken(folder, tmp_path):
    repro, repository = found(folder, "settings").repro, tmp_path / "source"
    repository.mkdir()
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(
            ["git", *identity, *words], cwd=repository, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    git("init")
    for subject, first in [
        ("good", ""),
        ("broken", "(\n"),
        ("still good", ""),
        ("guilty", ""),
        ("later", ""),
    ]:
        build(folder, repository / "todo.py", f"# {subject}\n{first}", mended="good" in subject)
        git("add", ".")
        git("commit", "-m", subject)
    git("bisect", "start", "HEAD", "HEAD~4")
    git("bisect", "run", *LOOPWALK, "replay", repro, "--bisect", "--engine", "todo.py")
    assert git("log", "-1", "--format=%s", "bisect/bad") == "guilty\n"

    broken = build(folder, tmp_path / "broken.py", "(\n")
    assert loopwalk("replay", repro, "--bisect", "--engine", broken).status == 125
    assert loopwalk("replay", repro, "--bisect", "--engine", "unbuilt.py").status == 125
    assert loopwalk("replay", "0123456789ab", "--bisect").status == 128
    assert loopwalk("replay", repro, "--bisect-fix").status == 0


def test_the_kept_workspace_is_before_the_failing_step(folder):
    out = loopwalk("replay", found(folder, "settings").group, "--keep").out
    project, step = (line.partition(": ")[2] for line in out.splitlines()[-2:])
    state = Path(project, ".todo/state.json")
    try:
        assert "green" not in state.read_text()
        assert sh(step).status == 0
        assert "green" in state.read_text()
    finally:
        shutil.rmtree(Path(project).parent)


def test_a_script_is_exported_only_where_the_defect_shows(folder):
    group = found(folder, "settings").group
    assert sh(loopwalk("replay", group, "--export", "-").out).status == 1
    planted.switch(folder)
    assert loopwalk("replay", group, "--export", "none.sh").status == 2
    assert not Path("none.sh").exists()
