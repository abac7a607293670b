"""A walk as the steps of a scenario, with each id captured where it was printed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from loopwalk.init.arguments import Arguments, Place
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.replay import Replay, spelling
from loopwalk.init.selectors import selected, selectors_for
from loopwalk.model.step import Step
from loopwalk.scenario.templates import is_template


class Capture(NamedTuple):
    step: int
    selector: str


def scenario_steps(
    recorded: Sequence[RecordedCall],
    second: Replay,
    form_of: Callable[[str], str],
    numbered: Mapping[tuple[int, Place], Capture],
) -> list[Step]:
    """`form_of` gives a regex for ids like this one. `numbered` has the ids that are not random."""

    def random(index: int, text: str) -> Iterator[tuple[Capture, str]]:
        for token, source in second.sources.items():
            if source < index and (typed := spelling(text, token)):
                for selector in selectors_for(recorded[source], token, form_of(token)):
                    again = second.calls[source] if source < len(second.calls) else recorded[source]
                    if selected(selector, again) == second.ids[token]:
                        yield Capture(source, selector), typed[0]

    names: dict[Capture, str] = {}
    steps = []
    for index, call in enumerate(recorded):
        arguments = Arguments.of(call.step)
        values = {place: _inert(arguments[place]) for place in arguments.places}
        for place in arguments.places:
            capture, suffix = next(random(index, arguments[place]), (numbered.get((index, place)), ""))
            if capture:
                values[place] = "{{ " + names.setdefault(capture, f"id{len(names) + 1}") + suffix + " }}"
        env = {key: _inert(value) for key, value in call.step.env.items()}
        paths: dict[str, Any] = {
            key: _inert(path)
            for key in ("cwd", "write", "append", "mkdir")
            if (path := getattr(call.step, key))
        }
        steps.append(attrs.evolve(arguments.with_values(values), env=env, **paths))
    return [
        attrs.evolve(step, capture={name: one.selector for one, name in names.items() if one.step == index})
        for index, step in enumerate(steps)
    ]


def _inert(text: str) -> str:
    """Escapes text that a scenario would take for a template."""
    return f"{{% raw %}}{text}{{% endraw %}}" if is_template(text) else text
