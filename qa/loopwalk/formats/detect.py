"""Telling a file's format from what it holds."""

import posixpath
import re
from typing import Any

from loopwalk.formats.data import BOM, Format, data_of, format_of

# Their content can pass for TOML or JSON by chance.
_PLAIN_SUFFIXES = (".env", ".ini", ".cfg", ".jsonl", ".ndjson", ".log")
_TABLE_HEADER = re.compile(r"^[ \t]*\[.+\][ \t]*(?:#.*)?$", re.MULTILINE)
_BLOCK = re.compile(r"^(?: +\S|- )", re.MULTILINE)
_UNPARSED = object()


def format_in(name: str, text: str) -> Format:
    """A known suffix counts if the content parses as that. What is not clearly data is text."""
    text = text.removeprefix(BOM).replace("\r\n", "\n")
    if _data(by_suffix := format_of(name), text) is not _UNPARSED:
        return by_suffix
    if posixpath.basename(name).lower().endswith(_PLAIN_SUFFIXES):
        return "text"
    if isinstance(_data("json", text), dict | list):
        return "json"
    if _TABLE_HEADER.search(text) and _data("toml", text) is not _UNPARSED:
        return "toml"
    return "yaml" if _BLOCK.search(text) and _is_nested(_data("yaml", text)) else "text"


def _data(kind: Format, text: str) -> Any:
    try:
        return data_of(kind, text)
    except ValueError:
        return _UNPARSED


def _is_nested(data: Any) -> bool:
    """Lines of `key: value`, and a list of plain items, are as likely to be prose."""
    if isinstance(data, dict):
        return any(value and isinstance(value, dict | list) for value in data.values())
    return isinstance(data, list) and all(isinstance(item, dict) for item in data)
