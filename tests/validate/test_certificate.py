"""When a certificate is written, kept and voided."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from loopwalk.validate.repo import find_repo
from loopwalk.validate.scope import Scope
from loopwalk.validate.tree import read_tree
from validate.checkout import check

COUNTED = check("tests", 'echo run >>"$NOTES/runs"; test ! -e "$NOTES/broken"')
FROZEN = Path(__file__).with_name("frozen")


def runs(notes):
    return len((notes / "runs").read_text().split())


def fingerprint(checkout):
    return read_tree(find_repo(checkout.root), Scope()).fingerprint


def certified(repo, **keys):
    repo.start(COUNTED, **keys)
    repo.write({"new.py": "first"})
    assert repo.validate().report["certified"]


def test_an_unchanged_tree_skips_the_checks_unless_forced(repo, tmp_path):
    certified(repo)
    assert repo.validate().last == "PASS: 0 warnings, certified" and runs(tmp_path) == 1
    assert repo.validate("--force").code == 0 and runs(tmp_path) == 2


def test_a_failed_run_removes_it(repo, tmp_path):
    certified(repo)
    (tmp_path / "broken").touch()
    assert repo.validate("--force").code == 1 and not repo.certificate.exists()


def test_a_tree_that_changes_during_the_run_is_not_certified(repo):
    repo.start(check("format", "echo tidy >app.py"))
    repo.write({"app.py": "two\n"})
    ran = repo.validate()
    assert (ran.code, ran.lines("certificate")) == (1, ["app.py"]) and not repo.certificate.exists()


def test_a_commit_and_a_rebase_that_keep_the_contents_keep_it(repo, tmp_path):
    certified(repo)
    before = repo.commit()
    assert repo.validate().report["reused"]
    repo.git("switch", "main")
    repo.commit()
    repo.git("rebase", "main", "feature")
    assert repo.git("rev-parse", "HEAD") != before
    assert repo.validate().report["reused"] and runs(tmp_path) == 1


def test_a_second_edit_to_an_untracked_file_voids_it_even_with_the_same_size_and_time(repo, tmp_path):
    certified(repo)
    path = repo.root / "new.py"
    time.sleep(0.15)  # a younger file's digest is never remembered
    assert repo.validate().report["reused"]
    before = path.stat()
    path.write_text("other")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not repo.validate().report["reused"] and runs(tmp_path) == 2


def test_the_fingerprint_covers_names_executable_bits_and_link_targets_but_not_ignored_files(repo):
    repo.commit({"app.py": "x", ".gitignore": "*.log\n"})
    link, app = repo.root / "link", repo.root / "app.py"
    seen = [fingerprint(repo)]
    for edit in (
        lambda: app.chmod(0o755),
        lambda: link.symlink_to("a"),
        lambda: (link.unlink(), link.symlink_to("b")),
        lambda: (link.unlink(), link.write_text("b")),
        lambda: link.rename(repo.root / "link2"),
        app.unlink,
    ):
        edit()
        seen.append(fingerprint(repo))
    assert len(set(seen)) == 7
    repo.write({"out.log": "x"})
    assert fingerprint(repo) == seen[-1]


def test_an_edit_in_a_submodule_is_part_of_the_change_and_voids_it(repo):
    repo.commit({"lib.py": "x"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(repo.root), "inner")
    certified(repo)
    repo.write({"inner/lib.py": "y"})
    ran = repo.validate()
    assert not ran.report["reused"] and "inner/lib.py" in ran.report["changed"]


def test_a_docs_edit_renews_it_without_running_the_checks(repo, tmp_path):
    certified(repo)
    repo.write({"README.md": "x"})
    assert repo.validate().report["certified"] and runs(tmp_path) == 1
    assert json.loads(repo.certificate.read_text())["fingerprint"] == fingerprint(repo)


def test_each_worktree_has_its_own(repo):
    certified(repo)
    worktree = repo.beside("worktree", "worktree", "add", "--detach")
    worktree.write({"new.py": "first"})
    ran = worktree.validate()
    assert not ran.report["reused"] and ran.report["fingerprint"] == fingerprint(repo)
    assert worktree.certificate.exists() and repo.git("status", "--porcelain") == "?? new.py"


def test_a_change_to_ci_files_alone_is_never_certified(repo):
    repo.start()
    repo.write({".github/workflows/ci.yml": "x", "README.md": "x"})
    for options in ([], ["--all"]):
        assert repo.validate(*options).last == "PASS: 1 warning, no certificate"
        assert not repo.certificate.exists()
    repo.write({"app.py": "two\n"})
    assert repo.validate().report["certified"]


def test_an_empty_change_is_certified_only_after_every_check_ran(repo):
    repo.start()
    assert repo.validate().last == "PASS: 0 warnings, no certificate"
    assert repo.validate("--all").last == "PASS: 0 warnings, certified"


def test_no_link_is_followed(repo, tmp_path):
    repo.commit({"folder/file": "x"})
    outside = (repo.root / "folder").rename(tmp_path / "outside")
    (repo.root / "folder").symlink_to(outside)
    (repo.root / "link").symlink_to(outside / "file")
    before = fingerprint(repo)
    (outside / "file").write_text("changed")
    assert fingerprint(repo) == before


def test_no_git_filter_or_monitor_runs(repo, tmp_path):
    failing = check("tests", "false", tolerate=["already-failing"])
    repo.start(failing, files={".gitattributes": "*.py filter=spy\n", "same.py": "x"})
    for key in ("filter.spy.clean", "filter.spy.smudge"):
        repo.git("config", "--global", key, 'touch "$NOTES/spied"; cat')
    repo.git("config", "core.fsmonitor", 'touch "$NOTES/spied"; false')
    repo.write({"app.py": "two\n", "same.py": "x"})
    assert "needs the git filter 'spy'" in repo.validate().out and not (tmp_path / "spied").exists()


def test_configured_secrets_are_left_out(repo):
    certified(repo, secrets=[".env*"], rules=[{"kind": "added-line", "pattern": "KEY"}])
    repo.write({".env.local": "KEY=swordfish"})
    assert repo.validate().report["reused"]
    ran = repo.validate("--force")
    assert ran.report["changed"] == ["new.py"] and "swordfish" not in ran.out


def test_untracked_credentials_are_left_out_by_default_but_tracked_ones_and_samples_count(repo):
    certified(repo, files={".npmrc": "fund=false"})
    repo.write(dict.fromkeys([".env", "web/.env.local", "tls/server.key", ".netrc"], "swordfish"))
    assert repo.validate().report["reused"]
    repo.write(dict.fromkeys([".npmrc", ".env.example", "tests/sample.pem"], "x"))
    ran = repo.validate()
    assert not ran.report["reused"]
    assert ran.report["changed"] == [".env.example", ".npmrc", "new.py", "tests/sample.pem"]
    repo.configure(COUNTED, secrets=[])
    assert ".env" in repo.validate().report["changed"]


@pytest.mark.parametrize(
    "limit", [{"max_files": 3}, {"max_file_mib": 0.001}, {"max_total_mib": 0.001}], ids=str
)
def test_past_a_size_limit_the_state_is_unknown_and_nothing_is_certified(repo, limit):
    certified(repo, **limit)
    repo.write({"large": "x" * 2000})
    ran = repo.validate()
    assert ran.last == "PASS: 1 warning, no certificate" and not repo.certificate.exists()
    assert f"past the limit {next(iter(limit))}" in ran.out


def test_an_edit_to_ignored_settings_voids_it(repo):
    certified(repo, files={".gitignore": "loopwalk.toml\n"})
    repo.configure(check("stricter", "false"))
    assert repo.validate().code == 1


def test_a_report_written_into_the_checkout_does_not_void_it(repo):
    repo.start()
    repo.write({"app.py": "two\n"})
    assert repo.cli("validate", "--json", "out.json").code == 0
    assert repo.validate().report["reused"]


def frozen_checkout(repo):
    shutil.copy(FROZEN / "settings-1.toml", repo.root / "loopwalk.toml")
    repo.commit({"app.py": "one\n"})
    repo.write({"app.py": "two\n"})
    repo.certificate.parent.mkdir(exist_ok=True)
    return (FROZEN / "certificate-1.json").read_text()


def test_a_format_1_certificate_and_settings_still_hold(repo):
    frozen = frozen_checkout(repo)
    repo.certificate.write_text(frozen)
    ran = repo.validate()
    assert ran.report["reused"] and ran.result("tests")["sorted_as"] == "already-failing"
    repo.configure(check("tests"))
    repo.validate()
    assert json.loads(repo.certificate.read_text()).keys() == json.loads(frozen).keys()


@pytest.mark.parametrize("edit", [('"format": 1', '"format": 2'), ("}", ""), ('"warn"', '"fine"')], ids=str)
def test_a_newer_or_damaged_certificate_counts_as_none(repo, edit):
    text = frozen_checkout(repo).replace(*edit)
    repo.certificate.write_text(text)
    assert repo.validate().report["reused"] is False
