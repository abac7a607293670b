"""Reads that show only the first or the latest few items, told by making many."""

from collections.abc import Sequence

from loopwalk.init.command_patterns import CommandPattern
from loopwalk.init.samples import Reader, Sample, WriteStudy
from loopwalk.model.tracers import TRACER

_MANY = 12


def find_capped_reads(writes: Sequence[WriteStudy]) -> None:
    """Each read is tried once, after the first write whose values add up in it."""
    tried: set[CommandPattern] = set()
    for known in writes:
        pair = known.samples[:2]
        if len(pair) < 2 or pair[1].call.before.state is not pair[0].call.after.state:
            continue
        readers = [
            reader
            for reader in known.readers()
            if not reader.binding and reader.read not in tried and _shows_all(known, reader, pair)
        ]
        if not readers:
            continue
        many = list(pair)
        while len(many) < _MANY and (one := known.sample(many[-1].call.after, known.fresh(10 + len(many)))):
            many.append(one)
        for reader in readers:
            tried.add(reader.read)
            reader.read.is_capped = _shows_all(known, reader, many) is False


def _shows_all(known: WriteStudy, reader: Reader, samples: Sequence[Sample]) -> bool | None:
    """Whether the last state's answer has a tracer of each sample. None if the read could not be made."""
    if (answer := known.ask(reader, samples[-1])) is None:
        return None
    shown = set(TRACER.findall(answer.said.lower()))
    return all(shown & set(TRACER.findall(" ".join(sample.values.values()).lower())) for sample in samples)
