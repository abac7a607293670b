"""Errors in a target that its shape does not show: names that lead nowhere, and bad patterns."""

import re
import shlex
from collections.abc import Callable, Collection, Iterator
from typing import Any

import attrs

from loopwalk.documents.convert import Place, key_of
from loopwalk.documents.slots import slots_in
from loopwalk.errors import suggest
from loopwalk.model.commands import Command, Region, Rewrite, SlotType
from loopwalk.model.comparisons import TESTS, tests_in
from loopwalk.model.filters import is_number
from loopwalk.model.globs import matches
from loopwalk.model.guesses import records_in
from loopwalk.model.selectors import jsonpath, refine, regex, selector
from loopwalk.model.sources import Claim, Guessable, Source
from loopwalk.model.target import EngineSource, Fact, FileKind, Mask, RegexMutation, Regrade, TargetSpec
from loopwalk.target.grammar import Grammar
from loopwalk.target.releases import release_range

InputErrors = Iterator[tuple[Place, str]]
Parser = Callable[[str], object]

PLACEHOLDERS = ("project", "home", "scratch", "workspace", "engine", "target", "cache")


def _glob(text: str) -> None:
    try:
        if "\\" in text or "[" in text:  # nothing else can be malformed, and compiling takes time
            matches(text, text)
    except (ValueError, re.error):
        raise ValueError(
            f"{text!r} is not a glob; separate folders with /, and write a plain [ as \\["
        ) from None


# By the `syntax` of a field.
_PARSERS: dict[str, Parser] = {
    "glob": _glob,
    "selector": selector,
    "regex": regex,
    "filters": lambda filters: refine(filters, ""),
    "releases": release_range,
    "jsonpath": jsonpath,
}


def declaration_errors(spec: TargetSpec) -> InputErrors:
    if not spec.command:
        yield (), 'say what starts the engine, as in command = ["mytool"]'
    if not 0 < spec.timeout < 1e6:
        yield ("timeout",), "must be a positive number of seconds"
    if isinstance(spec.loop, str):
        yield from _named(("loop",), "fact", [spec.loop], spec.facts)
    texts: dict[Place, str] = {("command", index): word for index, word in enumerate(spec.command)}
    for place, text in (texts | {("env", name): value for name, value in spec.env.items()}).items():
        near = [slot for slot in slots_in(text) if slot.islower() and f"${{{slot}}}" not in text]
        yield from _named(place, "placeholder", near, PLACEHOLDERS)
    yield from _containment_errors(spec)
    yield from env_errors(("env",), spec.env)
    yield from env_errors(("real_time",), spec.real_time)
    if any("\0" in word for word in spec.command):
        yield ("command",), "no program can be given a NUL character; remove it"
    records = list(records_in(spec))
    for place, record in records:
        yield from _syntax_errors(place, record, spec)
    unsplittable = list(_word_errors(spec))
    yield from unsplittable
    # Slots are read from `run`, so they can be checked only once that parses.
    grammar = None if unsplittable else Grammar(spec)
    for place, record in records:
        yield from _meaning_errors(place, record, spec)
        if grammar and isinstance(record, Command):
            yield from _slot_errors(place, record, grammar)
    if grammar:
        yield from _table_errors(spec)


def _containment_errors(spec: TargetSpec) -> InputErrors:
    for key, paths in (("writable", spec.writable), ("may_block", spec.may_block)):
        for index, path in enumerate(paths):
            is_absolute = path.startswith(("/", "{target}", "{engine}")) and "\0" not in path
            if not is_absolute and (key, path) != ("may_block", "network"):
                yield (
                    (key, index),
                    f"{path!r} must be an absolute path, or start with {{target}} or {{engine}}",
                )


def env_errors(place: Place, env: dict[str, str]) -> InputErrors:
    for name, value in env.items():
        if not name or "=" in name or "\0" in name + value:
            yield (*place, name), "a variable needs a name without `=`, and can hold no NUL character"


def _word_errors(spec: TargetSpec) -> InputErrors:
    for text in spec.flags:
        yield from parse_errors(("flags", text), _some_words, text)
    for name, command in spec.commands.items():
        yield from parse_errors(
            ("commands", name, "run"), _words, name if command.run is None else command.run
        )
        for option in command.options:
            yield from parse_errors(("commands", name, "options"), _some_words, option)


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ValueError(f"cannot split {text!r} into words ({error}); quote it as for a shell") from None


def _some_words(text: str) -> None:
    if not _words(text):
        raise ValueError("this is empty; fill it in, or remove it")


def expectation_errors(place: Place, expect: dict[str, Any], parse: Parser = selector) -> InputErrors:
    for text, wanted in expect.items():
        yield from parse_errors((*place, text), parse, text)
        for test, operand in tests_in(wanted).items():
            here = (*place, text, test)
            if test not in TESTS:
                yield (
                    here,
                    f"unknown test {test!r}; {suggest(test, TESTS)} (for an object, write equals = {{...}})",
                )
            elif test in _OPERANDS and not _OPERANDS[test][0](operand) and "{{" not in str(operand):
                yield here, f"needs {_OPERANDS[test][1]}"
            elif test == "matches" and "{{" not in str(operand):
                yield from parse_errors(here, regex, operand)
            elif test == "type" and "{{" not in str(operand):
                yield from _named(here, "type", [str(operand)], _TYPES)


_TYPES = ("null", "boolean", "number", "string", "list", "object", "absent")
_OPERANDS: dict[str, tuple[Callable[[Any], bool], str]] = {
    **dict.fromkeys(("lt", "le", "gt", "ge", "length"), (is_number, "a number")),
    "matches": (lambda operand: isinstance(operand, str), "a regular expression"),
    **dict.fromkeys(("one_of", "includes"), (lambda operand: isinstance(operand, list), "a list")),
    "absent": (lambda operand: isinstance(operand, bool), "true or false"),
}


