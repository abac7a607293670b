"""What a write does to content that is none of its business."""

from collections.abc import Iterator

from loopwalk import (
    PASS,
    FileChange,
    Invocation,
    Objection,
    RunResult,
    Scene,
    StepRecord,
    Unknown,
    Verdicts,
    oracle,
    show,
)
from loopwalk.properties import Branch, PerturbationPoint, Property, family, file_mutations, witness
from loopwalk_oracles import keys, limits
from loopwalk_oracles.triggers import file_name
from loopwalk_oracles.wording import diff_in

_VERBS = {"dropped": "drops", "rewritten": "rewrites", "remnant": "leaves a scrap of", "moved": "moves"}
# What a kind of file says of each.
_OF_CANARIES, _OF_LINES = ("keeps", "format", "private"), ("format", "bookkeeping", "derived")


@family("canaries", priority=10, weight=2)
def canaries(point: PerturbationPoint) -> Iterator[Branch]:
    written = [change.path for change in point.result.state_changes if change.before]
    planted = [change.step for change in file_mutations(point, written) if change.is_canary]
    if planted and point.result.effect != "read":
        yield point.walk("canaries", [*planted, point.step()])
        for call in _among_the_others(point):
            yield point.walk("canaries, with a new name", [*planted, point.step(call=call)])


def _among_the_others(point: PerturbationPoint) -> Iterator[Invocation]:
    """The call with a name that sorts right after an example, so that it does not only go to the end."""
    for slot, value in list(point.match.args.items())[-1:]:
        kind = point.spec.type_of(point.result.command, slot)
        is_stored = any(
            edit[0] == "+" and value in edit for change in point.result.effects for edit in change.edits
        )
        if kind.kind == "name" and is_stored and kind.examples and kind.fits(new := f"{min(kind.examples)}x"):
            yield point.with_values({slot: new})


@oracle(
    "collateral",
    "A write keeps the content that it was not asked to change",
    harm="data-loss",
    needs="[files.NAME] for canaries, or `owns` on a command",
    is_complete=lambda spec: spec.files or any(command.owns for command in spec.commands.values()),
    limited_by=limits.no_kind_edited,
)
def collateral(scene: Scene) -> Verdicts:
    result = scene.step.result
    if result is None or scene.step.damaged or scene.step.mutated:
        return
    name = result.command
    if not scene.spec.claims_apply(name, result.args):
        return  # what it may alter depends on what the value means
    changes = [change for change in result.state_changes if change.before and change.how != "touched"]
    intact = changes and not any(change.losses for change in changes)
    if intact and (scene.spec.command_of(name).owns or "canary" in scene.gathered(_mutation_families)):
        reason = next(filter(None, (change.unread or change.unknown for change in changes)), "")
        yield Unknown(reason) if reason else PASS
    for change in changes:
        for loss in change.losses:
            if loss.canary == "canary-variable" and "canary-key" in _sorts(change):
                continue  # it is one more unknown key
            what = loss.canary.removeprefix("canary-").replace("-", " ") or "line"
            # Content that only moves or is respaced meets shared code that saves files, whatever the command.
            shared = _is_by_shared_code(loss.canary, loss.how, loss.became, loss.text) or (
                loss.canary and not loss.became and len(_sorts(change)) < 4
            )
            cause = (loss.canary if shared else name, loss.how)
            if all(lost.is_key and lost.how == "dropped" for lost in change.losses):
                cause = ("keys", "dropped")
            yield Objection(
                cause,
                f"`{name}` {_VERBS[loss.how]} a user's {what} in {file_name(change.path)}",
                f"{show(loss.text)} is kept",
                f"it became {show(loss.became)}"
                if loss.became
                else f"it is {loss.how}{_lines_gone(change, loss.text, loss.how)}",
                diff_in([change]),
                smell=not loss.promised,
                harm="minor" if loss.canary == "canary-blank-line" else None,
                rests_on=(
                    *keys.of_command(name, "owns"),
                    *keys.of_kinds(scene.spec, [change.path], *(_OF_CANARIES if loss.canary else _OF_LINES)),
                    *[keys.MASKS] * (not loss.canary),
                ),
                witnesses=[]
                if loss.how == "remnant"
                else list(_goes_missing(result, change.path, loss.text)),
            )


def _lines_gone(change: FileChange, text: str, how: str) -> str:
    """Of a block, since one blank line less is hard to see."""
    lines = text.split("\n")
    gone = [line[1:] for line in change.diff.split("\n") if line.startswith("-") and line[1:] in lines]
    named = dict.fromkeys(show(line) if line else "a blank line" for line in gone)
    return f", and loses {', '.join(list(named)[:3])}" if how == "rewritten" and lines[1:] and gone else ""


def _goes_missing(write: RunResult, path: str, lost: str) -> Iterator[witness.Witness]:
    # A line of data is recorded as `key: value`, which the file may spell another way.
    for text in (lost, lost.rpartition(": ")[2]):
        had, has = (
            witness.file_has(files, path, text) for files in (witness.before(write), witness.after(write))
        )
        yield witness.exits(write) & had & ~has
    yield witness.exits(write) & witness.mentions_less(witness.before(write), witness.after(write), text)


def _is_by_shared_code(canary: str, how: str, became: str, text: str) -> bool:
    """Even if the command also drops a whole part of the file."""
    is_shifted = how == "moved" or "\n" in text or canary == "canary-variable"
    return bool(canary) and (
        (is_shifted and how != "dropped") or (canary.endswith("matter-comment") and not became)
    )


def _sorts(change: FileChange) -> set[str]:
    return {loss.canary for loss in change.losses if loss.how == "dropped"}


def _mutation_families(record: StepRecord) -> list[str]:
    return [mutation.family for mutation in record.mutated]


COLLATERAL = Property("collateral", (collateral,), families=(canaries,))
