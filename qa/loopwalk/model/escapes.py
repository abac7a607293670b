"""Undoing the ways in which a tool escapes a value inside prose. What is no escape stays as it is."""

import html
import json
import re
from collections.abc import Callable
from urllib.parse import unquote

# A whole run at once, since one character may take two \u escapes.
_JSON = re.compile(r'(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))+')
_BACKSLASH = re.compile(r"\\(?:([abfnrtv]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})|(.))", re.DOTALL)
_SHELL = re.compile(r"""'"'"'|'\\''""")


def _unslashed(found: re.Match[str]) -> str:
    return found[0].encode().decode("unicode_escape") if found[1] else found[2]


UNESCAPES: dict[str, Callable[[str], str]] = {
    "json": lambda text: _JSON.sub(lambda found: json.loads(f'"{found[0]}"'), text),
    "shell": lambda text: _SHELL.sub("'", text),
    "sql": lambda text: text.replace("''", "'"),
    "url": unquote,
    "html": html.unescape,
    "backslash": lambda text: _BACKSLASH.sub(_unslashed, text),
}
