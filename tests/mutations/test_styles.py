"""What the edits look like, and what they spare although a parser would allow it."""

import re

import attrs
import pytest

from mutations.reference import read
from mutations.samples import BODY, BY_ID, mutated, subject

LONG = "every tree has a hole twice as wide"


@pytest.mark.parametrize(
    ("name", "suffix", "before", "after"),
    [
        ("bullet-style", "md", "- a\n  * b\n", "* a\n  - b\n"),
        ("emphasis-style", "md", "**Goal**: _Soon_ `*a*`\n", "__Goal__: *Soon* `*a*`\n"),
        ("checkbox-case", "md", "- [x] a\n- [ ] b\n", "- [X] a\n- [ ] b\n"),
        ("closing-hashes", "md", "## A\n", "## A ##\n"),
        ("wrapped-lines", "md", f"- {LONG}\n", "- every tree has a\n  hole twice as wide\n"),
        ("wrapped-fields", "md", f"Goal: {LONG}\n", "Goal: every tree has a\nhole twice as wide\n"),
        ("table-padding", "md", "|a|b|\n|-|-:|\n", "| a   | b   |\n| --- | --: |\n"),
        ("blank-lines", "md", "a\n\n# B\n\nc\n", "a\n\n\n# B\nc\n"),
        ("trailing-space", "md", "a\n```\nb\n```\n", "a \n```\nb\n```\n"),
        ("no-final-newline", "json", "{}\n\n", "{}"),
        ("key-order", "json", '{"a": 1.50, "b": [1, 2]}', '{"b": [1, 2], "a": 1.50}'),
        ("key-order", "yaml", "a: 1\n# of b\nb: 2\n", "# of b\nb: 2\na: 1\n"),
        ("quoting", "yaml", "a: b\nc: 'd'\n", 'a: "b"\nc: "d"\n'),
        ("list-style", "yaml", "a: [b]\nc:\n- d\n", "a:\n  - b\nc: [d]\n"),
        ("trailing-comment", "toml", "a = 1\n", "a = 1 # checked\n"),
        ("indentation", "json", '{"a":[]}', '{\n    "a": []\n}'),
        ("crlf", "txt", "a\r\nb\n", "a\r\nb\r\n"),
        ("bom", "txt", "a", "\ufeffa"),
    ],
)
def test_restyles(name, suffix, before, after):
    assert mutated(name, before, f"plan.{suffix}") == after


@pytest.mark.parametrize(
    ("name", "suffix", "text"),
    [
        ("wrapped-fields", "md", "Status: In progress\n"),
        ("emphasis-style", "md", "See __init__ and src/*Test*.py\n"),
        ("blank-lines", "md", "# A\n[unused]: /target\ntext\n"),
        ("bullet-style", "md", "```\n- a\n```\n"),
        ("quoting", "yaml", "a: yes\nb: 01\nc: 2020-01-02\n"),
        ("list-style", "yaml", "a:\n- b # why\n- c\n"),
        ("no-final-newline", "yaml", "a: |\n  b\n"),
        ("crlf", "sh", "#!/bin/sh\n"),
        ("crlf", "md", "a\r\n"),
        ("bom", "md", "\ufeffa\n"),
    ],
)
def test_spares(name, suffix, text):
    assert BY_ID[name].apply(subject(f"plan.{suffix}", text)) is None


@pytest.mark.parametrize(
    ("name", "opening"),
    [("lookalike-fence", "<pre>"), ("lookalike-comment", "<!--"), ("lookalike-prose", "<p>")],
)
def test_decoys_surround_the_real_line_and_add_no_structure(name, opening):
    text = mutated(name, BODY)
    above, _, below = text.partition("\nStatus: In progress\n")
    assert "Status: Waiting" in above and "Status: Waiting" in below.partition("\n### Step 2")[0]
    old, new = (read("plan.md", one.encode())[1] for one in (BODY, text))
    assert {block[: len(opening)] for block in new if block not in old} == {opening}


@pytest.mark.parametrize("name", ["extra-section", "history-section", "echo-heading", "canary-section"])
def test_a_new_heading_never_declares_an_entity(name):
    file = subject("plan.md", BODY)
    any_heading = attrs.evolve(file, id_pattern=r"^#+ (\w+)")
    assert len(re.findall("(?m)^#", mutated(name, BODY))) > len(re.findall("(?m)^#", BODY))
    assert BY_ID[name].apply(any_heading) is None
