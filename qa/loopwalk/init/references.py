"""Words that name what an earlier step made, confirmed by walking again with a tracer for that name."""

import re
from collections.abc import Iterator, Mapping, Sequence

import attrs

from loopwalk.init.arguments import Arguments, Place
from loopwalk.init.numbered import is_taken
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.replay import replay, spelling
from loopwalk.init.study import Study
from loopwalk.init.tracers import whole
from loopwalk.init.values import Value, tried_with
from loopwalk.init.volatility import id_form
from loopwalk.model.step import Step
from loopwalk.model.tracers import TRACER, spans_in, traced

_MOST_WORDS = 3
_MOST_ORIGINS = 2
Own = Mapping[RecordedCall, Sequence[Value]]


def random_id(study: Study, call: RecordedCall, place: Place) -> Value | None:
    """It was copied from an answer that is different each time."""
    text, history = Arguments.of(call.step)[place], study.history[call]
    if not call.ok:
        return None
    varied = [token for walk in study.walks for token in walk.second.ids if spelling(text, token)]
    if not (token := next(iter(varied), text if id_form(study.draft, text) else "")):
        return None
    printers = [
        earlier
        for earlier in history
        if earlier.transition.outcomes and token in earlier.stdout + earlier.stderr
    ]
    if not printers:
        return None
    # A listing prints it, but a write made it.
    maker = next(
        (earlier for earlier in history if study.writes(earlier) and study.gained(earlier, token) > 0),
        printers[0],
    )
    refusal = tried_with(study, call, place, absent_like(study, text))
    return Value(call, place, "id", refusal=refusal, maker=maker, is_random=True)


def absent_like(study: Study, random: str) -> str:
    """A well-formed id that nothing has, and that does not depend on the random one."""
    form = id_form(study.draft, random) or ""
    head = found[1] if (found := re.match(r"\\b([A-Za-z]+[-_])", form)) else ""
    spellings = [head + re.sub(r"[^\W_]", fill, random.removeprefix(head)) for fill in "f9"]
    return next((text for text in spellings if re.fullmatch(form, text)), spellings[-1])


def reference(study: Study, call: RecordedCall, place: Place, own: Own) -> Value | None:
    arguments = Arguments.of(call.step)
    text = arguments[place]
    inner = re.findall(r"[^\W\d]\w+", text)[::-1] if " " in text else []
    tries = 0
    for word in (text, *inner):
        for origin, value in list(_origins(study, call, word, own))[:_MOST_ORIGINS]:
            if (tries := tries + 1) > _MOST_WORDS:
                return None
            if confirmed := _confirmed(study, call, place, word, origin, own):
                if word != text:
                    return Value(call, place, "expression")
                same = value if value and value.text == text else None
                maker = None if value else origin
                return Value(
                    call,
                    place,
                    "reference",
                    refusal=confirmed[0],
                    witness=confirmed[1],
                    origin=same,
                    maker=maker,
                )
    return None


def _origins(
    study: Study, call: RecordedCall, word: str, own: Own
) -> Iterator[tuple[RecordedCall, Value | None]]:
    """Earlier steps that brought the word in: as a text of its own, inside one, or in a file."""
    history = study.history[call]
    texts = [value for earlier in history for value in own.get(earlier, ()) if value.role == "text"]
    yield from ((value.call, value) for value in texts if value.text == word)
    yield from ((earlier, None) for earlier in history if whole(word).search(earlier.step.text or ""))
    yield from (
        (value.call, value) for value in texts if value.text != word and whole(word).search(value.text)
    )


def _confirmed(
    study: Study, call: RecordedCall, place: Place, word: str, origin: RecordedCall, own: Own
) -> tuple[RecordedCall, RecordedCall] | None:
    """The call with a tracer where nothing has that name, and where something has, if only that works."""
    new = traced(word, spans_in(word)[0], word)

    def renamed(text: str) -> str:
        return whole(word).sub(lambda _: new, text)

    def edit(step_of: RecordedCall) -> Step:
        step, arguments = step_of.step, Arguments.of(step_of.step)
        if step.text is not None:
            return attrs.evolve(step, text=renamed(step.text)) if step_of is origin else step
        # Another slot that took the same word by chance keeps it.
        kept = {
            value.place for value in own.get(step_of, ()) if step_of is not origin or value.role != "text"
        }
        places = [
            other
            for other in arguments.places
            if other not in kept
            and not (other.word == 0 and arguments.may_be_subcommand(other) and step_of not in (origin, call))
            if arguments[other] == word
            or " " in arguments[other]
            or (step_of is origin and word not in map(arguments.__getitem__, arguments.places))
        ]
        return arguments.with_values({other: renamed(arguments[other]) for other in places})

    control = tried_with(study, call, place, renamed(Arguments.of(call.step)[place]))
    if control is None or (not study.writes(call) and not is_taken(study, call, control)):
        return None
    history = study.history[call]
    sources = {walk.calls[index] for walk in study.walks for index in walk.second.sources.values()}
    steps = [step for step in history[history.index(origin) :] if study.effects(step) or step in sources]
    again = replay(study.lab, [*steps, call], origin.before, edit=edit).calls
    if len(again) <= len(steps) or not again[-1].ok:
        return None
    if not study.writes(call):
        differs = is_taken(study, again[-1], control) or again[-1].stdout != control.stdout
        return (control, again[-1]) if differs else None
    mark = TRACER.findall(new)[0]
    gains = {study.gained(tried, mark) for tried in (control, again[-1])}
    acts_on_it = not study.writes(control) or gains != {0}
    return (control, again[-1]) if study.writes(again[-1]) and acts_on_it else None
