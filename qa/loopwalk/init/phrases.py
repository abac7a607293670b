"""Free text that was typed as several words, taken as the one argument that it is."""

import attrs

from loopwalk.init.arguments import Arguments
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.study import Study
from loopwalk.model.tracers import tracer


def with_phrases_joined(study: Study, call: RecordedCall) -> RecordedCall:
    """The tool must store the words as one phrase, also when they are quoted, and also one word more."""
    if not (call.ok and call.changes):
        return call
    arguments, argv = Arguments.of(call.step), call.argv
    plain = {
        place.word
        for place in arguments.places
        if arguments.words[place.word] == ("", arguments[place], "") and not arguments.is_stdin(place)
        if place.word or not arguments.may_be_subcommand(place)
    }
    runs = [
        (start, end)
        for size in range(len(argv), 1, -1)
        for start in range(len(argv) - size + 1)
        if plain.issuperset(range(start, end := start + size))
        if not argv[start].isdecimal() and study.gained(call, " ".join(argv[start:end])) > 0
    ]
    for start, end in runs[:1]:
        phrase, extra = " ".join(argv[start:end]), tracer("extra word")
        joined, longer = (
            attrs.evolve(call.step, run=(*argv[:start], *words, *argv[end:]))
            for words in ([phrase], [*argv[start:end], extra])
        )
        tries = (
            (study.run(call.before, step), text)
            for step, text in ((joined, phrase), (longer, f"{phrase} {extra}"))
        )
        if all(tried and tried.ok and study.gained(tried, text) > 0 for tried, text in tries):
            record = attrs.evolve(call.transition.record, step=joined)
            return RecordedCall(attrs.evolve(call.transition, record=record))
    return call
