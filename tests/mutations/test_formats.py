import pytest

from loopwalk.formats.data import format_of, read_data, sections

ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))


def test_the_suffix_decides_the_format():
    paths = ["a.MD", "a.yml", "a.toml", "a.json", "a.md/b"]
    assert list(map(format_of, paths)) == ["markdown", "yaml", "toml", "json", "text"]


@pytest.mark.parametrize(
    ("path", "content", "data"),
    [
        pytest.param(
            "a.md", b"\xef\xbb\xbf--- \r\na: 1\r\n---\r\ntext", {"a": 1}, id="front matter with BOM and CRLF"
        ),
        pytest.param("a.md", b"---\n\nbelow a rule\n", {}, id="a horizontal rule"),
        pytest.param("a.yaml", b"1: 2020-01-02\n", {"1": "2020-01-02"}, id="a YAML number key and date"),
        pytest.param("a.toml", b"a = 2020-01-02\n", {"a": "2020-01-02"}, id="a TOML date"),
        pytest.param("a.json", b"[1, null]", [1, None], id="JSON"),
    ],
)
def test_data_is_plain(path, content, data):
    assert read_data(path, content) == data


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        pytest.param("a.md", b"---\na: 1\n", "never closed", id="open front matter"),
        pytest.param("a.md", b"\xff", "decode", id="no UTF-8"),
        pytest.param("a.json", b'{"a": 1, "a": 2}', "'a' is given twice", id="a duplicate key"),
        pytest.param("a.json", b"NaN", "NaN is not JSON", id="NaN"),
        pytest.param("a.json", b"[" * 5000 + b"]" * 5000, "more than 100 deep", id="deep nesting"),
        pytest.param("a.yaml", ALIAS_BOMB.encode(), "run away", id="runaway aliases"),
        pytest.param("a.txt", b"a: 1", "hold data", id="plain text"),
    ],
)
def test_unreadable_data_is_a_value_error(path, content, reason):
    with pytest.raises(ValueError, match=reason):
        read_data(path, content)


def test_each_line_knows_the_headings_around_it():
    text = "---\r\na: 1\r\n---\r\nx\ry\n# A\n### B ###\n```\n# no\n```\n## C\n"
    expected = [("front matter",)] * 3 + [(), ("A",)] + [("A", "B")] * 4 + [("A", "C")] * 2
    assert sections("a.md", text) == expected
    assert sections("a.yaml", "# A\n") == [(), ()]
