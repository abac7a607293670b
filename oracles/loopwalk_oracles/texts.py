"""Finding words and values in answers and files."""

import re
from collections.abc import Iterable

from loopwalk.properties import UNESCAPES, Content, Experiment, FileVersions, Line, Snapshot
from loopwalk_oracles.laws import Sight

# One with a digit in it is an id, a hash or a time.
_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{3,}(?![^\W_])")
_KEY = re.compile(r"\W*([\w .-]{1,40}?)\W*[:=]")


def words_in(*texts: str) -> list[str]:
    return list(dict.fromkeys(word for text in texts for word in _WORD.findall(text) if word != "masked"))


def has_whole_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text))


def shows(text: str, value: str) -> bool:
    """Whether the value is there as it is, escaped in a common way, or wrapped."""
    wanted = " ".join(value.split())
    readings = (text, text.replace('""', '"'), *(unescape(text) for unescape in UNESCAPES.values()))
    return any(wanted in " ".join(reading.split()) for reading in readings)


def lines_of(content: Content | None) -> list[Line]:
    return content.lines if content else []


def text_of(path: str, content: Content | None) -> str:
    """A file's name may hold a value too."""
    return "" if content is None else "\n".join([*(line.text for line in content.lines), path])


def value_of(line: Line) -> str:
    """Of data, without the keys that lead to it."""
    return "" if line.type in ("list", "object") else line.text.partition(": ")[2] if line.type else line.text


def field_of(path: str, line: Line) -> tuple[str, ...]:
    """What a line has in common with the same field of other entries."""
    key = (
        line.text.partition(": ")[0] if line.type else (found[1] if (found := _KEY.match(line.text)) else "")
    )
    return path.rpartition(".")[2], *line.headings, re.sub(r"\d+", "", key)


def in_files(experiment: Experiment, start: Snapshot, end: Snapshot, paths: Iterable[str] = ()) -> Sight:
    """What is at `end` in the files that differ from `start`. With `paths`, in those and in new files."""
    named = set(paths)
    versions = [
        file
        for file in experiment.versions(start, end)
        if not named or file.path in named or (file.old is None and not all(map(end.facts, named)))
    ]
    return Sight(new_text(versions), end, file=min(named or (file.path for file in versions), default=None))


def new_text(versions: Iterable[FileVersions]) -> str:
    return "\n".join(text_of(file.path, file.new) for file in versions)
