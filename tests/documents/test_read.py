import pytest

from loopwalk.documents.convert import ShapeError, structure
from loopwalk.documents.read import read_document
from loopwalk.errors import InputError
from loopwalk.model.step import Step

TEXT = "# café\n[[steps]]\nwrite = 'a'\ntext = '''\none\ntwo'''\n\n[[steps]]\nrun = []\n"


def read(folder, content, name="s.toml", **more):
    (folder / name).write_bytes(content)
    return read_document(folder / name, **more)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
def test_a_file_means_the_same_however_it_was_saved(tmp_path, encoding, ending):
    document = read(tmp_path, TEXT.replace("\n", ending).encode(encoding))
    assert document.data == {"steps": [{"write": "a", "text": "one\ntwo"}, {"run": []}]}
    assert document.error(("steps", 1, "run"), "why") == f"{tmp_path}/s.toml:9: steps[1].run: why"


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("s.toml", b"\na = 'caf\xe9'", "s.toml:2: this is not UTF-8"),
        ("s.toml", "a = 1".encode("utf-16-le"), "Save the file as UTF-8"),
        ("s.toml", "\na = “x”".encode(), "s.toml:2: .* curly quotes"),
        ("s.toml", b"a = " + b"[" * 100_000, "nested too deeply"),
        ("s.json", b'{"a": 1, "a": 2}', "'a' is given twice"),
        ("s.json", b"[]", "must be an object"),
        ("s.json", b" " * 2**20 + b"{}", "larger than the limit of 1 MiB"),
    ],
    ids=["Latin-1", "UTF-16 without a BOM", "curly quotes", "deep", "repeated key", "a list", "large"],
)
def test_an_unreadable_file_is_refused_with_the_reason(tmp_path, name, content, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, content, name, limit=2**20)


def test_no_value_is_coerced():
    with pytest.raises(ShapeError) as caught:
        structure({"run": "status", "executable": "false", "repeat": True, "env": {"A": 1}}, Step)
    assert {place for place, _ in caught.value.errors} == {
        ("run",),
        ("executable",),
        ("repeat",),
        ("env", "A"),
    }


DECOYS = """\
[[steps]]
text = '''
[[steps]]
run = "a decoy"
'''
rows = [
    ["steps"]
    , { a = 1 }, # ]
]  # a comment
run = 1
[other]
"a.\\u0062" = \"\"\"
x = \\\"\"\"
\"\"\"
dotted.first = 1
dotted.second = { a = 1, b = 2 }
[[steps]]
[[steps.checks]]
[[steps.checks]]
is = 1
[steps.env]
last = [
]"""


@pytest.mark.parametrize(
    ("place", "line"),
    [
        pytest.param(("steps", 0, "run"), 10, id="after a string and a list that look like tables"),
        pytest.param(("steps", 0, "rows", 1, "a"), 6, id="inside a list"),
        pytest.param(("other", "a.b"), 12, id="a quoted key with an escape"),
        pytest.param(("other", "dotted", "second", "b"), 16, id="a dotted key after escaped quotes"),
        pytest.param(("steps", 1, "missing"), 17, id="a missing key is at its table"),
        pytest.param(("steps", 1, "checks", 1, "is"), 20, id="an array inside an array"),
        pytest.param(("steps", 1, "env", "last"), 22, id="the end of the file"),
        pytest.param(("absent",), None, id="nowhere"),
    ],
)
def test_an_error_names_the_line_of_its_place(tmp_path, place, line):
    location = read(tmp_path, DECOYS.encode()).error(place, "why").partition(": ")[0]
    assert location == f"{tmp_path}/s.toml" + (f":{line}" if line else "")
