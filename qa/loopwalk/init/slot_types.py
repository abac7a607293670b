"""Which slots share a type, what it is called, and what is declared of it."""

import posixpath
import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import attrs

from loopwalk.documents.strict_json import strict_json
from loopwalk.init.command_patterns import CommandPattern, Slot
from loopwalk.init.ignored_files import escape_glob
from loopwalk.init.names import identifier, unused
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.study import Study
from loopwalk.init.values import Value, file_named
from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import as_text
from loopwalk.model.globs import in_project
from loopwalk.model.value_forms import kind_of_value

Labels = dict[tuple[RecordedCall, int], str]  # the tool's own name for a word of a call
_USES = ("id", "path", "reference")


class Listing(NamedTuple):
    read: CommandPattern
    select: str
    exact: bool  # the tool takes every id that it lists
    complete: bool  # it lists every id that the tool takes


@attrs.define(eq=False)
class SlotType:
    """Slots that take the same values. Those that make a thing and those that need it are declared apart."""

    name: str
    slots: list[tuple[CommandPattern, Slot]]
    listings: list[Listing] = attrs.field(factory=list)  # one for each read that has any, the best first
    canonical: str = ""
    spaces: bool | None = None  # whether a value may have them
    form: str = ""  # a regex, if the tool takes no plain word
    excluded: str = ""  # characters that no read gives back as they were
    longest: int = 0
    why: list[str] = attrs.field(factory=list)  # for the pattern

    @property
    def users(self) -> list[tuple[CommandPattern, Slot]]:
        return [(command, slot) for command, slot in self.slots if slot.role in _USES]

    @property
    def values(self) -> list[Value]:
        return [value for _, slot in self.slots for value in slot.values]

    @property
    def examples(self) -> list[str]:
        return list(dict.fromkeys(text for _, slot in self.slots for text in slot.examples))

    @property
    def role(self) -> str:
        return min((slot for _, slot in self.slots), key=lambda slot: slot.role in _USES).role

    @property
    def files(self) -> str | None:
        return next(filter(None, (_glob(slot.lead) for _, slot in self.users if slot.role == "path")), None)

    @property
    def kind(self) -> str:
        examples = self.examples
        if self.role in ("id", "path", "choice", "expression", "number"):
            return self.role
        if self.role == "measure":
            return kind_of_value(examples[0]) or "text"
        with suppress(ValueError):
            if all(isinstance(strict_json(text), dict | list) for text in examples):
                return "json"
        if self.form and any(re.search(r"\s", text) for text in examples):
            return "expression"
        if all(re.fullmatch(r"[\w.-]+=[^=].*", text) for text in examples):
            return "key-value"
        spaced = any(" " in text for text in examples)
        return "text" if spaced or (self.spaces and not self.users) else "name"

    def name_for(self, slot: Slot) -> str:
        is_found = slot.role in _USES and (self.files or self.listings) and self.role not in _USES
        return f"existing_{self.name}" if is_found else self.name


Types = dict[Slot, SlotType]


def find_types(study: Study, commands: Sequence[CommandPattern], labels: Labels) -> Types:
    """Also names each slot."""
    pairs = [(command, slot) for command in commands for slot in command.slots]
    found = dict(
        zip(pairs, study.lab.each(lambda pair: _label(study, commands, *pair, labels), pairs), strict=True)
    )
    groups: list[tuple[set[Hashable], list[tuple[CommandPattern, Slot]]]] = []
    for pair in pairs:
        keys, members = set(_keys(commands, *pair, found[pair])), [pair]
        for group in [group for group in groups if group[0] & keys]:
            groups.remove(group)
            keys, members = keys | group[0], [*group[1], *members]
        groups.append((keys, members))
    types: Types = {}
    globs = {_glob(slot.lead) for _, slot in pairs if slot.role == "path"}
    for members in sorted(
        (sorted(members, key=pairs.index) for _, members in groups), key=lambda ms: pairs.index(ms[0])
    ):
        kind = SlotType("", members)
        label = "" if kind.role == "id" else next(filter(None, (found[pair] for pair in members)), "")
        suffix = identifier(posixpath.splitext(kind.files or "")[1]) if len(globs) > 1 else ""
        fallback = suffix or ("path" if kind.files else kind.kind.replace("-", "_"))
        taken = [known.name for known in types.values()]
        follows_name = (
            fallback in ("name", "text")
            and not any(" " in text for text in kind.examples[:1])
            and any(types.get(slot) and types[slot].name == "name" for slot in members[0][0].slots)
        )
        kind.name = unused(label or ("value" if follows_name else fallback), taken)
        types |= {slot: kind for _, slot in members}
    for command, slot in pairs:
        slot.name = unused(types[slot].name, (sibling.name for sibling in command.slots))
    return types


