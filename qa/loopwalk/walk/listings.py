"""Noting which read lists an id that a generated step uses, where no earlier answer announced it."""

from collections.abc import Iterator, Sequence

from loopwalk.documents.slots import fill
from loopwalk.execute.executor import Executor
from loopwalk.model.filters import as_text
from loopwalk.model.references import DISTINCT_LENGTH
from loopwalk.model.step import Step
from loopwalk.model.trace import Captured, StepRecord
from loopwalk.state.world import World
from loopwalk.walk.reader import Reader


def listings_for(
    executor: Executor, world: World, step: Step, history: Sequence[StepRecord]
) -> tuple[Captured, ...]:
    return tuple({listing.read: listing for listing in _listings(executor, world, step, history)}.values())


def _listings(
    executor: Executor, world: World, step: Step, history: Sequence[StepRecord]
) -> Iterator[Captured]:
    for match in map(executor.grammar.match, () if step.exec else step.invocations):
        for slot, value in match.args.items():
            source = executor.spec.type_of(match.name, slot).ids
            if not source or not source.read or len(value) < DISTINCT_LENGTH or _is_known(value, history):
                continue
            listed = Reader(executor, world, carried=match.carried).read(source, match.args)
            if listed and listed.argv and isinstance(listed.value, list):
                yield Captured("ids", fill(source.select, match.args), listed.value, "listed", listed.argv)


def _is_known(value: str, history: Sequence[StepRecord]) -> bool:
    """It was captured, or the walk itself supplied it."""
    wanted = value.lower()
    for record in reversed(history):
        texts = [
            *(as_text(captured.value) for captured in record.captured),
            *(word for result in record.results for word in result.invocation.inputs),
            record.step.write or "",
            record.step.text or "",
        ]
        if any(wanted in text.lower() for text in texts):
            return True
    return False
