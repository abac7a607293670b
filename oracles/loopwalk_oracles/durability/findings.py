"""Recording the damage from a kill or a failed write, and objecting to it. Both are grouped alike."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from loopwalk import (
    PASS,
    Objection,
    Observation,
    Reading,
    RunResult,
    Scene,
    StepRecord,
    Unknown,
    Verdicts,
    show,
)
from loopwalk.properties import AtPoint, Called, Experiment, Harm, witness
from loopwalk_oracles import keys
from loopwalk_oracles.durability.damage import Damage, Inspector
from loopwalk_oracles.durability.points import around, described
from loopwalk_oracles.triggers import file_name

SAFE, UNKNOWN = "safe", "unknown"
_OLD_OR_NEW, _WORKS_AGAIN = "the old content or the new", "the call works again"
_MOST_LOST, _MOST_QUOTED = 12, 4


class _Rule(NamedTuple):
    title: str  # with gaps for what happened, and for the kind of file
    expected: str = _OLD_OR_NEW
    harm: Harm = "data-loss"
    is_about_a_file: bool = False
    smell: bool = False


_RULES = {
    "torn": _Rule("{} leaves {} half written", is_about_a_file=True),
    "gap": _Rule("{} leaves no {}, as it is removed before it is replaced", is_about_a_file=True),
    "new file": _Rule("{} leaves a new {} half written", is_about_a_file=True),
    "several files": _Rule(
        "{} leaves a state that is neither the old nor the new", "the old state or the new"
    ),
    "stale lock": _Rule("{} leaves files that block the next call", _WORKS_AGAIN, "crash"),
    "crash after": _Rule("{} makes the next call crash", _WORKS_AGAIN, "crash"),
    "half done": _Rule("{} leaves it half done", "the old state or the new", "wrong-answer", smell=True),
    "no effect": _Rule("{} is reported as a success", "an error, or the whole effect"),
    "traceback": _Rule("{} gives a traceback", "a clean error", "minor", smell=True),
}


class Record:
    """One observation for each sort of damage, at the first point that shows it."""

    def __init__(self, experiment: Experiment, label: str, inspector: Inspector) -> None:
        self._experiment, self._label, self._inspector = experiment, label, inspector
        self.sorts: set[str] = set()

    def add(self, damage: Damage, struck: Called, course_of: Called, *, smell: bool = False) -> None:
        """`course_of` is the call whose points are shown."""
        experiment, fault = self._experiment, struck.result.fault
        if damage.sort in self.sorts or not isinstance(fault, AtPoint):
            return
        self.sorts |= set() if smell else {damage.sort}
        is_torn = _RULES[damage.sort].is_about_a_file
        diff = experiment.diff(experiment.before, struck.end, damage.path) if is_torn else ""
        content = struck.end.content(damage.path)
        self.note(
            damage.sort,
            struck=struck.end.name,
            shown_by=damage.shown_by and damage.shown_by.end.name,
            at=described(course_of.course.points, fault),
            path=damage.path,
            kind=damage.path and experiment.kind_of(damage.path),
            file="missing" if content is None else "half written" if content else "empty",
            lost=list(damage.lost[:_MOST_LOST]),
            copy=self._inspector.copy_of(damage, struck.end),
            calls=around(
                course_of.course.points, fault.point, "killed here" if fault.action == "kill" else "fails"
            ),
            diff=diff and f"{damage.path}\n{diff}",
            smell=smell,
        )

    def note(self, name: str, **facts: Any) -> None:
        """A read may rightly refuse one of the states, so each is named as evidence."""
        refused = {
            probe.result.argv: probe.result for probe in self._experiment.recorded if probe.result.refused
        }
        readings = [Reading(call.command, False, None, self._label, call.argv) for call in refused.values()]
        head = self._label.partition("/")[0]
        own = Reading("write points", True, None, self._label)
        self._experiment.observe(Observation(head, name, (own, *readings), expected=facts))

    def close(self, watched: Called) -> None:
        if hidden := [path for path in watched.course.unexplained if self._experiment.is_watched(path)]:
            self.note(
                UNKNOWN, why=f"`{watched.result.command}` changed {hidden[0]}, and no write point explains it"
            )
        else:
            self.note(SAFE)


def verdicts(scene: Scene, head: str, event: str) -> Verdicts:
    """`event` starts each title."""
    observations = scene.step.observed(head)
    for observed in observations:
        if observed.name == UNKNOWN:
            yield Unknown(observed.expected["why"])
        elif observed.name != SAFE:
            yield _objection(scene, head, event, observed.name, observed.expected)
    yield from [PASS] if all(observed.name == SAFE for observed in observations) and observations else []


def _call(step: StepRecord, snapshot: str) -> RunResult:
    return step.probes[int(snapshot.removeprefix("probe")) - 1].result


def _objection(scene: Scene, head: str, event: str, sort: str, facts: dict[str, Any]) -> Objection:
    rule, struck, path = _RULES[sort], _call(scene.step, facts["struck"]), facts["path"]
    shown_by = _call(scene.step, facts["shown_by"]) if facts["shown_by"] else None
    fault = struck.fault
    assert isinstance(fault, AtPoint)
    own = scene.step.calls[0]
    failure = [] if fault.action == "kill" else [fault.action + " onward" * fault.onward]
    rests_on = [*keys.of_changes(scene.spec, (change for change in own.changes if change.path == path))]
    if sort == "stale lock" and shown_by:
        rests_on += [("real_time",), *keys.of_outcome(shown_by)]
    evidence = {"system calls": facts["calls"], "lost": facts["lost"], "diff": facts["diff"]}
    return Objection(
        # A gap had the cause of a torn file in format 1.
        ("torn" if sort == "gap" else sort, *[facts["kind"]] * rule.is_about_a_file),
        rule.title.format(f"{event} during `{own.command}`", file_name(path) or facts["kind"]),
        rule.expected,
        f"{facts['at']}: {'; '.join(_seen(sort, facts, struck, shown_by))}",
        {key: value for key, value in evidence.items() if value},
        needs=("/".join([head, "from", sort, *failure, fault.point]),),
        smell=rule.smell or facts["smell"],
        files=(path,) * rule.is_about_a_file,
        key=(sort,),  # one way of saving serves all its commands and files
        rests_on=tuple(rests_on),
        witnesses=list(_witnesses(sort, facts, own, struck, shown_by)),
        harm=rule.harm,
        joins="" if sort in ("no effect", "traceback") else "interrupt-safety",
    )


def _seen(sort: str, facts: dict[str, Any], struck: RunResult, shown_by: RunResult | None) -> Iterator[str]:
    lost = ", ".join(map(show, facts["lost"][:_MOST_QUOTED])) + " and more" * (
        len(facts["lost"]) > _MOST_QUOTED
    )
    if sort in ("no effect", "traceback"):
        yield struck.outcome
        yield from [f"{lost} was not stored"] * bool(lost)
        return
    if facts["path"]:
        yield f"{facts['path']} is {'left behind' if sort == 'stale lock' else facts['file']}"
    if lost:
        yield f"lost: {lost}"
        yield f"{facts['copy']} still has that" if facts["copy"] else "no other file has that to recover from"
    if shown_by:
        yield f"`{shown_by.invocation.with_env({}).shell()}` then gives {shown_by.outcome}"


def _witnesses(
    sort: str, facts: dict[str, Any], own: RunResult, struck: RunResult, shown_by: RunResult | None
) -> Iterator[witness.Witness]:
    works, left, path = witness.exits(own), witness.after(struck), facts["path"]
    if sort == "no effect":
        for word in facts["lost"][:1]:
            yield witness.exits(struck) & witness.mentions_less(witness.after(own), left, word)
        for change in own.effects[:1]:
            yield witness.exits(struck) & witness.file_shrank(witness.after(own), left, change.path)
        return
    if shown_by and not shown_by.answered:
        yield works & witness.exits(shown_by)
    if _RULES[sort].is_about_a_file:
        changed = witness.file_differs(witness.before(own), left, path)
        yield works & changed & witness.file_shrank(witness.after(own), left, path)
    if shown_by and facts["lost"]:
        yield works & witness.exits(shown_by) & ~witness.says(shown_by, facts["lost"][0])
