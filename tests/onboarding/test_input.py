"""What people give init: files of commands, a session at the prompt, and mistakes."""

import contextlib
import os
import pty
import re
import shlex
import subprocess
import sys
import tomllib

import click
import pytest

from loopwalk.errors import InputError
from loopwalk.init.recording import Recorder
from loopwalk.init.script import expand, parse
from loopwalk.init.tool import Tool
from onboarding.driving import DOCS, EXAMPLE, HERE, init, invoke, python
from onboarding.recorded import record

JAR = ("sh", str(HERE / "jar.sh"))


def words_of(text):
    return [
        [expand(word, {"HOME": "/h", "A": "x y"}.get) for word in line.words] for line in parse(text, "f")
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(
            "t add 'a  b' \"c \\\"d\\\"\" e\\ f ''", [["t", "add", "a  b", 'c "d"', "e f", ""]], id="quotes"
        ),
        pytest.param("#!/bin/sh\n\nt a#b # why\r\nt b\r", [["t", "a#b"], ["t", "b"]], id="comments"),
        pytest.param(
            "t \\ \n a \\\n  b && t c; t d",
            [["t", "a", "b"], ["t", "c"], ["t", "d"]],
            id="continuations and lists",
        ),
        pytest.param(
            "t '$A' \"$A\" ${A}z \\$A ~/f a~ '$1'",
            [["t", "$A", "x y", "x yz", "$A", "/h/f", "a~", "$1"]],
            id="variables",
        ),
        pytest.param("t a >/dev/null 2>&1 || true", [["t", "a"]], id="discarded output"),
        pytest.param(
            "```console\n$ t a\nIt's done (1 | 2)\n$ t b\n```",
            [["t", "a"], ["t", "b"]],
            id="a console transcript",
        ),
        pytest.param(
            "me@box:~/p$ t 'a\n> b' \"<<c\"\nout\n$ t d 2> log",
            [["t", "a\nb", "<<c"], ["t", "d"]],
            id="a long prompt",
        ),
        pytest.param(
            "t\u00a0a 'one\ntwo'", [["t", "a", "one\ntwo"]], id="a no-break space and a quoted newline"
        ),
    ],
)
def test_lines_are_split_as_a_shell_would(text, expected):
    assert words_of(text) == expected


