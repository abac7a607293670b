"""The examples in docs/ledger.md do what the page says."""

import os
import re
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

from loopwalk.ledger import check_ledger

PAGE = (Path(__file__).parents[2] / "docs/ledger.md").read_text()


def example(language):
    [found] = [block.content for block in MarkdownIt().parse(PAGE) if block.info == language]
    return found


def timeless(text):
    """Times and stamps differ from run to run."""
    return re.sub(
        r"\d{4}-\d\d-\d\d \d\d:\d\d|[0-9a-f]{7}(\+dirty)?|\b\d+\.\d+\.\d+|unknown", "", text
    ).split()


def shell(script):
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "COLUMNS": "80"}
    return subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True, timeout=120)


def test_the_shell_examples_print_what_is_shown():
    done = shell(example("sh"))
    assert (done.returncode, done.stderr) == (0, "")
    assert timeless(done.stdout) == timeless(example("text"))

    transcripts = "".join(block.content for block in MarkdownIt().parse(PAGE) if block.info == "console")
    statuses = []
    for step in re.split(r"(?m)^\$ ", transcripts)[1:]:
        command, _, shown = step.partition("\n")
        done = shell(command)
        statuses.append(done.returncode)
        printed = done.stdout + done.stderr
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL), printed
    assert statuses == [0, 0, 1]


def test_the_record_shown_is_a_whole_record(cli, folder):
    folder.add(example("markdown"))
    assert [record["id"] for record in cli.records(folder)] == ["PO-0-1"]


def test_the_settings_shown_are_the_defaults():
    defaults = check_ledger()
    Path("loopwalk.toml").write_text(example("toml"))
    assert check_ledger() == defaults


def test_the_python_example_runs(capsys):
    exec(example("python"), {})
    assert capsys.readouterr().out == "DR-0-1 hold\n"
