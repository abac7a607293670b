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
        pytest.param("bullet-style", "md", "- a\n  * b\n", "* a\n  - b\n", id="bullet-style"),
        pytest.param(
            "emphasis-style",
            "md",
            "**Goal**: _Soon_ `*a*`\n",
            "__Goal__: *Soon* `*a*`\n",
            id="emphasis-style",
        ),
        pytest.param("checkbox-case", "md", "- [x] a\n- [ ] b\n", "- [X] a\n- [ ] b\n", id="checkbox-case"),
        pytest.param("closing-hashes", "md", "## A\n", "## A ##\n", id="closing-hashes"),
        pytest.param(
            "wrapped-lines",
            "md",
            f"- {LONG}\n",
            "- every tree has a\n  hole twice as wide\n",
            id="wrapped-lines",
        ),
        pytest.param(
            "wrapped-fields",
            "md",
            f"Goal: {LONG}\n",
            "Goal: every tree has a\nhole twice as wide\n",
            id="wrapped-fields",
        ),
        pytest.param(
            "table-padding", "md", "|a|b|\n|-|-:|\n", "| a   | b   |\n| --- | --: |\n", id="table-padding"
        ),
        pytest.param("blank-lines", "md", "a\n\n# B\n\nc\n", "a\n\n\n# B\nc\n", id="blank-lines"),
        pytest.param("trailing-space", "md", "a\n```\nb\n```\n", "a \n```\nb\n```\n", id="trailing-space"),
        pytest.param("no-final-newline", "json", "{}\n\n", "{}", id="no-final-newline"),
        pytest.param(
            "key-order",
            "json",
            '{"a": 1.50, "b": [1, 2]}',
            '{"b": [1, 2], "a": 1.50}',
            id="key-order in JSON",
        ),
        pytest.param(
            "key-order", "yaml", "a: 1\n# of b\nb: 2\n", "# of b\nb: 2\na: 1\n", id="key-order in YAML"
        ),
        pytest.param("quoting", "yaml", "a: b\nc: 'd'\n", 'a: "b"\nc: "d"\n', id="quoting"),
        pytest.param("list-style", "yaml", "a: [b]\nc:\n- d\n", "a:\n  - b\nc: [d]\n", id="list-style"),
        pytest.param("trailing-comment", "toml", "a = 1\n", "a = 1 # checked\n", id="trailing-comment"),
        pytest.param("indentation", "json", '{"a":[]}', '{\n    "a": []\n}', id="indentation"),
        pytest.param("crlf", "txt", "a\r\nb\n", "a\r\nb\r\n", id="crlf"),
        pytest.param("bom", "txt", "a", "\ufeffa", id="bom"),
    ],
)
def test_restyles(name, suffix, before, after):
    assert mutated(name, before, f"plan.{suffix}") == after


@pytest.mark.parametrize(
    ("name", "suffix", "text"),
    [
        pytest.param("wrapped-fields", "md", "Status: In progress\n", id="a short field"),
        pytest.param("emphasis-style", "md", "See __init__ and src/*Test*.py\n", id="stars in names"),
        pytest.param("blank-lines", "md", "# A\n[unused]: /target\ntext\n", id="a link definition"),
        pytest.param("bullet-style", "md", "```\n- a\n```\n", id="a list in a fence"),
        pytest.param("quoting", "yaml", "a: yes\nb: 01\nc: 2020-01-02\n", id="scalars that are no strings"),
        pytest.param("list-style", "yaml", "a:\n- b # why\n- c\n", id="a list with a comment"),
        pytest.param("no-final-newline", "yaml", "a: |\n  b\n", id="a block scalar"),
        pytest.param("crlf", "sh", "#!/bin/sh\n", id="a script"),
        pytest.param("crlf", "md", "a\r\n", id="CRLF already"),
        pytest.param("bom", "md", "\ufeffa\n", id="a BOM already"),
    ],
)
def test_spares(name, suffix, text):
    assert BY_ID[name].apply(subject(f"plan.{suffix}", text)) is None


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        pytest.param("lookalike-fence", "<pre>", id="fence"),
        pytest.param("lookalike-comment", "<!--", id="comment"),
        pytest.param("lookalike-prose", "<p>", id="prose"),
    ],
)
def test_decoys_surround_the_real_line_and_add_no_structure(name, opening):
    text = mutated(name, BODY)
    above, _, below = text.partition("\nStatus: In progress\n")
    assert "Status: Waiting" in above and "Status: Waiting" in below.partition("\n### Step 2")[0]
    old, new = (read("plan.md", version.encode())[1] for version in (BODY, text))
    assert {block[: len(opening)] for block in new if block not in old} == {opening}


@pytest.mark.parametrize("name", ["extra-section", "history-section", "echo-heading", "canary-section"])
def test_a_new_heading_never_declares_an_entity(name):
    file = subject("plan.md", BODY)
    any_heading = attrs.evolve(file, id_pattern=r"^#+ (\w+)")
    assert len(re.findall("(?m)^#", mutated(name, BODY))) > len(re.findall("(?m)^#", BODY))
    assert BY_ID[name].apply(any_heading) is None
