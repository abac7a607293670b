"""Which steps of a walk each family perturbs."""

from collections.abc import Collection, Iterator, Sequence

from loopwalk.errors import HarnessError
from loopwalk.model.filters import as_text
from loopwalk.model.schedule import Family
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import Branch, StepRecord
from loopwalk.perturb.point import PerturbationPoint
from loopwalk.target.blocks import NotJudged
from loopwalk.walk.driver import blocked_record


def branches_of(family: Family, point: PerturbationPoint) -> Iterator[Branch]:
    try:
        for branch in family.branches(point):
            yield Branch(branch.label, branch.steps, family.name)
    except NotJudged as error:  # in a read that the family made to choose its steps
        yield Branch(family.name, (blocked_record(StepRecord(point.step()), error),), family.name)
    except HarnessError:
        raise
    except Exception as error:  # a plugin's code
        raise HarnessError(
            f"the family {family.name} failed on `{point.result.command}`: {error!r}"
        ) from error


def series_in(
    spec: TargetSpec, records: Sequence[StepRecord], commands: Collection[str], families: Sequence[Family]
) -> list[tuple[Family, list[int]]]:
    """Pieces of work that can run side by side, the longest first. The steps of each must go in order."""
    series = []
    for family in families:
        indices = showing_steps(spec, records, commands, last=family.at_last_call)
        series += [(family, indices)] if family.in_order else [(family, [index]) for index in indices]
    return sorted(series, key=lambda work: -len(work[1]))


def _is_varied(record: StepRecord) -> bool:
    return bool(record.step.same_as or record.step.plain)


def showing_steps(
    spec: TargetSpec, records: Sequence[StepRecord], commands: Collection[str], *, last: bool = False
) -> list[int]:
    """For each command, the step that shows the most: its first effective write, or its largest answer."""
    best: dict[str, tuple[tuple[bool, int], int]] = {}
    for index, record in enumerate(records):
        result = record.result
        if not result or not result.answered or record.damaged or record.mutated or _is_varied(record):
            continue
        if result.command in commands and spec.command_of(result.command).generate:
            size = -index if result.effects else len(as_text(result.value))
            rank = (
                result.declared and bool(result.effects or result.effect == "read"),
                index if last else size,
            )
            best[result.command] = max(best.get(result.command, (rank, index)), (rank, index))
    return sorted(index for _, index in best.values())
