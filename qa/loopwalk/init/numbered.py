"""Telling a number that is an id from an amount, and from one of a few choices."""

import re
from collections.abc import Iterator, Mapping, Sequence

from loopwalk.init.arguments import Arguments, Place
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.study import Study
from loopwalk.init.values import Value, fresh_step, tried_with
from loopwalk.model.tracers import tracer
from loopwalk.model.value_forms import kind_of_value, shifted

NUMBERED = re.compile(r"([A-Za-z]+[-_]?)?(\d{1,6})")
UNKNOWN_NUMBER = 9999
_FARTHEST = 12
_MOST_MAKERS = 3
_MOST_REFUSED = 2


def renumbered(text: str, number: int) -> str:
    head = text.rstrip("0123456789")
    digits = text[len(head) :]
    return head + str(number).zfill(len(digits) if digits.startswith("0") else 0)


def is_taken(study: Study, tried: RecordedCall | None, refusal: RecordedCall | None) -> bool:
    """Whether a call did its work, for tools that exit 0 on a refusal too."""
    if tried is None or not tried.ok:
        return False
    if study.effects(tried) or refusal is None or not refusal.ok:
        return True
    differing = [
        word for pair in zip(tried.argv, refusal.argv, strict=False) if pair[0] != pair[1] for word in pair
    ]
    return study.gist(tried, differing) != study.gist(refusal, differing)


def numbered_value(
    study: Study, call: RecordedCall, place: Place, own: Mapping[RecordedCall, Sequence[Value]]
) -> Value | None:
    text = Arguments.of(call.step)[place]
    if not (found := NUMBERED.fullmatch(text)):
        other = shifted(text, 1) if kind_of_value(text) == "number" else None
        tried = tried_with(study, call, place, other) if other else None
        return Value(call, place, "number") if tried and tried.ok else None
    big = tried_with(study, call, place, renumbered(text, UNKNOWN_NUMBER))
    if big is None:
        return None
    if _takes_any(study, call, big):
        return None if found[1] else Value(call, place, "number")
    if not is_taken(study, call, big):
        return None
    number, arguments, accepted, refused = int(found[2]), Arguments.of(call.step), [text], 0
    for higher in range(number + 1, number + _FARTHEST):
        step = arguments.with_values({place: (other := renumbered(text, higher))})
        if is_taken(study, study.run(call.before, step), big):
            accepted.append(other)
            continue
        for maker, made in _made(study, call, own):
            if is_taken(study, study.run(made.after, step), big):
                return Value(call, place, "id", refusal=big, maker=maker)
        if (refused := refused + 1) == _MOST_REFUSED:
            break
    if found[1] or not study.writes(call):
        return None
    lower = (str(below) for below in range(max(number - 3, 0), number))
    accepted += [other for other in lower if is_taken(study, tried_with(study, call, place, other), big)]
    choices = tuple(sorted(accepted, key=int))
    if choices[1:]:
        return Value(call, place, "choice", refusal=big, choices=choices)
    enabler = _made_it_known(study, call, big)
    return Value(call, place, "id", refusal=big, maker=enabler) if enabler else None


def _made_it_known(study: Study, call: RecordedCall, big: RecordedCall) -> RecordedCall | None:
    """The write before which the number was as unknown as any, such as one that moves an item to a bin."""
    for write in list(filter(study.writes, study.history[call]))[::-1][:_MOST_MAKERS]:
        early = study.run(write.before, call.step)
        if not study.writes(early):
            return write if early and study.gist(early) == study.gist(big) else None
    return None


def _takes_any(study: Study, call: RecordedCall, big: RecordedCall) -> bool:
    """A write stores the large number too, or a read shows more with it, as with a limit."""
    if study.writes(call):
        return study.writes(big)
    return big.ok and bool(call.stdout) and set(study.gist(call)) < set(study.gist(big))


def _made(
    study: Study, call: RecordedCall, own: Mapping[RecordedCall, Sequence[Value]]
) -> Iterator[tuple[RecordedCall, RecordedCall]]:
    """Earlier writes, each made once more with new values. An id that then works is one that it made."""
    writes = [
        earlier
        for earlier in study.history[call]
        if study.writes(earlier) and not study.only_prepares(earlier)
    ]
    # Those that store a text come first, and of two alike the earlier.
    writes.sort(key=lambda write: not any(value.role == "text" for value in own.get(write, ())))
    distinct: dict[tuple[str, ...], RecordedCall] = {}
    for write in writes:
        blanks = {value.place: "" for value in own.get(write, ())}
        distinct.setdefault(tuple(Arguments.of(write.step).spelt(blanks)), write)
    for maker in list(distinct.values())[:_MOST_MAKERS]:
        made = study.run(call.before, fresh_step(maker, own.get(maker, ()), "one more"))
        if made and study.writes(made):
            yield maker, made


def choice_value(study: Study, call: RecordedCall, place: Place, offered: Sequence[str]) -> Value | None:
    """A word that a write stores although it takes no tracer there, or a letter whose neighbour works too."""
    text = Arguments.of(call.step)[place]
    if not study.writes(call):
        return None
    if re.fullmatch("[A-Ya-y]", text):
        offered = [*offered, chr(ord(text) + 1)]
    others = [
        other for other in offered if other != text and study.writes(tried_with(study, call, place, other))
    ]
    # A tool that keeps a history stores the second word of a command, too.
    may_be_command = place.word == 1 and text.isalpha() and text.islower()
    is_stored = not may_be_command and study.gained(call, text) > 0
    if others or (is_stored and tried_with(study, call, place, tracer(place))):
        return Value(call, place, "choice", choices=(text, *others))
    return None


def repeated_choice(study: Study, call: RecordedCall, place: Place, choices: Sequence[Value]) -> Value | None:
    """A word that an earlier write took as a choice, where another of its choices works too."""
    arguments = Arguments.of(call.step)
    origin = next(
        (one for one in choices if one.text == arguments[place] and one.call in study.history[call]), None
    )
    if origin is None or arguments.may_be_subcommand(place):
        return None
    head = origin.call.argv[: origin.place.word]
    alike = (one for one in choices if one.place == origin.place and one.call.argv[: len(head)] == head)
    others = [text for one in alike for text in one.choices if text != origin.text]
    tried = tried_with(study, call, place, others[0]) if others else None
    if tried and tried.ok and (study.writes(tried) if study.writes(call) else tried.stdout != call.stdout):
        return Value(call, place, "choice", origin=origin, choices=(origin.text,))
    return None
