"""Telling one change of behaviour from another, whatever values it was shown with."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable

from loopwalk.model.result import Kind
from loopwalk.triage.behaviour import Contrast

_TOKEN = re.compile(r"[^\W_]+|\S")
_DIGITS = re.compile(r"\w*\d\w*")
_ANSWERS = (Kind.JSON, Kind.PROSE, Kind.EMPTY)

Marks = frozenset[tuple[str, ...]]


def exact_cause(found: Contrast, command: str) -> str:
    """For a scripted step, which gives the same texts in every run."""
    return _digest(command, *found[:4], found.edits)


def loose_cause(marks: Marks) -> str:
    return _digest(sorted(marks))


def marks_of(found: Contrast, command: str, inputs: Iterable[str]) -> Marks:
    """The words and signs that only one side has. A change with no new mark is taken for a known one.

    All numbers are one mark, and so are all words that the walk gave. Those two count for each command apart.
    """
    given = {token.lower() for text in inputs for token in _TOKEN.findall(text) if token.isalnum()}

    def tokens(text: str, sign: str) -> Counter[str]:
        lines = (line[1:] for line in found.edits if line[0] == sign)
        return Counter(_TOKEN.findall("\n".join([text, *lines])))

    old, new = tokens(found.old, "-"), tokens(found.new, "+")
    if found.aspect == "exit code":
        return frozenset([(found.aspect, command, found.old, found.new)])
    if found.aspect in ("key added", "key removed"):
        return frozenset([(found.aspect, found.where)])
    if found.aspect == "result kind":  # an answer varies with the state, and a refusal says why
        said = (text.partition(":") for text in (found.old, found.new))
        old, new = (tokens(f"{kind} {rest * (kind not in _ANSWERS)}", "") for kind, _, rest in said)

    def mark(sign: str, token: str) -> tuple[str, ...]:
        if token.lower() in given or _DIGITS.fullmatch(token):
            return found.aspect, found.where, command, sign, "value" if token.lower() in given else "number"
        return found.aspect, found.where.removesuffix("[*]"), sign, token

    marks = [mark(sign, token) for sign, only in (("-", old - new), ("+", new - old)) for token in only]
    return frozenset(marks or [(found.aspect, found.where, command, "order or spacing")])


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]
