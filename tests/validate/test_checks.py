"""Choosing, scheduling and reporting checks."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from validate.checkout import LOOPWALK, check

# One child stays in the group; the other leaves the session and drops its environment.
LITTER = 'sleep 300 & echo $! >>"$NOTES/pids"; env -i setsid sleep 300 & echo $! >>"$NOTES/pids"'


def meet(mine, theirs):
    """Passes only if the other check runs at the same time."""
    return check(
        mine, f'touch "$NOTES/{mine}"; until [ -e "$NOTES/{theirs}" ]; do sleep 0.01; done', timeout=20
    )


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def survivors(notes):
    pids = [int(pid) for pid in (notes / "pids").read_text().split()]
    assert len(pids) == 2
    return [pid for pid in pids if psutil.pid_exists(pid) and not is_zombie(pid)]


def is_zombie(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_checks_are_chosen_by_path(repo):
    repo.start(check("api", paths=["./api/**", "!*.txt"]), check("web", "false", paths=["web/**", "!*.txt"]))
    repo.write({"api/deep/a.go": "x", "web/notes.txt": "x"})
    assert repo.validate().statuses == {"api": "pass", "web": "skip"}
    assert repo.validate("--all").statuses == {"api": "pass", "web": "fail"}


def test_a_docs_only_change_needs_no_check_but_one_about_docs(repo):
    repo.start(check("tests", "false", paths=["**"]), check("links", paths=["docs/**"]))
    repo.write({"README.md": "x"})
    ran = repo.validate()
    assert (ran.code, ran.statuses["tests"], ran.statuses["links"]) == (0, "skip", "skip")
    repo.write({"docs/guide.md": "x"})
    assert repo.validate().statuses["links"] == "pass"
    repo.write({"tests/fixtures/input.md": "x"})
    assert repo.validate().statuses["tests"] == "fail"


def test_code_that_no_check_covers_is_a_warning(repo):
    repo.start(check("web", paths=["web/**"]))
    repo.write({"app.py": "two\n"})
    ran = repo.validate()
    assert ran.lines("coverage") == ["app.py"] and ran.report["warnings"] == 1


def test_checks_start_together_each_in_its_own_group_with_its_own_log(repo):
    group = [sys.executable, "-Sc", "import os; print(os.getpgrp())"]
    names = ["Unit tests", "unit/tests"]
    repo.start(meet("a", "b"), meet("b", "a"), *({"name": n, "run": group} for n in names))
    repo.write({"app.py": "two\n"})
    ran = repo.validate()
    assert set(ran.statuses.values()) == {"pass"}
    groups = {int((repo.root / ran.result(name)["log"]).read_text()) for name in names}
    assert len(groups - {os.getpgrp()}) == 2


@pytest.mark.parametrize(
    ("jobs", "options"),
    [pytest.param(1, [], id="the setting"), pytest.param(3, ["--jobs", "1"], id="the flag over the setting")],
)
def test_the_job_limit_holds(repo, jobs, options):
    alone = 'mkdir "$NOTES/busy" && sleep 0.2 && rmdir "$NOTES/busy"'
    repo.start(check("a", alone), check("b", alone), jobs=jobs)
    repo.write({"app.py": "two\n"})
    assert repo.validate(*options).statuses == {"a": "pass", "b": "pass"}


def test_lines_come_as_checks_end_and_the_summary_in_planned_order(repo):
    repo.start(
        check("second", 'test -e "$NOTES/built"', after=["first"]),
        check("first", 'sleep 0.2; touch "$NOTES/built"'),
    )
    repo.write({"app.py": "two\n"})
    ran = repo.validate()
    named = [line.split()[:2] for line in ran.out.splitlines() if line.startswith("  ")]
    assert named == [["ok", "first"], ["ok", "second"], ["ok", "second"], ["ok", "first"]]
    assert ran.last == "PASS: 0 warnings, certified"


def test_what_waits_for_a_failed_check_is_not_run(repo):
    repo.start(check("c", after=["b"]), check("b", after=["a"]), check("a", "false"), check("d"))
    repo.write({"app.py": "two\n"})
    assert repo.validate().statuses == {"c": "skip", "b": "skip", "a": "fail", "d": "pass"}


def test_a_failure_shows_its_failing_lines_and_the_last_line_counts_warnings(repo):
    noisy = r"seq 500; printf 'a.c:3: error: \033]0;x\007 no\nF401 unused\n --> b.py:1:8\n'; seq 500; exit 3"
    repo.start(check("build", noisy), rules=[{"kind": "protected", "paths": ["app.py"]}])
    repo.write({"app.py": "two\n"})
    ran = repo.validate()
    assert (ran.code, ran.last) == (1, "FAIL: 1 failure, 1 warning")
    assert "a.c:3: error:" in ran.out and "exit status 3" in ran.out and "\x1b" not in ran.out
    assert "F401 unused" in ran.out and len(ran.out.splitlines()) < 40


def test_a_missing_program_fails_unless_the_check_is_optional(repo):
    missing = {"run": ["no-such-program"]}
    repo.start(
        {"name": "needed", **missing},
        {"name": "extra", "optional": True, **missing},
        check("present", "exit 127", optional=True),
    )
    repo.write({"app.py": "two\n"})
    ran = repo.validate()
    assert ran.statuses == {"needed": "fail", "extra": "skip", "present": "fail"}
    assert "'no-such-program' is missing" in ran.result("needed")["detail"]


def test_a_check_gets_its_folder_and_variables_but_not_those_of_a_git_hook(repo, monkeypatch):
    script = 'test -e here && test "$MODE" = ci && test -z "$GIT_INDEX_FILE"'
    repo.start(check("web", script, cwd="web", env={"MODE": "ci"}))
    repo.write({"web/here": "x"})
    monkeypatch.setenv("GIT_INDEX_FILE", "elsewhere")
    assert repo.validate().statuses == {"web": "pass"}


def test_a_check_is_ended_at_its_time_limit(repo):
    repo.start(check("slow", "trap '' TERM; sleep 20", timeout=0.1))
    repo.write({"app.py": "two\n"})
    ran = repo.validate()
    assert (ran.code, ran.result("slow")["detail"]) == (1, "timed out after 0.1 s")


def test_a_passing_check_leaves_nothing_running(repo, tmp_path):
    repo.start(check("server", LITTER))
    repo.write({"app.py": "two\n"})
    assert repo.validate().result("server")["detail"] == "ended 2 processes that it left running"
    assert survivors(tmp_path) == []


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name
)
def test_a_stopped_validate_leaves_nothing_running_and_no_certificate(repo, tmp_path, number):
    repo.start(check("server", f'test -e "$NOTES/hang" || exit 0; {LITTER}; touch "$NOTES/up"; wait'))
    repo.write({"app.py": "two\n"})
    assert repo.validate().report["certified"]
    (tmp_path / "hang").touch()
    with subprocess.Popen(
        [*LOOPWALK, "validate", "--force"],
        cwd=repo.root,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as running:
        try:
            eventually((tmp_path / "up").exists)
            running.send_signal(number)
            assert running.wait(30) == (-number if number == signal.SIGKILL else 130)
        finally:
            running.kill()
    eventually(lambda: not survivors(tmp_path))
    assert not repo.certificate.exists()


def test_a_check_that_runs_validate_fails_and_does_not_hang(repo):
    repo.start({"name": "again", "run": [*LOOPWALK, "validate"], "timeout": 20})
    repo.write({"app.py": "two\n"})
    assert "would never end" in repo.validate().lines("again")[0]


def test_json_on_stdout_stands_alone(repo):
    repo.start()
    repo.write({"app.py": "two\n"})
    ran = repo.cli("validate", "--json", "-")
    assert json.loads(ran.out)["verdict"] == "pass" and ran.err.endswith("certified\n")


@pytest.mark.parametrize(("script", "code", "status"), [("true", 0, "pass"), ("false", 1, "fail")])
def test_the_outcome_goes_to_a_ledger(repo, script, code, status):
    repo.start(check("tests", script))
    repo.write({"app.py": "two\n"})
    ran = repo.validate("--ledger", "records")
    assert ran.code == code and ran.last.startswith(status.upper())
    (record,) = json.loads(repo.cli("ledger", "read", "records", "--kind", "phase-outcome", "--json").out)
    assert record["body"]["status"] == record["body"]["results"][0]["status"] == status
    assert str(repo.root) not in json.dumps(record["body"])
    assert repo.validate().report["reused"] is (status == "pass")
