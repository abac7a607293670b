"""Reading a log, and choosing the lines worth showing."""

import os
import re
from pathlib import Path

READ_BYTES = 16 * 2**20
_SHOWN = 25
_LINE_LENGTH = 2000
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
TEST = re.compile(
    r"^(?:FAILED|ERROR) \S+?(?:::.+?)?(?: - .*)?$|^SUBFAILED\b"  # pytest
    r"|^(?:FAIL|ERROR): \w+ \(.+\)"  # unittest
    r"|^\s*--- FAIL: \S"  # Go
    r"|^\s*not ok\b"  # TAP
    r"|^test .+ \.\.\. FAILED"  # Rust
    r"|^\s*[✕✖●] ."  # Node
    r"|^New violation: "  # loopwalk
)
DIAGNOSTIC = re.compile(r"^\s*(?:--> )?\S+\.\w+(?::\d+)+(?::|$)|^\S+\.\w+\(\d+,\d+\)")
ALARM = re.compile(
    r"(?i:\b(?:fail|error|panic|fatal|violation)|exception\b)|\wError\b|^E {2,}|^\s+(?:Expected|Received)\b"
)


def read_log(log: Path) -> str:
    with open(log, "rb") as stream:
        stream.seek(max(0, os.fstat(stream.fileno()).st_size - READ_BYTES))
        return _COLOUR.sub("", stream.read().decode("utf-8", "replace"))


def failing_lines(log: Path) -> list[str]:
    """A short log whole. Of a long one, the lines that name a failure, and then its end."""
    lines = log_lines(read_log(log))
    if len(lines) <= _SHOWN:
        return lines
    telling = [number for number, line in enumerate(lines) if TEST.search(line)][:10]
    # ruff and rustc put the message on the line before its place.
    others = (
        number
        for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True))
        if DIAGNOSTIC.search(line) or ALARM.search(line) or following.lstrip().startswith("--> ")
    )
    telling = list(dict.fromkeys([*telling, *others]))[: _SHOWN - 3]
    end = range(len(lines) - (3 if telling else _SHOWN), len(lines))
    return [lines[number] for number in sorted({*telling, *end})]


def log_lines(text: str) -> list[str]:
    # What precedes a carriage return was a progress display, and was written over.
    lines = (line.rstrip().rpartition("\r")[2][:_LINE_LENGTH] for line in text.split("\n"))
    return [line for line in lines if line.strip()]
