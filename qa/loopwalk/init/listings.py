"""Where the ids of a type are listed, confirmed against the ids that the tool takes."""

import re
from collections.abc import Iterator, Sequence

from loopwalk.init.command_patterns import CommandPattern, Slot
from loopwalk.init.numbered import NUMBERED, UNKNOWN_NUMBER, is_taken, renumbered
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.references import absent_like
from loopwalk.init.selectors import ANY_TOKEN, escape_regex, json_path
from loopwalk.init.slot_types import Listing, SlotType
from loopwalk.init.study import Study
from loopwalk.init.volatility import id_form
from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import as_text
from loopwalk.model.selectors import refine, select
from loopwalk.state.world import World

_MOST_CHECKED = 6  # ids of one listing
_MOST_CANDIDATES = 4


def form_of(study: Study, sample: str) -> str:
    """A regex for ids like this one, whatever the random ones happened to be."""
    if mask := id_form(study.draft, sample):
        return re.sub(r"^\\b(?:\(\?!.*\\b\))?|\\b$", "", mask)
    is_random = any(sample in walk.second.ids for walk in study.walks)
    found = None if is_random else NUMBERED.fullmatch(sample)
    return ANY_TOKEN if not found else (f"(?i:{found[1]})" if found[1] else "") + r"\d+"


def takes(study: Study, kind: SlotType, world: World, text: str) -> bool:
    """Whether the tool knows this id there. A read is asked if there is one."""
    command, slot = min(kind.users, key=lambda pair: (not pair[0].reads, len(pair[0].slots)))
    return is_taken(study, study.run(world, command.step({slot.name: text})), slot.lead.refusal)


def listed(study: Study, kind: SlotType, listing: Listing, world: World) -> list[str] | None:
    answer = study.run(world, listing.read.calls[0].step)
    if answer is None or not answer.ok:
        return None
    found = select(listing.select, answer.roots(listing.read.output))
    return [plain(kind, as_text(value)) for value in found] if isinstance(found, list) else None


def plain(kind: SlotType, text: str) -> str:
    return as_text(refine(kind.canonical, text))


def learn_ids(study: Study, commands: Sequence[CommandPattern], kind: SlotType) -> None:
    uses = [value for value in kind.values if value.role in ("id", "reference")]
    if not uses or kind.files:
        return
    if kind.role == "id":
        _declare_spellings(study, kind)
    present = [(value.call.before, plain(kind, value.text)) for value in uses]
    known = {plain(kind, value.text) for value in kind.values}
    ranked = []
    for read in (
        command for command in commands if command.reads and not command.slots and command.output != "scalar"
    ):
        for selector in dict.fromkeys(_selectors(study, read, known)):
            listing = Listing(read, selector, False, False)
            hits = sum(text in (listed(study, kind, listing, world) or ()) for world, text in present)
            if hits:
                extra = sum(len(listed(study, kind, listing, world) or ()) for world in study.states)
                ranked.append(
                    ((-hits, not read.in_json, extra), listing._replace(complete=hits == len(present)))
                )
    ranked.sort(key=lambda pair: pair[0])
    # Of two that have the ids which were used, the longer one may have more of them, or other numbers too.
    checked = [
        listing._replace(exact=_is_exact(study, kind, listing)) for _, listing in ranked[:_MOST_CANDIDATES]
    ]
    checked.sort(
        key=lambda listing: (
            not listing.exact,
            not listing.complete,
            -len(listed(study, kind, listing, study.states[-1]) or ()),
        )
    )
    for listing in checked:
        is_nested = listing.select.count("[*]") > 1  # there an id may be a link to an item
        fits = listing.exact and listing.complete if is_nested else listing.exact or kind.role == "id"
        if fits and all(listing.read is not chosen.read for chosen in kind.listings):
            kind.listings.append(listing)
    if kind.listings and kind.listings[0].complete:
        kind.listings[0] = kind.listings[0]._replace(
            complete=_refuses_unlisted(study, kind, kind.listings[0])
        )
    if not kind.listings and kind.role == "id" and not study.lab.stopped:
        study.draft.remarks.append(
            f"No command lists every {{{kind.name}}}, so explore uses only those that writes announce. "
            "Give init a command that lists them all."
        )


