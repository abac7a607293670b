"""Calls of a write with tracers in its slots, and the reads that can be asked about them."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from loopwalk.documents.slots import fill
from loopwalk.init.command_patterns import CommandPattern, Slot
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.selectors import escape_regex, selected
from loopwalk.init.slot_types import SlotType, Types
from loopwalk.init.study import Study
from loopwalk.init.tracers import in_files
from loopwalk.init.values import file_named
from loopwalk.model.comparisons import passes
from loopwalk.model.selectors import refine, select
from loopwalk.model.step import Step
from loopwalk.model.tracers import TRACER, traced
from loopwalk.model.value_forms import shifted
from loopwalk.state.edits import edited
from loopwalk.state.world import World

Claim = dict[str, Any]
_MOST_BINDINGS = 2


class Sample(NamedTuple):
    call: RecordedCall
    values: dict[str, str]


class Reader(NamedTuple):
    read: CommandPattern
    binding: dict[str, str]  # for each of its slots, the write's slot that fills it

    @property
    def source(self) -> Claim:
        renamed = {name: f"{{{own}}}" for name, own in self.binding.items() if name != own}
        return {"read": self.read.name, **({"with": renamed} if renamed else {})}


@attrs.define
class WriteStudy:
    """What is known of one write."""

    study: Study
    commands: Sequence[CommandPattern]
    types: Types
    write: CommandPattern
    samples: list[Sample] = attrs.field(factory=list)  # with tracers, in different states
    mints: str = ""
    minted_type: SlotType | None = None
    claims: list[tuple[Slot, Reader, Claim]] = attrs.field(factory=list)

    @property
    def given(self) -> list[Sample]:
        return [
            Sample(call, self.write.values_in(call)) for call in self.write.calls if self.study.writes(call)
        ]

    def take_samples(self) -> None:
        """One where the model was made, one on top of that, and one at the end of the walk."""
        if first := self.sample(self.write.calls[0].before, self.fresh(1)):
            later = (
                self.sample(world, self.fresh(2 + at))
                for at, world in enumerate((first.call.after, self.study.states[-1]))
            )
            others: list[Sample | None] = [
                sample for sample in later if sample and self.stores_as(first, sample)
            ]
            others = others or [self.sample(first.call.before, self.fresh(4))]
            self.samples = [first, *filter(None, others)]
        self.write.tried += [sample.call for sample in self.samples]

    def stores_as(self, first: Sample, other: Sample) -> bool:
        """False for a call that rewrote files but had nothing to act on, and so stored no tracer."""

        def stored(sample: Sample, name: str) -> bool:
            words = TRACER.findall(sample.values[name])
            return all(in_files(sample.call, word, self.study.effects(sample.call)) for word in words)

        return all(stored(other, name) for name in first.values if stored(first, name))

    @property
    def renamed(self) -> list[Sample]:
        """From the walks in which something that it names had a tracer for its name."""
        calls = (value.witness for slot in self.write.slots for value in slot.values)
        return [
            Sample(call, self.write.values_in(call)) for call in calls if call and self.study.writes(call)
        ]

    def fresh(self, salt: int) -> dict[str, str]:
        values = self.write.values_in(self.write.calls[0])
        for slot in self.write.slots:
            if slot.role == "measure":
                values[slot.name] = shifted(values[slot.name], salt + 6) or values[slot.name]
            elif slot.role == "choice":
                values[slot.name] = slot.examples[salt % len(slot.examples)]
            elif slot.role in ("text", "number"):
                values[slot.name] = slot.lead.fresh((self.write.name, salt))
        return values

    def attempt(self, world: World, values: Mapping[str, str]) -> RecordedCall | None:
        return self.study.run(world, self.write.step(values))

    def sample(self, world: World, values: dict[str, str]) -> Sample | None:
        call = self.attempt(world, values)
        return Sample(call, values) if call and self.study.writes(call) else None

    def with_traced_file(self, slot: Slot, salt: int) -> Sample | None:
        """The model call, with a tracer for the last word of its input file."""
        model, values = self.write.calls[0], self.fresh(salt)
        name = file_named(model, values[slot.name])
        words = list(re.finditer(r"[^\W\d_]{3,}", text := model.before.text(name) or ""))
        if not words:
            return None
        step = Step(write=name, text=traced(text, words[-1].span(), name, salt))
        return self.sample(edited(model.before, step), values)

    def slots_of(self, sample: Sample) -> dict[str, str]:
        minted = {"minted": selected(self.mints, sample.call, self.write.output)} if self.mints else {}
        return sample.values | minted

    def readers(self) -> Iterator[Reader]:
        """Each read whose slots the write's values can fill."""
        for read in (command for command in self.commands if command.reads):
            fitting = [
                [
                    *(["minted"] if self.types[slot] is self.minted_type else []),
                    *(own.name for own in self.write.slots if self.types[own] is self.types[slot]),
                ]
                for slot in read.slots
            ]
            for names in itertools.islice(itertools.product(*fitting), _MOST_BINDINGS):
                yield Reader(read, {slot.name: name for slot, name in zip(read.slots, names, strict=True)})

    def ask(self, reader: Reader, sample: Sample, world: World | None = None) -> RecordedCall | None:
        slots = self.slots_of(sample)
        step = reader.read.step({name: slots[own] for name, own in reader.binding.items()})
        return self.study.run(world or sample.call.after, step)

    def holds(self, reader: Reader, claim: Claim, sample: Sample, world: World | None = None) -> bool | None:
        """As the oracles would judge it. None if the read could not be made."""
        if (answer := self.ask(reader, sample, world)) is None:
            return None
        slots, normalize = self.slots_of(sample), claim.get("normalize", "")
        seen = refine(
            normalize, select(claim["select"], answer.roots(reader.read.output) if answer.ok else {}, slots)
        )
        if claim.get("test") == "absent":
            return passes("absent", seen, True)
        if "content" in claim:
            wanted: Any = sample.call.before.text(file_named(sample.call, fill(claim["content"], slots)))
        else:
            wanted = fill(claim["value"], slots) if isinstance(claim["value"], str) else claim["value"]
        return passes(claim.get("test", "equals"), seen, refine(normalize, wanted))

    def success(self) -> str | None:
        """A selector that tells a success from a refusal that exits 0. Empty if none is needed."""
        every = [
            (command, call) for command in self.commands if command.effect == "write" for call in command.seen
        ]
        quiet = [
            call
            for command, call in every
            if call.ok
            and command.slots
            and not self.study.effects(call)
            and (call.stdout + call.stderr).strip()
        ]
        worked = [call for call in self.write.seen if self.study.writes(call)]
        if not quiet or not worked:
            return ""
        own = [call for call in quiet if call in self.write.seen] or quiet
        common = [word for word in self.study.gist(worked[0], worked[0].argv) if len(word) > 2]
        candidates = (
            "stderr | trim | not",
            "stdout | trim | not",
            *(rf"text | match '\b{escape_regex(word)}\b'" for word in common),
        )
        return next(
            (
                selector
                for selector in candidates
                if all(select(selector, call.roots()) for call in worked)
                and not any(select(selector, call.roots()) for call in own)
            ),
            None if own is not quiet else "",
        )
