"""The examples in the two manuals, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from loopwalk.guard.config import GuardConfig, read_guard_config
from loopwalk.validate.config import Config, read_config

ROOT = Path(__file__).parents[2]


def first_line(example):
    return example.partition("\n")[0]


def examples(language):
    pages = [(ROOT / "docs" / name).read_text() for name in ("validate.md", "guard.md")]
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)]


def steady(text):
    return re.sub(r"\(([0-9a-f]{8}|[\d.]+ s)\)", "()", text)


@pytest.mark.parametrize("settings", examples("toml"), ids=first_line)
def test_settings_are_accepted(tmp_path, settings):
    (tmp_path / "loopwalk.toml").write_text(settings)
    assert (read_config(tmp_path), read_guard_config(tmp_path)) != (Config(), GuardConfig())


@pytest.mark.parametrize("transcript", examples("console"), ids=first_line)
def test_commands_print_what_is_shown(repo, monkeypatch, transcript):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    repo.commit({"loopwalk.toml": examples("toml")[0]})
    repo.git("switch", "--create", "feature")
    for step in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        printed = subprocess.check_output(command, shell=True, cwd=repo.root, text=True)
        assert re.fullmatch(".*".join(map(re.escape, steady(shown).split("..."))), steady(printed)), printed


def settings_with(text):
    [settings] = [example for example in examples("toml") if text in example]
    return settings


def test_the_checks_shown_notice_only_stale_generated_files(repo, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    repo.commit(
        {
            "loopwalk.toml": settings_with("temporary_index"),
            ".gitignore": ".loopwalk/",
            "Makefile": "generate:\n\tcp schema/a copy\n",
            "qa/target.toml": 'command = ["echo"]',
            "qa/one.toml": 'steps = [{ run = ["1"] }]',
        }
    )
    repo.write({"schema/a": "new", "copy": "new"})
    assert repo.validate().statuses == {"walk": "pass", "generated": "pass"}
    repo.write({"schema/a": "newer"})
    assert repo.validate().statuses["generated"] == "fail"


def test_the_template_shown_is_filled_as_described(repo, tmp_path, monkeypatch):
    (go := tmp_path / "bin/go").parent.mkdir()
    go.write_text(f'#!/bin/sh\necho "$@" > "{tmp_path}/arguments"\nexit 1\n')
    go.chmod(0o755)
    monkeypatch.setenv("PATH", str(go.parent), prepend=os.pathsep)
    repo.commit({"loopwalk.toml": examples("toml")[0] + settings_with("validate.proofs")})
    repo.write({"calc/sum_test.go": "func TestSum(t *testing.T) {}\n"})
    assert repo.validate().statuses["go on the base"] == "pass"
    assert (tmp_path / "arguments").read_text() == "test ./calc -run TestSum\n"


def test_the_rules_shown_fire_as_described(repo):
    repo.commit({"loopwalk.toml": settings_with("validate.rules")})
    repo.write({"src/cli.py": 'option("--loud")\n', "a.js": "it.only()\n"})
    assert (
        repo.validate().statuses.items()
        >= {"together": "warn", "listed": "warn", "added-line": "fail"}.items()
    )


def test_the_make_targets_for_contributors_exist():
    targets = re.findall(r"(?m)^make (\w+)", (ROOT / "CONTRIBUTING.md").read_text())
    assert targets
    # A real run would start this suite again.
    subprocess.run(["make", "--dry-run", *targets], cwd=ROOT, capture_output=True, check=True)


def test_this_repositorys_make_validate_runs_its_own_checks():
    planned = subprocess.check_output(["make", "--dry-run", "validate"], cwd=ROOT, text=True)
    assert "loopwalk validate" in planned
    assert ("make", "unit") in [check.run for check in read_config(ROOT).checks]
