"""Cutting a repro down: its steps first, then the contents of its files, then its arguments."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

import attrs

from loopwalk.explore.haul import Catch
from loopwalk.judge.judge import Judge
from loopwalk.model.step import Step
from loopwalk.target.grammar import with_value
from loopwalk.walk.agent import as_written
from loopwalk.walk.caller import Caller
from loopwalk.walk.driver import Position
from loopwalk.walk.layout import parse_fault
from loopwalk.walk.script import side_walk
from loopwalk.walk.world import World

T = TypeVar("T")

_CALLS_KEPT = 3  # what came before the last few calls is first tried as the files that it left
_LUCKY_TRIES = 2
_BLOCKS = (r"(?m)^(?=#+ )", r"(?<=\n\n)(?!\n)", r"(?<=\n)")  # sections, paragraphs, lines


class Shrinker:
    """`best` always shows the finding, so it can be taken at any time, as when the budget runs out."""

    def __init__(self, caller: Caller, judge: Judge, catch: Catch) -> None:
        self._caller, self._judge, self.best = caller, judge, catch
        self._expected = catch.finding.expected

    @property
    def _steps(self) -> list[Step]:
        return list(self.best.repro.steps)

    def passes(self) -> Iterator[Callable[[], None]]:
        """The ones that gain the most for a call come first."""
        yield self._flatten
        yield self._guess_files
        yield self._drop_calls
        yield self._guess_files
        yield self._drop_steps
        yield lambda: self._cut_files(_BLOCKS[0])
        yield self._cut_arguments
        yield lambda: self._cut_files(_BLOCKS[1])
        yield lambda: self._cut_files(_BLOCKS[2])
        yield self._drop_steps

    def _shows(self, steps: Sequence[Step], *, faithful: bool = False) -> bool:
        """With `faithful`, much the same must be expected: a mangled file may fail for its own reasons."""
        wanted = self.best.finding
        history, position = side_walk(self._caller, Position(self._caller.start), steps[:-1])
        if any(record.fault for record in history):
            return False
        for attempt in range(_LUCKY_TRIES if wanted.depends_on_luck else 1):
            caller = self._caller.afresh(f"shrink {attempt}") if attempt else self._caller
            records = (*history, *side_walk(caller, position, steps[-1:])[0])
            for found in self._judge.latest(records):
                if found.fingerprint == wanted.fingerprint and (
                    not faithful or _alike(found.expected, self._expected)
                ):
                    self.best = attrs.evolve(self.best, finding=found, history=records)
                    self._expected = self._expected if faithful else found.expected
                    return True
        return False

    def _flatten(self) -> None:
        steps = self._steps
        calls = [
            index for index, step in enumerate(steps) if step.run is not None or step.parallel is not None
        ]
        checked = next((index for index, step in enumerate(steps) if step.probes), len(steps) - 1)
        for kept in (_CALLS_KEPT, _CALLS_KEPT * 4):
            if len(calls) <= kept + 1:
                return
            cut = min(calls[-kept], checked)
            while cut and steps[cut - 1].mutate:
                cut -= 1
            world = side_walk(self._caller, Position(self._caller.start), steps[:cut])[1].world
            start = [step for step in steps[: len(self._caller.spec.setup)] if step.write is None]
            if (files := self._as_files(start, world)) is None or self._shows([*start, *files, *steps[cut:]]):
                return

    def _as_files(self, start: Sequence[Step], world: World) -> list[Step] | None:
        """None for state that nobody could read as text."""
        base = side_walk(self._caller, Position(self._caller.start), start)[1].world
        changed = [
            (name, new)
            for name, _, new in base.differences(world)
            if new and self._caller.layout.watched(name)
        ]
        steps = []
        for name, entry in sorted(changed, key=lambda one: one[1].mtime_ns):
            file = as_written(name, entry)
            if file.base64 is not None:
                return None
            if not file.folder:
                steps.append(Step(write=name, text=file.text, link=file.link, executable=file.executable))
            elif not any(other.startswith(f"{name}/") for other in world.entries):
                steps.append(Step(mkdir=name))
        return steps

    def _guess_files(self) -> None:
        """Two likely cuts for a call or two each, where trying each file would take dozens."""
        steps, layout = self._steps, self._caller.layout
        calls = [call for record in self.best.history for call in record.calls]
        words = [*(word for call in calls for word in call.argv), *(step.files or "" for step in steps)]
        used = {change.path for call in calls for change in call.effects}
        idle = [
            index
            for index, step in enumerate(steps)
            if step.write and step.write not in used and not any(word.endswith(step.write) for word in words)
        ]
        if not idle or self._shows(
            [step for index, step in enumerate(steps) if index not in idle], faithful=True
        ):
            return
        # A file deep in a tree often counts only by being there.
        deep = [index for index in idle if (steps[index].write or "").count("/") > 1 and steps[index].text]
        unknown = [index for index in idle if layout.declared_name(steps[index].write or "") is None]
        emptied = [attrs.evolve(step, text="") if index in deep else step for index, step in enumerate(steps)]
        if deep or unknown:
            self._shows([step for index, step in enumerate(emptied) if index not in unknown], faithful=True)

    def _drop_calls(self) -> None:
        self._drop(lambda step: step.run is not None or step.parallel is not None or step.mutate is not None)

    def _drop_steps(self) -> None:
        self._drop(lambda _: True)

    def _drop(self, droppable: Callable[[Step], bool]) -> None:
        steps = self._steps
        setup = [attrs.evolve(one, probes=None, outcome="ok") for one in self._caller.spec.setup]
        # The set-up stays: it costs little, and without it the project is not one that the target describes.
        fixed = sum(attrs.evolve(step, probes=None, outcome="ok") in setup for step in steps[: len(setup)])
        places = [index for index in range(fixed, len(steps) - 1) if droppable(steps[index])]

        def works(kept: list[int]) -> bool:
            dropped = set(places) - set(kept)
            return self._shows(
                [step for index, step in enumerate(steps) if index not in dropped], faithful=True
            )

        minimise(places, works)

    def _cut_files(self, separator: str) -> None:
        steps = self._steps
        for index, step in enumerate(steps[:-1]):
            if not step.text or (path := step.write) is None:
                continue
            parses = not parse_fault(path, step.text.encode("utf-8", "replace"))

            def works(parts: list[str], index: int = index, path: str = path, parses: bool = parses) -> bool:
                text = "".join(parts)
                if parses and parse_fault(path, text.encode("utf-8", "replace")):
                    return False
                trial = [*steps[:index], attrs.evolve(steps[index], text=text), *steps[index + 1 :]]
                if shows := self._shows(trial, faithful=True):
                    steps[index] = trial[index]
                return shows

            minimise([part for part in re.split(separator, step.text) if part], works)

    def _cut_arguments(self) -> None:
        steps, grammar = self._steps, self._caller.grammar
        for index in range(len(steps)):

            def works(argv: tuple[str, ...], index: int = index) -> bool:
                trial = [*steps[:index], attrs.evolve(steps[index], run=argv), *steps[index + 1 :]]
                if shows := self._shows(trial):
                    steps[index] = trial[index]
                return shows

            for slot in grammar.match(steps[index].run or ()).args if not steps[index].same_as else ():
                match = grammar.match(argv := steps[index].run or ())
                if slot not in match.args or not match.command.generate:
                    continue
                if slot not in grammar.slots(match.name) and works(with_value(argv, match, slot, None)):
                    continue
                first, *words = match.args[slot].split(" ")
                minimise(words, lambda kept: works(with_value(argv, match, slot, " ".join([first, *kept]))))  # noqa: B023


def _alike(one: str, other: str) -> bool:
    """By their first words, since the rest is detail. A count that has changed is another case."""
    counts = {re.split("[^0-9]", text)[0] for text in (one, other)}
    return len(counts) == 1 and SequenceMatcher(a=one[:24], b=other[:24]).ratio() > 0.6


def minimise(parts: list[T], works: Callable[[list[T]], bool]) -> list[T]:
    """Delete ever smaller runs of parts, for as long as what is left still works."""
    size = len(parts)
    while size:
        end = len(parts)
        while end > 0:
            start = max(0, end - size)
            if works(trial := parts[:start] + parts[end:]):
                parts = trial
            end = start
        size = min(len(parts), (size + 1) // 2 if size > 1 else 0)
    return parts
