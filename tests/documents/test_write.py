import tomllib

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from loopwalk.documents.write import assignment, toml_lines
from loopwalk.text import printable

PIECES = [
    "'",
    "'''",
    '"',
    '"""',
    "\\",
    "\n",
    "\r",
    "\t",
    " ",
    "\x00",
    "\x1b",
    "\x7f",
    "\x85",
    "\u202e",
    "#",
    "a",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=8).map("".join)
VALUES = st.recursive(
    TEXTS | st.booleans() | st.integers() | st.floats(allow_nan=False),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(TEXTS, VALUES, max_size=3))
@example({"\x1b": {"\x1b": "\x1b"}, "a.b": {"a.b": {}}, "": {"": []}})
@example({"first": "\nx", "quote": "x\n'", "quotes": "x\n'''y", "crlf": "x\r\ny", "slash": "x\\\ny"})
@example({"long": [{"text": "x\n" * 40}, ["y" * 60, "z" * 60]]})
def test_any_table_reads_back_and_is_safe_to_print(table):
    text = toml_lines(table)
    assert repr(tomllib.loads(text)) == repr(table)  # unlike ==, this tells true from 1
    assert printable(text) == text or {"\ufffe", "\uffff"} & set(text)


@pytest.mark.parametrize(
    ("value", "written"),
    [
        pytest.param("é", '"é"', id="accents stay"),
        pytest.param("a\nb\n", "'''\na\nb\n'''", id="lines are a block"),
        pytest.param("a \nb", '"a \\nb"', id="a trailing space is kept visible"),
        pytest.param(r"\d+", r"'\d+'", id="a regex is literal"),
        pytest.param({"a": 1, "b c": [True, 2]}, '{ a = 1, "b c" = [true, 2] }', id="a table is inline"),
        pytest.param(["x" * 60] * 2, "[\n" + f'    "{"x" * 60}",\n' * 2 + "]", id="a long list is broken"),
    ],
)
def test_the_layout(value, written):
    assert assignment("key", value) == f"key = {written}\n"


def test_null_cannot_be_written():
    with pytest.raises(ValueError, match="NoneType"):
        toml_lines({"a": [{"b": None}]})
