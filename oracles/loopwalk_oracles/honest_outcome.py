"""What a write did, beside what it said."""

import re

import attrs

from loopwalk import (
    PASS,
    FileChange,
    Kind,
    Objection,
    Observation,
    Reading,
    RunResult,
    Scene,
    Verdicts,
    as_text,
    describe,
    oracle,
    passes,
)
from loopwalk.properties import Experiment, Property, family, probe, refine, single_values, witness
from loopwalk_oracles import keys, limits
from loopwalk_oracles.evidence import files_change, lacks_a_terminal, readings_stay, undecided
from loopwalk_oracles.triggers import odd_input, reader_of
from loopwalk_oracles.wording import changes_in, diff_in, read_as

_NEW = ("added", "advanced", "created", "deleted", "inserted", "moved", "removed", "renamed")
# Setting what is already set may be called this, so it is false only for a value that no file has.
_MAYBE_OLD = ("changed", "modified", "patched", "recorded", "resolved", "saved", "updated", "written")


@probe("ensures", asked_on=("relations", "edge-value"))
def ensures(experiment: Experiment) -> None:
    experiment.observe_claims(experiment.match.command.ensures)


@probe("ids", asked_on=("relations", "edge-value", "generated-call"), only_on_change=True)
def known_ids(experiment: Experiment) -> None:
    """Observes the ids that existed before a write. Only one that did something can be blamed for its id."""
    result = experiment.result
    if not experiment.spec.claims_apply(result.command, result.args):
        return
    for slot, value in result.args.items() if result.effect == "write" and result.effects else ():
        declared, label = experiment.spec.type_of(result.command, slot), f"ids/{slot}"
        if declared.ids and experiment.wants(label, usually=value == declared.absent):
            known = experiment.reader(experiment.before).read(declared.ids, experiment.call.slots, label)
            if known and isinstance(known.value, list):
                listed = attrs.evolve(
                    known, value=list(map(as_text, refine(declared.canonical, known.value)))
                )
                given = as_text(refine(declared.canonical, value))
                experiment.observe(Observation("id", slot, (listed,), expected=given))


@probe("flag", asked_on=("edge-value",), only_on_change=True)
def flag_of_change(experiment: Experiment) -> None:
    """Observes a field such as `updated` that is true although no file changed. It makes no call."""
    result, command = experiment.result, experiment.match.command
    is_write = result.acknowledged and not any("dry" in word for word in result.argv)
    if not is_write or command.changed or not isinstance(result.value, dict) or experiment.step.damaged:
        return
    for key in (key for key, value in result.value.items() if value is True and key in _NEW + _MAYBE_OLD):
        is_true = any(change.how != "touched" for change in result.changes)
        if not is_true and key in _MAYBE_OLD:
            files = [(experiment.after.content(path) or b"").lower() for path in experiment.after.paths]
            words = re.findall(r"[^\W_]+", " ".join(experiment.values_in(result.invocation).values()))
            is_true = all(any(word.lower().encode() in file for file in files) for word in words)
        experiment.observe(
            Observation("flag", key, (Reading("the files", True, is_true, "flag"),), expected=True)
        )


values = family("values", priority=22)(single_values)


