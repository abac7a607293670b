"""What a file holds: a tree of typed values, and lines of text."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from loopwalk.compare.databases import unpadded
from loopwalk.formats.data import BOM, FRONT_MATTER, Format, data_of, format_of, sections
from loopwalk.formats.sqlite import MAGIC, read_database
from loopwalk.model.comparisons import leaves, type_name
from loopwalk.model.filters import as_text
from loopwalk.model.masks import by_masked_key

# The parsers of the other formats are written in Python, and take seconds for a megabyte.
MAX_BYTES = {"json": 2 * 2**20, "sqlite": 32 * 2**20}
MAX_OTHER_BYTES = 256 * 2**10
# Many walks start from the same files, so this many small ones are parsed only once.
SMALL_FILES, SMALL_BYTES = 512, 16 * 2**10


class Line(NamedTuple):
    """A line of text, or one value written as `a.b: value`. Masks and regions are matched against it."""

    text: str
    headings: tuple[str, ...] = ()
    type: str = ""  # of a value; empty for a line of text

    @property
    def spelled(self) -> str:
        """The text, with a value's type."""
        return f"{self.text} ({self.type})" if self.type else self.text


class Rows(list["Tree"]):
    """The rows of a table, which have no order."""


Tree = dict[str, "Tree"] | list["Tree"] | Line  # an empty list or mapping is a Line too


class Content(NamedTuple):
    data: Tree | None = None
    text: tuple[Line, ...] = ()  # a Markdown body, comments, or all of a file that is not parsed
    unparsed: str = ""  # why a file of a known format is not
    invalid: bool = False  # the reason is that it breaks the rules of its format

    @property
    def lines(self) -> list[Line]:
        return [*values_in(self.data), *self.text]


def values_in(tree: Tree | None) -> Iterator[Line]:
    return (line for _, line in leaves(tree) if line)


def read_content(name: str, content: bytes, declared: Format | None = None) -> Content:
    """Blank lines, spaces at line ends, quoting, key order, CRLF and a BOM are not content."""
    return (_remembered if len(content) <= SMALL_BYTES else _read)(format_of(name, declared), content)


def _read(format: Format, content: bytes) -> Content:
    kind = "sqlite" if content.startswith(MAGIC) else format
    limit = MAX_BYTES.get(kind, MAX_OTHER_BYTES)
    too_large = f"it is over the {limit >> 10:,} KiB that are parsed" if len(content) > limit else ""
    if kind == "sqlite":
        return Content(unparsed=too_large) if too_large else _database(content)
    text = content.decode(errors="backslashreplace").removeprefix(BOM).replace("\r\n", "\n")
    if kind == "text" or too_large:
        plain = () if b"\0" in content else text_lines(text)
        return Content(text=plain, unparsed="" if kind == "text" else too_large)
    try:
        content.decode()
        data = data_of(kind, text)
    except ValueError as error:
        lines = () if b"\0" in content else text_lines(text, format)
        return Content(text=lines, unparsed=_reason(error), invalid=True)
    lines = text_lines(text, format)
    comments = tuple(line for line in lines if line.text.lstrip().startswith("#"))
    if kind != "markdown":
        return Content(_tree(data), comments)
    body = tuple(line for line in lines if line.headings != FRONT_MATTER)
    remarks = tuple(line for line in comments if line.headings == FRONT_MATTER)
    return Content(None if data == {} else _tree(data, headings=FRONT_MATTER), remarks + body)


_remembered = lru_cache(maxsize=SMALL_FILES)(_read)


def text_lines(text: str, format: Format = "text") -> tuple[Line, ...]:
    lines = zip(text.split("\n"), sections("", text, format), strict=True)
    return tuple(Line(line.rstrip(), headings) for line, headings in lines if line.strip())


def _database(content: bytes) -> Content:
    try:
        schema, tables = read_database(content)
    except ValueError as error:
        return Content(unparsed=f"SQLite cannot read it: {_reason(error)}")
    # No table can have this name, which SQLite keeps for itself.
    data = {"sqlite_schema": _tree(schema, ("sqlite_schema",))}
    for table, rows in tables.items():
        data[table] = Rows(_tree(row, (table,)) for row in rows) or _tree([], (table,))
    return Content(data)


def _reason(error: ValueError) -> str:
    return " ".join(str(error).split())[:200]


def _tree(value: Any, keys: tuple[str, ...] = (), headings: tuple[str, ...] = ()) -> Tree:
    if value and isinstance(value, dict):
        return {key: _tree(inner, (*keys, key), headings) for key, inner in value.items()}
    if value and isinstance(value, list):
        return [_tree(item, keys, headings) for item in value]
    kind = type_name(value)
    if isinstance(value, bytes):
        kind, value = "blob", value.replace(b"\\", b"\\\\").decode(errors="backslashreplace")
    elif isinstance(value, float) and value.is_integer():
        value = int(value)  # 1.0 and 1 are one number
    return Line(f"{'.'.join(keys)}: {unpadded(as_text(value))}", headings, kind)


def rewritten(tree: Tree | None, rewrite: Callable[[Line], Line | None]) -> Tree | None:
    """With each value rewritten, or left out for None. A container that loses all it holds goes too."""
    if isinstance(tree, dict):
        return {key: new for key, inner in tree.items() if (new := rewritten(inner, rewrite))} or None
    if isinstance(tree, list):
        return type(tree)(new for item in tree if (new := rewritten(item, rewrite))) or None
    return tree and rewrite(tree)


def normalized(tree: Tree | None, mask: Callable[[str], str]) -> Any:
    """Equal for trees that differ only in the order of keys and rows, and in what `mask` hides of keys."""
    if isinstance(tree, dict):
        grouped = by_masked_key((mask(key), normalized(inner, mask)) for key, inner in tree.items())
        return dict(sorted(grouped.items()))
    if isinstance(tree, list):
        items = [normalized(item, mask) for item in tree]
        return sorted(items, key=repr) if isinstance(tree, Rows) else items
    return tree
