"""A scenario with its shared steps spliced in, and how each of its steps becomes concrete."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from loopwalk.model.filters import as_text
from loopwalk.model.step import ScenarioFile, Step
from loopwalk.scenario.templates import evaluate, render, resolve

TEMPLATED_TEXTS = ("name", "write", "append", "edit", "old", "new", "delete", "mkdir", "files", "link", "cwd")
TEMPLATED_ARGVS = ("run", "exec", "same_as")


@attrs.frozen
class Planned:
    step: Step
    origin: str = ""
    scopes: tuple[dict[str, Any], ...] = ()  # `with` tables, outermost first; each may use the ones before
    conditions: tuple[tuple[int, str], ...] = ()  # each `when`, with how many scopes it can see
    literal: bool = False
    inputs: tuple[str, ...] = ()  # a repro's `inputs`, which its steps alone may no longer show

    def concrete(self, known: Mapping[str, Any]) -> Step | None:
        """None when a condition leaves the step out. Raises TemplateError."""
        if self.literal:
            return self.step
        names = dict(known)
        for depth, scope in enumerate((*self.scopes, {})):
            if not all(evaluate(when, names) for sees, when in self.conditions if sees == depth):
                return None
            names |= resolve(scope, names)
        step = self.step
        filled: dict[str, Any] = {
            **{key: render(text, names) for key in TEMPLATED_TEXTS if (text := getattr(step, key))},
            **{key: _argv(words, names) for key in TEMPLATED_ARGVS if (words := getattr(step, key))},
        }
        if step.parallel is not None:
            filled["parallel"] = tuple(_argv(words, names) for words in step.parallel)
        if step.stdin is not None:
            filled["stdin"] = with_each_input(step.stdin, lambda text: render(text, names))
        if step.template is not None:
            filled |= {"text": render(step.template, names), "template": None}
        return attrs.evolve(
            step,
            env={name: render(value, names) for name, value in step.env.items()},
            expect=resolve(step.expect, names),
            capture={name: render(selector, names) for name, selector in step.capture.items()},
            **filled,
        )


def with_each_input(stdin: str | tuple[str, ...], change: Callable[[str], str]) -> str | tuple[str, ...]:
    return change(stdin) if isinstance(stdin, str) else tuple(map(change, stdin))


def _argv(words: tuple[str, ...], names: Mapping[str, Any]) -> tuple[str, ...]:
    """A word that is one expression for a list becomes several arguments."""
    values = [resolve(word, names) for word in words]
    return tuple(
        as_text(item) for value in values for item in (value if isinstance(value, list) else [value])
    )


def filled_texts(step: Step) -> Iterator[str]:
    """Each text of a concrete step that a template could have made."""
    for key in (*TEMPLATED_TEXTS, *TEMPLATED_ARGVS, "parallel", "stdin", "text", "env", "expect", "capture"):
        yield from _texts_in(getattr(step, key))
    yield from step.expect


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(inner)
    elif value is not None:
        yield as_text(value)


def planned_in(file: ScenarioFile) -> tuple[Planned, ...]:
    """For a scenario that loopwalk made, which has no set-up, fixtures or shared steps."""
    return with_inputs([Planned(step, literal=file.literal) for step in file.steps], file.inputs)


def with_inputs(steps: Sequence[Planned], inputs: tuple[str, ...]) -> tuple[Planned, ...]:
    return (*steps[:-1], *(attrs.evolve(last, inputs=inputs) for last in steps[-1:]))


@attrs.frozen
class Scenario:
    name: str
    file: ScenarioFile
    steps: tuple[Planned, ...]  # set-up and seed included
    path: Path | None = None
    not_run: str = ""  # why this release cannot run it

    @classmethod
    def of(cls, name: str, steps: tuple[Step, ...]) -> "Scenario":
        """From concrete steps, with no set-up."""
        file = ScenarioFile(setup=False, literal=True, out_of_order=True, steps=steps)
        return cls(name, file, planned_in(file))