def parse_errors(place: Place, parse: Parser, text: str) -> InputErrors:
    try:
        parse(text)
    except (ValueError, OverflowError, RecursionError) as error:
        yield place, str(error)


def _syntax_errors(place: Place, record: Any, spec: TargetSpec) -> InputErrors:
    names: dict[str, Collection[str]] = {"command": spec.commands, "fact": spec.facts}
    for field in attrs.fields(type(record)):
        here, syntax = (*place, key_of(field)), field.metadata.get("syntax")
        texts = _texts(getattr(record, field.name)) if syntax else []
        if syntax in names:
            yield from _named(here, syntax, texts, names[syntax])
        elif syntax in _PARSERS:
            for text in texts:
                yield from parse_errors(here, _PARSERS[syntax], text)
        elif syntax:
            yield here, f"its plugin gives it an unknown syntax; {suggest(syntax, [*names, *_PARSERS])}"


def _table_errors(spec: TargetSpec) -> InputErrors:
    for table in spec.tables:
        for name, record in table.of(spec).items():
            try:
                errors = [((table.name, name, *place), str(why)) for place, why in table.check(record, spec)]
            except Exception as error:  # a plugin's code
                errors = [((table.name, name), f"its plugin could not check it: {error!r}")]
            yield from errors


def _texts(value: Any) -> list[str]:
    """A field holds one, a list of them, or a table of them."""
    if isinstance(value, dict):
        value = tuple(value.values())
    return [text for text in (value if isinstance(value, tuple) else [value]) if isinstance(text, str)]


def _named(place: Place, what: str, names: Collection[str | None], valid: Collection[str]) -> InputErrors:
    for name in names:
        if name is not None and name not in valid:
            yield place, f"unknown {what} {name!r}; {suggest(name, valid)}"


def _at_most_one(place: Place, record: Any, *keys: str, needed: bool = False) -> InputErrors:
    given = [key for key in keys if getattr(record, key) is not None]
    if len(given) > 1 or (needed and not given):
        yield place, f"give {'exactly' if needed else 'at most'} one of {', '.join(keys)}"


def _guess_errors(place: Place, record: Guessable) -> InputErrors:
    own = [key_of(field) for field in attrs.fields(type(record)) if field.name != "guessed"]
    for key, why in record.guessed.items():
        yield from _named((*place, "guessed", key), "key", [key], own)
        if not why.strip():
            yield (*place, "guessed", key), "say why it is not confirmed, or remove this entry"


def _meaning_errors(place: Place, record: Any, spec: TargetSpec) -> InputErrors:
    if isinstance(record, Guessable):
        yield from _guess_errors(place, record)
    if isinstance(record, Source):
        needed = record.needs_origin or place[0] == "types"
        yield from _at_most_one(place, record, "read", "file", "fact", needed=needed)
    match record:
        case Claim():
            yield from _at_most_one(
                place, record, "value", "answer", "content", needed=record.test != "absent"
            )
            is_list = isinstance(record.value, list) or record.answer or record.normalize or record.convert
            if record.test == "includes" and not is_list:
                yield (*place, "test"), '`includes` compares lists; give one, or add normalize = "words"'
        case Command():
            affected = [name for table in spec.tables if table.affected for name in table.of(spec)]
            yield from _named((*place, "affects"), "quantity", record.affects or (), affected)
            yield from _named((*place, "slots"), "type", record.slots.values(), spec.types)
        case Mask():
            yield from _at_most_one(place, record, "select", "pattern", needed=True)
        case Fact():
            yield from _at_most_one(place, record, "run", "exec", "file", needed=True)
        case EngineSource():
            yield from _at_most_one(place, record, "npm", "pypi", "conda")
        case FileKind():
            yield from _named((*place, "like"), "kind of file", [record.like], spec.files)
            if not record.glob:
                yield place, "say which files, with `glob`"
        case Regrade() if not record.reason.strip():
            yield place, "say why, with `reason`"
        case Regrade(cause=""):
            yield (*place, "cause"), "give the first part of a finding's cause, or leave it out"
        case Regrade(severity="off") if record.cause is not None:
            yield place, 'one cause cannot be turned off; use "smell", or leave out `cause`'
        case SlotType(kind="choice") if not record.examples:
            yield place, "list the choices in `examples`"
        case SlotType() if _needs_examples(record):
            yield place, "give some ordinary values, in `examples`"
        case Rewrite() | RegexMutation():
            try:
                re.sub(record.from_, record.to, "")
            except (re.error, IndexError) as error:
                yield (*place, "to"), f"cannot rewrite with this: {error}"


def _needs_examples(kind: SlotType) -> bool:
    """No built-in value can be known to fit its grammar."""
    has_values = kind.examples or kind.ids or kind.files or kind.kind == "id"
    return not has_values and (kind.pattern is not None or kind.kind == "expression")


def _slot_errors(place: Place, command: Command, grammar: Grammar) -> InputErrors:
    name = str(place[-1])
    own = [*grammar.slots(name), *grammar.slots(name, optional=True)]
    yield from _named((*place, "slots"), "slot", command.slots, own)
    region = command.owns or Region()
    for text in (*region.files, *region.sections, *region.lines):
        yield from _named((*place, "owns"), "slot", slots_in(text), own)
    for key in ("reads_back", "ensures"):
        for index, claim in enumerate(getattr(command, key)):
            values = claim.value if isinstance(claim.value, list) else [claim.value]
            texts = [*values, claim.content, claim.file, claim.select, *claim.with_.values()]
            used = [slot for text in texts if isinstance(text, str) for slot in slots_in(text)]
            yield from _named((*place, key, index), "slot", used, [*own, "minted"])
