"""Turning the concrete steps of a walk back into steps that fetch their ids anew."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from loopwalk.model.filters import as_text, is_number
from loopwalk.model.references import (
    DISTINCT_LENGTH,
    References,
    may_hold_time,
    name_in,
    occurrences,
    references_in,
)
from loopwalk.model.step import Step
from loopwalk.model.trace import Captured, StepRecord
from loopwalk.scenario.plan import TEMPLATED_ARGVS, TEMPLATED_TEXTS, filled_texts, with_each_input
from loopwalk.scenario.templates import is_template

_COUNTER_LENGTH = 2  # an id as short as this is taken to be a counter, which gives the same ids again


class _Source(NamedTuple):
    step: int
    captured: Captured


def with_captures(history: Sequence[StepRecord], steps: Mapping[int, Step]) -> list[Step]:
    """`steps` are by index into `history`. Every string of the result is a template.

    A step that `steps` leaves out comes back if another needs its answer.
    """
    sources, used = _references(history)
    needed: set[str] = set()
    result: list[Step] = []
    for index in reversed(range(len(history))):
        own = {name: sources[name].captured for name in sorted(needed) if sources[name].step == index}
        capture = {name: value.selector for name, value in own.items() if not value.read}
        if index in steps or capture:
            step = steps.get(index) or without_checks(history[index].step)
            step = attrs.evolve(step, capture=step.capture | capture)
            references = {
                text: expression
                for text, expression in used[index].items()
                if text in "\n".join(filled_texts(step))
            }
            needed = needed - capture.keys() | set(map(name_in, references.values()))
            result.append(templated(step, references))
        for name in sorted(name for name in needed if sources[name].step == index):
            listing = sources[name].captured
            result.append(templated(without_checks(Step(run=listing.read)), {}))
            result[-1] = attrs.evolve(result[-1], capture={name: _template(listing.selector, {})})
            needed.remove(name)
    return result[::-1]


def without_checks(step: Step, probes: tuple[str, ...] = ()) -> Step:
    """The step's action alone, with nothing expected of it."""
    step = attrs.evolve(
        step,
        at=None,
        name=None,
        expect={},
        capture={},
        provokes=None,
        refused=False,
        idle=False,
        upgrade=None,
    )
    if step.run is not None or step.parallel is not None:
        return attrs.evolve(step, outcome="any", probes=probes)
    return step


def _references(history: Sequence[StepRecord]) -> tuple[dict[str, _Source], list[References]]:
    """Each capture under a name of its own, and what each step takes from them."""
    sources: dict[str, _Source] = {}
    latest: dict[str, str] = {}  # a scenario may capture under one name many times
    steady = set(_minting_alike(history))
    used = []

    def add(index: int, captured: Captured) -> None:
        name = captured.name.partition("__")[0] or captured.name
        name = f"{name}__{len(sources) + 1}" if name in sources else name
        sources[name] = _Source(index, captured)
        if captured.how == "captured":
            latest[captured.name] = name

    for index, record in enumerate(history):
        for captured in record.captured:
            if captured.read:
                add(index, captured)
        if record.uses is None:
            used.append(_generated(record.step, sources))
        else:
            used.append(dict(_renamed(record.uses, latest)))
        named = [value for value in record.captured if value.how == "captured"]
        minted = [
            value
            for value in record.captured
            if value.how == "minted" and record.calls[0].command not in steady
            if all(as_text(known.value) != value.value for known in named)
        ]
        for captured in (*named, *minted):
            add(index, captured)
    return sources, used


def _minting_alike(history: Sequence[StepRecord]) -> Iterator[str]:
    """The commands that gave the same id when they were called again on the same files."""
    for record in history:
        again, result = record.rerun, record.result
        if (
            again
            and result
            and again.result.minted == result.minted != ""
            and not may_hold_time(result.minted)
        ):
            yield result.command


def _renamed(uses: References, names: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for text, expression in uses.items():
        if (name := name_in(expression)) in names:
            yield text, expression.replace(name, names[name], 1)


def _generated(step: Step, sources: Mapping[str, _Source]) -> References:
    """A generated step does not say where its values came from, so they are looked for."""
    # Where two give one value the last wins: a listing depends on order, and a scenario chose its name.
    ranked = sorted(
        sources.items(), key=lambda pair: ("listed", "minted", "captured").index(pair[1].captured.how)
    )
    texts = list(filled_texts(step))
    found = references_in(texts, {name: source.captured.value for name, source in ranked})

    def is_meant(text: str, expression: str) -> bool:
        named = expression in sources and sources[expression].captured.how == "captured"
        return len(text) >= DISTINCT_LENGTH or (text in texts and (named or len(text) > _COUNTER_LENGTH))

    return {text: expression for text, expression in found.items() if is_meant(text, expression)}


def templated(step: Step, references: References) -> Step:
    """The step that gives this concrete one when its templates are filled in."""

    def word(text: str) -> str:
        return _template(text, references)

    changes: dict[str, Any] = {
        **{key: word(text) for key in TEMPLATED_TEXTS if (text := getattr(step, key))},
        **{key: tuple(map(word, words)) for key in TEMPLATED_ARGVS if (words := getattr(step, key))},
    }
    if step.parallel is not None:
        changes["parallel"] = tuple(tuple(map(word, words)) for words in step.parallel)
    if step.stdin is not None:
        changes["stdin"] = with_each_input(step.stdin, word)
    if step.text and occurrences(references).search(step.text):
        changes |= {"text": None, "template": word(step.text)}
    return attrs.evolve(
        step,
        env={name: word(value) for name, value in step.env.items()},
        expect=_expected(step.expect, references),
        capture={name: word(selector) for name, selector in step.capture.items()},
        **changes,
    )


def _template(text: str, references: References) -> str:
    parts = occurrences(references).split(text)
    if len(parts) == 1 and not is_template(text):
        return text
    return "".join(
        f"{{{{ {references[part]} }}}}" if index % 2 else _escaped(part) for index, part in enumerate(parts)
    )


def _escaped(text: str) -> str:
    return re.sub(r"\{(?=[{%#\r]|\Z)", '{{ "{" }}', text)


def _expected(value: Any, references: References) -> Any:
    """Here a whole expression keeps its type, and so must the value that it replaces."""
    if isinstance(value, dict):
        return {_template(key, references): _expected(inner, references) for key, inner in value.items()}
    if isinstance(value, list):
        return [_expected(inner, references) for inner in value]
    if (is_number(value) or isinstance(value, str)) and (expression := references.get(as_text(value))):
        try:
            numeric = is_number(json.loads(as_text(value)))
        except ValueError:
            numeric = False
        cast = f" | {'string' if isinstance(value, str) else type(value).__name__}" if numeric else ""
        return f"{{{{ {expression}{cast} }}}}"
    return _template(value, references) if isinstance(value, str) else value
