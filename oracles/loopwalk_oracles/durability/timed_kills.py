"""Where writes cannot be intercepted: a kill as soon as a file changes, and then the call again."""

from collections.abc import Iterator

import attrs

from loopwalk import PASS, FileChange, Kind, Objection, RunResult, Scene, StepRecord, Verdicts
from loopwalk.properties import (
    Experiment,
    Interruption,
    KillOnChange,
    witness,
)
from loopwalk_oracles import keys
from loopwalk_oracles.durability.damage import is_half_written
from loopwalk_oracles.triggers import file_of
from loopwalk_oracles.wording import files_of


def kill(experiment: Experiment) -> None:
    """Two kills: one when a file that the write replaces changes, one when its folder does, as for a lock."""
    written = [change for change in experiment.result.effects if change.after and change.after.kind == "file"]
    replaced = [change for change in written if change.before]
    folders = sorted({change.path.rpartition("/")[0] or "." for change in written})
    for watched in ([change.path for change in replaced], folders) if experiment.result.ok else ():
        if watched and _does_harm(experiment, KillOnChange(tuple(watched)), replaced):
            return


def _does_harm(experiment: Experiment, fault: KillOnChange, replaced: list[FileChange]) -> bool:
    before, after, call = experiment.before, experiment.after, experiment.result.invocation
    killed = experiment.run(before, call.with_fault(fault), "kill/killed")
    if killed.result.exit_code >= 0:
        return False
    torn = [
        change
        for change in replaced
        for old, left, new in [(side.content(change.path) for side in (before, killed.end, after))]
        if left is None or is_half_written(experiment, change.path, old, left, new or b"")
    ]
    masked = experiment.masker.text
    known = set(map(masked, (*before.paths, *after.paths)))
    leftovers = tuple(path for path in killed.end.paths if masked(path) not in known)
    detail = f"{torn[0].path}\n{experiment.diff(before, killed.end, torn[0].path)}" if torn else ""
    experiment.observe(Interruption(tuple(sorted({change.file_kind for change in torn})), leftovers, detail))
    # A lock that expires blocks nothing for good, so what was left is made old.
    left, later = experiment.aged(killed.end, leftovers), call.with_env(experiment.spec.real_time)
    retry = experiment.run(left, later).result
    if blocked := bool(leftovers) and not retry.ok:
        experiment.run(experiment.without(left, leftovers), later, "kill/cleared")
    return bool(torn or blocked or retry.crash)


def verdicts(scene: Scene) -> Verdicts:
    result, killed = scene.step.result, scene.step.interruption
    if result is None or killed is None:
        return
    retry, cleared = scene.step.probe("kill"), scene.step.probe("kill/cleared")
    name, works_again = result.command, "the call works again"
    if killed.torn:
        torn = file_of(killed.torn[0], result.changes)
        found = Objection(
            ("torn", killed.torn[0]),
            f"A kill during `{name}` leaves {torn} half written",
            "the old content or the new",
            killed.detail,
            harm="data-loss",
            key=("torn",),  # one way of saving serves all its files
            files=files_of(killed.torn[0], result.changes),
            rests_on=tuple(
                keys.of_changes(
                    scene.spec, (change for change in result.changes if change.file_kind == killed.torn[0])
                )
            ),
        )
    elif retry and cleared and cleared.result.ok:
        title = f"A kill during `{name}` leaves files that block the next call"
        found = Objection(
            ("stale lock",),
            title,
            works_again,
            retry.result.outcome,
            {"leftovers": killed.leftovers},
            rests_on=(("real_time",), *keys.of_outcome(retry.result)),
        )
    elif retry and retry.result.kind is Kind.CRASH:
        title = f"After a kill during `{name}`, the next call crashes"
        found = Objection(("crash after",), title, works_again, retry.result.outcome)
    else:
        yield PASS
        return
    yield attrs.evolve(found, needs=("kill",), witnesses=list(_witnesses(scene.step, result, killed)))


def _witnesses(step: StepRecord, whole: RunResult, interruption: Interruption) -> Iterator[witness.Witness]:
    killed = [made.result for made in step.probes if made.result.fault and made.result.exit_code < 0]
    if not killed or not (retry := step.probe("kill")):
        return
    struck, left = witness.exits(killed[-1]), witness.after(killed[-1])
    for change in whole.effects:
        if change.before and change.file_kind in interruption.torn:
            changed = witness.file_differs(witness.before(whole), left, change.path)
            yield struck & changed & witness.file_shrank(witness.after(whole), left, change.path)
    if not interruption.torn:
        yield struck & witness.exits(whole) & ~witness.exits(retry.result, whole.exit_code)
