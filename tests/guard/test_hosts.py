"""The installed commands, run by a shell with the input that each host documents."""

import json
import os
import shlex
import subprocess

import pytest

from guard.agent import end, start
from validate.checkout import LOOPWALK


def claude(root):
    common = {"session_id": "s", "cwd": root, "permission_mode": "default", "transcript_path": "t.jsonl"}
    stop = {"stop_hook_active": False, "last_assistant_message": "Done.", "background_tasks": []}
    return {"UserPromptSubmit": {**common, "prompt_id": "p", "prompt": "Go"}, "Stop": {**common, **stop}}


def codex(root):
    common = {"session_id": "s", "turn_id": "t", "cwd": root, "model": "m", "permission_mode": "default"}
    stop = {"stop_hook_active": False, "transcript_path": None, "last_assistant_message": None}
    return {"UserPromptSubmit": {**common, "prompt": "Go"}, "Stop": {**common, **stop}}


def gemini(root):
    common = {"session_id": "s", "cwd": root, "transcript_path": "t.json", "timestamp": "0", "prompt": "Go"}
    return {
        "BeforeAgent": common,
        "AfterAgent": {**common, "prompt_response": "Done.", "stop_hook_active": False},
    }


def cursor(root):
    common = {"conversation_id": "c", "generation_id": "g", "workspace_roots": ["/other", root]}
    common["cursor_version"] = "2.0"
    return {"beforeSubmitPrompt": common, "stop": {**common, "status": "completed", "loop_count": 0}}


def fire(repo, file, name, event):
    (entry,) = json.loads((repo.root / file).read_text())["hooks"][name]
    (handler,) = entry.get("hooks", [entry])
    text = json.dumps({**event, "hook_event_name": name})
    env = {**os.environ, "PATH": os.defpath}  # no environment is activated for a hook
    return subprocess.run(
        handler["command"], shell=True, cwd=repo.root, env=env, input=text, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("host", "file", "fixed", "text"),
    [
        (claude, ".claude/settings.json", {"decision": "block"}, "reason"),
        (codex, ".codex/hooks.json", {"decision": "block"}, "reason"),
        (gemini, ".gemini/settings.json", {"decision": "deny"}, "reason"),
        (cursor, ".cursor/hooks.json", {}, "followup_message"),
    ],
    ids=["claude", "codex", "gemini", "cursor"],
)
def test_a_host_is_blocked_once_in_its_own_words(repo, host, file, fixed, text):
    repo.start()
    repo.cli("guard", "install", "--host", host.__name__)
    begin, stop = host(str(repo.root)).items()
    ran = [fire(repo, file, *begin)]
    repo.write({"app.py": "two\n"})
    ran += [fire(repo, file, *event) for event in (stop, begin, stop)]
    assert [process.returncode for process in ran] == [0] * 4
    assert ran[0].stdout == ran[2].stdout == ""
    block = json.loads(ran[1].stdout)
    assert "app.py" in block.pop(text) and block == fixed
    assert json.loads(ran[3].stdout or "{}").keys() <= {"systemMessage"}
    assert "not validated" in ran[3].stdout + ran[3].stderr


def test_cursor_running_claude_codes_hooks_too_blocks_a_stop_once(repo):
    repo.start()
    repo.cli("guard", "install", "--host=claude", "--host=cursor")
    stop = cursor(str(repo.root))["stop"]
    start(repo, session_id="c")
    repo.write({"app.py": "two\n"})
    first = fire(repo, ".cursor/hooks.json", "stop", stop)
    second = fire(repo, ".claude/settings.json", "Stop", stop)
    assert "followup_message" in first.stdout and (second.stdout, second.stderr) == (first.stdout, "")
    assert end(repo, **stop | {"session_id": "c", "loop_count": 1}) == {}


def test_a_cursor_turn_that_the_user_aborted_is_not_sent_back(repo):
    repo.start()
    start(repo)
    repo.write({"app.py": "two\n"})
    assert end(repo, hook_event_name="stop", status="aborted") == {}
    assert "followup_message" in end(repo, hook_event_name="stop", status="completed")


@pytest.mark.parametrize(
    ("words", "given", "env"),
    [
        (["turn-end"], b"", {}),
        (["turn-end"], b"\xff[", {}),
        (["turn-end"], b'{"cwd": "no/such/folder"}', {}),
        (["turn-end"], b'{"session_id": [], "cwd": 3}', {}),
        (["turn-end"], b"{}", {"PATH": ""}),
        (["turn-end", "--unknown", "word"], b"{}", {}),
        (["turn-start"], b"[]", {}),
    ],
    ids=["empty", "not-json", "no-folder", "odd-types", "no-git", "unknown-option", "start"],
)
def test_any_error_lets_the_turn_through_with_a_message(repo, words, given, env):
    argv = [*LOOPWALK, "guard", *words]
    ran = subprocess.run(argv, cwd=repo.root, env=os.environ | env, input=given, capture_output=True)
    assert ran.returncode == 0
    if words == ["turn-start"]:
        assert ran.stdout == b"" and b"not checked" in ran.stderr
    else:
        assert "not checked" in json.loads(ran.stdout)["systemMessage"]


def test_a_broken_installation_does_not_exit_2(repo):
    repo.cli("guard", "install", "--program", shlex.join([LOOPWALK[0], "deleted/loopwalk.py"]))
    assert fire(repo, ".claude/settings.json", "Stop", {}).returncode == 1
    repo.write({"broken/hashlib.py": "raise ImportError('half installed')"})
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(["broken", os.environ.get("PYTHONPATH", "broken")])}
    ran = subprocess.run(
        [*LOOPWALK, "guard", "turn-end"], cwd=repo.root, env=env, input=b"", capture_output=True
    )
    assert ran.returncode == 1 and b"half installed" in ran.stderr


def test_a_warm_hook_imports_nothing_heavy(repo):
    repo.start()
    start(repo, session_id="")
    repo.write({"app.py": "two\n"})
    argv = [LOOPWALK[0], "-Ximporttime", *LOOPWALK[1:], "guard", "turn-end"]
    ran = subprocess.run(argv, cwd=repo.root, input="{}", capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "app.py" in ran.stdout and "hashlib" in imported
    assert imported.isdisjoint({"attrs", "cattrs", "pathspec", "psutil"})
