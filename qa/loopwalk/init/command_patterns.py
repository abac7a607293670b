"""Grouping calls into commands: which words name a command, and which are slots."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import get_args

import attrs

from loopwalk.documents.slots import literal
from loopwalk.init.arguments import Arguments, Place
from loopwalk.init.names import unused
from loopwalk.init.numbered import is_taken
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.study import Study
from loopwalk.init.values import Role, Value
from loopwalk.model.step import Step


@attrs.define(eq=False)
class Slot:
    place: Place
    values: list[Value]
    name: str = ""

    @property
    def lead(self) -> Value:
        """The value whose role counts: a slot that takes any text also takes a name that exists."""
        return min(self.values, key=lambda value: get_args(Role).index(value.role))

    @property
    def role(self) -> Role:
        return self.lead.role

    @property
    def examples(self) -> list[str]:
        known = [value for value in self.values if not value.is_random]
        return list(dict.fromkeys(text for value in known for text in value.choices or [value.text]))


@attrs.define(eq=False)
class CommandPattern:
    """The calls that one declared command covers."""

    calls: list[RecordedCall]  # the first is the model for others
    slots: list[Slot]
    tried: list[RecordedCall] = attrs.field(factory=list)  # with other values, or in other states
    name: str = ""
    effect: str = "unknown"
    output: str = "auto"
    is_capped: bool = False  # a read that leaves items out once there are many

    @property
    def table(self) -> tuple[str, str]:
        return "commands", self.name

    @property
    def arguments(self) -> Arguments:
        return Arguments.of(self.calls[0].step)

    @property
    def seen(self) -> list[RecordedCall]:
        refusals = (value.refusal for slot in self.slots for value in slot.values)
        return list(dict.fromkeys([*self.calls, *self.tried, *filter(None, refusals)]))

    @property
    def literals(self) -> list[str]:
        taken = {slot.place.word for slot in self.slots}
        return [word for index, word in enumerate(self.calls[0].argv) if index not in taken]

    @property
    def leading_words(self) -> list[str]:
        """The first fixed words that stand together, as in `config set`."""
        taken = {slot.place.word for slot in self.slots}
        marked = (
            word if index not in taken and re.fullmatch(r"[A-Za-z_][\w:.-]*", word) else "\0"
            for index, word in enumerate(self.calls[0].argv)
        )
        return next(filter(None, map(str.split, " ".join(marked).split("\0"))), [])[:3]

    @property
    def reads(self) -> bool:
        return self.effect in ("read", "tidy")

    @property
    def in_json(self) -> bool:
        return self.output in ("json", "jsonl")

    def _templates(self) -> list[str]:
        names = {slot.place: f"{{{slot.name}}}" for slot in self.slots}
        return [
            "".join(names.get(Place(at, piece), literal(text)) for piece, text in enumerate(word))
            for at, word in enumerate(self.arguments.words)
        ]

    @property
    def template(self) -> str:
        """Braces need no quotes here, since no shell reads it."""
        taken = {slot.place.word for slot in self.slots}
        return " ".join(
            word if at in taken and re.fullmatch(r"[^\s'\"\\]+", word) else shlex.quote(word)
            for at, word in enumerate(self._templates()[: len(self.calls[0].argv)])
        )

    @property
    def stdin(self) -> str | None:
        return None if self.calls[0].step.stdin is None else self._templates()[-1]

    def values_in(self, call: RecordedCall) -> dict[str, str]:
        return {slot.name: Arguments.of(call.step)[slot.place] for slot in self.slots}

    def step(self, values: Mapping[str, str]) -> Step:
        """Slots that are not named keep the model's values."""
        return self.arguments.with_values(
            {slot.place: values[slot.name] for slot in self.slots if slot.name in values}
        )


def group_calls(study: Study, values: Mapping[RecordedCall, Sequence[Value]]) -> list[CommandPattern]:
    commands: list[CommandPattern] = []
    for call in sorted(
        study.calls, key=lambda call: (-len(values[call]), not call.ok, not study.writes(call))
    ):
        command = next((command for command in commands if _fits(study, call, values[call], command)), None)
        if command is None:
            slots = [Slot(value.place, []) for value in sorted(values[call], key=lambda value: value.place)]
            commands.append(command := CommandPattern([], slots))
        command.calls.append(call)
        for slot in command.slots:
            slot.values += [value for value in values[call] if value.place == slot.place]
    commands.sort(key=lambda command: min(map(study.calls.index, command.calls)))
    _name(commands)
    return commands


def _fits(study: Study, call: RecordedCall, values: Sequence[Value], command: CommandPattern) -> bool:
    """`show 99` fits `show {id}` if it is refused. `tag list` does not fit `tag {name}`."""
    ours, model = Arguments.of(call.step), command.arguments
    blanks = {slot.place: "\0" for slot in command.slots}
    same_form = list(map(len, ours.words)) == list(map(len, model.words)) and (call.step.stdin is None) == (
        command.stdin is None
    )
    if not same_form or ours.spelt(blanks) != model.spelt(blanks):
        return False
    if not {value.place for value in values} <= blanks.keys():
        return False
    unexplained = [slot for slot in command.slots if slot.place not in {value.place for value in values}]
    if any(slot.place.word == 0 and ours.may_be_subcommand(slot.place) for slot in unexplained):
        return False
    return all(
        not call.ok
        or ours[slot.place] in (value.text for value in slot.values)
        or (study.writes(call) and (values or not ours[slot.place].isalpha()))
        or (slot.lead.refusal is not None and not is_taken(study, call, slot.lead.refusal))
        for slot in unexplained
    )


def _name(commands: Sequence[CommandPattern]) -> None:
    def short(command: CommandPattern) -> str:
        by_flag = "".join(command.calls[0].argv[:1]).startswith("-")
        return (
            " ".join(command.literals[:3] if by_flag else command.leading_words or command.literals)
            or "default"
        )

    def long(command: CommandPattern) -> str:
        starts = [command.arguments.words[slot.place.word][0] for slot in command.slots]
        return " ".join(filter(None, [*command.literals, *starts])) or "default"

    shorts = list(map(short, commands))
    for command in sorted(commands, key=lambda command: len(command.calls[0].argv)):
        name = short(command) if shorts.count(short(command)) == 1 else long(command)
        name, taken = " ".join(name.split()), [named.name for named in commands]
        command.name = unused(f"{name} with values" if name in taken and command.slots else name, taken, " ")
