"""Comparing the answers of two calls, under a named policy."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from loopwalk.compare.words import WordEdit, words_of
from loopwalk.model.comparisons import Difference, differences, show
from loopwalk.model.filters import ABSENT, as_text, is_number
from loopwalk.model.masks import Masker
from loopwalk.model.result import RunResult
from loopwalk.model.selectors import refine
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import Mutated, StepRecord

_HUNK = re.compile(r"^@@ -\d+(?:,(\d+))? \+[\d,]+ @@.*\n((?:[-+ \\].*\n?)*)", re.MULTILINE)


class AnswerDiff(NamedTuple):
    where: str
    expected: str
    seen: str
    difference: Difference | None = None  # None when the calls ended in different ways


class AnswerPolicy(NamedTuple):
    same_refusals: bool = True  # False: any two refusals are alike
    allows: Callable[[Difference], bool] = lambda _: False
    plain_errors: bool = False  # the stderr of a refusal that has no envelope counts too


EXACT = AnswerPolicy()
RELEASES = AnswerPolicy(plain_errors=True)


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
    for _, found in answer_differences(old, new, masker, policy):
        return AnswerDiff(found.where, show(found.old), show(found.new), found)
    return None


def answer_differences(
    old: RunResult, new: RunResult, masker: Masker, policy: AnswerPolicy
) -> Iterator[tuple[str, Difference]]:
    """For two calls that ended alike. Each comes with the field of the result that it is in."""
    parts = ["value"] if old.answered or policy.same_refusals else []
    if policy.same_refusals:
        parts.append("error")
    if policy.plain_errors and not old.answered and old.error is None:
        parts.append("stderr")
    masked = masker.for_command(new.command).value
    for part in parts:
        found = differences(masked(getattr(old, part)), masked(getattr(new, part)))
        yield from ((part, difference) for difference in found if not policy.allows(difference))


def twin_policy(spec: TargetSpec, record: StepRecord) -> AnswerPolicy:
    """For a step on mutated files, or with another spelling, beside the plain call."""
    mutations = [mutation for mutation in record.mutated if mutation.keeps]

    def is_echo(found: Difference) -> bool:
        if record.step.same_as and record.result and ABSENT not in (found.old, found.new):
            return _respells(spec.canonical_filters(record.result.command, record.result.args), found)
        return bool(mutations) and _quotes(mutations, found)

    return AnswerPolicy(False, is_echo)


def _respells(filters: str, found: Difference) -> bool:
    """Whether the two values are two spellings of one id. A number has only one."""
    _, old, new = found
    if as_text(old) == as_text(new) or (is_number(old) and is_number(new)):
        return False
    plain, respelt = (refine(filters, as_text(value).strip('"')) for value in (old, new))
    return plain is not ABSENT and bool(plain == respelt)


def _quotes(mutations: list[Mutated], found: Difference) -> bool:
    """Whether the answer differs only as a quotation of the mutated files would."""
    path, old, new = found
    families = {mutation.family for mutation in mutations}
    if old is ABSENT and "addition" in families:
        said, twin_said = [], words_of(_flat({path[-1]: new}).lower())
    elif not (isinstance(old, str) and isinstance(new, str)):
        return False
    else:
        said, twin_said = (words_of(_without_context(text).lower()) for text in (old, new))
        if "\n" not in old + new:
            return said == twin_said and bool(families & {"style", "grammar"})
    if any(mutation.added is None for mutation in mutations):  # an older report, judged as it was then
        return set(said) <= set(twin_said)
    added = Counter(word.lower() for mutation in mutations for word in mutation.added or ())
    if added:  # a mask may have hidden some of them
        added.update(word for word in twin_said if word.startswith("<"))
    reordered = any(mutation.reordered for mutation in mutations)
    return WordEdit(added, Counter(), reordered).explains(said, twin_said)


def _without_context(text: str) -> str:
    """A unified diff's line numbers and unchanged lines describe the file, and not what the call does."""
    return _HUNK.sub(lambda hunk: "".join(_changed_lines(hunk[2], int(hunk[1] or 1))), text)


def _changed_lines(lines: str, old_lines: int) -> Iterator[str]:
    """Past the number of old lines that the hunk announces, an indented line is no context."""
    for line in re.findall(r".+\n?", lines):
        old_lines -= line[0] in " -"
        if line[0] in "-+" or (line[0] == " " and old_lines < 0):
            yield line


def _flat(value: Any) -> str:
    """Its keys and values, without the escapes of JSON."""
    if isinstance(value, dict):
        return _flat(list(map(list, value.items())))
    return " ".join(map(_flat, value)) if isinstance(value, list) else as_text(value)
