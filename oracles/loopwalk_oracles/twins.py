"""A call on mutated files, beside the same call on clean ones."""

from loopwalk import (
    PASS,
    Kind,
    Objection,
    RunResult,
    Scene,
    Verdicts,
    oracle,
)

_NEEDS = "[files.NAME], whose `keeps` lists what the engine sees through"


@oracle(
    "equivalence",
    "The same meaning in other bytes gives the same answer and files",
    needs=_NEEDS,
    is_complete=lambda spec: spec.files,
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
    contrast = scene.diff_variant(clean.result, result)
    if contrast is None and not clean.unlike:
        yield PASS
        return
    where, expected, seen = (
        contrast[:3]
        if contrast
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
        {"where": where, "files": sorted({one.path for one in mutated}), "diff": clean.diff},
        needs=("clean",),
        smell=not all(one.promised for one in mutated),
        files=_mutated_files(scene),
    )


@oracle(
    "silent-damage",
    "A damaged file gives an error, a warning, or the same answer",
    severity="smell",
    needs="[files.NAME]",
    is_complete=lambda spec: spec.files,
)
def silent_damage(scene: Scene) -> Verdicts:
    result, clean = scene.step.result, scene.step.probe("clean")
    if result is None or clean is None or all(one.keeps for one in scene.step.mutated):
        return
    warned = not result.ok or set(result.warnings) - set(clean.result.warnings)
    if warned or not (contrast := scene.diff_variant(clean.result, result)):
        yield PASS
        return
    ids, kinds = _what_was_mutated(scene)
    title = f"Damage to {kinds} silently changes answers"
    expected = f"an error, a warning, or {contrast[1]} at {contrast[0]}"
    seen, files = f"{contrast[2]} after {ids}", _mutated_files(scene)
    yield Objection((kinds,), title, expected, seen, {"mutations": ids}, needs=("clean",), files=files)


def _mutated_files(scene: Scene) -> tuple[str, ...]:
    return tuple(sorted({one.path for one in scene.step.mutated}))


def _respelt_types(scene: Scene, clean: RunResult, twin: RunResult) -> list[str]:
    """Commands share the code that looks an id up, but a write that misses is another matter than a read."""
    slots = [slot for slot, value in twin.args.items() if clean.args.get(slot) != value]
    return [*(scene.spec.type_name(twin.command, slot) for slot in slots), twin.effect]


def _what_was_mutated(scene: Scene) -> tuple[str, str]:
    mutated = scene.step.mutated
    return " and ".join(sorted({one.id for one in mutated})), ", ".join(
        sorted({one.file_kind for one in mutated})
    )
