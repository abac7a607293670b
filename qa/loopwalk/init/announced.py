"""The id that a write announces. Which token it is must not depend on a random id's value."""

import re
import time
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher

from loopwalk.init.recorded_call import RecordedCall
from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import as_text

_WORD = re.compile(r"\w+(?:-\w+)*")
_RANDOM_WORD = re.compile(r"[\w-]+")  # a random id may start or end with a dash
_ID_KEY = re.compile(r"(?:\w*_)?(?:id|uuid|uid)|\w*[a-z]Id|ID|key|slug|number|sha|hash")
# Dates, times of day, decimals and durations.
_MEASURES = (r"\d{4}-\d\d-\d\d\S*", r"\d+:\d\d\S*", r"\b\d+\.\d+\S*", r"\b\d+ ?(?:[mµun]?s|%)(?!\w)")
_PATH = r"\S*/\S*"
# "3 files" and "1 of 2" are counts; "note 3 added" is an id.
_COUNT = re.compile(r"\d{1,5} +(?!(?:added|created|saved|opened|is|was|has|in|to|for|with|at)\b)[a-z]")
_MOST_WORDS = 2000
_DAY = 86400


def announced_id(call: RecordedCall, again: Callable[[int], RecordedCall]) -> str | None:
    """`again` makes the call anew on the same files, once for each number that it is given."""
    if not (call.stdout.strip() or call.stderr.strip()):
        return None
    typed = {word.lower() for text in (*call.argv, call.step.stdin or "") for word in _words_of(str(text))}
    fields = _id_fields(call)
    if fields and fields[0][0] == "id" and fields[0][1].lower() not in typed:
        return fields[0][1]
    if varied := _varied(call, again(1)):
        return varied[0]
    alike = [fields[0][1]] if fields else _alike(call)
    found = next((value for value in alike if value.lower() not in typed), None)
    # A short random id can come twice.
    return found or (None if fields else next(iter(_varied(call, again(2))), None))


def _words_of(text: str) -> list[str]:
    return [text, *_WORD.findall(text)]


def _id_fields(call: RecordedCall) -> list[tuple[str, str]]:
    """The keys that name an id, with their values, outermost first."""
    found = [
        (len(path), path[-1] != "id", str(path[-1]), as_text(value))
        for path, value in leaves(call.data)
        if path and _ID_KEY.fullmatch(str(path[-1])) and type(value) in (int, str) and value != ""
        if not any(isinstance(part, int) and part for part in path)
    ]
    return [(key, value) for _, _, key, value in sorted(found, key=lambda ranked: ranked[:2])]


def _varied(call: RecordedCall, again: RecordedCall) -> list[str]:
    if not again.ok:
        return []
    others = _id_fields(again)
    if named := [value for key, value in _id_fields(call) if (key, value) not in others]:
        return named
    return [
        word
        for hidden in ((*_MEASURES, _PATH), _MEASURES)
        for texts in ((call.said, again.said), (call.stderr, again.stderr))
        # Beside an answer, stderr has process ids and timings.
        if texts[0] is call.said or not call.stdout.strip()
        for word in _differing(*texts, hidden)
    ]


def _differing(text: str, other: str, hidden: tuple[str, ...]) -> Iterator[str]:
    for pattern in hidden:
        # A random id may look like a measure in one run, but hardly in both.
        if len(re.findall(pattern, text)) == len(re.findall(pattern, other)):
            text, other = re.sub(pattern, " ", text), re.sub(pattern, " ", other)
    ours, theirs = (_RANDOM_WORD.findall(each)[:_MOST_WORDS] for each in (text, other))
    if len(ours) == len(theirs):
        pairs = list(zip(ours, theirs, strict=True))
    else:
        edits = SequenceMatcher(None, ours, theirs).get_opcodes()
        pairs = [(ours[at], theirs[to]) for edit, at, _, to, _ in edits if edit == "replace"]
    for word, counterpart in pairs:
        # Words that only changed places are no ids.
        moved = word in theirs and counterpart in ours
        if word != counterpart and not moved and not (_is_now(word) and _is_now(counterpart)):
            yield word


def _is_now(word: str) -> bool:
    """Seconds since 1970, or a finer unit."""
    return word.isdecimal() and len(word) in (10, 13, 16, 19) and abs(int(word[:10]) - time.time()) < _DAY


def _alike(call: RecordedCall) -> list[str]:
    """Words that look like an id, the likeliest first."""
    text = re.sub("|".join((*_MEASURES, _PATH)), " ", call.stdout if call.stdout.strip() else call.stderr)
    found = [
        word[0]
        for word in _WORD.finditer(text)
        if re.search(r"\d|^[a-f]{7,}$", word[0]) and not _COUNT.match(text, word.start())
    ]
    return sorted(found, key=_is_now)
