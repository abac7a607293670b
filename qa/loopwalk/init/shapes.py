"""Grouping calls into commands: which words name a command, and which are slots."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Literal

import attrs

from loopwalk.init import words
from loopwalk.init.captures import Word, may_be_id, split
from loopwalk.init.survey import Survey
from loopwalk.init.take import Take
from loopwalk.model.selectors import slots_in

# `value` is new to the tool; `known` was given to an earlier write; `fixed` cannot be spelt in a template.
Role = Literal["id", "path", "value", "known", "fixed"]
_PRECEDENCE: tuple[Role, ...] = ("fixed", "id", "path", "value", "known")
Roles = tuple[Role | None, ...]


@attrs.define(eq=False)
class Slot:
    index: int
    role: Role
    label: str
    name: str = ""
    type: str = ""

    def value(self, take: Take) -> str:
        return split(take.argv)[self.index].value


@attrs.define(eq=False)
class Shape:
    """The calls that one declared command covers."""

    calls: list[Take]
    slots: list[Slot]
    name: str = ""
    effect: str = "unknown"
    output: str = "auto"

    @property
    def table(self) -> tuple[str, str]:
        return "commands", self.name

    @property
    def literals(self) -> list[str]:
        taken = {slot.index for slot in self.slots}
        return [word for index, word in enumerate(self.calls[0].argv) if index not in taken]

    @property
    def verbs(self) -> list[str]:
        return [word for word in self.literals if re.fullmatch(r"[A-Za-z_][\w:.-]*", word)]

    @property
    def successes(self) -> list[Take]:
        return [take for take in self.calls if take.ok]

    @property
    def reads(self) -> bool:
        return self.effect in ("read", "tidy")

    @property
    def in_json(self) -> bool:
        return self.output in ("json", "jsonl")

    @property
    def in_prose(self) -> bool:
        return not self.in_json and self.output != "scalar"

    @property
    def template(self) -> str:
        argv = self.calls[0].argv
        spelt = list(map(shlex.quote, argv))
        for slot in self.slots:
            spelt[slot.index] = f"{split(argv)[slot.index].prefix}{{{slot.name}}}"
        return " ".join(spelt)


def shapes_of(survey: Survey) -> list[Shape]:
    roles: dict[Take, Roles] = {}
    given: list[str] = []
    for take in survey.calls:
        roles[take] = tuple(_roles(survey, take, given))
        pairs = zip(split(take.argv), roles[take], strict=True)
        given += [word.value for word, role in pairs if role == "value" and take.ok]
        if survey.only_prepares(take):  # nothing varies it, so its values would only mislead
            roles[take] = tuple("fixed" if slots_in(word) else None for word in take.argv)
    groups: list[list[Take]] = []
    for take in sorted(survey.calls, key=lambda one: -sum(map(bool, roles[one]))):
        group = next((group for group in groups if _fits(take, group[0], roles)), None)
        if group is None:
            groups.append(group := [])
        group.append(take)
    shapes = [_shape(sorted(group, key=survey.takes.index), roles) for group in groups]
    shapes.sort(key=lambda shape: survey.takes.index(shape.calls[0]))
    _name(shapes)
    return shapes


def _roles(survey: Survey, take: Take, given: Sequence[str]) -> Iterator[Role | None]:
    named, leading = False, True
    for index, word in enumerate(split(take.argv)):
        plain = not word.prefix and bool(re.fullmatch(r"[a-z][a-z:_.-]*", word.value))
        verb = word.value in words.VERBS and word.label not in words.CHOICES
        if plain and leading and (verb or (not named and word.value not in take.before.entries)):
            named = True
            yield None
            continue
        role = _role(survey, take, index, word, given)
        leading = leading and not (named and role)
        yield role


def _role(survey: Survey, take: Take, index: int, word: Word, given: Sequence[str]) -> Role | None:
    value = word.value
    if slots_in(value) and not take.changes:
        return "fixed"
    if (
        word.is_flag
        or not value
        or word.label in words.FORMAT_FLAGS
        or (word.label and value in words.FORMATS)
    ):
        return None
    if (take, index) in survey.captures.uses:
        return "id"
    if (entry := take.before.entries.get(value)) and (entry.kind == "file" or "/" in value):
        return "path"
    writes = bool(take.changes) and not words.has(take.argv[:1], words.SURELY_READS)
    if writes and words.MOMENT.fullmatch(value):  # stored in the tool's own spelling, so never seen again
        return "value"
    if value in given:
        return "known"
    if value.isdecimal() and not word.label and may_be_id(take.argv, index):
        creates = words.has(take.argv[:1], words.CREATES)
        return "value" if creates and _stored(survey, take, value) else "id"
    if " " in value or slots_in(value) or (writes and _stored(survey, take, value)):
        return "value"
    if writes and (value[0].isupper() or value.isdecimal() or word.label in words.CHOICES):
        return "value"
    return "known" if not writes and any(value in one.split() for one in given) else None


def _stored(survey: Survey, take: Take, value: str) -> bool:
    """It turns up in the files, or in an answer, more often than before."""
    pattern, gain = words.whole(value), 0
    for name, old, new in take.changes:
        for sign, entry in ((-1, old), (1, new)):
            if entry:
                in_text = (
                    len(pattern.findall(entry.text)) if entry.text else entry.content.count(value.encode())
                )
                gain += sign * (in_text + len(pattern.findall(name)))
    if gain > 0:
        return True
    for argv in {argv for argv, _ in survey.answers}:
        before, after = survey.answer(argv, take.before), survey.answer(argv, take.after)
        if before and after and len(pattern.findall(after.said)) > len(pattern.findall(before.said)):
            return True
    return False


def _fits(take: Take, model: Take, roles: dict[Take, Roles]) -> bool:
    """`show 99` fits `show {id}`, although nothing in it was seen to be an id."""
    if len(take.argv) != len(model.argv):
        return False
    for index, (word, other) in enumerate(zip(split(take.argv), split(model.argv), strict=True)):
        if roles[model][index] is None:
            if word != other or roles[take][index]:
                return False
        elif (
            word.prefix != other.prefix
            or word.is_flag
            or (not roles[take][index] and word != other and (index == 0 or word.value in words.VERBS))
        ):
            return False
    return True


def _shape(calls: list[Take], roles: dict[Take, Roles]) -> Shape:
    slots = []
    for index, word in enumerate(split(calls[0].argv)):
        seen = {roles[take][index] for take in calls}
        if role := next((role for role in _PRECEDENCE if role in seen), None):
            slots.append(Slot(index, role, word.label))
    # In `add task A` and `add task B`, the noun is stored too, but is part of the command.
    noun = calls[0].argv[1] if len(slots) > 1 and slots[0].index == 1 and slots[0].role == "value" else ""
    constant = len(calls) > 1 and all(take.argv[1:2] == (noun,) for take in calls)
    if constant and noun.islower() and words.has(calls[0].argv[:1], words.CREATES) and not slots[1].label:
        del slots[0]
    return Shape(calls, slots)


def _name(shapes: Sequence[Shape]) -> None:
    def short(shape: Shape) -> str:
        argv, first = shape.calls[0].argv, next(iter(shape.verbs), None)
        start = argv.index(first) if first else 0
        size = 1 if first in words.STARTS else 3
        following = (word if word in shape.verbs else "" for word in argv[start : start + size])
        return " ".join(following).split("  ")[0].strip() or " ".join(shape.literals) or "default"

    def long(shape: Shape) -> str:
        prefixes = [split(shape.calls[0].argv)[slot.index].prefix for slot in shape.slots]
        return " ".join(filter(None, [*shape.literals, *prefixes])) or "default"

    shorts = list(map(short, shapes))
    for shape in sorted(shapes, key=lambda one: len(one.calls[0].argv)):
        name = short(shape) if shorts.count(short(shape)) == 1 else long(shape)
        shape.name = words.unused(name, (one.name for one in shapes), " ")
