"""Telling that a smaller repro shows the same defect, and has not drifted to another with the same id."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import Enum, auto

from loopwalk.explore.findings import Counterexample
from loopwalk.model.finding import Finding
from loopwalk.model.trace import StepRecord

_NOTHING = re.compile(r"""(?:\(?absent\)?|nothing|null|0|\[\]|\{\}|""|)\Z""")
_IS_ABSENT = re.compile(r"(?:nothing|null|a refusal)\b")
_COUNT = re.compile(r"\d{1,18}\b")


class MayChange(Enum):
    """What a smaller repro may say otherwise."""

    DETAIL = auto()
    COUNTS = auto()  # two counts that disagree may both go down by the same amount
    VALUES = auto()  # what is expected and seen quotes a value that was cut
    ANYTHING = auto()


def calls_end_alike(known: Sequence[StepRecord], tried: Sequence[StepRecord]) -> bool:
    """The last call ends as it did, with an effect if it had one, and no earlier call is now refused."""
    refused = [
        sum(not call.answered for record in walk[:-1] for call in record.calls) for walk in (known, tried)
    ]
    old, new = (
        sorted((call.answered, bool(call.effects)) for call in walk[-1].calls) for walk in (known, tried)
    )
    return refused[1] <= refused[0] and old == new


def is_same_defect(known: Counterexample, tried: Counterexample, may_change: MayChange) -> bool:
    """With a control, that must still work. With none, much the same must be expected and seen."""
    old, new = known.finding, tried.finding
    if (
        old.title.removesuffix(old.trigger).strip() != new.title.removesuffix(new.trigger).strip()
        and not old.intermittent
    ):
        return False
    # The control goes with the odd ingredient, if the finding proves not to need that.
    if (controls := known.history[-1].controls) and (own := tried.history[-1].controls):
        works = [all(probe.result.answered for probe in probes) for probes in (controls, own)]
        says_nothing = [bool(_NOTHING.match(finding.expected)) for finding in (old, new)]
        return works[0] == works[1] and says_nothing[1] <= says_nothing[0]
    if _IS_ABSENT.match(new.seen) and not _IS_ABSENT.match(old.seen):
        return False  # the line that was wrong has itself been deleted
    if may_change is MayChange.VALUES:
        return True
    (expected, seen), (now_expected, now_seen) = _counts(old), _counts(new)
    if expected is not None and seen is not None and now_expected is not None and now_seen is not None:
        is_lower = may_change is MayChange.COUNTS and now_expected < expected
        return expected - seen == now_expected - now_seen and (is_lower or expected == now_expected)
    # By their first words, since the rest is detail.
    return (
        expected == now_expected and SequenceMatcher(a=old.expected[:24], b=new.expected[:24]).ratio() > 0.6
    )


def _counts(finding: Finding) -> list[int | None]:
    return [
        int(found[0]) if (found := _COUNT.match(text)) else None for text in (finding.expected, finding.seen)
    ]
