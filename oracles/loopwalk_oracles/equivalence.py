"""A call on mutated files, or with another spelling of an id, beside the plain call."""

import zlib
from collections.abc import Iterator

import attrs

from loopwalk import PASS, Kind, Objection, RunResult, Scene, Unknown, Verdicts, oracle
from loopwalk.properties import (
    Branch,
    Experiment,
    PerturbationPoint,
    Property,
    family,
    file_mutations,
    probe,
    regex,
    search_mutations,
    witness,
)
from loopwalk_oracles import keys, limits
from loopwalk_oracles.evidence import answers_differ

_NEEDS = "[files.NAME], whose `keeps` lists what the engine sees through"
_DAMAGES_PER_COMMAND = 2


@probe("clean")
def control(experiment: Experiment) -> None:
    experiment.control()


@family("spellings", priority=25, weight=1)
def spellings(point: PerturbationPoint) -> Iterator[Branch]:
    for slot, value in point.match.args.items():
        for rewrite in point.spec.type_of(point.result.command, slot).spellings:
            call = point.with_values({slot: regex(rewrite.from_).sub(rewrite.to, value)})
            if call.argv != point.result.argv:
                step = attrs.evolve(point.step("clean", call=call), same_as=point.result.argv)
                yield point.walk(f"spelling {slot}", [step])


@family("twins", priority=40, weight=1, in_order=True)
def promised_variants(point: PerturbationPoint) -> Iterator[Branch]:
    return _variants(point, promised=True)


@family("other-twins", priority=130, in_order=True)
def other_variants(point: PerturbationPoint) -> Iterator[Branch]:
    return _variants(point, promised=False)


def _variants(point: PerturbationPoint, *, promised: bool) -> Iterator[Branch]:
    keeping = (change for change in file_mutations(point) if change.mutation.keeps and not change.is_canary)
    return search_mutations(
        point, "twin", [change for change in keeping if change.promised == promised], "clean"
    )


@family("damage", priority=120, weight=1, in_order=True)
def damage(point: PerturbationPoint) -> Iterator[Branch]:
    """Each command meets a few kinds of damage, so that a suite meets all of them at little cost."""
    changes = [change for change in file_mutations(point) if not change.mutation.keeps]
    ids = sorted({change.mutation.id for change in changes})
    start = zlib.crc32(point.result.command.encode()) % (len(ids) or 1)
    for chosen in (ids[start:] + ids[:start])[:_DAMAGES_PER_COMMAND]:
        # Apart, since damage to a private store would excuse what the other damage does.
        for private in (False, True):
            alike = [
                change for change in changes if (change.mutation.id, change.private) == (chosen, private)
            ]
            yield from search_mutations(point, "damage", alike, "clean")


@oracle(
    "equivalence",
    "The same meaning in other bytes gives the same answer and files",
    needs=_NEEDS,
    is_complete=lambda spec: spec.files,
    limited_by=limits.first_of(limits.no_kind_edited, limits.all_answers_masked),
)
def equivalence(scene: Scene) -> Verdicts:
    result, clean, mutated = scene.step.result, scene.step.probe("clean"), scene.step.mutated
    if (
        result is None
        or clean is None
        or scene.step.damaged
        or Kind.CRASH in (result.kind, clean.result.kind)
    ):
        return
    difference = scene.diff_variant(clean.result, result)
    if difference is None and not clean.unlike:
        yield Unknown(clean.unknown) if clean.unknown else PASS
        return
    where, expected, seen = (
        difference[:3]
        if difference
        else (
            f"what it writes to {clean.unlike[0]}",
            "the same result",
            clean.diff,
        )
    )
    ids, kinds = _what_was_mutated(scene)
    what = f"{ids} on {kinds}" if mutated else "Another spelling of an id"
    yield Objection(
        (ids, kinds) if mutated else ("spelling", *_respelt_types(scene, clean.result, result)),
        f"{what} changes `{result.command}` in {where}",
        expected,
        seen,
        {"where": where, "files": sorted({mutation.path for mutation in mutated}), "diff": clean.diff},
        needs=("clean",),
        smell=not all(mutation.promised for mutation in mutated),
        files=_mutated_files(scene),
        rests_on=(
            *_making_it_equivalent(scene, clean.result, result),
            *(keys.of_answer(result.command) if difference else [keys.MASKS]),
            *keys.of_changes(
                scene.spec, (change for change in result.changes if change.file_kind in clean.unlike)
            ),
        ),
        witnesses=list(answers_differ(clean.result, result, where)),
    )


@oracle(
    "silent-damage",
    "A damaged file gives an error, a warning, or the same answer",
    severity="smell",
    needs="[files.NAME]",
    is_complete=lambda spec: spec.files,
    limited_by=limits.first_of(limits.no_kind_edited, limits.all_answers_masked),
)
def silent_damage(scene: Scene) -> Verdicts:
    result, clean = scene.step.result, scene.step.probe("clean")
    if result is None or clean is None or all(mutation.keeps for mutation in scene.step.mutated):
        return
    warned = not result.ok or set(result.warnings) - set(clean.result.warnings)
    if warned or not (difference := scene.diff_variant(clean.result, result)):
        yield PASS
        return
    ids, kinds = _what_was_mutated(scene)
    title = f"Damage to {kinds} silently changes answers"
    expected = f"an error, a warning, or {difference.expected} at {difference.where}"
    seen, files = f"{difference.seen} after {ids}", _mutated_files(scene)
    # A warning would be a fix.
    silent = witness.exits(result) & ~witness.warns(result)
    witnesses = [silent & differ for differ in answers_differ(clean.result, result, difference.where)]
    yield Objection(
        (kinds,),
        title,
        expected,
        seen,
        {"mutations": ids},
        needs=("clean",),
        files=files,
        rests_on=(*keys.of_kinds(scene.spec, files), *keys.of_answer(result.command), ("errors", "warnings")),
        witnesses=witnesses,
    )


def _making_it_equivalent(scene: Scene, clean: RunResult, twin: RunResult) -> Iterator[keys.Keys]:
    yield from keys.of_kinds(scene.spec, _mutated_files(scene), "keeps", "format", "guards", "private")
    yield from (("mutations", made.id) for made in scene.step.mutated if made.id in scene.spec.mutations)
    for slot in (slot for slot, value in twin.args.items() if clean.args.get(slot) != value):
        yield from (
            ("types", scene.spec.type_name(twin.command, slot), key) for key in ("spellings", "canonical")
        )


def _mutated_files(scene: Scene) -> tuple[str, ...]:
    return tuple(sorted({mutation.path for mutation in scene.step.mutated}))


def _respelt_types(scene: Scene, clean: RunResult, twin: RunResult) -> list[str]:
    """Commands share the code that looks an id up, but a write that misses is another matter than a read."""
    slots = [slot for slot, value in twin.args.items() if clean.args.get(slot) != value]
    return [*(scene.spec.type_name(twin.command, slot) for slot in slots), twin.effect]


def _what_was_mutated(scene: Scene) -> tuple[str, str]:
    mutated = scene.step.mutated
    return " and ".join(sorted({mutation.id for mutation in mutated})), ", ".join(
        sorted({mutation.file_kind for mutation in mutated})
    )


EQUIVALENCE = Property(
    "equivalence",
    (equivalence, silent_damage),
    (control,),
    (spellings, promised_variants, other_variants, damage),
)
