"""Reading a log: the lines worth showing, and which failures it names."""

import os
import re
from collections import Counter
from pathlib import Path

_READ_BYTES = 16 * 2**20
_SHOWN = 25
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_TEST = re.compile(
    r"^(?:FAILED|ERROR) (?P<pytest>\S+?(?:::.+?)?)(?: - .*)?$"
    r"|^(?:FAIL|ERROR): (?P<unittest>\w+ \(.+\))"
    r"|^\s*--- FAIL: (?P<go>\S+)"
    r"|^\s*not ok(?: \d+)?(?: -)? (?P<tap>.+)"
    r"|^test (?P<rust>.+) \.\.\. FAILED"
    r"|^\s*[✕✖●] (?P<node>.+?)(?: \([\d.]+ ?m?s\))?$"
)
_DIAGNOSTIC = re.compile(r"^\s*(?:--> )?\S+\.\w+(?::\d+)+(?::|$)|^\S+\.\w+\(\d+,\d+\)")
_ALARM = re.compile(r"(?i:\b(?:fail|error|panic|fatal|violation)|exception\b)|\wError\b|^E {2,}")
_VARYING = re.compile(r"0x[0-9a-f]+|\b[0-9a-f]{7,}\b|(?<![^\W\d])\d+(?:\.\d+)?")


def read_log(log: Path) -> str:
    with open(log, "rb") as stream:
        stream.seek(max(0, os.fstat(stream.fileno()).st_size - _READ_BYTES))
        return _COLOUR.sub("", stream.read().decode("utf-8", "replace"))


def failing_lines(log: Path) -> list[str]:
    """A short log whole. Of a long one, the lines that name a failure, and then its end."""
    lines = _lines(read_log(log))
    if len(lines) <= _SHOWN:
        return lines
    telling = [number for number, line in enumerate(lines) if _TEST.search(line)][:10]
    # ruff and rustc put the message on the line before its place.
    others = (
        number
        for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True))
        if _DIAGNOSTIC.search(line) or _ALARM.search(line) or following.lstrip().startswith("--> ")
    )
    telling = list(dict.fromkeys([*telling, *others]))[: _SHOWN - 3]
    end = range(len(lines) - (3 if telling else _SHOWN), len(lines))
    return [lines[number] for number in sorted({*telling, *end})]


def new_failures(log: Path, root: Path, base_log: Path, base_root: Path) -> list[str]:
    """Lines of `log` that name a failure which the base's log does not."""
    before = Counter(key for key, _ in _failures(base_log, base_root))
    new = []
    for key, line in _failures(log, root):
        before[key] -= 1
        if before[key] < 0:
            new.append(line)
    return new


def _failures(log: Path, root: Path) -> list[tuple[str, str]]:
    """The most exact evidence that the log has: test names, else alarming lines, else all of it."""
    lines = _lines(read_log(log).replace(f"{root}/", "").replace(str(root), "."))
    if tests := [(found[found.lastgroup or 0], line) for line in lines if (found := _TEST.search(line))]:
        return tests
    telling = [line for line in lines if _DIAGNOSTIC.search(line)] or list(filter(_ALARM.search, lines))
    return [(_VARYING.sub("#", line), line) for line in telling or lines]


def _lines(text: str) -> list[str]:
    # What precedes a carriage return was a progress display, and was written over.
    lines = (line.rstrip().rpartition("\r")[2][:500] for line in text.split("\n"))
    return [line for line in lines if line.strip()]
