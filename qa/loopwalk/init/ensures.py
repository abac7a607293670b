"""What else is true after a write, and whether making it twice does more than once."""

import re
from collections.abc import Iterator, Sequence

from loopwalk.documents.slots import literal
from loopwalk.init.command_patterns import Slot
from loopwalk.init.listings import fullest_state, listed, subject_of
from loopwalk.init.read_backs import conditions
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.samples import Claim, Reader, Sample, WriteStudy
from loopwalk.init.selectors import json_path
from loopwalk.init.slot_types import SlotType
from loopwalk.init.study import Study
from loopwalk.init.values import fresh_step
from loopwalk.model.comparisons import leaves
from loopwalk.model.tracers import TRACER, tracer

_MOST_REPEATS = 4
_CONVINCING = 2  # samples


def declare_ensures(known: WriteStudy) -> None:
    study, table = known.study, known.write.table
    samples = _distinct([*_on_others(known), *known.given, *known.renamed, *known.samples])
    if not samples:
        return
    doubt = "" if len(samples) >= _CONVINCING else "it was seen only once."
    gone = list(_removal_claims(known, samples))
    settles = _settles(known, samples)
    claims = [*_minted_is_listed(known), *gone, *(_state_claims(known, samples) if settles else ())]
    if claims:
        study.confirm(table, "ensures", claims, "This was so after each success, and not before.", doubt)
    if settles and not gone:
        study.confirm(
            table, "repeatable", "at-once", "A second call succeeded and changed nothing more.", doubt
        )


def _subject(known: WriteStudy) -> tuple[Slot, SlotType] | None:
    paths = ((slot, known.types[slot]) for slot in known.write.slots if slot.role == "path")
    return subject_of(known.write, known.types) or next(paths, None)


def _distinct(samples: Sequence[Sample]) -> list[Sample]:
    return list({(sample.call.before.state, sample.call.argv): sample for sample in samples}.values())


def _on_others(known: WriteStudy) -> Iterator[Sample]:
    """On the first item that is listed, since ids may be positions, and on a name that was made twice."""
    study, write = known.study, known.write
    values = write.values_in(write.calls[0])
    if not write.slots:
        yield from [Sample(call, {}) for call in write.tried if study.writes(call)][:_MOST_REPEATS]
    if (subject := _subject(known)) is None:
        return
    slot, kind = subject
    for text in kind.examples[:_MOST_REPEATS] if slot.role == "path" else ():
        yield from filter(None, [known.sample(write.calls[0].before, values | {slot.name: text})])
    if kind.listings:
        world = fullest_state(study, kind)
        for text in (listed(study, kind, kind.listings[0], world) or [])[:2]:
            yield from filter(None, [known.sample(world, values | {slot.name: text})])
    if origin := slot.lead.origin:
        twice = study.run(write.calls[0].before, fresh_step(origin.call, [], ""))
        yield from filter(None, [known.sample(twice.after, values)] if twice and study.writes(twice) else [])


def _settles(known: WriteStudy, samples: Sequence[Sample]) -> bool:
    study = known.study
    repeats = (study.run(sample.call.after, sample.call.step) for sample in samples[:_MOST_REPEATS])
    return all(repeat and repeat.ok and not study.effects(repeat) for repeat in repeats)


def _listing_claim(kind: SlotType, test: str, name: str) -> tuple[Reader, Claim]:
    listing, normalize = kind.listings[0], " | ".join(filter(None, ("text", kind.canonical)))
    return Reader(listing.read, {}), {
        "select": listing.select,
        "test": test,
        "value": f"{{{name}}}",
        "normalize": normalize,
    }


def _minted_is_listed(known: WriteStudy) -> Iterator[Claim]:
    kind = known.minted_type
    if kind and kind.listings and kind.listings[0].exact and not kind.listings[0].read.is_capped:
        reader, claim = _listing_claim(kind, "contains", "minted")
        if all(known.holds(reader, claim, sample) for sample in (*known.samples, *known.given)):
            yield reader.source | claim


def _removal_claims(known: WriteStudy, samples: Sequence[Sample]) -> Iterator[Claim]:
    subject = _subject(known)
    if subject is None or any(slot.role in ("text", "number") for slot in known.write.slots):
        return
    slot, kind = subject
    candidates = (
        [_listing_claim(kind, "lacks", slot.name)]
        if kind.listings and kind.listings[0].exact and kind.listings[0].complete
        else []
    )
    for reader in [reader for reader in known.readers() if slot.name in reader.binding.values()][:1]:
        candidates.append((reader, {"select": "stdout", "test": "absent"}))
        candidates += [(reader, claim) for claim in _answers_as_unknown(known, reader, slot, samples[0])]
    success = known.success()
    for reader, claim in candidates if success is not None else ():
        if all(
            known.holds(reader, claim, sample)
            and known.holds(reader, claim, sample, sample.call.before) is False
            for sample in samples
        ):
            yield reader.source | claim | ({"given": success} if success else {})


def _answers_as_unknown(known: WriteStudy, reader: Reader, slot: Slot, sample: Sample) -> Iterator[Claim]:
    """For a read that succeeds on a name that was never stored, and prints a fixed text such as `null`."""
    unknown = Sample(sample.call, sample.values | {slot.name: tracer("never stored")})
    if (answer := known.ask(reader, unknown)) and answer.ok and not TRACER.search(answer.stdout):
        yield {"select": "stdout", "value": literal(answer.stdout.strip()), "normalize": "trim"}


def _state_claims(known: WriteStudy, samples: Sequence[Sample]) -> Iterator[Claim]:
    """`done {id}` leaves `show {id}` with the same status, whichever id it was."""
    if subject_of(known.write, known.types) is None or len(known.write.slots) > 1:
        return
    readers = sorted(known.readers(), key=lambda reader: reader.read.output != "json")
    for reader in (reader for reader in readers if reader.binding):
        before, after = (
            known.ask(reader, samples[0], world) for world in (samples[0].call.before, samples[0].call.after)
        )
        if not (before and after and before.ok and after.ok):
            continue
        changed = _new_fields if reader.read.output == "json" else _new_lines
        for claim in changed(known.study, before, after):
            if all(known.holds(reader, claim, sample) for sample in samples):
                yield reader.source | claim | conditions(known, reader)
                return


def _new_fields(study: Study, before: RecordedCall, after: RecordedCall) -> Iterator[Claim]:
    old, masked = dict(leaves(before.data)), dict(leaves(study.layout.masker.value(after.data)))
    for path, value in leaves(after.data):
        is_flag = value in (0, 1) or (isinstance(value, str) and value.replace(" ", "").isalpha())
        if (
            is_flag
            and old.get(path) != value == masked.get(path)
            and not any(isinstance(part, int) for part in path)
        ):
            yield {"select": json_path(path), "value": literal(value) if isinstance(value, str) else value}


def _new_lines(study: Study, before: RecordedCall, after: RecordedCall) -> Iterator[Claim]:
    """Those of the form `Status: done`."""
    for line in after.stdout.splitlines():
        if line not in before.stdout.splitlines() and re.fullmatch(r"\s*[A-Za-z ]+[:=]\s*[A-Za-z ]+", line):
            yield {"select": "stdout", "test": "contains", "value": line.strip(), "normalize": "squeeze"}
