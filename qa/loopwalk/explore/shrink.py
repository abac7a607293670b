"""Cutting a repro down: its steps first, then the contents of its files, then its arguments."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import partial
from itertools import islice, takewhile
from typing import Any

import attrs

from loopwalk.compare.layout import parse_error
from loopwalk.execute.executor import Executor
from loopwalk.explore.findings import Counterexample
from loopwalk.judge.captures import templated, with_captures
from loopwalk.judge.judge import Judge
from loopwalk.judge.repro import repro_steps
from loopwalk.model.references import may_hold_time
from loopwalk.model.step import Step
from loopwalk.perturb.reduce import minimise
from loopwalk.runner.reproduce import Wanted, attempts
from loopwalk.scenario.plan import Planned
from loopwalk.scenario.templates import is_template
from loopwalk.state.edits import writing
from loopwalk.state.world import World
from loopwalk.target.grammar import with_value
from loopwalk.walk.driver import Transition
from loopwalk.walk.script import transitions

Values = Mapping[str, Any]

_NONE: Values = {}
_CALLS_KEPT = 3  # what came before the last few calls is first tried as the files that it left
_NONDETERMINISTIC_TRIES = 2
_SECTIONS, _PARAGRAPHS, _LINES = r"(?m)^(?=#+ )", r"(?<=\n\n)(?!\n)", r"(?<=\n)"  # where to split a text


class Shrinker:
    """`best` always shows the finding, so it can be taken at any time, as when the budget runs out."""

    def __init__(self, executor: Executor, judge: Judge, example: Counterexample) -> None:
        self._executor, self._judge, self.best = executor, judge, example
        self._expected = example.finding.expected

    @property
    def _steps(self) -> list[Step]:
        """Their strings are templates."""
        return with_captures(self.best.history, repro_steps(self.best.finding, self.best.history))

    def passes(self) -> Iterator[Callable[[], None]]:
        """The ones that gain the most for a call come first."""
        if self.best.history[-1].step.upgrade:  # only the other release can tell which of its files matter
            return
        yield self._flatten
        yield self._guess_files
        yield self._drop_calls
        yield self._drop_captures
        yield self._guess_files
        yield self._drop_steps
        yield partial(self._cut_files, _SECTIONS)
        yield self._cut_arguments
        yield partial(self._cut_files, _PARAGRAPHS)
        yield partial(self._cut_files, _LINES)
        yield self._drop_steps

    def cut_quickly(self, *, files: bool) -> None:
        """The cheap part of the passes. With `files`, it drops files as well as calls."""
        if self.best.history[-1].step.upgrade:
            return
        before = self.best
        self._flatten()
        if self.best is not before:
            self._drop(_calls_engine)
        if files:
            self._guess_files()

    def replays(self, tries: int) -> bool:
        """Whether it shows as it stands. If so, `best` has the record of that walk."""
        return self._shows(self._steps, tries=tries)

    def _shows(
        self, steps: Sequence[Step], *, faithful: bool = False, given: Values = _NONE, tries: int = 0
    ) -> bool:
        """With `faithful`, much the same must be expected: a mangled file may fail for its own reasons.

        `given` values take the place of the captures with their names.
        """
        wanted = self.best.finding
        taken = list(takewhile(_was_taken, self._walk(steps, given=given)))
        if len(taken) < len(steps):
            return False
        # The steps that are left may no longer show which input was an edge case.
        taken[-1] = attrs.evolve(taken[-1], record=attrs.evolve(taken[-1].record, awkward=wanted.inputs))
        tried = attempts(self._executor, self._judge, taken, Wanted.of(wanted), "shrink")
        tries = tries or (_NONDETERMINISTIC_TRIES if wanted.intermittent else 1)
        for steps_taken, _, found in islice(tried, tries):
            if (
                found
                and found.group == wanted.group
                and (not faithful or _alike(found.expected, self._expected))
            ):
                kept = ("scenario", "inputs", "conclusive", "shown", "tries")
                found = attrs.evolve(found, **{key: getattr(wanted, key) for key in kept})
                self.best = attrs.evolve(
                    self.best, finding=found, history=tuple(step.record for step in steps_taken)
                )
                self._expected = self._expected if faithful else found.expected
                return True
        return False

    def _walk(
        self, steps: Sequence[Step], executor: Executor | None = None, given: Values = _NONE
    ) -> Iterator[Transition]:
        def planned(step: Step) -> Planned:
            capture = {name: selector for name, selector in step.capture.items() if name not in given}
            return Planned(attrs.evolve(step, capture=capture))

        return transitions(executor or self._executor, map(planned, steps), given)

    def _world_after(self, taken: Sequence[Transition]) -> World:
        return taken[-1].after.world if taken else self._executor.start

    def _drop_captures(self) -> None:
        """A value that comes out the same in another run can stand in the steps as it is."""
        steps = self._steps
        if end := max((index + 1 for index, step in enumerate(steps[:-1]) if step.capture), default=0):
            first = _captured(self._walk(steps[:end]))
            second = _captured(self._walk(steps[:end], self._executor.uncached("captures")))
            alike = {name: value for name, value in first.items() if second.get(name) == value}
            if steady := {name: value for name, value in alike.items() if not may_hold_time(value)}:
                self._shows(steps, faithful=True, given=steady)

    def _flatten(self) -> None:
        steps = self._steps
        calls = [index for index, step in enumerate(steps) if _calls_engine(step)]
        checked = next(
            (index for index, step in enumerate(steps) if step.probes or step.plain), len(steps) - 1
        )
        for kept in (_CALLS_KEPT, _CALLS_KEPT * 4):
            if len(calls) <= kept + 1:
                return
            cut = min(calls[-kept], checked)
            while cut and steps[cut - 1].mutate:
                cut -= 1
            taken = list(self._walk(steps[:cut]))
            start = [step for step in steps[: len(self._executor.spec.setup)] if step.write is None]
            files = self._as_files(start, self._world_after(taken))
            if files is None:
                return
            # The files hold the very ids that were captured on the way.
            shows = partial(self._shows, given=_captured(taken))
            # Most findings need none of the calls that were kept.
            alone = [step for step in steps[cut:-1] if step.probes or step.plain or not _calls_engine(step)]
            if kept == _CALLS_KEPT and shows([*start, *files, *alone, steps[-1]], faithful=True):
                return
            if shows([*start, *files, *steps[cut:]]):
                return

    def _as_files(self, start: Sequence[Step], world: World) -> list[Step] | None:
        """None for state that nobody could read as text."""
        base = self._world_after(list(self._walk(start)))
        changed = (name for name, _, new in base.differences(world) if new)
        steps = writing(world, filter(self._executor.layout.watched, changed))
        return None if any(step.base64 for step in steps) else [templated(step, {}) for step in steps]

    def _guess_files(self) -> None:
        """Two likely cuts for a call or two each, where trying each file would take dozens."""
        steps, layout = self._steps, self._executor.layout
        calls = [call for record in self.best.history for call in record.calls]
        words = [*(word for call in calls for word in call.argv), *(step.files or "" for step in steps)]
        used = {change.path for call in calls for change in call.effects}
        idle = [
            index
            for index, step in enumerate(steps)
            if step.write and step.write not in used and not any(word.endswith(step.write) for word in words)
        ]
        if not idle or self._shows(_without(steps, idle), faithful=True):
            return
        # A file deep in a tree often counts only by being there.
        deep = [index for index in idle if (steps[index].write or "").count("/") > 1 and steps[index].text]
        unknown = [index for index in idle if layout.declared_name(steps[index].write or "") is None]
        emptied = [attrs.evolve(step, text="") if index in deep else step for index, step in enumerate(steps)]
        if deep or unknown:
            self._shows(_without(emptied, unknown), faithful=True)

    def _drop_calls(self) -> None:
        self._drop(lambda step: _calls_engine(step) or step.mutate is not None)

    def _drop_steps(self) -> None:
        self._drop(lambda _: True)

    def _drop(self, droppable: Callable[[Step], bool]) -> None:
        steps = self._steps
        setup = [attrs.evolve(step, probes=None, outcome="ok") for step in self._executor.spec.setup]
        # The set-up stays: it costs little, and without it the project is not one that the target describes.
        fixed = sum(attrs.evolve(step, probes=None, outcome="ok") in setup for step in steps[: len(setup)])
        places = [index for index in range(fixed, len(steps) - 1) if droppable(steps[index])]

        minimise(places, lambda kept: self._shows(_without(steps, set(places) - set(kept)), faithful=True))

    def _adopts(self, steps: list[Step], index: int, step: Step, *, faithful: bool) -> bool:
        """Put `step` into `steps`, if the finding still shows with it."""
        if shows := self._shows([*steps[:index], step, *steps[index + 1 :]], faithful=faithful):
            steps[index] = step
        return shows

    def _cut_files(self, separator: str) -> None:
        steps = self._steps
        for index, step in enumerate(steps[:-1]):
            if step.text and step.write is not None:
                self._cut_file(steps, index, [part for part in re.split(separator, step.text) if part])

    def _cut_file(self, steps: list[Step], index: int, parts: list[str]) -> None:
        parsed = self._parses(steps[index])

        def works(kept: list[str]) -> bool:
            step = attrs.evolve(steps[index], text="".join(kept))
            return (not parsed or self._parses(step)) and self._adopts(steps, index, step, faithful=True)

        minimise(parts, works)

    def _parses(self, step: Step) -> bool:
        name, content = step.write or "", (step.text or "").encode("utf-8", "replace")
        return not parse_error(name, content, self._executor.layout.format_of(name))

    def _cut_arguments(self) -> None:
        steps = self._steps
        for index, step in enumerate(steps):
            if step.run is not None and not step.same_as:
                for slot in self._executor.grammar.match(*step.invocations).args:
                    self._cut_argument(steps, index, slot)

    def _cut_argument(self, steps: list[Step], index: int, slot: str) -> None:
        """An optional one is left out if it can be. Any other keeps its first word."""
        grammar, [call] = self._executor.grammar, steps[index].invocations
        match = grammar.match(call)
        if slot not in match.args or not match.command.generate:
            return

        def works(value: str | None) -> bool:
            step = steps[index].calling(with_value(call, match, slot, value))
            return self._adopts(steps, index, step, faithful=False)

        if slot in grammar.slots(match.name) or not works(None):
            first, *words = (
                [match.args[slot]] if is_template(match.args[slot]) else match.args[slot].split(" ")
            )
            minimise(words, lambda kept: works(" ".join([first, *kept])))


def _was_taken(transition: Transition) -> bool:
    return not transition.record.fault and not transition.record.skipped


def _captured(taken: Iterable[Transition]) -> Values:
    return {
        captured.name: captured.value
        for transition in taken
        for captured in transition.record.captured
        if captured.how == "captured"
    }


def _calls_engine(step: Step) -> bool:
    return step.run is not None or step.parallel is not None


def _without(steps: Sequence[Step], dropped: Collection[int]) -> list[Step]:
    return [step for index, step in enumerate(steps) if index not in dropped]


def _alike(first: str, second: str) -> bool:
    """By their first words, since the rest is detail. A count that has changed is another case."""
    counts = {re.split("[^0-9]", text)[0] for text in (first, second)}
    return len(counts) == 1 and SequenceMatcher(a=first[:24], b=second[:24]).ratio() > 0.6
