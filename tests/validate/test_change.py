"""What the change is, and where it is measured from."""

import pytest

from loopwalk.validate.base import find_base
from loopwalk.validate.change import read_change
from loopwalk.validate.repo import find_repo
from loopwalk.validate.scope import Scope
from validate.checkout import check


def changed(checkout, main=""):
    repo = find_repo(checkout.root)
    return list(read_change(repo, find_base(repo, main), Scope()).files)


def test_committed_staged_unstaged_and_untracked_work_all_count(repo):
    repo.start(files={"gone": "x", "touched": "x", ".gitignore": "ignored\n"})
    repo.commit({"committed": "x"})
    repo.write({"staged": "y"})
    repo.git("add", "staged")
    (repo.root / "staged").unlink()  # so that only the index holds it
    repo.write({"app.py": "two\n", "untracked": "x", "ignored": "x", "touched": "x"})
    (repo.root / "gone").unlink()
    assert repo.validate().report["changed"] == ["app.py", "committed", "gone", "staged", "untracked"]


def test_later_work_on_the_main_line_is_not_part_of_it(repo):
    repo.start()
    repo.commit({"mine": "x"})
    repo.git("switch", "main")
    repo.commit({"theirs": "x"})
    repo.git("switch", "feature")
    assert changed(repo) == ["mine"]


def test_a_pushed_feature_branch_is_still_measured_from_the_main_line(repo):
    repo.commit({"first": "x"})
    clone = repo.beside("clone", "clone", ".")
    clone.git("switch", "--create", "feature")
    clone.commit({"pushed": "x"})
    clone.git("push", "--set-upstream", "origin", "feature")
    assert changed(clone) == ["pushed"]


def test_an_upstream_that_is_a_main_line_comes_first(repo):
    repo.commit({"first": "x"})
    clone = repo.beside("clone", "clone", ".")
    clone.commit({"unpushed": "x"})
    assert changed(clone) == ["unpushed"]
    clone.git("switch", "--create", "feature")
    clone.git("branch", "--set-upstream-to=origin/main")
    assert changed(clone) == ["unpushed"]


def test_then_origins_head_then_main_then_master_each_at_its_later_fork_point(repo):
    order = ["remotes/origin/trunk", "heads/trunk", "heads/main", "remotes/origin/main", "heads/master"]
    repo.git("switch", "--create", "feature")
    commits = {ref: repo.commit({f"file{number}": "x"}) for number, ref in enumerate(order)}
    for ref, commit in commits.items():
        repo.git("update-ref", f"refs/{ref}", commit)
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    for ref in ("heads/trunk", "remotes/origin/trunk", "remotes/origin/main", "heads/main", "heads/master"):
        assert find_base(find_repo(repo.root)).commit == commits[ref], ref
        repo.git("update-ref", "-d", f"refs/{ref}")


def test_the_main_line_with_no_upstream_measures_from_head(repo):
    repo.git("update-ref", "refs/remotes/origin/main", repo.commit({"first": "x"}))
    repo.git("branch", "--move", "master")
    repo.commit({"committed": "x"})
    repo.write({"loose": "x"})
    assert changed(repo) == ["loose"]


def test_a_repository_with_no_main_line_uses_its_own_upstream(repo):
    repo.commit({"first": "x"})
    repo.git("branch", "--move", "develop")
    clone = repo.beside("clone", "clone", ".")
    clone.git("remote", "set-head", "origin", "--delete")
    clone.commit({"unpushed": "x"})
    assert changed(clone) == ["unpushed"]


def test_the_main_line_can_be_named_and_the_base_chosen(repo):
    first = repo.start(main="develop")
    repo.git("branch", "develop", repo.commit({"released": "x"}))
    repo.commit({"mine": "x"})
    assert repo.validate().report["changed"] == ["mine"]
    assert repo.validate("--base", first).report["changed"] == ["mine", "released"]
    refused = repo.validate("--base", "nowhere")
    assert refused.code == 2 and "'nowhere' is not a commit" in refused.err


def test_a_worktree_and_a_detached_head_are_measured_from_the_main_line(repo):
    repo.commit({"first": "x"})
    worktree = repo.beside("worktree", "worktree", "add", "-b", "side")
    worktree.commit({"there": "x"})
    repo.git("switch", "--detach")
    repo.commit({"here": "x"})
    assert (changed(worktree), changed(repo)) == (["there"], ["here"])


def test_before_the_first_commit_everything_is_new(repo):
    repo.configure(check("tests"))
    repo.write({"staged": "x", "test_new.py": "def test_new(): pass\n"})
    repo.git("add", "staged")
    ran = repo.validate()
    assert ran.report["changed"] == ["loopwalk.toml", "staged", "test_new.py"]
    assert ran.last == "PASS: 0 warnings, certified"


def test_a_shallow_clone_that_lacks_the_fork_point_checks_everything_and_says_so(repo):
    repo.start()
    repo.commit({"mine": "x"})
    repo.git("switch", "main")
    clone = repo.beside("clone", "clone", "--depth=1", "--no-single-branch", "-bfeature", repo.root.as_uri())
    ran = clone.validate()
    assert ran.report["changed"] == ["app.py", "loopwalk.toml", "mine"]
    assert ran.statuses == {"tests": "pass", "base": "warn"}
    assert "git fetch --unshallow" in ran.out


@pytest.mark.parametrize(
    ("options", "detached"),
    [(["--depth=1", "-bfeature"], True), (["--depth=1"], False), (["--single-branch", "-bfeature"], False)],
    ids=["pull request", "push to main", "one whole branch"],
)
def test_a_base_in_doubt_runs_every_check_and_excuses_nothing(repo, options, detached):
    needs_file = check("tests", "cat needed", paths=["needed"], tolerate=["already-failing"])
    repo.start(needs_file, files={"needed": "x"})
    (repo.root / "needed").unlink()
    repo.commit()
    repo.git("switch", "main")
    if "-bfeature" not in options:
        repo.git("merge", "feature")
    clone = repo.beside("clone", "clone", *options, repo.root.as_uri())
    if detached:
        clone.git("switch", "--detach")
    ran = clone.validate()
    assert (ran.code, ran.statuses) == (1, {"tests": "fail", "base": "warn"})


def test_a_certificate_that_skipped_a_check_is_not_reused_once_the_base_is_in_doubt(repo):
    repo.start(check("tests"), check("web", "false", paths=["web/**"]))
    repo.commit({"app.py": "two\n"})
    assert repo.validate().report["certified"]
    repo.git("branch", "--move", "main", "other")
    assert repo.validate().statuses["web"] == "fail"


@pytest.mark.parametrize("committed", [False, True])
def test_odd_file_names_stay_whole_and_are_printed_harmlessly(repo, committed):
    repo.start(check("tests", paths=["*.py"]), rules=[{"kind": "protected", "paths": ["*.py"]}])
    names = ["-n.py", "a b.py", "new\nline.py", 'é"q".py', "*.py", ":(top)x.py", "\x1b[2J.py", "\udcff.py"]
    (repo.commit if committed else repo.write)(dict.fromkeys(names, "x"))
    ran = repo.validate()
    assert ran.report["changed"] == sorted(names)
    assert len(ran.lines("protected")) == len(names) and "\x1b" not in ran.out
    assert ran.statuses["tests"] == "pass" and ran.report["certified"]


def test_an_edit_that_git_was_told_to_overlook_counts(repo):
    repo.start()
    repo.git("update-index", "--assume-unchanged", "app.py")
    repo.write({"app.py": "hidden\n"})
    assert changed(repo) == ["app.py"]
