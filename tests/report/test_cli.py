import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from loopwalk.errors import HarnessError
from loopwalk.store.saved import saved_runs
from report.runs import loopwalk, parrot, read_json, saying

FORMATS = ("json", "html", "junit", "markdown")
EVERY_REPORT = [word for name in FORMATS for word in (f"--{name}", f"out/{name}")]
MANUAL = Path(__file__).parents[2] / "docs" / "reports.md"


@pytest.fixture
def failing(tmp_path):
    return parrot(tmp_path, bad=[saying("x", "y")])


@pytest.fixture
def passing(tmp_path):
    return parrot(tmp_path, good=[saying("x")])


def hold(folder, group):
    (folder / "held").mkdir()
    (folder / "held" / "a.toml").write_text(f'group = "{group}"\nreason = "known"\nissue = "7"')


def reports():
    return {name: Path("out", name).read_text() for name in FORMATS}


def test_a_saved_run_renders_as_it_did_with_no_engine(failing):
    first = loopwalk("run", failing, *EVERY_REPORT)
    written = reports()
    shutil.rmtree(failing)
    shutil.rmtree("out")
    again = loopwalk("report", *EVERY_REPORT)
    assert (again.code, again.out, reports()) == (1, first.out, written)
    assert len(saved_runs(Path.cwd())) == 1


def test_the_printed_repro_command_works(failing):
    [command] = re.findall("loopwalk (replay .*)", loopwalk("run", failing).out)
    replayed = loopwalk(*command.split())
    assert (replayed.code, "still fails" in replayed.out.lower()) == (1, True)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        pytest.param(["--json", "."], "--json .: this is a folder", id="a folder"),
        pytest.param(["--html", "file/report.html"], "file is not a folder", id="below a file"),
        pytest.param(["--markdown", "x" * 300], "cannot write there", id="name too long"),
        pytest.param(["--json", "same", "--junit", "./same"], "--json goes there too", id="one file twice"),
        pytest.param(
            ["--json", "-", "--markdown", "/dev/stdout"], "--json goes there too", id="stdout twice"
        ),
    ],
)
def test_a_path_that_cannot_be_written_is_refused_before_the_run(passing, options, complaint):
    Path("file").write_text("")
    before = set(Path().rglob("*"))
    outcome = loopwalk("run", passing, *options)
    assert (outcome.code, outcome.out, complaint in outcome.err) == (2, "", True)
    assert set(Path().rglob("*")) == before


def test_a_report_on_standard_output_is_alone_there(passing):
    outcome = loopwalk("run", passing, "--json", "-")
    assert json.loads(outcome.out)["verdict"] == "passed"
    assert "PASSED" in outcome.err


def test_a_report_that_fails_late_costs_neither_the_others_nor_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr("loopwalk.report.deliver._unwritable", lambda _: "")  # it was fine at the start
    Path("file").write_text("")
    folder = parrot(tmp_path, good=[saying("x")], bad=[saying("x", "y")])
    options = ["--json", "file/run.json", "--junit", "junit.xml"]
    outcome = loopwalk("run", folder, "good", *options)
    assert (outcome.code, "file/run.json: cannot write" in outcome.err) == (3, True)
    assert Path("junit.xml").exists()
    assert loopwalk("run", folder, "bad", *options).code == 1


def test_the_verdict_survives_a_run_that_cannot_be_saved(passing):
    Path(".loopwalk").write_text("")
    outcome = loopwalk("run", passing)
    assert (outcome.code, "PASSED" in outcome.out, "was not saved" in outcome.err) == (0, True, True)


def test_the_baseline_holds_unless_it_is_turned_off(failing):
    loopwalk("run", failing, "--json", "run.json")
    hold(failing, read_json("run.json")["groups"][0]["group"])
    assert loopwalk("report").code == 1
    assert loopwalk("report", "--rejudge").code == 0
    assert loopwalk("run", failing, "--no-baseline").code == 1
    assert loopwalk("run", failing).code == 0
    assert (loopwalk("report").code, loopwalk("report", "--no-baseline").code) == (0, 1)


PLUGIN = """
from loopwalk import PASS, Objection, oracle

@oracle("no-x", "No call says x")
def no_x(scene):
    for result in scene.step.calls:
        yield Objection(("x",), "It says x", "no x", "x") if "x" in result.argv else PASS
"""


