"""Grouping calls into commands: which words name a command, and which are slots."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Literal

import attrs

from loopwalk.documents.slots import literal, slots_in
from loopwalk.init import words
from loopwalk.init.captures import Word, may_be_id, split
from loopwalk.init.observations import Observations
from loopwalk.init.recorded_call import RecordedCall

# `value` is new to the tool; `known` was given to an earlier write.
Role = Literal["id", "path", "value", "known"]
_PRECEDENCE: tuple[Role, ...] = ("id", "path", "value", "known")
Roles = tuple[Role | None, ...]


@attrs.define(eq=False)
class Slot:
    index: int
    role: Role
    label: str
    name: str = ""
    type: str = ""

    def value(self, call: RecordedCall) -> str:
        return split(call.argv)[self.index].value


@attrs.define(eq=False)
class CommandPattern:
    """The calls that one declared command covers."""

    calls: list[RecordedCall]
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
    def successes(self) -> list[RecordedCall]:
        return [call for call in self.calls if call.ok]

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
        spelt = [shlex.quote(literal(word)) for word in argv]
        for slot in self.slots:
            spelt[slot.index] = f"{split(argv)[slot.index].prefix}{{{slot.name}}}"
        return " ".join(spelt)


def group_calls(observed: Observations) -> list[CommandPattern]:
    roles: dict[RecordedCall, Roles] = {}
    given: list[str] = []
    for call in observed.calls:
        roles[call] = tuple(_roles(observed, call, given))
        pairs = zip(split(call.argv), roles[call], strict=True)
        given += [word.value for word, role in pairs if role == "value" and call.ok]
        if observed.only_prepares(call):  # set-up calls are never varied, so they get no slots
            roles[call] = (None,) * len(call.argv)
    groups: list[list[RecordedCall]] = []
    for call in sorted(observed.calls, key=lambda call: -sum(map(bool, roles[call]))):
        group = next((group for group in groups if _fits(call, group[0], roles)), None)
        if group is None:
            groups.append(group := [])
        group.append(call)
    commands = [_pattern(sorted(group, key=observed.recorded.index), roles) for group in groups]
    commands.sort(key=lambda command: observed.recorded.index(command.calls[0]))
    _name(commands)
    return commands


def _roles(observed: Observations, call: RecordedCall, given: Sequence[str]) -> Iterator[Role | None]:
    named, leading = False, True
    for index, word in enumerate(split(call.argv)):
        plain = not word.prefix and bool(re.fullmatch(r"[a-z][a-z:_.-]*", word.value))
        verb = word.value in words.VERBS and word.label not in words.CHOICES
        if plain and leading and (verb or (not named and word.value not in call.before.entries)):
            named = True
            yield None
            continue
        role = _role(observed, call, index, word, given)
        leading = leading and not (named and role)
        yield role


def _role(
    observed: Observations, call: RecordedCall, index: int, word: Word, given: Sequence[str]
) -> Role | None:
    value = word.value
    if slots_in(value) and not call.changes:  # a format or a revision, which another value would break
        return None
    if (
        word.is_flag
        or not value
        or word.label in words.FORMAT_FLAGS
        or (word.label and value in words.FORMATS)
    ):
        return None
    if (call, index) in observed.captures.uses:
        return "id"
    if (entry := call.before.entries.get(value)) and (entry.kind == "file" or "/" in value):
        return "path"
    writes = bool(call.changes) and not words.has(call.argv[:1], words.SURELY_READS)
    if writes and words.MOMENT.fullmatch(value):  # tools reformat times, so a search would miss it
        return "value"
    if value in given:
        return "known"
    if value.isdecimal() and not word.label and may_be_id(call.argv, index):
        creates = words.has(call.argv[:1], words.CREATES)
        return "value" if creates and _stored(observed, call, value) else "id"
    if " " in value or (writes and _stored(observed, call, value)):
        return "value"
    if writes and (value[0].isupper() or value.isdecimal() or word.label in words.CHOICES):
        return "value"
    return "known" if not writes and any(value in text.split() for text in given) else None


def _stored(observed: Observations, call: RecordedCall, value: str) -> bool:
    """Whether the files or an answer contain the value more often after the call than before it."""
    pattern, gain = words.whole(value), 0
    for name, old, new in call.changes:
        for sign, entry in ((-1, old), (1, new)):
            if entry:
                in_text = (
                    len(pattern.findall(entry.text)) if entry.text else entry.content.count(value.encode())
                )
                gain += sign * (in_text + len(pattern.findall(name)))
    if gain > 0:
        return True
    for argv in {argv for argv, _ in observed.answers}:
        before, after = observed.answer(argv, call.before), observed.answer(argv, call.after)
        if before and after and len(pattern.findall(after.said)) > len(pattern.findall(before.said)):
            return True
    return False


def _fits(call: RecordedCall, model: RecordedCall, roles: dict[RecordedCall, Roles]) -> bool:
    """`show 99` fits `show {id}`, although nothing in it was seen to be an id."""
    if len(call.argv) != len(model.argv):
        return False
    for index, (word, model_word) in enumerate(zip(split(call.argv), split(model.argv), strict=True)):
        if roles[model][index] is None:
            if word != model_word or roles[call][index]:
                return False
        elif (
            word.prefix != model_word.prefix
            or word.is_flag
            or (not roles[call][index] and word != model_word and (index == 0 or word.value in words.VERBS))
        ):
            return False
    return True


def _pattern(calls: list[RecordedCall], roles: dict[RecordedCall, Roles]) -> CommandPattern:
    slots = []
    for index, word in enumerate(split(calls[0].argv)):
        seen = {roles[call][index] for call in calls}
        if role := next((role for role in _PRECEDENCE if role in seen), None):
            slots.append(Slot(index, role, word.label))
    # In `add task A` and `add task B`, the noun is stored too, but is part of the command.
    noun = calls[0].argv[1] if len(slots) > 1 and slots[0].index == 1 and slots[0].role == "value" else ""
    constant = len(calls) > 1 and all(call.argv[1:2] == (noun,) for call in calls)
    if constant and noun.islower() and words.has(calls[0].argv[:1], words.CREATES) and not slots[1].label:
        del slots[0]
    return CommandPattern(calls, slots)


def _name(commands: Sequence[CommandPattern]) -> None:
    def short(command: CommandPattern) -> str:
        argv, first = command.calls[0].argv, next(iter(command.verbs), None)
        start = argv.index(first) if first else 0
        size = 1 if first in words.STARTS else 3
        following = (word if word in command.verbs else "" for word in argv[start : start + size])
        return " ".join(following).split("  ")[0].strip() or " ".join(command.literals) or "default"

    def long(command: CommandPattern) -> str:
        prefixes = [split(command.calls[0].argv)[slot.index].prefix for slot in command.slots]
        return " ".join(filter(None, [*command.literals, *prefixes])) or "default"

    shorts = list(map(short, commands))
    for command in sorted(commands, key=lambda command: len(command.calls[0].argv)):
        name = short(command) if shorts.count(short(command)) == 1 else long(command)
        command.name = words.unused(name, (named.name for named in commands), " ")
