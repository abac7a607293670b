"""Recognising a runtime error in what any program printed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from loopwalk.execute.stacks import crash_site
from loopwalk.model.selectors import regex

# Group 1 is the message.
_RUNTIME_ERRORS = (
    r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)+(\S.*)",
    r"^[╭┌+][─-]* Traceback \(most recent call last\) .*\n(?:[│|].*\n)+[╰└+].*\n(\S.*)",  # as Rich draws it
    r"^(?:Uncaught )?(\w*(?:Error|Exception)\b.*)\n(?=(?:.*\n){0,3}?\s+at .*[(:]\d+)",
    r"\b((?:Type|Reference|Range|Attribute|Key|Index|Name|ZeroDivision|Recursion)Error: .*)",
    r"([\w$.\[\]()]{1,80} is not (?:a function|iterable|a constructor)\b)",
    r"(Cannot (?:read|set|destructure) propert(?:y|ies) .*|Cannot convert undefined or null.*)",
    r"(Maximum call stack size exceeded|Invalid (?:regular expression: |array length|count value).*)",
    r'(The "[\w\[\]]+" argument must be of type \w+)',
    r"('\w+' object (?:has no attribute|is not (?:callable|subscriptable|iterable)).*)",
    r"^(panic: .*)\n(?=(?:.*\n){0,4}?goroutine \d+)",
    r"^thread '.*'.* panicked at (.*\n?.*)",
    r"^Exception in thread \".*?\" (.*)",
    r"^\S+\.rb:\d+:in [`'].*?': (.*)",
    r"^(PHP Fatal error: .*|Segmentation fault.*|terminate called after .*|.*Assertion .* failed\.?)$",
)
_SCANNED_CHARS = 20_000


class RuntimeFailure(NamedTuple):
    message: str
    site: str


def runtime_errors(text: str, more: Iterable[str], harmless: Iterable[str]) -> Iterator[RuntimeFailure]:
    """The surest first. `harmless` hides only the messages that it matches."""
    if len(text) > 2 * _SCANNED_CHARS:
        text = f"{text[:_SCANNED_CHARS]}\n{text[-_SCANNED_CHARS:]}"
    text = "\n".join(line[:1000] for line in text.split("\n"))
    for pattern in map(regex, (*_RUNTIME_ERRORS, *more)):
        start = 0  # what comes before belongs to an error that was passed over
        for found in pattern.finditer(text):
            message = " ".join((found[1 if pattern.groups else 0] or found[0]).split())[:300]
            if message and not any(regex(allowed).search(message) for allowed in harmless):
                yield RuntimeFailure(message, crash_site(text[start:]))
            start = found.end()
