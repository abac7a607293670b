"""What people give init: files of commands, a session at the prompt, and mistakes."""

import os
import pty
import subprocess
import sys
import tomllib

import pytest

from loopwalk.errors import InputError
from loopwalk.init.recording import Recorder
from loopwalk.init.script import expand, parse
from loopwalk.init.tool import Tool
from onboarding.driving import HERE, init, invoke

JAR = ("sh", str(HERE / "jar.sh"))


def words_of(text):
    return [
        [expand(word, {"HOME": "/h", "A": "x y"}.get) for word in line.words] for line in parse(text, "f")
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("t add 'a  b' \"c \\\"d\\\"\" e\\ f ''", [["t", "add", "a  b", 'c "d"', "e f", ""]]),
        ("#!/bin/sh\n\nt a#b # why\r\nt b\r", [["t", "a#b"], ["t", "b"]]),
        ("t a \\\n  b && t c; t d", [["t", "a", "b"], ["t", "c"], ["t", "d"]]),
        ("t '$A' \"$A\" ${A}z \\$A ~/f a~ '$1'", [["t", "$A", "x y", "x yz", "$A", "/h/f", "a~", "$1"]]),
        ("t a >/dev/null 2>&1 || true", [["t", "a"]]),
        ("```console\n$ t a\nIt's done (1 | 2)\n$ t b\n```", [["t", "a"], ["t", "b"]]),
        ("t\u00a0a 'one\ntwo'", [["t", "a", "one\ntwo"]]),
    ],
)
def test_lines_are_split_as_a_shell_would(text, expected):
    assert words_of(text) == expected


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("echo a  b > f", b"a b\n"),
        ("echo -n a >> f", b"a"),
        ("printf 'a\\tb\\n' > f", b"a\tb\n"),
        ("cat > f <<'END'\n# Title\n$ it's | text\nEND", b"# Title\n$ it's | text\n"),
    ],
)
def test_files_are_written_without_a_shell(line, written):
    tool = Tool.of(JAR, None, (), 30)
    with tool.bench({}).calling() as executor:
        recorder = Recorder(tool, executor)
        [parsed] = parse(line, "f")
        recorder.run(parsed, bare=True)
    assert recorder.world.entries["f"].content == written


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("jar add 'open", "quote is never closed"),
        ("jar list | head", "no pipes"),
        ("jar add < f", "input is closed"),
        ("jar add “Broad bean”", "typographic"),
        ("jar add $(date)", "NAME=$(tool ...)"),
        ("jar add $TOKEN", "--pass-env TOKEN"),
        ("jar show $ID3", "announced 0 ids"),
        ("jar list > out.txt", "Leave the > out"),
        ("cat > f <<END\nnever closed", "no line says END"),
        ("cd somewhere", "leave `cd` out"),
        ("shake-it", "put `jar` first"),
        ("false", "false ended with status 1"),
        ("echo x > /etc/loopwalk-test", "outside the workspace"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_written(tmp_path, line, message):
    with pytest.raises(InputError) as refusal:
        init(tmp_path, f"jar init\n{line}\n", *JAR)
    assert str(refusal.value).startswith("commands.txt:2: ") and message in str(refusal.value)
    assert not (tmp_path / "qa").exists()


@pytest.mark.parametrize(
    ("commands", "words", "message"),
    [
        ("# nothing\n", JAR, "there is no command"),
        ("shake\n", JAR, "usage: jar COMMAND"),
        ("list\n", ["no-such-tool-here"], "is not on PATH"),
        ("list\n", [str(HERE / "jar.txt")], "is not executable"),
        ("list\n", ["jar", "--package", "jar"], "NAME@RELEASE"),
        ("list\n", [*JAR, "--out", "commands.txt/qa"], "is not a folder"),
        ("20\n", ["sleep", "--timeout", "0.1"], "did not end within 0.1 s"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(tmp_path, commands, words, message):
    with pytest.raises(InputError, match=message):
        init(tmp_path, commands, *words)
    assert not (tmp_path / "qa").exists()


@pytest.mark.parametrize("name", ["target.toml", "first-walk.toml"])
def test_nothing_is_overwritten_or_even_run(tmp_path, name):
    (tmp_path / "qa").mkdir()
    (tmp_path / "qa" / name).write_text("mine")
    with pytest.raises(InputError, match="overwrites nothing"):
        init(tmp_path, f"export JAR_LOG={tmp_path}/calls\ninit\n", *JAR)
    assert [path.read_text() for path in (tmp_path / "qa").iterdir()] == ["mine"]
    assert not (tmp_path / "calls").exists()


def test_a_session_at_the_prompt_makes_a_target_that_works_in_another_checkout(tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "jar.sh").write_text((HERE / "jar.sh").read_text())
    ours, theirs = pty.openpty()
    os.write(ours, b"init\nadd 'Broad bean'\nshake\n:undo\nlist | wc\n!mkdir shelf\njar show 1\n:done\n")
    argv = [sys.executable, "-m", "loopwalk", "init", "sh", "jar.sh"]
    ended = subprocess.run(argv, cwd=project, stdin=theirs, capture_output=True, text=True, timeout=120)
    os.close(ours), os.close(theirs)
    assert ended.returncode == 0, ended.stderr
    assert "Stored bean #1" in ended.stdout and "not recorded: no shell" in ended.stdout
    steps = tomllib.loads((project / "qa/first-walk.toml").read_text())["steps"]
    expected = [["add", "Broad bean"], ["mkdir", "shelf"], ["show", "{{ id1 }}"]]
    assert [step.get("run") or step["exec"] for step in steps] == expected
    project.rename(tmp_path / "moved")
    assert "PASSED" in invoke("run", "moved/qa")
