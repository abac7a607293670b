"""A name and a type for each slot, and where the ids of a type are listed."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import attrs

from loopwalk.documents.strict_json import strict_json
from loopwalk.init import words
from loopwalk.init.command_patterns import CommandPattern, Slot
from loopwalk.init.draft import TargetDraft
from loopwalk.init.ids import UUID, id_regex, is_opaque, json_path
from loopwalk.init.observations import READ, Observations
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import as_text
from loopwalk.model.selectors import refine, select
from loopwalk.state.world import World

_DATES = ("due", "date", "until", "since", "wait", "scheduled", "at", "on")
_STATES = ("todo", "doing", "done", "open", "closed", "high", "medium", "low", "true", "false", "on", "off")
_SWITCHES = ("all", "force", "quiet", "yes", "json", "plain", "local", "global", "verbose", "get", "set")


class IdListing(NamedTuple):
    read: CommandPattern
    select: str
    exact: bool = False  # it listed only ids that the walk knew
    complete: bool = False  # it listed every id that a call accepted


@attrs.define
class IdType:
    known: set[str] = attrs.field(factory=set)
    present: list[tuple[World, str]] = attrs.field(factory=list)  # ids, each with a world that surely has it
    canonical: str = ""
    listings: list[IdListing] = attrs.field(factory=list)  # one for each read that has any, the fullest first

    def listed(self, observed: Observations, listing: IdListing, world: World) -> list[str] | None:
        answer = observed.answer(listing.read.calls[0].argv, world)
        if answer is None or not answer.ok:
            return None
        found = select(listing.select, answer.roots(listing.read.output))
        return [self.plain(as_text(value)) for value in found] if isinstance(found, list) else None

    def plain(self, value: str) -> str:
        return as_text(refine(self.canonical, value))


@attrs.define
class Types:
    observed: Observations
    commands: Sequence[CommandPattern]
    draft: TargetDraft
    ids: dict[str, IdType] = attrs.field(factory=dict)
    _makers: dict[str, tuple[CommandPattern, Slot]] = attrs.field(factory=dict)  # who first took a value

    def declare(self) -> None:
        for command in self.commands:
            for slot in command.slots:
                slot.type = self._type(command, slot)
                slot.name = words.unused(slot.type, (sibling.name for sibling in command.slots))
        for call, value in self.observed.captures.minted.items():
            if kind := self.ids.get(self.minted_type(call)):
                kind.known.add(value)
                kind.present.append((call.after, value))
        for name, kind in self.ids.items():
            self._declare_ids(name, kind)

    def minted_type(self, call: RecordedCall) -> str:
        command = next(command for command in self.commands if call in command.calls)
        nouns = [word for word in command.verbs[:2] if not words.has([word], words.VERBS)]
        return (
            _identifier(nouns[0]) if nouns and len(command.verbs) > 1 and nouns[0] in command.name else "id"
        )

    def _type(self, command: CommandPattern, slot: Slot) -> str:
        values = list(dict.fromkeys(slot.value(call) for call in command.successes or command.calls))
        if slot.role == "id":
            uses = (self.observed.captures.uses.get((call, slot.index)) for call in command.calls)
            source = next((use.source for use in uses if use and use.source.minted), None)
            if source:
                return self._existing(self.minted_type(source.call), command, slot)
            name = "uuid" if re.fullmatch(UUID, values[0]) else "id"
            return self._existing(name, command, slot)
        if slot.role == "path":
            folder, suffix = posixpath.dirname(values[0]), posixpath.splitext(values[0])[1]
            name = self._plain("path", "path", values)
            self.draft.seen(("types", name), "files", posixpath.join(folder, f"*{suffix}"))
            return name
        maker = next((self._makers[value] for value in values if value in self._makers), None)
        if slot.role == "known" and maker:
            return self._known_type(command, slot, *maker, values)
        return self._new_type(command, slot, values)

    def _known_type(
        self, command: CommandPattern, slot: Slot, maker: CommandPattern, made: Slot, values: Sequence[str]
    ) -> str:
        """If both commands take the value in their first slot, it is the id of what `maker` made."""
        makes = command.effect == "write" and words.has(command.verbs[:2], words.CREATES | {"set", "put"})
        if slot is not command.slots[0] or made is not maker.slots[0] or (makes and len(command.slots) < 2):
            return self._plain(made.type, self.draft.get(("types", made.type), "kind"), values)
        name = self._existing(f"existing_{made.type}", command, slot)
        self.ids[name].known |= {made.value(call) for call in maker.successes}
        return name

    def _new_type(self, command: CommandPattern, slot: Slot, values: Sequence[str]) -> str:
        self._makers |= {value: (command, slot) for value in values if value not in self._makers}
        telling = len(slot.label) > 1 and slot.label not in (*_SWITCHES, *words.VERBS)
        label = slot.label if telling else self._answered_as(command, slot)
        kind = self._kind(command, label, values)
        fallback = command.verbs[-1] if kind == "choice" and command.verbs else kind
        if all(map(words.MOMENT.fullmatch, values)):
            # A start and an end that drew on one list would too often be equal.
            fallback = words.unused(
                "time" if ":" in values[0] else "date", (sibling.type for sibling in command.slots)
            )
        return self._plain(_identifier(label or fallback), kind, values)

    def _answered_as(self, command: CommandPattern, slot: Slot) -> str:
        """The key under which a read gave the value back, which names it better than `-d` does."""
        for call in command.successes:
            answers = (
                answer for answer in self.observed.answers.values() if answer.before.state is call.after.state
            )
            for path, leaf in (pair for answer in answers for pair in leaves(answer.data)):
                keys = [part for part in path if isinstance(part, str)]
                if keys and as_text(leaf) == slot.value(call) and keys[-1] not in call.argv:
                    return keys[-1]
        return ""

    def _kind(self, command: CommandPattern, label: str, values: Sequence[str]) -> str:
        if all(re.fullmatch(r"-?\d+(\.\d+)?", value) for value in values):
            return "number"
        with suppress(ValueError):
            if all(isinstance(strict_json(value), dict | list) for value in values):
                return "json"
        if label in (*words.CHOICES, *_DATES) or all(
            value.lower() in _STATES or words.MOMENT.fullmatch(value) for value in values
        ):
            return "choice"
        used = {
            slot.value(call)
            for user in self.commands
            for slot in user.slots
            if slot.role == "known"
            for call in user.calls
        }
        named = used & set(values) or re.search(
            "name|tag|label|key|project|branch", f"{label} {command.name}"
        )
        return "name" if named and not any(" " in value for value in values) else "text"

    def _plain(self, name: str, kind: str, values: Sequence[str]) -> str:
        if self.draft.get(("types", name), "kind", kind) != kind:
            name = f"{name}_{kind}"
        table = ("types", name)
        why = (
            "it takes one of a few values. Add the others."
            if kind == "choice"
            else "by the values that were given."
        )
        self.draft.guess(table, "kind", kind, why)
        self.draft.seen(
            table, "examples", list(dict.fromkeys([*self.draft.get(table, "examples", ()), *values]))
        )
        return name

    def _existing(self, name: str, command: CommandPattern, slot: Slot) -> str:
        if name not in self.ids and name in self.draft.names("types"):
            name = f"{name}_id"
        kind = self.ids.setdefault(name, IdType())
        self.draft.seen(("types", name), "kind", "id")
        for call in command.successes:
            use = self.observed.captures.uses.get((call, slot.index))
            kind.known.add(value := use.source.value if use else slot.value(call))
            kind.present.append((call.before, value))
        return name

    def _declare_ids(self, name: str, kind: IdType) -> None:
        table, sample = ("types", name), min(kind.known, default="")
        if (sample and not is_opaque(sample)) or re.fullmatch(r"[A-Za-z]+-\d{1,3}", sample):
            self.draft.seen(table, "examples", sorted(kind.known))
        if found := re.fullmatch(r"([A-Za-z]+-)?\d{1,5}", sample):
            kind.canonical = f"lower | drop '^{found[1].lower()}' | unpad" if found[1] else "unpad"
            self.draft.guess(table, "canonical", kind.canonical, "such spellings name the same thing.")
            self.draft.guess(table, "absent", f"{found[1] or ''}9999", "nothing will have this id.")
        elif re.fullmatch("[0-9a-f-]{6,}", sample):
            self.draft.guess(table, "absent", re.sub("[0-9a-f]", "f", sample), "nothing will have this id.")
            self.draft.guess(table, "never", ["zero"], "a tool may take the start of an id for the whole.")
        ranked = (
            sorted(self._listings(kind, sample), key=lambda pair: pair[0], reverse=True) if sample else []
        )
        for _, listing in ranked:
            if all(listing.read is not chosen.read for chosen in kind.listings):
                kind.listings.append(listing)
        if kind.listings and (best := kind.listings[0]).complete:
            source = {"read": best.read.name, "select": best.select}
            why = "every id that worked was listed here. If this listing leaves some out, name a fuller one."
            self.draft.guess(table, "ids", source, why)
        elif sample:
            self.draft.seen(table, "examples", sorted(kind.known))
            if READ not in self.observed.left:
                self.draft.remarks.append(
                    f"No command lists every {{{name}}}, so explore can use only the ones that you typed. "
                    "Give init a command that lists them all."
                )

    def _listings(self, kind: IdType, sample: str) -> Iterator[tuple[tuple[Any, ...], IdListing]]:
        known = set(map(kind.plain, kind.known))
        for read in (command for command in self.commands if command.reads and not command.slots):
            if read.output == "scalar":  # a count, which may happen to equal an id
                continue
            answers = [call for call in self.observed.in_all_states(read.calls) if call.ok]
            for selector in dict.fromkeys(_list_selectors(read, answers, sample)):
                listing = IdListing(read, selector)
                lists = {
                    world.state: kind.listed(self.observed, listing, world) for world in self.observed.states
                }
                hits = sum(len(known & set(listed or ())) for listed in lists.values())
                unknown = sum(len(listed or ()) for listed in lists.values()) - hits
                complete = all(
                    kind.plain(value) in (lists[world.state] or ())
                    for world, value in kind.present
                    if world.state in lists
                )
                if hits:
                    rank = (complete, hits, read.in_json, "id" in selector.lower(), -unknown)
                    yield rank, listing._replace(exact=not unknown, complete=complete)


def _list_selectors(read: CommandPattern, answers: Sequence[RecordedCall], sample: str) -> Iterator[str]:
    if read.in_json:
        for call in answers:
            for path, _ in leaves(call.roots(read.output)["$"]):
                if sum(isinstance(part, int) for part in path) == 1:
                    yield json_path(path, general=True)
                if sample in path:
                    yield f"{json_path(path[: path.index(sample)])} | keys"
        return
    if read.output in ("lines", "nul"):
        yield "$"
    pattern = id_regex(sample) if re.search(r"\d", sample) else r"[^\s:=]+"
    if found := re.fullmatch(r"([A-Za-z]+-)\d{1,5}", sample):
        pattern = rf"(?i:{found[1]})\d+"
    yield rf"stdout | all '^[^\w\n]*({pattern})\b'"
    yield rf"stdout | all '^ *(?:\[.\]|\S+) +#?({pattern})\b'"
    yield rf"stdout | all '#({pattern})\b'"
    if not sample.isdecimal() and re.search(r"\d", sample):
        yield rf"stdout | all '\b({pattern})\b'"


def _identifier(word: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", word.lower()).strip("_")
    return name if name[:1].isalpha() and name != "minted" else "value"
