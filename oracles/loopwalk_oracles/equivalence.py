"""A call on mutated files, or with another spelling of an id, beside the plain call."""

import zlib
from collections.abc import Iterator

import attrs

from loopwalk import PASS, Kind, Objection, Observation, Reading, RunResult, Scene, Unknown, Verdicts, oracle
from loopwalk.properties import (
    Branch,
    Experiment,
    Harm,
    PerturbationPoint,
    Property,
    family,
    file_mutations,
    probe,
    regex,
    search_mutations,
    sort_of,
    witness,
)
from loopwalk_oracles import keys, limits
from loopwalk_oracles.evidence import answers_differ
from loopwalk_oracles.items import Item, bind, commands, traced_step
from loopwalk_oracles.laws import label_for
from loopwalk_oracles.triggers import file_of, of_mutations

_NEEDS = "[files.NAME], whose `keeps` lists the mutations that must change nothing"
_SEEN_THROUGH = "seen-through"
_MOST_READS = 16
# By the rules of the format itself, these change no meaning.
_OF_THE_FORMAT = (
    *("crlf", "bom", "no-final-newline", "trailing-space"),
    *("lookalike-fence", "lookalike-comment", "checkbox-case", "quoting"),
)
_OF_ENDS = ("no-final-newline", "crlf", "bom")
_DAMAGES_PER_COMMAND = 2


@probe("clean")
def control(experiment: Experiment) -> None:
    experiment.control()


@probe(_SEEN_THROUGH, usual=False, only_on_change=True)
def another_read(experiment: Experiment) -> None:
    """Observes a read that needs the mutated file, and answers as it does without the mutation."""
    paths, own = [made.path for made in experiment.step.mutated], experiment.result.command
    if not paths or any(made.id not in _OF_THE_FORMAT for made in experiment.step.mutated):
        return
    bare, item = (
        experiment.without(experiment.clean, paths),
        Item.of(experiment)._replace(end=experiment.before),
    )
    reads = [name for name in commands(experiment.spec, "read") if name != own]
    bound = {
        name: bind(experiment, _SEEN_THROUGH, item, name)
        for name in reads
        if experiment.wants(label_for(_SEEN_THROUGH, name), usually=False)
    }
    calls = [(name, call) for name, call in bound.items() if call]
    calls.sort(key=lambda pair: (pair[0][:4] != own[:4], not pair[1].named))
    for name, (call, *_) in calls[:_MOST_READS]:
        label = label_for(_SEEN_THROUGH, name)
        usual = experiment.run(experiment.clean, call, label)
        needs_it = usual.result.ok and not experiment.same_answer(usual, experiment.run(bare, call, label))
        if needs_it and experiment.same_answer(usual, experiment.run(experiment.before, call, label)):
            experiment.observe(Observation(_SEEN_THROUGH, name, (Reading(name, True, True, label),)))
            return


@family("spellings", priority=25, weight=1)
def spellings(point: PerturbationPoint) -> Iterator[Branch]:
    for slot, value in point.match.args.items():
        for rewrite in point.spec.type_of(point.result.command, slot).spellings:
            call = point.with_values({slot: regex(rewrite.from_).sub(rewrite.to, value)})
            if call.argv != point.result.argv:
                step = attrs.evolve(point.step("clean", call=call), same_as=point.result.argv)
                yield point.walk(f"spelling {slot}", [step])


@family("twins", priority=26, weight=1, in_order=True)
def promised_variants(point: PerturbationPoint) -> Iterator[Branch]:
    return _variants(point, promised=True)


@family("other-twins", priority=130, in_order=True)
def other_variants(point: PerturbationPoint) -> Iterator[Branch]:
    return _variants(point, promised=False)


def _variants(point: PerturbationPoint, *, promised: bool) -> Iterator[Branch]:
    keeping = (change for change in file_mutations(point) if change.mutation.keeps and not change.is_canary)
    # With no kind declared, the tool's other reads tell what it promises.
    is_open = not point.spec.files
    chosen = [
        change
        for change in keeping
        if promised == (change.promised or (is_open and change.mutation.id in _OF_THE_FORMAT))
    ]
    for branch in search_mutations(point, "twin", chosen, ("clean",)):
        edits = [record.step for record in branch.steps[:-1]]
        is_graded = is_open and promised and edits and point.objects(branch)
        yield point.walk("twin", [*edits, point.step("clean", _SEEN_THROUGH)]) if is_graded else branch
    # A write that replaced an entry takes another path when it adds one.
    written = {change.path for change in point.result.effects if any(edit[0] == "-" for edit in change.edits)}
    endings = [change for change in chosen if change.path in written and change.mutation.id in _OF_ENDS]
    if endings and (step := traced_step(point)):
        yield from search_mutations(point, "twin", endings, ("clean",), *step.invocations)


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
            yield from search_mutations(point, "damage", alike, ("clean",))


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
    trigger = of_mutations(scene.step) or "when an id is spelt in another way"
    written = "" if difference else file_of(clean.unlike[0], (*result.changes, *clean.result.changes))
    yield Objection(
        (ids, kinds) if mutated else ("spelling", *_respelt_types(scene, clean.result, result)),
        f"`{result.command}` {_how_it_differs(clean.result, result, where, written)}",
        expected,
        seen,
        {"where": where, "files": sorted({mutation.path for mutation in mutated}), "diff": clean.diff},
        needs=("clean", *(seen.readings[0].probe for seen in scene.step.observed(_SEEN_THROUGH))),
        key=(ids, *map(sort_of, _mutated_files(scene))) if scene.step.observed(_SEEN_THROUGH) else (),
        smell=not _is_promised(scene),
        trigger=trigger.replace(f"when {written} ", "when that file ") if written else trigger,
        harm=_harm(scene, in_files=not difference),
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
    harm="minor",
    needs="[files.NAME]",
    matters="A user whose file is damaged gets a plausible answer, and nothing says that it may be wrong.",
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
    title = f"`{result.command}` gives another answer with no warning"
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
        trigger=of_mutations(scene.step),
        needs=("clean",),
        files=files,
        rests_on=(*keys.of_kinds(scene.spec, files), *keys.of_answer(result.command), ("errors", "warnings")),
        witnesses=witnesses,
    )


def _how_it_differs(plain: RunResult, variant: RunResult, where: str, written: str) -> str:
    if written:
        return f"writes {written} differently"
    if plain.answered != variant.answered:
        return "fails" if plain.answered else "no longer refuses"
    return f"gives another `{where.removeprefix('$.')}`" if where.startswith("$.") else "gives another answer"


def _harm(scene: Scene, *, in_files: bool) -> Harm:
    if _is_promised(scene):
        return "data-loss" if in_files else "wrong-answer"
    # A tool may well take notice of a new file, key or section.
    return "minor" if any(made.family == "addition" for made in scene.step.mutated) else "wrong-answer"


def _is_promised(scene: Scene) -> bool:
    return all(mutation.promised for mutation in scene.step.mutated) or bool(
        scene.step.observed(_SEEN_THROUGH)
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
    (control, another_read),
    (spellings, promised_variants, other_variants, damage),
)
