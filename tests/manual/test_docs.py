"""The pages that no feature's own tests cover, and the links between all of them."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from loopwalk.cli.group import loopwalk
from loopwalk.cli.overview import COMMANDS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^(`{3,}).*?^\1$", "", page.read_text())


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_each_command_with_exactly_its_options(name):
    page = (ROOT / "docs" / "cli.md").read_text()
    [row] = re.findall(rf"(?m)^\| `{name}\b.*", page)
    command = loopwalk.get_command(click.Context(loopwalk), name)
    if isinstance(command, click.Group):
        assert all(f"`{inner}`" in row for inner in command.commands)
        return
    [reports] = re.findall(r'"Reports" stands for (.*)', page)
    listed = set(re.findall(r"`(--?[a-z-]+)`", row.replace(", reports", reports)))
    assert listed == {option.opts[0] for option in command.params if isinstance(option, click.Option)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose(page)):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(linked))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_no_engine_is_named_in_the_core():
    sources = [path for folder in ("qa", "oracles") for path in (ROOT / folder).rglob("*.py")]
    assert len(sources) > 100
    assert [path.name for path in sources if re.search("(?i)gsd|openspec|backlog", path.read_text())] == []


def test_the_examples_on_exploring_run(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(tmp_path / "cache"))
    commands = re.findall(r"(?m)^\$ loopwalk (.*)", (ROOT / "docs" / "explore.md").read_text())
    [scenario] = re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs" / "explore.md").read_text())
    (tmp_path / "failing.toml").write_text(scenario)
    for words in commands:
        argv = [sys.executable, "-m", "loopwalk", *shlex.split(words)]
        ended = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
    assert list((tmp_path / "found" / "corpus").iterdir())
    assert "config" not in (tmp_path / "failing.min.toml").read_text()
