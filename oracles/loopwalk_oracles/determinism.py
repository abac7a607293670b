"""The same call, made again on the same files."""

import re

from loopwalk import PASS, FileChange, Objection, Scene, Unknown, Verdicts, oracle
from loopwalk.properties import Experiment, Property, probe, witness
from loopwalk_oracles import keys, limits
from loopwalk_oracles.triggers import file_of
from loopwalk_oracles.wording import files_of


@probe("again", asked_on=("first-call",), deterministic=False)
def again(experiment: Experiment) -> None:
    if experiment.wants(usually=experiment.is_first_call):
        experiment.rerun()


@oracle(
    "determinism",
    "The same call on the same files gives the same answer and the same files",
    self_evident=True,
    limited_by=limits.first_of(limits.all_answers_masked, limits.all_kinds_volatile),
)
def determinism(scene: Scene) -> Verdicts:
    result, rerun = scene.step.result, scene.step.probe("again")
    if result is None or rerun is None:
        return
    name = result.command
    difference = scene.diff(result, rerun.result)
    if difference and isinstance(result.value, str) and "\0" in result.value and "\ufffd" in result.value:
        yield Unknown(f"`{name}` answers in bytes that are not text, and no mask can apply to those")
    elif difference:
        where = difference.where
        yield Objection(
            ("answer", where.rpartition(".")[2] if "." in where else name),
            f"`{name}` gives another answer in {where} when it is called again on the same files",
            difference.expected,
            difference.seen,
            {"where": where, "fix": "mask it, if it may vary"},
            needs=("again",),
            rests_on=tuple(keys.of_answer(name)),
            witnesses=[~witness.same_answer(result, rerun.result)],
        )
    elif rerun.unlike:
        kind = rerun.unlike[0]
        differing = [change for change in result.changes + rerun.result.changes if change.file_kind == kind]
        files = files_of(kind, differing)
        ends = witness.after(result), witness.after(rerun.result)
        yield Objection(
            ("files", kind),
            f"`{name}` writes {file_of(kind, differing)} differently each time",
            "the same files",
            rerun.diff,
            needs=("again",),
            files=files,
            smell=_named_by_the_time(differing),
            rests_on=(keys.MASKS, *keys.of_changes(scene.spec, differing)),
            witnesses=[
                witness.file_differs(*ends, change.path)
                for change in result.effects
                if change.file_kind == kind
            ],
        )
    else:
        yield Unknown(rerun.unknown) if rerun.unknown else PASS


def _named_by_the_time(changes: list[FileChange]) -> bool:
    """Each run made a file whose name differs only in its digits, as a log's does. That wants a mask."""
    names = {change.path for change in changes if change.how == "added"}
    return len({re.sub(r"\d+", "0", name) for name in names}) < len(names) == len(changes)


DETERMINISM = Property("determinism", (determinism,), (again,))
