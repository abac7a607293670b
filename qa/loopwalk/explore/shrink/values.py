"""Cutting down the options and values of a repro's calls."""

import re
from collections.abc import Callable

import attrs

from loopwalk.explore.shrink.guard import MayChange
from loopwalk.explore.shrink.trials import Trials
from loopwalk.model.step import Step
from loopwalk.perturb.reduce import minimise
from loopwalk.scenario.templates import is_template
from loopwalk.target.grammar import with_value

Split = Callable[[str], list[str]]  # its first part is always kept

_ODD = re.compile(r"[^\w ./-]|\w{100}")


def words(value: str) -> list[str]:
    return [word for word in re.split(r"(?<=\n)|(?= )", value) if word] or [""]


def characters(value: str) -> list[str]:
    """Only of an odd value. Its first word stays, so that it can still be told from other values."""
    first = re.match(r"[^\W_]{0,12}", value)
    assert first
    return (
        [first[0], *re.findall(r"(?s)[A-Za-z0-9]{1,25}|.", value[first.end() :])]
        if _ODD.search(value)
        else [value]
    )


def cut_values(trials: Trials, split: Split) -> None:
    _Values(trials).cut(split)


class _Values:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._steps, self._grammar = trials, trials.steps, trials.executor.grammar

    def cut(self, split: Split) -> None:
        """An optional value is left out if it can be."""
        done: set[str] = set()
        for index, step in reversed(list(enumerate(self._steps))):
            if step.run is None or step.same_as:
                continue
            for slot in self._grammar.match(*step.invocations).args:
                match = self._grammar.match(*self._steps[index].invocations)
                if slot not in match.args or not match.command.generate or match.args[slot] in done:
                    continue
                is_optional = split is words and slot not in self._grammar.slots(match.name)
                if not (is_optional and self._adopts(index, slot, None)) and not is_template(
                    match.args[slot]
                ):
                    done.add(self._cut(index, slot, split(match.args[slot])))

    def _cut(self, index: int, slot: str, parts: list[str]) -> str:
        first, *rest = parts
        return "".join(
            [first, *minimise(rest, lambda kept: self._adopts(index, slot, "".join([first, *kept])))]
        )

    def _adopts(self, index: int, slot: str, value: str | None) -> bool:
        """The other calls that are given the same value get the new one too."""
        old = self._grammar.match(*self._steps[index].invocations).args.get(slot)
        if old is None or value == "" or is_template(value or ""):
            return False
        steps = [self._replaced(step, old, value) if value is not None else step for step in self._steps]
        [call] = self._steps[index].invocations
        steps[index] = self._steps[index].calling(with_value(call, self._grammar.match(call), slot, value))
        if shows := self._trials.shows(steps, MayChange.VALUES):
            self._steps = steps
        return shows

    def _replaced(self, step: Step, old: str, new: str) -> Step:
        if step.run is None or step.same_as:
            return step
        [call] = step.invocations
        for slot, value in self._grammar.match(call).args.items():
            if value == old:
                call = with_value(call, self._grammar.match(call), slot, new)
        return attrs.evolve(step, run=call.argv, stdin=call.stdin)
