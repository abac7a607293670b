"""Doing the same thing twice."""

import re
from itertools import islice

from loopwalk import (
    PASS,
    Invocation,
    Objection,
    RunResult,
    Scene,
    StepRecord,
    Verdict,
    Verdicts,
    oracle,
)
from loopwalk_oracles.wording import changes_in, diff_in, files_of

_AWKWARD = {"line break": re.compile("\n"), "pattern": re.compile("[$]"), "padding": re.compile("^ | $")}


@oracle("determinism", "The same call on the same files gives the same answer and the same files")
def determinism(scene: Scene) -> Verdicts:
    result, again = scene.step.result, scene.step.probe("again")
    if result is None or again is None:
        return
    name = result.command
    if contrast := scene.diff(result, again.result):
        where, first, second, _ = contrast
        key = where.rpartition(".")[2]
        cause = ("answer", key) if "." in where else ("answer", name)
        title = f"`{name}` varies in {where}"
        yield Objection(
            cause, title, first, second, {"where": where, "fix": "mask it, if it may vary"}, needs=("again",)
        )
    elif again.unlike:
        title = f"`{name}` writes {again.unlike[0]} differently each time"
        cause, files = (
            ("files", again.unlike[0]),
            files_of(again.unlike[0], result.changes + again.result.changes),
        )
        yield Objection(cause, title, "the same files", again.diff, needs=("again",), files=files)
    else:
        yield PASS


@oracle(
    "read-only-idempotence",
    "A read changes no file, folder or link, and a second one answers the same",
    needs='effect = "read" on a command',
    is_on=lambda spec: any(
        one.effect == "read" for table in (spec.commands, spec.flags) for one in table.values()
    ),
)
def read_only_idempotence(scene: Scene) -> Verdicts:
    for result, needs in scene.calls():
        if result.effect != "read" or scene.step.step.parallel or needs == ("repeat",):
            continue
        name, changes = result.command, result.state_changes
        repeat = None if needs else scene.step.probe("repeat")
        if changes:
            title = f"`{name}` is a read, but changes files"
            seen, evidence = changes_in(changes), diff_in(changes)
            # Mending a damaged file on the way is questionable, not wrong.
            yield Objection(
                (name,), title, "no change", seen, evidence, result, needs, smell=scene.step.damaged
            )
        elif repeat and (contrast := scene.diff(result, repeat.result)):
            title = f"`{name}` is a read, but changes its own next answer in {contrast[0]}"
            yield Objection((name,), title, contrast[1], contrast[2], needs=("repeat",))
        else:
            yield PASS


@oracle(
    "write-idempotence",
    "A write that is declared repeatable does nothing more the second time",
    needs='repeatable = "at-once" on a command',
    is_on=lambda spec: any(command.repeatable != "no" for command in spec.commands.values()),
)
def write_idempotence(scene: Scene) -> Verdicts:
    result = scene.step.result
    if result is None or not result.ok or result.effect != "write" or scene.step.damaged:
        return
    name = result.command
    if repeat := scene.step.probe("repeat"):
        yield _nothing_more(repeat.result, "at once", needs=("repeat",))
    if scene.spec.command_of(name).repeatable != "no" and (since := _same_write(scene, result)):
        at_once = not any(record.changed_state for _, record in islice(scene.earlier(), since - 1))
        if at_once or scene.spec.command_of(name).repeatable == "always":
            yield _nothing_more(result, "at once" if at_once else "later", since=since)


def _nothing_more(second: RunResult, when: str, needs: tuple[str, ...] = (), since: int = 0) -> Verdict:
    if not second.effects:
        return PASS
    # Where the value is an awkward one, the code that stores values is a likelier cause than the command.
    awkward = [name for name, marks in _AWKWARD.items() if any(map(marks.search, second.args.values()))]
    cause = (awkward[0], second.effects[0].file_kind) if awkward else (second.command, when)
    title = f"`{second.command}` does more when it is repeated {when}"
    seen, evidence = changes_in(second.effects), diff_in(second.effects)
    files = (second.effects[0].path,) if awkward else ()
    return Objection(cause, title, "no further change", seen, evidence, needs=needs, since=since, files=files)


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
