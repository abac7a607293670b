"""What a call should not leave behind: stray files and stray processes."""

from loopwalk import PASS, Objection, Scene, Verdicts, oracle
from loopwalk_oracles.evidence import files_change
from loopwalk_oracles.wording import changes_in


@oracle(
    "left-running",
    "A call leaves no process behind",
    severity="smell",
    harm="minor",
    matters="Such a process may go on writing files after the call has reported its result.",
)
def left_running(scene: Scene) -> Verdicts:
    for result in scene.step.calls:
        if result.left_running:
            title = f"`{result.command}` leaves processes running"
            yield Objection(
                (result.command,), title, "none", str(result.left_running), call=result, witnesses=None
            )
        else:
            yield PASS


@oracle(
    "stray-write",
    "A call writes only in the project and the declared state roots",
    severity="smell",
    harm="minor",
    matters="Such files are not committed or removed with the project, and two projects may share them.",
)
def stray_write(scene: Scene) -> Verdicts:
    for result in scene.step.calls:
        strays = [
            change
            for change in result.changes
            if not change.in_state and change.after and change.after.kind != "folder"
        ]
        for root in sorted({change.path.partition("/")[0] for change in strays}):
            title, seen = (
                f"`{result.command}` writes under {root}/, outside the declared state",
                changes_in(strays),
            )
            yield Objection(
                (root,),
                title,
                "no such files, or an entry in state.roots",
                seen,
                call=result,
                rests_on=(("state", "roots"),),
                witnesses=files_change(result, strays),
            )
        if not strays:
            yield PASS
