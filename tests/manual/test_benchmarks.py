"""A whole benchmark takes up to an hour, so its command is only checked against the program's options."""

import re
import runpy
import shlex
import sys
from argparse import ArgumentParser

import pytest

from api.pages import DOCS, blocks, page
from loopwalk.cli.explore import command as explore

COMMANDS = [shlex.split(line) for block in blocks("benchmarks.md", "sh") for line in block.splitlines()]
SCRIPTS = DOCS.parent / "benchmarks"


class Parsed(Exception):
    pass


@pytest.mark.parametrize(
    "words", [words for words in COMMANDS if words[0] == "python"], ids=lambda words: words[1]
)
def test_a_script_starts_and_takes_its_arguments(words, monkeypatch):
    def parse_and_stop(parser, parse=ArgumentParser.parse_args):
        raise Parsed(parse(parser))

    monkeypatch.syspath_prepend(SCRIPTS)
    monkeypatch.setattr(sys, "argv", words[1:])
    monkeypatch.setattr(ArgumentParser, "parse_args", parse_and_stop)
    with pytest.raises(Parsed) as stopped:
        runpy.run_path(str(DOCS.parent / words[1]), run_name="__main__")
    assert all((SCRIPTS / "tools" / name).is_dir() for name in getattr(stopped.value.args[0], "tools", ()))


def test_the_exploration_takes_its_arguments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [words] = [words for words in COMMANDS if words[0] == "loopwalk"]
    assert explore.make_context("explore", words[2:]).params["seconds"] == 600


def test_the_page_names_every_script():
    scripts = {path.name for path in SCRIPTS.glob("*.py") if "__main__" in path.read_text()}
    assert set(re.findall(r"benchmarks/(\w+\.py)", page("benchmarks.md"))) == scripts