@pytest.mark.parametrize(
    ("line", "written"),
    [
        pytest.param("echo a  b > f", b"a b\n", id="echo"),
        pytest.param("echo -n a >> f", b"a", id="echo -n appends"),
        pytest.param("printf 'a\\tb\\n' > f", b"a\tb\n", id="printf"),
        pytest.param(
            "cat > f <<'END'\n# Title\n$ it's | text\nEND", b"# Title\n$ it's | text\n", id="a heredoc"
        ),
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
        pytest.param("jar add 'open", "quote is never closed", id="an open quote"),
        pytest.param("jar list || jar init", "there is no ||", id="an alternative"),
        pytest.param("jar list |", "a command is missing", id="an open pipe"),
        pytest.param("jar add < f", "there is no file f", id="input from a missing file"),
        pytest.param("jar add <name> f", "<name> is a placeholder", id="a placeholder"),
        pytest.param("jar add <<END\n`date`\nEND", "<<'END'", id="a substitution in a heredoc"),
        pytest.param("printf %5.2f 1 | jar add", "not %5.2f", id="a format that is not worked out"),
        pytest.param("jar add “Broad bean”", "typographic", id="curly quotes"),
        pytest.param("jar add $(date)", "NAME=$(tool ...)", id="a substitution"),
        pytest.param("jar add $TOKEN", "--pass-env TOKEN", id="an unset variable"),
        pytest.param("jar show $ID3", "announced 0 ids", id="an id not yet given"),
        pytest.param("jar list >", "put a file after", id="output to no file"),
        pytest.param("cat > f <<END\nnever closed", "no line says END", id="an open heredoc"),
        pytest.param("cd somewhere", "there is no folder somewhere", id="cd to no folder"),
        pytest.param("cd ..", ": .. leads outside the workspace", id="cd out of the project"),
        pytest.param("shake-it", "put `jar` first", id="an unknown program"),
        pytest.param("false", "false ended with status 1", id="a failing program"),
        pytest.param("echo x > /etc/loopwalk-test", "outside the workspace", id="a path outside"),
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
        pytest.param("# nothing\n", JAR, "there is no command", id="no command"),
        pytest.param("shake\n", JAR, "usage: jar COMMAND", id="nothing succeeds"),
        pytest.param("list\n", ["no-such-tool-here"], "is not on PATH", id="not on PATH"),
        pytest.param("list\n", [str(HERE / "jar.txt")], "is not executable", id="not executable"),
        pytest.param("list\n", ["./build/jar"], "there is no such file", id="a path to nothing"),
        pytest.param("list\n", [*JAR, "--pass-env", "A=b"], "write --pass-env A.", id="a value to pass"),
        pytest.param("list\n", [*JAR, "--with", "a<2"], "Give --package", id="a pin with no package"),
        pytest.param(
            "list\n",
            ["jar", "--package", "npm:jar@1", "--with=--global"],
            "not a requirement",
            id="a bad pin",
        ),
        pytest.param("list\n", ["jar", "--package", "jar"], "NAME@RELEASE", id="a bad package"),
        pytest.param(
            "list\n", [*JAR, "--out", "commands.txt/qa"], "is not a folder", id="out is inside a file"
        ),
        pytest.param("20\n", ["sleep", "--timeout", "0.1"], "did not end within 0.1 s", id="a timeout"),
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
        init(tmp_path, f"export JAR_LOG={tmp_path}/calls\ninit\n", "--no-contain", *JAR)
    assert [path.read_text() for path in (tmp_path / "qa").iterdir()] == ["mine"]
    assert not (tmp_path / "calls").exists()


def test_a_session_at_the_prompt_makes_a_target_that_works_in_another_checkout(tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "jar.sh").write_text((HERE / "jar.sh").read_text())
    ours, theirs = pty.openpty()
    os.write(
        ours,
        b"init\nadd 'Broad bean'\nshake\n:undo\nlist &\n"
        b"!mkdir a; cd a\n:undo\n:undo\n!mkdir shelf\njar show 1\n:done\n",
    )
    argv = [sys.executable, "-m", "loopwalk", "init", "sh", "jar.sh"]
    ended = subprocess.run(argv, cwd=project, stdin=theirs, capture_output=True, text=True, timeout=120)
    os.close(ours), os.close(theirs)
    assert ended.returncode == 0, ended.stderr
    assert "Stored bean #1" in ended.stdout and "not recorded: nothing can run" in ended.stdout
    steps = tomllib.loads((project / "qa/first-walk.toml").read_text())["steps"]
    expected = [["add", "Broad bean"], ["mkdir", "shelf"], ["show", "{{ id1 }}"]]
    assert [step.get("run") or step["exec"] for step in steps] == expected
    project.rename(tmp_path / "moved")
    assert "PASSED" in invoke("run", "moved/qa")


def example(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", (DOCS / "init-commands.md").read_text())[1]


def test_the_manuals_commands_make_a_target_that_passes(tmp_path):
    made = init(tmp_path, example("sh"), "--", *python(EXAMPLE / "notes.py"))
    assert [step["cwd"] for step in made.steps if step.get("run", [""])[0] == "list"] == ["garden"] * 2
    assert "Water the beans" in next(step["text"] for step in made.steps if step.get("write") == "all.json")
    assert not made.violations()


@pytest.mark.qa
def test_the_manuals_package_is_installed_with_its_extra_and_its_pin(tmp_path):
    (tmp_path / "commands.txt").write_text("touch .env\ndotenv set USER foo\ndotenv get USER")
    invoke(*shlex.split(example("console"))[2:])
    engine = tomllib.loads((tmp_path / "qa/target.toml").read_text())["engine"]
    assert engine == {"pypi": "python-dotenv[cli]", "release": "0.19.1", "with": ["click<8"]}
    assert "PASSED" in invoke("run", "qa")


def test_a_script_that_was_saved_with_crlf_is_named_as_the_cause(tmp_path):
    (script := tmp_path / "jar").write_bytes(b"#!/bin/sh\r\necho hello\r\n")
    script.chmod(0o755)
    with pytest.raises(InputError, match="jar:1: a #! line cannot end in CRLF"):
        init(tmp_path, "list\n", "./jar")


def test_a_settings_file_among_the_tools_words_does_not_name_it(tmp_path):
    (tool := tmp_path / "jot").write_text(
        '#!/bin/sh\ncase $3 in add) echo "$4" >> db ;; list) cat db ;; *) exit 2 ;; esac'
    )
    tool.chmod(0o755)
    (tmp_path / "settings.ini").touch()
    made = init(tmp_path, "jot add kale\njot list", "--", "./jot", "--config", "settings.ini")
    assert made.target["name"] == "jot" and set(made.commands) == {"add", "list"}


def test_an_option_of_the_tool_is_told_where_to_go(tmp_path):
    with pytest.raises(click.UsageError, match=r"after --: .* -- TOOL --config"):
        init(tmp_path, "add kale", "jot", "--config", "settings.ini")


def test_another_program_in_a_file_of_arguments_is_told_how_to_run(tmp_path, capsys):
    with contextlib.chdir(tmp_path):
        record("mkdir beds\nsow kale\nadd kale")
    printed = capsys.readouterr().err
    assert "write `!mkdir`" in printed and "!sow" not in printed
