"""The values that differ in each run, and how a script picks each out of what a step printed."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import as_text
from loopwalk.model.references import may_hold_time
from loopwalk.model.selectors import selector
from loopwalk.walk.driver import Transition

_CONTEXT = 16
# Folders and times in the context would not be the same in the script.
_STEADY_END = re.compile(r"(?:(?!/@|\d).)*\Z", re.DOTALL)


class Pick(NamedTuple):
    """The text that follows the `nth` `before`, up to `after`."""

    variable: str
    value: str  # in the walk that is exported
    step: int
    file: str | None  # or else the step's output
    before: str
    nth: int
    after: str


def picks_in(first: Sequence[Transition], second: Sequence[Transition]) -> list[Pick]:
    """From two walks of one repro, which tell what varies and what stands around it."""
    picks: dict[str, Pick] = {}
    for index, pair in enumerate(zip(first, second, strict=False)):
        for captured in zip(*(transition.record.captured for transition in pair), strict=False):
            file = selector(captured[0].selector).file
            texts = [f"\n{_printed(transition, file)}\n" for transition in pair]
            for (_, one), (_, other) in zip(*(leaves(each.value) for each in captured), strict=False):
                values = [as_text(one), as_text(other)]
                varies = values[0] != values[1] or may_hold_time(values[0])
                if varies and values[0] not in picks and (place := next(_places(texts, values), None)):
                    picks[values[0]] = Pick(f"id{len(picks) + 1}", values[0], index, file, *place)
    return list(picks.values())


def derived(picks: Sequence[Pick], transitions: Sequence[Transition]) -> Iterator[tuple[Pick, str, str]]:
    """Each other spelling of a value that a step uses, with the shell filter that makes it."""
    used = {text for transition in transitions for text in transition.record.uses or ()} - {
        pick.value for pick in picks
    }
    for text in sorted(used):
        for pick in picks:
            filters = {
                pick.value.upper(): "tr a-z A-Z",
                pick.value.lower(): "tr A-Z a-z",
                pick.value[: len(text)]: f"cut -c1-{len(text)}",
            }
            if text in filters:
                yield pick, text, filters[text]
                break


def _printed(transition: Transition, file: str | None) -> str:
    if file is not None:
        return transition.after.world.text(file) or ""
    return str(transition.outcomes[0].roots["text"]) if transition.outcomes else ""


def _places(texts: list[str], values: list[str]) -> Iterator[tuple[str, int, str]]:
    """Those that give each walk's own value."""
    starts = [
        [found.start() for found in re.finditer(re.escape(value), text)]
        for text, value in zip(texts, values, strict=True)
    ]
    for pair in zip(*starts, strict=False):
        heads = [
            text[max(0, start - _CONTEXT) : start][::-1] for text, start in zip(texts, pair, strict=True)
        ]
        tails = [
            text[start + len(value) :][:2] for text, value, start in zip(texts, values, pair, strict=True)
        ]
        steady = _STEADY_END.search(_common_start(heads)[::-1])
        before, after = steady[0] if steady else "", _common_start(tails)
        after = after[:1] if after[:1] not in "".join(values) and not after[:1].isalnum() else after
        if before and after:
            nth = texts[0][: pair[0]].count(before)
            if [_picked(text, before, nth, after) for text in texts] == values:
                yield before, nth, after


def _common_start(texts: list[str]) -> str:
    return "".join(pair[0] for pair in takewhile(lambda pair: pair[0] == pair[1], zip(*texts, strict=False)))


def _picked(text: str, before: str, nth: int, after: str) -> str:
    """As `pick` in functions.sh does it."""
    return text.split(before, nth)[-1].partition(after)[0]
