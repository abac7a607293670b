"""Writes that race, beside the same writes taking turns."""

from collections import Counter
from collections.abc import Iterator, Sequence

from loopwalk import (
    PASS,
    Invocation,
    Objection,
    Observation,
    Reading,
    Scene,
    StepRecord,
    Unknown,
    Verdicts,
    describe,
    oracle,
    passes,
)
from loopwalk.properties import (
    Branch,
    Called,
    Experiment,
    PerturbationPoint,
    Property,
    SlotType,
    Snapshot,
    family,
    probe,
    witness,
)
from loopwalk_oracles import keys, limits
from loopwalk_oracles.wording import diff_in, files_of

_WORDS = ("Alder", "Birch", "Cedar", "Damson", "Elder", "Fig")
_IN_FILES = ("the new text ", "the removal of ")  # how `net_changes` starts its marks


@probe("serial", races=True, deterministic=False)
def serial(experiment: Experiment) -> None:
    """Observes what the acknowledged calls leave in every order that is tried, and the race did not leave."""
    acknowledged = [call for call in experiment.calls if call.result.acknowledged]
    if not acknowledged or not experiment.wants(usually=not experiment.step.damaged):
        return
    left = _marks(experiment, acknowledged, experiment.after)
    missing: Counter[str] | None = None
    visible = True
    for number, order in enumerate(_orders([call.result.invocation for call in acknowledged])):
        end, calls = experiment.before, []
        for call in order:
            calls.append(experiment.run(end, call, f"serial/{number}"))
            end = calls[-1].end
        marks = _marks(experiment, calls, end)
        if not marks and any(call.result.effects for call in calls):
            visible = False
        lacking = marks - left
        if not (missing := lacking if missing is None else missing & lacking):
            break
    reading = Reading("missing", visible, sorted(missing or ())[:20], "serial")
    experiment.observe(Observation("race", "acknowledged writes", (reading,)))


def _orders(calls: list[Invocation]) -> Iterator[list[Invocation]]:
    """One call may rightly replace another's value. That value is then absent after one of these orders."""
    yield calls
    yield calls[::-1]
    for index in range(1, len(calls) if len(set(calls)) < len(calls) or len(calls) <= 4 else 2):
        yield calls[index:] + calls[:index]


def _marks(experiment: Experiment, calls: Sequence[Called], end: Snapshot) -> Counter[str]:
    """The traces of some writes: words that the files gained and lost, and values that read back."""
    marks = experiment.net_changes(experiment.before, end)
    for call in calls:
        claims = experiment.spec.command_of(call.result.command).reads_back if call.result.declared else ()
        for claim in claims:
            found = experiment.reader(end, call).claim(claim, call.slots, "read-back", "serial/read")
            if (
                found
                and found.readings[0].found
                and passes(found.test, found.readings[0].value, found.expected)
            ):
                marks[f"{describe(found.test, found.expected)} in {found.readings[0].source}"] += 1
    return marks


@family("races", priority=70, weight=1, deterministic=False)
def races(point: PerturbationPoint) -> Iterator[Branch]:
    calls = _racers(point) if point.result.effects and point.result.effect == "write" else []
    for attempt in range(point.race_rounds if len(calls) > 1 else 0):
        branch = point.walk("race", [point.step("serial").racing(calls)], attempt=attempt)
        if branch.steps[0].fault or point.objects(branch) or attempt == point.race_rounds - 1:
            yield branch
            return


def _racers(point: PerturbationPoint) -> list[Invocation]:
    """Calls like this one that should all take effect: with texts of their own, or else ids of their own."""
    types = {slot: point.spec.type_of(point.match.name, slot) for slot in point.match.args}
    choices: dict[str, Sequence[str]] = {
        slot: values
        for slot, declared in types.items()
        if declared.kind in ("text", "name", "choice") and not declared.ids
        if (values := _own_values(declared))
    }
    choices = choices or {
        slot: ids[:12] for slot, declared in types.items() if (ids := point.existing(declared))
    }
    calls = (
        point.with_values({slot: values[index % len(values)] for slot, values in choices.items()})
        for index in range(max(map(len, choices.values()), default=0))
    )
    return list(dict.fromkeys(calls))


