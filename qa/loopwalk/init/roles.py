"""The role of each word of each call. A word that no experiment explains is part of the command."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import attrs

from loopwalk.init.arguments import Arguments, Place
from loopwalk.init.numbered import choice_value, numbered_value, repeated_choice
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.references import random_id, reference
from loopwalk.init.study import Study
from loopwalk.init.values import Value, own_value

Offered = Mapping[RecordedCall, Mapping[int, Sequence[str]]]  # the choices that a tool lists, by word
_DRY_RUN = frozenset(["--dry-run", "--dryrun", "--what-if"])


def dry_runs_among(calls: Sequence[RecordedCall], documented: Collection[RecordedCall]) -> list[RecordedCall]:
    return [call for call in calls if call in documented or _DRY_RUN & set(call.argv)]


def find_values(
    study: Study, offered: Offered, dry_runs: Sequence[RecordedCall]
) -> dict[RecordedCall, list[Value]]:
    calls = [call for call in study.calls if call.ok and not study.only_prepares(call)]
    # A dry run stores nothing, so its values are those of the same call without the option.
    real = {call: pair for call in dry_runs if call in calls and (pair := _for_real(study, call))}
    stand_ins = [twin for twin, _ in real.values() if twin not in study.history]
    study.history |= {twin: study.history[call] for call, (twin, _) in real.items() if twin in stand_ins}
    found = _values_of(
        study, list(dict.fromkeys([*(call for call in calls if call not in real), *stand_ins])), offered
    )
    for call, (twin, flag) in real.items():
        found[call] = [
            attrs.evolve(
                value,
                call=call,
                place=value.place._replace(word=value.place.word + (value.place.word >= flag)),
                origin=value.origin or value,
                refusal=None,
                witness=None,
            )
            for value in found[twin]
        ]
    for twin in set(stand_ins):
        del study.history[twin]
    return {call: found[call] for call in study.calls}


def _for_real(study: Study, call: RecordedCall) -> tuple[RecordedCall, int] | None:
    """The call that writes, and where the option was."""
    for at in (at for at, word in enumerate(call.argv) if word.startswith("-")):
        twin = study.run(call.before, attrs.evolve(call.step, run=(*call.argv[:at], *call.argv[at + 1 :])))
        if twin and study.writes(twin):
            return twin, at
    return None


def _values_of(
    study: Study, calls: Sequence[RecordedCall], offered: Offered
) -> dict[RecordedCall, list[Value]]:
    """Each round needs what the one before found in other calls."""
    found: dict[RecordedCall, list[Value]] = defaultdict(list)
    left = [(call, place) for call in calls for place in Arguments.of(call.step).places]

    def own(call: RecordedCall, place: Place) -> Value | None:
        return random_id(study, call, place) or own_value(study, call, place)

    def dependent(call: RecordedCall, place: Place) -> Value | None:
        value = numbered_value(study, call, place, found) or reference(study, call, place, found)
        if value or Arguments.of(call.step).may_be_subcommand(place):
            return value
        return choice_value(study, call, place, offered.get(call, {}).get(place.word, ()))

    def repeated(call: RecordedCall, place: Place) -> Value | None:
        choices = [value for values in found.values() for value in values if value.role == "choice"]
        return repeated_choice(study, call, place, choices)

    for experiment in (own, dependent, repeated):
        values = study.lab.each(lambda pair: experiment(*pair), left)  # noqa: B023
        left = [pair for pair, value in zip(left, values, strict=True) if value is None]
        for value in filter(None, values):
            found[value.call].append(value)
    return found