def _keys(
    commands: Sequence[CommandPattern], command: CommandPattern, slot: Slot, label: str
) -> Iterator[Hashable]:
    """Slots that have a key in common share a type."""
    for value in slot.values:
        yield value.origin or value
        if value.maker:
            maker = next((maker for maker in commands if value.maker in maker.calls), None)
            # Forms of one command make ids of one kind.
            yield "made by", tuple(maker.leading_words or maker.literals[:1]) if maker else value.maker
        elif value.role == "reference" and not value.origin:
            yield "word", value.text
        elif value.role == "path" or file_named(value.call, value.text) in value.call.after.entries:
            yield "file", _glob(value) or posixpath.dirname(value.text)
    is_positional = not (label and (command.arguments.flag_before(slot.place) or slot.place.piece > 1))
    is_word = not any(" " in text for text in slot.examples)
    if slot.role == "text" and is_word and is_positional:
        # Forms of one command, such as `add X` and `add --dev X`, take the same thing in the same place.
        is_last = slot is command.slots[-1]
        yield (
            "last of" if is_last else slot.place,
            tuple(command.leading_words),
            command.arguments.words[slot.place.word][0],
        )
    if slot.role == "text" and (label or not is_word):
        spaced = [other for other in command.slots if any(" " in text for text in other.examples)]
        yield "text", label or "text", spaced.index(slot) if slot in spaced else 0


def _glob(value: Value) -> str | None:
    folder, suffix = posixpath.dirname(value.text), posixpath.splitext(value.text)[1]
    is_plain = suffix and not value.call.step.cwd and in_project(file_named(value.call, value.text))
    return (
        posixpath.join(escape_glob(folder), f"*{suffix}") if is_plain and not folder.startswith("/") else None
    )


def _label(
    study: Study, commands: Sequence[CommandPattern], command: CommandPattern, slot: Slot, labels: Labels
) -> str:
    """The tool's own word for it: from its help, the option that takes it, or the field that shows it."""
    arguments, place = command.arguments, slot.place
    pieces = arguments.words[place.word]
    if arguments.is_stdin(place):
        return "input"
    if len(pieces) > 3 and all(
        half in (other.place for other in command.slots)
        for half in (place._replace(piece=1), place._replace(piece=3))
    ):
        return "key" if place.piece == 1 else "value"
    if own := identifier("".join(pieces[: place.piece])):
        return own
    if named := next(
        filter(None, (identifier(labels.get((call, place.word), "")) for call in command.calls)), ""
    ):
        return named
    if (flag := arguments.flag_before(place)).startswith("--") and place.piece == 1:
        argv = command.calls[0].argv
        joined = (*argv[: place.word - 1], f"{flag}={argv[place.word]}", *argv[place.word + 1 :])
        tried = study.run(command.calls[0].before, attrs.evolve(command.calls[0].step, run=joined))
        if tried and tried.ok and study.writes(tried) == study.writes(command.calls[0]):
            return identifier(flag)
    return _field(commands, slot) if slot.role not in _USES else ""


def _field(commands: Sequence[CommandPattern], slot: Slot) -> str:
    typed = {text for command in commands for other in command.slots for text in other.examples}
    answers = (
        call for command in commands if command.reads for call in command.seen if call.data is not None
    )
    for path, leaf in (pair for answer in answers for pair in leaves(answer.data)):
        keys = [part for part in path if isinstance(part, str)]
        if (
            keys
            and keys[-1] in path[-2:]
            and as_text(leaf) in slot.examples
            and keys[-1] not in typed
            and not str(leaf).isdecimal()
        ):
            return identifier(keys[-1])
    return ""


def declare_types(study: Study, commands: Sequence[CommandPattern], types: Types) -> None:
    for kind in dict.fromkeys(types.values()):
        table = ("types", kind.name)
        study.draft.seen(table, "kind", kind.kind)
        if kind.examples:
            study.draft.seen(table, "examples", kind.examples)
        if pattern := _pattern(kind):
            study.draft.seen(table, "pattern", pattern, " ".join(dict.fromkeys(kind.why)))
        for _, slot in kind.users[:1]:
            table = ("types", kind.name_for(slot))
            if kind.files:
                study.draft.seen(table, "kind", "path")
                study.draft.seen(table, "files", kind.files)
            elif kind.listings:
                study.draft.seen(table, "kind", "id")
                _declare_listing(study, table, kind.listings[0])
    for command in commands:
        if renamed := {
            slot.name: name for slot in command.slots if (name := types[slot].name_for(slot)) != slot.name
        }:
            study.draft.seen(command.table, "slots", renamed)


def _declare_listing(study: Study, table: tuple[str, str], listing: Listing) -> None:
    is_complete = listing.complete and not listing.read.is_capped
    fix = "Give init a read that lists every item, even the finished ones."
    doubt = "" if is_complete else f"the tool took an id that this listing left out. {fix}"
    source = {"read": listing.read.name, "select": listing.select}
    study.confirm(table, "ids", source, "It lists every id that the tool took.", doubt)


def _pattern(kind: SlotType) -> str:
    if kind.form or kind.kind not in ("text", "name"):
        return kind.form
    excluded = (r"\s" if kind.spaces is False else "") + kind.excluded
    size = f"{{0,{kind.longest}}}" if kind.longest else "*"
    return f"[^{excluded}]{size}" if excluded else f"(?s:.){size}" if kind.longest else ""
