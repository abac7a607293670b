"""Writes that race, are killed, or meet a fresh clone."""

from collections import Counter

from loopwalk import PASS, Kind, Objection, Scene, Verdicts, oracle
from loopwalk_oracles.wording import diff_in, files_of, outcome_of


@oracle("lost-update", "After a race, every acknowledged write is there, and no two got one id")
def lost_update(scene: Scene) -> Verdicts:
    for observed in scene.step.observed("race"):
        acknowledged = [one for one in scene.step.calls if one.acknowledged]
        name, missing = acknowledged[0].command, observed.readings[0].value
        # The racers' own words say more than the syntax that went missing with them.
        words = [repr(value) for result in acknowledged for value in result.args.values()]
        missing = [mark for mark in missing if any(word in mark for word in words)] or missing
        ids = Counter((result.command, result.minted) for result in acknowledged if result.minted)
        evidence = diff_in(scene.step.calls[-1].effects)
        if shared := [minted for (_, minted), count in ids.items() if count > 1]:
            expected, seen = "an id for each", f"{shared[0]} was given out more than once"
        elif missing:
            expected, seen = (
                f"the effects of all {len(acknowledged)} that succeeded",
                f"missing: {'; '.join(missing[:4])}",
            )
        else:
            yield PASS
            continue
        # One missing lock fails every command that rewrites the file.
        rewritten = [one for one in scene.step.calls[-1].effects if one.how == "changed"]
        shared_file = min((one.file_kind for one in rewritten), default="")
        title = f"Racing `{name}` calls all succeed, but not all take effect"
        cause, files = (shared_file or name,), files_of(shared_file, rewritten)
        yield Objection(cause, title, expected, seen, evidence, acknowledged[0], ("serial",), files=files)


@oracle(
    "interrupt-safety",
    "A killed write leaves each file old or new, and no lock that blocks the next call",
    needs='effect = "write" on a command',
    is_complete=lambda spec: any(command.effect == "write" for command in spec.commands.values()),
)
def interrupt_safety(scene: Scene) -> Verdicts:
    result, killed = scene.step.result, scene.step.interruption
    if result is None or killed is None:
        return
    retry, cleared = scene.step.probe("kill"), scene.step.probe("kill/cleared")
    if killed.torn:
        title = f"A kill during `{result.command}` leaves {killed.torn[0]} half written"
        cause, files = ("torn", killed.torn[0]), files_of(killed.torn[0], result.changes)
        yield Objection(
            cause, title, "the old content or the new", killed.detail, needs=("kill",), files=files
        )
    elif retry and cleared and cleared.result.ok:
        title = f"A kill during `{result.command}` leaves files that block the next call"
        seen, evidence = outcome_of(retry.result), {"leftovers": killed.leftovers}
        yield Objection(("stale lock",), title, "the call works again", seen, evidence, needs=("kill",))
    elif retry and retry.result.kind is Kind.CRASH:
        title = f"After a kill during `{result.command}`, the next call crashes"
        yield Objection(
            ("crash after",), title, "the call works again", outcome_of(retry.result), needs=("kill",)
        )
    else:
        yield PASS


@oracle(
    "fresh-checkout",
    "A step that works also works after commit and clone",
    needs="state.committed = true",
    is_complete=lambda spec: spec.state.committed,
)
def fresh_checkout(scene: Scene) -> Verdicts:
    result, clone = scene.step.result, scene.step.probe("clone")
    if result is None or clone is None:
        return
    # A "no" can be right there: nothing is left to commit in a clone.
    if clone.result.ok or clone.result.kind is Kind.NEGATIVE:
        yield PASS
        return
    cause = ("fails in a clone",) if result.effects else (result.command,)
    title = f"`{result.command}` fails in a fresh clone"
    yield Objection(cause, title, "success, as before the clone", outcome_of(clone.result), needs=("clone",))
