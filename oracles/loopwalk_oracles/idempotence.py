"""A read, or a write that is declared repeatable, made a second time."""

import re
from collections.abc import Iterator
from itertools import islice

from loopwalk import (
    PASS,
    FileChange,
    Invocation,
    Objection,
    RunResult,
    Scene,
    StepRecord,
    Verdict,
    Verdicts,
    oracle,
)
from loopwalk.properties import (
    Branch,
    Experiment,
    PerturbationPoint,
    Property,
    family,
    probe,
    witness,
)
from loopwalk_oracles import keys, limits
from loopwalk_oracles.evidence import files_change, undecided
from loopwalk_oracles.wording import changes_in, diff_in

_EDGE_CASES = {"line break": re.compile("\n"), "pattern": re.compile("[$]"), "padding": re.compile("^ | $")}


@probe("repeat", asked_on=("edge-value",), only_on_change=True)
def repeat(experiment: Experiment) -> None:
    result, step = experiment.result, experiment.step
    declared = result.declared and experiment.spec.command_of(result.command).repeatable != "no"
    declared = declared and experiment.spec.claims_apply(result.command, result.args)
    repeatable = declared and result.ok and result.effect == "write" and not step.damaged
    if repeatable or (result.effect == "read" and step.changed_state):
        experiment.run(experiment.after, result.invocation)


@family("old-writes", priority=20, weight=1, at_last_call=True)
def old_writes(point: PerturbationPoint) -> Iterator[Branch]:
    """After this step, each earlier call of the same command again, where that should do nothing."""
    if point.match.command.repeatable == "always":
        results = (record.result for record in point.history[:-1] if record.result)
        calls = (
            result.invocation for result in results if result.ok and result.command == point.result.command
        )
        for call in dict.fromkeys(calls):
            if call != point.result.invocation:
                yield point.walk("old write", [point.step(), point.step(call=call)])


@oracle(
    "read-only-idempotence",
    "A read changes no file, folder or link, and a second one answers the same",
    needs='effect = "read" on a command',
    is_on=lambda spec: any(
        declared.effect == "read" for table in (spec.commands, spec.flags) for declared in table.values()
    ),
    limited_by=limits.guessed_commands("effect", lambda effect: effect == "read"),
)
def read_only_idempotence(scene: Scene) -> Verdicts:
    for result, needs in scene.calls():
        if result.effect != "read" or scene.step.step.parallel or needs == ("repeat",):
            continue
        name, changes = result.command, result.state_changes
        second = None if needs else scene.step.probe("repeat")
        if changes:
            title = f"`{name}` is a read, but changes files"
            seen, evidence = changes_in(changes), diff_in(changes)
            # Mending a damaged file on the way is questionable, not wrong.
            yield Objection(
                (name,),
                title,
                "no change",
                seen,
                evidence,
                result,
                needs,
                smell=scene.step.damaged,
                key=("an empty store",) * all(map(_is_new_and_empty, changes)),  # shared code opens it
                harm="minor" if all(change.how in ("added", "touched") for change in changes) else None,
                rests_on=(*keys.of_command(name, "effect"), *keys.of_changes(scene.spec, changes)),
                witnesses=files_change(result, changes),
            )
        elif second and (difference := scene.diff(result, second.result)):
            title = f"`{name}` is a read, but changes its own next answer in {difference.where}"
            rests_on = (*keys.of_command(name, "effect"), *keys.of_answer(name))
            yield Objection(
                (name,), title, difference.expected, difference.seen, needs=("repeat",), rests_on=rests_on
            )
        else:
            yield PASS


def _is_new_and_empty(change: FileChange) -> bool:
    made = change.after
    return change.how == "added" and made is not None and made.kind == "file" and not made.size


@oracle(
    "write-idempotence",
    "A write that is declared repeatable does nothing more the second time",
    needs='repeatable = "at-once" on a command',
    is_on=lambda spec: any(command.repeatable != "no" for command in spec.commands.values()),
    limited_by=limits.guessed_commands("repeatable", lambda when: when != "no"),
)
def write_idempotence(scene: Scene) -> Verdicts:
    result = scene.step.result
    if result is None or not result.ok or result.effect != "write" or scene.step.damaged:
        return
    name = result.command
    if not scene.spec.claims_apply(name, result.args):
        return
    if second := scene.step.probe("repeat"):
        yield _nothing_more(scene, second.result, "at once", needs=("repeat",))
    if scene.spec.command_of(name).repeatable != "no" and (since := _same_write(scene, result)):
        at_once = not any(record.changed_state for _, record in islice(scene.earlier(), since - 1))
        if at_once or scene.spec.command_of(name).repeatable == "always":
            yield _nothing_more(scene, result, "at once" if at_once else "later", since=since)


def _nothing_more(
    scene: Scene, second: RunResult, when: str, needs: tuple[str, ...] = (), since: int = 0
) -> Verdict:
    if not second.effects:
        return PASS
    if unknown := undecided(second.effects):
        return unknown
    # Where the value is an edge case, the code that stores values is a likelier cause than the command.
    edge_cases = [name for name, marks in _EDGE_CASES.items() if any(map(marks.search, second.args.values()))]
    cause = (edge_cases[0], second.effects[0].file_kind) if edge_cases else (second.command, when)
    title = f"`{second.command}` does more when it is repeated {when}"
    seen, evidence = changes_in(second.effects), diff_in(second.effects)
    files = (second.effects[0].path,) if edge_cases else ()
    start, end = witness.before(second), witness.after(second)
    # A time stamp may change in any call, so a change of size says more.
    resized = [
        witness.file_shrank(start, end, change.path) | witness.file_shrank(end, start, change.path)
        for change in second.effects[:4]
    ]
    return Objection(
        cause,
        title,
        "no further change",
        seen,
        evidence,
        needs=needs,
        since=since,
        files=files,
        smell="" in second.args.values(),  # no tool promises anything of an empty name
        rests_on=(
            *keys.of_command(second.command, "repeatable", "effect", *["undone_by"] * (when == "later")),
            keys.MASKS,
            *keys.of_changes(scene.spec, second.effects),
            *keys.of_values(scene.spec, second),
        ),
        witnesses=[*resized, *files_change(second, second.effects)],
    )


def _same_write(scene: Scene, result: RunResult) -> int:
    """How many steps back the same call succeeded, if nothing since gives it work to do again."""
    if result.invocation not in scene.gathered(_invocations):
        return 0
    undone_by = scene.spec.command_of(result.command).undone_by
    caught_up = False  # a later call of this command has dealt with whatever was not about these arguments
    for back, record in scene.earlier():
        earlier = record.result
        if earlier and earlier.ok and (earlier.command, earlier.effect) == (result.command, "write"):
            if earlier.args == result.args:
                return back if earlier.invocation == result.invocation else 0
            caught_up = True
        undoers = [
            call
            for call in record.calls
            if call.effects and (call.command in undone_by or not call.declared)
            if not caught_up or call.args.items() & result.args.items()
        ]
        if undoers or _edits_by_hand(record, result):
            break
    return 0


def _invocations(record: StepRecord) -> list[Invocation]:
    return [call.invocation for call in record.calls]


def _edits_by_hand(record: StepRecord, result: RunResult) -> bool:
    if record.step.exec is not None or record.step.checkout:
        return any(call.effects for call in record.results) or bool(record.step.checkout)
    return any(edit.path == change.path for edit in record.written for change in result.effects)


IDEMPOTENCE = Property("idempotence", (read_only_idempotence, write_idempotence), (repeat,), (old_writes,))