def test_rejudging_uses_todays_oracles_and_calls_no_engine(passing, tmp_path):
    loopwalk("run", passing, "--json", "first.json")
    assert loopwalk("report", "--rejudge", "--json", "same.json").code == 0
    assert read_json("same.json") == read_json("first.json")

    parrot(tmp_path, 'plugins = ["extra.py"]')
    (passing / "extra.py").write_text(PLUGIN)
    (passing / "parrot.sh").unlink()
    outcome = loopwalk("report", "--rejudge", "--json", "judged.json")
    assert (outcome.code, "It says x" in outcome.out) == (1, True)
    assert all(Path(finding["repro"]).is_file() for finding in read_json("judged.json")["findings"])

    shutil.rmtree(passing)
    orphaned = loopwalk("report", "judged.json", "--rejudge")
    assert (orphaned.code, "no-x: this oracle was used in the run" in orphaned.out) == (3, True)


def test_rejudging_follows_a_regrade(failing, tmp_path):
    loopwalk("run", failing)
    assert "untyped-success" in loopwalk("report").out
    parrot(tmp_path, 'oracles.untyped-success = { severity = "off", reason = "It is for people" }')
    assert "only in prose" not in loopwalk("report", "--rejudge").out


def test_report_with_nothing_to_read():
    assert "no run is saved" in loopwalk("report").err
    outcome = loopwalk("report", "absent.json")
    assert (outcome.code, "absent.json: cannot read" in outcome.err) == (2, True)


def test_a_job_summary_is_added_to(failing, monkeypatch):
    Path("job.md").write_text("Earlier.\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "job.md")
    loopwalk("run", failing, "--markdown", "own.md")
    assert Path("job.md").read_text() == f"Earlier.\n{Path('own.md').read_text()}\n"
    Path("job.md").write_text("x" * 999_700)
    loopwalk("report")
    assert Path("job.md").read_text().endswith("too long for a job summary.\n\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "no/such/folder")
    outcome = loopwalk("report")
    assert (outcome.code, "GITHUB_STEP_SUMMARY: cannot write" in outcome.err) == (1, True)


def test_a_run_is_posted_once_however_often_it_is_repeated(failing):
    assert "Posted" in loopwalk("run", failing, "--ledger", "runs").err
    assert "Nothing posted" in loopwalk("run", failing, "--ledger", "runs").err
    [record] = json.loads(loopwalk("ledger", "read", "runs", "--kind", "qa-report", "--json").out)
    body = record["body"]
    assert (body["target"], body["verdict"], body["totals"]["violations"]) == ("parrot", "failed", 1)
    assert body["groups"][0]["oracle"] == "expectation"


def test_a_post_that_fails_is_no_pass_and_loses_no_report(passing, monkeypatch):
    def fail(*_):
        raise HarnessError("the forge is down")

    monkeypatch.setattr("loopwalk.ledger.post_draft", fail)
    assert loopwalk("run", passing, "--ledger", "runs", "--json", "run.json").code == 3
    assert read_json("run.json")["verdict"] == "passed"


def test_a_comparison_is_written_in_every_format_and_rendered_again(tmp_path):
    old, new = (parrot(tmp_path / side, good=[saying("x")]) for side in ("old", "new"))
    (new / "parrot.sh").write_text("echo other")
    first = loopwalk("compare", old, new, "--ledger", "runs", *EVERY_REPORT)
    written = reports()
    [fingerprint] = re.findall("loopwalk replay (.*)", first.out)
    assert all(fingerprint in text and "other" in text for text in written.values())
    assert len(saved_runs(Path.cwd())) == 2
    shutil.copy("out/json", "compared.json")
    again = loopwalk("report", "compared.json", *EVERY_REPORT)
    assert (first.code, again.code, again.out, reports()) == (1, 1, first.out, written)
    assert "this is a comparison" in loopwalk("merge", "compared.json").err
    assert json.loads(loopwalk("ledger", "read", "runs", "--json").out)[0]["body"]["mode"] == "compare"


def test_the_manuals_examples():
    manual = MANUAL.read_text()
    lines = [line for block in re.findall("```sh\n(.*?)```", manual, re.S) for line in block.splitlines()]
    assert len(lines) > 5
    for line in lines:
        outcome = loopwalk(*shlex.split(line, comments=True)[1:])
        assert outcome.code == 0, (line, outcome)
    assert (Path(__file__).parent / "samples" / "summary.txt").read_text() in manual
