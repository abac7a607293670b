"""What a write did, beside what it was asked to do and what it said."""

from loopwalk import (
    PASS,
    FileChange,
    Kind,
    Objection,
    RunResult,
    Scene,
    StepRecord,
    Verdicts,
    describe,
    oracle,
    passes,
    show,
)
from loopwalk_oracles.wording import changes_in, diff_in, outcome_of, read_as

_VERBS = {"dropped": "drops", "rewritten": "rewrites", "remnant": "leaves a scrap of"}


@oracle(
    "collateral",
    "A write leaves alone what is none of its business",
    needs="[files.NAME] for canaries, or `owns` on a command",
    is_complete=lambda spec: spec.files or any(command.owns for command in spec.commands.values()),
)
def collateral(scene: Scene) -> Verdicts:
    result = scene.step.result
    if result is None or scene.step.damaged or scene.step.mutated:
        return
    name = result.command
    changes = [change for change in result.state_changes if change.before and change.how != "touched"]
    intact = changes and not any(change.losses for change in changes)
    if intact and (scene.spec.command_of(name).owns or "canary" in scene.gathered(_mutation_families)):
        yield PASS
    for change in changes:
        for loss in change.losses:
            what = loss.canary.removeprefix("canary-").replace("-", " ") or "line"
            # Content that only moves or is respaced meets shared code that saves files, whatever the command.
            shared = loss.canary and (not loss.became or "\n" in loss.text) and len(_sorts(change)) < 4
            cause = (loss.canary if shared else name, loss.how)
            if all(one.is_key and one.how == "dropped" for one in change.losses):
                cause = ("keys", "dropped")
            yield Objection(
                cause,
                f"`{name}` {_VERBS[loss.how]} a user's {what} in {change.file_kind}",
                f"{show(loss.text)} is kept",
                f"it became {show(loss.became)}" if loss.became else f"it is {loss.how}",
                diff_in([change]),
                smell=not loss.promised,
            )


def _sorts(change: FileChange) -> set[str]:
    return {loss.canary for loss in change.losses if loss.how == "dropped"}


def _mutation_families(record: StepRecord) -> list[str]:
    return [one.family for one in record.mutated]


@oracle(
    "honest-outcome",
    "A success has its effect, and a refusal, a dry run or an absent id has none",
    needs='effect = "write" on a command',
    is_complete=lambda spec: any(
        command.effect in ("write", "dry-run") for command in spec.commands.values()
    ),
)
def honest_outcome(scene: Scene) -> Verdicts:
    result = scene.step.result
    if result is None or result.effect in ("read", "tidy") or scene.step.damaged:
        return
    yield from _no_effect_due(scene, result)
    name = result.command
    if result.claims_change and result.effect == "write" and not _repeats_itself(scene, result):
        if any(change.how != "touched" for change in result.state_changes):
            yield PASS
        else:
            title = f"`{name}` reports a change, but makes none"
            yield Objection(
                (name, "no effect"),
                title,
                "a change, or an answer that says there was none",
                outcome_of(result),
            )
    for observed in scene.step.observed("ensures"):
        [reading] = observed.readings
        if passes(observed.test, reading.seen, observed.expected):
            yield PASS
            continue
        title = f"`{name}` succeeds, but `{reading.source}` does not bear that out"
        expected = f"{describe(observed.test, observed.expected)} from {observed.name}"
        yield Objection(
            (name, observed.name),
            title,
            expected,
            read_as(reading),
            diff_in(result.effects),
            needs=(reading.probe,),
        )


def _no_effect_due(scene: Scene, result: RunResult) -> Verdicts:
    name, smell = result.command, False
    declined = result.refused or (result.kind is Kind.NEGATIVE and result.effect == "write")
    ids = scene.step.observed("id")
    absent = next((observed for observed in ids if observed.expected not in observed.readings[0].value), None)
    if result.effect == "dry-run":
        why = "as a dry run"
    elif declined and not scene.spec.command_of(name).partial:
        why, smell = "although it refuses", not result.declared and name not in scene.spec.commands
    elif absent:
        why = f"for an unknown {absent.name}"
    else:
        yield from [PASS] * len(ids)
        return
    # An empty folder made on the way to a refusal harms nobody.
    effects = [
        one for one in result.effects if not (one.how == "added" and one.after and one.after.kind == "folder")
    ]
    if not effects:
        yield PASS
        return
    yield Objection(
        (name, why),
        f"`{name}` changes files {why}",
        "no change",
        f"{changes_in(effects)}; {outcome_of(result)}",
        diff_in(effects),
        needs=(absent.readings[0].probe,) if absent else (),
        smell=smell or all(one.how == "added" and one.after and not one.after.size for one in effects),
    )


def _repeats_itself(scene: Scene, result: RunResult) -> bool:
    """Setting what is already set may be called an update: the state is as the caller asked."""
    claims = [*scene.step.observed("read-back"), *scene.step.observed("ensures")]
    command = scene.spec.command_of(result.command)
    return command.repeatable != "no" and bool(claims or command.reads_back or command.ensures)
