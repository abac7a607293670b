"""A write and then its declared inverse, such as add and remove, restore what reads show."""

import re

import attrs

from loopwalk import (
    PASS,
    Kind,
    Objection,
    RunResult,
    Scene,
    StepRecord,
    Unknown,
    Verdicts,
    as_text,
    leaves,
    oracle,
)
from loopwalk.properties import (
    Called,
    Errors,
    Experiment,
    Property,
    Scoped,
    Snapshot,
    Table,
    TargetSpec,
    described,
    fill,
    probe,
    slots_in,
    slots_of,
    witness,
)
from loopwalk_oracles import keys, limits


@attrs.frozen
class Inverse(Scoped):
    do: str = described("A command that writes.", "", syntax="command")
    undo: str = described("The command that takes that write back.", "", syntax="command")
    with_: dict[str, str] = described("Values for the slots of `undo`. By default, those of `do`.", dict)
    reads: tuple[str, ...] = described("Commands that must then answer as before.", (), syntax="command")


def _errors(inverse: Inverse, spec: TargetSpec) -> Errors:
    if not inverse.reads:
        yield (), "list the commands that show the write, in `reads`"
    if not {inverse.do, inverse.undo, *inverse.reads} <= spec.commands.keys():
        return
    known = {*slots_of(spec, inverse.do), *(["minted"] if spec.commands[inverse.do].mints else [])}
    for slot in sorted({slot for text in inverse.with_.values() for slot in slots_in(text)} - known):
        lacks = "`mints`" if slot == "minted" else f"slot {{{slot}}}"
        yield ("with",), f"`{inverse.do}` has no {lacks}; declare it there, or give another value"
    for command in (inverse.undo, *inverse.reads):
        for slot in sorted({*slots_of(spec, command)} - known - inverse.with_.keys()):
            yield (), f'`{command}` needs a value for {{{slot}}}; give one, as in with = {{ {slot} = "..." }}'
    for command in inverse.reads:
        if spec.commands[command].effect not in ("read", "tidy"):
            yield ("reads",), f'`{command}` is not a read; declare effect = "read" on it, or leave it out'


INVERSES = Table("inverses", Inverse, "Pairs of writes of which the second undoes the first.", _errors)


@probe("inverse", asked_on=("relations", "edge-value"))
def undo_the_write(experiment: Experiment) -> None:
    result = experiment.result
    if not experiment.spec.claims_apply(result.command, result.args):
        return
    for name, inverse in INVERSES.of(experiment.spec).items():
        applies = result.command == inverse.do and result.declared and result.acknowledged and result.effects
        if applies and experiment.wants(f"inverse/{name}", usually=True):
            _do_and_undo(experiment, inverse, f"inverse/{name}")


def _do_and_undo(experiment: Experiment, inverse: Inverse, label: str) -> None:
    own, before = experiment.call.slots, experiment.before
    if not {slot for text in inverse.with_.values() for slot in slots_in(text)} <= own.keys():
        return
    slots = own | {slot: fill(text, own) for slot, text in inverse.with_.items()}
    if (undo := experiment.invocation(inverse.undo, slots, experiment.after)) is None:
        return
    reads = [call for read in inverse.reads if (call := experiment.invocation(read, slots, before))]

    def read(snapshot: Snapshot, stage: str) -> list[Called]:
        return [experiment.run(snapshot, call, f"{label}/{stage}") for call in reads]

    undone = experiment.run(experiment.after, undo, f"{label}/undo")
    if not undone.result.ok:
        return
    if all(map(experiment.same_answer, read(before, "before"), read(undone.end, "after"))):
        return
    # Two controls: a read may vary by itself, and the write may have replaced something that was there.
    for call in reads:
        experiment.rerun(before, call, f"{label}/again")
    if not experiment.result.minted:
        alone = experiment.run(before, undo, f"{label}/undo-alone")
        if alone.result.effects:
            read(alone.end, "after-undo-alone")
            read(experiment.after, "written")


@oracle(
    "inverse",
    "A write and then its inverse restore what reads show",
    needs="[inverses.NAME]",
    is_on=INVERSES.of,
    limited_by=limits.guessed_table("inverses"),
)
def inverse(scene: Scene) -> Verdicts:
    for name, declared in INVERSES.of(scene.spec).items():
        if scene.step.probe(f"inverse/{name}/undo"):
            yield from _judge(scene, name, declared)


def _results(step: StepRecord, label: str) -> list[RunResult]:
    return [made.result for made in step.probes if made.label == label]


def _name_it(reads: list[RunResult], undone: RunResult) -> bool:
    """Whether the answers have every word of the values that the inverse was given."""

    def words(value: object) -> set[str]:
        names = [key for path, _ in leaves(value) for key in path if isinstance(key, str)]
        parts = [*names, *(leaf for _, leaf in leaves(value))]
        return {word for part in parts for word in re.findall(r"\w+", as_text(part).casefold())}

    wanted = words(list(undone.args.values()))
    return bool(wanted) and any(wanted <= words(read.value) for read in reads)


def _judge(scene: Scene, name: str, declared: Inverse) -> Verdicts:
    step, label = scene.step, f"inverse/{name}"
    stages = ("undo", "before", "after", "again", "after-undo-alone", "written")
    [undone], before, after, again, alone, written = (_results(step, f"{label}/{stage}") for stage in stages)

    def objection(harm: str, title: str, expected: str, seen: str, shown: witness.Witness) -> Objection:
        return Objection(
            (declared.do, declared.undo, harm),
            title,
            expected,
            seen,
            {"undo": list(undone.argv)},
            needs=(label,),
            rests_on=(
                ("inverses", name),
                *keys.of_command(declared.do, *["mints"] * bool(step.calls[0].minted)),
                *(key for read in declared.reads if not undone.refused for key in keys.of_answer(read)),
                *keys.of_outcome(undone),
                *keys.of_values(scene.spec, step.calls[0]),
            ),
            witnesses=[witness.exits(step.calls[0]) & witness.exits(undone) & shown],
        )

    if undone.refused:
        title = f"`{declared.undo}` refuses to undo `{declared.do}`"
        yield objection("refused", title, "success", undone.outcome, witness.exits(undone))
    if alone and not any(map(scene.diff, alone, after)) and not any(new.broke_down for new in after):
        if _name_it(before, undone):
            return  # the entry existed before the write, so the inverse rightly took it away
        if not _name_it(written, undone):
            yield Unknown(f"no read tells whether `{declared.do}` replaced an entry; list one that names it")
            return
    for index, (old, new) in enumerate(zip(before, after, strict=True)):
        # A store that the write created may rightly stay, so a read that had no answer promises nothing.
        if not old.answered:
            continue
        if new.kind is Kind.TIMEOUT:
            yield Unknown(f"`{new.command}` did not end in time")
        elif not (difference := scene.diff(old, new)):
            yield PASS
        elif not again or scene.diff(old, again[index]):
            yield Unknown(f"`{old.command}` varies by itself; mask what may vary")
        else:
            title = f"`{declared.do}` and then `{declared.undo}` change `{old.command}` in {difference.where}"
            expected = f"{difference.expected}, as before `{declared.do}`"
            yield objection("not restored", title, expected, difference.seen, ~witness.same_answer(old, new))


INVERSE = Property("inverse", (inverse,), (undo_the_write,), declares=INVERSES)
