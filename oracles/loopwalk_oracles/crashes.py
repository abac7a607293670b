"""Calls that die of a runtime error, and telling one such error from another."""

import json
import re
from collections.abc import Iterable, Iterator

from loopwalk import PASS, Kind, Objection, RunResult, Scene, StepRecord, Verdicts, oracle
from loopwalk.properties import witness

_PARTICULARS = re.compile(r"""'[^']*'|"[^"]*"|/[^\s:]+(?:/[^/]*/\w*:)?|\b0x\w+|\d+""")
_QUOTED = re.compile(r"""(?<![\w\\])b?(['"`])((?:\\.|.)*?)(?:\1(?!\w)|\Z)""")
_NAME = re.compile(r"(?![0-9a-f]{6,}\Z)[A-Za-z_][A-Za-z_.-]*")
# Paths, numbers and ids; the type of a value; and words too short to be told from an argument.
_VARYING = re.compile(
    r"\S*/\S*|\b(?![A-Z]+\d+\b)\w*\d\w*|\b[a-f]{8,}\b|\b[A-Za-z]{1,2}\b"
    r"|\b(?:NoneType|None|bool|boolean|bytes|dict|float|int|list|null|number|object|str|string|tuple|undefined)\b"
)
_WORD = re.compile(r"[^\W\d]\w*")
_TEMPLATE = re.compile(
    r"\b(?:raise|throw) (.*?)(?:\{|%[sr]|[\"']\s*\+)(.*)"
)  # before and after its first value
_PART = re.compile(r"[^\W_]+")  # what is left of a value in a slug
_START = 40  # a message may hold only this much of a long value
_MOST_WORDS = 16


@oracle("crash", "No call dies of a runtime error, even inside a well-formed error", on_damaged_store=True)
def crash(scene: Scene) -> Verdicts:
    for result, needs in scene.calls():
        if result.kind is not Kind.CRASH:
            yield PASS
            continue
        yield Objection(
            _cause(result),
            f"`{result.command}` dies of a runtime error",
            "an answer or a clean refusal",
            result.crash,
            call=result,
            needs=needs,
            # A signal comes with no message, so the cause says all that is known.
            key=() if result.exit_code < 0 else (_without_input(scene, result),),
            site=result.crash_site,
            witnesses=[
                witness.quotes(result, result.crash),
                *[witness.exits(result)] * (result.exit_code < 0),
            ],
        )


def _cause(result: RunResult) -> tuple[str, ...]:
    """Regrades name this, and the ids of format 1 were made from it."""
    message = result.crash
    for word in sorted((word for word in result.invocation.inputs if len(word) > 3), key=len, reverse=True):
        message = message.replace(word, "…")
    read = re.findall(r"\(reading '\w+'\)|attribute '\w+'", message)
    return (_PARTICULARS.sub("…", message)[:80], *read)


def _without_input(scene: Scene, result: RunResult) -> str:
    """The words of the message that come from the program's code, and not from what it was given."""
    own = {*_values(result), *(value for call in scene.step.calls for value in _values(call))}
    stored = {str(value) for value in scene.gathered(_stored_values)}
    given = {word for value in own | stored for word in _PART.findall(value.lower())}

    def name_or_gap(found: re.Match[str]) -> str:
        text = found[2]
        parts = _PART.findall(text.lower())
        from_input = given.issuperset(parts) or any(
            "".join(parts) in "".join(_PART.findall(value.lower())) for value in own
        )
        in_code = any(quote + text + quote in result.crash_site for quote in "'\"")
        is_kept = _NAME.fullmatch(text) and (in_code or not from_input)
        # The underscore keeps a short name from being dropped with the short words.
        return f" {text}{'_' * (len(text) < 3)} " if is_kept else " "

    quoted = [found[2].lower() for found in _QUOTED.finditer(result.crash)]
    in_site = _WORD.findall(result.crash_site.lower())
    unquoted = [value for value in own | stored if value.lower() not in (*quoted, *in_site)]
    message = _QUOTED.sub(name_or_gap, _without(result.crash, unquoted))
    # A line break in a value, or its length, cuts off what the code would have said after it.
    template = _TEMPLATE.search(result.crash_site)
    unsure = set(_WORD.findall(template[2])) - set(_WORD.findall(template[1])) if template else set()
    words = dict.fromkeys(word for word in _WORD.findall(_VARYING.sub(" ", message)) if word not in unsure)
    return " ".join(list(words)[:_MOST_WORDS])


def _without(message: str, values: Iterable[str]) -> str:
    spellings = {" ".join(text.split()) for value in values for text in _spellings(value)}
    for text in sorted((text for text in spellings if len(text) > 2), key=lambda text: (-len(text), text)):
        rest = rf"(?:{re.escape(text[_START:])}|.*)" if text[_START:] else r"(?!\w)"
        message = re.sub(rf"(?<!\w){re.escape(text[:_START])}{rest}", " ", message, flags=re.IGNORECASE)
    return message


def _spellings(value: str) -> Iterator[str]:
    yield from (
        value,
        repr(value)[1:-1],
        json.dumps(value)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1],
    )
    yield from value.splitlines()


def _values(result: RunResult) -> list[str]:
    """All but the first word, so that they do not depend on what the target calls the command."""
    words = result.invocation.inputs[1:]
    return [*result.args.values(), *words, *(word.partition("=")[2] for word in words)]


def _stored_values(record: StepRecord) -> list[str]:
    return [value for call in record.calls for value in _values(call)] if record.changed_state else []
