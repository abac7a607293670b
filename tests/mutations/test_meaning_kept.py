import json

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from loopwalk.mutations.markdown_body import body_of
from mutations.reference import PARSER, read, without_additions
from mutations.samples import BODY, BY_ID, FILES, KEEPING, apply_all, subject

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=20)
RESTYLING = [name for name in KEEPING if BY_ID[name].family in ("style", "whitespace", "encoding")]

BLOCKS = [
    *BODY.split("\n\n"),
    "Underlined\n===",
    "***",
    "* one\n\n  loose text that is long enough to be wrapped\n+ two",
    "1. first\n   - nested _item_\n     ```\n     open",
    "> quoted words that are long enough to be wrapped\nlazy",
    "    indented code",
    "~~~\n# no heading\n\nStatus: inside\n~~~",
    "```\nnever closed",
    "<!--\n\nStatus: old\n\n-->",
    "<!-- never closed",
    "<task>\nStatus: raw\n</task>",
    "hard  \nbreak\\\nand `code \nspan` and snake_case_name",
    "[ref]: /target",
    "- [ ] see [ref] and *[ref]*",
    "a | b\n-|-\n`x\\|y` | 2 | 3",
    "Étape: 日本語\u2028\x85 ok\u00a0",
]
PAIRS = [
    "a: 01",
    "b: yes",
    "c: 'it''s'",
    "d: |+\n  kept\n",
    "e: >\n  folded\n  text",
    "f: &one [x, 'y, z']\ng: *one",
    "h:\n- k: 1\n  l: 2",
    "i:",
    "# remark\nj: 2020-01-02 # when",
    'm: "two\n  lines"',
    "n: {o: p}",
    "q:\n  - a, b\n  - c",
    "r: [broken",
]
joined = st.lists(st.tuples(st.sampled_from(BLOCKS), st.sampled_from(["\n", "\n\n", "\n\n\n"])), max_size=6)
bodies = joined.map(lambda parts: "".join(block + gap for block, gap in parts))
yamls = st.lists(st.sampled_from(PAIRS), min_size=1, max_size=4, unique=True).map(
    lambda p: "\n".join(p) + "\n"
)
words = st.text("ab #=\"'\\\n[/é😀", max_size=5)
values = st.recursive(
    words | st.integers(-9, 99) | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)
mappings = st.dictionaries(words, values, max_size=3)
TEXTS = {
    "plan.md": bodies | st.builds("---\n{}---\n{}".format, yamls, bodies),
    "plan.yaml": yamls,
    "plan.json": st.builds(
        json.dumps, mappings, indent=st.sampled_from([None, 2]), ensure_ascii=st.booleans()
    ),
    "plan.toml": mappings.map(tomlkit.dumps),
}


def assert_kept(path, content, names):
    after, _ = apply_all(subject(path, content), names)
    if set(names) <= set(RESTYLING):
        assert read(path, after) == read(path, content), names
    else:
        assert without_additions(path, content, after) == read(path, content), names


def saved(path, text, windows):
    if not windows:
        return text.encode()
    return text.replace("\n", "\r\n").encode("utf-8" if path.endswith(".toml") else "utf-8-sig")


@pytest.mark.parametrize("name", KEEPING)
def test_alone_on_ordinary_files(name):
    for path, text in FILES.items():
        assert_kept(path, text.encode(), [name])


@pytest.mark.parametrize("windows", [False, True], ids=["Unix", "Windows"])
@pytest.mark.parametrize("path", FILES)
def test_together_on_ordinary_files(path, windows):
    assert_kept(path, saved(path, FILES[path], windows), RESTYLING)
    assert_kept(path, saved(path, FILES[path], windows), KEEPING)


@pytest.mark.parametrize("path", FILES)
@SEEDED
@given(data=st.data(), windows=st.booleans(), cut=st.booleans())
def test_alone_and_together_on_edge_case_files(path, data, windows, cut):
    text = data.draw(TEXTS[path])
    content = saved(path, text.removesuffix("\n") if cut else text, windows)
    for names in [*([name] for name in KEEPING), RESTYLING, KEEPING]:
        assert_kept(path, content, names)


@pytest.mark.parametrize("name", [name for name in KEEPING if not name.startswith(("stray", "crlf", "bom"))])
def test_a_windows_file_stays_one(name):
    path = "plan.md" if BY_ID[name].apply(subject("plan.md")) else "plan.yaml"
    before = saved(path, FILES[path], windows=True)
    after, _ = apply_all(subject(path, before), [name])
    assert after != before
    assert after.startswith(b"\xef\xbb\xbf---" if path == "plan.md" else b"\xef\xbb\xbf")
    assert after.count(b"\n") == after.count(b"\r\n") == after.count(b"\r")


@settings(SEEDED, max_examples=150)
@given(bodies)
def test_parsing_in_pieces_finds_the_blocks_of_a_whole_parse(text):
    whole = [token for token in PARSER.parse(text) if token.map and token.type not in ("inline", "tr_open")]
    found = [(node.type, node.lines, node.top) for node in body_of(text).nodes]
    assert found == [(token.type, range(*token.map), token.level == 0) for token in whole]
