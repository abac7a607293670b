import pytest

from loopwalk.formats import format_in


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("frames", '[\r\n [1, "a"]\r\n]', "json"),
        ("state", "\ufeff{}", "json"),
        ("count", "7\n", "text"),
        ("a.yml", "a: 1\n", "yaml"),
        ("a.md", "# Title\n", "markdown"),
        ("a.json", "// note\n{}", "text"),
        ("a.toml", '{"a": 1}', "json"),
        ("tool.lock", '[[package]]\nname = "a"\n', "toml"),
        ("config", "[user]\nname = Ann Lee\n", "text"),
        ("setup.cfg", "[a]\nb = 1\n", "text"),
        ("vars", 'A="b"\n', "text"),
        ("a.jsonl", '{"a": 1}\n', "text"),
        ("config", "a:\n  b: 1\n", "yaml"),
        ("items", "- a: 1\n- a: 2\n", "yaml"),
        ("notes", "todo: milk\nnext: [soon]\n", "text"),
        ("notes", "- milk\n- eggs\n", "text"),
        ("empty", "", "text"),
    ],
)
def test_a_format_is_told_from_content(name, text, expected):
    assert format_in(name, text) == expected