def fullest_state(study: Study, kind: SlotType) -> World:
    sizes = [len(listed(study, kind, kind.listings[0], world) or ()) for world in study.states]
    return study.states[sizes.index(max(sizes))]


def _is_exact(study: Study, kind: SlotType, listing: Listing) -> bool:
    lists = [(world, listed(study, kind, listing, world) or []) for world in study.states]
    world, ids = max(reversed(lists), key=lambda pair: len(pair[1]))
    is_distinct = len(set(ids)) == len(ids) or kind.role != "id"
    return is_distinct and all(takes(study, kind, world, text) for text in ids[:_MOST_CHECKED])


def _refuses_unlisted(study: Study, kind: SlotType, listing: Listing) -> bool:
    """No write acts on an id that has left the listing, as that of a finished task may."""
    earlier: list[str] = []
    stale: dict[str, World] = {}
    for world in study.states:
        now = listed(study, kind, listing, world) or []
        stale |= {text: world for text in earlier if text not in now and text not in stale}
        earlier += now
    writes = [(command, slot) for command, slot in kind.users if command.effect == "write"]
    return not any(
        study.writes(study.run(world, command.step({slot.name: text})))
        for text, world in list(stale.items())[:2]
        for command, slot in writes
    )


def _declare_spellings(study: Study, kind: SlotType) -> None:
    table, lead = ("types", kind.name), kind.users[0][1].lead
    if lead.is_random:
        study.draft.seen(table, "absent", absent_like(study, lead.text))
        study.draft.seen(table, "never", ["zero"], "A tool may take the start of an id for the whole.")
        return
    head = lead.text.rstrip("0123456789")
    number, filters = lead.text[len(head) :], []
    for spelt, name in (
        (lead.text.swapcase(), "lower"),
        (number, f"drop '^{head.lower()}'"),
        (f"{head}0{number}", "unpad"),
    ):
        if spelt != lead.text and is_taken(study, lead.tried_with(study, spelt), lead.refusal):
            filters += ["lower", name] if name.startswith("drop") else [name]
    study.draft.seen(table, "absent", renumbered(lead.text, UNKNOWN_NUMBER))
    if filters:
        kind.canonical = " | ".join(dict.fromkeys(filters))
        study.draft.seen(table, "canonical", kind.canonical, "The tool took such spellings too.")


def _selectors(study: Study, read: CommandPattern, known: set[str]) -> Iterator[str]:
    answers = [call for call in read.seen if call.ok]
    if read.in_json:
        for answer in answers:
            yield from _in_data(answer, read, known)
        return
    if read.output in ("lines", "nul"):
        yield "$"
    for text in sorted(known):
        form = form_of(study, text)
        is_name = form == ANY_TOKEN
        form = r"[^\s:=]+" if is_name else form
        for answer in answers:
            for at in re.finditer(rf"(?im)^(.*?)(?<![\w-]){re.escape(text)}(?!\w)([^\w\s]?)", answer.stdout):
                end = escape_regex(at[2]) or r"(?!\S)"
                if is_name and not re.search(r"\w", at[1]):
                    yield rf"stdout | all '^{escape_regex(at[1])}({form}){end}'"
                elif not re.search(r"\w", at[1]):
                    yield rf"stdout | all '^[^\w\n]*({form}){end}'"
                elif at[1].endswith("#"):
                    yield rf"stdout | all '#({form})\b'"
                elif re.fullmatch(r" *(?:\[.\]|\S+) +", at[1]):
                    yield rf"stdout | all '^ *(?:\[.\]|\S+) +({form}){end}'"


def _in_data(answer: RecordedCall, read: CommandPattern, known: set[str]) -> Iterator[str]:
    for path, leaf in leaves(answer.roots(read.output)["$"]):
        if any(isinstance(part, int) for part in path) and as_text(leaf).lower() in map(str.lower, known):
            yield json_path(path, general=True)
        for depth, key in enumerate(path):
            if key in known and not any(isinstance(part, int) for part in path[:depth]):
                yield f"{json_path(path[:depth])} | keys"


def subject_of(command: CommandPattern, types: dict[Slot, SlotType]) -> tuple[Slot, SlotType] | None:
    """The existing thing that a write acts on."""
    return next(((slot, types[slot]) for slot in command.slots if slot.role in ("id", "reference")), None)
