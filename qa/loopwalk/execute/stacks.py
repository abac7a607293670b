"""Where in its own code a program died, read from its stack trace. No path or line number is kept."""

import re
from collections.abc import Iterator

_PYTHON_TRACE = re.compile(r"^Traceback \(most recent call last\):\n((?:[ \t].*\n)+)", re.MULTILINE)
_PYTHON_FRAME = re.compile(
    r'^  File "(?P<file>.*)", line \d+, in (?P<function>.*)\n'
    r"(?:(?P<source>    .*)\n(?:(?P<marks> *[~^]+)\n)?)?",
    re.MULTILINE,
)
_PYTHON_LIBRARY = re.compile(r"^<frozen |/lib(?:64)?/python[\d.]+t?/(?!(?:site|dist)-packages/)")
# Python marks the failing part of such a statement in some versions, and not in others.
_STATEMENT_START = re.compile(r"^(?:return |[\w.]+ = )")
_INDEX = re.compile(r"\[-?\d+\]")
_NODE_SOURCE = re.compile(r"^(?!node:)\S.*:\d+\n(.{1,200})\n *\^+\n", re.MULTILINE)
# In these runtimes the innermost frame comes first. Group 1 is its function, or else its file's name.
_FRAMES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^\s+at (?:async |new )?([^\s(]+)(?: \[as \S+\])? \((?!node:|<anonymous>|index \d)",  # Node
        r"^\s+at (?!javax?\.|jdk\.|sun\.)([\w.$<>/]+)\(",  # Java
        r"^(?!runtime[./]|panic\()([\w./*()\[\]-]+)\(.*\)\n\t",  # Go
        r"panicked at (?:.*?/)?([^/\s]+\.rs):\d",  # Rust
        r"^\S+\.rb:\d+:in [`'](.*?)'",  # Ruby
    )
]


def crash_site(text: str) -> str:
    """The innermost function that is not the runtime's own, with the failing code where that is printed."""
    # Which of `row[1]` and `row[2]` fails may depend on the input.
    return _INDEX.sub("[N]", "; ".join(_python_sites(text)) or _other_site(text))[:300]


def _other_site(text: str) -> str:
    function = next((found[1] for pattern in _FRAMES if (found := pattern.search(text))), "")
    source = found[1].strip() if (found := _NODE_SOURCE.search(text)) else ""
    return ": ".join(filter(None, [function, source]))


def _python_sites(text: str) -> Iterator[str]:
    """One for each exception of a chain."""
    for trace in _PYTHON_TRACE.finditer(text):
        frames = list(_PYTHON_FRAME.finditer(trace[1]))
        for frame in [frame for frame in frames if not _PYTHON_LIBRARY.search(frame["file"])][-1:]:
            source, marks = frame["source"] or "", frame["marks"] or ""
            failing = source[len(marks) - len(marks.lstrip()) : len(marks)] if marks else source
            yield ": ".join(filter(None, [frame["function"], _STATEMENT_START.sub("", failing.strip())]))
