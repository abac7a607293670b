"""Calls that die of a runtime error, and telling one such error from another."""

import json
import re
from collections.abc import Iterable, Iterator

import attrs

from loopwalk import PASS, Kind, Objection, RunResult, Scene, StepRecord, Verdicts, oracle
from loopwalk.properties import Experiment, Property, probe, witness
from loopwalk_oracles.evidence import lacks_a_terminal
from loopwalk_oracles.ingredients import CHARACTERS, ingredient_of
from loopwalk_oracles.substitution.walks import PLAIN
from loopwalk_oracles.triggers import trigger

_PARTICULARS = re.compile(r"""'[^']*'|"[^"]*"|/[^\s:]+(?:/[^/]*/\w*:)?|\b0x\w+|\d+""")
_QUOTED = re.compile(r"""(?<![\w\\])b?(['"`])((?:\\.|.)*?)(?:\1(?!\w)|\Z)""")
_NAME = re.compile(r"(?![0-9a-f]{6,}\Z)[A-Za-z_][A-Za-z_.-]*")
# Paths, numbers and ids; the type of a value; and words too short to be told from an argument.
_VARYING = re.compile(
    r"\S*/\S*|\b(?![A-Z]+\d+\b)\w*\d\w*|\b[a-f]{8,}\b|\b[A-Za-z]{1,2}\b"
    r"|\b(?:NoneType|None|bool|boolean|bytes|dict|float|int|list|null|number|object|str|string|tuple|undefined)\b"
)
_COLLECTION = re.compile(
    r"""\[['"].*?(?:['"]\]|\Z)|\(['"].*?(?:['"],\)|\Z)"""
)  # of values, as Python prints it
_COMPOUND = re.compile(r"(?<=: )\w+_\w+\Z")  # a name that the program made from a value
_WORD = re.compile(r"[^\W\d]\w*")
_TEMPLATE = re.compile(
    r"\b(?:raise|throw) (.*?)(?:\{|%[sr]|[\"']\s*\+)(.*)"
)  # before and after its first value
_PART = re.compile(r"[^\W_]+")  # what is left of a value in a slug
_NOT_THERE = re.compile(
    r"(?i)no such|not found|does ?n.t exist|does not exist|unknown|KeyError|IndexError|ENOENT"
)
_OF_FILES = re.compile(r"\[Errno \d+\]|\bE[A-Z]{4,}\b")
_BAD_PATH = re.compile(r"\[Errno \d+\] [^:]+: '(.*)'\Z")
_ERROR = re.compile(r"\b(?:[A-Z]\w{0,40}(?:Error|Exception)|SIG[A-Z]{3,5})\b")
_LOUD = "a call that loses a race may fail, if it does so loudly"
_START = 40  # a message may hold only this much of a long value
_MOST_WORDS = 16


@probe("absent-id", usual=False, asked_on=("edge-value",), only_on_change=True)
def with_an_absent_id(experiment: Experiment) -> None:
    """The control of a crash on an id with a leading zero."""
    result = experiment.result
    for slot, value in result.args.items() if result.kind is Kind.CRASH else ():
        kind = experiment.spec.type_of(result.command, slot)
        if kind.kind == "id" and kind.absent and re.fullmatch(r"0[1-9]\d*", value):
            experiment.run(experiment.before, experiment.with_values(result.invocation, {slot: kind.absent}))
            return


@oracle(
    "crash",
    "No call dies of a runtime error, even inside a well-formed error",
    harm="crash",
    on_damaged_store=True,
)
def crash(scene: Scene) -> Verdicts:
    for result, needs in scene.calls():
        if result.kind is not Kind.CRASH:
            yield PASS
            continue
        found = Objection(
            _cause(result),
            f"`{result.command}` crashes{_with_what(result)}",
            "an answer or a clean refusal",
            result.crash,
            call=result,
            needs=needs,
            trigger=trigger(scene, result),
            # A signal comes with no message, so the cause says all that is known.
            key=() if result.exit_code < 0 else (_without_input(scene, result),),
            site=result.crash_site,
            smell=lacks_a_terminal(result),
            unpromised=_LOUD * result.invocation.is_intercepted,
            harm="minor" if _is_for_an_absent_name(scene, result) else None,
            witnesses=[
                witness.quotes(result, result.crash),
                *[witness.exits(result)] * (result.exit_code < 0),
            ],
        )
        yield _by_its_ingredient(scene, result, found)


def _with_what(result: RunResult) -> str:
    error = _ERROR.search(result.crash)
    return f" with {error[0]}" if error else ""


def _by_its_ingredient(scene: Scene, result: RunResult, found: Objection) -> Objection:
    """What a control shows to be at fault tells more than the message, which may quote the value."""
    error, absent = result.crash.partition(":")[0], scene.step.probe("absent-id")
    is_own = result is scene.step.result
    anywhere = attrs.evolve(found, site="", evidence={"site": found.site})
    if is_own and absent and absent.result.kind is not Kind.CRASH:  # the check of ids let this one through
        return attrs.evolve(anywhere, key=(error, "padded ids"), needs=(absent.label,))
    if scene.step.step.parallel and not found.needs and _OF_FILES.search(result.crash):
        # Timing decides on which line a racing call meets the other one's work.
        return attrs.evolve(anywhere, key=(error, "racing calls"))
    if (path := _BAD_PATH.search(result.crash)) and path[1] in result.argv:
        # One missing handler lets through every error of the file system, whichever command opens the path.
        return attrs.evolve(anywhere, key=("OSError", "a path in the arguments"))
    if is_own and _needs_odd_characters(scene, result):  # code that chokes on one sort chokes on many
        return attrs.evolve(found, key=(error, "odd characters"), needs=(PLAIN,))
    return found


def _needs_odd_characters(scene: Scene, result: RunResult) -> bool:
    control, plain = scene.step.probe(PLAIN), scene.step.step.plain
    found = (ingredient_of(result.args[slot], value) for slot, value in plain.items() if slot in result.args)
    return bool(result.crash_site and control and control.result.ok) and any(
        name in CHARACTERS for name in found
    )


def _is_for_an_absent_name(scene: Scene, result: RunResult) -> bool:
    """Such a call had to be refused anyway, so only the manner is wrong."""
    if scene.step.mutated or scene.step.damaged or scene.gathered(_odd_inputs):
        return False
    if result.declared and not result.args:  # it was given no name
        return False
    absent = any(
        value == scene.spec.type_of(result.command, slot).absent for slot, value in result.args.items()
    )
    return absent or "absent" in scene.step.awkward or bool(_NOT_THERE.search(result.crash))


def _odd_inputs(record: StepRecord) -> tuple[str, ...]:
    return record.awkward if record.written or any(call.effects for call in record.calls) else ()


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
    message = _QUOTED.sub(name_or_gap, _without(_COLLECTION.sub(" ", result.crash), unquoted))
    message = _COMPOUND.sub(lambda name: " " if given & {*name[0].lower().split("_")} else name[0], message)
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


CRASH = Property("crash", (crash,), (with_an_absent_id,))
