"""Judging a race: its result must be that of some order of its calls, or a loud refusal."""

from collections import Counter
from collections.abc import Iterator

import attrs

from loopwalk import PASS, Objection, Observation, Scene, StepRecord, Unknown, Verdict, Verdicts, oracle, show
from loopwalk.properties import Property, witness
from loopwalk_oracles import keys, limits
from loopwalk_oracles.durability.races import LOCKED, races
from loopwalk_oracles.durability.serial import IDS, IN_FILES, NO_ORDER, READ, serial
from loopwalk_oracles.wording import diff_in, files_of

_NO_LOCK = "the tool takes no lock, so it may promise nothing about calls at the same moment"


@oracle(
    "lost-update",
    "After a race, every acknowledged write is there, and no two got one id",
    harm="data-loss",
    limited_by=limits.no_write_generated,
)
def lost_update(scene: Scene) -> Verdicts:
    for observed in scene.step.observed("race"):
        verdict = _of_a_read(scene, observed) if observed.name == READ else _of_writes(scene, observed)
        facts = observed.expected or {}
        if isinstance(verdict, Objection):
            yield _with_its_pauses(verdict, observed) if facts else verdict
        elif facts.get("unreached") and scene.step.step.probes is None:  # a repro tries other pauses
            yield Unknown(f"no call came to the write point `{facts['unreached'][0]}`. Check `pauses`")
        else:
            yield verdict


def _with_its_pauses(objection: Objection, observed: Observation) -> Objection:
    facts = observed.expected
    return attrs.evolve(
        objection,
        seen=f"with {' and '.join(facts['pauses'])}: {objection.seen}",
        evidence={"system calls": facts["calls"], **objection.evidence},
        needs=("serial", *(reading.probe for reading in observed.readings if reading.probe == LOCKED)),
        unpromised="" if facts["locks"] else _NO_LOCK,
    )


def _of_a_read(scene: Scene, observed: Observation) -> Verdict:
    reading, is_loss = observed.readings[0], observed.expected["is_loss"]
    if not reading.value:
        return PASS
    write = next(call for call in scene.step.calls if call.argv != reading.argv)
    words = ", ".join(map(show, reading.value[:4]))
    return Objection(
        ("half-saved state",),
        f"`{reading.source}` shows a half-saved state while `{write.command}` runs",
        "the old answer or the new, or a refusal",
        f"it lacks {words}" if is_loss else f"it is neither, by {words}",
        call=write,
        smell=not is_loss,
        rests_on=(keys.MASKS,),
        witnesses=None,
        harm="wrong-answer",
    )


def _of_writes(scene: Scene, observed: Observation) -> Verdict:
    reading, calls = observed.readings[0], scene.step.calls
    acknowledged = [call for call in calls if call.acknowledged] or list(calls)
    name = acknowledged[0].command
    ids = Counter((result.command, result.minted) for result in acknowledged if result.minted)
    shared = reading.value if reading.source == IDS else [id for (_, id), count in ids.items() if count > 1]
    if shared:
        expected, seen = "an id for each", f"{shared[0]} was given out more than once"
        promise = [*keys.of_command(name, "mints")]
    elif reading.value:
        # The racers' own words say more than the syntax that went missing with them.
        words = [repr(value) for result in acknowledged for value in result.args.values()]
        missing = [mark for mark in reading.value if any(word in mark for word in words)] or reading.value
        expected = f"the effects of all {len(acknowledged)} that succeeded"
        seen, promise = f"missing: {'; '.join(missing[:4])}", [*_showing(scene, name, reading.value)]
    else:
        return (
            PASS
            if reading.found
            else Unknown(f"what `{name}` writes cannot be read; declare `reads_back` on it")
        )
    # One missing lock fails every command that rewrites the file.
    rewritten = [change for change in calls[-1].effects if change.how == "changed"]
    shared_file = min((change.file_kind for change in rewritten), default="")
    names = " and ".join(f"`{command}`" for command in dict.fromkeys(call.command for call in calls))
    is_loss = reading.source != NO_ORDER
    harm = "not all take effect" if is_loss else "no order of them gives that result"
    harm = "two of them get the same id" if shared else harm
    return Objection(
        (shared_file or name,),
        f"Racing {names if observed.expected else f'`{name}`'} calls all succeed, but {harm}",
        expected,
        seen,
        diff_in(calls[-1].effects),
        acknowledged[0],
        ("serial",),
        smell=not is_loss,
        harm=None if is_loss else "wrong-answer",
        files=files_of(shared_file, rewritten),
        rests_on=(*promise, *keys.of_outcome(acknowledged[0])),
        witnesses=list(_witnesses(scene.step)),
    )


def _showing(scene: Scene, name: str, missing: list[str]) -> Iterator[keys.Keys]:
    """A value that no read gives back rests on the claims, unless the files lack something too."""
    if any(mark.startswith(IN_FILES) for mark in missing):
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
