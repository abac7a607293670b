import re
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import psutil
import pytest

import planted

HELD = 'group = "{}"\nreason = "Known since spring"\nissue = "https://example.org/1"\n'


def test_a_clean_lane_passes_with_a_subtest_a_step_and_shows_its_smells(project):
    project.configure("prose")
    planted.scenario(project.target, "twin", "add Sow", "get owner")
    project.write("planted/future.toml", 'releases = ">=9"\nsteps = [{ run = ["list"] }]')
    manifest = project.target / "target.toml"
    manifest.write_text(
        manifest.read_text().replace("[engine]", '[engine]\nversion = { exec = ["echo", "1.0"] }')
    )
    outcome = project.pytest("-v", "loopwalk.toml", "--loopwalk-json=out.json")
    assert outcome.status == 0, outcome.text
    assert "3 passed, 1 skipped, 12 subtests passed" in outcome.last_line
    assert "loopwalk.toml::settings SUBPASSED[5 set colour Green]" in outcome.text
    assert "`about` answers only in prose" in outcome.text.partition("= loopwalk =")[2]
    # One Runner serves every item, so the twin of `tasks` costs no call.
    assert (
        project.report()["totals"]["calls"] == planted.run(project.target, "settings", "tasks").totals.calls
    )


def test_a_violation_fails_its_step_until_it_is_held(project):
    project.configure("lowers-values", settings='scenarios = ["settings"]')
    failed = project.pytest("-m", "qa", "--loopwalk-json=out.json")
    [finding] = project.report()["findings"]
    assert failed.status == 1
    assert failed.text.count("SUBFAILED[") == 1
    assert "SUBFAILED[5 set colour Green]\n" in failed.text
    assert 'expected  "Green" from get $.value' in failed.text.partition("= loopwalk =")[0]
    shown = re.search(r"loopwalk replay (\w+)", failed.text)[1]
    assert shown in (finding["group"], finding["fingerprint"])
    assert project.run([sys.executable, "-m", "loopwalk", "replay", shown]).status == 1

    project.write("planted/held/case.toml", HELD.format(finding["group"]))
    known = project.pytest("-v", "loopwalk.toml")
    assert known.status == 0, known.text
    assert "SUBXFAIL[5 set colour Green]" in known.text
    assert "XFAIL (1 held violation)" in known.text
    assert project.pytest("loopwalk.toml", "--loopwalk-no-baseline").status == 1


@pytest.mark.parametrize("options", [[], ["-n", "1"], ["-x"]], ids=["plain", "xdist", "exitfirst"])
def test_a_scenario_with_two_failing_steps_is_one_failure_that_shows_both(project, options):
    project.write("qa/target.toml", 'command = ["echo"]')
    steps = '{ run = ["1"], expect = { "$" = 2 } }, { run = ["5"] }, { run = ["3"], expect = { "$" = 4 } }'
    project.write("qa/walk.toml", f"steps = [{steps}]")
    project.write("loopwalk.toml", '[run]\ntarget = "qa"')
    outcome = project.pytest("loopwalk.toml", "--junitxml=out.xml", *options)
    assert (outcome.status, "= 1 failed in " in outcome.last_line) == (1, True), outcome.text

    [suite] = ElementTree.parse(project.root / "out.xml").getroot()
    [failure] = suite.iter("failure")
    assert suite.get("failures") == "1"
    for text in (outcome.text.partition("= loopwalk =")[0], failure.text):
        shown = re.findall(r"(?s)SUBFAILED\[(.*?)\].*?expected +(\d)\s+seen +(\d).*?loopwalk replay", text)
        assert shown[:2] == [("1 1", "2", "1"), ("3 3", "4", "3")]


def test_perturbing_finds_what_the_plain_lane_does_not(project):
    project.configure("needs-empty-folder", settings='scenarios = ["short"]\nperturb = true')
    planted.scenario(
        project.target, "short", {"write": "TODO.md", "text": "## Tasks\n\n- [ ] #1 Sow\n"}, "done 1"
    )
    outcome = project.pytest("loopwalk.toml")
    assert (outcome.status, "`done` fails in a fresh clone" in outcome.text) == (1, True), outcome.text


