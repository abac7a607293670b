"""A walk as the steps of a scenario, with each random id captured where it was printed."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from loopwalk.init.arguments import Arguments
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.replay import Replay, spelling
from loopwalk.init.selectors import selected, selectors_for
from loopwalk.model.step import Step
from loopwalk.scenario.templates import is_template


def scenario_steps(
    recorded: Sequence[RecordedCall], second: Replay, form_of: Callable[[str], str]
) -> list[Step]:
    """`form_of` gives a regex for ids like this one."""
    names: dict[str, str] = {}
    captures: list[dict[str, str]] = [{} for _ in recorded]

    def name_of(token: str) -> str | None:
        if token not in names:
            source = second.sources[token]
            candidates = selectors_for(recorded[source], token, form_of(token))
            fitting = (
                found for found in candidates if selected(found, second.calls[source]) == second.ids[token]
            )
            if (selector := next(fitting, None)) is None:
                return None
            names[token] = f"id{len(names) + 1}"
            captures[source][names[token]] = selector
        return names[token]

    steps = []
    for index, call in enumerate(recorded):
        arguments = Arguments.of(call.step)
        values = {place: _inert(arguments[place]) for place in arguments.places}
        for place in arguments.places:
            for token in (token for token, source in second.sources.items() if source < index):
                if (typed := spelling(arguments[place], token)) and (name := name_of(token)):
                    values[place] = "{{ " + name + typed[0] + " }}"
                    break
        env = {key: _inert(value) for key, value in call.step.env.items()}
        paths: dict[str, Any] = {
            key: _inert(path)
            for key in ("cwd", "write", "append", "mkdir")
            if (path := getattr(call.step, key))
        }
        steps.append(attrs.evolve(arguments.with_values(values), env=env, **paths))
    return [attrs.evolve(step, capture=capture) for step, capture in zip(steps, captures, strict=True)]


def _inert(text: str) -> str:
    """Escapes text that a scenario would take for a template."""
    return f"{{% raw %}}{text}{{% endraw %}}" if is_template(text) else text
