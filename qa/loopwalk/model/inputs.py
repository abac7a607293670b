"""The kinds of input that a call met. A plain call has none."""

import re
from collections.abc import Iterator

from loopwalk.model.invocation import Invocation
from loopwalk.model.trace import StepRecord

RACE = "race"
# For values that a scenario gives. Where --perturb makes such a value, the name is the same.
_EDGE_CASES = {
    "empty": re.compile(r"\A\Z"),
    "newline": re.compile("[\r\n]"),
    "padded": re.compile(r"\A | \Z"),
    "non-latin": re.compile(r"[^\x00-\x7f]"),
    "quotes": re.compile("[\"']"),
    "pipe": re.compile(r"\|"),
    "backslash": re.compile(r"\\"),
    "replacement": re.compile("[$%]"),
    "punctuation": re.compile(r"[][*?<>;&(){}#~^!`]"),
    "control": re.compile(r"[\x00-\x09\x0b\x0c\x0e-\x1f\x7f]"),
    "outside-path": re.compile(r"\A/(?!@)|(?:\A|/)\.\.(?:/|\Z)"),
    "negative": re.compile(r"\A-\d"),
    "zero": re.compile(r"\A0\Z"),
    "long": re.compile(r"\A.{200}", re.DOTALL),
}


def lasting_inputs(record: StepRecord) -> list[str]:
    """Those that every later step meets too, since they stay in the files."""
    # Canaries are planted together, and which of them fit depends on the file.
    names = (made.family if made.family == "canary" else made.id for made in record.mutated)
    return [*record.awkward, *names]


def own_inputs(record: StepRecord) -> Iterator[str]:
    step = record.step
    yield from lasting_inputs(record)
    words = [] if step.exec else [word for call in step.invocations for word in _words(call)]
    yield from (name for name, marks in _EDGE_CASES.items() if any(map(marks.search, words)))
    if step.parallel is not None:
        yield RACE
    if step.same_as:
        yield "spelling"
    if step.outcome == "error":
        yield "invalid"


def _words(call: Invocation) -> tuple[str, ...]:
    """The line break that ends standard input is ordinary."""
    return call.argv if call.stdin is None else (*call.argv, call.stdin.removesuffix("\n"))