@oracle(
    "honest-outcome",
    "A success has its effect, and a refusal, a dry run or an absent id has none",
    needs='effect = "write" on a command',
    is_complete=lambda spec: any(
        command.effect in ("write", "dry-run") for command in spec.commands.values()
    ),
    limited_by=limits.all_writes_partial,
)
def honest_outcome(scene: Scene) -> Verdicts:
    result = scene.step.result
    if result is None or result.effect in ("read", "tidy") or scene.step.damaged:
        return
    yield from _no_effect_due(scene, result)
    name = result.command
    claims_change = result.claims_change and scene.spec.claims_apply(name, result.args)
    flags = scene.step.observed("flag") if scene.spec.claims_apply(name, result.args) else []
    is_declared = claims_change and result.effect == "write" and not _repeats_itself(scene, result)
    if is_declared or flags:
        has_effect = any(change.how != "touched" for change in result.state_changes)
        if has_effect if is_declared else all(flag.readings[0].value for flag in flags):
            yield PASS
        else:
            title = f"`{name}` reports a change, but makes none"
            yield Objection(
                (name, "no effect"),
                title,
                "a change, or an answer that says there was none",
                result.outcome,
                trigger=odd_input(scene),
                needs=("flag",) * bool(flags),
                rests_on=(
                    *keys.of_command(name, "changed", "effect"),
                    # The change may be in a file that is not watched.
                    ("state", "ignore"),
                    ("state", "roots"),
                    *keys.of_outcome(result),
                    *keys.of_values(scene.spec, result),
                ),
                witnesses=[
                    witness.answers_as_now(result)
                    & ~witness.file_differs(witness.before(result), witness.after(result), ".")
                ],
            )
    for observed in scene.step.observed("ensures"):
        [reading] = observed.readings
        if passes(observed.test, reading.seen, observed.expected):
            yield PASS
            continue
        reader = reader_of(reading)
        title = f"`{name}` reports success, but its effect does not show in {reader}"
        if not (reading.file or reading.argv) or reading.argv == result.argv:
            title = f"`{name}` succeeds with an answer that cannot be right"
        expected = f"{describe(observed.test, observed.expected, reading.seen)} from {observed.name}"
        yield Objection(
            (name, observed.name),
            title,
            expected,
            read_as(observed),
            diff_in(result.effects),
            trigger=odd_input(scene),
            needs=(reading.probe,),
            rests_on=keys.of_claim(scene.spec, result, "ensures", observed),
            witnesses=readings_stay(result, [reading]),
        )


def _no_effect_due(scene: Scene, result: RunResult) -> Verdicts:
    name, smell = result.command, False
    declined = result.refused or (result.kind is Kind.NEGATIVE and result.effect == "write")
    ids = scene.step.observed("id")
    absent = next((observed for observed in ids if observed.expected not in observed.readings[0].value), None)
    if result.effect == "dry-run":
        why, promise = "as a dry run", [*keys.of_command(name, "effect")]
    elif declined and not scene.spec.command_of(name).partial:
        why = "although it refuses"
        smell = lacks_a_terminal(result) or not (result.declared or name in scene.spec.commands)
        promise = [*keys.of_outcome(result)]
    elif absent:
        why, kind = f"for an unknown {absent.name}", scene.spec.type_name(name, absent.name)
        promise = [("types", kind, key) for key in ("ids", "canonical")]
        promise += [*keys.of_command(name, "effect", "slots"), *keys.of_values(scene.spec, result)]
    else:
        yield from [PASS] * len(ids)
        return
    # An empty folder made on the way to a refusal harms nobody.
    effects = [
        change
        for change in result.effects
        if not (change.how == "added" and change.after and change.after.kind == "folder")
    ]
    if not effects or undecided(effects):
        yield undecided(effects) or PASS
        return
    yield Objection(
        (name, why),
        f"`{name}` changes files {why.replace('as a', 'in a')}",
        "no change",
        f"{changes_in(effects)}; {result.outcome}",
        diff_in(effects),
        needs=(absent.readings[0].probe,) if absent else (),
        rests_on=(*promise, keys.MASKS, *keys.of_changes(scene.spec, effects)),
        smell=smell
        or all(_is_set_up(one, result, declined=declined) or _is_upkeep(scene, one) for one in effects),
        witnesses=[witness.exits(result) & changed for changed in files_change(result, effects)],
    )


def _is_set_up(change: FileChange, result: RunResult, *, declined: bool) -> bool:
    """A new file that is empty is no half-done write. Nor is a hidden one with none of a refusal's values."""
    if change.how != "added" or change.after is None:
        return False
    is_hidden = change.path.rpartition("/")[2].startswith(".")
    holds_a_value = any(value in change.path + change.diff for value in result.args.values() if value)
    return not change.after.size or (declined and is_hidden and not holds_a_value)


def _is_upkeep(scene: Scene, change: FileChange) -> bool:
    """Where even reads rewrite files, a change to one whose bytes vary may be no more than that."""
    kind = scene.spec.files.get(change.file_kind)
    tidies = any(command.effect == "tidy" for command in scene.spec.commands.values())
    return bool(tidies and kind and kind.volatile and change.after)


def _repeats_itself(scene: Scene, result: RunResult) -> bool:
    """Setting what is already set may be called an update: the state is as the caller asked."""
    claims = [*scene.step.observed("read-back"), *scene.step.observed("ensures")]
    command = scene.spec.command_of(result.command)
    return command.repeatable != "no" and bool(claims or command.reads_back or command.ensures)


HONEST_OUTCOME = Property(
    "honest-outcome", (honest_outcome,), (ensures, known_ids, flag_of_change), (values,)
)
