"""Merging the hooks into an agent's settings, and taking them out."""

import fnmatch
import json
import subprocess
import sys

import pytest

from loopwalk.guard.hosts import HOSTS

CLAUDE = ".claude/settings.json"
THEIRS = {"type": "command", "command": "notify && loopwalk guard turn-end"}
EXISTING = {
    "model": "café",
    "permissions": {"allow": ["Read"], "ask": ["Bash(git push *)"]},
    "hooks": {"Stop": [{"hooks": [THEIRS]}], "PreToolUse": []},
}


def read(repo, file=CLAUDE):
    return json.loads((repo.root / file).read_text())


def test_each_host_gets_its_own_shape_and_unit_of_time(repo):
    repo.cli("guard", "install", "--program=loopwalk", *(f"--host={name}" for name in HOSTS))
    begin, stop = (f"loopwalk guard turn-{name} || exit 1" for name in ("start", "end"))

    def nested(command, timeout=30):
        return [{"hooks": [{"type": "command", "command": command, "timeout": timeout}]}]

    assert read(repo)["hooks"] == {"UserPromptSubmit": nested(begin), "Stop": nested(stop)}
    assert read(repo, ".codex/hooks.json") == {"hooks": read(repo)["hooks"]}
    assert read(repo, ".gemini/settings.json") == {
        "hooks": {"BeforeAgent": nested(begin, 30000), "AfterAgent": nested(stop, 30000)}
    }
    assert read(repo, ".cursor/hooks.json") == {
        "version": 1,
        "hooks": {
            "beforeSubmitPrompt": [{"command": begin, "timeout": 30}],
            "stop": [{"command": stop, "timeout": 30}],
        },
    }
    repo.cli("guard", "uninstall")
    assert [path.name for path in repo.root.iterdir()] == [".git"]


def test_it_merges_can_be_repeated_and_is_undone_to_the_byte(repo):
    original = json.dumps(EXISTING, indent="\t").replace('"model":', '"model" :')
    repo.write({CLAUDE: original})
    assert repo.cli("guard", "install").code == 0
    merged = read(repo)
    assert merged["model"] == "café" and merged["permissions"]["allow"] == ["Read"]
    assert merged["hooks"]["Stop"][0] == {"hooks": [THEIRS]} and len(merged["hooks"]["Stop"]) == 2
    for rule in ("git push *", "git merge *", "gh pr merge *", "* --no-verify", "* --no-verify *"):
        assert merged["permissions"]["ask"].count(f"Bash({rule})") == 1
    assert "already" in repo.cli("guard", "install").out and read(repo) == merged
    repo.cli("guard", "uninstall")
    assert (repo.root / CLAUDE).read_text() == original


def test_the_ask_rules_cover_git_with_options_before_its_subcommand(repo):
    repo.cli("guard", "install")
    globs = [rule.removeprefix("Bash(").removesuffix(")") for rule in read(repo)["permissions"]["ask"]]
    for command in ("git -C a push", "git -C a push origin", "git -C a merge", "git -c a=b merge main"):
        assert any(fnmatch.fnmatchcase(command, glob) for glob in globs), command


def test_comments_in_geminis_settings_stay_in_place(repo):
    file = repo.root / ".gemini/settings.json"
    original = (
        '// Shared.\n{\n  /* Two\n     lines. */\n  "url": "http://a/*b*/", // Not "https".\n'
        '  "ui": {\n    "theme": "dark" // Last.\n  }\n}\n'
    )
    repo.write({".gemini/settings.json": original})
    assert repo.cli("guard", "install").code == 0
    installed = file.read_text()
    assert (
        installed.startswith(original.removesuffix("\n}\n") + ',\n  "hooks": {') and "turn-end" in installed
    )
    assert "already" in repo.cli("guard", "install").out
    repo.cli("guard", "uninstall")
    assert file.read_text() == original
    repo.cli("guard", "install")
    file.write_text(installed + "// Added since.\n")
    repo.cli("guard", "uninstall")
    assert file.read_text() == original + "// Added since.\n"


def test_uninstall_keeps_what_the_user_added_since(repo):
    repo.cli("guard", "install")
    settings = read(repo)
    settings["hooks"]["Stop"][0]["hooks"].append(THEIRS)
    settings["permissions"]["ask"].append("Bash(rm *)")
    repo.write({CLAUDE: json.dumps(settings)})
    repo.cli("guard", "uninstall")
    assert read(repo) == {"hooks": {"Stop": [{"hooks": [THEIRS]}]}, "permissions": {"ask": ["Bash(rm *)"]}}


def test_a_hook_for_an_installation_that_moved_is_replaced(repo, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "R&D/python"))
        repo.cli("guard", "install")
    repo.cli("guard", "install", "--program", "uv run loopwalk")
    (entry,) = read(repo)["hooks"]["Stop"]
    assert entry["hooks"][0]["command"] == "uv run loopwalk guard turn-end || exit 1"


def test_an_installation_inside_the_checkout_is_named_from_its_root(repo, monkeypatch):
    repo.write({".venv/bin/loopwalk": '#!/bin/sh\necho "$@"\n'})
    (repo.root / ".venv/bin/loopwalk").chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(repo.root / ".venv/bin/python"))
    repo.cli("guard", "install")
    command = read(repo)["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert str(repo.root) not in command
    assert subprocess.check_output(command, shell=True, cwd=repo.root / ".venv") == b"guard turn-end\n"


def test_without_a_host_it_installs_for_the_agents_in_use(repo):
    repo.write({".gemini/settings.json": ""})
    repo.cli("guard", "install")
    assert "hooks" in read(repo, ".gemini/settings.json") and not (repo.root / CLAUDE).exists()


@pytest.mark.parametrize(
    ("text", "place"), [('{"a": 1,}', ":1: not valid JSON"), ('{"hooks": {"Stop": {}}}', ": hooks.Stop")]
)
def test_settings_that_cannot_be_read_stop_the_whole_install(repo, text, place):
    repo.write({CLAUDE: text})
    ran = repo.cli("guard", "install", "--host=codex", "--host=claude")
    assert ran.code == 2 and CLAUDE + place in ran.err
    assert (repo.root / CLAUDE).read_text() == text and not (repo.root / ".codex").exists()
