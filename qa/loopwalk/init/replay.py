"""Taking recorded steps again, with the random ids of the new answers in place of the old ones."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import attrs

from loopwalk.init.arguments import Arguments
from loopwalk.init.lab import Lab
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.selectors import TOKEN
from loopwalk.model.step import Step
from loopwalk.model.value_forms import kind_of_value
from loopwalk.state.world import World

_SHORTEST_ID = 4
_MOST_TOKENS = 3000


@attrs.frozen
class Replay:
    calls: list[RecordedCall]  # fewer than were asked for, if one could not be made
    ids: dict[str, str]  # each id that was printed, and what it became
    sources: dict[str, int]  # the step that first printed it


def replay(
    lab: Lab,
    recorded: Sequence[RecordedCall],
    start: World,
    attempt: str = "",
    edit: Callable[[RecordedCall], Step] | None = None,
) -> Replay:
    result, typed, world = Replay([], {}, {}), set[str](), start
    arguments = {word for call in recorded for word in call.argv}
    for index, old in enumerate(recorded):
        step = _with_ids(edit(old) if edit else old.step, result.ids)
        new = lab.run(world, step, attempt, given=edit is None) if len(result.calls) == index else None
        typed.update(TOKEN.findall(" ".join((*old.argv, old.step.text or ""))))
        # An id was copied even if it is the same on every walk, as a hash is, or if no second call was made.
        copied = ((token, token) for token in tokens_of(old) if token in arguments and _is_opaque(token))
        for token, counterpart in (*(counterparts(old, new, result.ids) if new else ()), *copied):
            if len(token) >= _SHORTEST_ID and token not in typed and token not in result.ids:
                result.ids[token], result.sources[token] = counterpart, index
        if new:
            result.calls.append(new)
            world = new.after
    return result


def _is_opaque(token: str) -> bool:
    is_word = re.fullmatch(r"[^\W\d][^\d]*\d{0,5}|\d{1,5}", token) and not re.fullmatch("[0-9a-f]{7,}", token)
    return not is_word and kind_of_value(token) in (None, "number")


def tokens_of(call: RecordedCall) -> list[str]:
    return TOKEN.findall(f"{call.said}\n{call.stderr}")[:_MOST_TOKENS] if call.transition.outcomes else []


def counterparts(old: RecordedCall, new: RecordedCall, known: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each token that the new answer has another in place of."""
    ours, theirs = [known.get(token, token) for token in tokens_of(old)], tokens_of(new)
    matcher = difflib.SequenceMatcher(None, ours, theirs, autojunk=False)
    for how, start, end, other_start, other_end in matcher.get_opcodes():
        if how == "replace" and end - start == other_end - other_start:
            pairs = zip(ours[start:end], theirs[other_start:other_end], strict=True)
            yield from ((token, other) for token, other in pairs if token.isdecimal() or token not in theirs)


def spelling(typed: str, token: str) -> tuple[str, Callable[[str], str]] | None:
    """How an id was typed, if it is this one: as a Jinja suffix, and as a function."""
    if typed == token:
        return "", str
    if typed == token.lower():
        return " | lower", str.lower
    if len(typed) >= _SHORTEST_ID and token.startswith(typed):
        return f"[:{len(typed)}]", lambda other: other[: len(typed)]
    return None


def _with_ids(step: Step, ids: Mapping[str, str]) -> Step:
    arguments = Arguments.of(step)
    values = {
        place: found[1](new)
        for place in arguments.places
        for old, new in reversed(list(ids.items()))
        if (found := spelling(arguments[place], old))
    }
    return arguments.with_values(values)