def _own_values(declared: SlotType) -> Sequence[str]:
    spellings = ([spell(word) for word in _WORDS] for spell in (str, str.lower, str.upper))
    fitting = (words for words in spellings if declared.kind != "choice" and all(map(declared.fits, words)))
    return next(fitting, declared.examples)


@oracle(
    "lost-update",
    "After a race, every acknowledged write is there, and no two got one id",
    harm="data-loss",
    limited_by=limits.no_write_generated,
)
def lost_update(scene: Scene) -> Verdicts:
    for observed in scene.step.observed("race"):
        acknowledged = [call for call in scene.step.calls if call.acknowledged]
        name, missing = acknowledged[0].command, observed.readings[0].value
        # The racers' own words say more than the syntax that went missing with them.
        words = [repr(value) for result in acknowledged for value in result.args.values()]
        missing = [mark for mark in missing if any(word in mark for word in words)] or missing
        ids = Counter((result.command, result.minted) for result in acknowledged if result.minted)
        evidence = diff_in(scene.step.calls[-1].effects)
        if shared := [minted for (_, minted), count in ids.items() if count > 1]:
            expected, seen = "an id for each", f"{shared[0]} was given out more than once"
            promise = [*keys.of_command(name, "mints")]
        elif missing:
            promise = [*_showing(scene, name, observed.readings[0].value)]
            expected, seen = (
                f"the effects of all {len(acknowledged)} that succeeded",
                f"missing: {'; '.join(missing[:4])}",
            )
        else:
            blind = Unknown(f"what `{name}` writes cannot be read; declare `reads_back` on it")
            yield PASS if observed.readings[0].found else blind
            continue
        # One missing lock fails every command that rewrites the file.
        rewritten = [change for change in scene.step.calls[-1].effects if change.how == "changed"]
        shared_file = min((change.file_kind for change in rewritten), default="")
        title = f"Racing `{name}` calls all succeed, but not all take effect"
        cause, files = (shared_file or name,), files_of(shared_file, rewritten)
        yield Objection(
            cause,
            title,
            expected,
            seen,
            evidence,
            acknowledged[0],
            ("serial",),
            files=files,
            rests_on=(*promise, *keys.of_outcome(acknowledged[0])),
            witnesses=list(_witnesses(scene.step)),
        )


def _showing(scene: Scene, name: str, missing: list[str]) -> Iterator[keys.Keys]:
    """A value that no read gives back rests on the claims, unless the files lack something too."""
    if any(mark.startswith(_IN_FILES) for mark in missing):
        yield keys.MASKS
        yield from keys.of_changes(scene.spec, scene.step.calls[-1].effects)
    else:
        yield from keys.of_command(name, "reads_back")


def _witnesses(step: StepRecord) -> Iterator[witness.Witness]:
    ends = [witness.after(last.result) for last in map(step.probe, ("serial/0", "serial/1")) if last]
    raced = witness.after(step.calls[-1])
    words = [(call, word.strip()) for call in step.calls for word in set(call.invocation.inputs)]
    uses = Counter(word for _, word in words)
    own = [
        (call, word)
        for call, word in words
        if call.acknowledged and uses[word] < len(step.calls) and len(word) > 2 and "\n" not in word
    ]
    yield witness.some(
        witness.exits(call) & witness.every(witness.mentions_less(end, raced, word) for end in ends)
        for call, word in sorted(own, key=lambda said: said[1])
    )
    for change in step.calls[-1].effects[:4] if len(ends) == 2 else ():
        in_any_order = ~witness.file_differs(ends[0], ends[1], change.path)
        yield witness.every(
            [*map(witness.exits, step.calls), in_any_order, witness.file_differs(ends[0], raced, change.path)]
        )


LOST_UPDATE = Property("lost-update", (lost_update,), (serial,), (races,))