def test_a_broken_scenario_is_explained_once_and_other_tests_still_run(project):
    project.configure()
    project.write("planted/typo.toml", 'steps = [{ run = ["list"], expcet = {} }]')
    outcome = project.pytest("-m", "qa", "-r", "N", "--loopwalk-json=out.json")
    assert "3 failed, 1 passed" in outcome.last_line
    assert outcome.text.count("did you mean 'expect'") == 1
    assert "no scenario was walked, so there is no report" in outcome.text
    assert "Traceback" not in outcome.text


def test_a_lane_that_checked_nothing_exits_3(project):
    project.configure(settings='scenarios = ["idle"]')
    project.write("planted/idle.toml", 'setup = false\nsteps = [{ write = "a", text = "a" }]')
    outcome = project.pytest("loopwalk.toml")
    assert (outcome.status, "nothing was checked" in outcome.text) == (3, True), outcome.text


def test_a_step_that_cannot_be_judged_fails(project):
    project.configure(settings='scenarios = ["stuck"]')
    planted.scenario(project.target, "stuck", {"edit": "TODO.md", "old": "not there", "new": ""})
    outcome = project.pytest("loopwalk.toml")
    assert (outcome.status, "SUBFAILED[2 edit TODO.md]" in outcome.text) == (1, True), outcome.text


def test_ctrl_c_stops_the_session_and_the_engine(project):
    project.configure("hang")
    planted.scenario(project.target, "early", "list")
    manifest = project.target / "target.toml"
    manifest.write_text(manifest.read_text().replace("timeout = 2", "timeout = 40"))
    argv = project.argv("loopwalk.toml", "--loopwalk-json=out.json")
    with subprocess.Popen(argv, cwd=project.root, env=project.env, stdout=subprocess.DEVNULL) as session:
        while session.poll() is None and not (hung := _hanging(session.pid)):
            time.sleep(0.1)
        session.send_signal(signal.SIGTERM)
    assert session.returncode == 2
    assert not psutil.wait_procs(hung, timeout=30)[1]
    report = project.report()
    assert (report["interrupted"], [scenario["name"] for scenario in report["scenarios"]]) == (
        True,
        ["early"],
    )


def _hanging(pid):
    try:
        return [
            child
            for child in psutil.Process(pid).children(recursive=True)
            if child.cmdline()[-1:] == ["about"]
        ]
    except psutil.Error:
        return []


def test_exploring_is_one_more_item_in_the_same_report(project):
    project.configure(
        "stores-undefined", settings='scenarios = ["settings"]\nexplore_calls = 60\nexplore_seed = 3'
    )
    outcome = project.pytest("-v", "loopwalk.toml", "--loopwalk-json=out.json")
    assert "loopwalk.toml::settings PASSED" in outcome.text
    assert "loopwalk.toml::explore FAILED" in outcome.text
    assert "SUBFAILED[`add` stores undefined in state.json]\n" in outcome.text
    report = project.report()
    assert (outcome.status, report["exploration"]["seed"], report["scenarios"][0]["name"]) == (
        1,
        3,
        "settings",
    )


def test_an_exploration_in_which_no_write_worked_fails_its_item_and_exits_3(project):
    project.write(
        "qa/target.toml", 'command = ["false"]\ncommands.add = { run = "add {text}", effect = "write" }'
    )
    project.write("loopwalk.toml", '[run]\ntarget = "qa"\nexplore_calls = 5')
    outcome = project.pytest("-m", "qa")
    assert (outcome.status, "no write ever succeeded" in outcome.text) == (3, True), outcome.text
    assert "1 failed, 1 passed" in outcome.last_line


@pytest.mark.parametrize(
    ("steps", "status"),
    [('{ run = ["1"], expect = { "$" = 2 } }', 1), ('{ write = "a", text = "a" }', 3)],
    ids=["failed", "inconclusive"],
)
def test_last_failed_is_not_green_until_the_lane_is(project, steps, status):
    project.write("qa/target.toml", 'command = ["echo"]')
    project.write("qa/walk.toml", f"steps = [{steps}]")
    project.write("loopwalk.toml", '[run]\ntarget = "qa"')
    assert project.pytest("-m", "qa").status == status
    assert project.pytest("--lf").status == status
    assert project.pytest("--lf", "-m", "not qa").status == 0
    project.write("qa/walk.toml", 'steps = [{ run = ["1"] }]')
    mended = project.pytest("--lf", "-v")
    assert mended.status == 0 and "loopwalk.toml::walk PASSED" in mended.text
    assert "loopwalk.toml::walk" not in project.pytest("--lf", "-v").text
