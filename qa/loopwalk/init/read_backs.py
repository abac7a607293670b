"""Which reads give back what a write was given, told by where its tracers turn up."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from loopwalk.formats.data import format_of, read_data
from loopwalk.init.command_patterns import Slot
from loopwalk.init.listings import listed, plain, subject_of
from loopwalk.init.samples import Claim, Reader, Sample, WriteStudy
from loopwalk.init.selectors import json_path
from loopwalk.init.values import file_named
from loopwalk.model.comparisons import leaves, passes
from loopwalk.model.filters import as_text
from loopwalk.model.selectors import refine, select
from loopwalk.model.tracers import TRACER
from loopwalk.model.value_forms import kind_of_value

_MOST_READERS = 2
_TIDYING = {"lower": "in another case", "squeeze": "with its spaces collapsed"}
Candidates = Callable[[WriteStudy, Slot, Reader, Sample, dict[str, Any]], Iterator[Claim]]


def is_exact(claim: Claim) -> bool:
    """It compares a whole value, and so no display can come between."""
    return "join" not in claim["select"] and (claim["select"] != "stdout" or "test" not in claim)


def learn_read_backs(known: WriteStudy) -> None:
    """The most exact read decides. One in prose counts only where there is no other."""
    for slot in known.write.slots:
        samples = _samples_for(known, slot)
        found = _found(known, slot, samples, _candidates) or _found(known, slot, samples, _in_parts)
        found = [pair for pair in found if not pair[0].read.is_capped] or found
        found.sort(
            key=lambda pair: (
                not is_exact(pair[1]),
                pair[1]["select"] == "stdout" and "test" in pair[1],
                -len(pair[0].binding),
                len(pair[0].read.literals),
                pair[0].read.effect,
            )
        )
        exact = [pair for pair in found if is_exact(pair[1])][:_MOST_READERS]
        chosen = (_overwritten(known, slot, samples[0], *pair) for pair in exact or found[:2])
        known.claims += [
            (slot, *pair) for pair in list(filter(None, chosen))[: _MOST_READERS if exact else 1]
        ]
    # A value that an exact read is called with has been checked by that.
    keys = {own for _, reader, claim in known.claims if is_exact(claim) for own in reader.binding.values()}
    known.claims = [
        (slot, reader, claim)
        for slot, reader, claim in known.claims
        if is_exact(claim) or slot.name not in keys
    ]


def _samples_for(known: WriteStudy, slot: Slot) -> list[Sample]:
    if slot.role == "path":
        first = known.with_traced_file(slot, 1)
        return [first, *filter(None, [known.with_traced_file(slot, 2)])] if first else []
    if slot.role == "reference":
        own = [sample for sample in known.renamed if TRACER.search(sample.values[slot.name])]
        return [*own, *known.given] if own else []
    varies = len({sample.values[slot.name] for sample in known.samples}) > 1
    is_value = slot.role in ("text", "number", "measure", "choice")
    return known.samples if is_value and (varies or slot.role == "text") else []


def _found(
    known: WriteStudy, slot: Slot, samples: Sequence[Sample], candidates: Candidates
) -> list[tuple[Reader, Claim]]:
    return [
        (reader, claim)
        for reader in (known.readers() if samples else ())
        if (claim := _claim(known, slot, reader, samples, candidates))
    ]


def _claim(
    known: WriteStudy, slot: Slot, reader: Reader, samples: Sequence[Sample], candidates: Candidates
) -> Claim | None:
    answer = known.ask(reader, samples[0])
    if answer is None or not answer.ok:
        return None
    for claim in candidates(known, slot, reader, samples[0], answer.roots(reader.read.output)):
        if not known.holds(reader, claim, samples[0]):
            continue
        # A tracer that the read was itself given may only be echoed, and other values may have been there.
        may_be_old = slot.name in reader.binding.values() or slot.role in ("measure", "choice", "reference")
        if may_be_old and any(
            known.holds(reader, claim, sample, sample.call.before) for sample in samples[:1]
        ):
            continue
        if all(known.holds(reader, claim, sample) is not False for sample in (*samples[1:], *known.given)):
            return claim | ({} if samples[1:] else {"guessed": {"read": "it was seen with one tracer only."}})
    return None


def _candidates(
    known: WriteStudy, slot: Slot, reader: Reader, sample: Sample, roots: dict[str, Any]
) -> Iterator[Claim]:
    text, in_json = sample.values[slot.name], reader.read.in_json
    whole_answer = "$" if in_json else "stdout"
    if slot.role == "path" or known.types[slot].kind in ("json", "expression") or "\n" in text:
        wanted = {"content" if slot.role == "path" else "value": f"{{{slot.name}}}"}
        if slot.role == "path":
            text = sample.call.before.text(file_named(sample.call, text)) or ""
        if (TRACER.findall(text) or ["\0"])[0] in roots["stdout"]:
            yield {"select": "stdout", **wanted, "normalize": "trim"}
            yield {"select": whole_answer, "test": "includes", **wanted, "normalize": "words"}
        return
    value = {"value": f"{{{slot.name}}}"}
    exact = ["text | json"] if slot.role == "number" else ["trim", "trim | lower"]
    places = list(_places(roots["$"], known.slots_of(sample), text)) if in_json else []
    for normalize in exact:
        for selector, is_whole in places:
            if is_whole:
                test = {"test": "contains"} if "*" in selector or "keys" in selector else {}
                yield {"select": selector, **test, **value, "normalize": normalize}
        if not in_json:
            yield {"select": "stdout", **value, "normalize": normalize if slot.role != "number" else "trim"}
    if not in_json and kind_of_value(text) in ("date", "version") and slot.role == "measure":
        yield {"select": "stdout", "test": "contains", **value, "normalize": "squeeze"}
    for normalize in ("squeeze", "squeeze | lower") if slot.role == "text" else ():
        for selector, _ in places:
            joined = f"{selector} | join" if "*" in selector or "keys" in selector else selector
            yield {"select": joined, "test": "contains", **value, "normalize": normalize}
        if not in_json:
            yield {"select": "stdout", "test": "contains", **value, "normalize": normalize}


def _in_parts(
    known: WriteStudy, slot: Slot, reader: Reader, sample: Sample, roots: dict[str, Any]
) -> Iterator[Claim]:
    """For a value such as `name@version`, which the tool takes apart."""
    text = sample.values[slot.name]
    if slot.role == "text" and TRACER.search(text) and re.search(r"[^\w\s]", text):
        whole_answer = "$" if reader.read.in_json else "stdout"
        yield {"select": whole_answer, "test": "includes", "value": f"{{{slot.name}}}", "normalize": "words"}


def _places(data: Any, slots: dict[str, str], text: str) -> Iterator[tuple[str, bool]]:
    """Selectors for where the text is in a document, each with whether it stands alone there."""
    names = {value: name for name, value in slots.items()}

    def part(key: str | int) -> str:
        if isinstance(key, str) and key in names:
            return f"['{{{names[key]}}}']"
        varies = isinstance(key, int) or TRACER.search(key) or re.search(r"\d", key)
        return "[*]" if varies else json_path([key])[1:]

    wanted = text.lower()
    for path, leaf in leaves(data):
        if wanted in as_text(leaf).lower():
            yield "$" + "".join(map(part, path)), wanted == as_text(leaf).lower()
        for depth, key in enumerate(path):
            if str(key).lower() == wanted and "*" not in (holder := "".join(map(part, path[:depth]))):
                yield f"${holder} | keys", True


def _overwritten(
    known: WriteStudy, slot: Slot, first: Sample, reader: Reader, claim: Claim
) -> tuple[Reader, Claim] | None:
    """The claim must also hold for a second value with all else the same, which a sum would not."""
    if len(known.write.slots) > 1 and slot.role not in ("path", "reference"):
        second = known.sample(first.call.after, first.values | {slot.name: known.fresh(5)[slot.name]})
        if second and known.stores_as(first, second) and known.holds(reader, claim, second) is False:
            return None
    return reader, claim


def conditions(known: WriteStudy, reader: Reader) -> Claim:
    """A listing may leave out the item that was changed, and some tools refuse with exit status 0."""
    success = known.success()
    found: Claim = {"given": success} if success else {}
    if success is None:
        found["guessed"] = {"read": "it can exit 0 without doing anything, and its answer does not tell."}
    if reader.read.is_capped:
        found["guessed"] = {"read": "this read shows only some items once there are many."}
    subject = subject_of(known.write, known.types)
    if subject is None or subject[0].name in reader.binding.values():
        return found
    slot, kind = subject
    listing = next((listing for listing in kind.listings if listing.read is reader.read), None)
    if listing := listing or next(iter(kind.listings), None):
        if not any(
            plain(kind, sample.values[slot.name])
            in (listed(known.study, kind, listing, sample.call.after) or ())
            for sample in known.samples
        ):
            return found  # the write takes it off the list, as a renaming does
        lists_it = f"{listing.select} | text | match '^{{{slot.name}}}$'"
        if listing.read is reader.read:
            return found | {"when": lists_it}
        return found | {"guards": [{"read": listing.read.name, "select": lists_it}]}
    return (
        found
        if kind.role != "id"
        else found | {"guessed": {"read": "this read may leave out the item that was changed."}}
    )


def declare_read_backs(known: WriteStudy) -> None:
    study, claims = known.study, []
    for slot, reader, claim in known.claims:
        # Prose may put a remark beside the name of an item, in a state that no sample had.
        names_item = slot.role == "reference" and claim["select"] == "stdout"
        in_prose = {"test": "contains"} if names_item and "test" not in claim else {}
        claims.append(reader.source | claim | in_prose | conditions(known, reader))
        study.draft.remarks += [
            f"`{reader.read.name}` gives what `{known.write.name}` wrote {how}. "
            f"If that is a bug, take `{tidy}` out of its reads_back."
            for tidy, how in _TIDYING.items()
            if f"| {tidy}" in claim["normalize"] and slot.role == "text"
        ]
    if claims:
        study.confirm(known.write.table, "reads_back", claims, "Its tracers turned up there, every time.")
    elif in_files := list(_file_claims(known)):
        why = "no read shows it, so this looks in the file, where the tool may spell it in its own way."
        study.draft.guess(known.write.table, "reads_back", in_files, why)


def _file_claims(known: WriteStudy) -> Iterator[Claim]:
    if len(known.samples) < 2:
        return
    first = known.samples[0]
    names = [
        name
        for name in known.study.effects(first.call)
        if format_of(name) in ("json", "toml", "yaml") and not TRACER.search(name)
    ]
    for slot in (slot for slot in known.write.slots if slot.role == "text"):
        for name in names[:1]:
            for selector, is_whole in _places(_data(first, name), first.values, first.values[slot.name]):
                test = "contains" if "*" in selector or "keys" in selector else "equals"
                if is_whole and all(
                    passes(
                        test,
                        refine("lower", select(selector, {"$": _data(sample, name)}, sample.values)),
                        sample.values[slot.name].lower(),
                    )
                    for sample in (*known.samples, *known.given)
                ):
                    yield {
                        "file": name,
                        "select": selector,
                        "test": test,
                        "value": f"{{{slot.name}}}",
                        "normalize": "trim | lower",
                    }
                    break


def _data(sample: Sample, name: str) -> Any:
    try:
        return read_data(name, (sample.call.after.text(name) or "").encode())
    except ValueError:
        return None
