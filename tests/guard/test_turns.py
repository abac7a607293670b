"""Which turns are sent back."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from guard.agent import blocks, end, hook, start
from validate.checkout import check

EDIT = {"app.py": "two\n"}


def follow(answer):
    """Run the command of a block, as an agent would, from some other folder."""
    (command,) = [line for line in answer["reason"].splitlines() if line.startswith("  cd ")]
    return subprocess.run(command, shell=True, cwd="/", capture_output=True, text=True).stdout


def test_an_unvalidated_edit_is_blocked_with_its_files_and_a_command_that_settles_it(repo):
    repo.start()
    repo.write({"earlier.py": "x"})
    start(repo)
    repo.write({**EDIT, "odd\nname": "x", "README.md": "x"})
    answer = end(repo)
    assert answer["reason"].splitlines()[1:3] == ["  app.py", '  "odd\\nname"']
    assert not any(word in answer["reason"] for word in ("earlier.py", "README.md", "--all"))
    assert follow(answer).endswith("certified\n")
    assert end(repo) == {}


def test_work_committed_on_the_main_line_gets_a_command_that_still_checks_it(repo):
    repo.start()
    repo.git("switch", "main")
    start(repo)
    repo.commit(EDIT)
    assert follow(end(repo)).endswith("certified\n")
    assert end(repo) == {}


def test_a_validated_turn_passes_until_its_code_is_edited_again(repo):
    repo.start()
    start(repo)
    repo.write(EDIT)
    repo.validate()
    repo.commit({"README.md": "x"})
    assert end(repo) == {}
    repo.write({"app.py": "three\n"})
    assert blocks(repo)


@pytest.mark.parametrize(
    "work",
    [
        lambda repo: None,
        lambda repo: repo.write({"README.md": "x", "docs/picture.svg": "x"}),
        lambda repo: (repo.write({"app.py": "three\n"}), repo.write(EDIT)),
        lambda repo: repo.commit(),
        lambda repo: repo.write({".env": "x"}),
    ],
    ids=["nothing", "docs", "undone", "only-committed", "secret"],
)
def test_a_turn_that_changed_no_code_passes_though_the_tree_is_unvalidated(repo, work):
    repo.start(secrets=[".env"])
    repo.write(EDIT)
    start(repo)
    work(repo)
    assert end(repo) == {}


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("active", [False, True])
def test_it_blocks_once_by_its_own_record(repo, restarts, active):
    repo.start()
    for text in ("two", "three"):
        start(repo)
        repo.write({"app.py": text})
        assert blocks(repo, stop_hook_active=active)
        if restarts:
            start(repo)
        repo.write({"more.py": text})
        answer = end(repo, stop_hook_active=active)
        assert list(answer) == ["systemMessage"] and "app.py, more.py" in answer["systemMessage"]
    start(repo)
    assert end(repo) == {}


@pytest.mark.parametrize("most", [0, 3])
def test_a_setting_gives_the_number_of_blocks(repo, most):
    repo.start(guard={"max_blocks": most})
    start(repo)
    repo.write(EDIT)
    assert [blocks(repo) for _ in range(4)] == [True] * most + [False] * (4 - most)


def test_the_command_can_be_set(repo):
    repo.start(guard={"command": "make validate"})
    start(repo)
    repo.write(EDIT)
    assert f"cd '{repo.root}' && make validate\n" in end(repo)["reason"]


def test_each_session_has_its_own_record(repo):
    repo.start()
    start(repo, session_id="../a")
    start(repo, session_id="../b")
    repo.write(EDIT)
    start(repo, session_id="late")
    assert [blocks(repo, session_id=session) for session in ("../a", "late", "../b")] == [True, False, True]


def test_an_interrupted_turns_edits_stay_in_view(repo):
    repo.start()
    start(repo)
    repo.write(EDIT)
    start(repo)
    assert blocks(repo)


def test_a_turn_that_changed_only_ci_files_is_told_to_say_so(repo):
    repo.start()
    start(repo)
    repo.write({".github/workflows/ci.yml": "x"})
    repo.validate()
    assert "unverified until CI has run" in end(repo)["reason"]


def test_a_subfolder_is_the_same_checkout(repo):
    repo.start()
    start(repo)
    repo.write({"web/app.js": "x"})
    assert "web/app.js" in hook("turn-end", repo.root / "web")["reason"]


@pytest.mark.parametrize(
    "command", [("worktree", "add", "--detach"), ("clone", ".")], ids=lambda command: command[0]
)
def test_a_turn_that_moved_to_another_checkout_says_that_it_was_not_checked(repo, command):
    repo.start()
    start(repo)
    other = repo.beside("other", *command)
    other.write(EDIT)
    answer = end(other)
    assert list(answer) == ["systemMessage"]
    assert "not checked" in answer["systemMessage"] and "another checkout" in answer["systemMessage"]


def test_an_error_lets_the_turn_through_and_the_next_turn_starts_afresh(repo):
    repo.start()
    start(repo)
    repo.write(EDIT)
    assert blocks(repo)
    repo.configure(check("tests"), guard={"max_blocks": -1})
    answer = end(repo)
    assert list(answer) == ["systemMessage"] and "guard.max_blocks" in answer["systemMessage"]
    repo.configure(check("tests"))
    start(repo)
    repo.write({"new.py": "x"})
    assert blocks(repo)


def test_a_tree_past_the_size_limit_is_not_checked(repo):
    repo.start(max_files=2)
    start(repo)
    repo.write({"third": "x"})
    assert "not checked: 3 files are past the limit" in end(repo)["systemMessage"]


def test_week_old_records_are_pruned(repo):
    repo.start()
    start(repo, session_id="old")
    folder = repo.root / ".git/loopwalk/turns"
    old = set(folder.iterdir())
    for path in old:
        os.utime(path, (0, 0))
    repo.write(EDIT)
    start(repo)
    assert len(old) == 2 and old.isdisjoint(folder.iterdir())


def test_a_format_1_turn_record_still_holds(repo):
    repo.commit({"app.py": "one\n", "same.py": "x"})
    folder = shutil.copytree(Path(__file__).with_name("frozen"), repo.root / ".git/loopwalk/turns")
    (record,) = folder.glob("session-*")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"root": str(repo.root)}))
    repo.write(EDIT)
    assert end(repo)["reason"].splitlines()[1:3] == [
        "  app.py",
        "Run this shell command, and fix what it reports:",
    ]
