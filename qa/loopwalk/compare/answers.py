"""Comparing the answers of two calls."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from loopwalk.model.comparisons import Difference, differences, show
from loopwalk.model.filters import ABSENT, as_text
from loopwalk.model.masks import Masker
from loopwalk.model.result import RunResult
from loopwalk.model.selectors import refine
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import StepRecord

_WORD = re.compile(r"[^\W_]+")


class AnswerDiff(NamedTuple):
    where: str
    expected: str
    seen: str
    difference: Difference | None = None  # None when the calls ended in different ways


class AnswerPolicy(NamedTuple):
    same_refusals: bool = True
    allows: Callable[[Any, Any], bool] = lambda old, new: False


EXACT = AnswerPolicy()


def diff_answers(
    old: RunResult, new: RunResult, masker: Masker, policy: AnswerPolicy = EXACT
) -> AnswerDiff | None:
    """The first difference that the masks and the policy do not allow."""
    if policy.same_refusals:
        ended_alike = (old.kind, old.exit_code) == (new.kind, new.exit_code)
    else:
        ended_alike = (old.ok, old.answered) == (new.ok, new.answered)
    if not ended_alike:
        return AnswerDiff("its outcome", old.outcome, new.outcome)
    masked = masker.for_command(new.command).value
    parts = ("value", "error") if policy.same_refusals else ("value",) if old.answered else ()
    for part in parts:
        for found in differences(masked(getattr(old, part)), masked(getattr(new, part))):
            if not policy.allows(found.old, found.new):
                return AnswerDiff(found.where, show(found.old), show(found.new), found)
    return None


def twin_policy(spec: TargetSpec, record: StepRecord) -> AnswerPolicy:
    """For a step on mutated files, or with another spelling, beside the plain call."""

    def is_echo(old: Any, new: Any) -> bool:
        if record.step.same_as and record.result and ABSENT not in (old, new):
            filters = spec.canonical_filters(record.result.command, record.result.args)
            first, second = (refine(filters, as_text(value).strip('"')) for value in (old, new))
            return bool(first == second)
        families = {mutation.family for mutation in record.mutated if mutation.keeps}
        if old is ABSENT:
            return "addition" in families
        if not families or not isinstance(old, str) or not isinstance(new, str):
            return False
        said, twin_said = _WORD.findall(old.lower()), _WORD.findall(new.lower())
        if "\n" in old or "\n" in new:
            return set(said) <= set(twin_said)
        return said == twin_said and bool(families & {"style", "grammar"})

    return AnswerPolicy(False, is_echo)
