"""The values to try for a parameter, each with a cost: the lower, the likelier it is to work."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loopwalk.init.discover import names
from loopwalk.init.discover.states import Known, State
from loopwalk.init.discover.surface import Parameter, Subcommand, positionals
from loopwalk.model.step import Step

_WORDS = (
    *("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "ivory", "juniper", "kelp"),
    *("lotus", "maple", "nectar", "olive", "pebble", "quartz", "raven", "spruce", "thistle", "umber"),
    *("violet", "willow", "yarrow", "zephyr", "acorn", "basil", "clover", "dahlia", "falcon", "garnet"),
)
_MOST = 10
_INPUTS = {
    "json": '[{{"id": 7, "name": "{0}"}}, {{"id": 8, "name": "{0}s"}}]\n',
    "csv": "id,name\n7,{0}\n8,{0}s\n",
    "txt": "{0}\n",
}
# By the words of a parameter's name, or of a refusal.
SHAPES = {
    "time": (
        r"time|datetime|timestamp|yyyy-mm-dd[ t]hh",
        ("2031-05-06 10:00:00", "2031-05-06T10:00:00", "10:00"),
    ),
    "date": (r"date|day|due|since|until|deadline|yyyy", ("2031-05-06",)),
    "number": (
        r"number|num|integer|int|float|numeric|count|limit|offset|amount|size|priority|quantity|qty|depth|level",
        ("2", "1"),
    ),
    "boolean": (r"boolean|bool|^is\b", ("true", "0")),
    "pair": (r"equal|pair|assignment|key=value|name=value", ("{0}={0}s",)),
    "json": (r"json", ('{{"name": "{0}"}}',)),
    "version": (r"version|semver", ("1.2.3",)),
    "duration": (r"duration|interval|period|date pattern", ("1d", "30")),
    "rank": (r"priority|severity|grade", ("A", "high")),
    "pattern": (r"glob|pattern", ("{0}", "*.{0}")),
    "email": (r"email", ("{0}@example.invalid",)),
}


class Value(NamedTuple):
    cost: float
    text: str
    fresh: bool = False  # made up, and unknown to the state
    write: Step | None = None  # makes the file that it names


class Slot(NamedTuple):
    """A place for one value in a call."""

    parameter: Parameter
    position: int | None  # among the positional arguments
    number: int  # among all the values of the call


def fresh_word(subcommand: Subcommand, state: State, number: int) -> str:
    """Subcommands get different words, so that their calls can follow each other in one walk."""
    start = zlib.crc32(subcommand.label.encode())
    used = {re.sub(r"\W.*", "", known.text) for known in state.known}
    unused = [word for word in _WORDS if word not in used] or [f"{word}{len(state.path)}" for word in _WORDS]
    return unused[(start + number) % len(unused)]


def shaped(shape: str, word: str, cost: float) -> Iterator[Value]:
    return (Value(cost + at, text.format(word), True) for at, text in enumerate(SHAPES[shape][1]))


def input_text(word: str, about: str) -> str:
    return _INPUTS[next((suffix for suffix in _INPUTS if suffix in about.lower()), "txt")].format(word)


def folder(word: str, cost: float) -> Value:
    return Value(cost, word, True, Step(mkdir=word))


def input_files(word: str, cost: float, about: str) -> Iterator[Value]:
    """Formats that `about` names come first."""
    for at, suffix in enumerate(sorted(_INPUTS, key=lambda suffix: suffix not in about.lower())):
        name = f"{word}.{suffix}"
        yield Value(cost + at * 0.4, name, True, Step(write=name, text=_INPUTS[suffix].format(word)))


def values_for(subcommand: Subcommand, slot: Slot, state: State, examples: Sequence[Known]) -> list[Value]:
    parameter = slot.parameter
    if parameter.choices:
        return [Value(at * 0.5, choice) for at, choice in enumerate(parameter.choices[:_MOST])]
    new = _wants_new(subcommand, slot)
    shown = Counter(known.text for known in examples if known.name == parameter.name)
    found = [
        *(value._replace(cost=value.cost + 2 * new) for value in _known(slot, state)),
        *(Value(1.8 + at * 0.4, text) for at, (text, _) in enumerate(shown.most_common(3))),
        *_made_up(subcommand, slot, fresh_word(subcommand, state, slot.number), 0.0 if new else 2.0),
    ]
    if parameter.type == "number":
        found = [value for value in found if value.text.isdigit()]
    best: dict[str, Value] = {}
    for value in sorted(found, key=lambda value: value.cost):
        best.setdefault(value.text, value)
    return [value for at, value in enumerate(best.values()) if at < _MOST or value.fresh]


def _wants_new(subcommand: Subcommand, slot: Slot) -> bool:
    own = set(names.stems(slot.parameter.name))
    if names.reads(subcommand):
        return False
    if own & {
        "new",
        "dest",
        "destination",
        "output",
        "out",
        "value",
        "text",
        "message",
        "title",
        "description",
    }:
        return True
    if not names.makes(subcommand) or slot.parameter.type == "input" or "id" in own:
        return False
    made = list(names.stems(" ".join(subcommand.words[-1:])))[1:] or list(names.stems(subcommand.label))[:-1]
    if made and subcommand.forms and positionals(subcommand.forms[0]) == [slot.parameter]:
        return True
    return bool(own & {"name", *(made[-1:] or ["key"])}) and not _is_file(slot.parameter)


def _known(slot: Slot, state: State) -> Iterator[Value]:
    """The latest come first, then those that were used most."""
    parameter = slot.parameter
    uses = Counter(known.text for known in state.known if known.source == "argument")
    latest = state.path[-1].argv if state.maker else ()
    by_cost: dict[float, dict[str, None]] = {}
    for known in sorted(state.known, key=lambda known: (known.text not in latest, -min(uses[known.text], 3))):
        cost = _cost(parameter, slot.position, known) + 2 * (known.text in state.gone)
        by_cost.setdefault(cost, {})[known.text] = None
    for cost, texts in by_cost.items():
        yield from (Value(cost + at * 0.3, text) for at, text in enumerate(texts))


def _cost(parameter: Parameter, position: int | None, known: Known) -> float:
    own = names.stems(parameter.name)
    distance = names.distance(parameter.name, known.name) if known.name else None
    if known.source == "file":
        return 1.0 if _is_file(parameter) else 4.0
    if distance is not None:
        return distance + (0.0 if known.source in ("argument", "id") else 0.7)
    if known.source == "id":
        return 0.8 if {"id", "number", "index", "ref", "arg"} & set(own) else 2.2
    if {"q", "query", "term", "keyword", "pattern", "text"} & set(own) and known.source != "answer":
        return 1.4 if known.source == "content" else 1.6
    if known.source != "argument":
        return 4.0
    if names.stems(known.text)[:1] == own:
        return 1.0  # such as a statement that starts with the parameter's name
    return (2.1 if position is not None and position == known.position else 3.0) + (" " in known.text)


def _is_file(parameter: Parameter) -> bool:
    own = set(names.stems(parameter.name))
    return parameter.type in ("input", "path") or bool(
        own & {"file", "filename", "path", "input", "source", "src", "archive"}
    )


def _made_up(subcommand: Subcommand, slot: Slot, word: str, cost: float) -> Iterator[Value]:
    parameter = slot.parameter
    spelt = " ".join([*parameter.name.split("_"), *names.stems(parameter.name)])
    for shape, (words, _) in SHAPES.items():
        if parameter.type == shape or re.search(rf"\b(?:{words})\b", spelt):
            yield from shaped(shape, word, min(cost, 1.0))
            cost += 1.5
        elif re.search(rf"(?i)\b(?:{words})\b", parameter.about):
            yield from shaped(shape, word, cost + 0.2)
    if re.search(r"\b(dir|directory|folder)\b", spelt):
        yield folder(word, min(cost, 1.2))
    if _is_file(parameter):
        about = f"{parameter.name} {parameter.about} {subcommand.summary}"
        yield from input_files(word, 1.2 if parameter.type == "input" else cost + 0.5, about)
    yield Value(cost + 3 * (parameter.type == "input"), word, True)
    yield Value(cost + 2.5, "1", True)
